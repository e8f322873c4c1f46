#include "nic_sim/port/unmap_reports.hpp"

#include <poll.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "nic_sim/host/address_cover.hpp"
#include "nic_sim/host/mapping_hooks.h"
#include "nic_sim/port/lifeline.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/turns.hpp"

namespace gnisim::port {
namespace {

// Not a mutex, at which a simulated run would pass the turn on. Its holder has all signals blocked.
class Lock {
 public:
  void lock() {
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    while (is_held_.exchange(1) != 0) is_held_.wait(1);
    usual_signals_ = usual;
    is_own = true;
  }
  void unlock() {
    const sigset_t usual = usual_signals_;
    is_own = false;
    is_held_ = 0;
    is_held_.notify_one();
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  }
  bool is_held() const { return is_held_ != 0; }
  void leave_to_parent() { is_held_ = 0; }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool is_own = false;

 private:
  std::atomic<int> is_held_{0};
  sigset_t usual_signals_{};
};

// Held from before a call until the daemon has heard of it.
constinit Lock reports_lock;
constinit AddressCover<1024> watched;

uint64_t end_of(const void* start, size_t length) {
  const uint64_t first = raw(address_of(start));
  return round_up(first + std::min<uint64_t>(length, unlimited / 2), static_cast<uint64_t>(getpagesize()));
}

bool begin_call(const void* start, size_t length) {
  // Another library's stand-in may make one call of several.
  if (Lock::is_own) return false;
  reports_lock.lock();
  const Port* port = Port::if_open();
  // The child of a vfork has its parent's port.
  if (watched.overlaps(raw(address_of(start)), end_of(start, length)) && port != nullptr &&
      port->is_own_process())
    return true;
  reports_lock.unlock();
  return false;
}

// The kernel shows a segment's id as its inode. The program may have mapped other memory over parts of it.
size_t find_attached(const void* start, iovec* pieces, size_t pieces_max) {
  const NoCancel no_cancel;
  const int saved_errno = errno;
  const uint64_t first = raw(address_of(start));
  std::optional<uint64_t> segment;
  size_t count = 0;
  uint64_t end = unlimited;
  AreaReader areas(first, unlimited - first);
  for (std::optional<MemoryArea> area; count < pieces_max && (area = areas.next()) && area->start < end;) {
    if (!area->is_shared) continue;
    if (shmid_ds status{}; !segment && shmctl(static_cast<int>(area->inode), IPC_STAT, &status) == 0 &&
                           area->end <= end_of(start, status.shm_segsz)) {
      segment = area->inode;
      end = end_of(start, status.shm_segsz);
    }
    if (segment == area->inode) pieces[count++] = {pointer_to(Address{area->start}), area->end - area->start};
  }
  errno = saved_errno;
  return count;
}

// A process may outlast its connection, and unmap on its way out.
bool is_connected(const Port& port) {
  pollfd connection{port.socket(), 0, 0};
  const timespec no_wait{};
  // Not poll(), which is a cancellation point.
  return connection.fd >= 0 && syscall(SYS_ppoll, &connection, 1, &no_wait, nullptr, 0) == 0;
}

void tell(const void* start, size_t length) {
  const uint64_t first = raw(address_of(start));
  const uint64_t end = end_of(start, length);
  if (!watched.overlaps(first, end)) return;
  watched.remove(first, end);
  const int saved_errno = errno;
  Port& port = *Port::if_open();
  UnmapReport& report = port.page().unmap_report;
  report.start = first;
  report.end = end;
  report.is_pending = 1;
  keep_turn(true);
  while (report.is_pending != 0 && is_connected(port)) {
    port.ring_doorbell();
    futex_wait(report.is_pending, 1, lifeline_period());
  }
  keep_turn(false);
  errno = saved_errno;
}

}  // namespace

void report_unmappings_of(protocol::Range range) {
  static constexpr gnisim_unmap_hooks hooks{begin_call, find_attached, tell, [] { reports_lock.unlock(); }};
  if (gnisim_node_join == nullptr) return;
  gnisim_node_join(&hooks);
  const std::lock_guard lock(reports_lock);
  watched.add(raw(range.address), raw(range.address) + range.length);
}

void await_unmap_reports() {
  if (reports_lock.is_held()) const std::lock_guard passed(reports_lock);
}

void leave_unmap_reports_to_parent() {
  reports_lock.leave_to_parent();
  watched.clear();
}

}  // namespace gnisim::port
