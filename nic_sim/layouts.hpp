// All that two processes of gnisim must agree on. The build takes the protocol's version from the text of the
// headers that this one includes, directly or not, so that no change of a layout can go without a new
// version.
#pragma once

#include "nic_sim/model/note.h"
#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/host_messages.hpp"
#include "nic_sim/state/descriptor_ring.hpp"
#include "nic_sim/state/event_queue.hpp"
#include "nic_sim/state/range_lock.hpp"
