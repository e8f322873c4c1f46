// The collective-engine channels of all NICs, and the trees that programs make of them.
#pragma once

#include "nic_sim/daemon/machine.hpp"
#include "nic_sim/engine/collective_engine.hpp"

namespace gnisim::daemon {

class Collectives {
 public:
  explicit Collectives(const Machine& machine) : machine_(machine) {}

  uint32_t create(Process& owner, DomainId domain);
  void configure(Process& owner, const protocol::ConfigureChannel& request);
  void destroy(const Process& owner, uint32_t channel);
  void close_domain(const Process& owner, DomainId domain);

  // A leaf's post. Its remote_region is the channel, its remote_offset the seat, and its event the reduction
  // id.
  engine::Outcome join(Process& leaf, const Transaction& transaction);

 private:
  struct Leaf {
    std::weak_ptr<Process> process;
    Transaction transaction;
  };

  using Engine = engine::CollectiveChannel<Leaf>;

  struct Channel {
    Process* owner = nullptr;
    DomainId domain{};
    uint8_t credential = 0;
    Lease lease;
    protocol::ConfigureChannel settings;
    Engine engine;
  };

  Channel& owned(const Process& owner, uint32_t channel);
  // Finds the channel of `seat`, or says why this contributor cannot sit there.
  Cause find(const protocol::ChannelSeat& seat, const Process& contributor, uint8_t credential,
             Channel*& channel);
  static void deliver(const Engine::Contribution& result);

  const Machine& machine_;
  std::map<std::pair<const Nic*, uint32_t>, Channel> channels_;
};

}  // namespace gnisim::daemon
