// Joins the events of each transfer into one record, for the trace and the summary.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "nic_sim/daemon/traffic/events.hpp"
#include "nic_sim/model/records.hpp"

namespace gnisim::daemon {

// Takes the records of a job.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // Sees a transfer that has only been posted. What it returns comes back with the whole record.
  virtual std::optional<uint32_t> begin(const TransferRecord& /*posted*/) { return std::nullopt; }
  virtual void add(const TransferRecord& transfer, std::optional<uint32_t> begun) = 0;
  virtual void add(const Hit& hit) = 0;
};

class Recorder {
 public:
  Recorder(ProgramClock clock, RecordSink& sink) : clock_(clock), sink_(sink) {}

  void on(const event::Posted& posted, ModelTime time);
  void on(const event::Landed& landed, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);
  void on(const event::RuleHit& hit, ModelTime time);
  // Records the transfers that are still open as unfinished, and nothing after that.
  void close(ModelTime time);

 private:
  struct Open {
    TransferRecord record;
    std::optional<uint32_t> begun;
    uint64_t operation = 0;
  };

  double microseconds(ModelTime time) const { return ExactTime(clock_.read(time)).count() / 1e3; }

  ProgramClock clock_;
  RecordSink& sink_;
  std::map<TransferId, Open> open_;
  // By PE and operation. A retry has no site of its own, so it takes that of the try that failed.
  std::map<std::pair<Pe, uint64_t>, TransferRecord> failed_;
  bool is_closed_ = false;
};

}  // namespace gnisim::daemon
