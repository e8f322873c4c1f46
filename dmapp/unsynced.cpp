#include "unsynced.hpp"

#include <string>

namespace gnisim::dmapp {
namespace {

// A program need never sync its _nbi requests.
constexpr size_t watched_max = 16384;

}  // namespace

void Unsynced::add(const Tracker& tracker, const std::shared_ptr<Operation>& operation) {
  if (!is_checking_) return;
  const std::lock_guard lock(mutex_);
  auto& operations = by_tracker_[&tracker];
  operations.push_back(operation);
  if (operations.size() > watched_max) operations.pop_front();
}

void Unsynced::release(const Tracker& tracker) {
  const std::lock_guard lock(mutex_);
  by_tracker_.erase(&tracker);
}

void Unsynced::close(const Tracker& implicit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [tracker, operations] : by_tracker_) {
    if (tracker == &implicit) continue;
    const std::string text =
        std::string("the syncid of a ") + operations.front()->call + " was never waited for";
    gnisim_report("syncid-not-waited", text.c_str(), &operations.front()->mark);
  }
  by_tracker_.clear();
}

}  // namespace gnisim::dmapp
