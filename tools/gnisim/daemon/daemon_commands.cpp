#include "tools/gnisim/daemon/daemon_commands.hpp"

#include <poll.h>

#include <csignal>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/status_text.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {

int run_daemon(const Words& words) {
  const DaemonOptions options = parse_daemon_options(words);
  serve_standing(options.name, options.job);
  return 0;
}

int status(const Words& words) {
  ControlOptions options =
      parse_control_options("status", "Shows a daemon's jobs, PEs and resources, and who waits on what.",
                            takes_json | takes_brief, words);
  if (options.lists_daemons) {
    for (const std::string& name : running_daemons()) fmt::print("{}\n", name);
    return 0;
  }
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
  if (daemon.sees_daemon()) kill(daemon.daemon_pid(), SIGCONT);
  daemon.ask(protocol::Stop{});
  // The daemon hangs up once its name is free again, so a script can start another right after this command.
  pollfd connection{daemon.fd(), POLLIN, 0};
  TEMP_FAILURE_RETRY(poll(&connection, 1, -1));
  return 0;
}

}  // namespace gnisim::command
