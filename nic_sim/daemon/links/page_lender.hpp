// Gives a socket the pages of a buffer and not a copy of them, which halves the cost of sending.
#pragma once

#include <cstddef>
#include <span>

#include "nic_sim/host/pipe.hpp"

namespace gnisim::daemon {

class PageLender {
 public:
  // Gives how many bytes the socket has taken: none if it is full, or if the system forbids this. The peer
  // gets what they hold at any time until it has read them. It may raise SIGPIPE.
  size_t send(int socket, std::span<const std::byte> bytes);

 private:
  bool open();

  Pipe pipe_;
  bool is_forbidden_ = false;
};

}  // namespace gnisim::daemon
