#include "tools/gnisim/options/options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/protocol/environment.hpp"
#include "tools/gnisim/options/scenario.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

constexpr const char* key_help = R"(  from=, to=                  PEs, as in 2, 0-3 or 1,4-6
  node=, from-node=, to-node= nodes, at either end or at that one
  op=                         put, get, amo, smsg, msgq, dqueue, datagram, cqwrite, ce or internal
  engine=, size=              fma or bte; bytes, as in 8 or 4KiB-1MiB
  at=                         under FUNCTION, or from FILE:LINE
  nth=, every=, p=            of each initiator's matching operations, from 1
  after=, for=                a window of time
  attempts=                   how many of a library's tries are hit, or all
  expect=                     the hits, as in 1 or 1-, without which the run fails
For example:  'error op=put from=0 nth=3')";

std::string rule_help() {
  constexpr std::array value_names = {"", " TIME", " RATE"};
  std::string help = "A rule is ACTION [VALUE] [KEY=VALUE ...]:\n";
  for (const faults::Rule::ActionInfo& action : faults::Rule::actions) {
    const std::string usage =
        fmt::format("{}{} {}", action.name, value_names.at(raw(action.value)), action.own_keys);
    help += fmt::format("  {:27} {}\n", usage, action.help);
  }
  return help + key_help;
}

// Calls `read` for each use of the option, and names the option in what it throws.
template <class Read>
void add_option(CLI::App& app, const std::string& name, const std::string& value, const std::string& help,
                Read read) {
  const auto read_all = [name, read](const Words& texts) {
    try {
      for (const std::string& text : texts) read(text);
    } catch (const faults::BadInput& error) {
      // A scenario's mistakes begin with the file and the line, where editors look for them.
      fail("{}{}", name == "--scenario" ? "" : name.substr(0, name.find(',')) + ": ", error.what());
    }
    return true;
  };
  app.add_option(name, CLI::callback_t(read_all), help)
      ->type_name(value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_options(CLI::App& app, Option::Scope scope, RunOptions& run) {
  // Options are read in this order, so the command line overrides a scenario.
  add_option(app, "--scenario", "FILE.toml", "Take rules and any of these options from a file",
             [&run, scope](const std::string& path) { read_scenario_file(path, scope, run); });
  for (const Option& option : option_table()) {
    if (!option.is_for(scope)) continue;
    const std::string flags = option.letter.empty() ? fmt::format("--{}", option.name)
                                                    : fmt::format("-{},--{}", option.letter, option.name);
    if (option.is_switch()) {
      app.add_flag_function(
          flags, [&](int64_t count) { option.give(run, {count > 0 ? "true" : "false"}); },
          std::string(option.help));
    } else {
      add_option(app, flags, std::string(option.value), std::string(option.help),
                 [&](const std::string& text) { option.give(run, {text}); });
    }
  }
  app.footer(rule_help());
}

bool is_rest_of_rule(const std::string& word) {
  return !word.empty() && !word.starts_with('-') && !word.starts_with('.') && !word.starts_with('/') &&
         (std::isdigit(static_cast<unsigned char>(word[0])) != 0 || word.find('=') != std::string::npos) &&
         !find_program(word);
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
      fail("unknown option {}; mind the capitals", faults::in_quotes(*next));
    }
    if (*next == "-np") fail("the option is -n, as in -n 4");
    if (option->get_items_expected_min() != 0 && name == *next && ++next == words.end())
      fail("{} needs a value: {}", name, option->get_type_name());
    if (name == "--fault" && next + 1 != words.end() && is_rest_of_rule(next[1]))
      fail("a rule is one word; quote it, as in --fault 'delay 1ms from=0'");
  }
  try {
    Words backwards(std::make_reverse_iterator(next), words.rend());
    app.parse(backwards);
  } catch (const CLI::CallForHelp& help) {
    std::exit(app.exit(help));
  }
  if (app.get_option_no_throw("--real-time") != nullptr && app.count("--real-time") != 0 &&
      app.count("--deterministic") != 0)
    fail("a run is either --deterministic or in --real-time; leave one out");
  return {next != words.end() && *next == "--" ? next + 1 : next, words.end()};
}

void parse_options_only(CLI::App& app, const Words& words) {
  if (const Words rest = parse(app, words); !rest.empty())
    fail("{} is not an option; {}see {} --help", faults::in_quotes(rest[0]),
         app.get_name() != "gnisim run" && app.get_option_no_throw("--daemon") != nullptr
             ? "a daemon's name goes after --daemon; "
             : "",
         app.get_name());
}

// Splits text into words as a shell would, but without running or expanding anything.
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

RunOptions options_from_environment() {
  RunOptions options;
  const char* text = getenv(protocol::options_variable);
  if (text == nullptr) return options;
  try {
    CLI::App app("", "gnisim run");
    app.set_help_flag();
    add_options(app, Option::Scope::run, options);
    parse_options_only(app, split_words(text));
  } catch (const std::exception& error) {
    fail("{}: {}", protocol::options_variable, error.what());
  }
  return options;
}

