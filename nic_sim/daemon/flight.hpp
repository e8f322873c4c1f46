// A transaction in the daemon's hands, and the process that it came from.
#pragma once

#include <list>

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/process.hpp"

namespace gnisim::daemon {

struct Sender;

// What the initiator hears of one post, or of a whole chain.
struct Completion {
  uint32_t unfinished = 1;
  Status status;
  bool remote_overrun = false;
  // Of the last link, which says where the entries go.
  Descriptor descriptor;
};

struct Flight {
  // What comes when its time is up.
  enum class Next : uint8_t { departure, landing, completion };

  Process& process() const;
  Job& job() const { return *process().job; }
  const Transaction& transaction() const { return descriptor.transaction; }

  std::shared_ptr<Sender> sender;
  Descriptor descriptor;
  std::vector<uint64_t> offsets;
  // In the ring at first; in `kept_payload` once the flight is held.
  std::span<std::byte> payload;
  std::vector<std::byte> kept_payload;
  std::shared_ptr<Completion> chain;
  faults::Fate fate;
  Clock::time_point posted;

  Next next = Next::departure;
  bool has_warned = false;
  // Under --timing: by the model, and by the flights that it follows.
  std::optional<Clock::time_point> completes_at;
  Clock::time_point completes_after;
  // Its own time, and the earlier flights that it must follow.
  size_t blockers = 0;
  std::vector<std::shared_ptr<Flight>> followers;
  std::list<std::shared_ptr<Flight>>::iterator place_in_line;

  uint64_t bytes_moved = 0;
  bool found_lock_taken = false;
  Status status;
  bool remote_overrun = false;
};

struct Sender {
  // Then its ring is left to fill, which makes the process wait.
  bool is_full() const;
  // The held flights that must land first.
  std::vector<std::shared_ptr<Flight>> blockers_of(const Transaction& later) const;
  void join_line(const std::shared_ptr<Flight>& flight);
  void leave_line(const Flight& flight);

  std::shared_ptr<Process> process;
  // Its held flights, oldest first.
  std::list<std::shared_ptr<Flight>> line;
  uint64_t held_bytes = 0;
  uint64_t held_fences = 0;
  std::shared_ptr<Completion> open_chain;
};

inline Process& Flight::process() const { return *sender->process; }

}  // namespace gnisim::daemon
