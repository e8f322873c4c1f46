// Links the daemons of a job that spans hosts, by what its ranks trade through their launcher's PMIx or PMI.
#pragma once

#include "nic_sim/protocol/client.hpp"

namespace gnisim::protocol {

// Collective over all ranks, each with its own host's daemon. Gives the launch to attach to. Throws
// std::runtime_error.
LaunchId link_hosts(Client& daemon, Pe pe, uint32_t pes);

}  // namespace gnisim::protocol
