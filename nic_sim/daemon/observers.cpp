#include "nic_sim/daemon/observers.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "nic_sim/daemon/inspector.hpp"
#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/summary.hpp"
#include "nic_sim/observe/trace_writer.hpp"

namespace gnisim::daemon {
namespace {

constexpr int findings_version = 1;
constexpr size_t failures_kept = 65536;
// What a killed daemon can lose of a trace.
constexpr std::chrono::milliseconds flush_period{100};

}  // namespace

Observers::Observers(Job& job, Timers timers) : job_(job), run_(job.run()), timers_(std::move(timers)) {
  const Settings& settings = run_.settings;
  const JobTitle title{raw(job.id()), job.program(), std::string(name_of(settings.chip)),
                       static_cast<uint32_t>(job.members().size()), settings.seed};
  forwards_ = job.hosts() != nullptr && !job.hosts()->is_head() && settings.is_observed();
  if (forwards_) return;
  if (settings.check)
    inspector_ = std::make_unique<Inspector>([this](const observe::Finding& finding) { tell(finding); });
  if (settings.check && !settings.findings.empty())
    findings_path_ = path_for(settings.findings, observe::FileKind::findings);
  write_findings();
  if (settings.stats) summary_ = std::make_unique<observe::Summary>(title);
  if (!settings.trace.empty())
    trace_ =
        std::make_shared<observe::TraceWriter>(path_for(settings.trace, observe::FileKind::trace), title);
}

Observers::~Observers() = default;

std::string Observers::path_for(std::string pattern, observe::FileKind kind) const {
  const std::string id = std::to_string(raw(job_.id()));
  for (size_t at = 0; (at = pattern.find("%j", at)) != std::string::npos;) pattern.replace(at, 2, id);
  // A later job of the same run does not write over an earlier one's.
  std::filesystem::path path = pattern;
  if (!run_.files.insert(pattern).second)
    return observe::claim_free_name(path.replace_extension(id + path.extension().string()));
  observe::require_replaceable(path, kind);
  return pattern;
}

void Observers::write_findings() const {
  if (findings_path_.empty()) return;
  const observe::Json all = {{"version", findings_version},
                             {"job", raw(job_.id())},
                             {"program", job_.program()},
                             {"findings", inspector_->findings().json()}};
  std::ofstream file(findings_path_);
  if (!(file << observe::dump(all, 2) << std::endl))
    checked(-1, "cannot write the findings to " + findings_path_);
}

void Observers::tell(const observe::Finding& finding) {
  if (is_closed_) return;
  for (std::string& line : finding.lines()) run_.notices.say(std::move(line));
  if (trace_) trace_->write(finding, microseconds(Clock::now()));
}

void Observers::flush_soon() {
  if (std::string trouble = trace_->take_trouble(); !trouble.empty()) run_.notices.say("warning: " + trouble);
  if (!trace_->has_unwritten() || std::exchange(is_flush_due_, true)) return;
  timers_(flush_period, [this, trace = std::weak_ptr(trace_)] {
    if (trace.expired()) return;
    is_flush_due_ = false;
    trace_->flush();
    flush_soon();
  });
}

uint64_t Observers::note_post(const faults::Subject& subject, Clock::time_point posted) {
  Open& open = open_[++last_ticket_];
  open.transfer = {subject.from,          subject.to,          subject.traffic, subject.unit,
                   subject.payload_bytes, microseconds(posted)};
  open.operation = subject.operation;
  const auto failed = failed_.find({subject.from, subject.operation});
  if (subject.site != nullptr) {
    std::tie(open.transfer.call, open.transfer.place) = std::tie(subject.site->call, subject.site->place);
  } else if (failed != failed_.end()) {
    std::tie(open.transfer.call, open.transfer.place) = std::tie(failed->second.call, failed->second.place);
  }
  if (trace_) open.lane = trace_->take_lane(subject.from, open.transfer.posted);
  return last_ticket_;
}

void Observers::note_landing(uint64_t ticket) {
  if (const auto found = open_.find(ticket); found != open_.end())
    found->second.transfer.landed = microseconds(Clock::now());
}

void Observers::note_completion(uint64_t ticket, std::string status) {
  const auto closed = open_.extract(ticket);
  if (!closed) return;
  Transfer& transfer = closed.mapped().transfer;
  transfer.completed = microseconds(Clock::now());
  transfer.status = std::move(status);
  if (!transfer.status.empty() && closed.mapped().operation != 0) {
    if (failed_.size() == failures_kept) failed_.clear();
    failed_[{transfer.from, closed.mapped().operation}] = transfer;
  }
  add(transfer, closed.mapped().lane);
}

void Observers::add(const Transfer& transfer, std::optional<uint32_t> lane) {
  if (forwards_) job_.hosts()->tell(head_host, protocol::NoteTransfer{transfer});
  if (summary_) summary_->add(transfer);
  if (!trace_) return;
  trace_->write(transfer, lane ? *lane : trace_->take_lane(transfer.from, transfer.posted));
  flush_soon();
}

void Observers::note_hit(const faults::Subject& subject, const std::string& rule) {
  if (!wants_transfers()) return;
  const Hit hit{subject.from, ExactTime(subject.posted).count() / 1e3, rule,
                subject.site != nullptr ? subject.site->place : "a retry"};
  add(hit);
}

void Observers::add(const Hit& hit) {
  if (forwards_) job_.hosts()->tell(head_host, protocol::NoteHit{hit});
  if (summary_) summary_->add(hit);
  if (!trace_) return;
  trace_->write(hit);
  flush_soon();
}

void Observers::forget(const Process& process) {
  if (inspector_) inspector_->checker().forget(process.token);
}

void Observers::close() {
  if (is_closed_) return;
  while (!open_.empty()) note_completion(open_.begin()->first, "unfinished");
  if (inspector_) inspector_->checker().forget_all();
  is_closed_ = true;
  forwards_ = false;
  if (trace_) {
    trace_->flush();
    flush_soon();
  }
  for (std::string& line : summary_ ? summary_->lines() : observe::Lines()) run_.notices.say(std::move(line));
  trace_.reset();
  summary_.reset();
  if (!inspector_) return;
  run_.has_check_errors |= inspector_->findings().has_errors();
  if (std::string tally = inspector_->findings().tally(); !tally.empty()) run_.notices.say(std::move(tally));
  try {
    write_findings();
  } catch (const std::system_error& error) {
    run_.notices.say(fmt::format("warning: {}", error.what()));
  }
}

}  // namespace gnisim::daemon
