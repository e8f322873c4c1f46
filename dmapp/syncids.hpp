// The handles of explicit non-blocking requests.
#pragma once

#include "transport.hpp"

namespace gnisim::dmapp {

// A handle is a slot's index and generation, not a pointer, so a copy works and a stale one is recognised.
class Syncids {
 public:
  explicit Syncids(uint32_t capacity);

  // Null if all are unretired.
  dmapp_syncid_handle_t open();
  // Null for a stale handle, or garbage.
  Tracker* find(dmapp_syncid_handle_t handle);
  void retire(dmapp_syncid_handle_t handle);
  bool all_retired();
  // Among the unretired requests.
  bool has_failure() const;

 private:
  struct Slot {
    Tracker tracker;
    // Its current handle; 0 while it is free.
    std::atomic<uint64_t> handle{0};
  };

  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::vector<uint32_t> free_;
  uint64_t generation_ = 0;
};

}  // namespace gnisim::dmapp
