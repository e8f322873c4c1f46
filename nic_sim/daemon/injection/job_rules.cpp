#include "nic_sim/daemon/injection/job_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <string>

namespace gnisim::daemon {
namespace {

// Operation ids are a process's own, and a PE may have several processes.
uint64_t job_wide_id(const Process& process, uint64_t operation) {
  return operation == 0 ? 0 : uint64_t{process.token} << 32 ^ operation;
}

std::string with_article(Traffic traffic) {
  if (traffic == Traffic::internal) return "an internal transfer";
  if (traffic == Traffic::amo) return "an AMO";
  if (traffic == Traffic::msgq || traffic == Traffic::dqueue)
    return fmt::format("a message on a {}", traffic_names.at(raw(traffic)));
  return fmt::format("a {}", traffic_names.at(raw(traffic)));
}

}  // namespace

JobRules::JobRules(Scheduler& scheduler, RunRules& run, std::vector<NicAddress> node_of_pe,
                   const InjectionSettings& settings)
    : traffic_(scheduler.traffic()),
      run_(run),
      is_explored_(settings.is_explored),
      injector_(run.chip, run.seed, std::move(node_of_pe)),
      arming_(traffic_, injector_, settings.arming) {
  if (settings.has_chaos) chaos_.emplace(run.seed, pes(), settings.is_simulated);
  traffic_.steering = this;
}

void JobRules::add(std::span<const RuleId> ids) {
  const Duration added = now();
  for (const RuleId id : ids) injector_.add(run_.records().at(id).tally, added);
  arming_.arm_all();
  bring_due_crashes();
}

void JobRules::bring_due_crashes() {
  for (const RuleId id : injector_.take_due_crashes(now())) {
    // Each host of the job has the rule, and only one may count it.
    if (!crash(id)) continue;
    ++run_.records().at(id).tally->hits;
    note_hit(id, {.from = injector_.victims_of(run_.rule(id)).front(), .to = no_pe, .posted = now()});
  }
  const auto next = injector_.next_crash();
  next_crash_ =
      next ? traffic_.loop.at(traffic_.clock.when(*next), [this] { bring_due_crashes(); }) : Timer();
}

bool JobRules::crash(RuleId id) {
  const std::vector<Pe> victims = injector_.victims_of(run_.rule(id));
  killed_.insert(victims.begin(), victims.end());
  return !victims.empty() && on_crash(run_.rule(id), victims);
}

void JobRules::note_hit(RuleId id, const faults::Subject& subject) {
  run_.note_hit(id, subject);
  traffic_.events.publish(event::RuleHit{subject, run_.rule(id).text});
}

void JobRules::remove(RuleId id) {
  injector_.remove(id);
  traffic_.holds.lift({&id, 1});
  arming_.arm_all();
}

void JobRules::clear() {
  traffic_.holds.lift(injector_.ids());
  injector_ = {run_.chip, run_.seed, node_of_pe()};
  arming_.arm_all();
}

void JobRules::follow_changes() {
  const std::set<Pe> changed = injector_.take_changes();
  if (changed.contains(no_pe)) return arming_.arm_all();
  for (const Pe pe : changed) arming_.arm(pe);
}

void JobRules::explain(const faults::Subject& subject, const faults::Fate& fate) const {
  for (const RuleId id : fate.rules) {
    const auto is_hold = [=](const faults::Fate::Hold& hold) { return hold.rule == id; };
    if (std::any_of(fate.holds.begin(), fate.holds.end(), is_hold)) continue;
    traffic_.notices.say_folded(
        fmt::format("PE {}: the rule {} hits {} of {} bytes{}", raw(subject.from),
                    faults::in_quotes(run_.rule(id).text), with_article(subject.traffic), subject.bytes,
                    subject.to == no_pe ? "" : fmt::format(" with PE {}", raw(subject.to))));
  }
}

void JobRules::record(const faults::Name& name, const faults::Subject& subject,
                      const faults::Fate& fate) const {
  std::set<RuleId> holders;
  for (const faults::Fate::Hold& hold : fate.holds) {
    if (hold.rule != RuleId{} && run_.rule(hold.rule).action == faults::Rule::Action::pause) continue;
    (hold.rule == RuleId{} ? run_.of_chaos : run_.of_rules).add(name, hold.rule, faults::effect_of(hold));
    holders.insert(hold.rule);
  }
  for (const RuleId id : fate.rules) {
    const uint32_t attempts = subject.attempt + fate.resends + (fate.resends == 0 || fate.error ? 1 : 0);
    if (!holders.contains(id)) run_.of_rules.add(name, id, faults::effect_of(run_.rule(id), fate, attempts));
  }
}

void JobRules::disturb(const faults::Subject& subject, faults::Fate& fate, bool with_chaos) {
  auto& [name, decided] = naming_.name(subject);
  if (with_chaos && subject.attempt == 0) {
    if (!decided) decided = chaos_->disturb(name, subject, subject.posted);
    if (const auto& hold = *decided) {
      fate.holds.push_back(*hold);
      traffic_.events.publish(event::RuleHit{subject, "chaos"});
    }
  }
  if (is_explored_) record(name, subject, fate);
}

Duration JobRules::pause(const Process& process, const Site* site, Duration others_sleep) {
  const faults::Subject subject{.from = process.pe, .to = no_pe, .site = site, .posted = now()};
  const faults::Name name = naming_.name_call("wake", subject);
  Duration all{};
  for (const faults::Tally* tally : injector_.pausers(subject)) {
    all = faults::sum(all, tally->rule->time);
    note_hit(tally->id, subject);
    if (is_explored_) run_.of_rules.add(name, tally->id, faults::effect_of(*tally->rule, {}, 1));
  }
  follow_changes();
  // No rule could name a wait that has no place in the program.
  const bool is_chaotic = chaos_ && site != nullptr && !site->chain.empty();
  const Duration time = is_chaotic ? chaos_->pause(name, subject.posted, others_sleep) : Duration{};
  if (time == Duration{}) return all;
  traffic_.events.publish(event::RuleHit{subject, "chaos"});
  if (is_explored_)
    run_.of_chaos.add(name, {}, {.action = faults::Rule::Action::pause, .time = time, .is_on_wake = true});
  return faults::sum(all, time);
}

faults::Fate JobRules::decide(Process& process, const faults::Subject& posted) {
  const bool with_chaos = arming_.follows_another(process.pe) && chaos_;
  if (injector_.empty() && !with_chaos) return {};
  faults::Subject subject = posted;
  subject.operation = job_wide_id(process, subject.operation);
  faults::Fate fate = injector_.decide(subject);
  follow_changes();
  for (const RuleId id : fate.rules) note_hit(id, subject);
  if (with_chaos || is_explored_) disturb(subject, fate, with_chaos);
  if (fate.pause != Duration{})
    process.page().paused_until_ns = stamp_of(traffic_.clock.when(faults::sum(subject.posted, fate.pause)));
  if (fate.killer) {
    traffic_.notices.say(
        fmt::format("PE {} is killed by the rule {}", raw(process.pe), faults::in_quotes(fate.killer->text)));
    killed_.insert(process.pe);
    process.kill();
  } else if (traffic_.explains) {
    explain(subject, fate);
  }
  for (const RuleId id : fate.crashes) {
    crash(id);
    if (process.is_killed) fate.killer = run_.records().at(id).tally->rule;
  }
  return fate;
}

void JobRules::retire(const Process& process, uint64_t operation) {
  injector_.retire(process.pe, job_wide_id(process, operation));
  naming_.retire(job_wide_id(process, operation));
  follow_changes();
}

const faults::Tally* JobRules::refusal(const Process& process, std::string_view call, faults::Subject subject,
                                       SiteId site) {
  subject.from = process.pe;
  subject.site = process.site(site).get();
  subject.posted = now();
  const faults::Tally* refuser = injector_.refusal(call, subject);
  follow_changes();
  if (refuser != nullptr) note_hit(refuser->id, subject);
  traffic_.events.publish(event::Called{call, subject});
  if (is_explored_) {
    const faults::Name name = naming_.name_call(call, subject);
    if (refuser != nullptr) {
      faults::Rule effect = faults::effect_of(*refuser->rule, {}, 1);
      effect.calls = faults::parse_calls(call);
      run_.of_rules.add(name, refuser->id, effect);
    }
  }
  return refuser;
}

Duration JobRules::share(RuleId id, uint64_t bytes) {
  if (injector_.take_crash(id)) crash(id);
  const Duration time = injector_.share(id, bytes, now());
  follow_changes();
  return time;
}

}  // namespace gnisim::daemon
