// What at= names: a function, a file, lines of a file, a place in a module, or a chain of those.
#pragma once

#include "nic_sim/faults/values.hpp"
#include "nic_sim/model/call_stack.hpp"

namespace gnisim::faults {

class Place {
 public:
  // Throws BadInput.
  explicit Place(std::string_view text);

  bool operator==(const Place& other) const { return text_ == other.text_; }
  const std::string& text() const { return text_; }
  // Whether a call with this stack was made from here, or from anything that is called from here.
  bool is_on(const CallStack& stack) const;
  bool needs_debug_information() const;

 private:
  struct Link {
    explicit Link(std::string_view text);
    bool is(const SourceFrame& frame) const;

    // Just one of function, code and file is set. Code is an offset in a module, as in app+0x11f3.
    std::string function;
    std::string code;
    std::string file;
    NumberSet lines;
  };

  std::string text_;
  // The innermost link comes first: each one is called from somewhere under the next.
  std::vector<Link> links_;
};

}  // namespace gnisim::faults
