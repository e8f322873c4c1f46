// The time in which the NIC is modelled. It is a type of its own, so that no reading of the host's clock can
// stand in for it: only an EventLoop says what time it is.
#pragma once

#include <chrono>

#include "nic_sim/model/types.hpp"

namespace gnisim::daemon {

struct ModelClock {
  using duration = Duration;
};
using ModelTime = std::chrono::time_point<ModelClock>;
inline constexpr ModelTime end_of_time = ModelTime::max();

// In shared memory and in messages a time is a stamp: the nanoseconds that a process reads from its loop's
// clock.
constexpr int64_t stamp_of(ModelTime time) { return time.time_since_epoch().count(); }
constexpr ModelTime time_of(int64_t stamp) { return ModelTime(Duration(stamp)); }

// The clock that a run's programs see. It starts at `origin`.
struct ProgramClock {
  Duration read(ModelTime time) const { return time - origin; }
  ModelTime when(Duration reading) const { return origin + reading; }

  ModelTime origin;
};

}  // namespace gnisim::daemon