namespace {

RunOptions parse_job_command(const std::string& command, const std::string& purpose, Option::Scope scope,
                             const Words& words) {
  RunOptions options = options_from_environment();
  CLI::App app(
      fmt::format(
          "{}:  gnisim {} -n PES [OPTIONS] [--] PROGRAM [ARGUMENTS]\nGNISIM_OPTIONS may hold options too.",
          purpose, command),
      "gnisim " + command);
  add_options(app, scope, options);
  options.program = parse(app, words);
  if (options.program.empty()) fail("there is no program to run; write gnisim {} -n 4 ./app", command);
  return options;
}

}  // namespace

RunOptions parse_run_options(const Words& words) {
  return parse_job_command("run", "Runs a job", Option::Scope::run, words);
}

Words translate_options(const std::string& launcher, const Words& words, const Translate& translate) {
  CLI::App app;
  RunOptions unused;
  add_options(app, Option::Scope::run, unused);
  Words translated;
  auto next = words.begin();
  while (next != words.end() && next->starts_with('-') && *next != "--") {
    const std::string& flag = *next++;
    const auto take_value = [&] {
      if (next == words.end()) fail("{}: {} needs a value", launcher, flag);
      return *next++;
    };
    if (const auto ours = translate(flag, take_value)) {
      translated.insert(translated.end(), ours->begin(), ours->end());
      continue;
    }
    translated.push_back(flag);
    if (const CLI::Option* option = app.get_option_no_throw(flag);
        option != nullptr && option->get_items_expected_min() != 0)
      translated.push_back(take_value());
  }
  translated.insert(translated.end(), next, words.end());
  return translated;
}

RunOptions parse_explore_options(const Words& words) {
  return parse_job_command(
      "explore", "Tries orders of PEs and packets until a program fails or hangs, and shrinks the failure",
      Option::Scope::explore, words);
}

RunOptions parse_sweep_options(const Words& words) {
  return parse_job_command("sweep", "Fails each call site in each way, and tells how the program takes it",
                           Option::Scope::sweep, words);
}

DaemonOptions parse_daemon_options(const Words& words) {
  DaemonOptions options;
  CLI::App app("Keeps a simulated machine up, in the foreground. Its options hold for all its jobs.",
               "gnisim daemon");
  add_option(app, "--name", "NAME", "What --daemon calls it; 'default' unless given",
             [&](const std::string& text) { options.name = text; });
  RunOptions all;
  add_options(app, Option::Scope::job, all);
  parse_options_only(app, words);
  options.job = all.job;
  for (const auto& rule : options.job.rules)
    faults::within(rule.origin, [&] {
      faults::check_rule(faults::parse_rule(rule.text), options.job.chip.value_or(Chip::aries), 0);
    });
  return options;
}

ControlOptions parse_control_options(const std::string& command, const std::string& purpose, unsigned takes,
                                     Words words) {
  ControlOptions options;
  CLI::App app(purpose, "gnisim " + command);
  if ((takes & takes_output) == 0)
    add_option(app, "--daemon", "NAME", "Which daemon, if you have several",
               [&](const std::string& text) { options.daemon = text; });
  if ((takes & takes_json) != 0)
    app.add_flag_callback(
        "--json", [&] { options.json = true; }, "Print JSON");
  if ((takes & takes_job) != 0) {
    add_option(app, "--job", "ID", "Only this job of the daemon",
               [&](const std::string& text) { options.job = static_cast<JobId>(parse_id(text)); });
  }
  if ((takes & takes_brief) != 0)
    app.add_flag_callback(
        "--brief", [&] { options.is_brief = true; },
        "Take no stacks, and so do not stop the PEs for a moment");
  if (command == "status")
    app.add_flag_callback(
        "--list", [&] { options.lists_daemons = true; }, "Print only the names of your daemons");
  if ((takes & takes_output) != 0)
    add_option(app, "-o,--output", "FILE.html",
               "The page to write; a free name like the trace's unless given",
               [&](const std::string& text) { options.output = text; });
  if ((takes & takes_pace) != 0) {
    add_option(app, "--interval", "TIME", "Between two views; 1s unless given",
               [&](const std::string& text) { options.interval = faults::parse_duration(text); });
    add_option(app, "--count", "K", "End after this many views",
               [&](const std::string& text) { options.count = faults::parse_count(text); });
  }
  if (command == "fault") app.footer(rule_help());
  if ((takes & takes_words) == 0) parse_options_only(app, std::exchange(words, {}));
  for (; !(words = parse(app, words)).empty(); words.erase(words.begin()))
    options.words.push_back(words.front());
  return options;
}

}  // namespace gnisim::command
