// The other host of a job on two, in place of a link to it.
#pragma once

#include <deque>

#include "nic_sim/daemon/links/mesh.hpp"
#include "nic_sim/protocol/frame.hpp"

namespace fuzz {

class FarHost : public gnisim::daemon::Mesh {
 public:
  explicit FarHost(Listener& daemon) : daemon_(daemon) {}

  void request(uint16_t kind, const std::string& body) { deliver(kind, 1, body); }

  // To the daemon's oldest open request.
  void reply(gnisim::Code code, const std::string& body) {
    if (awaited_.empty()) return;
    const uint64_t ticket = awaited_.front();
    awaited_.pop_front();
    deliver(gnisim::protocol::reply_kind + raw(code), ticket, body);
  }

  void vanish() {
    if (!std::exchange(is_lost_, true)) daemon_.on_loss(id_, "it has vanished");
  }

 private:
  void deliver(uint16_t kind, uint64_t ticket, const std::string& body) try {
    if (!is_lost_) daemon_.on_frame(id_, kind, gnisim::protocol::encoded(ticket) + body);
  } catch (const std::exception&) {
    // A link takes any exception for its end.
    vanish();
  }

  void listen(const std::string& /*interface*/, gnisim::protocol::HostCard& /*card*/) override {}
  void connect(gnisim::HostId own, std::vector<gnisim::protocol::HostCard> /*cards*/,
               gnisim::Duration /*timeout*/) override {
    id_ = gnisim::HostId{1 - raw(own)};
    daemon_.on_complete();
  }
  void send(gnisim::HostId /*to*/, uint16_t kind, std::string_view body,
            gnisim::daemon::Payload /*payload*/) override {
    uint64_t ticket = 0;
    gnisim::protocol::decode(body, ticket);
    if (kind < gnisim::protocol::reply_kind && ticket != 0) awaited_.push_back(ticket);
  }
  bool is_backed_up(gnisim::HostId /*to*/) const override { return false; }
  void flush() override {}

  Listener& daemon_;
  gnisim::HostId id_{};
  bool is_lost_ = false;
  std::deque<uint64_t> awaited_;
};

}  // namespace fuzz
