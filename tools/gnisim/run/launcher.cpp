#include "tools/gnisim/run/launcher.hpp"

#include <sys/personality.h>
#include <sys/wait.h>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/programs.hpp"
#include "tools/gnisim/run/saved_run.hpp"
#include "tools/gnisim/run/supervisor.hpp"
#include "tools/gnisim/sdk/mpi.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {
namespace {

// A daemon of the job's own, which does not outlast it.
class OwnDaemon {
 public:
  OwnDaemon() {
    // Another process with our id may live in another container.
    for (int tries = 0; pid_ == 0; ++tries) {
      name_ = fmt::format("run-{}{}", getpid(), std::string(static_cast<size_t>(tries), '_'));
      pid_ = start_private_daemon(name_).value_or(0);
    }
    socket_ = socket_of(name_);
  }

  OwnDaemon(const OwnDaemon&) = delete;

  ~OwnDaemon() {
    // The daemon may have died and been reaped already, and its id may then be another process's.
    if (waitpid(pid_, nullptr, WNOHANG) == 0) {
      kill(pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    remove_socket(socket_);
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::filesystem::path socket_;
  pid_t pid_ = 0;
};

void set_all(const protocol::Variables& variables, bool overwrite = true) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), overwrite ? 1 : 0);
}

// Gives that rank a command of its own.
std::vector<Plan::Command> with_debugger(const std::vector<Plan::Command>& commands, uint32_t rank) {
  std::vector<Plan::Command> split;
  for (const Plan::Command& command : commands) {
    const uint32_t pes = command.shape.pes;
    const auto add = [&](uint32_t count, Words words) {
      if (count != 0) split.push_back({std::move(words), {count, {}}, command.variables});
    };
    add(std::min(rank, pes), command.words);
    if (rank < pes) {
      add(1, under_gdb(command.words));
      add(pes - rank - 1, command.words);
    }
    rank -= pes;
  }
  return split;
}

// Turns the plan into one command: the launcher of the MPI that the program uses, if it uses one.
void hand_to_mpi(Plan& plan) {
  MpiLibrary library;
  for (const Plan::Command& command : plan.commands) {
    if (library.kind == MpiKind::none && plan.options.mpi != MpiKind::none)
      library = mpi_used_by(command.words);
  }
  if (plan.options.mpi.value_or(library.kind) != library.kind) library = {*plan.options.mpi, ""};
  const bool starts_by_pmi = is_built_for_cray(library);
  if (starts_by_pmi) set_all({{"PMI_NO_FORK", "1"}, {"OMPI_MCA_btl", "^tcp"}}, false);
  if (plan.options.mpi == MpiKind::none || starts_by_pmi) set_all({{protocol::no_mpi_variable, "1"}});
  if (library.kind == MpiKind::none || starts_by_pmi) return;

  Words words = mpi_launcher(library, std::exchange(plan.options.tag_output, false));
  Words shelter;
  if (plan.options.job.keeps_going && library.kind == MpiKind::mpich) {
    words.emplace_back("-disable-auto-cleanup");
    // Even so, the launcher ends all when a signal kills a rank before MPI_Init, and later sends them
    // SIGUSR1.
    shelter = {"sh", "-c",
               R"(trap '' USR1; { (exec 2>&3 3>&-; exec "$0" "$@"); } 3>&2 2>/dev/null; exit $?)"};
  }
  if (const auto debugged = plan.options.debugged_pe) {
    if (library.kind == MpiKind::mpich && debugged != Pe{0})
      fail("MPICH gives the terminal only to rank 0; use --gdb 0, or --on-hang hold and gnisim attach");
    if (library.kind == MpiKind::openmpi)
      words.insert(words.end(), {"--stdin", std::to_string(raw(*debugged))});
    plan.commands = with_debugger(plan.commands, raw(*debugged));
  }
  for (const Plan::Command& command : plan.commands) {
    if (&command != &plan.commands.front()) words.emplace_back(":");
    words.insert(words.end(), {"-n", std::to_string(command.shape.pes)});
    if (!command.variables.empty()) words.emplace_back("env");
    for (const auto& [name, value] : command.variables) words.push_back(fmt::format("{}={}", name, value));
    words.insert(words.end(), shelter.begin(), shelter.end());
    words.insert(words.end(), command.words.begin(), command.words.end());
  }
  set_all(mpi_permissions(), false);
  // All ranks are on this host, so they need no TCP, and the launcher need offer only loopback. It still
  // binds a port on every interface: neither MPI has a setting against that.
  set_all({{"OMPI_MCA_btl", "self,vader"},
           {"UCX_TLS", "^tcp"},
           {"FI_TCP_IFACE", "lo"},
           {"FI_SOCKETS_IFACE", "lo"},
           {"OMPI_MCA_oob_tcp_if_include", "lo"},
           {"OMPI_MCA_btl_tcp_if_include", "lo"}},
          false);
  plan.commands = {{words, {}, {}}};
}

// Adds the SDK to LD_LIBRARY_PATH, for programs that were linked without a run path.
void offer_libraries() {
  const char* libraries = getenv("LD_LIBRARY_PATH");
  set_all(
      {{"LD_LIBRARY_PATH", (libraries != nullptr && *libraries != '\0' ? std::string(libraries) + ':' : "") +
                               Sdk::find().lib.string()}});
}

// A GASPI program expects to outlive the death of a rank. Beside MPI it could not.
bool outlives_deaths(const Plan& plan) {
  const auto is_gaspi = [](const std::filesystem::path& library) {
    return library.filename().string().starts_with("libGPI2.");
  };
  const Words& words = plan.commands.front().words;
  return plan.pes != 0 &&
         std::ranges::count(plan.options.given, "keep-going", &Settings::value_type::first) == 0 &&
         std::ranges::any_of(libraries_used_by(words), is_gaspi) && mpi_used_by(words).kind == MpiKind::none;
}

// What the daemon cannot tell from the job's own options.
void ask_for_time(RunOptions& options) {
  protocol::JobOptions& job = options.job;
  job.has_debugger = options.debugged_pe.has_value();
  if (options.timeout) job.timeout_ns = options.timeout->count();
  if (!options.save.empty() || job.patience_ns) {
    if (job.is_simulated == false)
      fail("{} is for a simulated run; leave it or --real-time out",
           job.patience_ns ? "--patience" : "--save");
    job.is_simulated = true;
  }
  if (options.keeps_real_time && (job.chaos || job.check) && !job.has_debugger && !job.is_simulated)
    job.is_simulated = false;
}

protocol::OpenLaunch request_for(const Plan& plan) {
  protocol::OpenLaunch request{
      plan.options.job, plan.commands.front().words.front(), {}, plan.allowed_nodes, plan.excluded_nodes, ""};
  for (const Plan::Command& command : plan.commands) {
    if (command.shape.pes != 0) request.commands.push_back(command.shape);
  }
  return request;
}

void prepend(const char* variable, const std::string& entry) {
  const char* rest = getenv(variable);
  set_all({{variable, rest != nullptr && *rest != '\0' ? entry + ':' + rest : entry}});
}

void preload(const char* name) {
  // LD_PRELOAD cannot hold a path with a blank. Then the name must do, and LD_LIBRARY_PATH find it.
  const std::filesystem::path library = Sdk::find().lib / name;
  prepend("LD_PRELOAD", library.string().find(' ') == std::string::npos ? library : library.filename());
  // AddressSanitizer would otherwise refuse to be loaded after it.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void prepare_simulation(uint64_t seed) {
  preload("libgnisim_simulation.so.0");
  set_all({{protocol::clock_variable, "simulated"}, {protocol::seed_variable, std::to_string(seed)}});
  // Addresses end up in output and in the order of containers. The children inherit this.
  personality(static_cast<unsigned long>(personality(0xFFFF'FFFF)) | ADDR_NO_RANDOMIZE);
  // Open MPI then gives the turn up in every wait of its own, however many cores there are.
  set_all({{"OMPI_MCA_mpi_yield_when_idle", "1"}});
}

void offer_terms(const RunOptions& options, bool has_standing_daemon) {
  // Linux limits an environment variable to 128 KiB.
  constexpr size_t letters_max = 120'000;
  protocol::RunTerms terms{
      host_name(), options.job, {}, std::string(has_standing_daemon ? no_standing_daemon : "")};
  if (options.timeout)
    terms.deadline_ns =
        Duration(std::chrono::system_clock::now().time_since_epoch() + *options.timeout).count();
  if (protocol::to_text(protocol::encoded(terms)).size() > letters_max)
    terms = {terms.host,
             {},
             {},
             "the rules are too long to travel to other hosts; give the ranks GNISIM_OPTIONS='--scenario "
             "FILE' instead"};
  set_all({{protocol::terms_variable, protocol::to_text(protocol::encoded(terms))}});
}

void prepare_environment(const Plan& plan, const std::string& socket, const protocol::LaunchOpened& opened) {
  // What an outer job left here would make our PEs part of that one.
  for (const char* name :
       {protocol::pe_variable, protocol::group_variable, protocol::clock_variable, protocol::terms_variable,
        protocol::ranks_variable, GNISIM_NODE_FOLDER_VARIABLE, GNISIM_NODE_CNAME_VARIABLE})
    unsetenv(name);
  for (const auto& launcher : protocol::other_launchers) unsetenv(launcher.rank);
  for (const auto& [name, value] : protocol::pe_variables({}, {}, {})) unsetenv(name.c_str());
  set_all(
      {{protocol::socket_variable, socket}, {protocol::launch_variable, std::to_string(raw(opened.launch))}});
  set_all(protocol::credential_variables(opened.credential_set));
  set_all({{"ALPS_APP_DEPTH", "1"}}, false);
  preload("libgnisim_node.so.0");
  if (opened.is_simulated) prepare_simulation(opened.seed);
  // It comes first, so that it sees a blocking call of MPI as the program has made it.
  if (opened.checks) preload("libgnisim_mpi_edges.so.0");
  if (opened.keeps_going)
    set_all({{"OMPI_MCA_orte_enable_recovery", "1"},
             {"OMPI_MCA_orte_abort_on_non_zero_status", "0"},
             {"OMPI_MCA_orte_allowed_exit_without_sync", "1"},
             {"PRTE_MCA_state_base_recoverable", "1"},
             {"PRTE_MCA_state_base_error_non_zero_exit", "0"}},
            false);
  if (plan.options.job.explain) set_all({{protocol::explain_variable, "1"}});
}

}  // namespace

Verdict launch(Plan plan) {
  uint64_t& pes = plan.pes;
  for (const Plan::Command& command : plan.commands) {
    require_program(command.words.front());
    pes += command.shape.pes;
  }
  if (pes > pes_max) fail("a job has at most {} PEs, not {}", pes_max, pes);
  if (const auto debugged = plan.options.debugged_pe) {
    gdb_command();
    if (raw(*debugged) >= pes)
      fail("--gdb {}: {}", raw(*debugged),
           pes == 0 ? "it needs -n" : fmt::format("the job has only PEs 0 to {}", pes - 1));
  }
  if (const std::string& first = plan.commands[0].words[0]; pes > 1 && is_launcher(first))
    say("warning: each of the {} PEs runs {} by itself; for one job, leave gnisim's -n out", pes,
        faults::in_quotes(first));
  const RunOptions given = plan.options;
  ask_for_time(plan.options);
  plan.options.job.keeps_going |= outlives_deaths(plan);
  // A job that has its daemon to itself shares nothing, and so can be simulated.
  if (plan.options.job.timing && plan.options.daemon.empty() && pes != 0)
    plan.options.job.protection_domain.clear();
  protocol::OpenLaunch request = request_for(plan);
  request.may_run_elsewhere =
      pes == 0 && std::any_of(plan.commands[0].words.begin(), plan.commands[0].words.end(), is_launcher);
  offer_libraries();
  const bool is_output_plain = !plan.options.tag_output && !plan.whole_lines && !plan.options.debugged_pe;
  if (pes != 0) hand_to_mpi(plan);
  request.for_other_launcher = plan.commands.front().shape.pes == 0;

  std::optional<OwnDaemon> own_daemon;
  std::string& name = plan.options.daemon;
  if (name.empty()) name = own_daemon.emplace().name();
  protocol::Client daemon = connect_patiently(name);
  protocol::Fds daemon_pipe;
  const protocol::LaunchOpened opened = daemon.ask(request, -1, &daemon_pipe);
  prepare_environment(plan, socket_of(name), opened);
  if (opened.has_told_seed) plan.options.job.seed = opened.seed;
  if (opened.is_simulated && pes != 0 && request.for_other_launcher && is_output_plain) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) daemon.ask(protocol::ShareStream{}, stream);
  }
  if (pes == 0) offer_terms(plan.options, !own_daemon);

  Verdict verdict = supervise(plan, opened, daemon, std::move(daemon_pipe.at(0)));
  if (given.save.empty() || verdict.is_own_error) return verdict;
  const std::string command =
      save_run(given.save, fmt::format("Saved by gnisim run, which ended with status {}.", verdict.status),
               given, verdict.course);
  say("saved {}, which {}:\ngnisim:   {}", given.save,
      verdict.course.measures_computation ? "measures computation anew; only --cpu-scale 0 gives a replay"
                                          : "replays this run",
      command);
  return verdict;
}

Plan plan_for(RunOptions options) {
  Plan plan{std::move(options)};
  plan.commands = {{plan.options.program, {plan.options.pes.value_or(0), {}}, {}}};
  return plan;
}

int run(const Words& words) { return launch(plan_for(parse_run_options(words))).status; }

}  // namespace gnisim::command
