// Writes a run as a scenario that replays it.
#pragma once

#include <string>

#include "nic_sim/protocol/course.hpp"
#include "tools/gnisim/options/run_options.hpp"

namespace gnisim::command {

// `remark` heads the file. Gives the command that replays it.
std::string save_run(const std::string& path, const std::string& remark, const RunOptions& options,
                     const protocol::Course& course);

// Throws a Failure.
void write_file(const std::string& path, const std::string& text);

}  // namespace gnisim::command
