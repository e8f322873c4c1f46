#include "nic_sim/port/wait.hpp"

#include <sched.h>

#include "nic_sim/port/lifeline.hpp"

namespace gnisim::port {
namespace {

int32_t spare_cores(const Port& port) {
  return port.fabric().header().spare_cores.load(std::memory_order_relaxed);
}

WaitSlot* publish(Port& port, const Awaited& awaited, WaitSlot::State state) {
  if (this_thread.hazard == nullptr) without_cancel([&] { port.claim_hazard(); });
  WaitSlot* slot = this_thread.wait;
  if (slot == nullptr) return nullptr;
  constexpr auto relaxed = std::memory_order_relaxed;
  slot->what.store(awaited.what, relaxed);
  slot->peer.store(awaited.peer, relaxed);
  slot->node.store(awaited.node, relaxed);
  slot->group.store(awaited.group, relaxed);
  slot->members.store(awaited.members, relaxed);
  slot->member_count.store(awaited.member_count, relaxed);
  slot->epoch.store(slot->epoch.load(relaxed) + 1, relaxed);
  slot->state.store(state, std::memory_order_release);
  return slot;
}

bool is_blocked() {
  return this_thread.wait != nullptr &&
         this_thread.wait->state.load(std::memory_order_relaxed) == WaitSlot::blocked;
}

void note_look() {
  WaitSlot* slot = this_thread.wait;
  if (slot == nullptr) return;
  // An alarm that is set may end any wait.
  if (is_blocked() && is_timer_set(ITIMER_REAL)) slot->epoch.fetch_add(1);
  slot->looks.store(slot->looks.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

// A thread that spins on plain memory keeps a core that it is given for a whole slice. Beside such threads,
// one that yielded after every few polls would hardly run, although they may all be waiting for it.
void yield_core(const Port& port) {
  using namespace std::chrono_literals;
  [[gnu::tls_model("initial-exec")]] static thread_local Clock::time_point keeps_core_until;
  const Clock::time_point before = Clock::now();
  if (before < keeps_core_until) return;
  sched_yield();
  const Clock::time_point after = Clock::now();
  // A round among PEs that all yield takes less.
  const Duration polite_round = 200us + 10us * static_cast<int>(port.job().node_of_pe.size());
  if (after - before > polite_round)
    keeps_core_until = after + std::min<Duration>((after - before) / 4, 250us);
}

void let_others_on(const Port& port, bool on_daemon) {
  if (is_simulated()) {
    if (!is_blocked()) note_look();
    return count_empty_poll(is_blocked() ? Seat::endless : 0);
  }
  // A progress loop polls several things, so even a crowded host lets a few polls pass.
  constexpr uint32_t polls_when_crowded = 4;
  // About 100 us. Sooner would give the core to unrelated work on a loaded host, while the answer is on its
  // way.
  constexpr uint32_t polls_otherwise = 8192;
  constexpr uint32_t polls_per_lifeline_check = 1U << 16;
  constexpr uint32_t polls_per_endless_look = 256;
  const uint32_t polls = ++this_thread.empty_polls;
  const bool crowded = spare_cores(port) < (on_daemon ? 1 : 0);
  if (polls % polls_per_endless_look == 0 || !is_blocked()) note_look();
  if (polls % (crowded ? polls_when_crowded : polls_otherwise) == 0) yield_core(port);
  if (polls % polls_per_lifeline_check == 0) check_lifeline();
}

}  // namespace

void begin_wait(Port& port, const Awaited& awaited, bool is_endless) {
  if (this_thread.wait_depth++ != 0) return;
  if (is_simulated()) this_thread.empty_polls = 0;
  publish(port, awaited, is_endless ? WaitSlot::blocked : WaitSlot::waiting);
  log_wait_begin(awaited.spin != nullptr ? WaitKind::spin : WaitKind::call, awaited.spin);
}

void end_wait(const LastArrival* last) {
  if (this_thread.wait_depth == 0 || --this_thread.wait_depth != 0 || this_thread.wait == nullptr) return;
  this_thread.wait->state.store(WaitSlot::running, std::memory_order_release);
  log_wait_end(last);
  skip_own_work();
}

void relax(Port& port, const Awaited& awaited, bool on_daemon) {
  if (this_thread.next_message != nullptr) __builtin_prefetch(this_thread.next_message);
  if (this_thread.wait_depth == 0 && awaited.what != nullptr) publish(port, awaited, WaitSlot::polling);
  const bool is_logged = port.page().wants(ProcessPage::wait_notes);
  if (is_logged) log_poll_begin();
  let_others_on(port, on_daemon);
  if (is_logged) log_poll_end();
  skip_own_work();
}

bool keep_spinning(const Port& port, uint32_t round) {
  constexpr uint32_t spins = 256;
  constexpr uint32_t yields = 4;
  if (is_simulated()) return false;
  // Hosts may share real cores, as containers do, and each counts only its own PEs.
  const uint32_t spins_allowed = spare_cores(port) >= 0 && !port.job().spans_hosts() ? spins : 0;
  if (round < spins_allowed) {
    cpu_relax();
    return true;
  }
  const Clock::time_point awake_until{Duration(port.page().awake_until_ns.load(std::memory_order_relaxed))};
  if (round >= spins_allowed + yields && Clock::now() >= awake_until) return false;
  sched_yield();
  return true;
}

bool sleep_on(const std::atomic<uint32_t>& word, uint32_t seen, Clock::time_point deadline, uint8_t traits) {
  if (is_simulated()) {
    // A look costs a system call, and only a long wait is worth judging.
    if (this_thread.empty_polls != 0 &&
        model_now() - this_thread.turn.idle_since > std::chrono::milliseconds(100))
      note_look();
    traits |= is_blocked() ? Seat::endless : (deadline != never ? Seat::timed : 0);
    Rest rest{.deadline = deadline, .traits = traits, .is_cancellation_point = true};
    // Whatever ends these waits says so. In a large job a round of turns takes long.
    if ((traits & (Seat::in_barrier | Seat::on_bell)) != 0)
      rest.shortest =
          std::chrono::microseconds(100) * std::max<size_t>(200, Port::if_open()->job().node_of_pe.size());
    return word.load() != seen || await_news(rest);
  }
  const Duration left =
      deadline == never ? lifeline_period() : std::min<Duration>(deadline - Clock::now(), lifeline_period());
  if (left <= Duration{}) return true;
  const bool undisturbed = cancellable_futex_wait(word, seen, left);
  if (word.load() != seen) return undisturbed;
  check_lifeline();
  note_look();
  return undisturbed;
}

// In a small job a wait also ends now and then for no reason, which mixes the order more.
uint8_t traits_of_bell_wait(const Port& port) {
  constexpr size_t small_job = 64;
  return is_timed() || port.job().node_of_pe.size() > small_job ? Seat::on_bell : 0;
}

bool wait_for_mail(Port& port, const char* what, uint32_t seen, Clock::time_point deadline) {
  Waited waited = Waited::interrupted;
  while (waited == Waited::interrupted) {
    waited = wait_for_bell(
        port, what, deadline, [&] { return port.page().mail.load() != seen; }, [] {});
  }
  return waited == Waited::ready;
}

void back_off(uint32_t round) {
  constexpr uint32_t yields = 200;
  constexpr timespec nap{0, 200'000};
  // The daemon mostly does what is awaited as soon as it has the turn.
  if (is_timed() && round == 0) return yield_for({});
  if (is_simulated()) return static_cast<void>(await_news({.longest = std::chrono::milliseconds(1)}));
  if (round < yields) {
    sched_yield();
    return;
  }
  nanosleep(&nap, nullptr);
  check_lifeline();
}

}  // namespace gnisim::port
