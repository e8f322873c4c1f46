#include "nic_sim/daemon/rule_book.hpp"

#include <algorithm>

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/refuse.hpp"

namespace gnisim::daemon {
namespace {

using Scope = RuleBook::Scope;

bool covers(const Scope& scope, const Launch& launch) {
  return scope.launch.value_or(launch.id) == launch.id;
}
bool covers(const Scope& scope, const Job& job) {
  return scope.launch.value_or(job.launch()) == job.launch() && scope.job.value_or(job.id()) == job.id();
}

// Whether a rule of `scope` acts on anything in `view`.
bool is_seen_from(const Scope& scope, const Scope& view) {
  return (!scope.launch || !view.launch || scope.launch == view.launch) &&
         (!scope.job || !view.job || scope.job == view.job);
}

std::shared_ptr<const faults::Rule> read(const protocol::RuleText& text, Chip chip, uint64_t pes) {
  return faults::within(text.origin, [&] {
    auto rule = std::make_shared<faults::Rule>(faults::parse_rule(text.text));
    faults::check_rule(*rule, chip, static_cast<uint32_t>(pes));
    return rule;
  });
}

}  // namespace

RuleBook::RuleBook(const protocol::JobOptions& defaults, std::map<LaunchId, Launch>& launches)
    : launches_(launches), default_chip_(defaults.chip.value_or(Chip::aries)) {
  check_room(defaults.rules.size(), {});
  for (const auto& text : defaults.rules) entries_[RuleId{++last_id_}] = {read(text, default_chip_, 0)};
}

void RuleBook::check_room(size_t more, std::optional<LaunchId> launch) const {
  const auto standing = std::count_if(entries_.begin(), entries_.end(), [&](const auto& entry) {
    return is_seen_from(entry.second.scope, {launch});
  });
  if (static_cast<size_t>(standing) + more > faults::rules_max)
    refuse(Code::no_resource, "at most {} rules can stand at once; join some with lists such as nth=3,7-9",
           faults::rules_max);
}

void RuleBook::give(RuleId id, const Entry& entry, Launch& launch, bool is_own) {
  launch.run->rules[id] = {std::make_shared<faults::Tally>(faults::Tally{id, entry.rule}), is_own};
  if (entry.rule->is_random()) launch.run->tell_seed();
}

void RuleBook::open_launch(Launch& launch) {
  const Chip chip = launch.run->settings.chip;
  check_room(launch.request.options.rules.size(), launch.id);
  std::vector<Entry> own;
  for (const auto& text : launch.request.options.rules)
    own.push_back({read(text, chip, launch.pes()), {launch.id}});
  for (const auto& [id, entry] : entries_) {
    if (entry.scope.launch) continue;
    faults::check_rule(*entry.rule, chip, 0);
    give(id, entry, launch, false);
  }
  for (const Entry& entry : own) {
    const RuleId id{++last_id_};
    give(id, entries_[id] = entry, launch, true);
  }
}

void RuleBook::start_job(const Launch& launch, Job& job) const {
  std::vector<std::shared_ptr<faults::Tally>> tallies;
  for (const auto& [id, entry] : entries_) {
    if (covers(entry.scope, job)) tallies.push_back(launch.run->rules.at(id).tally);
  }
  job.rules().add(tallies);
}

void RuleBook::close_launch(const Launch& launch) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.scope.launch == launch.id; });
  for (const auto& [id, record] : launch.run->rules) {
    if (const auto entry = entries_.find(id); entry != entries_.end())
      entry->second.past_hits += record.tally->hits;
  }
}

Scope RuleBook::scope_of(std::optional<JobId> job) const {
  if (!job) return {};
  for (const auto& [id, launch] : launches_) {
    for (const auto& [group, running] : launch.jobs) {
      if (running->id() == job) return {id, job};
    }
  }
  refuse(Code::no_match, "there is no job {}; gnisim status lists them", raw(*job));
}

RuleId RuleBook::add(const protocol::RuleText& text, Scope scope) {
  check_room(1, scope.launch);
  Entry entry{launches_.empty() ? read(text, default_chip_, 0) : nullptr, scope};
  const bool is_for_one = scope.launch || launches_.size() == 1;
  for (const auto& [id, launch] : launches_) {
    if (!covers(scope, launch)) continue;
    uint64_t pes = 0;
    for (const auto& [group, job] : launch.jobs) {
      if (is_for_one && covers(scope, *job)) pes = std::max<uint64_t>(pes, job->members().size());
    }
    entry.rule = read(text, launch.run->settings.chip, pes);
  }
  if (!entry.rule) refuse(Code::no_match, "the run has ended");
  const RuleId added{++last_id_};
  entries_[added] = entry;
  for (auto& [id, launch] : launches_) {
    if (!covers(scope, launch)) continue;
    give(added, entry, launch, is_for_one);
    for (const auto& [group, job] : launch.jobs) {
      if (covers(scope, *job)) job->rules().add({launch.run->rules.at(added).tally});
    }
  }
  return added;
}

void RuleBook::remove(RuleId id, Scope scope) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || !is_seen_from(found->second.scope, scope))
    refuse(Code::no_match, "there is no rule {}; gnisim fault list shows those that stand", raw(id));
  if (!scope.job || found->second.scope.launch) entries_.erase(found);
  for (const auto& [launch_id, launch] : launches_) {
    for (const auto& [group, job] : launch.jobs) {
      if (covers(scope, *job) || !entries_.contains(id)) job->rules().remove(id);
    }
  }
  ++removals_;
}

void RuleBook::clear(Scope scope) {
  std::vector<RuleId> ended;
  for (const auto& [id, entry] : entries_) {
    if (is_seen_from(entry.scope, scope) && (!scope.job || entry.scope.launch)) ended.push_back(id);
  }
  for (const RuleId id : ended) entries_.erase(id);
  for (const auto& [id, launch] : launches_) {
    for (const auto& [group, job] : launch.jobs) {
      if (covers(scope, *job)) job->rules().clear();
      for (const RuleId gone : ended) {
        if (job->rules().has(gone)) job->rules().remove(gone);
      }
    }
  }
  ++removals_;
}

std::vector<protocol::RuleListed> RuleBook::list(Scope scope) const {
  std::vector<protocol::RuleListed> listed;
  for (const auto& [id, entry] : entries_) {
    protocol::RuleListed line{id, entry.rule->text, scope.job ? 0 : entry.past_hits, std::vector<JobId>()};
    for (const auto& [launch_id, launch] : launches_) {
      if (!covers(scope, launch) || !covers(entry.scope, launch)) continue;
      line.hits += launch.run->rules.at(id).tally->hits;
      for (const auto& [group, job] : launch.jobs) {
        if (covers(scope, *job) && job->rules().has(id)) line.jobs->push_back(job->id());
      }
    }
    if (scope.job && line.jobs->empty()) continue;
    if (!entry.scope.launch) line.jobs.reset();
    listed.push_back(std::move(line));
  }
  return listed;
}

}  // namespace gnisim::daemon
