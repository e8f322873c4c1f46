#include "progress.hpp"

#include <algorithm>

namespace gnisim::dmapp {
namespace {

constexpr size_t callbacks_max = 16;

}  // namespace

void Progress::advance() {
  network_.take_wake_ups();
  transport_.reap();
  for (Service* service : services()) service->advance();
}

bool Progress::barrier(const char* call) {
  const auto serve = [](void* progress) {
    static_cast<Progress*>(progress)->advance();
    static_cast<Progress*>(progress)->run_callbacks();
  };
  const auto meanwhile = background_tasks_ != 0 ? +serve : nullptr;
  if (gnisim_barrier(call, meanwhile, this) == 0) return true;
  gnisim_meet_survivors(meanwhile, this);
  return false;
}

void Progress::pause() {
  if (has_callbacks_) {
    run_callbacks();
    return gnisim_relax();
  }
  std::array<gni_cq_handle_t, services_max> queues{};
  size_t count = 0;
  for (const Service* service : services()) {
    if (gni_cq_handle_t queue = service->wake_up_queue()) queues[count++] = queue;
  }
  network_.doze({queues.data(), count});
}

void Progress::run_callbacks() {
  if (!has_callbacks_.load(std::memory_order_relaxed) || CallbackPause::depth != 0) return;
  const std::unique_lock lock(callbacks_mutex_, std::try_to_lock);
  // A callback may itself block in DMAPP, and must not be entered again from there.
  if (!lock || std::exchange(running_callbacks_, true)) return;
  gnisim_call_return();
  // NOLINTNEXTLINE(modernize-loop-convert): a callback may change the list
  for (size_t index = 0; index < callbacks_.size(); ++index) {
    const auto [callback, data] = callbacks_[index];
    callback(data);
  }
  running_callbacks_ = false;
}

dmapp_return_t Progress::add_callback(const char* call, Callback callback, void* data) {
  const std::lock_guard lock(callbacks_mutex_);
  if (callbacks_.size() == callbacks_max)
    return reject(call, DMAPP_RC_NO_SPACE, "%zu callbacks are registered already", callbacks_max);
  callbacks_.emplace_back(callback, data);
  has_callbacks_ = true;
  add_background_task();
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t Progress::remove_callback(const char* call, Callback callback) {
  const std::lock_guard lock(callbacks_mutex_);
  const auto found = std::find_if(callbacks_.begin(), callbacks_.end(),
                                  [=](const auto& known) { return known.first == callback; });
  if (found == callbacks_.end()) return reject(call, DMAPP_RC_NOT_FOUND, "that callback is not registered");
  callbacks_.erase(found);
  has_callbacks_ = !callbacks_.empty();
  remove_background_task();
  return DMAPP_RC_SUCCESS;
}

}  // namespace gnisim::dmapp
