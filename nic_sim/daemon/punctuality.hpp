// Whether the host has kept up with the timing model.
#pragma once

#include <optional>
#include <string>

#include "nic_sim/model/types.hpp"

namespace gnisim::daemon {

class Punctuality {
 public:
  // Both in the host's time: how long the model gave the transaction, and how much longer it took.
  void note(Duration allowed, Duration late);
  std::optional<std::string> warning(double time_scale) const;

 private:
  uint64_t transactions_ = 0;
  uint64_t late_transactions_ = 0;
  // Of the late ones: the sum of the logarithms of late / allowed.
  double lateness_ = 0;
};

}  // namespace gnisim::daemon
