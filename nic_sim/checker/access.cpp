#include "nic_sim/checker/access.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::checker {

bool Witnesses::add(Epoch epoch) {
  const auto is_same = [&](Epoch known) { return known.timeline == epoch.timeline; };
  if (std::any_of(epochs_.begin(), epochs_.end(), is_same)) return false;
  epochs_.push_back(epoch);
  return true;
}

bool Witnesses::is_known_to(const VectorClock& clock) const {
  return std::any_of(epochs_.begin(), epochs_.end(), [&](Epoch epoch) { return clock.knows(epoch); });
}

bool Post::follows(const Post& earlier) const {
  if (process != earlier.process) return false;
  if (context == 0 && earlier.context == 0) return relation(ordering(), earlier.ordering()) != Relation::free;
  if (context != earlier.context) return false;
  if (is_signal() && call == earlier.call) return true;
  if (target != earlier.target) return false;
  // Another thread's write is an earlier one only if this thread knows of it.
  if (is_signal() && has(call_after_writes) && !earlier.fetches()) return clock.knows(earlier.posted);
  return !has(call_unfenced) && !earlier.has(call_unfenced) && context_fences > earlier.context_fences;
}

std::optional<Extent> Post::flag() const {
  if (transaction.has(Transaction::sync_flag)) return Extent{remote_flag, sizeof(uint64_t)};
  if (is_word && !has(call_accumulate) && writes(remote_use(*this)))
    return Extent{remote.address, transaction.length};
  return std::nullopt;
}

Use remote_use(const Post& post) {
  const Transaction& transaction = post.transaction;
  const bool is_atomic = post.is_word && !post.has(call_not_atomic);
  if (transaction.action == Action::get) return is_atomic ? Use::word_get : Use::get;
  if (post.is_put() && post.has(call_accumulate)) return Use::accumulate;
  if (post.is_put()) return !is_atomic ? Use::put : (post.is_relaxed ? Use::relaxed_word_put : Use::word_put);
  // Programs read a word atomically by an AMO that changes nothing.
  switch (AmoCommand(transaction.command).op()) {
    case Operator::int_add: return transaction.first == 0 ? Use::word_get : Use::integer_amo;
    case Operator::bit_or:
    case Operator::bit_xor: return transaction.first == 0 ? Use::word_get : Use::bit_amo;
    case Operator::int_min:
    case Operator::int_max: return Use::integer_amo;
    case Operator::float_min:
    case Operator::float_max:
    case Operator::float_add: return Use::float_amo;
    default: return Use::bit_amo;
  }
}

std::optional<Misuse> conflict(Use first, Use second, bool have_same_size) {
  using enum Use;
  if (first > second) std::swap(first, second);
  if (is_by_cpu(second) || (!writes(first) && !writes(second))) return std::nullopt;
  if (is_by_cpu(first)) {
    if (second == source) return Misuse::source_changed;
    if (second == destination) return writes(first) ? Misuse::destination_written : Misuse::destination_read;
    // These two are the ways to poll.
    if (first == atomic_load || (first == atomic_store && second == word_get)) return std::nullopt;
    return writes(first) && is_amo(second) ? Misuse::cpu_write_during_amo : Misuse::cpu_race;
  }
  if (first == destination && second == destination) return Misuse::destination_shared;
  if (first < word_get) return Misuse::overlap;
  if (second == accumulate) return std::nullopt;
  const bool is_mixed = is_amo(first) ? !have_same_size || (first == integer_amo && second == float_amo)
                                      : first == relaxed_word_put && is_amo(second);
  return is_mixed ? std::optional(Misuse::mixed_atomics) : std::nullopt;
}

}  // namespace gnisim::checker
