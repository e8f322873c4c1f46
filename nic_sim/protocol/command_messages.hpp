// What the gnisim command asks.
#pragma once

#include <optional>
#include <variant>

#include "nic_sim/model/records.hpp"
#include "nic_sim/model/timing_parameters.hpp"
#include "nic_sim/model/topology.hpp"
#include "nic_sim/protocol/log_level.hpp"
#include "nic_sim/protocol/replies.hpp"

namespace gnisim::protocol {

// An `origin` is a scenario's file and line, for messages; it is empty for the command line.
struct RuleText {
  std::string text;
  std::string origin;
};

struct Limit {
  Resource resource{};
  uint64_t amount = 0;
  std::string origin;
};

struct Override {
  Parameter parameter{};
  double value = 0;
};

// For --cpu-scale and --time-scale.
inline constexpr double scale_max = 1e6;

// What is unset comes from the daemon's own options.
struct JobOptions {
  std::optional<Chip> chip;
  std::optional<uint32_t> pes_per_node;
  std::vector<RuleText> rules;
  std::vector<Limit> limits;
  // Jobs that give the same name share their credentials.
  std::string protection_domain;
  bool no_bypass = false;
  bool explain = false;
  std::optional<uint64_t> seed;
  std::optional<Coordinates> shape;
  bool timing = false;
  std::optional<double> cpu_scale;
  std::optional<double> time_scale;
  std::vector<Override> overrides;
  bool chaos = false;
  bool check = false;
  bool stats = false;
  // Absolute paths, in which %j is the job's id.
  std::string trace;
  std::string findings;
  std::vector<RuleText> suppressions;
  bool holds_on_hang = false;
  // Record the disturbances and the symptoms, and show the stack of a crash.
  bool is_explored = false;
  bool tells_story = false;
  bool keeps_going = false;
  // For sweep: take a Census, whose fault is the rule with this text, if it has any.
  std::optional<std::string> census;
  // The results of a sweep as JSON, for the trace.
  std::string sweep_results;
  // For the links of a job that spans hosts.
  std::string interface;
  std::optional<int64_t> link_timeout_ns;

