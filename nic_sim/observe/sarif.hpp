// Findings as SARIF 2.1, which code hosts show in a pull request.
#pragma once

#include <span>

#include "nic_sim/observe/findings.hpp"
#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {

Json sarif_of(std::span<const Finding> findings);

}  // namespace gnisim::observe
