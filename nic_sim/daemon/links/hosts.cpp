#include "nic_sim/daemon/links/hosts.hpp"

#include <fmt/format.h>

#include <utility>

#include "nic_sim/daemon/refuse.hpp"

namespace gnisim::daemon {

void Hosts::listen(const MeshMaker& make_mesh, const std::string& interface, protocol::HostCard& card,
                   Events events) {
  auto mesh = make_mesh(*this);
  mesh->listen(interface, card);
  mesh_ = std::move(mesh);
  events_ = std::move(events);
}

void Hosts::connect(HostId own, std::vector<protocol::HostCard> cards, Duration timeout) {
  own_ = own;
  for (const protocol::HostCard& card : cards) peers_.push_back({card.name});
  mesh_->connect(own, std::move(cards), timeout);
}

void Hosts::refuse_for_loss(HostId host, const Respond& respond) const {
  if (respond) respond({Code::timeout, fmt::format("the host {} is unreachable", name_of(host))});
}

void Hosts::serve(HostId from, uint16_t kind, std::string_view body, const Respond& respond) const try {
  events_.on_request(from, kind, body, respond);
} catch (const std::exception&) {
  respond_to_exception(respond);
}

void Hosts::send(HostId to, uint16_t kind, std::string_view body, Payload payload, Respond respond) {
  if (to == own_)
    return serve(
        own_, kind, body, respond ? respond : [](Reply /*unwanted*/) {});
  if (is_lost(to)) return refuse_for_loss(to, respond);
  const uint64_t ticket = respond ? ++last_ticket_ : 0;
  auto& awaited = peers_[raw(to)].awaited;
  if (respond) awaited.emplace_hint(awaited.end(), ticket, std::move(respond));
  mesh_->send(to, kind, protocol::encoded(ticket).append(body), payload);
}

void Hosts::send_to_all(uint16_t kind, const std::string& body, std::function<void(Replies&)> then) {
  struct Gathering {
    Replies replies;
    uint32_t missing;
    std::function<void(Replies&)> then;
  };
  const auto gathering = std::make_shared<Gathering>(Gathering{Replies(count()), count(), std::move(then)});
  for (uint32_t host = 0; host < count(); ++host) {
    send(HostId{host}, kind, body, {}, [gathering, host](Reply reply) {
      gathering->replies[host] = {reply.code, std::string(reply.body)};
      if (--gathering->missing == 0) gathering->then(gathering->replies);
    });
  }
}

bool Hosts::pump() {
  if (mesh_) mesh_->flush();
  return std::exchange(has_heard_, false);
}

void Hosts::on_frame(HostId from, uint16_t kind, std::string_view body) {
  has_heard_ = true;
  uint64_t ticket = 0;
  protocol::decode(body, ticket);
  if (kind < protocol::reply_kind) {
    return serve(from, kind, body, [this, from, ticket](Reply reply) {
      if (ticket != 0)
        mesh_->send(from, protocol::reply_kind + raw(reply.code), protocol::encoded(ticket),
                    {std::as_bytes(std::span(reply.body))});
    });
  }
  const auto awaited = peers_.at(raw(from)).awaited.extract(ticket);
  if (!awaited) throw protocol::Malformed("it has answered what nobody asked");
  awaited.mapped()({static_cast<Code>(kind - protocol::reply_kind), body});
}

void Hosts::on_loss(HostId host, const std::string& why) {
  Peer& peer = peers_.at(raw(host));
  peer.is_lost = true;
  events_.on_loss(host, why);
  for (const auto& [ticket, respond] : std::exchange(peer.awaited, {})) refuse_for_loss(host, respond);
}

}  // namespace gnisim::daemon