  std::optional<LogLevel> log_level;
  // Unless it is set, the other options decide.
  std::optional<bool> is_simulated;
  // As under chaos, but with no holds or pauses of its own.
  bool is_calm = false;
  // The rest is for a simulated run: see Simulation::Terms and faults::Recording.
  bool is_hasty = false;
  bool outwaits_computation = false;
  bool has_debugger = false;
  std::optional<int64_t> patience_ns;
  std::optional<int64_t> timeout_ns;
  std::string choices;
  std::string digest;
};

// One program of an MPMD job.
struct CommandShape {
  uint32_t pes = 0;
  std::optional<uint32_t> pes_per_node;
};

struct LaunchOpened {
  LaunchId launch{};
  JobId job{};
  uint32_t credential_set = 0;
  std::vector<NicAddress> node_of_pe;
  Topology topology;
  uint64_t seed = 0;
  // The daemon has drawn it, and told the user.
  bool has_told_seed = false;
  bool is_simulated = false;
  bool checks = false;
  bool keeps_going = false;
};

// What the launch's pipe carries, unless it is the exit status with which the job is to end.
inline constexpr int32_t notices_wait = -1;
inline constexpr int32_t deadlock_found = -2;
inline constexpr int32_t no_progress = -3;
inline constexpr int32_t out_of_time = -4;
inline constexpr int32_t endless_retry = -5;
// A rule has crashed PE 0. The numbers below this one are for the PEs that follow.
inline constexpr int32_t first_pe_crashed = -6;

// A launch is a set of options that jobs run under. With `commands` its job begins now; ranks of another
// launcher form jobs as they attach. It lasts as long as this connection, which gets the launch's pipe. One
// with a `bare_key` is shared by all who give that key, and lasts while in use.
struct OpenLaunch {
  using Reply = LaunchOpened;
  JobOptions options;
  std::string program;
  std::vector<CommandShape> commands;
  std::vector<NicAddress> allowed_nodes;
  std::vector<NicAddress> excluded_nodes;
  std::string bare_key;
  // The commands are those that another launcher is about to start.
  bool for_other_launcher = false;
  // A bare launch has no launcher to keep its time.
  std::optional<int64_t> bare_timeout_ns;
  // Nor one to close it, if this process ends before it has joined.
  int32_t bare_process = 0;
  // The program is a launcher, whose ranks may well use daemons of their own.
  bool may_run_elsewhere = false;
};

// What gnisim run leaves in the environment for ranks that cannot use its daemon.
struct RunTerms {
  std::string host;
  JobOptions options;
  // On the calendar's clock, which hosts have in common.
  std::optional<int64_t> deadline_ns;
  // Why the run cannot have such ranks.
  std::string refusal;
};

// ---- A job that spans hosts. Each rank opens its host, gets its card, trades cards through its launcher,
// and joins. ----

// To the daemon of the gnisim run that has started such ranks, if they can reach it.
struct NoteElsewhere {
  using Reply = Done;
  LaunchId launch{};
};

// Refused with not_done while the daemon still has an earlier job of that rank.
struct OpenHost {
  using Reply = Done;
  OpenLaunch launch;
  Pe pe{};
};

struct Card {
  std::string text;
  // The first on its host to ask, which alone must fetch all the cards.
  bool is_collector = false;
};

struct AskCard {
  using Reply = Card;
  Pe pe{};
};

// Asked again, without cards, until all hosts are linked.
struct JoinHosts {
  using Reply = std::optional<LaunchId>;
  std::vector<std::string> cards;
};

// ---- The life of a launch ----

struct ExitNoted {
  bool left_pmi_open = false;
  // By a rule or by a peer.
  bool was_killed = false;
};

// The PE has exited with status 0, or has died in a job that keeps going.
struct NoteExit {
  using Reply = ExitNoted;
  Pe pe{};
  bool has_died = false;
};

// Comes with the launcher's standard output, and then again with its standard error. MPI's launchers pass
// their ranks' output on in no fixed order, so the ranks of a simulated job write to these instead.
struct ShareStream {
  using Reply = Done;
};

// Why the launcher is about to end the run.
struct NoteEnding {
  using Reply = Done;
  Ending ending;
};

struct FetchNotices {
  using Reply = Lines;
};

// The reply is in nanoseconds, as a WorkMeter counts them. It is empty unless a simulated job is running.
struct AskWork {
  using Reply = std::optional<int64_t>;
};

struct CloseLaunch {
  using Reply = Judgement;
  bool has_failed = false;
  // The launcher has its own way to tell by the PEs' ends whether the job has failed.
  bool overlooks_deaths = false;
};

struct Stop {
  using Reply = Done;
};

using LaunchRequests = std::variant<OpenLaunch, NoteElsewhere, OpenHost, AskCard, JoinHosts, NoteExit,
                                    ShareStream, NoteEnding, FetchNotices, AskWork, CloseLaunch, Stop>;

// ---- Status ----

// The reply is JSON.
struct AskStatus {
  using Reply = Text;
  // Have the PEs count their traffic, for the next few seconds.
  bool counts = false;
};

// The reply comes with a pipe, which brings the status with stacks and waits once they have been taken. A
// launch's own connection gets only its jobs.
struct Diagnose {
  using Reply = Done;
};

// Has the PE let that process trace it, or with 0 its launcher again. The reply is the PE's process id.
struct LetTrace {
  using Reply = Count;
  std::optional<JobId> job;
  Pe pe{};
  std::optional<int32_t> tracer;
};

using StatusRequests = std::variant<AskStatus, Diagnose, LetTrace>;

// ---- Rules. A process may add and remove those of its own job too. ----

// Without a job, the rule is for all that the daemon runs. The reply is the RuleId.
struct AddRule {
  using Reply = Count;
  std::string text;
  std::optional<JobId> job;
};

struct RemoveRule {
  using Reply = Done;
  RuleId rule{};
  std::optional<JobId> job;
};

struct ClearRules {
  using Reply = Done;
  std::optional<JobId> job;
};

struct RuleListed {
  RuleId id{};
  std::string text;
  uint64_t hits = 0;
  // Empty for a rule of the whole daemon.
  std::optional<std::vector<JobId>> jobs;
};

struct ListRules {
  using Reply = std::vector<RuleListed>;
  std::optional<JobId> job;
};

struct Refused {
  uint32_t code = 0;
  std::string rule;
};

struct AskRefusal {
  using Reply = std::optional<Refused>;
  std::string call;
  // A PE, or an instance on a node.
  Pe target = no_pe;
  std::optional<NicAddress> target_node;
  uint64_t bytes = 0;
  SiteId site{};
};

// In the run of the process that asks.
struct AskHits {
  using Reply = Count;
  RuleId rule{};
};

using RuleRequests = std::variant<AddRule, RemoveRule, ClearRules, ListRules, AskRefusal, AskHits>;

}  // namespace gnisim::protocol
