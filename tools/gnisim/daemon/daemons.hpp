// The user's daemons: where their sockets lie, and how one is started and found.
#pragma once

#include <filesystem>
#include <optional>

#include "nic_sim/protocol/client.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

inline constexpr std::string_view no_standing_daemon =
    "--daemon cannot span hosts, because each host starts a daemon for the job; leave it out";

// The path of a daemon's socket, in a folder that only this user can enter.
std::filesystem::path socket_of(const std::string& name);
// With the files of its nodes.
void remove_socket(const std::filesystem::path& socket);

Words running_daemons();

// An empty name means the user's only daemon, and is replaced by that daemon's name.
protocol::Client connect_to_daemon(std::string& name);

// Connects in the same way, but its requests wait for a daemon that is stopped, as a job must.
protocol::Client connect_patiently(std::string& name);

// Gives whether the daemon is stopped, and warns of that the first time.
bool warn_if_stopped(pid_t daemon, bool& has_warned);

bool has_no_job(protocol::Client& daemon);

// The JSON of the status, with stacks and waits.
std::string fetch_diagnosis(protocol::Client& daemon);

// Serves in this process until the daemon is stopped.
void serve_standing(const std::string& name, const protocol::JobOptions& defaults);

// Starts a daemon in a new process, which ends with its last launch. Gives nothing if one of that name is
// running.
std::optional<pid_t> start_private_daemon(const std::string& name);

}  // namespace gnisim::command
