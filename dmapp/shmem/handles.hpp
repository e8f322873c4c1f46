// The objects behind the handles of teams and contexts.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace gnisim::shmem {

// A handle is a slot's index and generation, not a pointer, so a stale one is recognised. The first ones are
// 1, 2 and so on.
template <class Handle, class Object>
class Handles {
 public:
  static constexpr size_t capacity = 16384;

  // Null if all slots are taken.
  Handle add(const Object& object) {
    const std::lock_guard lock(mutex_);
    if (free_.empty() && used_ + 1 == capacity) return nullptr;
    const size_t index = free_.empty() ? ++used_ : free_.back();
    if (!free_.empty()) free_.pop_back();
    Slot& slot = slots_[index];
    slot.object = std::make_unique<Object>(object);
    slot.handle = slot.generation++ * capacity + index;
    return reinterpret_cast<Handle>(slot.handle.load());
  }

  // Null if the handle is stale or garbage.
  Object* find(Handle handle) const {
    const auto number = reinterpret_cast<uintptr_t>(handle);
    const Slot& slot = slots_[number % capacity];
    return slot.handle.load(std::memory_order_acquire) == number ? slot.object.get() : nullptr;
  }

  void remove(Handle handle) {
    const std::lock_guard lock(mutex_);
    const size_t index = reinterpret_cast<uintptr_t>(handle) % capacity;
    slots_[index].handle = 0;
    slots_[index].object.reset();
    free_.push_back(index);
  }

  template <class Fits>
  std::vector<Handle> select(Fits fits) {
    const std::lock_guard lock(mutex_);
    std::vector<Handle> found;
    for (size_t index = 1; index <= used_; ++index) {
      const Slot& slot = slots_[index];
      if (slot.object && fits(*slot.object)) found.push_back(reinterpret_cast<Handle>(slot.handle.load()));
    }
    return found;
  }

 private:
  struct Slot {
    std::atomic<uintptr_t> handle{0};
    uintptr_t generation = 0;
    std::unique_ptr<Object> object;
  };

  std::mutex mutex_;
  std::vector<Slot> slots_{capacity};
  size_t used_ = 0;
  std::vector<size_t> free_;
};

}  // namespace gnisim::shmem
