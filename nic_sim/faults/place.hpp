// What at= names: a function, a file, or lines of a file.
#pragma once

#include "nic_sim/faults/values.hpp"
#include "nic_sim/model/call_stack.hpp"

namespace gnisim::faults {

class Place {
 public:
  // Throws BadInput.
  explicit Place(std::string_view text);

  // Whether a call with this stack was made from here, or from anything that is called from here.
  bool is_on(const CallStack& stack) const;
  bool needs_debug_information() const { return !file_.empty(); }

 private:
  std::string function_;
  std::string file_;
  NumberSet lines_;
};

}  // namespace gnisim::faults
