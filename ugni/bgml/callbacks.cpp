#include "callbacks.hpp"

#include <sys/single_threaded.h>

#include <mutex>

namespace gnisim::bgml {
namespace {

std::mutex section_mutex;
thread_local unsigned section_depth = 0;

void tell_of_section(void (*tell)(uint64_t, uint32_t)) {
  if (__libc_single_threaded == 0 && gnisim_checking() != 0)
    tell(gnisim_sync_object("bgml section", 0, 0), GNISIM_SYNC_THREADS);
}

}  // namespace

void Section::enter() {
  if (section_depth == 0) section_mutex.lock();
  if (section_depth++ == 0) tell_of_section(gnisim_acquire);
}

bool Section::try_enter() {
  if (section_depth == 0 && !section_mutex.try_lock()) return false;
  if (section_depth++ == 0) tell_of_section(gnisim_acquire);
  return true;
}

void Section::leave(bool has_acted) {
  if (--section_depth != 0) return;
  if (has_acted) tell_of_section(gnisim_release);
  section_mutex.unlock();
}

bool Section::is_held() { return section_depth != 0; }

void Callbacks::add(const BGML_Callback_t& callback, IsDue is_due) {
  if (is_due && !is_due()) return static_cast<void>(waiting_.emplace_back(callback, std::move(is_due)));
  if (callback.function != nullptr) due_.push_back(callback);
  if (depth_ == 0) run(due_.size());
}

unsigned Callbacks::run_due() {
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    const bool is_due = entry->second();
    if (is_due && entry->first.function != nullptr) due_.push_back(entry->first);
    entry = is_due ? waiting_.erase(entry) : std::next(entry);
  }
  return run(due_.size());
}

unsigned Callbacks::run(size_t most) {
  unsigned count = 0;
  // A callback may advance, and so run the later ones.
  for (++depth_; count < most && !due_.empty(); ++count) {
    const BGML_Callback_t callback = due_.front();
    due_.pop_front();
    callback.function(callback.clientdata);
  }
  --depth_;
  return count;
}

}  // namespace gnisim::bgml
