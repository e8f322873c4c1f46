// The handles of explicit non-blocking requests.
#pragma once

#include "network.hpp"

namespace gnisim::dmapp {

// A handle is a slot's index and generation, not a pointer, so a copy works and a stale one is recognised.
class Syncids {
 public:
  explicit Syncids(uint32_t capacity);

  // Gives a new handle, or null if every slot has an unretired request.
  dmapp_syncid_handle_t open();
  // Gives the request's counter, or null if the handle is stale or garbage.
  CompletionCounter* find(dmapp_syncid_handle_t handle);
  void retire(dmapp_syncid_handle_t handle);
  bool all_retired();
  // Tells whether any unretired request has failed.
  bool has_failure() const;

 private:
  struct Slot {
    CompletionCounter counter;
    // The slot's current handle, which is 0 while the slot is free.
    std::atomic<uint64_t> handle{0};
  };

  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::vector<uint32_t> free_;
  uint64_t generation_ = 0;
};

}  // namespace gnisim::dmapp
