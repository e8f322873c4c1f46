#include "nic_sim/daemon/traffic/spans.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {
namespace {

using faults::Part;

uint64_t units_of(const Transaction& transaction) {
  return transaction.pieces != 0 ? transaction.pieces : transaction.length;
}

// Gives the units that are held. They are whole packets, so that no word is torn.
std::pair<uint64_t, uint64_t> late_range(const Transaction& transaction, Part part, Address target) {
  const uint64_t units = units_of(transaction);
  uint64_t second = 1;
  uint64_t last = units - 1;
  if (transaction.pieces == 0) {
    second = packet_bytes - raw(target) % packet_bytes;
    last = round_down(raw(target) + units - 1, packet_bytes) - raw(target);
  }
  const bool has_packets =
      transaction.traffic() <= Traffic::get && !transaction.has(Transaction::response_flag);
  if (!has_packets || units <= second) return {0, units};
  if (part == Part::tail || transaction.order == Order::strict || transaction.has(Transaction::ordered_tail))
    return {second, units};
  return {part == Part::middle && second < last ? second : 0, last};
}

}  // namespace

std::vector<Span> plan_spans(const Transaction& transaction, std::optional<Part> late, Address target,
                             uint64_t step_bytes_max) {
  const bool holds_packets = late >= Part::head && late <= Part::tail;
  const bool holds_event = late == Part::event && transaction.has(Transaction::remote_event);
  const uint64_t units = units_of(transaction);
  std::vector<Span> spans;
  if (!holds_packets && !holds_event && units <= step_bytes_max) return spans;
  const auto add = [&](uint64_t first, uint64_t end, bool waits) {
    for (uint64_t count = 0; first < end || waits; first += count, waits = false) {
      count = std::min(end - first, step_bytes_max);
      spans.push_back({first, count, waits});
    }
  };
  if (holds_packets) {
    const auto [begin, end] = late_range(transaction, *late, target);
    add(0, begin, false);
    add(end, units, false);
    add(begin, end, true);
    return spans;
  }
  add(0, units, false);
  if (spans.empty()) spans.emplace_back();
  if (holds_event) spans.push_back({0, 0, true, true});
  return spans;
}

void cut_to_span(Transaction& transaction, engine::Route& route, std::span<const Span> spans, size_t index) {
  const Span& span = spans[index];
  const bool is_last = index + 1 == spans.size();
  if (!is_last) transaction.flags &= ~Transaction::remote_event;
  if (!is_last && !spans[index + 1].is_event)
    transaction.flags &= ~(Transaction::sync_flag | Transaction::response_flag);
  if (span.is_event) {
    transaction.action = Action::cq_write;
    transaction.flags &= Transaction::remote_event | Transaction::message;
    transaction.length = transaction.pieces = 0;
  } else if (transaction.pieces == 0) {
    transaction.local_offset += span.first;
    transaction.remote_offset += span.first;
    transaction.length = span.count;
  } else {
    transaction.local_offset += span.first * transaction.local_stride();
    if (route.offsets != nullptr) {
      route.offsets += span.first;
    } else {
      transaction.remote_offset += span.first * transaction.remote_stride();
    }
    transaction.pieces = static_cast<uint16_t>(span.count);
  }
}

}  // namespace gnisim::daemon
