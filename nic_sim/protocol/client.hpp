// The asking end of the control socket. For one thread at a time.
#pragma once

#include <sys/types.h>

#include <functional>

#include "nic_sim/host/kept_fd.hpp"
#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/frame.hpp"
#include "nic_sim/protocol/messages.hpp"

namespace gnisim::protocol {

struct DaemonGone : std::runtime_error {
  explicit DaemonGone(const std::string& text = "the daemon has ended") : std::runtime_error(text) {}
};

class Client {
 public:
  // Throws std::system_error.
  explicit Client(const std::string& socket_path);

  pid_t daemon_pid() const { return daemon_pid_; }
  // Not from a container that the daemon is outside of, where its process ids name other processes.
  bool sees_daemon() const { return daemon_pid_ != 0; }
  // -1 if the program has closed it.
  int fd() const { return socket_.get(); }

  // For a daemon that is stopped: called each second without an answer. With false the connection is given
  // up.
  void ask_while_waiting(std::function<bool()> keeps_waiting);

  // Throws Refusal, DaemonGone or Malformed. `sent` goes along unless it is -1.
  template <class Message>
  typename Message::Reply ask(const Message& message, int sent = -1, Fds* received = nullptr) {
    return decode_whole<typename Message::Reply>(
        exchange(number_of<Message>(), encoded(message), sent, received));
  }

  std::string exchange(uint16_t number, std::string_view body, int sent, Fds* received);

 private:
  KeptFd socket_;
  pid_t daemon_pid_ = 0;
  std::function<bool()> keeps_waiting_;
  FrameReader reader_{reply_bytes_max};
};

}  // namespace gnisim::protocol
