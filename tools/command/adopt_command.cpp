// gnisim adopt GROUP PROCESS [RANK SIZE PROGRAM open|link], which the library of a program runs that no
// gnisim run has a daemon for. It finds or starts one, and prints the launch and the socket. The rest is for
// a job that spans hosts.
#include <sched.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "nic_sim/protocol/card_exchange.hpp"
#include "nic_sim/protocol/environment.hpp"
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

// Or it would take the rules for unused.
void tell_starting_run() try {
  const char* socket = getenv(protocol::socket_variable);
  const char* launch = getenv(protocol::launch_variable);
  if (socket != nullptr && launch != nullptr)
    protocol::Client(socket).ask(protocol::NoteElsewhere{LaunchId{parse_id(launch)}});
} catch (const std::exception&) {
  // It is on another host.
}

RunOptions options_of_rank() {
  const char* text = getenv(protocol::terms_variable);
  if (text == nullptr) return options_from_environment();
  const auto terms = protocol::decode_whole<protocol::RunTerms>(protocol::from_text(text));
  if (!terms.refusal.empty()) fail("{}", terms.refusal);
  tell_starting_run();
  RunOptions options{terms.options};
  if (terms.deadline_ns)
    options.timeout = Duration(*terms.deadline_ns) - std::chrono::system_clock::now().time_since_epoch();
  return options;
}

LaunchId open_launch(protocol::Client& daemon, const protocol::OpenLaunch& request, const Words& words) {
  if (words.size() == 2) return daemon.ask(request).launch;
  const Pe pe{parse_id(words[2])};
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      daemon.ask(protocol::OpenHost{request, pe});
      return {};
    } catch (const protocol::Refusal& refusal) {
      if (refusal.code != Code::not_done) throw;
    }
  }
}

}  // namespace

int adopt(const Words& words) {
  const bool spans_hosts = words.size() == 6;
  if (words.size() != 2 && !spans_hosts) fail("adopt is for gnisim's own libraries");
  const RunOptions options = options_of_rank();
  if (options.pes || options.tag_output || options.debugged_pe)
    say("warning: GNISIM_OPTIONS has -n, --gdb or --tag-output, which only gnisim run can follow");
  if (spans_hosts && !options.daemon.empty()) fail("{}", no_standing_daemon);
  protocol::OpenLaunch request{options.job, spans_hosts ? words[4] : "", {}, {}, {}, words[0]};
  // Not the parent, which is another by now if the process has been killed.
  request.bare_process = static_cast<pid_t>(parse_id(words[1]));
  if (options.timeout) request.bare_timeout_ns = options.timeout->count();
  std::string name = options.daemon.empty() ? words[0] : options.daemon;
  if (!words[0].starts_with("solo-")) unbind();

  std::optional<protocol::Client> daemon;
  std::optional<LaunchId> launch;
  // The daemon of an earlier program of the same ranks may be just ending.
  for (int tries_left = 5; !launch;) {
    try {
      if (options.daemon.empty()) start_private_daemon(name);
      launch = open_launch(daemon.emplace(connect_patiently(name)), request, words);
    } catch (const protocol::Refusal&) {
      throw;
    } catch (const std::exception&) {
      if (--tries_left == 0) throw;
    }
  }
  if (spans_hosts && words[5] == "link")
    launch = protocol::link_hosts(*daemon, Pe{parse_id(words[2])}, parse_id(words[3]));
  fmt::print("{} {}", raw(*launch), socket_of(name).string());
  return 0;
}

}  // namespace gnisim::command
