// What a launch is to run, and how it has ended.
#pragma once

#include "nic_sim/protocol/environment.hpp"
#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {

struct Plan {
  struct Command {
    Words words;
    protocol::CommandShape shape;
    protocol::Variables variables;
  };

  RunOptions options;
  // A single command of 0 PEs runs once, as it is.
  std::vector<Command> commands;
  // Of all commands, as they were given.
  uint64_t pes = 0;
  std::vector<NicAddress> allowed_nodes;
  std::vector<NicAddress> excluded_nodes;
  std::optional<uint64_t> cpu_seconds;
  bool whole_lines = false;
  // As under ALPS: a PE that exits without finalizing PMI ends the job.
  bool requires_finalize = false;
};

struct Verdict {
  int status = 0;
  // What killed the first PE to fail, if a signal did.
  int signal = 0;
  JobId job{};
  // Of that PE.
  NicAddress node{};
  // Under explore.
  Words disturbances;
  // The status is gnisim's, and says nothing of the program.
  bool is_own_error = false;
  // Some output was given up, because nobody read it.
  bool is_output_stalled = false;
};

}  // namespace gnisim::command
