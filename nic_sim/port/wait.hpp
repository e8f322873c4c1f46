// How the libraries wait: spin briefly while a core is to spare, then sleep.
//
// Programs cancel threads asynchronously in these waits. So nothing here, or in a caller on such a path, may
// have a destructor or a try block: unwinding from between two calls in such a frame ends the process.
#pragma once

#include "nic_sim/host/clock.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/wait_log.hpp"

namespace gnisim::port {

// From uGNI's milliseconds, where all ones is for ever.
template <class Unsigned>
Clock::time_point deadline_after(Unsigned milliseconds) {
  constexpr uint64_t century = uint64_t{100} * 365 * 24 * 3600 * 1000;
  if (milliseconds == static_cast<Unsigned>(-1) || uint64_t{milliseconds} > century) return never;
  return model_now() + std::chrono::milliseconds(milliseconds);
}

// What a thread waits for, as gnisim status tells it. The texts and lists must outlast the wait.
struct Awaited {
  const char* what = nullptr;
  Pe peer = no_pe;
  NicAddress node = no_node;
  uint64_t group = 0;
  const int* members = nullptr;
  uint32_t member_count = 0;
  // The instruction, if it is a spin on plain memory.
  const void* spin = nullptr;
};

// Waits nest, and the outermost speaks for all. One that `is_endless` has no timeout.
void begin_wait(Port& port, const Awaited& awaited, bool is_endless);
// `last` is as for log_wait_end.
void end_wait(const LastArrival* last = nullptr);

// Call after a poll that found nothing. `on_daemon` says that the answer must come from the daemon.
void relax(Port& port, const Awaited& awaited, bool on_daemon = false);

// Call after one that found something.
inline void end_relaxing() {
  this_thread.empty_polls = 0;
  log_end_of_polls();
  skip_own_work();
  if (this_thread.wait_depth != 0 && this_thread.wait != nullptr) this_thread.wait->epoch.fetch_add(1);
}

// False once it is time to sleep.
bool keep_spinning(const Port& port, uint32_t round);

// A cancellation point. False if a signal ended the sleep. The traits are a Seat's.
bool sleep_on(const std::atomic<uint32_t>& word, uint32_t seen, Clock::time_point deadline,
              uint8_t traits = 0);

uint8_t traits_of_bell_wait(const Port& port);

enum class Waited { ready, timeout, interrupted };

// Sleeps on the process's bell. `watch` asks to have it rung, and is followed by another look.
template <class Ready, class Watch>
Waited wait_for_bell(Port& port, const char* what, Clock::time_point deadline, Ready ready, Watch watch) {
  if (ready()) return Waited::ready;
  begin_wait(port, {what}, deadline == never);
  Waited waited = Waited::ready;
  for (uint32_t round = 0; waited == Waited::ready && !ready(); ++round) {
    if (deadline != never && model_now() >= deadline) {
      waited = Waited::timeout;
    } else if (!keep_spinning(port, round)) {
      const uint32_t seen = port.bell().load();
      watch();
      if (ready()) break;
      if (!sleep_on(port.bell(), seen, deadline, traits_of_bell_wait(port))) waited = Waited::interrupted;
    }
  }
  end_wait();
  return waited;
}

// Waits until the daemon has announced mail since `seen`. False at the deadline.
bool wait_for_mail(Port& port, const char* what, uint32_t seen, Clock::time_point deadline);

void back_off(uint32_t round);

// For what nobody rings a bell for.
template <class Ready>
void poll_until(Ready ready) {
  for (uint32_t round = 0; !ready(); ++round) back_off(round);
}

}  // namespace gnisim::port
