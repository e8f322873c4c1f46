#include "nic_sim/daemon/monitors/amo_watch.hpp"

#include <fmt/format.h>

#include "nic_sim/checker/wording.hpp"

namespace gnisim::daemon {

std::optional<uint64_t> AmoWatch::Word::read() const {
  const checker::Post& amo = *amos.back();
  uint64_t now = 0;
  const Reach reach = owner->memory().transfer(Direction::read, amo.remote.address, amo.transaction.length,
                                               reinterpret_cast<std::byte*>(&now));
  return reach == Reach::ok ? std::optional(now) : std::nullopt;
}

void AmoWatch::add(const checker::SharedPost& post, const std::shared_ptr<AddressSpace>& owner) {
  if (!checker::is_amo(checker::remote_use(*post)) || post->transaction.action != Action::amo) return;
  Word& word = words_[post->remote];
  word.amos.push_back(post);
  if (std::exchange(word.owner, owner) == nullptr) word.value = word.read();
}

void AmoWatch::remove(const checker::Post& post) {
  const auto word = words_.find(post.remote);
  if (word == words_.end()) return;
  std::erase_if(word->second.amos, [&](const checker::SharedPost& amo) { return amo.get() == &post; });
  if (word->second.amos.empty()) words_.erase(word);
}

// Pieces and flags may lie anywhere in the target.
template <class Visit>
void AmoWatch::for_each_word_near(const checker::Post& writer, Visit visit) {
  const Transaction& transaction = writer.transaction;
  const auto [space, start] = writer.remote;
  if (words_.empty() || !transaction.writes_remote()) return;
  const bool is_scattered = transaction.pieces != 0 || transaction.has(Transaction::sync_flag);
  const checker::Place end{space, is_scattered ? Address{unlimited} : start + transaction.length};
  for (auto word =
           words_.lower_bound({space, Address{is_scattered ? 0 : round_down(raw(start), sizeof(uint64_t))}});
       word != words_.end() && word->first < end; ++word)
    visit(word->second);
}

void AmoWatch::compare_before(const checker::Post& writer) {
  for_each_word_near(writer, [this](const Word& word) {
    const checker::Post& amo = *word.amos.back();
    const auto value = word.read();
    if (!value || !word.value || value == word.value || amo.has_clashed) return;
    findings_.add({Misuse::cpu_write_during_amo,
                   fmt::format("PE {} changed its word at {:#x} from {:#x} to {:#x} with a plain store, "
                               "while an AMO on it was in flight",
                               raw(amo.target), raw(amo.remote.address), *word.value, *value),
                   {checker::side_of(amo)},
                   observe::Finding::Memory{amo.target, amo.remote.address, amo.transaction.length}});
  });
}

void AmoWatch::note_write(const checker::Post& writer) {
  for_each_word_near(writer, [](Word& word) { word.value = word.read(); });
}

void AmoWatch::forget(checker::Space process) {
  std::erase_if(words_, [=](const auto& word) { return word.first.space == process; });
}

}  // namespace gnisim::daemon
