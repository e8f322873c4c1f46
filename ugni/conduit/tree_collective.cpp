#include "ugni/conduit/tree_collective.hpp"

namespace gnisim::conduit {
namespace {

// A host has few cores, so each level of the tree costs more than a few more children do.
constexpr size_t tree_radix = 8;

}  // namespace

TreeCollective::TreeCollective(Mailboxes& mailboxes, int own_pe, Task task)
    : mailboxes_(mailboxes),
      task_(std::move(task)),
      tree_{task_.members->size(), tree_radix},
      own_(static_cast<size_t>(std::ranges::lower_bound(*task_.members, own_pe) - task_.members->begin())),
      next_child_(tree_.first_child_of(own_)) {
  if (task_.contributes) gnisim_release(task_.object, GNISIM_SYNC_COLLECTIVE);
}

gnisim_wait_t TreeCollective::awaited(const char* what) const {
  const std::vector<int>& members = *task_.members;
  return {what, -1, 0, uint64_t{task_.tag} << 1 | 1, members.data(), static_cast<uint32_t>(members.size())};
}

void TreeCollective::fail(Outcome outcome) {
  if (outcome_.kind == Outcome::Kind::success) outcome_ = outcome;
}

void TreeCollective::send(size_t member) {
  const Trailer trailer{task_.signature, outcome_};
  const auto end = std::as_bytes(std::span(&trailer, 1));
  Bytes message = outcome_.kind == Outcome::Kind::success ? task_.values : Bytes();
  message.insert(message.end(), end.begin(), end.end());
  const int pe = (*task_.members)[member];
  sent_.emplace_back(pe, mailboxes_.send(task_.call, pe, task_.tag, std::move(message)));
}

bool TreeCollective::receive(size_t member, Bytes& values) {
  const int pe = (*task_.members)[member];
  const bool is_lost = mailboxes_.is_lost(pe);
  std::optional<Bytes> message = mailboxes_.take(pe, task_.tag, task_.superseded);
  if (!message) {
    if (is_lost) fail({Outcome::Kind::member_lost, pe});
    return is_lost;
  }
  Trailer trailer{};
  values = std::move(*message);
  const size_t bytes = values.size() - std::min(values.size(), sizeof trailer);
  std::memcpy(&trailer, values.data() + bytes, values.size() - bytes);
  values.resize(bytes);
  if (trailer.signature != task_.signature) fail({Outcome::Kind::calls_differ, pe});
  fail(trailer.outcome);
  return true;
}

bool TreeCollective::advance() {
  if (stage_ == Stage::gathering) {
    for (Bytes values; next_child_ < tree_.end_of_children_of(own_); ++next_child_) {
      if (!receive(next_child_, values)) return false;
      if (outcome_.kind != Outcome::Kind::success || values.empty()) continue;
      if (!task_.combine) {
        task_.values = std::move(values);
      } else if (!task_.combine(task_.values, values)) {
        fail({Outcome::Kind::combining_failed, (*task_.members)[own_]});
      }
    }
    if (own_ != 0) send(tree_.parent_of(own_));
    stage_ = Stage::awaiting_parent;
  }
  if (stage_ == Stage::awaiting_parent) {
    if (own_ != 0 && !receive(tree_.parent_of(own_), task_.values)) return false;
    for (size_t child = tree_.first_child_of(own_); child < tree_.end_of_children_of(own_); ++child)
      send(child);
    stage_ = Stage::spreading;
  }
  for (; !sent_.empty(); sent_.pop_back()) {
    const auto& [pe, receipt] = sent_.back();
    if (!receipt->is_over) return false;
    // A member that has died after its part takes nothing away from the result.
    if (receipt->has_failed && !mailboxes_.is_lost(pe)) fail({Outcome::Kind::member_lost, pe});
  }
  gnisim_acquire(task_.object, 0);
  return true;
}

}  // namespace gnisim::conduit
