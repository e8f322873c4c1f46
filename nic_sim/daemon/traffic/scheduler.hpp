// Takes each transfer of one job through its stages.
//
// A stage is one function, which either finishes or stops the transfer at a gate and leaves word with
// whatever opens that gate: a timer, a hold, an earlier transfer or a transport. When the gate opens, the
// same function runs again. A transfer that meets no closed gate goes from its post to its completion within
// admit(), and its payload never leaves the ring.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "nic_sim/daemon/traffic/pacer.hpp"
#include "nic_sim/daemon/traffic/send_queue.hpp"

namespace gnisim::daemon {

class Scheduler {
 public:
  // `on_drained` is called when the last transfer of a process that has gone has completed.
  Scheduler(JobTraffic& traffic, Transport& local, uint32_t pes, std::function<void(Pe)> on_drained)
      : traffic_(traffic), local_(local), in_flight_(pes), on_drained_(std::move(on_drained)) {}

  JobTraffic& traffic() const { return traffic_; }
  void pace_by(const Topology& topology, const Timing& timing) {
    pacer_.emplace(traffic_.loop, traffic_.clock, topology, timing);
  }
  // Transfers to any other node take the local transport.
  void route(NicAddress node, Transport& transport) { routes_[node] = &transport; }

  SendQueue& open_queue(std::shared_ptr<Process> process);
  // The process has gone. What it has posted still lands.
  void close_queue(SendQueue& queue);
  // The record is well formed.
  void admit(SendQueue& queue, const RingReader::Record& record);
  void unbar(Transfer& transfer, Transfer::Gate gate);
  // The transport has the outcome of one of the transfer's steps. The transfer may be gone afterwards.
  void note_reply(Transfer& transfer);
  // The job has ended. Nothing is held any longer, and what has not landed fails.
  void close();

  // How many of the PE's transfers have yet to complete.
  uint64_t in_flight(Pe pe) const { return in_flight_.at(raw(pe)); }
  const std::list<SendQueue>& queues() const { return queues_; }

 private:
  using Entry = SendQueue::Entry;
  using Gate = Transfer::Gate;

  // False if a rule has killed the process instead.
  bool decide_fate(Entry& transfer);
  void advance(Entry& transfer);
  // The stages. Each returns false if it has stopped the transfer.
  bool leave_initiator(Entry& transfer);
  bool travel(Entry& transfer);
  bool await_turn(Entry& transfer);
  bool land(Entry& transfer);
  bool await_replies(Entry& transfer);
  bool await_completion(Entry& transfer);
  void finish(Entry& transfer);

  // These return false, like the stage that calls them.
  bool stop(Entry& transfer, Gate gate);
  bool stop_until(Entry& transfer, Gate gate, ModelTime time);
  bool stop_behind(Entry& transfer, Entry& earlier);
  // True if none of the fate's holds of that kind stands.
  bool outwait_holds(Entry& transfer, bool are_late, ModelTime start);
  void set_timer(Entry& transfer, ModelTime time);
  EventLoop::Herald herald_for(const Entry& transfer) const;

  // Opens the gate at which the transfer stands, and advances it now or from the loop.
  void resume(Entry& transfer);
  void resume_soon(Entry& transfer);
  void advance_ready();
  void drop_if_drained(SendQueue& queue);

  JobTraffic& traffic_;
  Transport& local_;
  std::unordered_map<NicAddress, Transport*> routes_;
  std::optional<Pacer> pacer_;
  std::list<SendQueue> queues_;
  // Those of processes that have gone.
  std::unordered_map<const SendQueue*, std::list<SendQueue>::iterator> closed_;
  decltype(closed_) open_;
  std::vector<uint64_t> in_flight_;
  std::function<void(Pe)> on_drained_;
  // Their gates are open.
  std::deque<Entry*> ready_;
  Timer ready_timer_;
  // They stand at their `link` gates, oldest first.
  std::unordered_map<const Transport*, std::deque<Entry*>> awaiting_room_;
};

}  // namespace gnisim::daemon
