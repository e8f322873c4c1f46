#include "nic_sim/protocol/client.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <thread>

#include "nic_sim/host/system_error.hpp"

namespace gnisim::protocol {

Client::Client(const std::string& socket_path)
    : socket_(UniqueFd(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"))) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
  checked(TEMP_FAILURE_RETRY(connect(fd(), reinterpret_cast<sockaddr*>(&address), sizeof address)),
          "cannot reach the daemon at " + socket_path);
  ucred daemon{};
  socklen_t size = sizeof daemon;
  checked(getsockopt(fd(), SOL_SOCKET, SO_PEERCRED, &daemon, &size), "cannot identify the daemon");
  if (daemon.uid != geteuid())
    throw std::system_error(EACCES, std::generic_category(),
                            "the daemon at " + socket_path + " is another user's");
  daemon_pid_ = daemon.pid != getpid() ? daemon.pid : static_cast<pid_t>(ask(Introduce{getpid()}).count);
}

void Client::ask_while_waiting(std::function<bool()> keeps_waiting) {
  keeps_waiting_ = std::move(keeps_waiting);
  const timeval period{1, 0};
  setsockopt(fd(), SOL_SOCKET, SO_RCVTIMEO, &period, sizeof period);
}

std::string Client::exchange(uint16_t number, std::string_view body, int sent, Fds* received) {
  if (body.size() > request_bytes_max) {
    throw Refusal(Code::size_error, "a request of " + std::to_string(body.size()) +
                                        " bytes is over the limit of " + std::to_string(request_bytes_max));
  }
  const int socket = fd();
  if (socket < 0) throw DaemonGone();
  std::optional<StandardFdPlugs> plugs;
  if (received != nullptr) plugs.emplace();
  const std::string request = make_frame(number, body);
  for (std::string_view rest = request; !rest.empty();) {
    const size_t fd_count = sent >= 0 && rest.size() == request.size() ? 1 : 0;
    const ssize_t count = TEMP_FAILURE_RETRY(send_some(socket, rest, {&sent, fd_count}));
    if (count < 0 && is_passing_shortage(errno)) {
      std::this_thread::sleep_for(shortage_retry_period);
      continue;
    }
    // A daemon that hung up may have said why first.
    if (count < 0) break;
    rest.remove_prefix(static_cast<size_t>(count));
  }
  FrameReader::Frame reply;
  while (!reader_.next(reply)) {
    const FrameReader::Read read = reader_.read_from(socket);
    if (read == FrameReader::Read::closed) throw DaemonGone();
    if (read == FrameReader::Read::would_block && keeps_waiting_ && !keeps_waiting_()) {
      // Its answer would be taken for the next request's.
      shutdown(socket, SHUT_RDWR);
      throw DaemonGone("the daemon is stopped; continue it with kill -CONT " + std::to_string(daemon_pid_));
    }
  }
  if (reply.kind != raw(Code::success)) throw Refusal(static_cast<Code>(reply.kind), reply.body);
  if (reply.lost_fds)
    throw Refusal(Code::no_resource, "this process has too many open files; raise the limit with ulimit -n");
  if (received != nullptr) *received = std::move(reply.fds);
  return std::move(reply.body);
}

}  // namespace gnisim::protocol
