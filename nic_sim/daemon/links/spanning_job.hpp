// The life of a job that spans hosts: its barriers, its hangs and its end. The head host stays to the last,
// since it keeps what all share.
#pragma once

#include "nic_sim/daemon/deadlock.hpp"
#include "nic_sim/daemon/links/hosts.hpp"

namespace gnisim::daemon {

struct World;

class SpanningJob {
 public:
  SpanningJob(World& world, std::shared_ptr<Job> job);

  const std::shared_ptr<Job>& job() const { return job_; }

  void pass_barrier();
  void note_done(HostId host, const protocol::HostDone& done);
  // The user hears `why`, unless it is empty.
  void note_loss(HostId host, const std::string& why);
  bool is_stuck(const std::vector<HostId>& lost);
  // Nothing while the process is to wait for the other hosts.
  std::optional<protocol::Judgement> leave(Process& process);
  // Call when a process has gone.
  void review();

 private:
  bool is_running() const;
  bool have_all_left() const;
  bool have_all_landed() const;
  bool are_all_hosts_done() const;
  void take_over_counts();
  void announce_done();
  void watch();
  void give_up(const std::string& why);

  World& world_;
  Hosts& hosts_;
  std::shared_ptr<Job> job_;
  uint32_t hosts_at_barrier_ = 0;
  std::set<HostId> done_;
  std::map<HostId, protocol::HostDone> last_counts_;
  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::time_point> all_left_at_;
  std::optional<Clock::time_point> first_pe_left_at_;
  DeadlockWatch deadlock_;
  uint32_t rounds_stuck_ = 0;
  bool has_given_up_ = false;
};

}  // namespace gnisim::daemon
