// Passes a job's events on to those who want them: the checker, the trace and the summary.
#pragma once

#include "nic_sim/daemon/launch.hpp"
#include "nic_sim/model/events.hpp"
#include "nic_sim/observe/output_files.hpp"

namespace gnisim::observe {
class Summary;
class TraceWriter;
struct Finding;
}  // namespace gnisim::observe

namespace gnisim::daemon {

class Inspector;
struct Process;

class Observers {
 public:
  // Throws std::system_error for a file that cannot be written.
  Observers(Job& job, Timers timers);
  ~Observers();

  // Null without --check.
  Inspector* inspector() const { return inspector_.get(); }
  bool wants_transfers() const { return summary_ || trace_ || forwards_; }

  // Gives a ticket for the other two.
  uint64_t note_post(const faults::Subject& subject, Clock::time_point posted);
  void note_landing(uint64_t ticket);
  void note_completion(uint64_t ticket, std::string status);
  void note_hit(const faults::Subject& subject, const std::string& rule);

  // These two also take what other hosts have seen.
  void add(const Transfer& transfer, std::optional<uint32_t> lane = {});
  void add(const Hit& hit);
  void forget(const Process& process);
  // Finishes the files, and has the last words.
  void close();

 private:
  struct Open {
    Transfer transfer;
    uint32_t lane = 0;
    uint64_t operation = 0;
  };

  std::string path_for(std::string pattern, observe::FileKind kind) const;
  double microseconds(Clock::time_point time) const { return run_.clock.exact(time).count() / 1e3; }
  void tell(const observe::Finding& finding);
  void write_findings() const;
  void flush_soon();

  Job& job_;
  RunState& run_;
  Timers timers_;
  std::string findings_path_;
  std::unique_ptr<Inspector> inspector_;
  std::unique_ptr<observe::Summary> summary_;
  std::shared_ptr<observe::TraceWriter> trace_;
  std::unordered_map<uint64_t, Open> open_;
  // A retry has no site of its own, so it takes that of the try that failed.
  std::map<std::pair<Pe, uint64_t>, Transfer> failed_;
  uint64_t last_ticket_ = 0;
  bool is_flush_due_ = false;
  // To the head host, which has the files.
  bool forwards_ = false;
  bool is_closed_ = false;
};

}  // namespace gnisim::daemon
