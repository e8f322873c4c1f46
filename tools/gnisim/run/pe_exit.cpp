#include "tools/gnisim/run/pe_exit.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

#include "tools/gnisim/run/plan.hpp"

namespace gnisim::command {

bool PeExit::is_crash() const { return signal() != 0 && signal() != SIGABRT; }

int PeExit::signal() const { return WIFSIGNALED(status) ? WTERMSIG(status) : 0; }

int PeExit::exit_status() const { return signal() != 0 ? signal_status + signal() : WEXITSTATUS(status); }

std::string PeExit::describe() const {
  return signal() != 0 ? fmt::format("PE {} was killed by {}", raw(pe), name_of_signal(signal()))
                       : fmt::format("PE {} exited with status {}", raw(pe), exit_status());
}

std::string name_of_signal(int signal) {
  const char* abbreviation = sigabbrev_np(signal);
  return fmt::format("signal {} ({}{})", signal,
                     abbreviation != nullptr ? fmt::format("SIG{}, ", abbreviation) : "", strsignal(signal));
}

}  // namespace gnisim::command
