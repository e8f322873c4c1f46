#include "nic_sim/daemon/flight.hpp"

namespace gnisim::daemon {
namespace {

constexpr size_t held_flights_max = 16384;
constexpr uint64_t held_bytes_max = uint64_t{256} << 20;

}  // namespace

void Flight::note_outcome(const engine::Outcome& outcome) {
  if (!outcome.done() && status.ok())
    status = status_for(job().info().chip, cause_of(outcome), outcome.stage);
  remote_overrun |= outcome.remote_overrun;
}

bool Sender::has_bte_in_transit() const {
  return std::any_of(in_transit.begin(), in_transit.end(), [](const auto& host) {
    return std::any_of(host.second.begin(), host.second.end(),
                       [](const auto& flight) { return flight->transaction().unit == Unit::bte; });
  });
}

bool Sender::is_full() const { return line.size() >= held_flights_max || held_bytes >= held_bytes_max; }

std::vector<std::shared_ptr<Flight>> Sender::blockers_of(const Descriptor& post) const {
  const Transaction& later = post.transaction;
  std::vector<std::shared_ptr<Flight>> blockers;
  const bool behind_fence = later.unit == Unit::bte && (held_fences != 0 || later.has(Transaction::fence));
  if (later.order == Order::none && !behind_fence) return blockers;
  // A fence stays in line until all before it have landed, so that later ones find it there.
  bool fenced = later.has(Transaction::fence);
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot parse this library's reverse view
  for (auto held = line.rbegin(); held != line.rend(); ++held) {
    const Transaction& earlier = (*held)->descriptor.transaction;
    if (earlier.unit != later.unit) {
      // The engines know nothing of each other, but a runtime picks one unasked, and must keep its promise of
      // order.
      if (post.has(Descriptor::marked) && (*held)->descriptor.has(Descriptor::marked) &&
          later.order != Order::none && (*held)->is_ordered() && earlier.target == later.target &&
          must_follow(later, earlier))
        blockers.push_back(*held);
      continue;
    }
    fenced |= earlier.has(Transaction::fence);
    const bool ordered = later.order != Order::none && (*held)->is_ordered() &&
                         earlier.target == later.target && must_follow(later, earlier);
    if (fenced || ordered) blockers.push_back(*held);
    // That one follows all that this one would have to.
    if (earlier.has(Transaction::fence)) break;
    const bool same_place = earlier.remote_offset == later.remote_offset && earlier.length == later.length &&
                            later.pieces == 0 && !later.has(Transaction::sync_flag);
    if (ordered && !behind_fence && earlier.order == later.order &&
        (later.order != Order::per_address || same_place))
      break;
  }
  return blockers;
}

void Sender::join_line(const std::shared_ptr<Flight>& flight) {
  flight->place_in_line = line.insert(line.end(), flight);
  held_bytes += flight->kept_payload.size();
  held_fences += flight->transaction().has(Transaction::fence) ? 1 : 0;
}

void Sender::leave_line(const Flight& flight) {
  held_bytes -= flight.kept_payload.size();
  held_fences -= flight.transaction().has(Transaction::fence) ? 1 : 0;
  line.erase(flight.place_in_line);
}

}  // namespace gnisim::daemon
