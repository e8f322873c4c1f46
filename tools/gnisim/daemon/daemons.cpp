#include "tools/gnisim/daemon/daemons.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "nic_sim/daemon/server/server.hpp"
#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/socket_file.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* folder_variable = "GNISIM_RUNTIME_DIR";

bool is_own_folder(const char* path, struct stat& status) {
  return path != nullptr && stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

fs::path runtime_folder() {
  struct stat status {};
  fs::path folder = fmt::format("/tmp/gnisim-{}", geteuid());
  if (const char* chosen = getenv(folder_variable); chosen != nullptr && *chosen != '\0') {
    folder = fs::absolute(chosen);
  } else if (const char* session = getenv("XDG_RUNTIME_DIR"); is_own_folder(session, status)) {
    folder = fs::path(session) / "gnisim";
  }
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    checked(-1, fmt::format("cannot make {} for the daemon's socket; name another folder in {}",
                            folder.string(), folder_variable));
  if (!is_own_folder(folder.c_str(), status) || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    fail("{} must be a folder of yours that others cannot write to; mend it, or name another in {}",
         folder.string(), folder_variable);
  }
  return folder;
}

// A daemon that was killed has left them. The caller holds the folder's lock.
void remove_orphaned_node_folders(const fs::path& folder) {
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() == node_folders_extension && path.stem().extension() == ".sock" &&
        !keep_if_served((folder / path.stem()).c_str()))
      remove_node_folders(path);
  }
}

UniqueFd claim_name(const std::string& name) {
  const fs::path path = socket_of(name);
  const UniqueFd lock = lock_folder_of(path.c_str());
  if (keep_if_served(path.c_str())) return {};
  remove_orphaned_node_folders(path.parent_path());
  UniqueFd listener(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  // The file takes its mode from the socket, so it is never open to others.
  fchmod(listener.get(), S_IRUSR | S_IWUSR);
  checked(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
          "cannot make the socket " + path.string());
  checked(listen(listener.get(), SOMAXCONN), "cannot listen on " + path.string());
  return listener;
}

// A job that spans hosts is one choice: this host's daemon answers for the others, should they share the
// folder, and for the idle one of the gnisim run that started it.
Words without_stand_ins(Words names) {
  const auto is_spanning = [](const std::string& name) {
    return name.starts_with(protocol::spanning_prefix);
  };
  const auto is_own = [&](const std::string& name) {
    return is_spanning(name) && name.ends_with('.' + host_tag());
  };
  const auto found = std::find_if(names.begin(), names.end(), is_spanning);
  if (found == names.end()) return names;
  const std::string first = std::any_of(names.begin(), names.end(), is_own) ? "" : *found;
  std::erase_if(names, [&](const std::string& name) {
    if (is_spanning(name)) return !is_own(name) && name != first;
    protocol::Client daemon(socket_of(name));
    return name.starts_with("run-") && has_no_job(daemon);
  });
  return names;
}

// A daemon must not hold its jobs' pipes open, nor get the terminal's signals.
void leave_surroundings(int listener) {
  setsid();
  prctl(PR_SET_NAME, "gnisim-daemon");
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  close_all_but({listener});
  std::ignore = chdir("/");
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

fs::path socket_of(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_plain))
    fail("{} cannot name a daemon; use letters, digits, '-', '_' and '.'", faults::in_quotes(name));
  fs::path socket = runtime_folder() / (name + ".sock");
  if (socket.string().size() >= sizeof(sockaddr_un::sun_path))
    fail("the path {} is too long for a socket; use a shorter name, or a shorter {}", socket.string(),
         folder_variable);
  return socket;
}

void remove_socket(const fs::path& socket) {
  remove_node_folders(node_folders_of(socket));
  unlink(socket.c_str());
}

Words running_daemons() {
  const UniqueFd lock = lock_folder_of((runtime_folder() / "").c_str());
  Words names;
  for (const auto& entry : fs::directory_iterator(runtime_folder())) {
    if (entry.path().extension() == ".sock" && entry.is_socket() && keep_if_served(entry.path().c_str()))
      names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

protocol::Client connect_to_daemon(std::string& name) {
  if (name.empty()) {
    const Words running = without_stand_ins(running_daemons());
    if (running.empty()) fail("no daemon is running; start one with gnisim daemon, or a job with gnisim run");
    if (running.size() > 1)
      fail("several daemons are running; choose one with --daemon: {}", fmt::join(running, ", "));
    name = running[0];
  }
  try {
    protocol::Client daemon(socket_of(name));
    daemon.ask_while_waiting([pid = daemon.daemon_pid()] { return !process_status(pid).is_stopped(); });
    return daemon;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory && error.code() != std::errc::connection_refused)
      throw;
    fail("no daemon is named '{0}'; start it with gnisim daemon --name {0}", name);
  }
}

bool has_no_job(protocol::Client& daemon) {
  return observe::Json::parse(daemon.ask(protocol::AskStatus{}).text).at("jobs").empty();
}

std::string fetch_diagnosis(protocol::Client& daemon) {
  protocol::Fds pipe;
  daemon.ask(protocol::Diagnose{}, -1, &pipe);
  std::string text = read_all(pipe.at(0).get());
  if (!text.starts_with('{') || !text.ends_with('}'))
    fail("the stacks could not be taken{}; gnisim status --brief does without",
         text.empty() || text[0] == '{' ? "" : ": " + text);
  return text;
}

void serve_standing(const std::string& name, const protocol::JobOptions& defaults) {
  const fs::path socket = socket_of(name);
  UniqueFd listener = claim_name(name);
  if (!listener)
    fail(
        "a daemon named '{0}' is running already; give another --name, or end it with gnisim stop --daemon "
        "{0}",
        name);
  say("daemon '{0}' is ready; run jobs on it with gnisim run --daemon {0}", name);
  daemon::serve(std::move(listener), {name, socket, defaults, true}, [&] { remove_socket(socket); });
}

// The child takes the name, so that no socket is left if this process is killed meanwhile.
std::optional<pid_t> start_private_daemon(const std::string& name) {
  const fs::path socket = socket_of(name);
  const pid_t starter = getpid();
  Pipe ready = make_pipe();
  const pid_t child = checked(fork(), "cannot start the daemon");
  if (child != 0) {
    ready.write_end.reset();
    if (!read_all(ready.read_end.get()).empty()) return child;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status != 0) fail("the daemon could not start");
    return std::nullopt;
  }
  try {
    signal(SIGPIPE, SIG_IGN);
    UniqueFd listener = claim_name(name);
    if (!listener) _exit(0);
    std::ignore = write(ready.write_end.get(), "+", 1);
    leave_surroundings(listener.get());
    daemon::serve(std::move(listener), {name, socket, {}, false, starter}, [&] { remove_socket(socket); });
    _exit(0);
  } catch (const std::exception& error) {
    say("the daemon failed: {}", error.what());
    _exit(own_error_status);
  }
}

bool warn_if_stopped(pid_t daemon, bool& has_warned) {
  if (!process_status(daemon).is_stopped()) return false;
  if (!std::exchange(has_warned, true))
    say("waiting for the daemon, which is stopped; continue it with kill -CONT {}", daemon);
  return true;
}

protocol::Client connect_patiently(std::string& name) {
  protocol::Client daemon = connect_to_daemon(name);
  daemon.ask_while_waiting([pid = daemon.daemon_pid(), has_warned = false]() mutable {
    warn_if_stopped(pid, has_warned);
    return true;
  });
  return daemon;
}

}  // namespace gnisim::command
