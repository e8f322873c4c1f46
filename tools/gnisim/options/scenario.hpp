// Scenario files: a run's rules and options, in TOML.
#pragma once

#include "tools/gnisim/options/option_table.hpp"

namespace gnisim::command {

inline constexpr int64_t scenario_version = 2;

// Both add to `options`, and throw faults::BadInput with the file and the line. With the scope of a job, the
// options of a whole run are refused.
void read_scenario_file(const std::string& path, Option::Scope scope, RunOptions& options);
void read_scenario(std::string_view text, const std::string& path, Option::Scope scope, RunOptions& options);

//  Each line of `remarks` becomes a comment.
std::string write_scenario(const Words& remarks, const Settings& settings);

}  // namespace gnisim::command
