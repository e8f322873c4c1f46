#include "nic_sim/daemon/simulation/script.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {

Duration Script::longest_gap() const {
  Duration longest{};
  Duration last{};
  for (const faults::Choice& choice : earlier_.choices)
    longest = std::max(longest, choice.time - std::exchange(last, choice.time));
  return longest;
}

void Script::note(const faults::Choice& choice) {
  if (next() != nullptr) ++forced_;
  if (!is_closed_ && is_whole()) own_.choices.push_back(choice);
}

bool Script::note_step(uint64_t print, bool is_progress) {
  if (is_closed_) return true;
  own_.digest.add_step(print);
  if (is_progress) last_progress_ = {steps(), own_.digest.hash(), own_.choices.size()};
  return is_abandoned_ || earlier_.digest.agrees_with(own_.digest);
}

void Script::close() {
  if (std::exchange(is_closed_, true)) return;
  own_.digest.cut_back(last_progress_.steps, last_progress_.hash);
  own_.choices.resize(last_progress_.choices);
  earlier_ = {};
}

}  // namespace gnisim::daemon
