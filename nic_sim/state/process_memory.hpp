// Reads and writes another process's private memory, without any help from that process.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <algorithm>
#include <span>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/model/types.hpp"

namespace gnisim {

enum class Reach : uint8_t {
  ok,
  refused,  // The system forbids it, as Yama does.
  no_page,  // Not mapped, protected, or the process is gone.
};

enum class Direction : uint8_t { read, write };

// Inline, because each return after a system call is mispredicted.
[[gnu::always_inline]] inline ssize_t copy_by_pid(Direction direction, pid_t pid,
                                                  std::span<const iovec> there, iovec here) {
  if (direction == Direction::read) return process_vm_readv(pid, &here, 1, there.data(), there.size(), 0);
  memory_tools::pause_reports();
  const ssize_t written = process_vm_writev(pid, &here, 1, there.data(), there.size(), 0);
  memory_tools::resume_reports();
  return written;
}

struct ProcessMemory {
  pid_t pid = 0;
  // The process's own /proc/self/mem, which only the daemon has. It serves when the system refuses the rest.
  int mem_fd = -1;
  // A NIC does not see page protection, so for a registered region mem_fd serves against that too.
  bool ignores_protection = false;

  // Between `here` and the pieces `there`, which it uses up. One system call moves many pieces.
  Reach transfer(Direction direction, std::span<iovec> there, std::byte* here) const;

  Reach transfer(Direction direction, Address there, uint64_t bytes, std::byte* here) const {
    iovec piece{pointer_to(there), bytes};
    const auto done =
        static_cast<uint64_t>(std::max<ssize_t>(copy_by_pid(direction, pid, {&piece, 1}, {here, bytes}), 0));
    if (done == bytes) return Reach::ok;
    piece = {pointer_to(there + done), bytes - done};
    return ProcessMemory(*this).transfer(direction, {&piece, 1}, here + done);
  }
};

}  // namespace gnisim
