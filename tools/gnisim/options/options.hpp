// Reads command lines, and GNISIM_OPTIONS. A command that was asked for help prints it and exits.
#pragma once

#include <optional>

#include "nic_sim/protocol/messages.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

enum class MpiKind { none, openmpi, mpich };

struct RunOptions {
  protocol::JobOptions job;
  std::optional<uint32_t> pes;
  // The name of a standing daemon. If it is empty, the job gets a daemon of its own.
  std::string daemon;
  // Without --mpi, the kind is found from the libraries that the program links.
  std::optional<MpiKind> mpi;
  std::optional<Duration> timeout;
  bool tag_output = false;
  std::optional<Pe> debugged_pe;
  // Only explore takes these two.
  std::optional<uint64_t> runs;
  std::string save;
  // Each option as it was given, by its name.
  std::vector<std::pair<std::string, std::string>> given;
  Words program;
};

struct DaemonOptions {
  std::string name = "default";
  protocol::JobOptions job;
};

struct ControlOptions {
  // The daemon's name may be empty if the user has only one daemon.
  std::string daemon;
  bool json = false;
  bool is_brief = false;
  bool lists_daemons = false;
  std::optional<JobId> job;
  std::string output;
  Duration interval = std::chrono::seconds(1);
  std::optional<uint64_t> count;
  // The words of the command line that are not options.
  Words words;
};

RunOptions options_from_environment();
// In these two, the command line overrides GNISIM_OPTIONS.
RunOptions parse_run_options(const Words& words);
RunOptions parse_explore_options(const Words& words);
DaemonOptions parse_daemon_options(const Words& words);
// What a command takes besides --daemon.
enum Takes : unsigned {
  takes_json = 1 << 0,
  takes_job = 1 << 1,
  takes_words = 1 << 2,
  takes_output = 1 << 3,
  takes_pace = 1 << 4,
  takes_brief = 1 << 5
};
ControlOptions parse_control_options(const std::string& command, const std::string& purpose, unsigned takes,
                                     Words words);

// These throw faults::BadInput.
uint32_t parse_pe_count(std::string_view text);
uint32_t parse_id(std::string_view text);
MpiKind parse_mpi_kind(std::string_view text);

}  // namespace gnisim::command
