#include "tools/gnisim/options/option_table.hpp"

#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "nic_sim/faults/fate.hpp"
#include "nic_sim/faults/recording.hpp"
#include "nic_sim/faults/rule.hpp"
#include "nic_sim/faults/suppression.hpp"
#include "nic_sim/observe/output_files.hpp"

namespace gnisim::command {
namespace {

using faults::BadInput;

// Gives the row of `table` that NAME=VALUE names, and the value.
template <class Table>
std::pair<size_t, std::string_view> parse_setting(std::string_view text, const Table& table, const char* what,
                                                  const char* example) {
  std::vector<std::string_view> names;
  names.reserve(table.size());
  for (const auto& row : table) names.push_back(row.name);
  const auto parts = faults::split(text, '=');
  const size_t row = faults::parse_choice(parts[0], names, what);
  if (parts.size() != 2)
    throw BadInput(fmt::format("{} is not NAME=VALUE, as in {}", faults::in_quotes(text), example));
  return {row, parts[1]};
}

void read_limit(RunOptions& run, const Given& given) {
  const auto [row, value] = parse_setting(given.text, resources, "limit", "mdd=64");
  run.job.limits.push_back({static_cast<Resource>(row), faults::parse_size(value), given.origin});
}

void read_parameter(RunOptions& run, const Given& given) {
  const auto [row, text] = parse_setting(given.text, timing_parameters, "parameter", "hop=50ns");
  double value = 0;
  switch (timing_parameters.at(row).kind) {
    case ParameterInfo::Kind::time: value = faults::parse_exact_time(text).count(); break;
    case ParameterInfo::Kind::rate: value = faults::parse_rate(text); break;
    case ParameterInfo::Kind::count:
      value = static_cast<double>(faults::parse_count(text));
      if (value < 1) throw BadInput("it must be at least 1");
  }
  run.job.overrides.push_back({static_cast<Parameter>(row), value});
  run.job.timing = true;
}

double parse_scale(std::string_view text) {
  const double scale = faults::parse_real(text);
  if (!(scale >= 0 && scale <= protocol::scale_max))
    throw BadInput(
        fmt::format("{} is not a factor from 0 to {:.0f}", faults::in_quotes(text), protocol::scale_max));
  return scale;
}

void read_cpu_scale(RunOptions& run, const Given& given) {
  run.job.timing = true;
  run.job.cpu_scale = parse_scale(given.text);
}

void read_time_scale(RunOptions& run, const Given& given) {
  run.job.timing = true;
  run.job.time_scale = faults::lower_case(given.text) == "auto" ? 0 : parse_scale(given.text);
}

void read_shape(RunOptions& run, const Given& given) {
  const std::string lower = faults::lower_case(given.text);
  const auto parts = faults::split(lower, 'x');
  if (parts.size() != 3)
    throw BadInput(faults::in_quotes(given.text) + " is not three numbers of routers, as in 4x4x8");
  const auto routers = [&](size_t axis) {
    const uint64_t count = faults::parse_count(parts[axis]);
    if (count == 0 || count > dimension_max)
      throw BadInput(fmt::format("a machine is 1 to {} routers wide, not {}", dimension_max, count));
    return static_cast<uint32_t>(count);
  };
  run.job.shape = {routers(0), routers(1), routers(2)};
}

void read_chip(RunOptions& run, const Given& given) {
  constexpr std::array names = {name_of(Chip::gemini), name_of(Chip::aries)};
  run.job.chip = static_cast<Chip>(faults::parse_choice(given.text, names, "chip"));
}

void read_on_hang(RunOptions& run, const Given& given) {
  constexpr std::array<std::string_view, 2> choices = {"end", "hold"};
  run.job.holds_on_hang = faults::parse_choice(given.text, choices, "choice") != 0;
}

void read_link_timeout(RunOptions& run, const Given& given) {
  const Duration timeout = faults::parse_duration(given.text);
  if (timeout < std::chrono::milliseconds(100)) throw BadInput("it must be at least 100ms");
  run.job.link_timeout_ns = timeout.count();
}

template <std::optional<uint64_t> RunOptions::*Field>
void read_positive(RunOptions& run, const Given& given) {
  run.*Field = faults::parse_count(given.text);
  if (run.*Field == 0) throw BadInput("it must be at least 1");
}

template <bool IsSimulated>
void read_time_kind(RunOptions& run, const Given& given) {
  std::optional<bool>& wish = run.job.is_simulated;
  if (faults::parse_switch(given.text)) {
    wish = IsSimulated;
  } else if (wish == IsSimulated) {
    wish.reset();
  }
}

// The path is checked now, and not after a long run. It is made absolute, because the daemon works in another
// folder.
std::string output_path(const std::string& text, observe::FileKind kind) {
  if (text.empty()) throw BadInput("it needs a file's name");
  const std::filesystem::path path = std::filesystem::absolute(text);
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (exists && is_directory(path))
    throw BadInput(faults::in_quotes(text) + " is a folder; name a file in it");
  if (access((exists ? path : path.parent_path()).c_str(), W_OK) != 0)
    throw BadInput(fmt::format("cannot write {}: {}", faults::in_quotes(text), std::strerror(errno)));
  try {
    observe::require_replaceable(text, kind);
  } catch (const std::runtime_error& error) {
    throw BadInput(error.what());
  }
  return path;
}

void read_suppressions(RunOptions& run, const Given& given) {
  for (auto& [line, entry] : read_list(given.text)) {
    const std::string origin = fmt::format("{}:{}", given.text, line);
    faults::within(origin, [&text = entry] { return faults::Suppression(text); });
    run.job.suppressions.push_back({std::move(entry), origin});
  }
  run.job.check = true;
}

template <bool protocol::JobOptions::*Field>
void read_switch(RunOptions& run, const Given& given) {
  run.job.*Field = faults::parse_switch(given.text);
}

using Scope = Option::Scope;
using protocol::JobOptions;

constexpr auto all_options = std::to_array<Option>({
    {"pes", "n", "PES", Scope::run,
     "How many PEs. Without it the command runs once, and may be an MPI launcher",
     [](RunOptions& to, const Given& given) { to.pes = parse_pe_count(given.text); }},
    {"pes-per-node", "N", "PES", Scope::job, "PEs on each simulated node; 1 unless given",
     [](RunOptions& to, const Given& given) { to.job.pes_per_node = parse_pe_count(given.text); }},
    {"chip", "", "aries|gemini", Scope::job, "The NIC to model; aries unless given", read_chip},
    {"fault", "", "RULE", Scope::job, "Inject a fault; may be repeated",
     [](RunOptions& to, const Given& given) {
       to.job.rules.push_back({faults::parse_rule(given.text).text, given.origin});
     }},
    {"seed", "", "NUMBER", Scope::job, "For all that is random; printed when it matters and is not given",
     [](RunOptions& to, const Given& given) { to.job.seed = faults::parse_count(given.text); }},
    {"limit", "", "NAME=VALUE", Scope::job,
     "Shrink the NIC's mdd, fma, cq, ce, dla or registered; may be repeated", read_limit},
    {"model", "", "NAME=VALUE", Scope::job,
     "Override a parameter of --timing, as gnisim model lists them; may be repeated", read_parameter},
    {"time-scale", "", "K", Scope::job,
     "Slow motion under --timing: a modelled second lasts at least K real ones", read_time_scale},
    {"cpu-scale", "", "X", Scope::job,
     "Under --timing, computation counts X times its CPU time; 1 unless given, and 0 makes the run exact",
     read_cpu_scale},
    {"timing", "", "", Scope::job, "Predict the times: simulate the chip's latency, bandwidth and contention",
     read_switch<&JobOptions::timing>},
    {"shape", "", "XxYxZ", Scope::job, "Routers along Gemini's torus, or Aries' groups, chassis and blades",
     read_shape},
    {"deterministic", "", "", Scope::job, "Run in simulated time, so that one seed gives one run",
     read_time_kind<true>},
    {"real-time", "", "", Scope::job, "Keep --check or --chaos on the host's clock", read_time_kind<false>},
    {"calm", "", "", Scope::job,
     "Take turns as under --chaos, but with no holds or pauses other than the rules'",
     read_switch<&JobOptions::is_calm>},
    {"chaos", "", "", Scope::job, "Delay and reorder as far as the interfaces allow",
     read_switch<&JobOptions::chaos>},
    {"findings", "", "FILE.json", Scope::job,
     "Write what --check finds to a file too, as SARIF if it ends in .sarif; implies --check",
     [](RunOptions& to, const Given& given) {
       to.job.findings = output_path(given.text, observe::kind_of_findings(given.text)), to.job.check = true;
     }},
    {"suppressions", "", "FILE", Scope::job, "Findings to leave out, one KIND:PLACE a line; implies --check",
     read_suppressions},
    {"check", "", "", Scope::job, "Report misuse, with source lines; status 66 if there are errors",
     read_switch<&JobOptions::check>},
    {"trace", "", "FILE.json", Scope::job,
     "Write a trace, for Perfetto and gnisim report; %j is the job's id",
     [](RunOptions& to, const Given& given) {
       to.job.trace = output_path(given.text, observe::FileKind::trace);
     }},
    {"stats", "", "", Scope::job, "Sum the traffic up at the end", read_switch<&JobOptions::stats>},
    {"protection-domain", "", "NAME", Scope::job,
     "Share credentials with the daemon's other jobs that give this name",
     [](RunOptions& to, const Given& given) { to.job.protection_domain = given.text; }},
    {"keep-going", "", "", Scope::job, "A PE's death does not end the job; the others get errors",
     read_switch<&JobOptions::keeps_going>},
    {"no-bypass", "", "", Scope::job, "Send every transaction through the daemon",
     read_switch<&JobOptions::no_bypass>},
    {"explain", "", "", Scope::job, "Say why each refused call or failed transfer went wrong",
     read_switch<&JobOptions::explain>},
    {"log-level", "", "warning|info|debug|trace", Scope::job, "How much the daemon writes to standard error",
     [](RunOptions& to, const Given& given) {
       to.job.log_level = static_cast<protocol::LogLevel>(
           faults::parse_choice(given.text, protocol::log_level_names, "level"));
     }},
    {"interface", "", "NAME|SUBNET", Scope::run,
     "Link the hosts of a job over this network, as in eth1 or 10.1.0.0/16",
     [](RunOptions& to, const Given& given) { to.job.interface = given.text; }},
    {"link-timeout", "", "TIME", Scope::run, "A host that is silent for this long is lost; 10s unless given",
     read_link_timeout},
    {"daemon", "", "NAME", Scope::run, "Run on that standing daemon",
     [](RunOptions& to, const Given& given) { to.daemon = given.text; }},
    {"mpi", "", "openmpi|mpich|none", Scope::run,
     "Whose launcher starts the PEs, where the program does not show it",
     [](RunOptions& to, const Given& given) { to.mpi = parse_mpi_kind(given.text); }},
    {"timeout", "", "TIME", Scope::run,
     "After this long, say who waits on what and end the job with status 124",
     [](RunOptions& to, const Given& given) { to.timeout = faults::parse_duration(given.text); }},
    {"patience", "", "TIME", Scope::run, "A simulated job that has worked this long without progress is hung",
     [](RunOptions& to, const Given& given) {
       to.job.patience_ns = faults::parse_duration(given.text).count();
     }},
    {"on-hang", "", "end|hold", Scope::run,
     "At a timeout or a deadlock, end the job or keep it for gnisim attach", read_on_hang},
    {"gdb", "", "PE", Scope::run, "Run that PE under gdb",
     [](RunOptions& to, const Given& given) { to.debugged_pe = Pe{parse_id(given.text)}; }},
    {"runs", "", "K", Scope::explore, "How many seeds to try; unless given 50, and up to 1000 within 20s",
     read_positive<&RunOptions::runs>},
    {"jobs", "j", "K", Scope::search, "How many runs to make side by side; one for each core unless given",
     read_positive<&RunOptions::jobs>},
    {"budget", "", "TIME", Scope::search, "For explore's shrinking, 60s unless given; or for all of a sweep",
     [](RunOptions& to, const Given& given) {
       to.budget = std::min(faults::parse_duration(given.text), faults::time_max);
     }},
    {"junit", "", "FILE.xml", Scope::sweep, "Write the results as JUnit XML too",
     [](RunOptions& to, const Given& given) {
       to.junit = output_path(given.text, observe::FileKind::junit);
     }},
    {"save", "", "FILE.toml", Scope::run,
     "Save the run as a scenario that replays it; explore and sweep use free names like gnisim-failure.toml "
     "unless given",
     [](RunOptions& to, const Given& given) {
       to.save = given.text, output_path(given.text, observe::FileKind::scenario);
     }},
    {"tag-output", "", "", Scope::run, "Start each line of output with its PE",
     [](RunOptions& to, const Given& given) { to.tag_output = faults::parse_switch(given.text); }},
    {"host-choices", "", "TEXT", Scope::run, "What the host has decided in a saved run; --save writes it",
     [](RunOptions& to, const Given& given) { faults::parse_recordings(to.job.choices = given.text, ""); }},
    {"digest", "", "TEXT", Scope::run,
     "By which a replay knows that it repeats a saved run; --save writes it",
     [](RunOptions& to, const Given& given) { faults::parse_recordings("", to.job.digest = given.text); }},
});

}  // namespace

std::vector<std::pair<size_t, std::string>> read_list(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw BadInput(
        fmt::format("cannot read {}: {}", faults::in_quotes(path), std::strerror(file ? EISDIR : errno)));
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return faults::within(path, [&] { return faults::entries_of_list(text); });
}

std::span<const Option> option_table() { return all_options; }

}  // namespace gnisim::command
