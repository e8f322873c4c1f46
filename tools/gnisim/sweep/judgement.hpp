// How a program has taken a fault.
//
// A run that passes has ignored the fault if data was lost for good, or an AMO applied twice. A retry cannot
// be told from a loop's next round by looking at it, so the run's census is held against that of the same run
// without the fault. In doubt the program has recovered.
#pragma once

#include <array>
#include <span>
#include <string>

#include "tools/gnisim/explore/trials.hpp"
#include "tools/gnisim/sweep/faults.hpp"

namespace gnisim::command {

// In rising order of badness.
enum class Outcome : uint8_t {
  recovered,
  stopped_cleanly,
  not_reached,
  not_tried,
  ignored,
  misused,
  hung,
  crashed
};
inline constexpr std::array<std::string_view, 8> outcome_names = {
    "recovered", "stopped cleanly", "not reached", "not tried", "ignored", "misused", "hung", "crashed"};
constexpr bool is_bad(Outcome outcome) { return outcome >= Outcome::ignored; }

struct Judged {
  Outcome outcome = Outcome::not_tried;
  // What has happened, for a bad one.
  std::string text;
};

// `before` is the census of the run without the fault. `calm` has those of runs with no fault at all and
// different seeds, which tell whose counts depend on the order of the PEs.
Judged judge(const Trial& trial, const Fault& fault, const Census& before, std::span<const Census> calm);

}  // namespace gnisim::command
