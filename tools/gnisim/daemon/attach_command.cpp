#include "tools/gnisim/daemon/attach_command.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/options/options.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

using namespace std::chrono_literals;

// Under Yama a process names who may trace it. That one's descendants may too.
void name_tracer(protocol::Client& daemon, protocol::LetTrace request, pid_t tracer) {
  request.tracer = tracer;
  daemon.ask(request);
  request.tracer.reset();
  for (int tries_left = 200;; std::this_thread::sleep_for(10ms)) {
    try {
      daemon.ask(request);
      return;
    } catch (const protocol::Refusal& refusal) {
      if (refusal.code != Code::not_done || --tries_left == 0) throw;
    }
  }
}

}  // namespace

int attach(const Words& words) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  ControlOptions options = parse_control_options(
      "attach", "Runs gdb on a PE of a running job:  gnisim attach PE [-- ARGUMENTS OF GDB]",
      takes_job | takes_words, {words.begin(), dashes});
  if (options.words.size() != 1)
    fail("attach needs one PE, as in gnisim attach 2; gdb's own arguments go behind --");
  const protocol::LetTrace request{options.job, Pe{parse_id(options.words[0])}};
  Words gdb = gdb_command();
  protocol::Client daemon = connect_to_daemon(options.daemon);
  if (!daemon.sees_daemon()) fail("the daemon is outside this container; attach from there");
  const uint64_t process = daemon.ask(request).count;
  const bool needs_leave = !may_trace(static_cast<pid_t>(process));
  if (needs_leave) name_tracer(daemon, request, getpid());
  gdb.insert(gdb.end(), {"-p", std::to_string(process)});
  gdb.insert(gdb.end(), dashes == words.end() ? dashes : dashes + 1, words.end());
  if (!needs_leave) become(gdb);

  const pid_t child = checked(fork(), "cannot start gdb");
  if (child == 0) become(gdb);
  signal(SIGINT, SIG_IGN);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  try {
    name_tracer(daemon, request, 0);
  } catch (const std::exception&) {
    // The PE or the job has ended meanwhile.
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : own_error_status;
}

}  // namespace gnisim::command
