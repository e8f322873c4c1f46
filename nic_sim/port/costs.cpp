#include "nic_sim/port/costs.hpp"

#include "nic_sim/port/loop_proof.hpp"
#include "nic_sim/port/program_state.hpp"
#include "nic_sim/port/wait_log.hpp"

namespace gnisim::port {
namespace {

void wait_in_call(Duration span, const LastArrival* last = nullptr) {
  if (!hold_turn()) return;
  const bool is_outermost = this_thread.wait_depth == 0;
  if (is_outermost) log_wait_begin(WaitKind::call);
  spend(span);
  if (is_outermost) log_wait_end(last);
  skip_own_work();
}

// A runtime registers far more address space than a Cray's heap had, so only the program's own memory counts.
void count_pages(uint64_t bytes, double protocol::Costs::*rate) {
  if (is_timed() && this_thread.operation.library == 0)
    wait_in_call(scaled(std::chrono::duration<double>(static_cast<double>(bytes) / timed_costs->*rate)));
}

}  // namespace

[[gnu::noinline]] void count_computation(const void* caller, const char* call) {
  if (!counts_computation() || !takes_turns()) return;
  TurnState& turn = this_thread.turn;
  if (this_thread.operation.library != 0 || (caller != nullptr && is_in_own_module(caller)))
    return turn.stopwatch.start();
  constexpr uint32_t few_polls = 16;
  Dice place(0);
  for (const void* part :
       {caller, static_cast<const void*>(call), static_cast<const void*>(__builtin_frame_address(0))})
    place = place.about(reinterpret_cast<uint64_t>(part));
  const Duration computed =
      turn.gaps.count(turn.stopwatch.stop(), place.bits(), this_thread.empty_polls > few_polls);
  if (computed != Duration{}) {
    // The clock may have gone on if the thread has lost its turn meanwhile.
    const Clock::time_point end = turn.computes_since + scaled(computed, timed_costs->cpu_scale);
    const bool has_lost_turn = turn.seat->entries_left <= 0;
    if (hold_turn() && !(has_lost_turn && turn.seat->has_spun)) {
      this_thread.empty_polls = 0;
      spend(end - model_now());
    }
  }
  turn.stopwatch.start();
}

void skip_own_simulated_work() {
  leave_out_own_stores();
  if (counts_computation()) this_thread.turn.stopwatch.start();
}

void count_registration(uint64_t bytes) { count_pages(bytes, &protocol::Costs::register_rate); }
void count_deregistration(uint64_t bytes) { count_pages(bytes, &protocol::Costs::deregister_rate); }

void count_job_barrier(const LastArrival& own) {
  if (is_timed()) wait_in_call(Duration(timed_costs->barrier_ns), &own);
}

}  // namespace gnisim::port
