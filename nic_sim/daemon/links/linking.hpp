// From the first rank that asks, to a job that all its hosts have started.
#pragma once

#include "nic_sim/daemon/links/hosts.hpp"

namespace gnisim::daemon {

struct World;

class Linking {
 public:
  Linking(World& world, MeshMaker make_mesh) : world_(world), make_mesh_(std::move(make_mesh)) {}

  // From this host's ranks.
  void open(protocol::OpenHost request);
  protocol::Card card_for(Pe pe);
  std::optional<LaunchId> join(const std::vector<std::string>& cards);

  // From the head host.
  void welcome(protocol::Welcome request);
  void start(const protocol::Start& request);

  // Whether a process that has asked, for that PE or for any, is still there.
  bool has_live_rank(std::optional<Pe> pe = {}) const;

 private:
  void connect(const std::vector<std::string>& cards);
  void open_job(protocol::OpenLaunch request, std::optional<JobId> id);
  void welcome_all();
  void give_up(const std::string& trouble);
  void note_loss(HostId host, const std::string& why);

  World& world_;
  MeshMaker make_mesh_;
  // That of the lowest rank here.
  protocol::OpenLaunch request_;
  std::map<Pe, pid_t> ranks_;
  protocol::HostCard card_;
  bool has_collector_ = false;
  std::vector<HostId> host_of_pe_;
  bool is_linked_ = false;
  bool is_started_ = false;
  std::string trouble_;
};

}  // namespace gnisim::daemon
