// The daemon's way to the user of one run, whose terminal need not be its own.
#pragma once

#include <string>
#include <vector>

#include "nic_sim/host/repeat_folder.hpp"
#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::daemon {

class Notices {
 public:
  // Without a launcher, lines go to the daemon's log.
  explicit Notices(bool has_launcher);

  // The launcher's end of the pipe.
  UniqueFd take_pipe() { return std::move(launcher_end_); }

  void say(std::string line);
  // For a line that each of many transfers may bring on.
  void say_folded(const std::string& line);
  void tell_of_repeats();
  std::vector<std::string> take_lines();
  // The word is the status with which the job is to end, or one of those beside protocol::notices_wait.
  void tell_launcher(int32_t word) const;
  // The launcher hears that the run is over.
  void hang_up() { own_end_.reset(); }

 private:
  UniqueFd own_end_;
  UniqueFd launcher_end_;
  std::vector<std::string> lines_;
  uint64_t lines_dropped_ = 0;
  RepeatFolder repeats_;
};

}  // namespace gnisim::daemon
