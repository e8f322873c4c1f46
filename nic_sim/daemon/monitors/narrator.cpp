#include "nic_sim/daemon/monitors/narrator.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace gnisim::daemon {
namespace {

constexpr size_t holds_max = 32;
constexpr size_t steps_kept = 4096;
constexpr size_t steps_told = 3;
constexpr size_t neighbours = 2;

}  // namespace

bool Narrator::Step::conflicts_with(const Step& other) const {
  return target == other.target && region == other.region && start < other.end && other.start < end &&
         (writes || other.writes);
}

StoryStep Narrator::Step::told(bool is_on_same_memory) const {
  if (site == nullptr) return {pe, target};
  return {pe, target, site->call, short_form_of_chain(site->chain), is_on_same_memory};
}

void Narrator::on(const event::RuleHit& hit, ModelTime /*time*/) {
  // A refused call is followed by no step, and the last hold of chaos is no more to blame than any other.
  if (!hit.rule.starts_with("refuse") && hit.rule != "chaos") hits_.emplace_back(hit.rule);
}

void Narrator::on(const event::Posted& posted, ModelTime time) {
  const faults::Subject& subject = posted.subject;
  Step step{subject.from, subject.site, subject.to};
  if (posted.transfer != nullptr && subject.traffic <= Traffic::amo) {
    const Transaction& transaction = posted.transfer->transaction();
    step.region = transaction.remote_region;
    step.start = transaction.remote_offset;
    step.end = step.start + transaction.remote_span(posted.transfer->piece_offsets());
    step.writes = transaction.writes_remote();
  }
  add(step, time);
  begin_holds(step, posted.id, time, subject.is_blocking);
  auto& last = last_posts_[step.pe];
  last.push_back(step);
  if (last.size() > neighbours) last.pop_front();
}

void Narrator::on(const event::Completed& completed, ModelTime /*time*/) {
  for (Hold& hold : holds_) {
    if (hold.transfer == completed.id) hold.transfer.reset();
  }
}

void Narrator::on(const event::Woke& woke, ModelTime time) {
  const Step step{woke.pe, woke.site};
  // The end of a blocking transfer says nothing that its post has not.
  const auto& last = last_posts_[woke.pe];
  if (woke.pause == Duration{} && woke.site != nullptr &&
      (last.empty() || last.back().site == nullptr || last.back().site->chain != woke.site->chain))
    add(step, time);
  begin_holds(step, std::nullopt, time + woke.pause, true);
}

void Narrator::add(const Step& step, ModelTime time) {
  if (step.site == nullptr || step.site->chain.empty()) return;
  last_steps_.push_back(step);
  if (last_steps_.size() > steps_kept) last_steps_.pop_front();
  for (Hold& hold : holds_) {
    if (step.pe == hold.held.pe && step.target != no_pe && hold.own_to_come != 0) {
      --hold.own_to_come;
      hold.own.push_back(step);
    }
    if (hold.lasts(time) && !(hold.is_pe_held && step.pe == hold.held.pe) &&
        hold.meanwhile.size() < steps_kept)
      hold.meanwhile.push_back(step);
  }
}

void Narrator::begin_holds(const Step& held, std::optional<TransferId> transfer, ModelTime until,
                           bool is_pe_held) {
  for (std::string& rule : std::exchange(hits_, {})) {
    std::erase_if(holds_, [&](const Hold& hold) { return hold.rule == rule; });
    if (holds_.size() == holds_max) continue;
    Hold& hold = holds_.emplace_back(Hold{std::move(rule), held, transfer, until, is_pe_held, {held}});
    if (!is_pe_held) continue;
    const auto& last = last_posts_[held.pe];
    hold.own.insert(hold.own.end(), last.begin(), last.end());
    hold.own_to_come = transfer ? 0 : neighbours;
  }
}

std::vector<StoryStep> Narrator::Hold::tell() const {
  // By their place in time.
  std::map<size_t, StoryStep> lines;
  std::set<std::pair<std::string, bool>> told;
  const auto tell_of = [&](size_t index, bool is_on_same_memory) {
    const Step& step = meanwhile[index];
    if (lines.size() < steps_told &&
        told.emplace(short_form_of_chain(step.site->chain), step.pe == held.pe).second)
      lines.try_emplace(index, step.told(is_on_same_memory));
  };
  // What a PE that stands still has missed are the writes. A late write is missed by those who read.
  for (const bool are_writes : {true, false}) {
    for (size_t index = 0; index < meanwhile.size(); ++index) {
      const Step& step = meanwhile[index];
      const auto conflicts = [&](const Step& other) { return other.conflicts_with(step); };
      if (step.writes == are_writes && std::any_of(own.begin(), own.end(), conflicts)) tell_of(index, true);
    }
  }
  const bool has_conflicts = !lines.empty();
  const auto is_own = [this](const Step& step) { return step.pe == held.pe; };
  auto next = std::find_if(meanwhile.begin(), meanwhile.end(),
                           [&](const Step& step) { return is_own(step) && step.target == held.target; });
  if (next == meanwhile.end()) next = std::find_if(meanwhile.begin(), meanwhile.end(), is_own);
  if (next != meanwhile.end()) tell_of(static_cast<size_t>(next - meanwhile.begin()), false);
  // The target has most to do with a transfer, and with a wait all who have written to the PE.
  std::set<Pe> pes;
  for (const bool must_bear_on_it : {true, false}) {
    if (has_conflicts || !pes.empty()) break;
    for (size_t index = meanwhile.size(); index-- != 0;) {
      const Step& step = meanwhile[index];
      const bool bears_on_it =
          step.pe == held.target || (held.target == no_pe && step.target == held.pe && step.writes);
      if (!is_own(step) && (bears_on_it || !must_bear_on_it) && pes.insert(step.pe).second)
        tell_of(index, false);
    }
  }
  std::vector<StoryStep> steps;
  steps.reserve(lines.size());
  for (auto& [index, step] : lines) steps.push_back(std::move(step));
  return steps;
}

std::vector<StoryStep> Narrator::tell_last_steps() const {
  constexpr size_t lines_max = 8;
  std::vector<StoryStep> lines;
  std::map<Pe, size_t> told;
  for (auto step = last_steps_.rbegin(); step != last_steps_.rend() && lines.size() < lines_max; ++step) {
    if (told[step->pe]++ < neighbours) lines.insert(lines.begin(), step->told());
  }
  return lines;
}

std::vector<Episode> Narrator::story() const {
  if (holds_.empty()) return {{"", {}, tell_last_steps()}};
  std::vector<Episode> story;
  story.reserve(holds_.size());
  for (const Hold& hold : holds_) story.push_back({hold.rule, hold.held.told(), hold.tell()});
  return story;
}

}  // namespace gnisim::daemon
