// The collective-engine channels of a protection domain's NICs, and the trees that programs make of them.
//
// A leaf's post takes a seat in a channel. The last child to come lets the channel reduce, and the result
// rises to a seat in the parent channel with the list of all leaves below it. The root writes the result to
// each leaf.
#pragma once

#include <list>
#include <map>
#include <utility>
#include <vector>

#include "nic_sim/daemon/services/context.hpp"
#include "nic_sim/engine/collective_engine.hpp"

namespace gnisim::daemon {

class Collectives {
 public:
  explicit Collectives(const ServiceContext& context) : context_(context) {}

  uint32_t create(Process& owner, DomainId domain);
  void configure(Process& owner, const protocol::ConfigureCeChannel& request);
  void destroy(const Process& owner, uint32_t channel);
  void close_domain(const Process& owner, DomainId domain);

  // In a leaf's post, remote_region is the channel, remote_offset the seat, and event the reduction's id.
  engine::Outcome join(const protocol::Leaf& leaf);
  // Takes what a channel has reduced up the tree, as far as it can go.
  void rise(protocol::Rise rising);
  void deliver(const protocol::DeliverResult& result);

 private:
  struct OwnedCeChannel {
    Process* owner = nullptr;
    DomainId domain{};
    uint8_t credential = 0;
    Lease lease;
    protocol::ConfigureCeChannel settings;
    engine::CeChannel<protocol::Leaf> engine;
  };

  OwnedCeChannel& owned(const Process& owner, uint32_t channel);
  // Finds the channel of `seat`, or says why this contributor cannot sit there.
  Cause find(const protocol::CeSeat& seat, uint8_t credential, OwnedCeChannel*& channel);
  static void signal(const OwnedCeChannel& channel, const Reduction& reduction);

  void after(Duration time, std::function<void()> work);

  const ServiceContext& context_;
  // By the index of the NIC, and the channel's number there.
  std::map<std::pair<uint32_t, uint32_t>, OwnedCeChannel> channels_;
  // Their leaves' memory is locked.
  std::vector<protocol::DeliverResult> undelivered_;
  Timer retry_timer_;
  // Under timing: the packets between two nodes.
  std::list<Timer> under_way_;
};

}  // namespace gnisim::daemon
