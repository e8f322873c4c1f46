#include "nic_sim/daemon/notices.hpp"

#include <tuple>
#include <utility>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {
namespace {

// Lines pile up while the launcher is stopped, or its output is.
constexpr size_t lines_kept_max = 100'000;

}  // namespace

Notices::Notices(bool has_launcher) {
  if (!has_launcher) return;
  Pipe pipe = make_pipe(O_NONBLOCK);
  own_end_ = std::move(pipe.write_end);
  launcher_end_ = std::move(pipe.read_end);
}

void Notices::say(std::string line) {
  if (!own_end_) return log_line(LogLevel::warning, line);
  if (lines_.empty()) tell_launcher(protocol::notices_wait);
  if (lines_.size() < lines_kept_max) {
    lines_.push_back(std::move(line));
  } else {
    ++lines_dropped_;
  }
}

void Notices::say_folded(const std::string& line) {
  for (std::string& shown : repeats_.add(line)) say(std::move(shown));
}

void Notices::tell_of_repeats() {
  for (std::string& line : repeats_.take_counts()) say(std::move(line));
}

std::vector<std::string> Notices::take_lines() {
  if (lines_dropped_ != 0)
    lines_.push_back("warning: " + std::to_string(std::exchange(lines_dropped_, 0)) +
                     " more lines came faster than they could be shown");
  return std::exchange(lines_, {});
}

void Notices::tell_launcher(int32_t word) const {
  if (own_end_) std::ignore = write(own_end_.get(), &word, sizeof word);
}

}  // namespace gnisim::daemon
