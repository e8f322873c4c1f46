// What every entry point does first: it finds the Runtime, lets a fault rule refuse the call, and keeps
// exceptions inside the library.
#pragma once

#include "runtime.hpp"

namespace gnisim::dmapp {

// A rule's to= and size= select a call by these values, which have not been checked yet.
struct CallTarget {
  dmapp_pe_t pe = -1;
  uint64_t nelems = 0;
  uint32_t type = DMAPP_BYTE;
};

inline constexpr std::array<uint8_t, 4> element_sizes = {16, 8, 4, 1};

// Runs the body of an entry point that needs DMAPP to be running.
template <class Body>
[[gnu::always_inline]] inline dmapp_return_t with_runtime(const char* call, Body body,
                                                          CallTarget target = {}) {
  Runtime* runtime = Runtime::get();
  if (runtime == nullptr) return reject_uninitialized(call);
  if (*runtime->refusal_word != 0) [[unlikely]] {
    const dmapp_return_t code =
        refusal(call, target.pe, target.nelems * element_sizes[target.type % element_sizes.size()]);
    if (code != DMAPP_RC_SUCCESS) return code;
  }
  return guarded(
      call, [&]() __attribute__((always_inline)) { return body(call, *runtime); });
}

// The same for a call of dmappx.h, which no rule refuses. It still asks, since that counts it as a step of a
// simulated run.
template <class Body>
[[gnu::always_inline]] inline dmapp_return_t for_runtime(const char* call, Body body) {
  Runtime* runtime = Runtime::get();
  if (runtime == nullptr) return reject_uninitialized(call);
  if (*runtime->refusal_word != 0) [[unlikely]]
    refusal("dmappx");
  return guarded(
      call, [&]() __attribute__((always_inline)) { return body(*runtime); });
}

// Takes the result of the counter's posts, which have completed.
inline dmapp_return_t take_completed(Runtime& runtime, CompletionCounter& counter) {
  // A non-blocking put that completed within its call has left its memory fence to this point.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  runtime.unsynced.sync(counter);
  return take_result(counter);
}

// Posts that other threads make meanwhile are not waited for, since they might never end.
inline dmapp_return_t complete_so_far(Runtime& runtime, CompletionCounter& counter) {
  const uint64_t last = runtime.transport.last_number();
  runtime.progress.wait_until(
      [&] { return counter.is_finished() || !runtime.transport.has_post_up_to(counter, last); });
  return take_completed(runtime, counter);
}

}  // namespace gnisim::dmapp
