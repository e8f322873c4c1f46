// What a launch is to run, and how it has ended.
#pragma once

#include <functional>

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
  // The PEs of all commands together, counted before they are handed to an MPI's launcher.
  uint64_t pes = 0;
  std::vector<NicAddress> allowed_nodes;
  std::vector<NicAddress> excluded_nodes;
  std::optional<uint64_t> cpu_seconds;
  bool whole_lines = false;
  // As under ALPS: a PE that exits without finalizing PMI ends the job.
  bool requires_finalize = false;
  // As under gaspi_run: only PE 0's end decides the status, and its failure ends the job.
  bool is_judged_by_first_pe = false;
  // Unless it is empty, it changes each PE's copy of its command.
  std::function<void(Pe, Command&)> adapt;
};

struct Verdict {
  int status = 0;
  // The signal that killed the first PE to fail, or 0.
  int signal = 0;
  JobId job{};
  // The node of the first PE to fail.
  NicAddress node{};
  protocol::Course course;
  // The status is gnisim's, and says nothing of the program.
  bool is_own_error = false;
  // Some output was given up, because nobody read it.
  bool is_output_stalled = false;
};

}  // namespace gnisim::command
