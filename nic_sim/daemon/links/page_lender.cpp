#include "nic_sim/daemon/links/page_lender.hpp"

#include <sys/uio.h>

#include <system_error>

namespace gnisim::daemon {

namespace {

bool is_refusal(int error) { return error == ENOSYS || error == EPERM || error == EINVAL; }

}  // namespace

bool PageLender::open() try {
  pipe_ = make_pipe(O_NONBLOCK);
  // The most that any user may ask for. If it is refused, less is lent.
  constexpr int pipe_bytes = 1 << 20;
  fcntl(pipe_.write_end.get(), F_SETPIPE_SZ, pipe_bytes);
  return true;
} catch (const std::system_error&) {
  return false;
}

size_t PageLender::send(int socket, std::span<const std::byte> bytes) {
  if (is_forbidden_ || (pipe_.write_end.get() < 0 && !open())) return 0;
  const iovec pages{const_cast<std::byte*>(bytes.data()), bytes.size()};
  const ssize_t lent = vmsplice(pipe_.write_end.get(), &pages, 1, SPLICE_F_NONBLOCK);
  if (lent <= 0) {
    is_forbidden_ = is_refusal(errno);
    return 0;
  }
  const ssize_t taken = splice(pipe_.read_end.get(), nullptr, socket, nullptr, lent, SPLICE_F_NONBLOCK);
  is_forbidden_ = taken < 0 && is_refusal(errno);
  // The rest goes with the pipe.
  if (taken != lent) pipe_ = {};
  return taken > 0 ? taken : 0;
}

}  // namespace gnisim::daemon
