// A link from this daemon to each other one of its job.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/protocol/host_messages.hpp"

namespace gnisim::daemon {

// The data at the end of a frame.
struct Payload {
  std::span<const std::byte> bytes;
  // Nothing else is put in their place before the frame is answered, so they need not be copied.
  bool is_lent = false;
};

class Mesh {
 public:
  struct Listener {
    virtual ~Listener() = default;
    // Throws protocol::Malformed to break the link.
    virtual void on_frame(HostId from, uint16_t kind, std::string_view body) = 0;
    // Once for a host, also if its link never came up.
    virtual void on_loss(HostId host, const std::string& why) = 0;
    virtual void on_complete() = 0;
  };

  virtual ~Mesh() = default;

  // Fills in the addresses and the port. Refuses an interface that this host lacks.
  virtual void listen(const std::string& interface, protocol::HostCard& card) = 0;
  // `cards` are by host. A link is lost when it has been silent for `timeout`.
  virtual void connect(HostId own, std::vector<protocol::HostCard> cards, Duration timeout) = 0;
  // The body is the two parts together. Small frames wait for flush(), so that many go in one packet.
  virtual void send(HostId to, uint16_t kind, std::string_view body, Payload payload) = 0;
  // Whether the socket takes no more for now, so that frames pile up here.
  virtual bool is_backed_up(HostId to) const = 0;
  virtual void flush() = 0;
};

using MeshMaker = std::function<std::unique_ptr<Mesh>(Mesh::Listener&)>;

}  // namespace gnisim::daemon
