// The far side of a RemoteTransport: lands the steps that other hosts send, and replies with each outcome.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/links/retry_lines.hpp"
#include "nic_sim/daemon/services/services.hpp"

namespace gnisim::daemon {

class RemoteTarget {
 public:
  explicit RemoteTarget(Services& services) : services_(services), steps_(services.context.loop) {}

  // The body is a protocol::Carry, with a put's data behind it.
  void receive(HostId from, std::string_view body, const Respond& respond);

 private:
  // False if a lock is taken.
  bool land(const protocol::Carry& carry, std::string_view data, const Respond& respond);
  engine::Outcome carry_out(const protocol::Carry& carry, std::span<std::byte> data);

  Services& services_;
  RetryLines steps_;
  std::vector<std::byte> reply_;
};

}  // namespace gnisim::daemon
