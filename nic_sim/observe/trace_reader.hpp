#pragma once

#include <istream>

#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {

// Gives a Summary's JSON, with the "findings", and "is_cut" if the file breaks off. It streams, and takes any
// layout of the JSON. Throws std::runtime_error for what is no trace of a version that it knows.
Json summarize_trace(std::istream& trace);

}  // namespace gnisim::observe
