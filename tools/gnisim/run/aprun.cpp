#include "tools/gnisim/run/aprun.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"
#include "tools/gnisim/programs.hpp"
#include "tools/gnisim/run/launcher.hpp"

namespace gnisim::command {
namespace {

// Without -N, a node takes as many PEs as an XC40's has cores.
constexpr uint32_t cores_per_node = 32;

enum class Effect {
  pes,
  per_node,
  depth,
  cpu_time,
  variable,
  command_variable,
  nodes,
  node_file,
  excluded,
  excluded_file,
  quiet,
  whole_lines,
  directory,
  protection,
  batch,
  help,
  version,
  none
};

struct Flag {
  std::string_view brief;
  std::string_view full;
  std::string_view value;
  Effect effect;
  std::string_view help;
};

// Longer brief names come before those that they start with.
constexpr std::array<Flag, 36> flags = {{
    {"-n", "--pes", "PES", Effect::pes, "How many PEs; 1 unless given"},
    {"-N", "--pes-per-node", "PES", Effect::per_node,
     "PEs on each node; 32 divided by the depth unless given"},
    {"-d", "--cpus-per-pe", "DEPTH", Effect::depth, "CPUs for each PE"},
    {"-t", "--cpu-time-limit", "SECONDS", Effect::cpu_time, "CPU time for each PE"},
    {"-e", "--environment-override", "NAME=VALUE", Effect::variable, "Set a variable for all commands"},
    {"", "--mpmd-env", "NAME=VALUE", Effect::command_variable, "Set one for this command"},
    {"-L", "--node-list", "NODES", Effect::nodes, "Use these node ids, as in 20,32-35"},
    {"-l", "--node-list-file", "FILE", Effect::node_file, "The same from a file"},
    {"-E", "--exclude-node-list", "NODES", Effect::excluded, "Avoid these node ids"},
    {"", "--exclude-node-list-file", "FILE", Effect::excluded_file, "The same from a file"},
    {"-p", "--protection-domain", "NAME", Effect::protection,
     "Share credentials with the daemon's other jobs that give this name"},
    {"-q", "--quiet", "", Effect::quiet, "Leave out aprun's own reports"},
    {"-T", "--sync-output", "", Effect::whole_lines, "Keep the lines of different PEs apart"},
    {"", "--wdir", "FOLDER", Effect::directory, "Run there"},
    {"-h", "--help", "", Effect::help, "Print this"},
    {"", "--version", "", Effect::version, "Print the version"},
    {"-B", "--batch-args", "", Effect::batch, "Refused: there is no batch system"},
    // Build systems recognise aprun by the help of this one.
    {"-a", "--architecture", "ARCH", Effect::none, "Architecture type (only xt)"},
    {"-cc", "--cpu-binding", "CPUS", Effect::none, ""},
    {"-cp", "--cpu-binding-file", "FILE", Effect::none, ""},
    {"-ss", "--strict-memory-containment", "", Effect::none, ""},
    {"-sl", "--numa-node-list", "LIST", Effect::none, ""},
    {"-sn", "--numa-nodes-per-node", "COUNT", Effect::none, ""},
    {"-S", "--pes-per-numa-node", "PES", Effect::none, ""},
    {"-j", "--cpus-per-cu", "COUNT", Effect::none, ""},
    {"-m", "--memory-per-pe", "SIZE", Effect::none, ""},
    {"-r", "--specialized-cpus", "COUNT", Effect::none, ""},
    {"-F", "--access-mode", "MODE", Effect::none, ""},
    {"-R", "--relaunch", "COUNT", Effect::none, ""},
    {"-D", "--debug", "LEVEL", Effect::none, ""},
    {"-Z", "--zone-sort-secs", "SECONDS", Effect::none, ""},
    {"-z", "--zone-sort", "", Effect::none, ""},
    {"-C", "--reconnect", "", Effect::none, ""},
    {"-b", "--bypass-app-transfer", "", Effect::none, ""},
    {"", "--p-state", "KHZ", Effect::none, ""},
    {"", "--p-governor", "NAME", Effect::none, ""},
}};

void print_help() {
  fmt::print(
      "Usage: aprun [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...\nGNISIM_OPTIONS may "
      "hold the options of gnisim run.\n\n");
  std::string accepted;
  for (const Flag& option : flags) {
    if (option.help.empty()) {
      accepted += fmt::format(" {}", option.brief.empty() ? option.full : option.brief);
    } else {
      fmt::print("  {:3} {:36} {}\n", option.brief, fmt::format("{} {}", option.full, option.value),
                 option.help);
    }
  }
  fmt::print("\nAccepted, with no effect on a simulated node:\n {}\n", accepted);
}

void add_nodes(std::vector<NicAddress>& nodes, std::string text) {
  std::replace(text.begin(), text.end(), ',', ' ');
  for (const std::string& range : split_at_blanks(text)) {
    const auto [first, last] = faults::parse_numbers(range).spans().front();
    if (last >= nic_addresses_max)
      throw faults::BadInput(fmt::format("node ids run from 0 to {}, and {} does not", nic_addresses_max - 1,
                                         faults::in_quotes(range)));
    for (uint64_t node = first; node <= last; ++node) nodes.push_back(static_cast<NicAddress>(node));
  }
}

std::string contents_of(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) throw faults::BadInput("cannot read " + faults::in_quotes(path));
  return read_file(path);
}

std::pair<std::string, std::string> parse_setting(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw faults::BadInput(faults::in_quotes(text) + " is not NAME=VALUE");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

class Parser {
 public:
  explicit Parser(const Words& words) : next_(words.begin()), end_(words.end()) {
    plan.options = options_from_environment();
    plan.requires_finalize = true;
    do {
      read_command();
    } while (next_ != end_ && (++next_, true));
    // Ranks that an MPI launcher starts are placed by the job's option, and not by the command's shape.
    plan.options.job.pes_per_node = plan.commands.front().shape.pes_per_node;
  }

  Plan plan;
  bool quiet = false;

 private:
  void read_command() {
    plan.commands.push_back({{}, {1, plan.options.job.pes_per_node}, {}});
    depth_ = 1;
    while (next_ != end_ && next_->starts_with('-') && *next_ != "--") read_option();
    if (next_ != end_ && *next_ == "--") ++next_;
    Plan::Command& command = plan.commands.back();
    while (next_ != end_ && *next_ != ":") command.words.push_back(*next_++);
    if (command.words.empty()) fail("aprun: there is no program to run; write aprun -n 4 ./app");
    if (!command.shape.pes_per_node) command.shape.pes_per_node = std::max(1U, cores_per_node / depth_);
    command.variables.emplace_back("ALPS_APP_DEPTH", std::to_string(depth_));
  }

  void read_option() {
    const std::string& word = *next_++;
    const std::string name = word.substr(0, word.find('='));
    const auto* option = std::find_if(flags.begin(), flags.end(), [&](const Flag& known) {
      return known.full == name ||
             (!known.brief.empty() &&
              (known.value.empty() ? word == known.brief : word.starts_with(known.brief)));
    });
    if (option == flags.end())
      fail("aprun: unknown option {}; see aprun --help, and put gnisim's own options in GNISIM_OPTIONS",
           faults::in_quotes(word));
    const std::string spelling(option->full == name ? option->full : option->brief);
    std::string value = word.substr(std::min(word.size(), spelling.size() + (option->full == name ? 1 : 0)));
    if (!option->value.empty() && word == spelling) {
      if (next_ == end_) fail("aprun: {} needs a value: {}", spelling, option->value);
      value = *next_++;
    }
    try {
      apply(option->effect, "aprun: " + spelling, value);
    } catch (const faults::BadInput& error) {
      fail("aprun: {}: {}", spelling, error.what());
    }
  }

  void apply(Effect effect, const std::string& option, const std::string& value) {
    Plan::Command& command = plan.commands.back();
    switch (effect) {
      case Effect::pes:
        command.shape.pes = faults::within(option, [&] { return parse_pe_count(value); });
        break;
      case Effect::per_node:
        command.shape.pes_per_node = faults::within(option, [&] { return parse_pe_count(value); });
        break;
      case Effect::depth:
        depth_ = static_cast<uint32_t>(std::clamp<uint64_t>(faults::parse_count(value), 1, pes_max));
        break;
      case Effect::cpu_time:
        if (const uint64_t seconds = faults::parse_count(value); seconds != 0)
          plan.cpu_seconds = std::min<uint64_t>(seconds, UINT32_MAX);
        break;
      case Effect::variable:
        setenv(parse_setting(value).first.c_str(), parse_setting(value).second.c_str(), 1);
        break;
      case Effect::command_variable: command.variables.push_back(parse_setting(value)); break;
      case Effect::nodes: add_nodes(plan.allowed_nodes, value); break;
      case Effect::node_file: add_nodes(plan.allowed_nodes, contents_of(value)); break;
      case Effect::excluded: add_nodes(plan.excluded_nodes, value); break;
      case Effect::excluded_file: add_nodes(plan.excluded_nodes, contents_of(value)); break;
      case Effect::quiet: quiet = true; break;
      case Effect::whole_lines: plan.whole_lines = true; break;
      case Effect::directory:
        checked(chdir(value.c_str()), option + ": cannot enter " + faults::in_quotes(value));
        break;
      case Effect::protection: plan.options.job.protection_domain = value; break;
      case Effect::batch: fail("{}: there is no batch job to take sizes from; give -n and -N", option);
      case Effect::help: print_help(); std::exit(0);
      case Effect::version: fmt::print("aprun (gnisim) {}\n", GNISIM_VERSION); std::exit(0);
      case Effect::none: break;
    }
  }

  Words::const_iterator next_;
  Words::const_iterator end_;
  uint32_t depth_ = 1;
};

// Reports the end of the job in the words of ALPS, which scripts look for.
void report(const Verdict& verdict) {
  const uint32_t id = verdict.job != JobId{} ? raw(verdict.job) : static_cast<uint32_t>(getpid());
  if (verdict.status != 0) {
    std::array<char, 32> time{};
    const std::time_t now = std::time(nullptr);
    std::strftime(time.data(), time.size(), "%F %T", std::localtime(&now));
    fmt::print(stderr, "[NID {:05}] {} Apid {}: initiated application termination\n", raw(verdict.node),
               time.data(), id);
    fmt::print(stderr, "Application {} exit {}\n", id,
               verdict.signal != 0 ? fmt::format("signals: {}", strsignal(verdict.signal))
                                   : fmt::format("codes: {}", verdict.status));
  }
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  fmt::print("Application {} resources: utime ~{}s, stime ~{}s, Rss ~{}, inblocks ~{}, outblocks ~{}\n", id,
             used.ru_utime.tv_sec, used.ru_stime.tv_sec, used.ru_maxrss, used.ru_inblock, used.ru_oublock);
}

}  // namespace

int aprun(const Words& words) {
  const Parser parsed(words);
  const Verdict verdict = launch(parsed.plan);
  // The last line may have to wait for a reader, which a signal must be able to end, and a failed job does
  // not.
  sigset_t none;
  sigemptyset(&none);
  signal(SIGPIPE, SIG_IGN);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  pollfd output{STDOUT_FILENO, POLLOUT, 0};
  const bool is_stalled = verdict.is_output_stalled || (verdict.status != 0 && poll(&output, 1, 0) == 0);
  if (!parsed.quiet && !is_stalled) report(verdict);
  return verdict.status;
}

}  // namespace gnisim::command
