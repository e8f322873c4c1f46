// Fair locks, after Mellor-Crummey and Scott. The lock's word names the last waiter in its queue. A new
// waiter swaps its own name in, tells its predecessor, and sleeps on a word of its own PE until the
// predecessor hands the lock over. A holder with no successor frees the lock by compare-and-swap.
//
// The queue cannot pass a PE that has ended. In a job that keeps going, whoever finds one there marks the
// word as broken, and once any PE has ended the waiters watch the word too.
#pragma once

#include <map>
#include <mutex>

#include "internal.hpp"

namespace gnisim::dmapp {

class Locks {
 public:
  Locks(const ControlPath& path, size_t count) : path_(path), requests_(count) {}

  // Without `may_wait`, a held lock gives NOT_DONE.
  dmapp_return_t acquire(const char* call, dmapp_lock_desc_t* lock, const dmapp_seg_desc_t* segment,
                         dmapp_pe_t host, bool may_wait, dmapp_lock_handle_t& handle);
  dmapp_return_t release(const char* call, dmapp_lock_handle_t handle);
  // Gives the lock's handle, or null unless this PE holds that lock.
  dmapp_lock_handle_t find_held(const dmapp_lock_desc_t* lock, dmapp_pe_t host);

 private:
  // This PE's request for one lock, awaited or held. It has the same index as its Control::LockWaiter.
  struct LockRequest {
    bool in_use = false;
    // It has left a broken queue, whose other waiters may still write to its node. So it stays in use.
    bool is_abandoned = false;
    // The handle is null until the lock is held.
    dmapp_lock_handle_t handle = nullptr;
    const dmapp_lock_desc_t* lock = nullptr;
    dmapp_pe_t host = 0;
    RemoteAddress word{};
  };

  dmapp_return_t locate(const char* call, dmapp_lock_desc_t* lock, const dmapp_seg_desc_t* segment,
                        dmapp_pe_t host, RemoteAddress& word);
  dmapp_return_t find_proxy(const char* call, uint64_t key, dmapp_pe_t host, RemoteAddress& word);
  dmapp_return_t enqueue(const char* call, size_t index, bool may_wait);
  // Waits for `pe` to write that word of the request's node.
  dmapp_return_t await(const char* call, const char* what, size_t index, dmapp_pe_t pe,
                       const std::atomic<uint64_t>& word);
  dmapp_return_t require_unbroken(const char* call, size_t index);
  dmapp_return_t break_lock(const char* call, size_t index);
  dmapp_return_t hand_over(const char* call, size_t index);
  dmapp_return_t notify(const char* call, uint64_t waiter, std::atomic<uint64_t> Control::LockWaiter::*field,
                        uint64_t value);
  uint64_t name_of(size_t index) const;

  ControlPath path_;
  std::mutex mutex_;
  std::vector<LockRequest> requests_;
  uint64_t last_serial_ = 0;
  std::map<std::pair<const dmapp_lock_desc_t*, dmapp_pe_t>, RemoteAddress> proxies_;
};

}  // namespace gnisim::dmapp
