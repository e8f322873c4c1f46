#include "nic_sim/state/process_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace gnisim {
namespace {

ssize_t copy_many(Direction direction, pid_t pid, std::span<iovec> there, std::byte* here) {
  there = there.first(std::min<size_t>(there.size(), IOV_MAX));
  iovec local{here, 0};
  for (const iovec& piece : there) local.iov_len += piece.iov_len;
  return copy_by_pid(direction, pid, there, local);
}

ssize_t copy_by_file(Direction direction, int mem_fd, const iovec& there, std::byte* here) {
  const auto position = reinterpret_cast<off_t>(there.iov_base);
  return direction == Direction::read ? pread(mem_fd, here, there.iov_len, position)
                                      : pwrite(mem_fd, here, there.iov_len, position);
}

std::span<iovec> skip(std::span<iovec> pieces, size_t bytes) {
  while (!pieces.empty() && bytes >= pieces.front().iov_len) {
    bytes -= pieces.front().iov_len;
    pieces = pieces.subspan(1);
  }
  if (!pieces.empty()) {
    pieces.front().iov_base = static_cast<std::byte*>(pieces.front().iov_base) + bytes;
    pieces.front().iov_len -= bytes;
  }
  return pieces;
}

}  // namespace

Reach ProcessMemory::transfer(Direction direction, std::span<iovec> there, std::byte* here) const {
  for (there = skip(there, 0); !there.empty();) {
    ssize_t moved = copy_many(direction, pid, there, here);
    if (moved <= 0) {
      const bool refused = errno == EPERM || errno == ENOSYS || errno == EACCES;
      if (mem_fd < 0 || !(refused || ignores_protection)) return refused ? Reach::refused : Reach::no_page;
      moved = copy_by_file(direction, mem_fd, there.front(), here);
      if (moved <= 0) return Reach::no_page;
    }
    here += moved;
    there = skip(there, static_cast<size_t>(moved));
  }
  return Reach::ok;
}

}  // namespace gnisim
