// The AMO unit: CPU atomics on mapped memory; on private memory, which the caller has locked, read,
// compute and write.
#pragma once

#include <cstring>

#include "nic_sim/engine/route.hpp"

namespace gnisim::engine {

Outcome apply_amo_indirectly(Transaction transaction, Route route);

// Returns the old value.
template <class Word>
[[gnu::always_inline]] inline Word apply_to_mapped_word(const Transaction& transaction, std::byte* target) {
  const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(target));
  const Operator op = AmoCommand(transaction.command).op();
  const auto first = static_cast<Word>(transaction.first);
  if (op == Operator::int_add) return word.fetch_add(first);
  Word old = word.load();
  for (;;) {
    const Word next = combine(op, old, first, static_cast<Word>(transaction.second));
    if (next == old || word.compare_exchange_weak(old, next)) return old;
  }
}

template <class Word>
[[gnu::always_inline]] inline void apply_amo_directly(const Transaction& transaction, const Route& route) {
  const Word old = apply_to_mapped_word<Word>(transaction, route.remote.at(transaction.remote_offset));
  if (AmoCommand(transaction.command).fetches())
    std::memcpy(route.local.at(transaction.local_offset), &old, sizeof old);
}

[[gnu::always_inline]] inline Outcome apply_amo(const Transaction& transaction, const Route& route) {
  if (!route.local.is_direct() || !route.remote.is_direct() || transaction.length == 2)
    return apply_amo_indirectly(transaction, route);
  transaction.length == 8 ? apply_amo_directly<uint64_t>(transaction, route)
                          : apply_amo_directly<uint32_t>(transaction, route);
  return {};
}

}  // namespace gnisim::engine
