#include "nic_sim/daemon/injection/run_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "nic_sim/observe/words.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {
namespace {

std::string in_words(const faults::NumberSet& numbers) {
  std::string text;
  for (const auto& [first, last] : numbers.spans()) {
    text += text.empty() ? "" : " or ";
    text += first == last ? std::to_string(first)
                          : (last == unlimited ? fmt::format("at least {}", first)
                                               : fmt::format("{} to {}", first, last));
  }
  return text;
}

std::string why_unused(const faults::Tally& tally) {
  if (tally.rule->every > 1 && tally.matches >= tally.rule->nth.highest())
    return ": no operation satisfies both nth= and every=";
  if (tally.matches != 0) return fmt::format(": {} operations fitted it, but none was picked", tally.matches);
  if (!tally.rule->place) return "";
  return tally.rule->place->needs_debug_information()
             ? "; at= needs a program built with -g, and the line of a call"
             : "; at= needs the program's symbols, and -g for a function that was inlined";
}

}  // namespace

void RunRules::add(RuleId id, std::shared_ptr<const faults::Rule> rule, bool is_own) {
  if (rule->is_random()) tell_seed();
  records_[id] = {std::make_shared<faults::Tally>(faults::Tally{id, std::move(rule)}), is_own};
}

void RunRules::note_hit(RuleId id, const faults::Subject& subject) {
  constexpr size_t places_max = 4;
  if (subject.site == nullptr) return;
  auto& places = records_.at(id).places;
  const Site& site = *subject.site;
  if (std::any_of(places.begin(), places.end(),
                  [&](const auto& known) { return known.first == site.number; }))
    return;
  if (places.size() == places_max) places.pop_back();
  places.emplace_back(site.number,
                      fmt::format("  on PE {}, in {}{}", raw(subject.from),
                                  site.call.empty() ? "a wait" : site.call, where_in(site.callers)));
}

void RunRules::tell_of_hits() {
  constexpr size_t rules_told_max = 10;
  if (has_told_of_hits_) return;
  size_t rules = 0;
  for (const auto& [id, record] : records_) {
    if (record.tally->hits == 0 || ++rules > rules_told_max) continue;
    notices_.say(fmt::format("before that, the rule {} had {}{}", faults::in_quotes(record.tally->rule->text),
                             observe::counted(record.tally->hits, "hit"), record.places.empty() ? "" : ":"));
    for (const auto& [site, line] : record.places) notices_.say(observe::printable(line));
  }
  if (rules > rules_told_max)
    notices_.say(fmt::format("and {} had hits", observe::counted(rules - rules_told_max, "more rule")));
  has_told_of_hits_ = rules != 0;
}

void RunRules::tell_seed() {
  if (!is_seed_given_ && !std::exchange(has_told_seed_, true))
    notices_.say(fmt::format("the seed is {0}; repeat this run with --seed {0}", seed));
}

void RunRules::judge(protocol::Judgement& judgement) {
  for (const auto& [id, record] : records_) {
    const faults::Tally& tally = *record.tally;
    const auto& expected = tally.rule->expected_hits;
    const std::string rule = faults::in_quotes(tally.rule->text);
    if (expected && !expected->contains(tally.hits)) {
      const std::string hits = ' ' + in_words(*expected);
      judgement.lines.push_back(fmt::format("the rule {} expected{} hit{} and had {}{}", rule, hits,
                                            hits.ends_with(" 1") ? "" : "s", tally.hits,
                                            tally.hits == 0 ? why_unused(tally) : ""));
      judgement.status = protocol::unmet_expectation_status;
    } else if (!expected && record.is_own && tally.hits == 0) {
      judgement.lines.push_back(
          fmt::format("warning: the rule {} matched nothing{}", rule, why_unused(tally)));
    }
  }
  judgement.course.of_chaos = of_chaos.rules();
  judgement.course.of_rules = of_rules.rules();
}

}  // namespace gnisim::daemon
