// From the first rank that asks, to a job that all its hosts have started. It is the server's one door to
// this folder.
//
// Each rank opens its host, and gets the card by which other daemons can reach this one. The ranks trade
// cards through their launcher, and give them all to their daemons, which then link up. The head host starts
// the job, has the others start it with the same options, and tells them when all have.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/daemon/links/linked_job.hpp"

namespace gnisim::daemon {

class Linking {
 public:
  // Without `make_mesh`, it takes no job.
  Linking(Machine& machine, const Examiner& examiner, const Hangs& hangs, ServeLocally serve_locally,
          MeshMaker make_mesh)
      : machine_(machine),
        examiner_(examiner),
        hangs_(hangs),
        serve_locally_(std::move(serve_locally)),
        make_mesh_(std::move(make_mesh)) {}

  // These three come from this host's ranks.
  void open(protocol::OpenHost request);
  protocol::Card card_for(Pe pe);
  std::optional<LaunchId> join(const std::vector<std::string>& cards);

  bool is_spanning() const { return hosts_.is_spanning(); }
  // Whether a process that has asked, for that PE or for any, is still there.
  bool has_live_rank(std::optional<Pe> pe = {}) const;
  // Sends what has been gathered. False if nothing has come since the last call.
  bool pump() { return hosts_.pump(); }
  // Takes a request of the control socket that concerns other hosts. See relay.hpp.
  bool relay(Caller& caller, uint16_t number, std::string_view body, protocol::Fds& sent,
             const Respond& respond);
  void note_detached();

 private:
  struct Handler;

  void connect(const std::vector<std::string>& cards);
  void serve(HostId from, uint16_t kind, std::string_view body, const Respond& respond);
  void open_job(protocol::OpenLaunch request, std::optional<JobId> id);
  void welcome_all();
  void start(const protocol::Start& request);
  void give_up(const std::string& trouble);
  void note_loss(HostId host, const std::string& why);

  Machine& machine_;
  const Examiner& examiner_;
  const Hangs& hangs_;
  ServeLocally serve_locally_;
  MeshMaker make_mesh_;
  Hosts hosts_;
  // It is that of the lowest rank here.
  protocol::OpenLaunch request_;
  std::map<Pe, pid_t> ranks_;
  protocol::HostCard card_;
  bool has_collector_ = false;
  std::vector<HostId> host_of_pe_;
  bool is_linked_ = false;
  bool is_started_ = false;
  std::string trouble_;
  std::unique_ptr<LinkedJob> linked_;
};

}  // namespace gnisim::daemon
