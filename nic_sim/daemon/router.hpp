// The daemon's way to find the two ends of a transaction: in its own tables, never in shared ones.
#pragma once

#include "nic_sim/daemon/machine.hpp"

namespace gnisim::daemon {

// Whether an honest library could have sent this. The engine checks bounds and permissions.
bool is_well_formed(const Transaction& transaction, Chip chip);

// Each fills in its end of `route`, or says why the transaction fails. A `payload` is used as the buffer.
engine::Outcome find_source(const Process& initiator, Transaction& transaction, std::span<std::byte> payload,
                            engine::Route& route);
engine::Outcome find_target(const Machine& machine, const Partition& partition,
                            const Transaction& transaction, engine::Route& route);

// Makes `buffer`, where any pieces lie side by side, stand for the initiator's memory.
void use_buffer(std::span<std::byte> buffer, Transaction& transaction, engine::Route& route);

// The initiator's end alone.
engine::Outcome find_local_window(const Process& initiator, const Transaction& transaction,
                                  engine::Window& window);

// The PE that fault rules take for the target.
Pe target_pe(const Machine& machine, const Transaction& transaction);
Pe pe_of_instance(const Machine& machine, protocol::Instance instance);

}  // namespace gnisim::daemon
