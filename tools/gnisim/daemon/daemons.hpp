// The user's daemons: where their sockets lie, and how one is started and found.
#pragma once

#include <filesystem>
#include <optional>

#include "nic_sim/protocol/client.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

inline constexpr std::string_view no_standing_daemon =
    "--daemon cannot span hosts, because each host starts a daemon for the job; leave it out";

// In a folder that only this user can enter.
std::filesystem::path socket_of(const std::string& name);

Words running_daemons();

// Without a name, the user's only daemon. Gives the name that it took.
protocol::Client connect_to_daemon(std::string& name);

// The same for a job, which waits for a daemon that is stopped.
protocol::Client connect_patiently(std::string& name);

// Gives whether it is.
bool warn_if_stopped(pid_t daemon, bool& has_warned);

bool has_no_job(protocol::Client& daemon);

// The JSON of the status, with stacks and waits.
std::string fetch_diagnosis(protocol::Client& daemon);

// Serves in this process until the daemon is stopped.
void serve_standing(const std::string& name, const protocol::JobOptions& defaults);

// In a new process, which ends with its last launch. Nothing if a daemon of that name is running.
std::optional<pid_t> start_private_daemon(const std::string& name);

}  // namespace gnisim::command
