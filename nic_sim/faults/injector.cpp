#include "nic_sim/faults/injector.hpp"

#include <algorithm>

namespace gnisim::faults {
namespace {

using enum Rule::Action;

template <class Number>
Number count_of(const std::unordered_map<Pe, Number>& counts, Pe pe) {
  const auto found = counts.find(pe);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace

void Injector::add(std::shared_ptr<Tally> tally, Duration now) {
  const Rule& rule = *tally->rule;
  // Not the text, so that adding expect= or another rule leaves the draws as they were.
  // Saved seeds depend on this hash, which the two kinds of shared queue are no part of.
  const uint64_t kind = Dice(raw(rule.action))
                            .about(rule.traffic & ~(mask_of(Traffic::msgq) | mask_of(Traffic::dqueue)))
                            .about(rule.from.lowest())
                            .about(rule.to.lowest())
                            .about(format_calls(rule.calls))
                            .bits();
  const auto alike =
      std::count_if(rules_.begin(), rules_.end(), [=](const Standing& other) { return other.kind == kind; });
  const Dice dice = dice_.about(kind).about(static_cast<uint64_t>(alike));
  Duration opens = sum(now, rule.after);
  if (rule.is_timed_crash()) opens = sum(opens, std::chrono::ceil<Duration>(rule.jitter * dice.fraction()));
  rules_.push_back({std::move(tally), kind, dice, opens, sum(opens, rule.lasts.value_or(time_max)),
                    addresses_of(rule.from_node, node_of_pe_), addresses_of(rule.to_node, node_of_pe_),
                    addresses_of(rule.node, node_of_pe_)});
}

void Injector::remove(RuleId id) {
  std::erase_if(rules_, [=](const Standing& standing) { return standing.tally->id == id; });
  if (rules_.empty()) operations_.clear();
}

bool Injector::has(RuleId id) const {
  return std::any_of(rules_.begin(), rules_.end(),
                     [=](const Standing& standing) { return standing.tally->id == id; });
}

std::vector<RuleId> Injector::ids() const {
  std::vector<RuleId> all;
  all.reserve(rules_.size());
  for (const Standing& standing : rules_) all.push_back(standing.tally->id);
  return all;
}

bool Injector::fits_ends(const Standing& standing, Pe from, Pe to, std::optional<NicAddress> to_node) const {
  if (!to_node && raw(to) < node_of_pe_.size()) to_node = node_of_pe_[raw(to)];
  const auto has_target = [&](const NumberSet& nodes) { return to_node && nodes.contains(raw(*to_node)); };
  const uint32_t from_node = raw(node_of_pe_.at(raw(from)));
  const Rule& rule = standing.rule();
  return rule.from.contains(raw(from)) && (rule.to.is_all() || (to != no_pe && rule.to.contains(raw(to)))) &&
         standing.from_node.contains(from_node) &&
         (standing.to_node.is_all() || has_target(standing.to_node)) &&
         (standing.node.contains(from_node) || has_target(standing.node));
}

bool Injector::fits_call(const Standing& standing, const Subject& subject) const {
  return fits_ends(standing, subject.from, subject.to, subject.to_node) &&
         standing.rule().size.contains(subject.bytes);
}

bool Injector::fits_transaction(const Standing& standing, const Subject& subject) const {
  const Rule& rule = standing.rule();
  if ((rule.traffic & mask_of(subject.traffic)) == 0 || rule.unit.value_or(subject.unit) != subject.unit)
    return false;
  if (standing.has_crashed || (rule.action == overrun && !subject.has_remote_event)) return false;
  return (rule.action != corrupt || subject.payload_bytes != 0) && fits_call(standing, subject);
}

bool Injector::is_spent(const Standing& standing, Pe from, Duration now) {
  const Rule& rule = standing.rule();
  if (standing.has_crashed || rule.is_timed_crash()) return true;
  if (rule.action == stall && standing.busy_until) {
    if (now < *standing.busy_until) return false;
    if (!rule.is_selective()) return true;
  }
  return now >= standing.closes ||
         (count_of(standing.counts, from) >= rule.nth.highest() && count_of(standing.open_picks, from) == 0);
}

Coverage Injector::coverage(Pe from, Duration now) const {
  const size_t pes = node_of_pe_.size();
  Coverage coverage{{.targets = std::vector<bool>(pes)}, {.targets = std::vector<bool>(pes)}};
  const auto add = [&](Coverage::Hits& hits, const Standing& standing) {
    const Rule& rule = standing.rule();
    hits.calls.insert(hits.calls.end(), rule.calls.begin(), rule.calls.end());
    if (rule.action == refuse) return;
    hits.traffic |= rule.traffic;
    const bool goes_by_node = !standing.to_node.is_all() || !standing.node.is_all();
    for (const auto& [first, last] : rule.to.spans()) {
      if (first >= pes) continue;
      const uint64_t end = std::min<uint64_t>(last, pes - 1) + 1;
      if (!goes_by_node) std::fill_n(hits.targets.begin() + static_cast<ptrdiff_t>(first), end - first, true);
      for (uint64_t to = first; goes_by_node && to < end; ++to)
        hits.targets[to] = hits.targets[to] || fits_ends(standing, from, static_cast<Pe>(to));
    }
  };
  for (const Standing& standing : rules_) {
    const Rule& rule = standing.rule();
    if (!rule.from.contains(raw(from)) || !standing.from_node.contains(raw(node_of_pe_.at(raw(from)))) ||
        is_spent(standing, from, now))
      continue;
    coverage.needs_stacks = true;
    coverage.awaits_fates |=
        rule.action == kill || rule.action == crash || (rule.action == pause && !rule.is_on_wake);
    coverage.has_wakes |= rule.is_on_wake;
    add(coverage.all, standing);
    if (standing.opens <= now) {
      add(coverage.open, standing);
    } else {
      coverage.next_opening = std::min(coverage.next_opening.value_or(time_max), standing.opens);
    }
  }
  return coverage;
}

std::optional<Duration> Injector::next_crash() const {
  std::optional<Duration> next;
  for (const Standing& standing : rules_) {
    if (standing.rule().is_timed_crash() && !standing.has_crashed)
      next = std::min(next.value_or(time_max), standing.opens);
  }
  return next;
}

std::vector<RuleId> Injector::take_due_crashes(Duration now) {
  std::vector<RuleId> due;
  for (Standing& standing : rules_) {
    if (standing.rule().is_timed_crash() && standing.opens <= now &&
        !std::exchange(standing.has_crashed, true))
      due.push_back(standing.tally->id);
  }
  return due;
}

bool Injector::take_crash(RuleId id) {
  for (Standing& standing : rules_) {
    if (standing.tally->id != id || standing.rule().action != crash) continue;
    changes_.insert(no_pe);
    return !std::exchange(standing.has_crashed, true);
  }
  return false;
}

std::vector<Pe> Injector::victims_of(const Rule& crash) const {
  const NumberSet nodes = addresses_of(crash.dying_nodes.value_or(NumberSet()), node_of_pe_);
  std::vector<Pe> victims;
  for (uint32_t pe = 0; pe < node_of_pe_.size(); ++pe) {
    if (crash.dying_pes ? crash.dying_pes->contains(pe) : nodes.contains(raw(node_of_pe_[pe])))
      victims.push_back(Pe{pe});
  }
  return victims;
}

std::optional<Duration> Injector::next_change(Duration now) const {
  Duration next = time_max;
  for (const Standing& standing : rules_) {
    const Duration pause_ends =
        standing.rule().action == stall ? standing.busy_until.value_or(time_max) : time_max;
    for (const Duration change : {standing.opens, standing.closes, pause_ends}) {
      if (change > now) next = std::min(next, change);
    }
  }
  return next != time_max ? std::optional(next) : std::nullopt;
}

std::optional<Injector::Match> Injector::match(Standing& standing, const Subject& subject) {
  const Rule& rule = standing.rule();
  const bool is_paused = rule.action == stall && standing.busy_until > subject.posted;
  const bool is_open = standing.opens <= subject.posted && subject.posted < standing.closes;
  if (!is_open && !is_paused) return std::nullopt;
  if (const auto operation = operations_.find(subject.operation); operation != operations_.end()) {
    if (const auto known = operation->second.find(standing.tally->id); known != operation->second.end())
      return Match{standing, {}, &known->second};
  }
  if (rule.place && (subject.site == nullptr || !rule.place->is_on(subject.site->stack))) return std::nullopt;

  ++standing.tally->matches;
  const uint64_t number = ++standing.counts[subject.from];
  if (number == rule.nth.highest()) changes_.insert(subject.from);
  const Enrolment enrolment{number, rule.nth.contains(number) && number % rule.every == 0};
  if (subject.operation == 0) return Match{standing, enrolment};
  if (enrolment.is_picked) ++standing.open_picks[subject.from];
  return Match{standing, {}, &(operations_[subject.operation][standing.tally->id] = enrolment)};
}

std::optional<Dice> Injector::draw(Match& match, Pe from, uint32_t attempt) {
  const Rule& rule = match.standing.rule();
  if (!match.enrolment().is_picked || attempt >= rule.attempts) return std::nullopt;
  const Dice dice = match.standing.dice.about(raw(from)).about(match.enrolment().number).about(attempt);
  return dice.fraction() < rule.probability.value_or(1) ? std::optional(dice.about("effect")) : std::nullopt;
}

// False if an earlier transaction of this try has been counted.
bool Injector::count_hit(Match& match, uint32_t attempt) {
  if (attempt < match.enrolment().tries_counted) return false;
  match.enrolment().tries_counted = attempt + 1;
  ++match.standing.tally->hits;
  return true;
}

Duration Injector::take_turn(Standing& standing, uint64_t bytes, Duration now) {
  const std::chrono::duration<double> needed(static_cast<double>(bytes) / standing.rule().bytes_per_second);
  standing.busy_until = sum(std::max(now, standing.busy_until.value_or(Duration{})),
                            std::chrono::ceil<Duration>(std::min<ExactTime>(needed, time_max)));
  return *standing.busy_until - now;
}

Duration Injector::share(RuleId id, uint64_t bytes, Duration now) {
  for (Standing& standing : rules_) {
    if (standing.tally->id != id) continue;
    if (standing.rule().action == bandwidth) return take_turn(standing, bytes, now);
    if (Fate unused; standing.rule().action == stall) hold_for_pause(standing, true, now, unused);
  }
  return {};
}

// A picked operation begins a pause, which holds whatever fits the rule. Without nth=, every= or p= there is
// just one.
bool Injector::hold_for_pause(Standing& standing, bool is_picked, Duration now, Fate& fate) {
  if (standing.busy_until <= now) {
    if (!is_picked || (standing.busy_until && !standing.rule().is_selective())) return false;
    standing.busy_until = sum(now, standing.rule().time);
    changes_.insert(no_pe);
  }
  fate.holds.push_back({standing.tally->id, *standing.busy_until - now});
  return true;
}

void Injector::fail(const Rule& rule, Fate& fate) const {
  if (fate.error) return;
  const Cause cause = rule.action == drop
                          ? Cause::timeout
                          : (rule.action == partition ? Cause::unreachable : Cause::misrouted);
  fate.is_lost = rule.action != error;
  fate.error =
      status_named(chip_, rule.status)
          .value_or(status_for(chip_, cause, fate.is_lost ? Phase::source_response : Phase::target_request));
  fate.reaches_target |= rule.loses_response;
}

void Injector::try_once(Match& match, const Subject& subject, uint32_t attempt, Fate& fate) {
  Standing& standing = match.standing;
  const Rule& rule = standing.rule();
  const RuleId id = standing.tally->id;
  const std::optional<Dice> dice = draw(match, subject.from, attempt);
  const Duration now = sum(subject.posted, fate.delay());
  if ((rule.action == stall && !hold_for_pause(standing, dice.has_value(), now, fate)) || !dice) return;
  const bool is_first = count_hit(match, attempt);
  if (is_first) fate.rules.push_back(id);
  switch (rule.action) {
    case delay:
      fate.holds.push_back(
          {id, rule.time + std::chrono::ceil<Duration>(rule.jitter * dice->fraction()), rule.part});
      break;
    // Not from `now`: a transfer that another rule delays must not keep the rate from those behind it.
    case bandwidth:
      fate.holds.push_back({id, take_turn(standing, subject.payload_bytes, subject.posted)});
      break;
    case error:
    case drop:
    case partition: fail(rule, fate); break;
    case corrupt:
      if (is_first) fate.flipped_bit = rule.bit.value_or(dice->bits()) % (subject.payload_bytes * 8);
      break;
    case overrun: fate.overruns = true; break;
    case kill: fate.killer = standing.tally->rule; break;
    case crash:
      if (take_crash(id)) fate.crashes.push_back(id);
      break;
    case pause:
      fate.holds.push_back({id, rule.time});
      fate.pause = sum(fate.pause, rule.time);
      break;
    case stall:
    case refuse: break;
  }
}

Fate Injector::decide(const Subject& subject) {
  std::vector<Match> matches;
  for (Standing& standing : rules_) {
    if (!fits_transaction(standing, subject)) continue;
    if (const auto found = match(standing, subject)) matches.push_back(*found);
  }
  for (Fate fate;; ++fate.resends) {
    for (Match& found : matches) try_once(found, subject, subject.attempt + fate.resends, fate);
    if (!fate.error || fate.resends == subject.resends || !is_recoverable(chip_, *fate.error)) return fate;
    // The driver repeats a datagram only when it hears nothing.
    if (subject.traffic == Traffic::datagram && !fate.is_lost) return fate;
    fate.error.reset();
  }
}

const Tally* Injector::refusal(std::string_view call, const Subject& subject) {
  const Tally* first = nullptr;
  for (Standing& standing : rules_) {
    const Calls& calls = standing.rule().calls;
    if (!std::binary_search(calls.begin(), calls.end(), call) || !fits_call(standing, subject)) continue;
    auto found = match(standing, subject);
    if (found && draw(*found, subject.from, 0) && count_hit(*found, 0) && first == nullptr)
      first = standing.tally.get();
  }
  return first;
}

std::vector<const Tally*> Injector::pausers(const Subject& subject) {
  std::vector<const Tally*> all;
  for (Standing& standing : rules_) {
    if (!standing.rule().is_on_wake || !fits_call(standing, subject)) continue;
    if (auto found = match(standing, subject); found && draw(*found, subject.from, 0) && count_hit(*found, 0))
      all.push_back(standing.tally.get());
  }
  return all;
}

void Injector::retire(Pe from, uint64_t operation) {
  const auto retired = operations_.extract(operation);
  if (!retired) return;
  for (Standing& standing : rules_) {
    const auto known = retired.mapped().find(standing.tally->id);
    if (known != retired.mapped().end() && known->second.is_picked && --standing.open_picks[from] == 0 &&
        standing.counts[from] >= standing.rule().nth.highest())
      changes_.insert(from);
  }
}

}  // namespace gnisim::faults
