// The steps in which a transaction lands, if not in one: slices of a large one, or the part that a delay
// holds.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nic_sim/engine/route.hpp"
#include "nic_sim/faults/rule.hpp"

namespace gnisim::daemon {

struct Span {
  // These count pieces, or bytes if the transaction has no pieces.
  uint64_t first = 0;
  uint64_t count = 0;
  // The late part of a delay must pass before this span lands.
  bool waits = false;
  // The span is only the remote event. All data has landed by then.
  bool is_event = false;
};

// Empty if one step will do. `target` is where the data begins in the target's memory.
std::vector<Span> plan_spans(const Transaction& transaction, std::optional<faults::Part> late, Address target,
                             uint64_t step_bytes_max);
// Makes the transaction that of one of the `spans`. A flag goes with the last data, and the event with the
// very last span.
void cut_to_span(Transaction& transaction, engine::Route& route, std::span<const Span> spans, size_t index);

}  // namespace gnisim::daemon
