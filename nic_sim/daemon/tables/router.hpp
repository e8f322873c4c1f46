// The nodes of the machine by address, and the daemon's way to find the two ends of a transaction: in its own
// tables, never in shared ones.
#pragma once

#include <span>
#include <vector>

#include "nic_sim/daemon/tables/process.hpp"

namespace gnisim::daemon {

class Router {
 public:
  void add(Nic& nic);
  // The address is free for another job at once, even while processes of this node linger.
  void remove(const Nic& nic) { nodes_.at(raw(nic.address())) = {}; }
  void add(Process& process) { nodes_.at(raw(process.nic().address())).processes.push_back(&process); }
  void remove(const Process& process) {
    std::erase(nodes_.at(raw(process.nic().address())).processes, &process);
  }

  // Null for an address that no job has.
  Nic* nic(NicAddress address) const {
    return raw(address) < nodes_.size() ? nodes_[raw(address)].nic : nullptr;
  }
  // The same, and null for a node of another protection domain.
  Nic* nic(const ProtectionDomain& domain, NicAddress address) const;
  std::span<Process* const> processes_on(const Nic& nic) const;
  // Null once that process has gone.
  Process* process(const ProtectionDomain& domain, NicAddress node, uint32_t token) const;

  // Fills in the target's end of `route`, or says why the transaction fails.
  engine::Outcome find_target(const ProtectionDomain& domain, const Transaction& transaction,
                              engine::Route& route) const;
  // Null if the transaction cannot reach one.
  const Region* target_region(const ProtectionDomain& domain, const Transaction& transaction) const;
  // The PE that rules and reports take for the target.
  Pe target_pe(const Transaction& transaction) const;
  Pe pe_of(protocol::Instance instance) const;

 private:
  struct Node {
    Nic* nic = nullptr;
    std::vector<Process*> processes;
  };

  std::vector<Node> nodes_;
};

// Whether an honest library could have sent this. The engine checks bounds and permissions.
bool is_well_formed(const Transaction& transaction, Chip chip);
// Fills in the initiator's end, or says why the transaction fails.
engine::Outcome find_local_window(const Process& initiator, const Transaction& transaction,
                                  engine::Window& window);
// Makes `buffer`, where any pieces lie side by side, stand for the initiator's memory.
void use_buffer(std::span<std::byte> buffer, Transaction& transaction, engine::Route& route);

}  // namespace gnisim::daemon
