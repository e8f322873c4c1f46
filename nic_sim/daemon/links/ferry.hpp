// Takes the steps of transactions to the hosts of their targets, and lands those that come from other hosts.
// A link keeps each initiator's order, so a post may leave as soon as those that it follows have.
#pragma once

#include <deque>

#include "nic_sim/daemon/collectives.hpp"
#include "nic_sim/daemon/flight.hpp"

namespace gnisim::daemon {

class Ferry {
 public:
  // `on_arrival` is called when a step's reply has been taken.
  Ferry(const Machine& machine, Hosts& hosts, Collectives& collectives, Timers timers,
        std::function<void(const Flight&)> on_arrival)
      : machine_(machine),
        hosts_(hosts),
        collectives_(collectives),
        timers_(std::move(timers)),
        on_arrival_(std::move(on_arrival)) {}

  // What is on its way to a host, or back, is limited, the more so while its socket is full. The rest waits,
  // and in the end so does its poster.
  bool has_room(HostId host) const;
  bool is_idle() const;

  // A failure here is the initiator's own; the target's goes into the flight later.
  engine::Outcome send(Flight& flight, const Transaction& step, const engine::Route& route,
                       const Mishaps& mishaps);
  void receive(HostId from, std::string_view body, const Respond& respond);

 private:
  struct Parked {
    std::string body;
    Respond respond;
  };
  struct SentStep {
    std::shared_ptr<Flight> flight;
    Transaction step;
    Mishaps mishaps;
  };
  struct ParkedReply {
    SentStep sent;
    Code code;
    std::string body;
  };
  // Pages that hold the data of one step, and can be lent to a link.
  using Crate = std::shared_ptr<Mapping>;
  // A host, and a process's token there.
  using Initiator = std::pair<HostId, uint32_t>;

  void queue_reply(const SentStep& sent, Reply reply);
  void retry_replies(const Process* initiator);
  // False if a lock is taken.
  bool take_reply(const SentStep& sent, Reply reply);
  engine::Outcome store_response(const Flight& flight, const Transaction& step, const Mishaps& mishaps,
                                 std::string_view data);
  // False if a lock is taken.
  bool land(const protocol::Carry& carry, std::string_view data, const Respond& respond);
  engine::Outcome carry_out(const protocol::Carry& carry, std::span<std::byte> data);
  void retry(Initiator initiator);
  std::span<std::byte> scratch(size_t bytes);
  // Null if the system gives none.
  Crate take_crate();

  const Machine& machine_;
  Hosts& hosts_;
  Collectives& collectives_;
  Timers timers_;
  std::function<void(const Flight&)> on_arrival_;
  std::map<HostId, uint64_t> bytes_under_way_;
  // Steps that wait for a lock, and all that their initiator has sent since.
  std::map<Initiator, std::deque<Parked>> parked_;
  // The same for replies, whose data an AMO keeps out of the initiator's memory.
  std::map<const Process*, std::deque<ParkedReply>> parked_replies_;
  std::vector<std::byte> scratch_;
  std::vector<Crate> spare_crates_;
};

}  // namespace gnisim::daemon
