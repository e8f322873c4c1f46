#include "syncids.hpp"

#include <algorithm>
#include <numeric>

namespace gnisim::dmapp {
namespace {

constexpr uint64_t index_range = 1 << 16;

}  // namespace

Syncids::Syncids(uint32_t capacity) : slots_(capacity), free_(capacity) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

dmapp_syncid_handle_t Syncids::open() {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) return nullptr;
  const uint64_t handle = ++generation_ * index_range + free_.back();
  slots_[free_.back()].handle.store(handle, std::memory_order_relaxed);
  free_.pop_back();
  return reinterpret_cast<dmapp_syncid_handle_t>(handle);
}

CompletionCounter* Syncids::find(dmapp_syncid_handle_t handle) {
  const uint64_t index = address_of(handle) % index_range;
  return index < slots_.size() && slots_[index].handle.load(std::memory_order_relaxed) == address_of(handle)
             ? &slots_[index].counter
             : nullptr;
}

void Syncids::retire(dmapp_syncid_handle_t handle) {
  const std::lock_guard lock(mutex_);
  if (find(handle) == nullptr) return;
  free_.push_back(static_cast<uint32_t>(address_of(handle) % index_range));
  slots_[free_.back()].handle.store(0, std::memory_order_relaxed);
}

bool Syncids::has_failure() const {
  return std::any_of(slots_.begin(), slots_.end(),
                     [](const Slot& slot) { return slot.handle != 0 && slot.counter.failed; });
}

bool Syncids::all_retired() {
  const std::lock_guard lock(mutex_);
  return free_.size() == slots_.size();
}

}  // namespace gnisim::dmapp
