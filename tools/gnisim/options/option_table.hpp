// The options of a run. The command line, GNISIM_OPTIONS and scenario files all go by this one table.
#pragma once

#include <span>

#include "tools/gnisim/options/run_options.hpp"

namespace gnisim::command {

struct Given {
  // "true" or "false" for a switch.
  std::string text;
  // The origin is a scenario's file and line, or empty for the command line.
  std::string origin;
};

struct Option {
  // A daemon takes only the first kind, and run the second too. Both explore and sweep take those of a
  // search.
  enum class Scope { job, run, search, explore, sweep };

  bool is_for(Scope command) const { return scope == command || (scope < command && scope <= Scope::search); }

  bool is_switch() const { return value.empty(); }
  // Throws faults::BadInput.
  void give(RunOptions& options, const Given& given) const {
    read(options, given);
    options.given.emplace_back(name, given.text);
  }

  // The name is the option's key in a scenario, and after two dashes its flag.
  std::string_view name;
  std::string_view letter;
  std::string_view value;
  Scope scope;
  std::string_view help;
  void (*read)(RunOptions&, const Given&);
};

std::span<const Option> option_table();

// The entries of a file that has one a line, with their line numbers. Throws faults::BadInput.
std::vector<std::pair<size_t, std::string>> read_list(const std::string& path);

}  // namespace gnisim::command
