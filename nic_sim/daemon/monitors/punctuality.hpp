// Whether the host has kept up with the timing model.
#pragma once

#include <optional>
#include <string>

#include "nic_sim/daemon/traffic/events.hpp"

namespace gnisim::daemon {

class Punctuality {
 public:
  void on(const event::Due& completed, ModelTime time);
  std::optional<std::string> warning(double time_scale) const;

 private:
  uint64_t transactions_ = 0;
  uint64_t late_transactions_ = 0;
  // For the late ones, the sum of the logarithms of their lateness as a share of their time.
  double lateness_ = 0;
};

}  // namespace gnisim::daemon
