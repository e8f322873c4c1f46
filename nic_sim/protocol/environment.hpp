// How a process learns which job it belongs to.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nic_sim/host/node_folders.hpp"
#include "nic_sim/host/node_settings.h"
#include "nic_sim/model/topology.hpp"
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
// "ALL ON_HOST": how many ranks the launcher has said there are, so that a rank's children need not ask
// again.
inline constexpr const char* ranks_variable = "GNISIM_RANKS";
inline constexpr const char* explain_variable = "GNISIM_EXPLAIN";
// It is set in a simulated run, for the clocks of a static program.
inline constexpr const char* clock_variable = "GNISIM_CLOCK";
// Of a simulated run, for the program's std::random_device.
inline constexpr const char* seed_variable = "GNISIM_RUN_SEED";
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
  // Where it is not set, the launcher is asked, if it offers a way to.
  const char* size;
  // Where it is not set, Slurm's count of nodes decides.
  const char* local_size;
};
inline constexpr std::array<RankVariables, 5> other_launchers = {{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"PMI_ID", "", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ""},
    {"PMIX_RANK", "", ""},
}};

// A memfd of gnisim's launcher, in which each process that it starts leaves a record of what it was told.
inline constexpr const char* told_file_name = "gnisim-told";

// Whether "NAME=VALUE" is part of what gnisim or another launcher tells a process of its job.
inline bool is_job_setting(std::string_view setting) {
  constexpr std::array prefixes = {"GNISIM_", "PMI_",  "ALPS_",     "OMPI_",
                                   "PMIX_",   "PRTE_", "MPI_LOCAL", "SLURM_"};
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [=](const char* prefix) { return setting.starts_with(prefix); });
}

// Two NULs, the caller's process id, and its settings with a NUL before each.
inline std::string told_record() {
  std::string record = std::string(2, '\0') + std::to_string(getpid());
  for (char** setting = environ; *setting != nullptr; ++setting) {
    // The terms are for other hosts, and may be long.
    if (is_job_setting(*setting) && !std::string_view(*setting).starts_with(terms_variable))
      record.append(1, '\0').append(*setting);
  }
  return record;
}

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

// What the stand-ins of its node need.
inline Variables node_variables(const std::string& socket, LaunchId launch, const Topology& topology,
                                NicAddress node) {
  static_assert(GNISIM_NODES_MAX == nic_addresses_max);
  std::array<char, 16> name{};
  std::snprintf(name.data(), name.size(), GNISIM_NODE_NAME_FORMAT, raw(node));
  return {{GNISIM_NODE_FOLDER_VARIABLE, node_folders_of(socket, raw(launch)) + '/' + name.data()},
          {GNISIM_NODE_CNAME_VARIABLE, topology.cname_of(node)}};
}

}  // namespace gnisim::protocol
