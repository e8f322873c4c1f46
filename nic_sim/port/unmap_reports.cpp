#include "nic_sim/port/unmap_reports.hpp"

#include <cerrno>
#include <csignal>
#include <mutex>

#include "nic_sim/host/mapping_hooks.h"
#include "nic_sim/host/unmap_events.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {
namespace {

struct Reports {
  Port& port;
  // Our end of the channel, which is there only in place of a userfaultfd.
  KeptFd channel;
  bool has_kernel_events = false;
  // Held from before a call until the daemon knows of it.
  std::mutex mutex;
  // Of the thread that holds it. Its signals are blocked, as a handler that unmapped would wait for itself.
  sigset_t usual_signals{};
};

// Never destroyed, since exit handlers unmap too.
std::atomic<Reports*> reports{nullptr};

// Another library's stand-in may make one call of several.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_call = false;

bool begin_call(bool is_silent) {
  Reports* own = reports;
  // The child of a vfork has its parent's reports.
  if (own == nullptr || (own->has_kernel_events && !is_silent) || is_in_call || !own->port.is_own_process())
    return false;
  sigset_t all;
  sigset_t signals;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &signals);
  own->mutex.lock();
  own->usual_signals = signals;
  is_in_call = true;
  return true;
}

void end_call() {
  Reports& own = *reports;
  const sigset_t signals = own.usual_signals;
  is_in_call = false;
  own.mutex.unlock();
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

void tell(const void* start, size_t length) {
  Reports& own = *reports;
  const protocol::Range range{address_of(start), round_up(length, static_cast<uint64_t>(getpagesize()))};
  const int saved_errno = errno;
  if (!own.has_kernel_events) {
    unmap_events::announce(own.channel.get(), {raw(range.address), raw(range.address) + range.length});
  } else {
    try {
      const OutsideTurns outside;
      own.port.ask(protocol::NoteUnmapped{range, true});
    } catch (const protocol::Refusal& refusal) {
      say("cannot tell the daemon of unmapped memory: %s", refusal.what());
    }
  }
  errno = saved_errno;
}

void tell_hole(const void* start) {
  const NoCancel no_cancel;
  const int saved_errno = errno;
  const uint64_t first = raw(address_of(start));
  const std::optional<MemoryArea> above = AreaReader(first, unlimited - first).next();
  errno = saved_errno;
  if (above && above->start > first) tell(start, above->start - first);
}

}  // namespace

void start_unmap_reports(Port& port) {
  const StandardFdPlugs plugs;
  // Only the daemon keeps these open, so nothing waits for it once it has gone.
  UniqueFd events = unmap_events::open();
  const bool has_kernel_events = static_cast<bool>(events);
  KeptFd channel;
  const bool has_stand_ins = gnisim_node_join != nullptr;
  if (!events && has_stand_ins) {
    auto [own_end, daemon_end] = unmap_events::open_channel();
    channel = KeptFd(std::move(own_end));
    events = std::move(daemon_end);
  }
  if (events) port.ask(protocol::WatchMemory{}, events.get());
  reports = new Reports{port, std::move(channel), has_kernel_events};
  static constexpr gnisim_unmap_hooks hooks{begin_call, tell, tell_hole, end_call};
  if (has_stand_ins) gnisim_node_join(&hooks);
}

void await_unmap_reports() {
  if (Reports* own = reports; own != nullptr) const std::lock_guard passed(own->mutex);
}

void leave_unmap_reports_to_parent() {
  if (Reports* inherited = reports.exchange(nullptr)) inherited->channel.reset();
}

}  // namespace gnisim::port
