#include "nic_sim/daemon/traffic/send_queue.hpp"

#include <utility>

namespace gnisim::daemon {
namespace {

constexpr size_t unsent_transfers_max = 16384;
constexpr uint64_t unsent_bytes_max = uint64_t{256} << 20;

template <class Iterator, class Test>
SendQueue::Entry* nearest_before(Iterator first, Iterator later, Test is_in_the_way) {
  while (later != first) {
    if (is_in_the_way(*--later)) return &*later;
  }
  return nullptr;
}

}  // namespace

bool SendQueue::is_full() const {
  return unsent_count_ >= unsent_transfers_max || unsent_bytes_ >= unsent_bytes_max;
}

SendQueue::Entry& SendQueue::add(TransferId id, const RingReader::Record& record) {
  Entry& entry = entries_.emplace_back(*this, id, record);
  entry.place_ = std::prev(entries_.end());
  unsent_.push_back(entry);
  ++unsent_count_;
  const Descriptor& descriptor = entry.descriptor;
  entry.ordering = {
      &descriptor.transaction, descriptor.transaction.order, descriptor.has(Descriptor::marked), false,
      fences_posted_,          descriptor.operation,         descriptor.has(Descriptor::signal)};
  if (descriptor.transaction.has(Transaction::fence)) {
    ++fences_posted_;
    ++open_fences_;
  }
  if (descriptor.kind == Descriptor::Kind::link) {
    if (!open_chain_) open_chain_ = std::make_shared<Chain>();
    entry.chain = open_chain_;
    ++entry.chain->unfinished;
  } else if (open_chain_) {
    entry.chain = std::exchange(open_chain_, nullptr);
    entry.chain->descriptor = descriptor;
  }
  return entry;
}

void SendQueue::note_source(Entry& entry) {
  if (entry.unsent_hook_.is_linked())
    unsent_bytes_ += entry.source.copy.size() - std::exchange(entry.counted_bytes_, entry.source.copy.size());
}

void SendQueue::note_sent(Entry& entry) {
  entry.unsent_hook_.unlink();
  --unsent_count_;
  unsent_bytes_ -= entry.counted_bytes_;
}

void SendQueue::remove(Entry& entry) {
  if (entry.unsent_hook_.is_linked()) note_sent(entry);
  if (entry.transaction().has(Transaction::fence)) --open_fences_;
  entries_.erase(entry.place_);
}

void SendQueue::note_failure(const Entry& entry) {
  const Operation& operation = entry.descriptor.operation;
  if (operation.stream == 0) return;
  Failure& first = failed_streams_.try_emplace(operation.stream, Failure{operation}).first->second;
  if (operation.id <= first.operation.id) first = {operation, entry.result.status};
}

std::optional<Status> SendQueue::failure_before(const Entry& later) const {
  const auto failed = failed_streams_.find(later.descriptor.operation.stream);
  if (failed == failed_streams_.end() || !later.ordering.follows_in_stream(failed->second.operation))
    return std::nullopt;
  return failed->second.status;
}

// A fence completes after all that it orders, so none of those is left once it has gone.
bool SendQueue::may_follow_any(const Entry& later) const {
  return later.ordering.may_follow_in_stream() || may_follow(later.transaction(), [this](size_t lane) {
           return lane != fence_lane || open_fences_ != 0;
         });
}

SendQueue::Entry* SendQueue::must_land_first(const Entry& later) {
  if (!may_follow_any(later)) return nullptr;
  const auto is_in_the_way = [&](const Entry& earlier) {
    switch (relation(later.ordering, earlier.ordering)) {
      // Both have the same target, and so the same transport, which keeps their order.
      case Relation::lands_after: return earlier.stage() < Transfer::Stage::sent;
      case Relation::follows_response: return earlier.stage() < Transfer::Stage::landed;
      case Relation::free: break;
    }
    return false;
  };
  return open_fences_ != 0 || later.ordering.may_follow_in_stream()
             ? nearest_before(entries_.begin(), later.place_, is_in_the_way)
             : nearest_before(unsent_.begin(), unsent_.iterator_to(*later.place_), is_in_the_way);
}

SendQueue::Entry* SendQueue::must_complete_first(const Entry& later) {
  if (!may_follow_any(later)) return nullptr;
  return nearest_before(entries_.begin(), later.place_, [&](const Entry& earlier) {
    return relation(later.ordering, earlier.ordering) != Relation::free;
  });
}

}  // namespace gnisim::daemon
