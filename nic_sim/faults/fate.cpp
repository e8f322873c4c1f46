#include "nic_sim/faults/fate.hpp"

#include <algorithm>

namespace gnisim::faults {
Duration Fate::delay() const {
  Duration time{};
  for (const Hold& hold : holds) time = sum(time, hold.is_late() ? Duration{} : hold.time);
  return time;
}

std::optional<Part> Fate::late_part() const {
  const auto found =
      std::find_if(holds.begin(), holds.end(), [](const Hold& hold) { return hold.is_late(); });
  return found != holds.end() ? found->part : std::nullopt;
}

bool Fate::holds_part(Part part) const {
  return std::any_of(holds.begin(), holds.end(), [=](const Hold& hold) { return hold.part == part; });
}

bool Fate::is_chaotic() const {
  return std::any_of(holds.begin(), holds.end(), [](const Hold& hold) { return hold.part.has_value(); });
}

}  // namespace gnisim::faults
