// What the services of one protection domain share.
#pragma once

#include <functional>
#include <memory>

#include "nic_sim/daemon/tables/router.hpp"
#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/protocol/host_messages.hpp"

namespace gnisim::daemon {

// Takes what a service has for a node that is not here to the daemon that runs it.
class Forwarder {
 public:
  virtual ~Forwarder() = default;

  virtual void forward(const protocol::Rise& rising) = 0;
  virtual void forward(const protocol::DeliverResult& result) = 0;
  virtual void forward(const protocol::DeliverLetter& letter) = 0;
  virtual void forward(const protocol::DatagramNews& news) = 0;
  // An instance here has closed, and another daemon may match its datagrams.
  virtual void forward(const protocol::CloseStation& closed) = 0;
};

struct ServiceContext {
  // Null for a node outside the protection domain.
  Nic* nic(NicAddress address) const { return router.nic(*domain, address); }

  EventLoop& loop;
  const Router& router;
  std::shared_ptr<ProtectionDomain> domain;
  // It is set if any node is not here.
  Forwarder* forwarder = nullptr;
  // It is set under timing, and gives how long a packet takes.
  std::function<Duration(NicAddress from, NicAddress to)> latency;
};

}  // namespace gnisim::daemon
