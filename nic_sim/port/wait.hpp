// How the libraries wait: spin briefly while a core is to spare, then sleep.
//
// Programs cancel threads asynchronously in these waits. So nothing here, or in a caller on such a path, may
// have a destructor or a try block: unwinding from between two calls in such a frame ends the process.
#pragma once

#include "nic_sim/host/clock.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

// From uGNI's milliseconds, where all ones is for ever.
template <class Unsigned>
Clock::time_point deadline_after(Unsigned milliseconds) {
  constexpr uint64_t century = uint64_t{100} * 365 * 24 * 3600 * 1000;
  if (milliseconds == static_cast<Unsigned>(-1) || uint64_t{milliseconds} > century) return never;
  return Clock::now() + std::chrono::milliseconds(milliseconds);
}

// Call after a poll that found nothing. `on_daemon` says that the answer must come from the daemon.
void relax(const Port& port, bool on_daemon = false);

// Call after one that found something.
inline void end_relaxing() { this_thread.empty_polls = 0; }

// False once it is time to sleep.
bool keep_spinning(const Port& port, uint32_t round);

// A cancellation point. False if a signal ended the sleep.
bool sleep_on(const std::atomic<uint32_t>& word, uint32_t seen, Clock::time_point deadline);

enum class Waited { ready, timeout, interrupted };

// Sleeps on the process's bell. `watch` asks to have it rung, and is followed by another look.
template <class Ready, class Watch>
Waited wait_for_bell(const Port& port, Clock::time_point deadline, Ready ready, Watch watch) {
  for (uint32_t round = 0;; ++round) {
    if (ready()) return Waited::ready;
    if (deadline != never && Clock::now() >= deadline) return Waited::timeout;
    if (keep_spinning(port, round)) continue;
    const uint32_t seen = port.bell().load();
    watch();
    if (ready()) return Waited::ready;
    if (!sleep_on(port.bell(), seen, deadline)) return Waited::interrupted;
  }
}

// Waits until the daemon has announced mail since `seen`. False at the deadline.
bool wait_for_mail(const Port& port, uint32_t seen, Clock::time_point deadline);

void back_off(uint32_t round);

// For what nobody rings a bell for.
template <class Ready>
void poll_until(Ready ready) {
  for (uint32_t round = 0; !ready(); ++round) back_off(round);
}

}  // namespace gnisim::port
