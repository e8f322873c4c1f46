// Matches datagrams: two-way exchanges between instances that need know nothing of each other beforehand.
//
// A bound datagram calls one instance. It meets that instance's datagram that names the caller, or else its
// oldest wildcard, and each gets the other's data. Both then stay engaged with each other until their owners
// reap them. A datagram gets its fate on its owner's host, in prepare(), and all are matched in one place.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "nic_sim/daemon/services/context.hpp"
#include "nic_sim/daemon/traffic/job_traffic.hpp"

namespace gnisim::daemon {

protocol::Station station_of(Process& owner, DomainId domain);

class Datagrams {
 public:
  // A process of the job, on any of its nodes.
  struct Owner {
    bool operator==(const Owner&) const = default;

    JobTraffic* traffic;
    NicAddress node;
    uint32_t token;
  };

  explicit Datagrams(const ServiceContext& context) : context_(context) {}

  // These two run where the owner does.
  protocol::AdmitDatagram prepare(JobTraffic& traffic, Process& owner, protocol::PostDatagram request) const;
  void take_news(JobTraffic& traffic, const protocol::DatagramNews& news) const;

  // Returns the datagram's ticket.
  uint64_t admit(JobTraffic& traffic, protocol::AdmitDatagram admitted);
  protocol::DatagramSeen test(const Owner& owner, uint64_t ticket);
  protocol::DatagramSeen probe(const protocol::ProbeStation& probed);
  void cancel(const Owner& owner, const protocol::CancelDatagram& request);
  void close(const protocol::Station& closed);

  // Ends those that call a node which has been cut off.
  void note_cut_off();
  bool holds_any_of(const JobTraffic& traffic) const;

 private:
  // Instances hear each other only within one credential.
  using Name = protocol::Station;

  struct Datagram {
    bool is_held() const { return wait != nullptr && !wait->is_over(); }
    ModelTime departure() const { return wait != nullptr ? wait->end() : posted; }
    Name callee() const { return {name.credential, *peer}; }

    Owner owner;
    Name name;
    // For a wildcard, it is set once that is matched.
    std::optional<protocol::Instance> peer;
    bool is_wildcard;
    std::optional<uint64_t> id;
    std::string outgoing;
    ModelTime posted;
    // How the rules have doomed it, if they have.
    std::optional<protocol::DatagramState> failure;
    uint64_t transfer_id;
    std::string incoming;
    protocol::DatagramState state = protocol::DatagramState::pending;
    std::unique_ptr<Holds::Wait> wait;
    Timer grace;
  };
  struct Reaped {
    ModelTime at;
    std::string incoming;
  };
  // What is known under one name. It may begin before the instance exists, when others post to it.
  struct Station {
    std::set<uint64_t> wildcards;
    // Unreaped datagrams by their peer; there is at most one to each, or two to the instance itself.
    std::multimap<protocol::Instance, uint64_t> engaged;
    // Pending bound datagrams of others that name this instance.
    std::set<uint64_t> callers;
    // Oldest first.
    std::list<uint64_t> finished;
    std::map<protocol::Instance, Reaped> last_reaped;
    // Ids of datagrams to itself whose endpoints are gone. Each wakes a waiting probe once.
    std::deque<uint64_t> farewells;
  };

  void require_unengaged(const Name& name, const std::optional<protocol::Instance>& peer) const;
  bool is_cut_off(const Datagram& datagram) const;
  // Under timing, it is matched no sooner.
  ModelTime arrival_of(const Datagram& datagram) const;
  void tell(const Owner& owner, uint64_t transfer_id, protocol::DatagramState state) const;
  Datagram& owned(const Owner& owner, uint64_t ticket);
  void match(uint64_t ticket);
  void match_later(uint64_t ticket, ModelTime time);
  void match_callers(const Name& name);
  void exchange(uint64_t caller, uint64_t answer);
  void finish(uint64_t ticket, protocol::DatagramState state);
  void erase(uint64_t ticket);

  const ServiceContext& context_;
  uint64_t last_ticket_ = 0;
  std::map<uint64_t, Datagram> datagrams_;
  std::map<Name, Station> stations_;
};

}  // namespace gnisim::daemon
