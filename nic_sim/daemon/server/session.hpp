// Answers the requests of one connection. It knows nothing of sockets.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "nic_sim/daemon/server/world.hpp"

namespace gnisim::daemon {

class Session {
 public:
  struct Answer {
    std::string frame;
    protocol::Fds fds;
  };

  // `deliver` gets each answer: at once, or when whatever it needs has come.
  Session(World& world, pid_t peer, std::function<void(Answer)> deliver)
      : world_(world),
        caller_{peer},
        deliver_(std::make_shared<std::function<void(Answer)>>(std::move(deliver))) {}
  Session(const Session&) = delete;

  const Caller& caller() const { return caller_; }
  // Throws protocol::Malformed; any other failure is an answer.
  void answer(protocol::FrameReader::Frame request);
  // The connection has ended: gives back all that it held.
  void close();

 private:
  World& world_;
  Caller caller_;
  std::shared_ptr<std::function<void(Answer)>> deliver_;
};

// A World::Serve.
void serve_without_files(World& world, Caller& caller, uint16_t number, std::string_view body,
                         const Respond& respond);

}  // namespace gnisim::daemon
