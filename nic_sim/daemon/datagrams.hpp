// Matches datagrams: two-way exchanges between instances that need know nothing of each other beforehand.
#pragma once

#include <list>

#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/machine.hpp"

namespace gnisim::daemon {

class Datagrams {
 public:
  // A process of the job, on any of its hosts.
  struct Owner {
    bool operator==(const Owner&) const = default;

    std::shared_ptr<Job> job;
    HostId host;
    uint32_t token;
  };

  Datagrams(const Machine& machine, Hosts& hosts, Timers timers)
      : machine_(machine), hosts_(hosts), timers_(std::move(timers)) {}

  // On the owner's host.
  static protocol::Station station_of(Process& owner, DomainId domain);
  protocol::AdmitDatagram prepare(Process& owner, protocol::PostDatagram request) const;
  static void take_news(Job& job, const protocol::DatagramNews& news);

  // The rest is for the head host. This returns the datagram's ticket.
  uint64_t admit(const Owner& owner, protocol::AdmitDatagram request);
  protocol::DatagramSeen test(const Owner& owner, uint64_t ticket);
  protocol::DatagramSeen probe(const Job& job, const protocol::ProbeStation& request);
  void cancel(const Owner& owner, const protocol::CancelDatagram& request);
  void close(const Job& job, const protocol::Station& closed);
  // Lets go of those that a removed rule holds, and ends those for a host that is lost.
  void review();
  bool holds_any_of(const Job& job) const;

 private:
  // Instances hear each other only within one partition and credential.
  struct Name {
    const Partition* partition;
    uint8_t credential;
    protocol::Instance instance;

    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is in code that the compiler writes
    auto operator<=>(const Name&) const = default;
  };

  struct Datagram {
    Owner owner;
    Name name;
    // For a wildcard, set once it is matched.
    std::optional<protocol::Instance> peer;
    bool wildcard;
    std::optional<uint64_t> id;
    std::string outgoing;
    std::string incoming;
    protocol::DatagramState state;
    Clock::time_point posted;
    // Rules may keep it back, or doom it.
    faults::Fate fate;
    std::optional<protocol::DatagramState> failure;
    Clock::time_point leaves_at;
    // For the observers.
    uint64_t observed;
  };

  struct Reaped {
    Clock::time_point at;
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
    // Ids of datagrams to itself whose endpoints are gone. They wake a waiting probe once.
    std::deque<uint64_t> farewells;
  };

  static Name name_of(const Job& job, const protocol::Station& station) {
    return {&job.partition(), station.credential, station.instance};
  }
  void require_unengaged(const Name& name, const std::optional<protocol::Instance>& peer) const;
  bool is_cut_off(const Datagram& datagram) const;
  void tell(const Owner& owner, uint64_t observed, protocol::DatagramState state) const;
  static Name peer_of(const Datagram& datagram) {
    return {datagram.name.partition, datagram.name.credential, *datagram.peer};
  }

  Datagram& owned(const Owner& owner, uint64_t ticket);
  void match(uint64_t ticket);
  void match_later(uint64_t ticket, Clock::time_point at);
  void match_callers(const Name& name);
  void exchange(uint64_t caller, uint64_t answer);
  void finish(uint64_t ticket, protocol::DatagramState state);
  void erase(uint64_t ticket);

  const Machine& machine_;
  Hosts& hosts_;
  Timers timers_;
  uint64_t last_ticket_ = 0;
  std::map<uint64_t, Datagram> datagrams_;
  std::map<Name, Station> stations_;
};

}  // namespace gnisim::daemon
