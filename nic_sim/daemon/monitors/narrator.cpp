#include "nic_sim/daemon/monitors/narrator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace gnisim::daemon {
namespace {

constexpr size_t episodes_max = 32;
constexpr size_t steps_kept = 4096;
constexpr size_t steps_told = 3;
constexpr size_t neighbours = 2;

}  // namespace

bool Narrator::Step::conflicts_with(const Step& other) const {
  return target == other.target && region == other.region && start < other.end && other.start < end &&
         (writes || other.writes);
}

std::string Narrator::Step::text() const {
  if (target == no_pe)
    return fmt::format("PE {} comes back from {} at {}", raw(pe), site->call,
                       short_form_of_chain(site->chain));
  return fmt::format("PE {} calls {} on PE {} at {}", raw(pe), site->call, raw(target),
                     short_form_of_chain(site->chain));
}

void Narrator::on(const event::RuleHit& hit, ModelTime /*time*/) {
  // A refused call is followed by no step.
  if (!hit.rule.starts_with("refuse")) hits_.emplace_back(hit.rule);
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
  begin_episodes(step, posted.id, time, subject.is_blocking);
  auto& last = last_posts_[step.pe];
  last.push_back(step);
  if (last.size() > neighbours) last.pop_front();
}

void Narrator::on(const event::Completed& completed, ModelTime /*time*/) {
  for (Episode& episode : episodes_) {
    if (episode.transfer == completed.id) episode.transfer.reset();
  }
}

void Narrator::on(const event::Woke& woke, ModelTime time) {
  const Step step{woke.pe, woke.site};
  // The end of a blocking transfer says nothing that its post has not.
  const auto& last = last_posts_[woke.pe];
  if (woke.pause == Duration{} && woke.site != nullptr &&
      (last.empty() || last.back().site == nullptr || last.back().site->chain != woke.site->chain))
    add(step, time);
  begin_episodes(step, std::nullopt, time + woke.pause, true);
}

void Narrator::add(const Step& step, ModelTime time) {
  if (step.site == nullptr || step.site->chain.empty()) return;
  last_steps_.push_back(step);
  if (last_steps_.size() > steps_kept) last_steps_.pop_front();
  for (Episode& episode : episodes_) {
    if (step.pe == episode.held.pe && step.target != no_pe && episode.own_to_come != 0) {
      --episode.own_to_come;
      episode.own.push_back(step);
    }
    if (episode.lasts(time) && !(episode.is_pe_held && step.pe == episode.held.pe) &&
        episode.meanwhile.size() < steps_kept)
      episode.meanwhile.push_back(step);
  }
}

void Narrator::begin_episodes(const Step& held, std::optional<TransferId> transfer, ModelTime until,
                              bool is_pe_held) {
  for (std::string& rule : std::exchange(hits_, {})) {
    std::erase_if(episodes_, [&](const Episode& episode) { return episode.rule == rule; });
    if (episodes_.size() == episodes_max) continue;
    Episode& episode =
        episodes_.emplace_back(Episode{std::move(rule), held, transfer, until, is_pe_held, {held}});
    if (!is_pe_held) continue;
    const auto& last = last_posts_[held.pe];
    episode.own.insert(episode.own.end(), last.begin(), last.end());
    episode.own_to_come = transfer ? 0 : neighbours;
  }
}

std::vector<std::string> Narrator::Episode::tell() const {
  // By their place in time.
  std::map<size_t, std::string> lines;
  std::set<std::pair<std::string, bool>> told;
  const auto tell_of = [&](size_t index, const char* remark) {
    const Step& step = meanwhile[index];
    if (lines.size() < steps_told &&
        told.emplace(short_form_of_chain(step.site->chain), step.pe == held.pe).second)
      lines.try_emplace(index, step.text() + remark);
  };
  // What a PE that stands still has missed are the writes. A late write is missed by those who read.
  for (const bool are_writes : {true, false}) {
    for (size_t index = 0; index < meanwhile.size(); ++index) {
      const Step& step = meanwhile[index];
      const auto conflicts = [&](const Step& other) { return other.conflicts_with(step); };
      if (step.writes == are_writes && std::any_of(own.begin(), own.end(), conflicts))
        tell_of(index, ", on the same memory");
    }
  }
  const bool has_conflicts = !lines.empty();
  const auto is_own = [this](const Step& step) { return step.pe == held.pe; };
  auto next = std::find_if(meanwhile.begin(), meanwhile.end(),
                           [&](const Step& step) { return is_own(step) && step.target == held.target; });
  if (next == meanwhile.end()) next = std::find_if(meanwhile.begin(), meanwhile.end(), is_own);
  if (next != meanwhile.end()) tell_of(static_cast<size_t>(next - meanwhile.begin()), "");
  // The target has most to do with a transfer, and with a wait all who have written to the PE.
  std::set<Pe> pes;
  for (const bool must_bear_on_it : {true, false}) {
    if (has_conflicts || !pes.empty()) break;
    for (size_t index = meanwhile.size(); index-- != 0;) {
      const Step& step = meanwhile[index];
      const bool bears_on_it =
          step.pe == held.target || (held.target == no_pe && step.target == held.pe && step.writes);
      if (!is_own(step) && (bears_on_it || !must_bear_on_it) && pes.insert(step.pe).second)
        tell_of(index, "");
    }
  }
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (auto& [index, text] : lines) texts.push_back(std::move(text));
  return texts;
}

std::vector<std::string> Narrator::tell_last_steps() const {
  constexpr size_t lines_max = 8;
  std::vector<std::string> lines;
  std::map<Pe, size_t> told;
  for (auto step = last_steps_.rbegin(); step != last_steps_.rend() && lines.size() < lines_max; ++step) {
    if (told[step->pe]++ < neighbours) lines.insert(lines.begin(), step->text());
  }
  return lines;
}

std::vector<protocol::Episode> Narrator::story() const {
  if (episodes_.empty()) return {{"", "", tell_last_steps()}};
  std::vector<protocol::Episode> story;
  story.reserve(episodes_.size());
  for (const Episode& episode : episodes_)
    story.push_back(
        {episode.rule, episode.held.site != nullptr ? episode.held.site->call : "", episode.tell()});
  return story;
}

}  // namespace gnisim::daemon
