#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>

namespace gnisim::command {

// A line of progress that is redrawn in place. It shows only on a terminal.
class ProgressBar {
 public:
  void show(const std::string& label, uint64_t done, uint64_t all) const {
    constexpr uint64_t width = 24;
    const uint64_t filled = std::min(width, width * done / std::max<uint64_t>(all, 1));
    if (is_terminal_)
      fmt::print(stderr, "\r\x1B[Kgnisim: [{}{}] {}", std::string(filled, '#'),
                 std::string(width - filled, '.'), label);
  }

  void clear() const {
    if (is_terminal_) fmt::print(stderr, "\r\x1B[K");
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace gnisim::command
