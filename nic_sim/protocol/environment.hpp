// How a process learns which job it belongs to.
#pragma once

#include <array>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::protocol {

inline constexpr const char* socket_variable = "GNISIM_SOCKET";
inline constexpr const char* launch_variable = "GNISIM_LAUNCH";
// Set for a PE that gnisim started itself.
inline constexpr const char* pe_variable = "GNISIM_PE";
// Set by a process that is a job of its own, so that its children join it.
inline constexpr const char* group_variable = "GNISIM_GROUP";
// Set when the user has said that PEs which load an MPI library are not to be its ranks.
inline constexpr const char* no_mpi_variable = "GNISIM_WITHOUT_MPI";
inline constexpr const char* explain_variable = "GNISIM_EXPLAIN";
// For the preloaded clock: the origin in nanoseconds, a blank, and the scale in thousandths.
inline constexpr const char* clock_variable = "GNISIM_CLOCK";
inline constexpr const char* options_variable = "GNISIM_OPTIONS";

// With which the daemon gets a process's attention. Valgrind keeps the very last signal for itself.
inline int daemon_signal() { return SIGRTMAX - 3; }

// A RunTerms. The name is one that Open MPI's launcher takes to other hosts unasked.
inline constexpr const char* terms_variable = "OMPI_GNISIM_TERMS";
// How the groups and the daemons of jobs that span hosts begin.
inline constexpr std::string_view spanning_prefix = "hosts-";
// The same for a program that no launcher has started.
inline constexpr std::string_view solo_prefix = "solo-";

// What other launchers tell their ranks.
struct RankVariables {
  const char* rank;
  const char* size;
  // Where it is not set, Slurm's count of nodes decides.
  const char* local_size;
};
inline constexpr std::array<RankVariables, 3> other_launchers = {{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ""},
}};

using Variables = std::vector<std::pair<std::string, std::string>>;

// What Cray's launcher tells all PEs of a job.
inline Variables credential_variables(uint32_t credential_set) {
  const Credential first = credential_of(credential_set, 0);
  const Credential second = credential_of(credential_set, 1);
  return {{"PMI_GNI_PTAG", std::to_string(first.ptag) + ':' + std::to_string(second.ptag)},
          {"PMI_GNI_COOKIE", std::to_string(first.cookie) + ':' + std::to_string(second.cookie)}};
}

// What it tells one of them.
inline Variables pe_variables(JobId job, Pe pe, NicAddress node) {
  const std::string address = std::to_string(raw(node));
  return {{"PMI_GNI_DEV_ID", "0:0"},
          {"PMI_GNI_LOC_ADDR", address + ':' + address},
          {"ALPS_APP_ID", std::to_string(raw(job))},
          {"ALPS_APP_PE", std::to_string(raw(pe))},
          {"PMI_FORK_RANK", std::to_string(raw(pe))}};
}

}  // namespace gnisim::protocol
