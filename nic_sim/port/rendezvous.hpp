// Finds out which job this process belongs to, whoever started it, and starts a daemon if none has.
#pragma once

#include <string>

#include "nic_sim/protocol/messages.hpp"

namespace gnisim::port {

struct Invitation {
  std::string socket_path;
  protocol::Attach request;
  // The launch was found just now, and may be ending; asking again would start a new one.
  bool is_bare = false;
};

// Throws std::runtime_error.
Invitation find_job();

// Sets the variables that Cray's launcher sets, and those that let this process's children join its job.
void export_job(const Invitation& invitation, const protocol::JobInfo& job);

// For the start of the process. Programs read their credentials before their first call, and for a bare job
// those are known in advance.
void prepare_environment();

}  // namespace gnisim::port
