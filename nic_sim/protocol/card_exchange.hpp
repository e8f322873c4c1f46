// Links the daemons of a job that spans hosts, by what its ranks trade through their launcher's PMIx or PMI.
#pragma once

#include "nic_sim/protocol/client.hpp"

namespace gnisim::protocol {

// All of these throw std::runtime_error.

// Open MPI 4 cannot start on a rank's second connection to PMIx, so it must share ours, which then stays
// open. Open MPI 5 is the other way round: it cannot start on one that is open already.
bool needs_first_pmix_connection();

// Collective over all ranks, each with its own host's daemon. Gives the launch to attach to. With
// `keeps_pmi`, the caller goes on to relay_pmi().
LaunchId link_hosts(Client& daemon, Pe pe, uint32_t pes, bool keeps_pmi = false);

// Stands between a rank's MPI and PMI_FD, until the rank hangs up. It answers the MPI's greeting itself,
// because Slurm takes only one from a rank.
void relay_pmi(int rank_socket);

struct JobSize {
  uint32_t all = 0;
  uint32_t on_host = 0;

  std::string text() const { return std::to_string(all) + ' ' + std::to_string(on_host); }
};

JobSize ask_job_size();

}  // namespace gnisim::protocol
