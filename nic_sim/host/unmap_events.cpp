#include "nic_sim/host/unmap_events.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <cerrno>

#include "nic_sim/host/memory_tools.hpp"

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

std::optional<Event> take(int events) {
  uffd_msg message{};
  if (read(events, &message, sizeof message) != sizeof message || message.event != UFFD_EVENT_UNMAP)
    return std::nullopt;
  return Event{message.arg.remove.start, message.arg.remove.end};
}

bool is_under_way(int events) {
  // The kernel turns a request away for this reason before it finds that the range is empty.
  uffdio_writeprotect nothing{};
  return ioctl(events, UFFDIO_WRITEPROTECT, &nothing) != 0 && errno == EAGAIN;
}

}  // namespace gnisim::unmap_events
