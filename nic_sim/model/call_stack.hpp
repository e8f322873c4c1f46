// Where in the program a call came from.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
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
  // Where it was compiled, since the file's path may start from there.
  std::string folder;
};

// Innermost first. An inlined function has a frame like any other.
using CallStack = std::vector<SourceFrame>;

// One way by which the program reaches a call of ours.
struct Site {
  explicit Site(const CallStack& whole, uint32_t its_number = 0);

  // As at= sees it.
  CallStack stack;
  // The function of ours.
  std::string call;
  // From its caller up to main.
  CallStack callers;
  // The innermost of those, as in halo.c:42.
  std::string place;
  // For at=: names this way and, as far as it can, no other. It is the same in each run and on each PE.
  std::string chain;
  // Tells it from the other sites of its job.
  uint32_t number;
};

using SharedSite = std::shared_ptr<const Site>;

// Makes a runtime's function stand where one of ours would: the innermost of that name, or else the
// innermost.
void name_call(CallStack& stack, const std::string& name);
// Not of the system's libraries, nor of ours.
bool is_program(const SourceFrame& frame);
// As in halo.c:42, or app+0x11f3 without debug information.
std::string place_of(const SourceFrame& frame);
// As in exchange (halo.c:42).
std::string describe(const SourceFrame& frame);
// As in " at check (halo.c:9), by main (halo.c:42)", for the first few of the program's frames. Empty without
// any.
std::string where_in(const CallStack& stack);
// A site's chain as in "put.h:9 from halo.c:42", without the outer callers.
std::string short_form_of_chain(std::string_view chain);

}  // namespace gnisim
