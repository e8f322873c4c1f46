#include "nic_sim/daemon/injection/rule_book.hpp"

#include <algorithm>

#include "nic_sim/daemon/log.hpp"

namespace gnisim::daemon {
namespace {

using Scope = RuleBook::Scope;

bool covers(const Scope& scope, LaunchId launch) { return scope.launch.value_or(launch) == launch; }
bool covers(const Scope& scope, LaunchId launch, JobId job) {
  return covers(scope, launch) && scope.job.value_or(job) == job;
}

// Whether a rule of `scope` acts on anything in `view`.
bool is_seen_from(const Scope& scope, const Scope& view) {
  return (!scope.launch || !view.launch || scope.launch == view.launch) &&
         (!scope.job || !view.job || scope.job == view.job);
}

std::shared_ptr<const faults::Rule> read_rule(const protocol::RuleText& text, Chip chip, uint64_t pes) {
  return faults::within(text.origin, [&] {
    auto rule = std::make_shared<faults::Rule>(faults::parse_rule(text.text));
    faults::check_rule(*rule, chip, static_cast<uint32_t>(pes));
    return rule;
  });
}

}  // namespace

RuleBook::RuleBook(const protocol::JobOptions& defaults)
    : default_chip_(defaults.chip.value_or(Chip::aries)) {
  check_room(defaults.rules.size(), {});
  for (const auto& text : defaults.rules) entries_[RuleId{++last_id_}] = {read_rule(text, default_chip_, 0)};
}

void RuleBook::check_room(size_t more, std::optional<LaunchId> launch) const {
  const auto standing = std::count_if(entries_.begin(), entries_.end(), [&](const auto& entry) {
    return is_seen_from(entry.second.scope, {launch});
  });
  if (static_cast<size_t>(standing) + more > faults::rules_max)
    refuse(Code::no_resource, "at most {} rules can stand at once; join some with lists such as nth=3,7-9",
           faults::rules_max);
}

void RuleBook::open_run(LaunchId launch, RunRules& run, const std::vector<protocol::RuleText>& own,
                        uint64_t pes) {
  check_room(own.size(), launch);
  std::vector<Entry> added;
  added.reserve(own.size());
  for (const auto& text : own) added.push_back({read_rule(text, run.chip, pes), {launch}});
  for (const auto& [id, entry] : entries_) {
    if (entry.scope.launch) continue;
    faults::check_rule(*entry.rule, run.chip, 0);
    run.add(id, entry.rule, false);
  }
  for (const Entry& entry : added) {
    const RuleId id{++last_id_};
    entries_[id] = entry;
    run.add(id, entry.rule, true);
  }
  runs_[launch] = {&run};
}

void RuleBook::close_run(LaunchId launch) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.scope.launch == launch; });
  for (const auto& [id, record] : runs_.at(launch).rules->records()) {
    if (const auto entry = entries_.find(id); entry != entries_.end())
      entry->second.past_hits += record.tally->hits;
  }
  runs_.erase(launch);
}

void RuleBook::add_job(LaunchId launch, JobId id, JobRules& job) {
  std::vector<RuleId> rules;
  for (const auto& [rule, entry] : entries_) {
    if (covers(entry.scope, launch, id)) rules.push_back(rule);
  }
  job.add(rules);
  runs_.at(launch).jobs[id] = &job;
}

Scope RuleBook::scope_of(std::optional<JobId> job) const {
  if (!job) return {};
  for (const auto& [launch, run] : runs_) {
    if (run.jobs.contains(*job)) return {launch, job};
  }
  refuse(Code::no_match, "there is no job {}; gnisim status lists them", raw(*job));
}

RuleId RuleBook::add(const protocol::RuleText& text, Scope scope) {
  check_room(1, scope.launch);
  Entry entry{runs_.empty() ? read_rule(text, default_chip_, 0) : nullptr, scope};
  const bool is_for_one = scope.launch || runs_.size() == 1;
  for (const auto& [launch, run] : runs_) {
    if (!covers(scope, launch)) continue;
    uint32_t pes = 0;
    for (const auto& [id, job] : run.jobs) {
      if (is_for_one && covers(scope, launch, id)) pes = std::max(pes, job->pes());
    }
    entry.rule = read_rule(text, run.rules->chip, pes);
    if (is_for_one && run.jobs.size() == 1)
      faults::check_nodes(*entry.rule, run.jobs.begin()->second->node_of_pe());
  }
  if (!entry.rule) refuse(Code::no_match, "the run has ended");
  const RuleId added{++last_id_};
  entries_[added] = entry;
  for (const auto& [launch, run] : runs_) {
    if (!covers(scope, launch)) continue;
    run.rules->add(added, entry.rule, is_for_one);
    for (const auto& [id, job] : run.jobs) {
      if (covers(scope, launch, id)) job->add({&added, 1});
    }
  }
  log(LogLevel::debug, "rule {} is added: {}", raw(added), faults::in_quotes(entry.rule->text));
  return added;
}

void RuleBook::remove(RuleId id, Scope scope) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || !is_seen_from(found->second.scope, scope))
    refuse(Code::no_match, "there is no rule {}; gnisim fault list shows those that stand", raw(id));
  if (!scope.job || found->second.scope.launch) entries_.erase(found);
  log(LogLevel::debug, "rule {} is removed", raw(id));
  for (const auto& [launch, run] : runs_) {
    for (const auto& [job_id, job] : run.jobs) {
      if (covers(scope, launch, job_id) || !entries_.contains(id)) job->remove(id);
    }
  }
}

void RuleBook::clear(Scope scope) {
  std::vector<RuleId> ended;
  for (const auto& [id, entry] : entries_) {
    if (is_seen_from(entry.scope, scope) && (!scope.job || entry.scope.launch)) ended.push_back(id);
  }
  for (const RuleId id : ended) entries_.erase(id);
  log(LogLevel::debug, "the rules are cleared");
  for (const auto& [launch, run] : runs_) {
    for (const auto& [id, job] : run.jobs) {
      if (covers(scope, launch, id)) job->clear();
      for (const RuleId gone : ended) {
        if (job->has(gone)) job->remove(gone);
      }
    }
  }
}

std::vector<protocol::RuleListed> RuleBook::list(Scope scope) const {
  std::vector<protocol::RuleListed> listed;
  for (const auto& [id, entry] : entries_) {
    protocol::RuleListed line{id, entry.rule->text, scope.job ? 0 : entry.past_hits, std::vector<JobId>()};
    for (const auto& [launch, run] : runs_) {
      if (!covers(scope, launch) || !covers(entry.scope, launch)) continue;
      line.hits += run.rules->records().at(id).tally->hits;
      for (const auto& [job_id, job] : run.jobs) {
        if (covers(scope, launch, job_id) && job->has(id)) line.jobs->push_back(job_id);
      }
    }
    if (scope.job && line.jobs->empty()) continue;
    if (!entry.scope.launch) line.jobs.reset();
    listed.push_back(std::move(line));
  }
  return listed;
}

}  // namespace gnisim::daemon
