// gnisim daemon, status, stop and adopt.
#include <poll.h>
#include <sched.h>

#include <csignal>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/status_text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/daemons.hpp"
#include "tools/command/options.hpp"

namespace gnisim::command {
namespace {

// An MPI launcher binds each rank to a core, but the daemon serves them all.
void unbind() {
  cpu_set_t all;
  std::memset(&all, 0xFF, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace

int stand(const Words& words) {
  const DaemonOptions options = parse_daemon_options(words);
  serve_standing(options.name, options.job);
  return 0;
}

int status(const Words& words) {
  ControlOptions options =
      parse_control_options("status", "Shows a daemon's jobs, PEs and resources, and who waits on what.",
                            takes_json | takes_brief, words);
  protocol::Client daemon = connect_to_daemon(options.daemon);
  const std::string text =
      options.is_brief ? daemon.ask(protocol::AskStatus{}).text : fetch_diagnosis(daemon);
  for (const std::string& line :
       options.json ? Words{text} : observe::describe_status(observe::Json::parse(text)))
    fmt::print("{}\n", line);
  return 0;
}

int stop(const Words& words) {
  ControlOptions options = parse_control_options("stop", "Shuts a daemon down, and its jobs.", 0, words);
  protocol::Client daemon = connect_to_daemon(options.daemon);
  kill(daemon.daemon_pid(), SIGCONT);
  daemon.ask(protocol::Stop{});
  // It hangs up once its name is free again.
  pollfd connection{daemon.fd(), POLLIN, 0};
  TEMP_FAILURE_RETRY(poll(&connection, 1, -1));
  return 0;
}

int adopt(const Words& words) {
  if (words.size() != 1) fail("adopt is for gnisim's own libraries");
  const RunOptions options = options_from_environment();
  if (options.pes || options.tag_output || options.debugged_pe)
    say("warning: GNISIM_OPTIONS has -n, --gdb or --tag-output, which only gnisim run can follow");
  protocol::OpenLaunch request{options.job, "", {}, {}, {}, words[0]};
  request.bare_process = getppid();
  if (options.timeout) request.bare_timeout_ns = options.timeout->count();
  std::string name = options.daemon.empty() ? words[0] : options.daemon;
  if (!words[0].starts_with("solo-")) unbind();
  // The daemon of an earlier program of the same ranks may be just ending.
  for (int tries_left = 5;;) {
    try {
      if (options.daemon.empty()) start_private_daemon(name);
      const auto opened = connect_patiently(name).ask(request);
      fmt::print("{} {}", raw(opened.launch), socket_of(name).string());
      return 0;
    } catch (const protocol::Refusal&) {
      throw;
    } catch (const std::exception&) {
      if (--tries_left == 0) throw;
    }
  }
}

}  // namespace gnisim::command
