#include "nic_sim/daemon/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstdlib>

#include "nic_sim/model/types.hpp"

namespace gnisim::daemon {
namespace {

spdlog::level::level_enum spdlog_level(LogLevel level) {
  constexpr std::array levels = {spdlog::level::warn, spdlog::level::info, spdlog::level::debug,
                                 spdlog::level::trace};
  return levels.at(raw(level));
}

}  // namespace

void start_log(bool is_standing) {
  spdlog::set_default_logger(spdlog::stderr_logger_st("daemon"));
  spdlog::set_pattern(is_standing ? "gnisim: %T %v" : "gnisim: %v");
  set_log_level(is_standing ? LogLevel::info : LogLevel::warning);
}

void set_log_level(LogLevel level) {
  spdlog::set_level(spdlog_level(level));
  // The steps of one transfer are microseconds apart.
  if (level >= LogLevel::debug) spdlog::set_pattern("gnisim: %T.%f %v");
}

bool is_logged(LogLevel level) { return spdlog::should_log(spdlog_level(level)); }
void log_line(LogLevel level, const std::string& line) { spdlog::log(spdlog_level(level), line); }

void abort_for_bug(const char* condition, const char* file, int line) {
  spdlog::critical("the daemon has met a bug of its own: {} does not hold at {}:{}", condition, file, line);
  std::abort();
}

}  // namespace gnisim::daemon
