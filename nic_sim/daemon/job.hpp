// One parallel program.
#pragma once

#include <bitset>

#include "nic_sim/daemon/job_rules.hpp"
#include "nic_sim/daemon/nic.hpp"
#include "nic_sim/daemon/observers.hpp"
#include "nic_sim/model/network_timing.hpp"
#include "nic_sim/observe/symbolizer.hpp"

namespace gnisim::daemon {

class Job {
 public:
  struct Member {
    bool is_far() const { return nic->far_host().has_value(); }

    Nic* nic = nullptr;
    std::vector<Process*> processes;
    bool seen = false;
    // The tokens of its processes that have started PMI and not finalized it.
    std::set<uint32_t> pmi_users;
    bool exited = false;
    bool ended = false;
    bool is_cut_off = false;
    Clock::time_point detached_at;
    // Transactions of its processes that have yet to land.
    uint64_t in_flight = 0;
    // For the job's gathers and for the node's: how many it has joined, and its last two contributions.
    std::array<uint64_t, 2> gathers{};
    std::array<std::array<std::string, 2>, 2> contributions;
  };

  struct Placement {
    std::vector<NicAddress> node_of_pe;
    std::vector<uint32_t> command_sizes;
  };

  Job(JobId id, const Launch& launch, std::string group, std::string program, Placement placement,
      std::shared_ptr<Partition> partition, const Timers& timers);

  JobId id() const { return info_.id; }
  const protocol::JobInfo& info() const { return info_; }
  LaunchId launch() const { return launch_; }
  const std::string& group() const { return group_; }
  // Another launcher started its PEs, so nobody reports how they exit.
  bool is_adopted() const { return !group_.empty(); }
  // Null unless it spans hosts.
  Hosts* hosts() const { return hosts_; }
  uint32_t pes_on_host() const {
    return info_.spans_hosts() ? info_.pes_on_host : static_cast<uint32_t>(members_.size());
  }
  const std::string& program() const { return program_; }
  Partition& partition() const { return *partition_; }
  const std::vector<std::unique_ptr<Nic>>& nics() const { return nics_; }
  RunState& run() const { return *run_; }
  JobRules& rules() { return rules_; }
  const JobRules& rules() const { return rules_; }
  // Null without --timing.
  NetworkTiming* network() { return network_.get(); }
  Observers& observers() { return observers_; }
  observe::Symbolizer& symbolizer() { return symbolizer_; }
  // PEs share the sites that they have in common.
  SharedSite site_of(std::span<const CodePlace> returns);

  const std::vector<Member>& members() const { return members_; }
  // Refuses a PE that the job does not have.
  Member& member(Pe pe);
  Nic& nic_of(Pe pe) { return *member(pe).nic; }
  uint32_t attached_processes() const { return attached_; }
  uint64_t processes_seen() const { return processes_seen_; }
  bool has_seen_all() const;

  // Which of the job's credentials this is; refuses any other.
  uint8_t credential_index(Credential credential) const;

  int board_fd() const { return board_fd_.get(); }
  // A pipe that closes when the job or the daemon ends.
  UniqueFd open_lifeline() const;
  void cut_lifeline() { lifeline_.reset(); }
  bool is_over() const { return !lifeline_; }

  void add(Process& process);
  void remove(Process& process);
  void kill_all() const;
  // For shared memory that makes no sense.
  void end_damaged(std::optional<Pe> culprit);
  // These end the job if the memory that the process, or any of its processes, shares has been overwritten.
  void check_guards(const Process& process);
  void check_guards();

  void note_exit(Pe pe);
  void note_landed(Pe pe);
  // Tells the PEs of this host, or of all.
  void mark_ended(Pe pe, Board::Ending how);
  void announce_end(Pe pe);
  void open_barrier() const { board_.as<Board>().job_barrier.open(); }
  // Tells the user of the first time that a resource runs out. Programs often expect it, and try again.
  void note_exhaustion(Pe pe, const Exhausted& refusal);
  // True for the last process to leave.
  bool note_leaving(Process& process);

  void contribute(Pe pe, protocol::Contribute request);
  std::string collect(Pe pe, bool node_only);
  void put_value(protocol::PutValue request) { values_[std::move(request.key)] = std::move(request.value); }
  const std::string& value(const std::string& key) const;

  // Other hosts still need it, even if its processes here have gone.
  bool is_kept = false;
  // The PEs of other hosts that wait in groups, as of the last status.
  std::vector<protocol::Presence> far_presence;

 private:
  void publish_end(Pe pe);

  protocol::JobInfo info_;
  LaunchId launch_;
  Hosts* hosts_;
  std::string group_;
  std::string program_;
  std::shared_ptr<RunState> run_;
  std::shared_ptr<CredentialSet> credentials_;
  std::shared_ptr<Partition> partition_;
  std::vector<std::unique_ptr<Nic>> nics_;
  std::vector<Member> members_;
  uint32_t attached_ = 0;
  bool is_damaged_ = false;
  uint64_t processes_seen_ = 0;
  JobRules rules_;
  std::unique_ptr<NetworkTiming> network_;
  observe::Symbolizer symbolizer_;
  std::map<std::string, SharedSite> sites_;
  Observers observers_;
  std::bitset<resource_count> exhausted_;
  UniqueFd board_fd_;
  Mapping board_;
  UniqueFd lifeline_;
  std::map<std::string, std::string> values_;
};

}  // namespace gnisim::daemon
