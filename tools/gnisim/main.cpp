// The gnisim command. It picks a subcommand by its first word, or by the name that it is called by. The
// folders beside this file are layers, in the order options, sdk, daemon, run, explore, sweep, report. Each
// includes only earlier ones, and failure.hpp and programs.hpp.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/kept_fd.hpp"
#include "tools/gnisim/daemon/adopt_command.hpp"
#include "tools/gnisim/daemon/attach_command.hpp"
#include "tools/gnisim/daemon/daemon_commands.hpp"
#include "tools/gnisim/daemon/fault_command.hpp"
#include "tools/gnisim/daemon/top_command.hpp"
#include "tools/gnisim/explore/explore_command.hpp"
#include "tools/gnisim/options/model_command.hpp"
#include "tools/gnisim/report/report_command.hpp"
#include "tools/gnisim/run/aprun.hpp"
#include "tools/gnisim/run/doctor_command.hpp"
#include "tools/gnisim/run/gaspi_run.hpp"
#include "tools/gnisim/run/launcher.hpp"
#include "tools/gnisim/run/oshrun.hpp"
#include "tools/gnisim/sdk/compiler.hpp"
#include "tools/gnisim/sdk/login_environment.hpp"
#include "tools/gnisim/sweep/sweep_command.hpp"

namespace gnisim::command {
namespace {

struct Command {
  std::string_view name;
  // Called by this name, through a link, the program runs this command.
  std::string_view alias;
  // Takes the words after the name, and returns the exit status.
  int (*act)(const Words&);
  std::string_view help;
};

template <Language Which>
int compile_as(const Words& words) {
  return compile(Which, words);
}

constexpr auto commands = std::to_array<Command>({
    {"cc", "cc", compile_as<Language::c>, "Compile and link C against gnisim's libraries and MPI"},
    {"c++", "CC", compile_as<Language::cxx>, "The same for C++"},
    {"ftn", "ftn", compile_as<Language::fortran>, "The same for Fortran"},
    {"run", "", run, "Run a job"},
    {"explore", "", explore, "Try seeds of chaos until a program fails, and shrink the failure"},
    {"sweep", "", sweep, "Fail each call site in each way, and tell how the program takes it"},
    {"aprun", "aprun", aprun, "Run a job, with Cray's flags"},
    {"env", "", print_login_environment,
     "Print shell settings that make this machine look like a Cray login node"},
    {"daemon", "", run_daemon, "Keep a simulated machine up for several jobs"},
    {"status", "", status, "Show a daemon's jobs, and who waits on what"},
    {"top", "", top, "Watch a daemon's traffic"},
    {"attach", "", attach, "Run gdb on a PE of a running job"},
    {"fault", "", fault, "Add, list, remove or clear the rules of a running job"},
    {"stop", "", stop, "Shut a daemon down, and its jobs"},
    {"report", "", report, "Make a page of a trace"},
    {"model", "", print_model, "Print the parameters of --timing"},
    {"doctor", "", doctor, "Check that this machine can run jobs, and say how to mend what cannot"},
    {"adopt", "", adopt, ""},
    {"instrument", "", instrument, ""},
    {"oshcc", "oshcc", compile_as<Language::c>, ""},
    {"oshc++", "oshc++", compile_as<Language::cxx>, ""},
    {"oshfort", "oshfort", compile_as<Language::fortran>, ""},
    {"gaspi_run", "gaspi_run", gaspi_run, ""},
    {"oshrun", "oshrun", oshrun, ""},
});

void print_usage(std::FILE* to) {
  fmt::print(to,
             "gnisim runs uGNI, DMAPP, SHMEM, GASPI and BGML programs on a simulated Gemini or Aries "
             "network.\n\nUsage: gnisim "
             "COMMAND [ARGUMENTS]\n\n");
  for (const Command& command : commands) {
    if (!command.help.empty()) fmt::print(to, "  {:9}{}\n", command.name, command.help);
  }
  fmt::print(to,
             "\nFor a start:  gnisim cc app.c -o app && gnisim run -n 4 ./app\nFor a command's options:  "
             "gnisim run --help\n");
}

int dispatch(const std::string& called_as, const Words& words) {
  for (const Command& command : commands) {
    if (!command.alias.empty() && command.alias == called_as) return command.act(words);
  }
  if (words.empty()) {
    print_usage(stderr);
    return own_error_status;
  }
  if (words[0] == "--version") {
    fmt::print("gnisim {}\n", GNISIM_VERSION);
  } else if (words[0] == "help" && words.size() == 2) {
    return dispatch(called_as, {words[1], "--help"});
  } else if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_usage(stdout);
  } else if (words[0] == "-n" || words[0].find('/') != std::string::npos) {
    fail("a command comes first, as in: gnisim run -n 4 ./app");
  } else {
    std::vector<std::string_view> names;
    for (const Command& command : commands) {
      if (command.name == words[0]) return command.act({words.begin() + 1, words.end()});
      if (!command.help.empty()) names.push_back(command.name);
    }
    return commands.at(faults::parse_choice(words[0], names, "command"))
        .act({words.begin() + 1, words.end()});
  }
  return 0;
}

}  // namespace
}  // namespace gnisim::command

int main(int count, char** arguments) {
  using namespace gnisim::command;
  // A closed standard stream must not become a socket, here or in a PE.
  gnisim::StandardFdPlugs().keep();
  try {
    const int status =
        dispatch(std::filesystem::path(arguments[0]).filename(), {arguments + 1, arguments + count});
    // A reader that has gone, or never was, has lost nothing.
    if (std::fflush(stdout) != 0 && status == 0 && errno != EPIPE && errno != EBADF)
      fail("cannot write the output: {}", std::strerror(errno));
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gnisim: %s\n", error.what());
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return failure != nullptr ? failure->status : own_error_status;
  }
}
