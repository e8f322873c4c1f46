// The daemon's record of one thread of a simulated job.
#pragma once

#include <map>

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
  void wake() {
    has_news = true;
    if (state != State::waiting) return;
    state = State::ready;
    has_woken = !has(Seat::for_sibling);
  }
  void note_landing() {
    if (!has(Seat::in_barrier) || state != State::waiting) wake();
  }

  faults::ThreadName name;
  const Process* process;
  // Of its seat.
  uint32_t index;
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
  // The first of its PE, for which the others wait.
  bool is_founder = false;
};

// The order of names is the order in which the seed's choices count threads.
using Threads = std::map<faults::ThreadName, Thread>;

}  // namespace gnisim::daemon
