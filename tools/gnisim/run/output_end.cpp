#include "tools/gnisim/run/output_end.hpp"

#include <algorithm>

namespace gnisim::command {

bool await_output(boost::asio::io_context& io, OutputRelay& relay, const OutputEnd& end) {
  constexpr std::chrono::milliseconds stalled_reader_patience{300};
  for (const auto grace_end = Clock::now() + end.grace;;) {
    const bool is_in_grace = Clock::now() < grace_end && !end.is_interrupted();
    if (!is_in_grace) relay.stop_reading();
    end.check();
    const auto waiting_since = relay.waiting_since();
    auto next_look = is_in_grace && relay.has_open_pipes() ? grace_end : never;
    if (waiting_since == never && next_look == never) {
      // The last write may have failed since the check above.
      end.check();
      return true;
    }
    if (waiting_since != never) {
      const auto given_up = std::max(waiting_since + stalled_reader_patience,
                                     end.is_interrupted() ? waiting_since : end.deadline);
      if (Clock::now() >= given_up) return false;
      next_look = std::min(next_look, given_up);
    }
    io.run_one_until(next_look);
  }
}

}  // namespace gnisim::command
