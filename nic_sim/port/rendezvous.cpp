#include "nic_sim/port/rendezvous.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/port/ancestors.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/protocol/card_exchange.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::port {
namespace {

std::optional<uint32_t> number_in(const char* variable) {
  const char* text = getenv(variable);
  if (text == nullptr) return std::nullopt;
  uint32_t number = 0;
  const char* end = text + std::strlen(text);
  if (const auto [rest, error] = std::from_chars(text, end, number); error != std::errc() || rest != end) {
    throw std::runtime_error(std::string(variable) + " is '" + text + "', not a number; unset it");
  }
  return number;
}

bool is_spanning(std::string_view group) { return group.starts_with(protocol::spanning_prefix); }

// A process id and its start time, which together are never reused.
std::string identity_of(pid_t pid) { return std::to_string(pid) + '-' + process_status(pid).start_time; }

// Beside this library if that is a shared one; else where it was meant to be installed, or on the path.
std::string find_command() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&find_command), &library) != 0 && library.dli_fname != nullptr) {
    const std::string path = library.dli_fname;
    for (const char* relative : {GNISIM_LIBDIR_TO_BINDIR "/gnisim", "../sdk/bin/gnisim"}) {
      std::string candidate = path.substr(0, path.rfind('/') + 1) + relative;
      if (access(candidate.c_str(), X_OK) == 0) return candidate;
    }
  }
  return access(GNISIM_BINDIR "/gnisim", X_OK) == 0 ? GNISIM_BINDIR "/gnisim" : "gnisim";
}

// Runs `gnisim adopt` with these words, and gives what it prints. `passed` stays open for it, unless it is
// -1.
std::string run_adopt(std::vector<std::string> words, int passed = -1) {
  auto [output, input] = make_pipe();
  const std::string command = find_command();
  words.insert(words.begin(), {command, "adopt"});
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDOUT_FILENO);
  if (passed >= 0) posix_spawn_file_actions_adddup2(&actions, passed, passed);
  pid_t child = 0;
  errno = posix_spawnp(&child, command.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  checked(-errno, "cannot start " + command + ", which runs the daemon");
  input.reset();
  std::string answer = read_all(output.get());
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  // It has said what is wrong, and the program must not run without the options that it was given.
  if (answer.find(' ') == std::string::npos) _exit(own_error_status);
  return answer;
}

// For a launcher that does not put it into the environment.
protocol::JobSize ask_for_size() {
  if (getenv(protocol::ranks_variable) == nullptr) {
    // A connection to a launcher's port must outlast the start of MPI: see ask_job_size.
    const bool asks_itself = is_mpi_running() || (getenv("PMI_PORT") != nullptr && awaits_mpi_init());
    const std::string text = asks_itself ? protocol::ask_job_size().text() : run_adopt({"size"});
    setenv(protocol::ranks_variable, text.c_str(), 1);
  }
  char* rest = nullptr;
  const auto all = static_cast<uint32_t>(std::strtoul(getenv(protocol::ranks_variable), &rest, 10));
  return {all, static_cast<uint32_t>(std::strtoul(rest, nullptr, 10))};
}

// Nothing if that launcher has not started this process.
std::optional<protocol::JobSize> size_under(const protocol::RankVariables& launcher) {
  const std::string_view rank = launcher.rank;
  if (getenv(launcher.rank) == nullptr) return std::nullopt;
  if (rank == "PMI_ID" || rank == "PMIX_RANK") {
    const bool can_ask = getenv(rank == "PMI_ID" ? "PMI_PORT" : "PMIX_NAMESPACE") != nullptr;
    return can_ask ? std::optional(ask_for_size()) : std::nullopt;
  }
  const auto size = number_in(launcher.size);
  // There Slurm has started only the daemons of prterun.
  if (!size || (rank == "SLURM_PROCID" && getenv("PRTE_LAUNCHED") != nullptr)) return std::nullopt;
  return protocol::JobSize{
      *size, number_in(launcher.local_size).value_or(number_in("SLURM_STEP_NUM_NODES") <= 1 ? *size : 0)};
}

protocol::Attach identify() {
  protocol::Attach request;
  request.program = program_invocation_name;
  const char* inherited = getenv(protocol::group_variable);
  for (const auto& launcher : protocol::other_launchers) {
    const auto size = size_under(launcher);
    if (!size) continue;
    const std::string starter = identity_of(launcher_of_rank(launcher.rank));
    if (size->on_host == size->all) {
      request.group = "ranks-" + starter;
    } else if (inherited != nullptr && is_spanning(inherited)) {
      request.group = inherited;
    } else {
      request.group = std::string(protocol::spanning_prefix) + starter + '.' + host_tag();
    }
    request.pe = Pe{number_in(launcher.rank).value()};
    request.pes = size->all;
    return request;
  }
  if (const auto pe = number_in(protocol::pe_variable)) {
    request.pe = Pe{*pe};
    return request;
  }
  if (has_lost_its_rank())
    say("warning: the launcher's variables have been cleared, so each of its ranks is a job of one PE; leave "
        "out env -i");
  request.group =
      inherited != nullptr ? inherited : std::string(protocol::solo_prefix) + identity_of(getpid());
  request.pes = 1;
  return request;
}

