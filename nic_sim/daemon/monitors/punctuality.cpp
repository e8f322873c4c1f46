#include "nic_sim/daemon/monitors/punctuality.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace gnisim::daemon {
namespace {

// The daemon cannot see how long a PE takes to wake up to its completion.
constexpr std::chrono::microseconds hand_over{20};
constexpr double lateness_tolerated = 0.15;
constexpr double late_share_tolerated = 0.1;
constexpr double lateness_aimed_at = 0.04;

}  // namespace

void Punctuality::on(const event::Due& completed, ModelTime time) {
  const Duration allowed = completed.due - completed.transfer.posted;
  const Duration late = time - completed.due;
  ++transactions_;
  const double lateness = ExactTime(late + hand_over) / std::max(allowed, Duration(1));
  if (lateness <= lateness_tolerated) return;
  ++late_transactions_;
  lateness_ += std::log(lateness);
}

std::optional<std::string> Punctuality::warning(double time_scale) const {
  const auto late = static_cast<double>(late_transactions_);
  if (late <= late_share_tolerated * static_cast<double>(transactions_)) return std::nullopt;
  const double typical = std::exp(lateness_ / late);
  const double needed = time_scale * typical / lateness_aimed_at;
  const double step = std::pow(10, std::floor(std::log10(needed)));
  return fmt::format(
      "warning: the host fell behind the timing model: {} of {} transactions were late, typically by "
      "{:.0f}%, so the "
      "program's times are too long; try --time-scale {:.0f}, or a less busy host",
      late_transactions_, transactions_, 100 * typical, std::ceil(needed / step) * step);
}

}  // namespace gnisim::daemon
