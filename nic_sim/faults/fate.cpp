#include "nic_sim/faults/fate.hpp"

#include <algorithm>

namespace gnisim::faults {
namespace {

bool is_late(const Fate::Hold& hold) { return hold.part >= Part::head; }

Duration total(const std::vector<Fate::Hold>& holds, bool of_late) {
  Duration time{};
  for (const Fate::Hold& hold : holds) time = sum(time, is_late(hold) == of_late ? hold.time : Duration{});
  return time;
}

}  // namespace

Duration Fate::delay() const { return total(holds, false); }
Duration Fate::late_delay() const { return total(holds, true); }

std::optional<Part> Fate::late_part() const {
  const auto found = std::find_if(holds.begin(), holds.end(), is_late);
  return found != holds.end() ? found->part : std::nullopt;
}

bool Fate::holds_part(Part part) const {
  return std::any_of(holds.begin(), holds.end(), [=](const Hold& hold) { return hold.part == part; });
}

bool Fate::is_chaotic() const {
  return std::any_of(holds.begin(), holds.end(), [](const Hold& hold) { return hold.part.has_value(); });
}

}  // namespace gnisim::faults
