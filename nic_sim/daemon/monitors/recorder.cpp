#include "nic_sim/daemon/monitors/recorder.hpp"

#include <algorithm>
#include <chrono>
#include <string>
#include <tuple>

namespace gnisim::daemon {

// A call's own line may be a wrapper's, which says little.
const std::string& Recorder::callers_of(const Site& site) {
  constexpr size_t frames_max = 4;
  const auto [known, is_new] = callers_.try_emplace(site.number);
  for (size_t frame = 1; is_new && frame < std::min(site.callers.size(), frames_max); ++frame)
    known->second += (frame == 1 ? "" : " from ") + place_of(site.callers[frame]);
  return known->second;
}

void Recorder::on(const event::Posted& posted, ModelTime /*time*/) {
  if (is_closed_) return;
  const faults::Subject& subject = posted.subject;
  TransferRecord record{subject.from,          subject.to,
                        subject.traffic,       subject.unit,
                        subject.payload_bytes, microseconds(posted.time)};
  if (subject.site != nullptr) {
    std::tie(record.call, record.place) = std::tie(subject.site->call, subject.site->place);
    record.callers = callers_of(*subject.site);
  } else if (const auto failed = failed_.find({subject.from, subject.operation}); failed != failed_.end()) {
    std::tie(record.call, record.place, record.callers) =
        std::tie(failed->second.call, failed->second.place, failed->second.callers);
  }
  const auto begun = sink_.begin(record);
  const int64_t waiting_since =
      posted.transfer != nullptr ? posted.transfer->process.page().waits[0].begun_ns.load() : 0;
  const auto origin = causes_.origin_of_post(record.from, record.posted,
                                             waiting_since > stamp_of(clock_.origin)
                                                 ? std::optional(microseconds(time_of(waiting_since)))
                                                 : std::nullopt);
  const bool has_event =
      subject.has_remote_event || (subject.traffic > Traffic::amo && subject.traffic != Traffic::internal);
  const bool writes_target =
      posted.transfer == nullptr || posted.transfer->transaction().action != Action::get;
  open_.emplace_hint(open_.end(), posted.id,
                     Open{std::move(record), begun, subject.operation, origin, writes_target, has_event});
}

void Recorder::on(const event::Landed& landed, ModelTime time) {
  const auto found = open_.find(landed.id);
  if (found == open_.end()) return;
  Open& open = found->second;
  open.record.landed = microseconds(time);
  if (open.writes_target || open.has_event)
    causes_.note_landing(open.record.to, open.record.landed, open.origin, open.has_event);
}

void Recorder::on(const event::Completed& completed, ModelTime time) {
  constexpr size_t failures_kept = 65536;
  const auto closed = open_.extract(completed.id);
  if (!closed) return;
  auto& [record, begun, operation, origin, writes_target, has_event] = closed.mapped();
  record.completed = microseconds(time);
  record.status = completed.failure;
  if (!record.status.empty() && operation != 0) {
    if (failed_.size() == failures_kept) failed_.clear();
    failed_[{record.from, operation}] = record;
  }
  causes_.note_completion(record.from, record.to, record.completed, origin);
  sink_.add(record, begun);
}

void Recorder::on(const event::RuleHit& hit, ModelTime /*time*/) {
  const faults::Subject& subject = hit.subject;
  if (is_closed_) return;
  sink_.add(Hit{subject.from, ExactTime(subject.posted).count() / 1e3, std::string(hit.rule),
                subject.site != nullptr ? subject.site->place : "no call"});
}

void Recorder::on(const event::Attached& attached, ModelTime time) {
  if (is_closed_) return;
  const Process& process = attached.process;
  const auto sibling = members_.lower_bound({process.pe, 0});
  members_[{process.pe, process.token}] = {&process,
                                           {process.pe, microseconds(time)},
                                           sibling == members_.end() || sibling->first.first != process.pe};
}

// The process may have written anything.
WaitRecord Recorder::record_of(const Member& member, const WaitNote& note, SiteId site_id, ModelTime now) {
  const auto within_run = [&](int64_t stamp) {
    return microseconds(std::clamp(time_of(stamp), clock_.origin, now));
  };
  WaitRecord wait{.pe = member.life.pe,
                  .thread = note.thread + (member.is_first ? 0 : uint32_t{hazard_slots}),
                  .kind = std::min(note.kind, last_of(note.kind)),
                  .begun = within_run(note.begun_ns),
                  .ended = within_run(std::max(note.begun_ns, note.ended_ns))};
  if (note.awaited != no_pe)
    std::tie(wait.cause, wait.awaited, wait.caused) =
        std::tuple(WaitCause::peer, note.awaited, within_run(note.caused_ns));
  if (const SharedSite& site = member.process->site(site_id))
    std::tie(wait.call, wait.place, wait.callers) = std::tie(site->call, site->place, callers_of(*site));
  if (wait.kind == WaitKind::spin) wait.call = "a spin on memory";
  return wait;
}

void Recorder::on(const event::Waited& waited, ModelTime time) {
  const auto member = members_.find({waited.process.pe, waited.process.token});
  if (member == members_.end()) return;
  WaitRecord wait = record_of(member->second, waited.note, waited.site, time);
  join_spin(member->second, wait);
  if (wait.cause == WaitCause::unknown) causes_.explain(wait);
  if (wait.kind == WaitKind::spin && wait.cause != WaitCause::peer) {
    member->second.last_spin = std::move(wait);
  } else {
    sink_.add(wait);
  }
}

// A spinning thread looks again now and then without news, and so tells of a long spin in pieces.
void Recorder::join_spin(Member& member, WaitRecord& next) {
  const std::optional<WaitRecord> last = std::exchange(member.last_spin, std::nullopt);
  if (!last) return;
  if (next.kind == WaitKind::spin && next.thread == last->thread && next.begun == last->ended) {
    next.begun = last->begun;
  } else {
    sink_.add(*last);
  }
}

void Recorder::on(const event::Exits& exits, ModelTime /*time*/) {
  if (const auto member = members_.find({exits.process.pe, exits.process.token}); member != members_.end())
    member->second.life.has_exited = true;
}

void Recorder::on(const event::Detached& detached, ModelTime time) {
  if (const auto member = members_.extract({detached.process.pe, detached.process.token}))
    end_life(member.mapped(), time);
}

void Recorder::end_life(Member member, ModelTime time) {
  // Polls that have ended this long ago were followed by work.
  constexpr std::chrono::milliseconds longest_rest{20};
  const auto& slots = member.process->page().waits;
  for (size_t thread = 0; thread < slots.size() && !member.life.has_exited; ++thread) {
    const WaitSlot& slot = slots[thread];
    if (slot.begun_ns == 0) continue;
    const bool is_over = slot.kind == WaitKind::polls && slot.last_look_ns < stamp_of(time - longest_rest);
    const WaitNote note{.begun_ns = slot.begun_ns,
                        .ended_ns = is_over ? slot.last_look_ns.load() : stamp_of(time),
                        .thread = static_cast<uint16_t>(thread),
                        .kind = slot.kind};
    WaitRecord wait = record_of(member, note, slot.site, time);
    join_spin(member, wait);
    if (!is_over) wait.cause = WaitCause::unfinished;
    sink_.add(wait);
  }
  if (member.last_spin) sink_.add(*member.last_spin);
  Life life = member.life;
  life.ended = microseconds(time);
  if (member.is_first) sink_.add(life);
}

void Recorder::close(ModelTime time) {
  while (!open_.empty()) on(event::Completed{open_.begin()->first, "unfinished"}, time);
  for (const auto& [key, member] : std::exchange(members_, {})) end_life(member, time);
  is_closed_ = true;
}

}  // namespace gnisim::daemon
