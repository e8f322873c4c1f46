// Requests and replies between the daemons of a job. A request to this very host is answered like any other.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/daemon/dispatch.hpp"
#include "nic_sim/daemon/links/mesh.hpp"

namespace gnisim::daemon {

class Hosts : Mesh::Listener {
 public:
  struct Events {
    std::function<void(HostId from, uint16_t kind, std::string_view body, const Respond&)> on_request;
    std::function<void(HostId host, const std::string& why)> on_loss;
    std::function<void()> on_complete;
  };

  // Until then it is the only host, and no port is open.
  void listen(const MeshMaker& make_mesh, const std::string& interface, protocol::HostCard& card,
              Events events);
  void connect(HostId own, std::vector<protocol::HostCard> cards, Duration timeout);

  bool is_spanning() const { return mesh_ != nullptr; }
  HostId own() const { return own_; }
  bool is_head() const { return own_ == head_host; }
  uint32_t count() const { return static_cast<uint32_t>(peers_.size()); }
  const std::string& name_of(HostId host) const { return peers_.at(raw(host)).name; }
  bool is_lost(HostId host) const { return peers_.at(raw(host)).is_lost; }

  bool is_backed_up(HostId host) const { return mesh_->is_backed_up(host); }

  // A host that is lost refuses with Code::timeout. Without `respond`, no reply is sent.
  void send(HostId to, uint16_t kind, std::string_view body, Payload payload, Respond respond);

  template <class Message>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved
  void ask(HostId to, const Message& message, Respond respond) {
    send(to, protocol::number_of<Message, protocol::HostRequest>(), protocol::encoded(message), {},
         std::move(respond));
  }
  template <class Message>
  void tell(HostId to, const Message& message) {
    ask(to, message, nullptr);
  }
  template <class Message>
  void tell_others(const Message& message) {
    for (uint32_t host = 0; host < count(); ++host) {
      if (HostId{host} != own_) tell(HostId{host}, message);
    }
  }

  struct KeptReply {
    Code code;
    std::string body;
  };
  // By host.
  using Replies = std::vector<KeptReply>;
  template <class Message>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved
  void ask_all(const Message& message, std::function<void(Replies&)> then) {
    send_to_all(protocol::number_of<Message, protocol::HostRequest>(), protocol::encoded(message),
                std::move(then));
  }

  // Sends what has been gathered. False if no frame has come since the last call.
  bool pump();

 private:
  struct Peer {
    std::string name;
    bool is_lost = false;
    // By ticket.
    std::map<uint64_t, Respond> awaited;
  };

  void send_to_all(uint16_t kind, const std::string& body, std::function<void(Replies&)> then);
  void serve(HostId from, uint16_t kind, std::string_view body, const Respond& respond) const;
  void refuse_for_loss(HostId host, const Respond& respond) const;
  void on_frame(HostId from, uint16_t kind, std::string_view body) override;
  void on_loss(HostId host, const std::string& why) override;
  void on_complete() override { events_.on_complete(); }

  std::unique_ptr<Mesh> mesh_;
  Events events_;
  HostId own_ = head_host;
  std::vector<Peer> peers_;
  uint64_t last_ticket_ = 0;
  bool has_heard_ = false;
};

// Gives nothing for a refusal, or a reply that makes no sense.
template <class Message>
std::optional<typename Message::Reply> result_of(Reply reply) try {
  if (!reply.is_success()) return std::nullopt;
  return protocol::decode_whole<typename Message::Reply>(reply.body);
} catch (const protocol::Malformed&) {
  return std::nullopt;
}

// The body of a frame lies in its link's own buffer, so whoever takes the frame may change it.
inline std::span<std::byte> writable_bytes(std::string_view body) {
  return {reinterpret_cast<std::byte*>(const_cast<char*>(body.data())), body.size()};
}

// The replies that came, in the order of their hosts.
template <class Message>
std::vector<typename Message::Reply> successes_in(const Hosts::Replies& replies) {
  std::vector<typename Message::Reply> successes;
  for (const auto& [code, body] : replies) {
    if (code == Code::success) successes.push_back(protocol::decode_whole<typename Message::Reply>(body));
  }
  return successes;
}

}  // namespace gnisim::daemon
