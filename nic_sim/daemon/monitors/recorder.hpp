// Makes the records of a trace and a summary: one of the events of each transfer, one for each wait, and one
// for each PE's life.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "nic_sim/daemon/monitors/wait_causes.hpp"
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
  virtual void add(const WaitRecord& wait) = 0;
  virtual void add(const Life& life) = 0;
  // The first tells why the job has ended, and a later one may add its status.
  virtual void add(const Ending& ending) = 0;
};

class Recorder {
 public:
  Recorder(ProgramClock clock, uint32_t pes, RecordSink& sink) : clock_(clock), sink_(sink), causes_(pes) {}

  void on(const event::Posted& posted, ModelTime time);
  void on(const event::Landed& landed, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);
  void on(const event::RuleHit& hit, ModelTime time);
  void on(const event::Attached& attached, ModelTime time);
  void on(const event::Waited& waited, ModelTime time);
  void on(const event::Exits& exits, ModelTime time);
  void on(const event::Detached& detached, ModelTime time);
  // Records the transfers and waits that are still open as unfinished, and nothing after that.
  void close(ModelTime time);

 private:
  struct Open {
    TransferRecord record;
    std::optional<uint32_t> begun;
    uint64_t operation = 0;
    WaitCauses::Origin origin;
    bool writes_target = false;
    bool has_event = false;
  };
  struct Member {
    const Process* process;
    Life life;
    // No other process of its PE was there when it came.
    bool is_first;
    // No peer has ended it, so it may go on.
    std::optional<WaitRecord> last_spin{};
  };
  // A process, by its PE first, so that the order is the same in each run.
  using Key = std::pair<Pe, uint32_t>;

  double microseconds(ModelTime time) const { return ExactTime(clock_.read(time)).count() / 1e3; }
  const std::string& callers_of(const Site& site);
  WaitRecord record_of(const Member& member, const WaitNote& note, SiteId site, ModelTime now);
  void join_spin(Member& member, WaitRecord& next);
  void end_life(Member member, ModelTime time);

  ProgramClock clock_;
  RecordSink& sink_;
  WaitCauses causes_;
  std::map<TransferId, Open> open_;
  // By PE and operation. A retry has no site of its own, so it takes that of the try that failed.
  std::map<std::pair<Pe, uint64_t>, TransferRecord> failed_;
  std::map<Key, Member> members_;
  // By the site's number.
  std::unordered_map<uint32_t, std::string> callers_;
  bool is_closed_ = false;
};

}  // namespace gnisim::daemon
