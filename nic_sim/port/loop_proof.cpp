#include "nic_sim/port/loop_proof.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "nic_sim/port/outside_watch.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/program_state.hpp"
#include "nic_sim/port/spin_sampler.hpp"

namespace gnisim::port {
namespace {

// Posts through the daemon change what our libraries keep in malloc's heap, which so cannot count. A loop
// that has its counter there gets this many tries.
constexpr uint64_t tries_through_daemon = 100'000;

// Only a process of one thread makes proofs.
struct Proof {
  enum class Stage : uint8_t {
    searching,    // For calls that repeat.
    approaching,  // The loop's anchor.
    circling,     // Once more round the loop, under watch.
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
  std::optional<uint64_t> memory;
} proof;

// A loop that counts may be followed by one that does not.
void try_again_later() {
  constexpr uint64_t first_gap = 256;
  constexpr uint32_t doublings_max = 12;
  end_outside_watch();
  proof = {proof.suspicion, Proof::Stage::searching, first_gap << std::min(proof.failures, doublings_max),
           proof.failures + 1};
}

std::optional<uint64_t> print_of_memory() {
  const uint64_t tries = this_thread.turn.repeats_through_daemon;
  return print_of_memory(tries >= tries_through_daemon ? MallocHeap::is_left_out : MallocHeap::counts);
}

// False if the loop is not endless.
bool follow(uint64_t print, Seat& seat) {
  const auto seen = std::span(proof.prints).first(proof.calls);
  if (proof.calls == proof.prints.size()) return false;
  proof.prints[proof.calls++] = print;
  if (proof.stage == Proof::Stage::searching) {
    const auto first = std::find(seen.begin(), seen.end(), print);
    if (first == seen.end()) return true;
    proof.anchor = *std::min_element(first, seen.end());
    proof.stage = Proof::Stage::approaching;
  } else if (print != proof.anchor) {
    return true;
  } else if (proof.stage == Proof::Stage::approaching) {
    if (awaits_signals() || !start_outside_watch() || !(proof.memory = print_of_memory())) return false;
    proof.stage = Proof::Stage::circling;
  } else {
    const bool is_unchanged = print_of_memory() == proof.memory;
    if (end_outside_watch() || !is_unchanged) return false;
    proof.stage = Proof::Stage::over;
    seat.loop = proof.anchor;
    seat.loop_suspicion = proof.suspicion;
  }
  proof.calls = 0;
  return true;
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
  const int saved_errno = errno;
  pause_outside_watch();
  if (const auto print = print_of_caller(); !print || !follow(*print, seat)) try_again_later();
  resume_outside_watch();
  errno = saved_errno;
}

}  // namespace gnisim::port
