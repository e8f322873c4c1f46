#include "nic_sim/daemon/time/host_loop.hpp"

namespace gnisim::daemon {

bool HostLoop::run_due() {
  constexpr size_t events_per_turn = 256;
  if (next_time() == end_of_time) return false;
  const ModelTime start = now();
  size_t count = 0;
  for (; count < events_per_turn && next_time() <= start; ++count) run_next();
  return count != 0;
}

void HostLoop::herald_next(Duration soon) {
  const ModelTime time = next_time();
  if (time == end_of_time || time > now() + soon) return;
  if (const Herald herald = take_next_herald()) herald(time + soon);
}

}  // namespace gnisim::daemon
