// The daemon's driver of the engine: it reads a transfer's source, cuts the transfer into steps, and hands
// those to a transport as its fate demands. It never waits, but says what the transfer would have to wait
// for.
#pragma once

#include "nic_sim/daemon/traffic/job_traffic.hpp"
#include "nic_sim/daemon/traffic/transport.hpp"

namespace gnisim::daemon {

// For a transfer that will not land before its ring is released: copies what the program may change from then
// on.
void keep_source(JobTraffic& traffic, Transfer& transfer);
// Copies the source of a BTE put that has asked for a local event, so that the event can go ahead. False if
// it cannot.
bool release_source(JobTraffic& traffic, Transfer& transfer);

enum class Progress : uint8_t {
  finished,
  has_more,
  // The rest have taken no step.
  lock_taken,
  // The next step is the part that a delay holds.
  part_held,
  // The next step tells that the data is there, which is not known before the earlier steps are answered.
  unanswered,
};
Progress take_step(JobTraffic& traffic, Transfer& transfer, Transport& transport);

}  // namespace gnisim::daemon