// `gnisim adopt` reads GNISIM_OPTIONS, finds or starts the daemon, and prints the launch and the socket.
void adopt(Invitation& invitation) {
  const protocol::Attach& request = invitation.request;
  // A launcher takes one connection from a rank at a time, so this process must share the one that its MPI
  // has.
  const bool links_hosts =
      is_spanning(request.group) &&
      (is_mpi_running() || (awaits_mpi_init() && protocol::needs_first_pmix_connection()));
  // An MPI that starts later finds the launcher's PMI greeted already, so its lines go by way of the command.
  const auto pmi = is_spanning(request.group) && awaits_mpi_init() ? number_in("PMI_FD") : std::nullopt;
  std::array<int, 2> ends = {-1, -1};
  if (pmi) checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  const UniqueFd own_end(ends[0]);
  const UniqueFd relay_end(ends[1]);
  std::vector<std::string> words = {request.group, std::to_string(getpid())};
  if (is_spanning(request.group))
    words.insert(words.end(), {std::to_string(raw(request.pe)), std::to_string(request.pes), request.program,
                               links_hosts ? "open" : "link"});
  if (pmi) words.push_back(std::to_string(relay_end.get()));
  const std::string answer = run_adopt(words, relay_end.get());
  if (pmi) dup2(own_end.get(), static_cast<int>(*pmi));
  const size_t blank = answer.find(' ');
  invitation.request.launch = LaunchId{static_cast<uint32_t>(std::stoul(answer))};
  invitation.socket_path = answer.substr(blank + 1);
  invitation.is_bare = true;
  if (!links_hosts) return;
  protocol::Client daemon(invitation.socket_path);
  invitation.request.launch = protocol::link_hosts(daemon, request.pe, request.pes);
}

// The daemon of a gnisim run serves only jobs that lie wholly on its host.
bool can_use_named_daemon(const std::string& group) {
  const char* inherited = getenv(protocol::group_variable);
  if (is_spanning(group)) return inherited != nullptr && inherited == group;
  const char* terms = getenv(protocol::terms_variable);
  return group.empty() || terms == nullptr ||
         protocol::decode_whole<protocol::RunTerms>(protocol::from_text(terms)).host == host_name();
}

// Only what differs, since other threads may be reading the environment.
void export_all(const protocol::Variables& variables) {
  for (const auto& [name, value] : variables) {
    const char* current = getenv(name.c_str());
    if (current == nullptr || value != current) setenv(name.c_str(), value.c_str(), 1);
  }
}

}  // namespace

Invitation find_job() {
  restore_job_settings();
  Invitation invitation{{}, identify()};
  const char* socket_path = getenv(protocol::socket_variable);
  const auto launch = number_in(protocol::launch_variable);
  if (socket_path != nullptr && launch && can_use_named_daemon(invitation.request.group)) {
    invitation.socket_path = socket_path;
    invitation.request.launch = LaunchId{*launch};
  } else if (invitation.request.group.empty()) {
    throw std::runtime_error(std::string(protocol::pe_variable) +
                             " is set, but this process is not part of a run; unset it");
  } else {
    adopt(invitation);
  }
  return invitation;
}

void export_job(const Invitation& invitation, const protocol::JobInfo& job) {
  const protocol::Attach& request = invitation.request;
  if (request.group.empty()) return;
  export_all(protocol::credential_variables(job.credential_set));
  auto own = protocol::pe_variables(job.id, request.pe, job.node_of_pe.at(raw(request.pe)));
  // With this set, Open MPI looks for a real ALPS and gives up.
  if (has_mpi()) std::erase_if(own, [](const auto& variable) { return variable.first == "ALPS_APP_ID"; });
  export_all(own);
  export_all(protocol::node_variables(invitation.socket_path, request.launch, job.topology,
                                      job.node_of_pe.at(raw(request.pe))));
  if (request.group.starts_with(protocol::solo_prefix) || is_spanning(request.group))
    export_all({{protocol::group_variable, request.group}});
  if (is_spanning(request.group))
    export_all({{protocol::socket_variable, invitation.socket_path},
                {protocol::launch_variable, std::to_string(raw(request.launch))}});
}

void prepare_environment() {
  restore_job_settings();
  // So that a rank which hangs before its first call shows its stack too.
  admit_launcher(0);
  const char* options = getenv(protocol::options_variable);
  const bool has_own_daemon = options == nullptr || std::strstr(options, "--daemon") == nullptr;
  if (has_own_daemon && getenv(protocol::socket_variable) == nullptr && getenv("PMI_GNI_COOKIE") == nullptr) {
    export_all(protocol::credential_variables(0));
  }
}

}  // namespace gnisim::port
