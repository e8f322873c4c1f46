// Fair locks, after Mellor-Crummey and Scott. The lock's word names the last waiter in line; each waiter
// sleeps on a word of its own PE until its predecessor hands over.
#pragma once

#include <map>
#include <mutex>

#include "internal.hpp"

namespace gnisim::dmapp {

class Locks {
 public:
  Locks(const ControlPath& path, size_t count) : path_(path), places_(count) {}

  // Without `may_wait`, a held lock gives NOT_DONE.
  dmapp_return_t acquire(const char* call, dmapp_lock_desc_t* lock, const dmapp_seg_desc_t* segment,
                         dmapp_pe_t host, bool may_wait, dmapp_lock_handle_t& handle);
  dmapp_return_t release(const char* call, dmapp_lock_handle_t handle);
  // Null unless this PE holds that lock.
  dmapp_lock_handle_t find_held(const dmapp_lock_desc_t* lock, dmapp_pe_t host);

 private:
  // This PE's place in some lock's line. It has the index of a Control::LockWaiter.
  struct Place {
    bool in_use = false;
    // Null until the lock is held.
    dmapp_lock_handle_t handle = nullptr;
    const dmapp_lock_desc_t* lock = nullptr;
    dmapp_pe_t host = 0;
    Remote word{};
  };

  dmapp_return_t locate(const char* call, dmapp_lock_desc_t* lock, const dmapp_seg_desc_t* segment,
                        dmapp_pe_t host, Remote& word);
  dmapp_return_t find_stand_in(const char* call, uint64_t key, dmapp_pe_t host, Remote& word);
  dmapp_return_t join_line(const char* call, size_t index, bool may_wait);
  dmapp_return_t hand_over(const char* call, size_t index);
  dmapp_return_t tell(const char* call, uint64_t waiter, std::atomic<uint64_t> Control::LockWaiter::*field,
                      uint64_t value);
  uint64_t name_of(size_t index) const;

  ControlPath path_;
  std::mutex mutex_;
  std::vector<Place> places_;
  uint64_t last_serial_ = 0;
  std::map<std::pair<const dmapp_lock_desc_t*, dmapp_pe_t>, Remote> stand_ins_;
};

}  // namespace gnisim::dmapp
