// How a job that spans hosts ends.
//
// A host is done when its processes are all leaving or gone and their posts have landed. It then tells the
// others, and gives the head host the counts of its rules. The head host stays to the last, since it keeps
// what all share, and PE 0 waits there for the verdict, since a launcher may kill what a host's ranks leave
// behind.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "nic_sim/daemon/links/spanning_job.hpp"

namespace gnisim::daemon {

class JointEnding {
 public:
  // `is_coming` says whether a PE that has not attached yet still has a process that may.
  JointEnding(SpanningJob& spanning, std::function<bool(Pe)> is_coming)
      : spanning_(spanning), hosts_(spanning.hosts), job_(*spanning.job), is_coming_(std::move(is_coming)) {}

  bool is_done(HostId host) const { return done_.contains(host); }
  bool are_all_hosts_done() const;
  bool have_all_landed() const;

  void note_done(HostId host, const protocol::HostDone& done);
  // The user hears `why`, unless it is empty.
  void note_loss(HostId host, const std::string& why);
  // Gives nothing while the process is to wait for the other hosts.
  std::optional<protocol::Judgement> leave(const Process& process);
  // Call it when a process has gone.
  void review();

 private:
  bool have_all_left() const;
  void take_over_counts();
  void announce_done();

  SpanningJob& spanning_;
  Hosts& hosts_;
  Job& job_;
  std::function<bool(Pe)> is_coming_;
  std::set<HostId> done_;
  std::map<HostId, protocol::HostDone> last_counts_;
  std::optional<ModelTime> all_left_at_;
  std::optional<ModelTime> first_pe_left_at_;
  Timer next_review_;
};

}  // namespace gnisim::daemon
