#pragma once

#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "ugni/entry.hpp"

namespace gnisim::ugni {

// For the services of the companion libraries, which have no code for why they failed.
template <class Body>
bool with_port(Body body) {
  port::count_computation();
  try {
    body(Port::open());
    return true;
  } catch (const std::exception& error) {
    if (Port::if_open() != nullptr) port::say("%s", error.what());
    return false;
  }
}

}  // namespace gnisim::ugni
