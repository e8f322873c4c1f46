#include "nic_sim/daemon/links/joint_hangs.hpp"

#include <algorithm>
#include <utility>

#include "nic_sim/daemon/links/joint_status.hpp"

namespace gnisim::daemon {

JointHangs::JointHangs(SpanningJob& spanning, JointEnding& ending, const Hangs& hangs)
    : spanning_(spanning), hosts_(spanning.hosts), ending_(ending), hangs_(hangs) {
  watch_later();
  const auto timeout = spanning.machine.launch(spanning.launch()).request.bare_timeout_ns;
  if (!timeout) return;
  deadline_ = spanning.machine.loop().after(std::min(Duration(*timeout), faults::time_max), [this] {
    is_out_of_time_ = true;
    if (hosts_.is_head()) give_up(out_of_time);
  });
}

bool JointHangs::is_stuck(const std::vector<HostId>& lost) {
  const Job& job = *spanning_.job;
  const auto is_silent = [this](HostId host) { return hosts_.is_lost(host) || ending_.is_done(host); };
  return (ending_.is_done(hosts_.own()) ? ending_.have_all_landed() : deadlock_.is_certain(job)) &&
         !job.awaits_time() && std::all_of(lost.begin(), lost.end(), is_silent);
}

void JointHangs::watch_later() {
  next_watch_ = spanning_.machine.loop().after(DeadlockWatch::period, [this] { watch(); });
}

void JointHangs::watch() {
  ending_.review();
  if (!spanning_.is_running()) return;
  spanning_.job->check_guards();
  std::vector<HostId> lost;
  for (uint32_t host = 0; host < hosts_.count(); ++host) {
    if (hosts_.is_lost(HostId{host})) lost.push_back(HostId{host});
  }
  if (std::count_if(lost.begin(), lost.end(), [this](HostId host) { return host < hosts_.own(); }) !=
      raw(hosts_.own()))
    return watch_later();
  if (is_out_of_time_) give_up(out_of_time);
  const size_t asked = hosts_.count() - lost.size();
  hosts_.ask_all(protocol::AskStuck{lost}, [this, asked](const Hosts::Replies& replies) {
    const std::vector<bool> stuck = successes_in<protocol::AskStuck>(replies);
    const bool are_all_stuck = stuck == std::vector<bool>(asked, true) && !ending_.are_all_hosts_done();
    rounds_stuck_ = are_all_stuck ? rounds_stuck_ + 1 : 0;
    // It takes two rounds to know that there was a time at which all were stuck, with nothing on a link.
    if (rounds_stuck_ == 2) give_up(deadlocked);
    watch_later();
  });
}

void JointHangs::give_up(const std::string& why) {
  if (!spanning_.is_running() || std::exchange(has_given_up_, true)) return;
  gather_status(spanning_, {.takes_stacks = true}, [this, why](const std::string& status) {
    if (hangs_.explain(spanning_.launch(), why, status))
      hosts_.ask_all(protocol::EndJob{true}, [](const Hosts::Replies& /*unused*/) {});
  });
}

void JointHangs::end() const {
  // No one host has all the counts of the rules, so they are not judged.
  spanning_.job->run().is_judged = true;
  hangs_.end(spanning_.launch());
}

}  // namespace gnisim::daemon
