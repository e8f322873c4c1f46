#include "nic_sim/daemon/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace gnisim::daemon {

void start_log(bool standing) {
  spdlog::set_default_logger(spdlog::stderr_logger_st("daemon"));
  spdlog::set_pattern(standing ? "gnisim: %T %v" : "gnisim: %v");
  spdlog::set_level(standing ? spdlog::level::info : spdlog::level::warn);
}

void log_info(const std::string& line) { spdlog::info(line); }
void log_warning(const std::string& line) { spdlog::warn(line); }

}  // namespace gnisim::daemon
