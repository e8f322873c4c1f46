// How long the launcher waits for a job's output to be written, when no PE runs.
#pragma once

#include <functional>

#include "nic_sim/model/types.hpp"
#include "tools/gnisim/run/output_relay.hpp"

namespace gnisim::command {

struct OutputEnd {
  // Processes that the PEs have left behind may write for this long.
  Duration grace;
  // After this time a reader that stalls is not waited for.
  Clock::time_point deadline;
  // Once this holds, neither is.
  std::function<bool()> is_interrupted;
  // Called whenever a write may have failed.
  std::function<void()> check;
};

// Runs the loop until all is written. False if a reader has stalled.
bool await_output(boost::asio::io_context& io, OutputRelay& relay, const OutputEnd& end);

}  // namespace gnisim::command
