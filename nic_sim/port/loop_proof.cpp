#include "nic_sim/port/loop_proof.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "nic_sim/port/outside_watch.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/program_state.hpp"
#include "nic_sim/port/spin_sampler.hpp"

namespace gnisim::port {
namespace {

// Our own calls may move what a loop counts by, as when it fills a queue. That is over by now.
constexpr uint64_t tries_before_leaving_out = 10'000;

// Only a process of one thread makes proofs.
struct Proof {
  enum class Stage : uint8_t {
    searching,    // For calls that repeat.
    approaching,  // The loop's anchor.
    circling,     // Round the loop, under watch.
    over,
  };

  uint32_t suspicion = 0;
  Stage stage = Stage::searching;
  uint64_t calls_to_skip = 0;
  uint32_t failures = 0;
  std::array<uint64_t, 64> prints{};
  size_t calls = 0;
  uint64_t last_print = 0;
  // The least print of the loop, so that each proof of one loop has the same.
  uint64_t anchor = 0;

  // The rest is about the circling.
  bool leaves_out_own_stores = false;
  uint64_t rest_at_start = 0;
  MemoryPrint memory;
  // Of the call in which the thread is, if memory has been looked at since it entered. Else it is 0.
  uint64_t place_of_call = 0;
  // How this round and the one before have changed the print of malloc's heap.
  uint64_t stores = 0;
  std::optional<uint64_t> earlier_stores;
} proof;

// A loop that counts may be followed by one that does not.
void try_again_later() {
  constexpr uint64_t first_gap = 256;
  constexpr uint32_t doublings_max = 12;
  end_outside_watch();
  proof = {proof.suspicion, Proof::Stage::searching, first_gap << std::min(proof.failures, doublings_max),
           proof.failures + 1};
}

// Gives how the print of malloc's heap has changed since the last look.
std::optional<uint64_t> look_at_memory() {
  const std::optional<MemoryPrint> memory = print_of_memory();
  if (!memory) return std::nullopt;
  return memory->malloc_heap - std::exchange(proof.memory, *memory).malloc_heap;
}

// These give false if the loop is not endless.
bool count_stores(const Caller& caller) {
  const std::optional<uint64_t> stores = look_at_memory();
  proof.stores += stores.value_or(0);
  proof.place_of_call = caller.place;
  return stores.has_value();
}

bool start_circling(const Caller& caller) {
  if (awaits_signals() || !start_outside_watch() || !count_stores(caller)) return false;
  proof.stage = Proof::Stage::circling;
  proof.leaves_out_own_stores = this_thread.turn.repeated_transfers >= tries_before_leaving_out;
  proof.rest_at_start = proof.memory.rest;
  proof.stores = 0;
  return true;
}

bool end_round(Seat& seat) {
  if (proof.memory.rest != proof.rest_at_start) return false;
  const uint64_t stores = std::exchange(proof.stores, 0);
  if (stores != 0 && stores != proof.earlier_stores)
    return proof.leaves_out_own_stores && !std::exchange(proof.earlier_stores, stores);
  if (end_outside_watch()) return false;
  proof.stage = Proof::Stage::over;
  seat.loop = proof.anchor;
  seat.loop_suspicion = proof.suspicion;
  return true;
}

bool follow(const Caller& caller, Seat& seat) {
  // A loop that awaits its own post ends with that, so a round can neither begin nor end in it.
  const bool awaits_post = Port::if_open()->page().has_any_in_flight();
  const bool is_at_anchor = !awaits_post && caller.print == proof.anchor;
  if (proof.stage == Proof::Stage::circling) {
    const bool is_same_poll = awaits_post && caller.print == proof.last_print;
    proof.place_of_call = 0;
    if ((is_at_anchor || (proof.leaves_out_own_stores && !is_same_poll)) && !count_stores(caller))
      return false;
  }
  proof.last_print = caller.print;
  if (awaits_post) return true;

  const auto seen = std::span(proof.prints).first(proof.calls);
  if (proof.calls == proof.prints.size()) return false;
  proof.prints[proof.calls++] = caller.print;
  if (proof.stage == Proof::Stage::searching) {
    const auto first = std::find(seen.begin(), seen.end(), caller.print);
    if (first == seen.end()) return true;
    proof.anchor = *std::min_element(first, seen.end());
    proof.stage = Proof::Stage::approaching;
    proof.calls = 0;
    return true;
  }
  if (!is_at_anchor) return true;
  proof.calls = 0;
  return proof.stage == Proof::Stage::approaching ? start_circling(caller) : end_round(seat);
}

template <class Work>
void unwatched(Work work) {
  const int saved_errno = errno;
  {
    const OwnSystemCalls own;
    work();
  }
  errno = saved_errno;
}

}  // namespace

void drop_loop_proof() {
  if (proof.suspicion == 0) return;
  end_outside_watch();
  proof = {};
  this_thread.turn.seat->loop_suspicion = 0;
}

void look_at_loop(Seat& seat, uint32_t suspicion, const void* caller) {
  if (proof.suspicion != suspicion) {
    drop_loop_proof();
    find_own_modules();
    proof.suspicion = suspicion;
  }
  if (proof.calls_to_skip != 0) return static_cast<void>(--proof.calls_to_skip);
  if (proof.stage == Proof::Stage::over || is_in_own_module(caller)) return;
  unwatched([&] {
    if (const auto found = find_caller(); !found || !follow(*found, seat)) try_again_later();
  });
}

void leave_out_own_stores() {
  if (!is_outside_watched() || !proof.leaves_out_own_stores || this_thread.wait_depth != 0) return;
  unwatched([] {
    // At another place, the program has run since the last look.
    const auto found = find_caller();
    if (found && found->place == proof.place_of_call && !look_at_memory()) try_again_later();
  });
}

void note_program_runs() {
  if (is_outside_watched()) proof.place_of_call = 0;
}

}  // namespace gnisim::port
