// The services of one protection domain. Jobs that share their credentials share these too.
#pragma once

#include <memory>

#include "nic_sim/daemon/services/collectives.hpp"
#include "nic_sim/daemon/services/datagrams.hpp"
#include "nic_sim/daemon/services/inboxes.hpp"
#include "nic_sim/daemon/time/simulated_loop.hpp"

namespace gnisim::daemon {

struct Services {
  Services(EventLoop& loop, const Router& router, std::shared_ptr<ProtectionDomain> domain)
      : context{loop, router, std::move(domain)} {}
  Services(std::unique_ptr<SimulatedLoop> loop, const Router& router,
           std::shared_ptr<ProtectionDomain> domain)
      : simulated_loop(std::move(loop)), context{*simulated_loop, router, std::move(domain)} {}

  // Gives back all that a communication domain holds. `site` is null if the process is ending.
  void close_domain(Process& process, DomainId domain, const SharedSite& site) {
    const protocol::Station station = station_of(process, domain);
    datagrams.close(station);
    if (context.forwarder != nullptr) context.forwarder->forward(protocol::CloseStation{station});
    collectives.close_domain(process, domain);
    for (const auto kind : {protocol::InboxKind::msgq, protocol::InboxKind::dqueue})
      inboxes.close(process, domain, kind);
    process.close_domain(domain, site);
  }

  // Null in real time. It comes first, since whatever has a timer must go before it.
  const std::unique_ptr<SimulatedLoop> simulated_loop;
  ServiceContext context;
  Datagrams datagrams{context};
  Collectives collectives{context};
  Inboxes inboxes{context};
};

}  // namespace gnisim::daemon
