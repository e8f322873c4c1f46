// The findings that come of a transfer which the NIC has refused, or whose remote event it has lost.
#pragma once

#include "nic_sim/checker/access.hpp"
#include "nic_sim/daemon/tables/router.hpp"
#include "nic_sim/daemon/traffic/events.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::daemon {

void report_failures(observe::Findings& findings, const Router& router, const event::StepsEnded& ended,
                     checker::Post& post);

}  // namespace gnisim::daemon
