// Reads command lines, and GNISIM_OPTIONS. A command that was asked for help prints it and exits.
#pragma once

#include <functional>
#include <optional>

#include "tools/gnisim/options/run_options.hpp"

namespace gnisim::command {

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
// In these three, the command line overrides GNISIM_OPTIONS.
RunOptions parse_run_options(const Words& words);
RunOptions parse_explore_options(const Words& words);
RunOptions parse_sweep_options(const Words& words);
// For another launcher's command line, which may hold the options of gnisim run too. `translate` gets each
// option, and a way to take its value. It gives the words that stand for it, or nothing for one of ours.
using Translate = std::function<std::optional<Words>(const std::string& flag,
                                                     const std::function<std::string()>& take_value)>;
Words translate_options(const std::string& launcher, const Words& words, const Translate& translate);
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

}  // namespace gnisim::command
