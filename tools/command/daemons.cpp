#include "tools/command/daemons.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"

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

// Held while sockets are made or removed, so that nobody takes a new one for a dead one.
UniqueFd lock_folder() {
  UniqueFd folder(checked(open(runtime_folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                          "cannot open the runtime folder"));
  TEMP_FAILURE_RETRY(flock(folder.get(), LOCK_EX));
  return folder;
}

// Removes the socket of a daemon that was killed.
bool answers(const fs::path& socket) {
  try {
    const protocol::Client probe(socket);
    return true;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::connection_refused) unlink(socket.c_str());
    return false;
  }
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
    fail("{} cannot name a daemon; use letters, digits, '-', '_' and '.'", faults::quoted(name));
  fs::path socket = runtime_folder() / (name + ".sock");
  if (socket.string().size() >= sizeof(sockaddr_un::sun_path))
    fail("the path {} is too long for a socket; use a shorter name, or a shorter {}", socket.string(),
         folder_variable);
  return socket;
}

Words running_daemons() {
  const UniqueFd lock = lock_folder();
  Words names;
  for (const auto& entry : fs::directory_iterator(runtime_folder())) {
    if (entry.path().extension() == ".sock" && entry.is_socket() && answers(entry.path()))
      names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

protocol::Client connect_to_daemon(std::string& name) {
  if (name.empty()) {
    const Words running = running_daemons();
    if (running.empty()) fail("no daemon is running; start one with gnisim daemon, or a job with gnisim run");
    if (running.size() > 1)
      fail("several daemons are running; choose one with --daemon: {}", fmt::join(running, ", "));
    name = running[0];
  }
  try {
    return protocol::Client(socket_of(name));
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory && error.code() != std::errc::connection_refused)
      throw;
    fail("no daemon is named '{0}'; start it with gnisim daemon --name {0}", name);
  }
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

UniqueFd claim_name(const std::string& name) {
  const fs::path path = socket_of(name);
  const UniqueFd lock = lock_folder();
  if (answers(path)) return {};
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

void serve_and_clean_up(UniqueFd listener, const daemon::ServerSettings& settings) {
  const fs::path socket = socket_of(settings.name);
  daemon::serve(std::move(listener), settings, [&] { unlink(socket.c_str()); });
}

pid_t start_private_daemon(UniqueFd listener, const std::string& name) {
  const fs::path socket = socket_of(name);
  // A client learns the daemon's process id from whoever last called listen.
  Pipe ready = make_pipe();
  const pid_t child = checked(fork(), "cannot start the daemon");
  if (child != 0) {
    ready.input.reset();
    read_all(ready.output.get());
    return child;
  }
  try {
    listen(listener.get(), SOMAXCONN);
    leave_surroundings(listener.get());
    daemon::serve(std::move(listener), {name, {}, false}, [&] { unlink(socket.c_str()); });
    _exit(0);
  } catch (const std::exception& error) {
    say("the daemon failed: {}", error.what());
    _exit(own_error_status);
  }
}

}  // namespace gnisim::command
