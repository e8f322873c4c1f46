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
  if (&counter != &implicit_ || operations.size() != size_t{outstanding_max_} + 1) return;
  const std::string text = "more than " + std::to_string(outstanding_max_) +
                           " _nbi requests are unsynced, for which a Cray may give DMAPP_RC_NO_SPACE";
  gnisim_report("too-many-nbi", text.c_str(), nullptr);
}

void UnsyncedOperations::release(const CompletionCounter& counter) {
  const std::lock_guard lock(mutex_);
  if (&counter != &implicit_) return static_cast<void>(by_counter_.erase(&counter));
  // One that the transport still holds was posted by another thread during the wait.
  std::erase_if(by_counter_[&counter], [](const auto& operation) { return operation.use_count() == 1; });
  // A thread's requests may have been retired by the sync of another.
  const uint64_t syncs = gnisim_sync_object("dmapp_gsync", 0, 0);
  gnisim_release(syncs, GNISIM_SYNC_THREADS);
  gnisim_acquire(syncs, GNISIM_SYNC_THREADS);
}

void UnsyncedOperations::close() {
  const std::lock_guard lock(mutex_);
  for (const auto& [counter, operations] : by_counter_) {
    if (counter == &implicit_) continue;
    const std::string text =
        std::string("the syncid of a ") + operations.front()->call + " was never waited for";
    gnisim_report("syncid-not-waited", text.c_str(), &operations.front()->mark);
  }
  by_counter_.clear();
}

}  // namespace gnisim::dmapp
