#include "tools/gnisim/programs.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::command {
namespace {

bool is_runnable(const std::string& path) {
  std::error_code ignored;
  return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
}

bool is_source(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 6> endings = {".c", ".cc", ".cpp", ".cxx", ".f", ".f90"};
  return std::find(endings.begin(), endings.end(), faults::lower_case(path.extension().string())) !=
         endings.end();
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_runnable(name) ? std::optional(name) : std::nullopt;
  const char* path = getenv("PATH");
  for (const std::string_view folder : faults::split(path != nullptr ? path : "/usr/bin:/bin", ':')) {
    if (std::string candidate = std::string(folder.empty() ? "." : folder) + '/' + name;
        is_runnable(candidate))
      return candidate;
  }
  return std::nullopt;
}

void require_program(const std::string& name) {
  if (find_program(name)) return;
  const bool exists = access(name.c_str(), F_OK) == 0;
  if (exists && is_source(name))
    throw Failure(
        faults::in_quotes(name) + " is source code; compile it first, as in: gnisim cc app.c -o app",
        name.find('/') != std::string::npos ? cannot_run_status : not_found_status);
  if (exists && name.find('/') != std::string::npos)
    throw Failure(faults::in_quotes(name) + " is not an executable file", cannot_run_status);
  throw Failure("there is no program " + faults::in_quotes(name) +
                    (exists ? "; for the one in this folder write " + faults::in_quotes("./" + name) : ""),
                not_found_status);
}

void become(const Words& words) {
  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  say("cannot run {}: {}", faults::in_quotes(words[0]), std::strerror(error));
  _exit(error == ENOENT ? not_found_status : cannot_run_status);
}

Words gdb_command() {
  if (!find_program("gdb")) throw Failure("there is no gdb on the path; install it", not_found_status);
  return {"gdb", "-q", "-iex", fmt::format("handle SIG{} nostop noprint pass", protocol::daemon_signal())};
}

Words under_gdb(const Words& words) {
  Words command = gdb_command();
  command.insert(command.end(), {"--return-child-result", "--args"});
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

std::string output_of(const Words& words) {
  Pipe pipe = make_pipe();
  const pid_t child = checked(fork(), "cannot start a process");
  if (child == 0) {
    dup2(pipe.write_end.get(), STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    become(words);
  }
  pipe.write_end.reset();
  const std::string output = read_all(pipe.read_end.get());
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status == 0 ? output : "";
}

Words split_at_blanks(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace gnisim::command
