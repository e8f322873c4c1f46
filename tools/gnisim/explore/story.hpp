// Tells a shrunk failure in the program's own terms.
#pragma once

#include "tools/gnisim/explore/shrink.hpp"
#include "tools/gnisim/explore/signature.hpp"

namespace gnisim::command {

// The trial has run with these rules, and has been told to keep its story.
Words tell_story(const Rules& rules, const Trial& trial, const Signature& signature);

}  // namespace gnisim::command
