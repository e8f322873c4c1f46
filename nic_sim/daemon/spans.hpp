// The steps in which a transaction lands, if not in one: slices of a large one, or the part that a delay
// holds.
#pragma once

#include <vector>

#include "nic_sim/engine/route.hpp"
#include "nic_sim/faults/rule.hpp"

namespace gnisim::daemon {

struct Span {
  // In pieces, or without those in bytes.
  uint64_t first = 0;
  uint64_t count = 0;
  // The late part of a delay passes before it.
  bool waits = false;
  // It has no data, which has all landed by then.
  bool is_event = false;
};

// Empty for one step. `target` is where the data begins in the target's memory.
std::vector<Span> plan_spans(const Transaction& transaction, std::optional<faults::Part> late, Address target,
                             bool crosses_link);

// Makes the transaction that of one of the `spans`. The flag goes with the last data, and the event with the
// very last.
void cut_to_span(Transaction& transaction, engine::Route& route, std::span<const Span> spans, size_t index);

}  // namespace gnisim::daemon
