#pragma once

#include <boost/asio/io_context.hpp>
#include <memory>

#include "nic_sim/daemon/links/mesh.hpp"

namespace gnisim::daemon {

// Each host calls those before it, at all their addresses at once. The one that is called greets, the caller
// gives the job's secret, and only then is any other frame read.
std::unique_ptr<Mesh> make_tcp_mesh(boost::asio::io_context& io, Mesh::Listener& listener);

}  // namespace gnisim::daemon
