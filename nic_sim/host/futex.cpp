#include "nic_sim/host/futex.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

namespace gnisim {

bool futex_wait(const std::atomic<uint32_t>& word, uint32_t expected, std::chrono::nanoseconds timeout) {
  const timespec limit{timeout.count() / std::nano::den, timeout.count() % std::nano::den};
  return syscall(SYS_futex, &word, FUTEX_WAIT, expected, &limit, nullptr, 0) == 0 || errno != EINTR;
}

bool cancellable_futex_wait(const std::atomic<uint32_t>& word, uint32_t expected,
                            std::chrono::nanoseconds timeout) {
  int previous = 0;
  // NOLINTNEXTLINE(concurrency-thread-canceltype-asynchronous): as libc's own waits
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &previous);
  const bool is_undisturbed = futex_wait(word, expected, timeout);
  pthread_setcanceltype(previous, nullptr);
  return is_undisturbed;
}

void futex_wake_all(const std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace gnisim
