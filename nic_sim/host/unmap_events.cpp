#include "nic_sim/host/unmap_events.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/system_error.hpp"

namespace gnisim::unmap_events {

UniqueFd open() {
  // Valgrind does not know the call, and would say so.
  if (memory_tools::is_under_valgrind()) return {};
  // UFFD_FEATURE_WP_ASYNC, which older headers lack. With it any kind of mapping can be watched.
  constexpr uint64_t any_mapping = uint64_t{1} << 15;
  for (const uint64_t extra : {any_mapping, uint64_t{0}}) {
    // Faults of the kernel itself would need a privilege.
    UniqueFd events(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY)));
    uffdio_api api{UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_PAGEFAULT_FLAG_WP | extra, 0};
    if (events && ioctl(events.get(), UFFDIO_API, &api) == 0) return events;
  }
  return {};
}

bool watch(int events, uint64_t start, uint64_t end) {
  uffdio_register request{{start, end - start}, UFFDIO_REGISTER_MODE_WP, 0};
  return ioctl(events, UFFDIO_REGISTER, &request) == 0;
}

std::pair<UniqueFd, UniqueFd> open_channel() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

// By bare system calls, which are no cancellation points.
void announce(int channel, Event event) {
  uffd_msg message{};
  message.event = UFFD_EVENT_UNMAP;
  message.arg.remove = {event.start, event.end};
  if (TEMP_FAILURE_RETRY(syscall(SYS_sendto, channel, &message, sizeof message, MSG_NOSIGNAL, nullptr, 0)) >
      0)
    TEMP_FAILURE_RETRY(syscall(SYS_read, channel, &message, sizeof message));
}

std::optional<Event> take(int events) {
  uffd_msg message{};
  if (read(events, &message, sizeof message) != sizeof message || message.event != UFFD_EVENT_UNMAP)
    return std::nullopt;
  // On a channel the answer does what the reading does on a userfaultfd, which refuses it.
  send(events, &message, sizeof message, MSG_NOSIGNAL);
  return Event{message.arg.remove.start, message.arg.remove.end};
}

bool has_ended(int events) {
  pollfd channel{events, 0, 0};
  return poll(&channel, 1, 0) == 1 && (channel.revents & POLLHUP) != 0;
}

bool is_under_way(int events) {
  // The kernel turns a request away for this reason before it finds that the range is empty.
  uffdio_writeprotect nothing{};
  return ioctl(events, UFFDIO_WRITEPROTECT, &nothing) != 0 && errno == EAGAIN;
}

}  // namespace gnisim::unmap_events
