#include "nic_sim/daemon/monitors/recorder.hpp"

#include <string>
#include <tuple>

namespace gnisim::daemon {

void Recorder::on(const event::Posted& posted, ModelTime /*time*/) {
  if (is_closed_) return;
  const faults::Subject& subject = posted.subject;
  TransferRecord record{subject.from,          subject.to,
                        subject.traffic,       subject.unit,
                        subject.payload_bytes, microseconds(posted.time)};
  if (subject.site != nullptr) {
    std::tie(record.call, record.place) = std::tie(subject.site->call, subject.site->place);
  } else if (const auto failed = failed_.find({subject.from, subject.operation}); failed != failed_.end()) {
    std::tie(record.call, record.place) = std::tie(failed->second.call, failed->second.place);
  }
  const auto begun = sink_.begin(record);
  open_.emplace_hint(open_.end(), posted.id, Open{std::move(record), begun, subject.operation});
}

void Recorder::on(const event::Landed& landed, ModelTime time) {
  if (const auto found = open_.find(landed.id); found != open_.end())
    found->second.record.landed = microseconds(time);
}

void Recorder::on(const event::Completed& completed, ModelTime time) {
  constexpr size_t failures_kept = 65536;
  const auto closed = open_.extract(completed.id);
  if (!closed) return;
  auto& [record, begun, operation] = closed.mapped();
  record.completed = microseconds(time);
  record.status = completed.failure;
  if (!record.status.empty() && operation != 0) {
    if (failed_.size() == failures_kept) failed_.clear();
    failed_[{record.from, operation}] = record;
  }
  sink_.add(record, begun);
}

void Recorder::on(const event::RuleHit& hit, ModelTime /*time*/) {
  const faults::Subject& subject = hit.subject;
  if (is_closed_) return;
  sink_.add(Hit{subject.from, ExactTime(subject.posted).count() / 1e3, std::string(hit.rule),
                subject.site != nullptr ? subject.site->place : "a retry"});
}

void Recorder::close(ModelTime time) {
  while (!open_.empty()) on(event::Completed{open_.begin()->first, "unfinished"}, time);
  is_closed_ = true;
}

}  // namespace gnisim::daemon
