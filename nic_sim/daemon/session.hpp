// Answers the requests of one connection. It knows nothing of sockets.
#pragma once

#include "nic_sim/daemon/world.hpp"
#include "nic_sim/protocol/frame.hpp"

namespace gnisim::daemon {

class Session {
 public:
  struct Answer {
    std::string frame;
    protocol::Fds fds;
  };

  // `deliver` gets each answer: at once, or when other hosts have given theirs.
  Session(World& world, pid_t peer, std::function<void(Answer)> deliver)
      : world_(world),
        peer_(peer),
        deliver_(std::make_shared<std::function<void(Answer)>>(std::move(deliver))) {}
  Session(const Session&) = delete;

  // Throws protocol::Malformed; any other failure is an answer.
  void answer(protocol::FrameReader::Frame request);
  static void answer_relayed(World& world, const std::shared_ptr<Job>& job, const protocol::Relayed& request,
                             const Respond& respond);
  pid_t peer() const { return peer_; }
  // Null unless one has attached.
  Process* process() const { return process_.get(); }
  // The connection has ended: gives back all that it held.
  void close();

 private:
  class Handler;

  void close_domain(DomainId domain, const SharedSite& site);

  World& world_;
  pid_t peer_;
  std::shared_ptr<std::function<void(Answer)>> deliver_;
  // Those of the process, or of the PE on another host that this session stands in for.
  std::shared_ptr<Job> job_;
  Pe pe_ = no_pe;
  std::shared_ptr<Process> process_;
  std::optional<LaunchId> launch_;
};

}  // namespace gnisim::daemon
