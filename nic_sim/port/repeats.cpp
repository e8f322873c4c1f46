#include "nic_sim/port/repeats.hpp"

#include <array>

#include "nic_sim/model/dice.hpp"

namespace gnisim::port {
namespace {

// What the process has done to one place, since it last did anything but poll.
struct Polled {
  uint64_t place = 0;
  // Hashes of the last two different AMOs, the latest first.
  std::array<uint64_t, 2> amos{};
};

std::array<Polled, 256> polled;
uint64_t era = 0;

// Whether carrying it out twice comes to the same as once.
bool is_idempotent(const Transaction& transaction) {
  if (transaction.has(Transaction::remote_event) || transaction.has(Transaction::sync_flag)) return false;
  if (transaction.action != Action::amo) return transaction.action == Action::get;
  return !transaction.accumulates();
}

bool only_reads(const Transaction& transaction) {
  if (transaction.action == Action::get) return true;
  const Operator op = AmoCommand(transaction.command).op();
  return transaction.first == 0 &&
         (op == Operator::int_add || op == Operator::bit_or || op == Operator::bit_xor);
}

}  // namespace

void forget_repeats() { ++era; }

Novelty novelty_of(const Transaction& transaction, uint32_t node_index) {
  if (!is_idempotent(transaction)) {
    forget_repeats();
    return Novelty::fresh;
  }
  const Dice place =
      Dice(uint64_t{node_index} << 32 | raw(transaction.remote_region)).about(transaction.remote_offset);
  Polled& known = polled[place.below(polled.size())];
  const bool is_known = known.place == place.bits() + era;
  if (!is_known) known = {place.bits() + era};
  if (only_reads(transaction)) return is_known ? Novelty::repeat : Novelty::fresh;
  const uint64_t amo = Dice(transaction.command).about(transaction.first).about(transaction.second).bits();
  if (amo == known.amos[0]) return Novelty::repeat;
  const bool is_toggle = amo == known.amos[1];
  known.amos = {amo, known.amos[0]};
  return is_toggle ? Novelty::toggle : Novelty::fresh;
}

}  // namespace gnisim::port
