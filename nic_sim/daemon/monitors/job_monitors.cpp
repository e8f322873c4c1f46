#include "nic_sim/daemon/monitors/job_monitors.hpp"

#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/monitors/census_taker.hpp"
#include "nic_sim/daemon/monitors/check_monitor.hpp"
#include "nic_sim/daemon/monitors/debug_log.hpp"
#include "nic_sim/daemon/monitors/narrator.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/sarif.hpp"
#include "nic_sim/observe/summary.hpp"
#include "nic_sim/observe/trace_writer.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {
namespace {

constexpr int findings_version = 1;
// A daemon that is killed loses at most this much of a trace.
constexpr std::chrono::milliseconds flush_period{100};

std::string claim_path(std::string pattern, uint32_t job, observe::FileKind kind,
                       std::set<std::string>& files) {
  const std::string id = std::to_string(job);
  for (size_t at = 0; (at = pattern.find("%j", at)) != std::string::npos;) pattern.replace(at, 2, id);
  std::filesystem::path path = pattern;
  // A later job of the same run does not write over an earlier one's file.
  if (!files.insert(pattern).second)
    return observe::claim_free_name(path.replace_extension(id + path.extension().string()));
  observe::require_replaceable(path, kind);
  return pattern;
}

}  // namespace

class JobMonitors::Parts : public RecordSink {
 public:
  Parts(JobTraffic& traffic, const MonitorSettings& settings, std::set<std::string>& files)
      : traffic_(traffic), title_(settings.title), other_sink_(settings.other_sink) {
    EventStream& events = traffic.events;
    if (is_logged(LogLevel::debug)) events.subscribe(debug_log_.emplace(JobId{title_.id}));
    if (settings.tells_story || (!settings.trace.empty() && other_sink_ == nullptr))
      events.subscribe(narrator_.emplace());
    if (settings.census) events.subscribe(census_.emplace(*settings.census));
    if (settings.has_summary || !settings.trace.empty())
      events.subscribe(recorder_.emplace(traffic.clock, title_.pes, sink()));
    if (settings.other_sink != nullptr) return;
    if (settings.checks) {
      events.subscribe(check_.emplace(traffic, title_.pes, settings.suppressions,
                                      [this](const observe::Finding& finding) { tell(finding); }));
      if (!settings.findings.empty())
        findings_path_ =
            claim_path(settings.findings, title_.id, observe::kind_of_findings(settings.findings), files);
      write_findings();
    }
    if (settings.has_summary) summary_.emplace(title_);
    if (!settings.trace.empty())
      trace_.emplace(claim_path(settings.trace, title_.id, observe::FileKind::trace, files), title_);
  }

  std::optional<uint32_t> begin(const TransferRecord& posted) override {
    return trace_ ? std::optional(trace_->take_lane(posted.from, posted.posted)) : std::nullopt;
  }

  void add(const TransferRecord& transfer, std::optional<uint32_t> lane) override {
    if (summary_) summary_->add(transfer);
    if (!trace_) return;
    trace_->write(transfer, lane ? *lane : *begin(transfer));
    flush_soon();
  }

  void add(const Hit& hit) override { keep(hit); }
  void add(const WaitRecord& wait) override {
    if (raw(wait.pe) < title_.pes) keep(wait);
  }
  void add(const Life& life) override {
    if (raw(life.pe) >= title_.pes) return;
    if (!life.has_exited) vanished_.insert(raw(life.pe));
    keep(life);
  }
  void add(const Ending& ending) override {
    if (!ending_) ending_ = ending;
    if (!ending_->status) ending_->status = ending.status;
  }

  void note_ending(const Ending& ending) {
    if (recorder_ && !is_closed_) sink().add(ending);
  }

