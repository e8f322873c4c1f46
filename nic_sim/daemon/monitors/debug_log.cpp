#include "nic_sim/daemon/monitors/debug_log.hpp"

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <variant>

#include "nic_sim/daemon/log.hpp"

namespace gnisim::daemon {
namespace {

std::string place_in(const Site* site) {
  return site != nullptr && !site->place.empty() ? " at " + site->place : "";
}

std::string about(TransferId id, std::string_view text) {
  return fmt::format("transfer {}: {}", raw(id), text);
}
std::string about(Pe pe, std::string_view text) { return fmt::format("PE {} {}", raw(pe), text); }

std::string line_for(const event::Posted& posted) {
  const faults::Subject& subject = posted.subject;
  std::string text = fmt::format("posted by PE {}{}: {} of {} bytes to PE {}", raw(subject.from),
                                 place_in(subject.site), traffic_names.at(raw(subject.traffic)),
                                 subject.payload_bytes, static_cast<int32_t>(subject.to));
  if (const Transfer* transfer = posted.transfer) {
    const Transaction& transaction = transfer->transaction();
    text += fmt::format(", by {} to offset {:#x} of region {} on node {}",
                        transaction.unit == Unit::bte ? "BTE" : "FMA", transaction.remote_offset,
                        raw(transaction.remote_region), raw(transaction.target));
    for (const RuleId rule : transfer->fate.rules) text += fmt::format(", hit by rule {}", raw(rule));
  }
  return about(posted.id, text);
}
std::string line_for(const event::Stopped& stopped) {
  const Transfer& transfer = stopped.transfer;
  return about(transfer.id,
               fmt::format("{}, waits at the gate '{}'", Transfer::stage_names.at(raw(transfer.stage())),
                           Transfer::gate_names.at(raw(transfer.gate()))));
}
std::string line_for(const event::SourceRead& read) { return about(read.transfer.id, "source read"); }
std::string line_for(const event::StepBegins& step) {
  return about(step.transfer.id, fmt::format("step {} begins", step.transfer.steps.taken + 1));
}
std::string line_for(const event::StepLanded& step) {
  return about(step.transfer.id, fmt::format("step {} has landed", step.transfer.steps.taken));
}
std::string line_for(const event::Landed& landed) { return about(landed.id, "landed"); }
std::string line_for(const event::StepsEnded& ended) {
  return about(ended.transfer.id, "takes no more steps");
}
std::string line_for(const event::Completed& completed) {
  return about(completed.id,
               completed.failure.empty() ? "completed" : fmt::format("failed with {}", completed.failure));
}
std::string line_for(const event::Driven& driven) {
  const Descriptor& post = driven.descriptor;
  return about(driven.process.pe,
               fmt::format("has carried out {} bytes by itself{}", post.transaction.payload_bytes(),
                           place_in(driven.process.site(post.site).get())));
}
std::string line_for(const event::CompletionSeen& seen) {
  const Descriptor& record = seen.record;
  if (record.kind == Descriptor::Kind::retire)
    return about(seen.process.pe, fmt::format("retires its operation {}", record.operation.id));
  return about(seen.process.pe, fmt::format("sees its post {} complete{}", record.serial,
                                            place_in(seen.process.site(record.site).get())));
}
std::string line_for(const event::Noted& noted) {
  const gnisim_note& note = noted.note;
  return about(noted.process.pe,
               fmt::format("thread {} makes a note of kind {} on {:#x}, with {}{}", noted.thread, note.kind,
                           note.subject, note.amount, place_in(noted.process.site(SiteId{note.site}).get())));
}
std::string line_for(const event::Described& described) {
  return about(described.process.pe, "runs " + described.program.executable);
}
std::string line_for(const event::DomainClosed& closed) {
  return about(closed.process.pe, fmt::format("closes domain {}", raw(closed.request.domain)));
}
std::string line_for(const event::Allocated& allocated) {
  const protocol::NoteHeap& change = allocated.change;
  return about(allocated.process.pe, fmt::format("turns the heap block at {:#x} into {} bytes at {:#x}",
                                                 raw(change.former), change.bytes, raw(change.block)));
}
std::string line_for(const event::Synchronised& met) {
  return about(met.pe, fmt::format("synchronises by {}", met.means));
}
std::string line_for(const event::Registered& added) {
  return about(added.region.owner->pe,
               fmt::format("registers {} bytes at {:#x} as region {}", added.region.length,
                           raw(added.region.base), raw(added.slot)));
}
std::string line_for(const event::Deregistered& removed) {
  return about(removed.process.pe, fmt::format("deregisters region {}", raw(removed.request.slot)));
}
std::string line_for(const event::CalledAlike& called) {
  const auto& [process, call] = called;
  return about(process.pe, "makes " + call.text + place_in(process.site(call.site).get()));
}
std::string line_for(const event::Misused& misused) {
  return about(misused.process.pe, "reports that " + misused.note.text);
}
std::string line_for(const event::Called& called) {
  return about(called.subject.from, "calls " + std::string(called.call) + place_in(called.subject.site));
}
std::string line_for(const event::RuleHit& hit) {
  return about(hit.subject.from, "is hit by " + faults::in_quotes(hit.rule));
}
std::string line_for(const event::Woke& woke) {
  return about(woke.pe,
               "wakes" + place_in(woke.site) +
                   (woke.pause != Duration{} ? ", and pauses for " + faults::format_time(woke.pause) : ""));
}
std::string line_for(const event::Waited& waited) {
  return about(waited.process.pe, "has waited" + place_in(waited.process.site(waited.site).get()));
}
std::string line_for(const event::Exits& exits) { return about(exits.process.pe, "exits"); }
std::string line_for(const event::Attached& attached) {
  const Process& process = attached.process;
  return about(process.pe,
               fmt::format("attaches as process {} on node {}", process.pid, raw(process.nic().address())));
}
std::string line_for(const event::Detached& detached) {
  return about(detached.process.pe, fmt::format("detaches process {}", detached.process.pid));
}
std::string line_for(const event::PeEnded& ended) {
  return about(ended.pe, ended.how == Board::cut_off ? "is cut off"
                                                     : (ended.how == Board::died ? "has died" : "has ended"));
}

template <class... Kinds>
bool is_any_of(const Event& any) {
  return (std::holds_alternative<Kinds>(any) || ...);
}

}  // namespace

void DebugLog::write(const Event& any) const {
  const bool is_detail =
      is_any_of<event::StepBegins, event::StepLanded, event::StepsEnded, event::Noted>(any);
  const LogLevel level = is_detail ? LogLevel::trace : LogLevel::debug;
  if (is_logged(level))
    log(level, "job {}: {}", raw(job_), std::visit([](const auto& event) { return line_for(event); }, any));
}

}  // namespace gnisim::daemon
