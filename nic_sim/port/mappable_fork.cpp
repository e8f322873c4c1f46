// Giving the child of a fork its own copy of mappable memory.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/thread_functions.h"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/mappable_memory.hpp"
#include "nic_sim/port/private_stack.hpp"
#include "nic_sim/port/static_advice.hpp"

extern "C" {

[[gnu::weak]] pid_t __real__Fork();

pid_t __wrap__Fork() { return gnisim::port::MappableMemory::of_process().fork_wrapped(); }
}

namespace gnisim::port {

bool is_fork_wrapped() { return __real__Fork != nullptr; }

// As early as can be: the handlers that are registered first run last before a fork, and first after it.
MappableMemory::MappableMemory() {
  pthread_atfork(
      [] {
        of_process().begin_fork();
        if (!is_fork_wrapped()) of_process().copy_for_child();
      },
      [] {
        if (!is_fork_wrapped()) of_process().leave_copies();
        of_process().end_fork();
      },
      [] {
        if (!is_fork_wrapped()) of_process().take_copies();
        of_process().end_fork();
      });
}

bool MappableMemory::holds(const void* address) const {
  return std::any_of(pieces_.begin(), pieces_.end(), [&](const Piece& piece) {
    return piece.needs_copy() &&
           std::any_of(piece.ranges.begin(), piece.ranges.end(),
                       [&](const auto& range) { return address_of(address) - range.address < range.length; });
  });
}

pid_t MappableMemory::fork_by(pid_t (*fork)()) {
  std::unique_lock lock(mutex_);
  const bool is_stack_mappable = holds(__builtin_frame_address(0));
  lock.unlock();
  return is_stack_mappable ? fork_on_private_stack(fork) : fork();
}

// The C library holds its locks around this call, so nothing here may allocate.
pid_t MappableMemory::fork_wrapped() {
  const auto copy_and_fork = [] {
    of_process().copy_for_child();
    const pid_t child = __real__Fork();
    const int error = errno;
    child == 0 ? of_process().take_copies() : of_process().leave_copies();
    errno = error;
    return child;
  };
  return holds(__builtin_frame_address(0)) ? fork_on_private_stack(copy_and_fork) : copy_and_fork();
}

void MappableMemory::begin_fork() {
  mutex_.lock();
  no_signals_.emplace();
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

void MappableMemory::end_fork() {
  pthread_setcancelstate(cancel_state_, nullptr);
  no_signals_.reset();
  mutex_.unlock();
}

template <class Visit>
void MappableMemory::Piece::for_each_area(protocol::Range range, Visit visit) const {
  const uint64_t start = raw(range.address);
  AreaReader areas(start, range.length);
  // Without /proc, or with no descriptor to spare, take it to be as it was made.
  if (!areas.is_readable())
    visit(MemoryArea{start, start + range.length, inode, PROT_READ | PROT_WRITE, true});
  while (const auto area = areas.next()) {
    if (area->inode == inode && area->is_shared && area->start >= start && area->end <= start + range.length)
      visit(*area);
  }
}

void MappableMemory::Piece::fill_copies() {
  const int fd = file.get();
  for (uint64_t index = 0, offset = 0; index < ranges.size(); offset += ranges[index++].length) {
    ChildCopy& copy = copies[index];
    if (!copy.reserve(ranges[index])) continue;
    if (fd >= 0) {
      copy.fill_from_file(fd, offset);
      continue;
    }
    for_each_area(ranges[index], [&](const MemoryArea& area) {
      if ((area.protection & PROT_READ) != 0) copy.fill_from_memory(area, mapping.data() != nullptr);
    });
  }
}

void MappableMemory::Piece::take_copies() {
  for (uint64_t index = 0, offset = 0; index < ranges.size(); offset += ranges[index++].length) {
    for_each_area(ranges[index], [&](const MemoryArea& area) {
      // Without a copy, a private mapping of the file keeps at least the child's own writes apart.
      if (!copies[index].put_in_place(area) &&
          syscall(SYS_mmap, area.start, area.end - area.start, area.protection,
                  MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file.get(),
                  offset + (Address{area.start} - ranges[index].address)) == -1) {
        say("there is no room for the copy of a forked child's memory; raise ulimit -v");
        _exit(own_error_status);
      }
      wipe_as_advised(area);
    });
    copies[index].drop();
  }
  file.reset();
  inode = 0;
  shared_with = nullptr;
}

void MappableMemory::copy_for_child() {
  memory_tools::pause_reports();
  for (Piece& piece : pieces_) {
    if (piece.needs_copy()) piece.fill_copies();
  }
  thread_records_.save([](const void* word) { return of_process().holds(word); }, !is_fork_wrapped());
  memory_tools::resume_reports();
}

void MappableMemory::take_copies() {
  thread_records_.give_back();
  for (Piece& piece : pieces_) {
    if (piece.needs_copy()) {
      piece.take_copies();
    } else if (std::exchange(piece.shared_with, nullptr) != nullptr) {
      piece.is_offered = piece.adoption->bytes_left != piece.ranges.front().length;
    }
  }
  thread_records_.take_own();
}

void MappableMemory::leave_copies() {
  thread_records_.await_child();
  for (Piece& piece : pieces_) {
    for (ChildCopy& copy : piece.copies) copy.drop();
  }
}

}  // namespace gnisim::port
