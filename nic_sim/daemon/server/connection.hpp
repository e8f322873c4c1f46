// One client of the control socket: reads its requests, sends the answers, and notices when its process ends
// or unmaps memory.
#pragma once

#include <boost/asio/io_context.hpp>

#include "nic_sim/daemon/server/world.hpp"

namespace gnisim::daemon {

// The connection keeps itself alive until it closes. `half_sent` counts the connections that have yet to send
// the rest of an answer.
void start_connection(boost::asio::io_context& io, UniqueFd socket, pid_t peer, World& world,
                      size_t& half_sent);

}  // namespace gnisim::daemon
