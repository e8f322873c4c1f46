// Sleeping on a word that other processes share.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace gnisim {

// Returns when woken, when the word is not `expected`, after `timeout`, or, with false, on a signal.
bool futex_wait(const std::atomic<uint32_t>& word, uint32_t expected, std::chrono::nanoseconds timeout);
// The same as a cancellation point.
bool cancellable_futex_wait(const std::atomic<uint32_t>& word, uint32_t expected,
                            std::chrono::nanoseconds timeout);
void futex_wake_all(const std::atomic<uint32_t>& word);

// Changes the word, so that a thread about to sleep on it does not, and wakes those that do.
inline void ring(std::atomic<uint32_t>& bell) {
  bell.fetch_add(1);
  futex_wake_all(bell);
}

inline void prefetch_for_write(const void* address) {
#if defined(__x86_64__)
  // The compiler would fetch it only for reading.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

inline void cpu_relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace gnisim
