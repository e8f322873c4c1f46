// The daemon's log, on standard error. It keeps spdlog's headers out of the files that only write lines.
#pragma once

#include <string>

namespace gnisim::daemon {

// A standing daemon also tells of the jobs that come and go.
void start_log(bool standing);

void log_info(const std::string& line);
void log_warning(const std::string& line);

}  // namespace gnisim::daemon
