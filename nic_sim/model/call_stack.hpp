// Where in the program a call came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gnisim {

struct SourceFrame {
  // Demangled, without parameters. Empty if the program has no symbols.
  std::string function;
  // Empty and 0 without debug information.
  std::string file;
  uint32_t line = 0;
  // The executable or library, and the place in it.
  std::string module;
  uint64_t offset = 0;
  // In one of gnisim's libraries.
  bool is_ours = false;
};

// Innermost first. An inlined function has a frame like any other.
using CallStack = std::vector<SourceFrame>;

}  // namespace gnisim
