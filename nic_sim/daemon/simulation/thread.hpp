// The daemon's record of one thread of a simulated job.
#pragma once

#include <optional>

#include "nic_sim/daemon/tables/process.hpp"
#include "nic_sim/daemon/time/model_time.hpp"
#include "nic_sim/faults/recording.hpp"

namespace gnisim::daemon {

struct Thread {
  enum class State : uint8_t {
    ready,
    running,
    waiting,
    sleeping,
    meeting,
    met,
    outside,  // It runs in real time.
    back,     // It has asked for a turn from there, and has yet to be admitted.
  };

  Seat& seat() const { return process->page().seats[index]; }
  bool has(Seat::Trait trait) const { return (traits & trait) != 0; }
  uint32_t bell() const {
    return process->protection_domain().fabric().process(slot_of_token(process->token)).bell;
  }
  bool is_resting() const { return state == State::waiting || state == State::sleeping; }

  faults::ThreadName name;
  const Process* process;
  // Of its seat.
  uint32_t index;
  // Only Threads changes this.
  State state = State::outside;
  // These are from its last ask.
  uint32_t asks = 0;
  uint8_t traits = 0;
  ModelTime until;
  ModelTime idle_since;
  // When its last turn ended, and what its process's bell was then.
  ModelTime last_turn;
  uint32_t last_bell = 0;
  // Something may have landed for it since then.
  bool has_news = false;
  // Its wait ends, so it may be paused before it goes on.
  bool has_woken = false;
  bool is_paused = false;
  // It has lost the turn while it ran, and so may be spinning.
  bool may_spin = false;
  // The others wait for it: it is the first of its PE, or a library's own.
  bool is_founder = false;
  // Under timing, while it computes outside: its CPU time in the kernel's count, and how far that had got it.
  std::optional<Duration> cpu_time;
  ModelTime reached;
};

}  // namespace gnisim::daemon
