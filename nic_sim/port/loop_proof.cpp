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
  // The least print of the loop, so that each proof of one loop has the same.
  uint64_t anchor = 0;

  // The rest is about the circling. `memory` is the latest print of it.
  uint64_t memory = 0;
  uint64_t place_of_call = 0;
  // How this round and the one before have changed the print of memory.
  uint64_t stores = 0;
  std::optional<uint64_t> earlier_stores;
} proof;

// A loop that counts may be followed by one that does not.
void try_again_later() {
  constexpr uint64_t first_gap = 256;
  constexpr uint32_t doublings_max = 14;
  end_outside_watch();
  proof = {proof.suspicion, Proof::Stage::searching, first_gap << std::min(proof.failures, doublings_max),
           proof.failures + 1};
}

// Gives how the print has changed since the last look.
std::optional<uint64_t> look_at_memory() {
  const std::optional<uint64_t> memory = print_of_memory();
  return memory ? std::optional(*memory - std::exchange(proof.memory, *memory)) : std::nullopt;
}

// These give false if the loop is not endless.
bool start_circling() {
  proof.stage = Proof::Stage::circling;
  return !awaits_signals() && start_outside_watch() && look_at_memory();
}

bool end_round(Seat& seat) {
  const uint64_t stores = std::exchange(proof.stores, 0);
  if (stores != 0 && stores != proof.earlier_stores) return !std::exchange(proof.earlier_stores, stores);
  if (end_outside_watch()) return false;
  proof.stage = Proof::Stage::over;
  seat.loop = proof.anchor;
  seat.loop_suspicion = proof.suspicion;
  return true;
}

bool follow(const Caller& caller, Seat& seat) {
  const auto seen = std::span(proof.prints).first(proof.calls);
  if (proof.calls == proof.prints.size()) return false;
  proof.prints[proof.calls++] = caller.print;
  proof.place_of_call = caller.place;
  if (proof.stage == Proof::Stage::searching) {
    const auto first = std::find(seen.begin(), seen.end(), caller.print);
    if (first == seen.end()) return true;
    proof.anchor = *std::min_element(first, seen.end());
    proof.stage = Proof::Stage::approaching;
    proof.calls = 0;
    return true;
  }
  if (proof.stage == Proof::Stage::circling) {
    const std::optional<uint64_t> stores = look_at_memory();
    if (!stores) return false;
    proof.stores += *stores;
  }
  if (caller.print != proof.anchor) return true;
  proof.calls = 0;
  return proof.stage == Proof::Stage::approaching ? start_circling() : end_round(seat);
}

template <class Work>
void unwatched(Work work) {
  const int saved_errno = errno;
  pause_outside_watch();
  work();
  resume_outside_watch();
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
  if (!is_outside_watched() || this_thread.wait_depth != 0) return;
  unwatched([] {
    // At another place, the program has run since the last look.
    const auto found = find_caller();
    if (found && found->place == proof.place_of_call && !look_at_memory()) try_again_later();
  });
}

}  // namespace gnisim::port
