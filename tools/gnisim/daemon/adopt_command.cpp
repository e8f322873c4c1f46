#include "tools/gnisim/daemon/adopt_command.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/protocol/card_exchange.hpp"
#include "nic_sim/protocol/environment.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {
namespace {

// An MPI launcher binds each rank to a core, but the daemon serves them all.
void unbind() {
  cpu_set_t all;
  std::memset(&all, 0xFF, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
}

// Tells the gnisim run that started this rank that the job has a daemon of its own. It would otherwise warn
// that the rules matched nothing.
void tell_starting_run() try {
  const char* socket = getenv(protocol::socket_variable);
  const char* launch = getenv(protocol::launch_variable);
  if (socket != nullptr && launch != nullptr)
    protocol::Client(socket).ask(protocol::NoteElsewhere{LaunchId{parse_id(launch)}});
} catch (const std::exception&) {
  // That gnisim run is on another host, where we cannot reach it.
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

struct Adoptee {
  // Only a process of a job that spans hosts has a rank.
  struct Rank {
    Pe pe;
    uint32_t job_size;
    std::string program;
    bool links_hosts;
    // The socket on which the rank's MPI will speak PMI, or -1.
    int relayed_fd;
  };

  std::string group;
  pid_t process;
  std::optional<Rank> rank;
};

Adoptee parse_adoptee(const Words& words) {
  if (words.size() != 2 && words.size() != 6 && words.size() != 7)
    fail("adopt is for gnisim's own libraries");
  Adoptee adoptee{words[0], static_cast<pid_t>(parse_id(words[1])), {}};
  if (words.size() >= 6)
    adoptee.rank = {Pe{parse_id(words[2])}, parse_id(words[3]), words[4], words[5] == "link",
                    words.size() == 7 ? static_cast<int>(parse_id(words[6])) : -1};
  return adoptee;
}

void leave_relay_behind(int rank_socket) {
  if (checked(fork(), "cannot start the relay of the launcher's PMI") != 0) return;
  // The rank waits for the end of our output, and its launcher for the end of the rank's.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(fd);
  close_all_but({rank_socket, static_cast<int>(parse_id(getenv("PMI_FD")))});
  prctl(PR_SET_NAME, "gnisim-pmi");
  protocol::relay_pmi(rank_socket);
  _exit(0);
}

LaunchId open_launch(protocol::Client& daemon, const protocol::OpenLaunch& request,
                     const std::optional<Adoptee::Rank>& rank) {
  if (!rank) return daemon.ask(request).launch;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      daemon.ask(protocol::OpenHost{request, rank->pe});
      return {};
    } catch (const protocol::Refusal& refusal) {
      if (refusal.code != Code::not_done) throw;
    }
  }
}

}  // namespace

int adopt(const Words& words) {
  if (words == Words{"size"}) {
    fmt::print("{}", protocol::ask_job_size().text());
    return 0;
  }
  const auto [group, process, rank] = parse_adoptee(words);
  const RunOptions options = options_of_rank();
  if (options.pes || options.tag_output || options.debugged_pe || !options.save.empty())
    say("warning: GNISIM_OPTIONS has -n, --gdb, --save or --tag-output, which only gnisim run can follow");
  if (rank && !options.daemon.empty()) fail("{}", no_standing_daemon);
  protocol::OpenLaunch request{options.job, rank ? rank->program : "", {}, {}, {}, group};
  // The process gives its own id, because our parent is another one by now if it has been killed.
  request.bare_process = process;
  if (options.timeout) request.bare_timeout_ns = options.timeout->count();
  std::string name = options.daemon.empty() ? group : options.daemon;
  if (!group.starts_with(protocol::solo_prefix)) unbind();

  std::optional<protocol::Client> daemon;
  std::optional<LaunchId> launch;
  // The daemon of an earlier program of the same ranks may be just ending.
  for (int tries_left = 5; !launch;) {
    try {
      if (options.daemon.empty()) start_private_daemon(name);
      launch = open_launch(daemon.emplace(connect_patiently(name)), request, rank);
    } catch (const protocol::Refusal&) {
      throw;
    } catch (const std::exception&) {
      if (--tries_left == 0) throw;
    }
  }
  if (rank && rank->links_hosts)
    launch = protocol::link_hosts(*daemon, rank->pe, rank->job_size, rank->relayed_fd >= 0);
  if (rank && rank->relayed_fd >= 0) leave_relay_behind(rank->relayed_fd);
  fmt::print("{} {}", raw(*launch), socket_of(name).string());
  return 0;
}

}  // namespace gnisim::command
