// A stream of dmappx.h. A fence costs nothing unless posts are in flight. If some are, the stream's later
// posts go to the daemon, which holds them behind those, until the last of them has completed.
#pragma once

#include <dmappx.h>

#include "network.hpp"

struct dmappx_stream {
  dmappx_stream(bool is_its_own, bool is_checked, dmappx_failure_handler_t on_failure)
      : is_internal(is_its_own), is_plain_(!is_its_own && !is_checked) {
    posts.on_failure = on_failure;
  }

  // Whether a post needs no bookkeeping if uGNI can complete it at once.
  bool is_plain() const { return is_plain_ && fenced_operation_.load(std::memory_order_acquire) == 0; }

  void fence(const gnisim::dmapp::Transport& transport) {
    // A put that completed within its call has left its memory fence to this point.
    std::atomic_thread_fence(std::memory_order_release);
    if (posts.is_finished()) return;
    const std::lock_guard lock(mutex_);
    fenced_post_ = transport.last_number();
    fenced_operation_ = transport.last_operation();
  }

  // The last operation before the latest fence, or 0 once all of those are complete.
  uint64_t predecessor(gnisim::dmapp::Transport& transport) {
    if (fenced_operation_.load(std::memory_order_acquire) == 0) return 0;
    transport.reap();
    uint64_t operation = fenced_operation_;
    if (transport.has_post_up_to(posts, fenced_post_)) return operation;
    return fenced_operation_.compare_exchange_strong(operation, 0) ? 0 : operation;
  }

  // What gnisim_operation_order knows its posts to that PE by.
  uint64_t name_for(dmapp_pe_t pe) const { return number_ << 32 | static_cast<uint32_t>(pe); }

  gnisim::dmapp::CompletionCounter posts;
  const bool is_internal;

 private:
  static inline std::atomic<uint64_t> last_number{0};

  const bool is_plain_;
  const uint64_t number_ = ++last_number;
  std::mutex mutex_;
  std::atomic<uint64_t> fenced_operation_{0};
  std::atomic<uint64_t> fenced_post_{0};
};
