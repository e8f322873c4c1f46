// How findings speak of transfers and accesses.
#pragma once

#include "nic_sim/checker/access.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::checker {

// As in "a put".
std::string noun_for(const Post& post);
observe::Finding::Side side_of(const Post& post);
observe::Finding::Side side_of(const Access& access);
// As in "dmapp_gsync_wait". Empty if the call that has made it also completes it.
std::string call_that_completes(const Post& post);

// All but its last synchronisation. `is_started_before` says that only the end of `earlier` is not ordered.
observe::Finding describe_race(Misuse misuse, const Access& earlier, const Access& later,
                               const observe::Finding::Memory& memory, bool is_started_before);

}  // namespace gnisim::checker
