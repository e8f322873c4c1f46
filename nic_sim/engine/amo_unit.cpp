#include "nic_sim/engine/amo_unit.hpp"

#include "nic_sim/engine/mover.hpp"

namespace gnisim::engine {
namespace {

template <class Word>
Outcome access_word(const Window& window, Phase phase, Direction direction, uint64_t offset, Word& word) {
  return access(window, phase, direction, offset, sizeof word, reinterpret_cast<std::byte*>(&word));
}

template <class Word>
Outcome apply_to_private_word(const Transaction& transaction, const Route& route, Word& old) {
  const Outcome read =
      access_word(route.remote, Phase::target_request, Direction::read, transaction.remote_offset, old);
  if (!read.done()) return read;
  Word next = combine(AmoCommand(transaction.command).op(), old, static_cast<Word>(transaction.first),
                      static_cast<Word>(transaction.second));
  // Writing the same value back could undo a store that the owner has made meanwhile.
  if (next == old) return {};
  return access_word(route.remote, Phase::target_request, Direction::write, transaction.remote_offset, next);
}

template <class Word>
Outcome apply(const Transaction& transaction, const Route& route) {
  const Run run = route.remote.from(transaction.remote_offset);
  if (run.length < sizeof(Word)) return Outcome::failure(Cause::no_page, Phase::target_request);
  if (run.kind == Run::Kind::unmapped) return {Outcome::Kind::not_mapped};
  if (raw(run.address) % sizeof(Word) != 0)
    return Outcome::failure(Cause::bad_command, Phase::target_request);
  Word old = 0;
  if (run.kind == Run::Kind::direct) {
    old = apply_to_mapped_word<Word>(transaction, pointer_to(run.address));
  } else if (const Outcome outcome = apply_to_private_word(transaction, route, old); !outcome.done()) {
    return outcome;
  }
  if (!AmoCommand(transaction.command).fetches()) return {};
  // The word has changed, so whatever goes wrong now must not lead to a second try.
  const bool stored =
      access_word(route.local, Phase::source_response, Direction::write, transaction.local_offset, old)
          .done();
  return stored ? Outcome{} : Outcome::failure(Cause::no_page, Phase::source_response);
}

}  // namespace

Outcome apply_amo_indirectly(Transaction transaction, Route route) {
  if (transaction.length == 2) return apply<uint16_t>(transaction, route);
  return transaction.length == 8 ? apply<uint64_t>(transaction, route) : apply<uint32_t>(transaction, route);
}

}  // namespace gnisim::engine
