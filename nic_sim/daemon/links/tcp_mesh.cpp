#include "nic_sim/daemon/links/tcp_mesh.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nic_sim/daemon/links/addresses.hpp"
#include "nic_sim/daemon/links/link.hpp"
#include "nic_sim/daemon/log.hpp"
#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/frame.hpp"

namespace gnisim::daemon {
namespace {

using boost::asio::ip::tcp;

constexpr uint32_t beats_per_timeout = 8;
// Hosts come to it at different times, and their launcher may be slow to hand the cards out.
constexpr uint32_t beats_to_link = 3 * beats_per_timeout;
// So many callers may be waiting to give the secret, beyond the job's own.
constexpr size_t strangers_max = 64;

// It takes the same time wherever they differ, so that the secret cannot be guessed by timing.
bool is_same(const protocol::Secret& left, const protocol::Secret& right) {
  uint64_t difference = 0;
  for (size_t word = 0; word < left.size(); ++word) difference |= left[word] ^ right[word];
  return difference == 0;
}

class TcpMesh : public Mesh {
 public:
  TcpMesh(boost::asio::io_context& io, Listener& listener)
      : io_(io), listener_(listener), acceptor_(io), timer_(io) {}

  void listen(const std::string& interface, protocol::HostCard& card) override {
    card.addresses = addresses_of(interface);
    const bool has_v6 = card.addresses.back().find(':') != std::string::npos;
    const tcp::endpoint own = interface.empty()
                                  ? tcp::endpoint(has_v6 ? tcp::v6() : tcp::v4(), 0)
                                  : tcp::endpoint(boost::asio::ip::make_address(card.addresses[0]), 0);
    acceptor_.open(own.protocol());
    if (has_v6) acceptor_.set_option(boost::asio::ip::v6_only(false));
    acceptor_.bind(own);
    acceptor_.listen();
    card.port = acceptor_.local_endpoint().port();
  }

  void connect(HostId own, std::vector<protocol::HostCard> cards, Duration timeout) override {
    own_ = own;
    timeout_ = timeout;
    for (protocol::HostCard& card : cards) peers_.push_back({std::move(card)});
    accept();
    for (uint32_t host = 0; host < raw(own); ++host) {
      for (const std::string& address : peers_[host].card.addresses) call(HostId{host}, address);
    }
    beat();
    if (peers_.size() == 1) listener_.on_complete();
  }

  void send(HostId to, uint16_t kind, std::string_view body, Payload payload) override {
    if (const auto& link = peers_.at(raw(to)).link) link->send(kind, body, payload, lender_);
  }

  bool is_backed_up(HostId to) const override {
    const auto& link = peers_.at(raw(to)).link;
    return link && link->is_backed_up();
  }

  void flush() override {
    for (const Peer& peer : peers_) {
      if (peer.link) peer.link->flush();
    }
  }

 private:
  struct Peer {
    protocol::HostCard card;
    std::shared_ptr<Link> link;
    bool is_lost = false;
  };

  const protocol::Secret& secret() const { return peers_.front().card.secret.value(); }

  void accept() {
    acceptor_.async_accept([this](boost::system::error_code error, tcp::socket socket) {
      is_accepting_ = !error;
      if (error) return;
      greet(std::move(socket));
      accept();
    });
  }

  void greet(tcp::socket socket) {
    boost::system::error_code ignored;
    const std::string caller = socket.remote_endpoint(ignored).address().to_string();
    const auto link = std::make_shared<Link>(std::move(socket));
    const auto take_hello = [this, weak = std::weak_ptr(link)](uint16_t /*kind*/, std::string_view body) {
      const auto hello = protocol::decode_whole<protocol::Hello>(body);
      if (!is_same(hello.secret, secret())) throw protocol::Malformed("it lacks the job's secret");
      if (hello.host <= own_ || raw(hello.host) >= peers_.size() || !adopt(hello.host, weak.lock()))
        throw protocol::Malformed("no such host is expected");
    };
    // The job's own hosts try several addresses, and hang up on all but one.
    const auto turn_away = [caller](const std::string& why) {
      if (why != Link::hung_up) log(LogLevel::warning, "refused a link from {}: {}", caller, why);
    };
    link->listen({take_hello, turn_away, 2 * sizeof(protocol::Hello)});
    link->send(0, protocol::encoded(peers_[raw(own_)].card.greeting));
    link->flush();
    strangers_.push_back(link);
    if (strangers_.size() <= strangers_max + addresses_max * peers_.size()) return;
    strangers_.front()->close();
    strangers_.pop_front();
  }

