#include "nic_sim/daemon/job_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/process.hpp"

namespace gnisim::daemon {
namespace {

// A process is armed this long before a window opens, since the timer may be late.
constexpr std::chrono::milliseconds arming_lead{20};
constexpr std::chrono::seconds counting_time{15};

// Operation ids are a process's own, and a PE may have several processes.
uint64_t job_wide_id(const Process& process, uint64_t operation) {
  return operation == 0 ? 0 : uint64_t{process.token} << 32 ^ operation;
}

std::string with_article(Traffic traffic) {
  if (traffic == Traffic::internal) return "an internal transfer";
  if (traffic == Traffic::amo) return "an AMO";
  return fmt::format("a {}", traffic_names.at(raw(traffic)));
}

}  // namespace

JobRules::JobRules(Job& job, Timers timers)
    : job_(job),
      run_(job.run()),
      timers_(std::move(timers)),
      injector_(run_.settings.chip, run_.settings.seed) {
  if (run_.settings.chaos) chaos_.emplace(run_.settings.seed, run_.settings.is_explored ? run_.crowding : 1);
}

void JobRules::add(const std::vector<std::shared_ptr<faults::Tally>>& tallies) {
  const Duration now = run_.clock.now();
  for (const auto& tally : tallies) injector_.add(tally, now);
  arm_all();
}

void JobRules::remove(RuleId id) {
  injector_.remove(id);
  arm_all();
}

void JobRules::clear() {
  injector_ = {run_.settings.chip, run_.settings.seed};
  arm_all();
}

void JobRules::arm(const Process& process) const {
  const auto now = Clock::now();
  const auto& node_of_pe = job_.info().node_of_pe;
  const faults::Arming arming = injector_.arming(process.pe, static_cast<uint32_t>(node_of_pe.size()),
                                                 run_.clock.read(now), run_.clock.read(now + arming_lead));
  const Settings& settings = run_.settings;
  const bool follows_all = settings.chaos || settings.is_observed() || (settings.is_explored && !empty());
  const bool sees_all = settings.no_bypass || settings.timing || follows_all;
  const bool has_last_words = !run_.rules.empty() || settings.is_observed() || job_.hosts() != nullptr;

  // Nodes of other jobs stay armed: no PE number tells them apart.
  std::array<uint64_t, nic_addresses_max / 64> targets{};
  targets.fill(~uint64_t{0});
  const auto bit_of = [](NicAddress node) { return uint64_t{1} << raw(node) % 64; };
  if (!sees_all) {
    for (const auto& nic : job_.nics()) targets.at(raw(nic->address()) / 64) &= ~bit_of(nic->address());
    for (size_t pe = 0; pe < node_of_pe.size(); ++pe)
      targets.at(raw(node_of_pe[pe]) / 64) |= arming.targets[pe] ? bit_of(node_of_pe[pe]) : 0;
  }
  uint32_t refusals = 0;
  for (const std::string_view call : arming.calls) refusals |= refusal_bit(call);

  ProcessPage& page = process.page();
  page.wanted = (!empty() || settings.check ? ProcessPage::retirements : 0U) |
                (arming.needs_stacks || follows_all ? ProcessPage::sites : 0U) |
                (arming.may_kill || settings.is_in_lockstep ? ProcessPage::lockstep : 0U) |
                (!run_.has_launcher && has_last_words ? ProcessPage::farewell : 0U) |
                (!empty() || settings.timing || follows_all ? ProcessPage::times : 0U);
  page.refusals = refusals;
  for (size_t word = 0; word < targets.size(); ++word)
    page.armed_targets[word].store(targets[word], std::memory_order_relaxed);
  page.armed_traffic =
      (sees_all ? all_traffic : arming.traffic) | (now < counts_until_ ? counted_traffic : 0);
}

void JobRules::start_counting() {
  counts_until_ = Clock::now() + counting_time;
  arm_all();
}

void JobRules::arm_all() {
  // First, so that no change falls between the arming and the timer.
  const auto now = Clock::now();
  const Duration lead = run_.clock.read(run_.clock.origin + arming_lead);
  const auto next = injector_.next_change(run_.clock.read(now), lead);
  for (const Job::Member& member : job_.members()) {
    for (const Process* process : member.processes) arm(*process);
  }
  window_timer_ = std::make_shared<JobRules*>(this);
  const auto change = std::min(next ? run_.clock.host(*next + Duration(2)) : never,
                               counts_until_ > now ? counts_until_ : never);
  if (change == never) return;
  timers_(change - now, [timer = std::weak_ptr(window_timer_)] {
    if (const auto rules = timer.lock()) (*rules)->arm_all();
  });
}

void JobRules::follow_changes() {
  const std::set<Pe> changed = injector_.take_changes();
  if (changed.contains(no_pe)) return arm_all();
  for (const Pe pe : changed) {
    for (const Process* process : job_.members()[raw(pe)].processes) arm(*process);
  }
}

void JobRules::complete(faults::Subject& subject, const Process& process, SiteId site,
                        Clock::time_point posted) const {
  subject.from = process.pe;
  subject.operation = job_wide_id(process, subject.operation);
  subject.site = process.site(site).get();
  subject.posted = run_.clock.read(posted);
}

void JobRules::explain(const faults::Subject& subject, const faults::Fate& fate) const {
  for (const RuleId id : fate.rules) {
    const auto is_hold = [=](const faults::Fate::Hold& hold) { return hold.rule == id; };
    if (std::any_of(fate.holds.begin(), fate.holds.end(), is_hold)) continue;
    run_.notices.say_folded(
        fmt::format("PE {}: the rule {} hits {} of {} bytes{}", raw(subject.from),
                    faults::in_quotes(run_.rules.at(id).tally->rule->text), with_article(subject.traffic),
                    subject.bytes, subject.to == no_pe ? "" : fmt::format(" with PE {}", raw(subject.to))));
  }
}

void JobRules::record(const faults::Name& name, const faults::Subject& subject,
                      const faults::Fate& fate) const {
  std::set<RuleId> holders;
  for (const faults::Fate::Hold& hold : fate.holds) {
    run_.record_disturbance(std::to_string(raw(hold.rule)) + name.keys(), faults::pin(name, hold));
    holders.insert(hold.rule);
  }
  for (const RuleId id : fate.rules) {
    const uint32_t attempts = subject.attempt + fate.resends + (fate.resends == 0 || fate.error ? 1 : 0);
    if (!holders.contains(id))
      run_.record_disturbance(std::to_string(raw(id)) + name.keys(),
                              faults::pin(name, *run_.rules.at(id).tally->rule, fate, attempts));
  }
}

void JobRules::disturb(const faults::Subject& subject, faults::Fate& fate) {
  const faults::Name name = naming_.name(subject);
  if (auto hold =
          chaos_ ? chaos_->disturb(name, subject, run_.clock.stretched(subject.posted)) : std::nullopt) {
    hold->time = std::chrono::ceil<Duration>(hold->time / run_.clock.scale);
    fate.holds.push_back(*hold);
    job_.observers().note_hit(subject, "chaos");
  }
  if (run_.settings.is_explored) record(name, subject, fate);
}

faults::Fate JobRules::decide(Process& process, faults::Subject subject, SiteId site,
                              Clock::time_point posted) {
  if (empty()) return {};
  complete(subject, process, site, posted);
  faults::Fate fate = injector_.decide(subject);
  follow_changes();
  for (const RuleId id : fate.rules) job_.observers().note_hit(subject, run_.rules.at(id).tally->rule->text);
  for (const faults::Fate::Hold& hold : fate.holds) {
    const faults::Rule* stall =
        job_.hosts() != nullptr ? rule_of(hold, faults::Rule::Action::stall) : nullptr;
    if (stall != nullptr && hold.time == stall->time)
      job_.hosts()->tell_others(protocol::ShareRules{{hold.rule}});
  }
  if (chaos_ || run_.settings.is_explored) disturb(subject, fate);
  if (fate.killer) {
    run_.notices.say(
        fmt::format("PE {} is killed by the rule {}", raw(process.pe), faults::in_quotes(fate.killer->text)));
    process.kill();
  } else if (run_.settings.explain) {
    explain(subject, fate);
  }
  return fate;
}

const faults::Tally* JobRules::refusal(const Process& process, std::string_view call, faults::Subject subject,
                                       SiteId site) {
  complete(subject, process, site, Clock::now());
  const faults::Tally* refuser = injector_.refusal(call, subject);
  follow_changes();
  if (refuser != nullptr) job_.observers().note_hit(subject, refuser->rule->text);
  if (run_.settings.is_explored) {
    const faults::Name name = naming_.name_call(call, subject);
    if (refuser != nullptr)
      run_.record_disturbance(std::string(call) + name.keys(), faults::pin(name, *refuser->rule, {}, 1));
  }
  return refuser;
}

const faults::Rule* JobRules::rule_of(const faults::Fate::Hold& hold, faults::Rule::Action action) const {
  const faults::Rule* rule = hold.rule != RuleId{} ? run_.rules.at(hold.rule).tally->rule.get() : nullptr;
  return rule != nullptr && rule->action == action ? rule : nullptr;
}

void JobRules::settle_rates(faults::Fate& fate, uint64_t bytes, Clock::time_point posted,
                            const std::function<void()>& then) const {
  if (job_.hosts() == nullptr || job_.hosts()->is_head()) return then();
  protocol::ShareRules request{{}, bytes};
  std::vector<faults::Fate::Hold*> holds;
  for (faults::Fate::Hold& hold : fate.holds) {
    if (rule_of(hold, faults::Rule::Action::bandwidth) == nullptr) continue;
    request.rules.push_back(hold.rule);
    holds.push_back(&hold);
  }
  if (holds.empty()) return then();
  job_.hosts()->ask(head_host, request, [holds, posted, then](Reply reply) {
    const auto times = reply.is_success() ? protocol::decode_whole<protocol::ShareRules::Reply>(reply.body)
                                          : std::vector<int64_t>();
    for (size_t index = 0; index < std::min(times.size(), holds.size()); ++index)
      holds[index]->time = Clock::now() - posted + Duration(times[index]);
    then();
  });
}

std::vector<int64_t> JobRules::share(const protocol::ShareRules& request) {
  std::vector<int64_t> times;
  times.reserve(request.rules.size());
  for (const RuleId id : request.rules)
    times.push_back(injector_.share(id, request.bytes, run_.clock.now()).count());
  follow_changes();
  return times;
}

void JobRules::retire(const Process& process, uint64_t operation) {
  injector_.retire(process.pe, job_wide_id(process, operation));
  naming_.retire(job_wide_id(process, operation));
  follow_changes();
}

Clock::time_point JobRules::release_time(faults::Fate& fate, Clock::time_point posted) const {
  std::erase_if(fate.holds,
                [this](const faults::Fate::Hold& hold) { return hold.rule != RuleId{} && !has(hold.rule); });
  return posted + run_.clock.stretched(fate.delay());
}

}  // namespace gnisim::daemon
