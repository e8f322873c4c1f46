// A transaction in the daemon's hands, and the process that it came from.
#pragma once

#include <list>

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/landing.hpp"
#include "nic_sim/daemon/process.hpp"
#include "nic_sim/daemon/spans.hpp"

namespace gnisim::observe {
struct Watched;
}

namespace gnisim::daemon {

struct Sender;

// What the initiator hears of a whole chain.
struct Completion {
  uint32_t unfinished = 1;
  Status status;
  bool remote_overrun = false;
  // Of the last link, which says where the entries go.
  Descriptor descriptor;
};

struct Flight : std::enable_shared_from_this<Flight> {
  // The first failure stands.
  void note_outcome(const engine::Outcome& outcome);
  Process& process() const;
  Job& job() const { return *process().job; }
  const Transaction& transaction() const { return descriptor.transaction; }
  // The chip keeps a hashed route's order for each address, but DMAPP does not promise that.
  bool is_order_optional() const {
    return descriptor.has(Descriptor::marked) && descriptor.operation.library == 0 &&
           transaction().order == Order::per_address;
  }

  bool is_ordered() const {
    return transaction().order != Order::none && !(is_order_optional() && fate.is_chaotic());
  }

  std::shared_ptr<Sender> sender;
  Descriptor descriptor;
  std::vector<uint64_t> offsets;
  // In the ring at first; in `kept_payload` once the flight is held.
  std::span<std::byte> payload;
  std::vector<std::byte> kept_payload;
  std::shared_ptr<Completion> chain;
  faults::Fate fate;
  Clock::time_point posted;

  bool has_warned = false;
  // If not at its landing: by the timing model or a delay.
  std::optional<Clock::time_point> completes_at;
  // Its own time, and the earlier flights that it must follow.
  size_t blockers = 0;
  std::vector<std::shared_ptr<Flight>> followers;
  std::list<std::shared_ptr<Flight>>::iterator place_in_line;

  // For the observers.
  uint64_t ticket = 0;
  std::shared_ptr<observe::Watched> watched;
  uint32_t target_token = 0;
  // Under --check it is held until the program waits, so that what the program does meanwhile shows.
  bool awaits_program = false;
  // Its local event has gone ahead.
  bool is_source_released = false;

  std::optional<std::vector<Span>> spans;
  size_t spans_done = 0;
  bool has_waited = false;
  Status status;
  bool remote_overrun = false;

  // If the target is on another host, and how many steps are on their way there.
  std::optional<HostId> far_host;
  uint32_t replies_due = 0;
};

struct Sender {
  // Then its ring is left to fill, which makes the process wait.
  bool is_full() const;
  // The held flights that must land first.
  std::vector<std::shared_ptr<Flight>> blockers_of(const Descriptor& post) const;
  bool has_bte_in_transit() const;
  void join_line(const std::shared_ptr<Flight>& flight);
  void leave_line(const Flight& flight);

  std::shared_ptr<Process> process;
  // Its held flights, oldest first.
  std::list<std::shared_ptr<Flight>> line;
  uint64_t held_bytes = 0;
  uint64_t held_fences = 0;
  // Of flights that have landed, and the time of the last ordered one to each NIC.
  uint64_t held_completions = 0;
  std::map<NicAddress, Clock::time_point> last_completion;
  std::optional<Clock::time_point> last_bte_completion;
  std::optional<Clock::time_point> last_fence_completion;
  // Flights that have left the line for another host, oldest first.
  std::map<HostId, std::deque<std::shared_ptr<Flight>>> in_transit;
  std::shared_ptr<Completion> open_chain;
  std::vector<std::shared_ptr<Flight>> awaiting_program;
  bool is_patience_running = false;
};

inline Process& Flight::process() const { return *sender->process; }

}  // namespace gnisim::daemon
