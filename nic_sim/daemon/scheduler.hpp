// Decides when each transaction lands. It takes descriptors from the rings, asks the rules for their fate,
// and holds them for as long as that, the timing model and their delivery mode demand.
#pragma once

#include <unordered_map>

#include "nic_sim/daemon/carrier.hpp"

namespace gnisim::daemon {

class Scheduler {
 public:
  Scheduler(Machine& machine, Hosts& hosts, Collectives& collectives, Timers timers)
      : machine_(machine),
        ferry_(machine, hosts, collectives, std::move(timers),
               [this](const Flight& flight) { end_transits(flight); }),
        carrier_(machine, collectives, ferry_) {}

  Ferry& ferry() { return ferry_; }

  // Does a bounded amount of work. False if there was none.
  bool pump();
  // When pump() must next run, if the daemon may be `late` in waking up.
  Clock::time_point wake_time(Duration late) const;
  // Wakes the process whose completion comes within `soon`, since waking takes time too.
  void give_warning(Duration soon);
  // Asks posters to ring the doorbell. False if work came meanwhile.
  bool prepare_to_sleep() const;
  void wake_up() const;

  // Takes all that has been posted so far.
  void drain(Process& process);
  void drain(const Job& job);
  // The process has gone. What it posted still lands.
  void forget(const Process& process);
  // Lets go of what is held for a rule or a job that has gone.
  void review();

  // The job's flights that have yet to land.
  std::vector<const Flight*> held_flights(const Job& job) const;

 private:
  using Held = std::shared_ptr<Flight>;

  // What comes when a flight's time is up.
  enum class Next : uint8_t { departure, landing, completion, end_of_patience };
  struct Appointment {
    Next next;
    Held flight;
  };

  bool read_rings();
  bool read_ring(Process& process, size_t most);
  bool read_records(const std::shared_ptr<Sender>& sender, size_t most);
  void take(const std::shared_ptr<Sender>& sender, const RingReader::Record& record);
  void admit(const std::shared_ptr<Sender>& sender, const RingReader::Record& record);
  void decide_fate(Flight& flight) const;
  void hold(Flight&& flight, std::span<const Held> blockers);
  void appoint(const Held& flight, Next next, Clock::time_point time);
  bool keep_appointments();
  void stop_awaiting(Sender& sender, bool has_program_waited);
  void check_patience(Sender& sender);
  void depart(const Held& flight, Clock::time_point time);
  void run_networks();
  void unblock(const Held& flight);
  void advance_ready();
  void advance(const Held& flight);
  void leave_line(Flight& flight);
  // Completes those of that flight's sender that are back from its host.
  void end_transits(const Flight& one);
  void complete_in_turn(const Held& flight);

  Machine& machine_;
  Ferry ferry_;
  Carrier carrier_;
  std::unordered_map<const Process*, std::shared_ptr<Sender>> senders_;
  // A held flight is in one of these, or waits for the flights that it follows.
  std::multimap<Clock::time_point, Appointment> agenda_;
  std::unordered_map<uint64_t, Held> in_network_;
  std::deque<Held> ready_;
  // Ready too, and waiting for room on a link.
  std::map<HostId, std::deque<Held>> departures_;
  std::set<std::shared_ptr<Job>> busy_networks_;
  uint64_t last_ticket_ = 0;
};

}  // namespace gnisim::daemon