  bool close(protocol::Course& course) {
    if (is_closed_) return false;
    if (recorder_) recorder_->close(traffic_.loop.now());
    if (check_) check_->close();
    is_closed_ = true;
    const std::vector<Episode> story = narrator_ ? narrator_->story() : std::vector<Episode>();
    course.story.insert(course.story.end(), story.begin(), story.end());
    if (census_) course.census.add(census_->census());
    const Ending ending = final_ending();
    if (trace_) {
      trace_->write(ending, ending.status != 0 ? story : std::vector<Episode>(), microseconds());
      flush();
    }
    flush_timer_.cancel();
    trace_.reset();
    for (std::string& line : summary_ ? summary_->lines(ending) : observe::Lines())
      traffic_.notices.say(std::move(line));
    summary_.reset();
    if (!check_) return false;
    for (std::string& error : check_->findings().errors())
      course.symptoms.push_back({no_pe, std::move(error), protocol::Symptom::Kind::finding});
    if (std::string tally = check_->findings().tally(); !tally.empty())
      traffic_.notices.say(std::move(tally));
    try {
      write_findings();
    } catch (const std::system_error& error) {
      traffic_.notices.say(fmt::format("warning: {}", error.what()));
    }
    return check_->findings().has_errors();
  }

 private:
  RecordSink& sink() { return other_sink_ != nullptr ? *other_sink_ : *this; }
  double microseconds() const { return ExactTime(traffic_.clock.read(traffic_.loop.now())).count() / 1e3; }

  template <class Record>
  void keep(const Record& record) {
    if (summary_) summary_->add(record);
    if (!trace_) return;
    trace_->write(record);
    flush_soon();
  }

  Ending final_ending() const {
    if (ending_) return *ending_;
    if (!vanished_.empty())
      return {observe::name_all("PE", vanished_) +
              " ended without an exit, as by MPI_Abort, a signal or exec"};
    if (check_ && check_->findings().has_errors())
      return {"all PEs exited, and --check found errors", protocol::misuse_status};
    return {"all PEs exited", 0};
  }

  void tell(const observe::Finding& finding) {
    if (is_closed_) return;
    for (std::string& line : finding.lines()) traffic_.notices.say(std::move(line));
    if (trace_) trace_->write(finding, microseconds());
  }

  void write_findings() const {
    if (findings_path_.empty()) return;
    const bool is_sarif = observe::kind_of_findings(findings_path_) == observe::FileKind::sarif;
    const observe::Json all = is_sarif ? observe::sarif_of(check_->findings().all())
                                       : observe::Json{{"version", findings_version},
                                                       {"job", title_.id},
                                                       {"program", title_.program},
                                                       {"findings", check_->findings().json()}};
    std::ofstream file(findings_path_);
    if (!(file << observe::dump(all, 2) << std::endl))
      checked(-1, "cannot write the findings to " + findings_path_);
  }

  void flush() {
    trace_->flush();
    if (std::string trouble = trace_->take_trouble(); !trouble.empty())
      traffic_.notices.say("warning: " + trouble);
  }

  void flush_soon() {
    if (std::exchange(is_flush_due_, true)) return;
    flush_timer_ = traffic_.host_loop.after(flush_period, [this] {
      is_flush_due_ = false;
      flush();
    });
  }

  JobTraffic& traffic_;
  JobTitle title_;
  RecordSink* other_sink_;
  std::optional<Ending> ending_;
  // The PEs that have gone without exiting.
  std::set<uint32_t> vanished_;
  std::optional<DebugLog> debug_log_;
  std::optional<Narrator> narrator_;
  std::optional<CensusTaker> census_;
  std::optional<Recorder> recorder_;
  std::optional<CheckMonitor> check_;
  std::string findings_path_;
  std::optional<observe::Summary> summary_;
  std::optional<observe::TraceWriter> trace_;
  Timer flush_timer_;
  bool is_flush_due_ = false;
  bool is_closed_ = false;
};

JobMonitors::JobMonitors(JobTraffic& traffic, const MonitorSettings& settings, std::set<std::string>& files)
    : parts_(std::make_unique<Parts>(traffic, settings, files)) {}
JobMonitors::~JobMonitors() = default;

RecordSink& JobMonitors::sink() { return *parts_; }
void JobMonitors::note_ending(const Ending& ending) { parts_->note_ending(ending); }
bool JobMonitors::close(protocol::Course& course) { return parts_->close(course); }

}  // namespace gnisim::daemon
