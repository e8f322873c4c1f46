#include "tools/command/options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::command {
namespace {

constexpr const char* rule_help = R"(A rule is ACTION [VALUE] [KEY=VALUE ...]:
  delay TIME                  the transfer lands and completes that much later
  error [status=NAME]         it fails, and moves no data
  from=, to=                  PEs, as in 2, 0-3 or 1,4-6
  op=                         put, get, amo, smsg, datagram, cqwrite, ce or internal
  engine=, size=              fma or bte; bytes, as in 8 or 4KiB-1MiB
  nth=, every=                of each initiator's matching operations, from 1
For example:  --fault 'error op=put from=0 nth=3')";

// Calls `read` for each use of the option, and names the option in what it throws.
template <class Read>
void add_option(CLI::App& app, const std::string& name, const std::string& value, const std::string& help,
                Read read) {
  const auto read_all = [name, read](const Words& texts) {
    try {
      for (const std::string& text : texts) read(text);
    } catch (const faults::BadInput& error) {
      fail("{}: {}", name, error.what());
    }
    return true;
  };
  app.add_option(name, CLI::callback_t(read_all), help)
      ->type_name(value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

protocol::Limit parse_limit(std::string_view text) {
  std::vector<std::string_view> names;
  names.reserve(resources.size());
  for (const ResourceInfo& resource : resources) names.push_back(resource.name);
  const auto parts = faults::split(text, '=');
  const auto resource = static_cast<Resource>(faults::parse_choice(parts[0], names, "limit"));
  if (parts.size() != 2) throw faults::BadInput(faults::quoted(text) + " is not NAME=VALUE, as in mdd=64");
  return {resource,
          resource == Resource::registered ? faults::parse_size(parts[1]) : faults::parse_count(parts[1])};
}

void add_job_options(CLI::App& app, protocol::JobOptions& job) {
  add_option(app, "-N", "PES", "PEs on each simulated node; 1 unless given",
             [&](const std::string& text) { job.pes_per_node = parse_pe_count("-N", text); });
  add_option(app, "--chip", "aries|gemini", "The NIC to model; aries unless given",
             [&](const std::string& text) {
               constexpr std::array names = {name_of(Chip::gemini), name_of(Chip::aries)};
               job.chip = static_cast<Chip>(faults::parse_choice(text, names, "chip"));
             });
  add_option(app, "--fault", "RULE", "Inject a fault; may be repeated",
             [&](const std::string& text) { job.rules.push_back(faults::parse_rule(text).text); });
  add_option(app, "--limit", "NAME=VALUE", "Shrink the NIC's mdd, fma, cq, ce or registered; may be repeated",
             [&](const std::string& text) { job.limits.push_back(parse_limit(text)); });
  add_option(app, "--protection-domain", "NAME",
             "Share credentials with the daemon's other jobs that give this name",
             [&](const std::string& text) { job.protection_domain = text; });
  app.add_flag_callback(
      "--no-bypass", [&] { job.no_bypass = true; }, "Send every transaction through the daemon");
  app.add_flag_callback(
      "--explain", [&] { job.explain = true; }, "Say why each refused call or failed transfer went wrong");
  app.footer(rule_help);
}

void add_run_options(CLI::App& app, RunOptions& run) {
  add_option(app, "-n", "PES", "How many PEs. Without it the command runs once, and may be an MPI launcher",
             [&](const std::string& text) { run.pes = parse_pe_count("-n", text); });
  add_job_options(app, run.job);
  add_option(app, "--daemon", "NAME", "Run on that standing daemon",
             [&](const std::string& text) { run.daemon = text; });
  add_option(app, "--mpi", "openmpi|mpich|none",
             "Whose launcher starts the PEs, where the program does not show it",
             [&](const std::string& text) { run.mpi = parse_mpi_kind(text); });
  add_option(app, "--timeout", "TIME", "End the job after this long, with status 124",
             [&](const std::string& text) { run.timeout = faults::parse_duration(text); });
  app.add_flag_callback(
      "--tag-output", [&] { run.tag_output = true; }, "Start each line of output with its PE");
}

// Returns the words from the first that is no option. They never pass through the parser, so they stay as
// typed.
Words parse(CLI::App& app, const Words& words) {
  std::vector<std::string> spellings;
  for (const CLI::Option* option : app.get_options()) spellings.push_back(option->get_name());
  auto next = words.begin();
  for (; next != words.end() && next->size() > 1 && next->starts_with('-') && *next != "--"; ++next) {
    const std::string name = next->starts_with("--") ? next->substr(0, next->find('=')) : next->substr(0, 2);
    const CLI::Option* option = app.get_option_no_throw(name);
    if (option == nullptr) {
      faults::parse_choice(*next, std::vector<std::string_view>(spellings.begin(), spellings.end()),
                           "option");
      fail("unknown option {}; mind the capitals", faults::quoted(*next));
    }
    if (option->get_items_expected_min() != 0 && name == *next && ++next == words.end())
      fail("{} needs a value: {}", name, option->get_type_name());
  }
  try {
    Words backwards(std::make_reverse_iterator(next), words.rend());
    app.parse(backwards);
  } catch (const CLI::CallForHelp& help) {
    std::exit(app.exit(help));
  }
  return {next != words.end() && *next == "--" ? next + 1 : next, words.end()};
}

void parse_options_only(CLI::App& app, const Words& words) {
  if (const Words rest = parse(app, words); !rest.empty())
    fail("{} is not an option; see {} --help", faults::quoted(rest[0]), app.get_name());
}

// As a shell would, but without running or expanding anything.
Words split_words(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool is_blank = quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (!is_blank && !in_word) words.emplace_back();
    in_word = !is_blank;
    if (letter == '\\' && quote != '\'' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (in_word) {
      words.back() += letter;
    }
  }
  if (quote != 0) fail("a quotation mark is never closed");
  return words;
}

}  // namespace

uint32_t parse_pe_count(const std::string& option, const std::string& text) {
  const uint64_t count = faults::parse_count(text);
  if (count == 0 || count > pes_max)
    fail("{}: {} is not a number of PEs from 1 to {}", option, count, pes_max);
  return static_cast<uint32_t>(count);
}

MpiKind parse_mpi_kind(std::string_view text) {
  constexpr std::array<std::string_view, 3> names = {"none", "openmpi", "mpich"};
  return static_cast<MpiKind>(faults::parse_choice(text, names, "MPI"));
}

RunOptions options_from_environment() {
  RunOptions options;
  const char* text = getenv(protocol::options_variable);
  if (text == nullptr) return options;
  try {
    CLI::App app("", "gnisim run");
    app.set_help_flag();
    add_run_options(app, options);
    parse_options_only(app, split_words(text));
  } catch (const std::exception& error) {
    fail("{}: {}", protocol::options_variable, error.what());
  }
  return options;
}

RunOptions parse_run_options(const Words& words) {
  RunOptions options = options_from_environment();
  CLI::App app(
      "Runs a job:  gnisim run -n PES [OPTIONS] [--] PROGRAM [ARGUMENTS]\nGNISIM_OPTIONS may hold options "
      "too.",
      "gnisim run");
  add_run_options(app, options);
  options.program = parse(app, words);
  if (options.program.empty()) fail("there is no program to run; write gnisim run -n 4 ./app");
  return options;
}

DaemonOptions parse_daemon_options(const Words& words) {
  DaemonOptions options;
  CLI::App app("Keeps a simulated machine up, in the foreground. Its options hold for all its jobs.",
               "gnisim daemon");
  add_option(app, "--name", "NAME", "What --daemon calls it; 'default' unless given",
             [&](const std::string& text) { options.name = text; });
  add_job_options(app, options.job);
  parse_options_only(app, words);
  for (const std::string& rule : options.job.rules)
    faults::check_rule(faults::parse_rule(rule), options.job.chip.value_or(Chip::aries), 0);
  return options;
}

ControlOptions parse_control_options(const std::string& command, const std::string& purpose, bool has_json,
                                     const Words& words) {
  ControlOptions options;
  CLI::App app(purpose, "gnisim " + command);
  add_option(app, "--daemon", "NAME", "Which daemon, if you have several",
             [&](const std::string& text) { options.daemon = text; });
  if (has_json) app.add_flag("--json", options.json, "Print JSON");
  parse_options_only(app, words);
  return options;
}

}  // namespace gnisim::command