  void call(HostId host, const std::string& address) {
    const auto socket = std::make_shared<tcp::socket>(io_);
    socket->async_connect(
        {boost::asio::ip::make_address(address), peers_[raw(host)].card.port},
        [this, host, socket](boost::system::error_code error) {
          if (error) return;
          const auto link = std::make_shared<Link>(std::move(*socket));
          const auto take_greeting = [this, host, weak = std::weak_ptr(link)](uint16_t /*kind*/,
                                                                              std::string_view body) {
            const Peer& peer = peers_[raw(host)];
            if (peer.link || peer.is_lost || protocol::decode_whole<uint64_t>(body) != peer.card.greeting)
              return weak.lock()->close();
            weak.lock()->send(0, protocol::encoded(protocol::Hello{secret(), own_}));
            adopt(host, weak.lock());
          };
          link->listen({take_greeting, [](const std::string& /*why*/) {}, sizeof(uint64_t)});
        });
  }

  bool adopt(HostId host, const std::shared_ptr<Link>& link) {
    Peer& peer = peers_[raw(host)];
    if (peer.link || peer.is_lost) return false;
    peer.link = link;
    strangers_.remove(link);
    const auto take_frame = [this, host](uint16_t kind, std::string_view body) {
      if (kind != protocol::heartbeat_kind) listener_.on_frame(host, kind, body);
    };
    link->listen(
        {take_frame, [this, host](const std::string& why) { lose(host, why); }, protocol::reply_bytes_max});
    if (++links_ + 1 == peers_.size()) listener_.on_complete();
    return true;
  }

  void lose(HostId host, const std::string& why) {
    Peer& peer = peers_[raw(host)];
    if (std::exchange(peer.is_lost, true)) return;
    if (const auto link = std::exchange(peer.link, nullptr)) link->abandon();
    listener_.on_loss(host, why);
  }

  // Silence counts in beats, so a daemon that was itself stopped does not blame the others.
  void beat() {
    ++beats_;
    for (uint32_t host = 0; host < peers_.size(); ++host) {
      const Peer& peer = peers_[host];
      if (peer.link && peer.link->count_silence() >= beats_per_timeout) {
        lose(HostId{host},
             fmt::format("it has been silent for {:g} s", std::chrono::duration<double>(timeout_).count()));
      } else if (peer.link) {
        peer.link->send(protocol::heartbeat_kind, "");
      } else if (beats_ > beats_to_link && HostId{host} != own_) {
        const protocol::HostCard& called = peers_[std::min(host, raw(own_))].card;
        lose(HostId{host}, fmt::format("no connection came through to port {} of {}; open the firewall, or "
                                       "choose another --interface",
                                       called.port, fmt::join(called.addresses, " or ")));
      }
    }
    if (!std::exchange(is_accepting_, true)) accept();
    timer_.expires_after(timeout_ / beats_per_timeout);
    timer_.async_wait([this](boost::system::error_code error) {
      if (!error) beat();
    });
  }

  boost::asio::io_context& io_;
  Listener& listener_;
  tcp::acceptor acceptor_;
  bool is_accepting_ = true;
  boost::asio::steady_timer timer_;
  HostId own_{};
  Duration timeout_{};
  std::vector<Peer> peers_;
  // Callers that have yet to give the secret, oldest first.
  std::list<std::shared_ptr<Link>> strangers_;
  PageLender lender_;
  size_t links_ = 0;
  uint64_t beats_ = 0;
};

}  // namespace

std::unique_ptr<Mesh> make_tcp_mesh(boost::asio::io_context& io, Mesh::Listener& listener) {
  return std::make_unique<TcpMesh>(io, listener);
}

}  // namespace gnisim::daemon
