// Reads command lines, and GNISIM_OPTIONS. A command that was asked for help prints it and exits.
#pragma once

#include <optional>

#include "nic_sim/protocol/messages.hpp"
#include "tools/command/failure.hpp"

namespace gnisim::command {

enum class MpiKind { none, openmpi, mpich };

struct RunOptions {
  protocol::JobOptions job;
  std::optional<uint32_t> pes;
  // Empty for a daemon of the job's own.
  std::string daemon;
  // Found from the program unless given.
  std::optional<MpiKind> mpi;
  std::optional<Duration> timeout;
  bool tag_output = false;
  Words program;
};

struct DaemonOptions {
  std::string name = "default";
  protocol::JobOptions job;
};

struct ControlOptions {
  // Empty for the user's only one.
  std::string daemon;
  bool json = false;
};

RunOptions options_from_environment();
// Over those of the environment.
RunOptions parse_run_options(const Words& words);
DaemonOptions parse_daemon_options(const Words& words);
ControlOptions parse_control_options(const std::string& command, const std::string& purpose, bool has_json,
                                     const Words& words);

// `option` is for the message.
uint32_t parse_pe_count(const std::string& option, const std::string& text);
MpiKind parse_mpi_kind(std::string_view text);

}  // namespace gnisim::command
