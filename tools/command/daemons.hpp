// The user's daemons: where their sockets lie, and how one is started and found.
#pragma once

#include <filesystem>

#include "nic_sim/daemon/server.hpp"
#include "nic_sim/protocol/client.hpp"
#include "tools/command/failure.hpp"

namespace gnisim::command {

// In a folder that only this user can enter.
std::filesystem::path socket_of(const std::string& name);

Words running_daemons();

// Without a name, the user's only daemon. Gives the name that it took.
protocol::Client connect_to_daemon(std::string& name);

// The JSON of the status, with stacks and waits.
std::string fetch_diagnosis(protocol::Client& daemon);

// Nothing if a daemon of that name is running.
UniqueFd claim_name(const std::string& name);

// Serves until the daemon ends, then removes its socket.
void serve_and_clean_up(UniqueFd listener, const daemon::ServerSettings& settings);

// The same in a new process, which ends with its last launch. It can be connected to at once.
pid_t start_private_daemon(UniqueFd listener, const std::string& name);

}  // namespace gnisim::command
