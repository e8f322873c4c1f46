// The options of a run, whether they came from a command line, from GNISIM_OPTIONS or from a scenario.
#pragma once

#include <optional>

#include "nic_sim/protocol/messages.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

enum class MpiKind { none, openmpi, mpich };

// Options' names with their texts.
using Settings = std::vector<std::pair<std::string, std::string>>;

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
  // Where the run is saved as a scenario.
  std::string save;
  // A scenario of version 1 has been read, whose failure was found in real time.
  bool keeps_real_time = false;
  // It is false for the many runs of explore that nobody reads, since taking all the stacks is slow.
  bool explains_ending = true;
  // Only explore and sweep take these.
  std::optional<uint64_t> runs;
  std::optional<uint64_t> jobs;
  std::optional<Duration> budget;
  std::string junit;
  // Each option as it was given, by its name.
  Settings given;
  Words program;
};

// These throw faults::BadInput.
uint32_t parse_pe_count(std::string_view text);
uint32_t parse_id(std::string_view text);
MpiKind parse_mpi_kind(std::string_view text);

}  // namespace gnisim::command
