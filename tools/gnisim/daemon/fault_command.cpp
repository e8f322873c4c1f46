#include "tools/gnisim/daemon/fault_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/words.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {
namespace {

constexpr const char* purpose = R"(Changes the rules of a running job or daemon:
  gnisim fault add RULE    arm the rule, and print its id
  gnisim fault list        show the rules that stand, with their hits
  gnisim fault remove ID   take one away, and let go of what it holds
  gnisim fault clear       take all away)";

enum class Verb { add, list, remove, clear };
constexpr std::array<std::string_view, 4> verbs = {"add", "list", "remove", "clear"};
constexpr int list_version = 1;

void print_json(const std::vector<protocol::RuleListed>& rules) {
  using observe::Json;
  Json list = Json::array();
  for (const auto& rule : rules)
    list.push_back({{"id", raw(rule.id)},
                    {"rule", rule.text},
                    {"hits", rule.hits},
                    {"jobs", rule.jobs ? Json(*rule.jobs) : Json()}});
  fmt::print("{}\n", observe::dump({{"version", list_version}, {"rules", list}}, 2));
}

void print_table(const std::vector<protocol::RuleListed>& rules) {
  if (rules.empty()) return say("no rule stands");
  fmt::print("{:>4}  {:>8}  {:8}  {}\n", "ID", "HITS", "JOBS", "RULE");
  for (const auto& rule : rules) {
    std::string jobs = rule.jobs ? "" : "all";
    for (const JobId job : rule.jobs.value_or(std::vector<JobId>()))
      jobs += fmt::format("{}{}", jobs.empty() ? "" : ",", raw(job));
    fmt::print("{:>4}  {:>8}  {:8}  {}\n", raw(rule.id), rule.hits, jobs.empty() ? "-" : jobs,
               observe::printable(rule.text));
  }
}

}  // namespace

int fault(const Words& words) {
  ControlOptions options =
      parse_control_options("fault", purpose, takes_json | takes_job | takes_words, words);
  if (options.words.empty()) fail("fault needs add, list, remove or clear; see gnisim fault --help");
  const auto verb = static_cast<Verb>(faults::parse_choice(options.words[0], verbs, "fault command"));
  const Words rest(options.words.begin() + 1, options.words.end());
  if (rest.empty() && verb == Verb::add) fail("fault add needs a rule, as in gnisim fault add 'delay 5ms'");
  if (rest.empty() && verb == Verb::remove)
    fail("fault remove needs a rule's id, as gnisim fault list shows it");
  if (!rest.empty() && (verb == Verb::list || verb == Verb::clear))
    fail("fault {} takes no {}", options.words[0], faults::in_quotes(rest[0]));

  protocol::Client daemon = connect_to_daemon(options.daemon);
  switch (verb) {
    case Verb::add:
      fmt::print("{}\n",
                 daemon.ask(protocol::AddRule{fmt::format("{}", fmt::join(rest, " ")), options.job}).count);
      break;
    case Verb::list:
      (options.json ? print_json : print_table)(daemon.ask(protocol::ListRules{options.job}));
      break;
    case Verb::remove:
      for (const std::string& id : rest)
        daemon.ask(protocol::RemoveRule{static_cast<RuleId>(parse_id(id)), options.job});
      break;
    case Verb::clear: daemon.ask(protocol::ClearRules{options.job}); break;
  }
  return 0;
}

}  // namespace gnisim::command
