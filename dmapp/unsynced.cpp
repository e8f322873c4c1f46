#include "unsynced.hpp"

#include <string>

namespace gnisim::dmapp {
namespace {

// Only the latest operations are watched, because a program need never sync its _nbi requests.
constexpr size_t watched_max = 16384;

}  // namespace

void UnsyncedOperations::add(const CompletionCounter& counter, const std::shared_ptr<Operation>& operation) {
  if (!is_checking_) return;
  const std::lock_guard lock(mutex_);
  auto& operations = by_counter_[&counter];
  operations.push_back(operation);
  if (operations.size() > watched_max) operations.pop_front();
}

void UnsyncedOperations::release(const CompletionCounter& counter) {
  const std::lock_guard lock(mutex_);
  by_counter_.erase(&counter);
}

void UnsyncedOperations::close(const CompletionCounter& implicit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [counter, operations] : by_counter_) {
    if (counter == &implicit) continue;
    const std::string text =
        std::string("the syncid of a ") + operations.front()->call + " was never waited for";
    gnisim_report("syncid-not-waited", text.c_str(), &operations.front()->mark);
  }
  by_counter_.clear();
}

}  // namespace gnisim::dmapp
