#include "ugni/pinned_pages.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <span>

#include "ugni/with_port.hpp"

namespace gnisim::ugni {
namespace {

std::atomic<int64_t> pinned_regions{0};

// Of the fork that this thread is making. They have a mapping of their own, since any other memory may be
// among what they name.
thread_local std::span<protocol::Range> unforked;

void list_unforked() {
  if (Port::if_open() == nullptr) return;
  with_port([](Port& port) {
    const std::vector<protocol::Range> ranges = port.ask(protocol::AskUnforked{});
    void* list = mmap(nullptr, std::span(ranges).size_bytes(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (list == MAP_FAILED) return;
    unforked = {static_cast<protocol::Range*>(list), ranges.size()};
    std::copy(ranges.begin(), ranges.end(), unforked.begin());
  });
}

template <bool IsChild>
void end_fork() {
  const std::span<protocol::Range> ranges = std::exchange(unforked, {});
  for (size_t index = 0; IsChild && index < ranges.size(); ++index)
    syscall(SYS_munmap, raw(ranges[index].address), ranges[index].length);
  if (!ranges.empty()) syscall(SYS_munmap, ranges.data(), ranges.size_bytes());
}

}  // namespace

void count_pinned(gni_nic& nic, int64_t change) {
  if (nic.has_mode(GNI_CDM_MODE_FORK_FULLCOPY)) return;
  nic.pinned_regions += change;
  pinned_regions += change;
}

void warn_of_fork() {
  if (Port* port = Port::if_open(); port != nullptr && pinned_regions > 0)
    port->report(Misuse::fork_loses_pages,
                 "the process forks with memory registered, whose pages its child would lack on a Cray");
}

// Not by MADV_DONTFORK: gnisim's other handlers, which run before this one, may need a page that a region
// shares with the C library's heap.
void keep_pinned_pages_from_children() {
  [[maybe_unused]] static const int hooked = pthread_atfork(list_unforked, end_fork<false>, end_fork<true>);
}

}  // namespace gnisim::ugni
