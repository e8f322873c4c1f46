#include "tools/gnisim/explore/story.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string>
#include <vector>

#include "nic_sim/observe/words.hpp"

namespace gnisim::command {
namespace {

constexpr size_t rules_told = 8;

std::string effect_in_words(const faults::Rule& rule) {
  constexpr std::array held_parts = {"is held",
                                     "is held",
                                     "is held behind its local event",
                                     "has all but its last packet held",
                                     "has its middle packets held",
                                     "has all but its first packet held",
                                     "has its remote event held",
                                     "has its completion held"};
  if (rule.action != faults::Rule::Action::delay)
    return fmt::format("gets '{}'", faults::format_effect(rule));
  return fmt::format("{} for {}", held_parts.at(raw(rule.part.value_or(faults::Part::all))),
                     faults::format_time(rule.time));
}

// As in "halo.c:42: PE 0's put number 1 to PE 1 is held for 5ms".
std::string in_words(const faults::Rule& rule, const std::string& call) {
  constexpr size_t letters_max = 24;
  const std::string place = rule.place ? short_form_of_chain(rule.place->text()) : "in a library";
  std::string numbers = faults::format_numbers(rule.nth);
  if (numbers.size() > letters_max) numbers = numbers.substr(0, numbers.rfind(',', letters_max)) + ",...";
  if (rule.is_on_wake)
    return fmt::format("{}: PE {} stands still for {} at the end of its wait number {}{}", place,
                       rule.from.lowest(), faults::format_time(rule.time), numbers,
                       call.empty() ? "" : " in " + call);
  return fmt::format(
      "{}: PE {}'s {} number {}{} {}", place, rule.from.lowest(),
      rule.calls.empty() ? traffic_names.at(std::countr_zero(rule.traffic)) : rule.calls.front(), numbers,
      rule.to.is_all() ? "" : fmt::format(" to PE {}", rule.to.lowest()), effect_in_words(rule));
}

std::string in_words(const StoryStep& step) {
  if (step.target == no_pe)
    return fmt::format("PE {} comes back from {} at {}", raw(step.pe), step.call, step.place);
  return fmt::format("PE {} calls {} on PE {} at {}{}", raw(step.pe), step.call, raw(step.target), step.place,
                     step.is_on_same_memory ? ", on the same memory" : "");
}

}  // namespace

Words tell_story(const Rules& rules, const Trial& trial, const Signature& signature) {
  const std::vector<Episode>& story = trial.course.story;
  // A rule without an episode comes first, such as one that refuses a call.
  std::multimap<size_t, const faults::Rule*> by_episode;
  for (const faults::Rule& rule : rules) {
    const std::string text = faults::format_rule(rule);
    const auto found = std::find_if(story.begin(), story.end(),
                                    [&](const Episode& episode) { return episode.rule == text; });
    by_episode.emplace(found != story.end() ? found - story.begin() + 1 : 0, &rule);
  }
  Words lines;
  size_t told = 0;
  for (const auto& [number, rule] : by_episode) {
    if (told++ == rules_told) {
      lines.push_back(fmt::format("and {} more, which the scenario has",
                                  observe::counted(rules.size() - rules_told, "rule")));
      break;
    }
    const Episode episode = number != 0 ? story[number - 1] : Episode();
    lines.push_back(in_words(*rule, episode.held.call));
    for (const StoryStep& step : episode.meanwhile) lines.push_back("  meanwhile " + in_words(step));
  }
  if (rules.empty() && !story.empty() && story.back().rule.empty()) {
    for (const StoryStep& step : story.back().meanwhile) lines.push_back(in_words(step));
  }
  lines.push_back((lines.empty() ? "" : "then ") + signature.describe(trial));
  return lines;
}

}  // namespace gnisim::command
