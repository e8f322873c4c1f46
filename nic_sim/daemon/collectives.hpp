// The collective-engine channels of all NICs, and the trees that programs make of them.
#pragma once

#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/machine.hpp"
#include "nic_sim/engine/collective_engine.hpp"

namespace gnisim::daemon {

class Collectives {
 public:
  Collectives(const Machine& machine, Hosts& hosts, Timers timers)
      : machine_(machine), hosts_(hosts), timers_(std::move(timers)) {}

  uint32_t create(Process& owner, DomainId domain);
  void configure(Process& owner, const protocol::ConfigureCeChannel& request);
  void destroy(const Process& owner, uint32_t channel);
  void close_domain(const Process& owner, DomainId domain);

  // A leaf's post. Its remote_region is the channel, its remote_offset the seat, and its event the reduction
  // id.
  engine::Outcome join(const Partition& partition, const protocol::Leaf& leaf);
  // Takes what a channel has reduced up the tree, as far as it can go.
  void rise(const Partition& partition, protocol::Rise rising);
  void deliver(const protocol::DeliverResult& result) const;

 private:
  using Engine = engine::CeChannel<protocol::Leaf>;

  struct Channel {
    Process* owner = nullptr;
    DomainId domain{};
    uint8_t credential = 0;
    Lease lease;
    protocol::ConfigureCeChannel settings;
    Engine engine;
  };

  Channel& owned(const Process& owner, uint32_t channel);
  // Finds the channel of `seat`, or says why this contributor cannot sit there.
  Cause find(const protocol::CeSeat& seat, const Partition& partition, uint8_t credential, Channel*& channel);
  static void signal(const Channel& channel, const Reduction& reduction);

  const Machine& machine_;
  Hosts& hosts_;
  Timers timers_;
  std::map<std::pair<const Nic*, uint32_t>, Channel> channels_;
};

}  // namespace gnisim::daemon
