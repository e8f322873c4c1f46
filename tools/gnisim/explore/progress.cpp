#include "tools/gnisim/explore/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t width = 24;

}  // namespace

void Progress::show(std::string label, uint64_t done, uint64_t all) {
  label_ = std::move(label);
  filled_ = std::min(width, width * done / std::max<uint64_t>(all, 1));
}

void Progress::refresh() {
  const Clock::time_point now = Clock::now();
  if (now - last_shown_ < (is_terminal_ ? 100ms : 5000ms)) return;
  last_shown_ = now;
  const auto seconds = (now - begin_) / 1s;
  if (!is_terminal_) return say("after {}s: {}", seconds, label_);
  fmt::print(stderr, "\r\x1B[Kgnisim: [{}{}] {}s, {}", std::string(filled_, '#'),
             std::string(width - filled_, '.'), seconds, label_);
}

void Progress::clear() {
  last_shown_ = Clock::now();
  if (is_terminal_) fmt::print(stderr, "\r\x1B[K");
}

}  // namespace gnisim::command
