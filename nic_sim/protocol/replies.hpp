// Replies that many requests share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nic_sim/protocol/course.hpp"

namespace gnisim::protocol {

struct Done {};

struct Count {
  uint64_t count = 0;
};

struct Text {
  std::string text;
};

// For the user, each without the "gnisim:" in front.
struct Lines {
  std::vector<std::string> lines;
};

// The last words on a run, and its exit status if all its PEs gave 0.
struct Judgement {
  std::vector<std::string> lines;
  int32_t status = 0;
  Course course;
  // A rule has killed a PE, which another launcher takes for a failure.
  bool has_killed = false;
};

}  // namespace gnisim::protocol
