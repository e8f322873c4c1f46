#include "nic_sim/faults/chaos.hpp"

#include <algorithm>
#include <cmath>

namespace gnisim::faults {
namespace {

using namespace std::chrono_literals;

struct Style {
  // The chance, which falls as 1/n after the first `operations`.
  double chance;
  double operations;
  Duration least;
  Duration most;

  bool picks(const Dice& dice, uint64_t number) const {
    return dice.fraction() < chance * std::min(1.0, operations / static_cast<double>(number));
  }
  ExactTime time(const Dice& dice) const {
    return least * std::pow(ExactTime(most) / least, dice.fraction());
  }
};

// Outlasts a barrier and the target's next steps, also on a busy host. At even odds, two operations are as
// often parted as they can be.
constexpr Style long_hold{0.5, 1, 5ms, 80ms};
// Lets the next few operations pass.
constexpr Style short_hold{0.6, 32, 20us, 500us};
// Outlasts a barrier on an idle host.
constexpr Style slow_site_hold{1, 500, 300us, 2ms};
constexpr double slow_site_chance = 0.33;
// A PE's holds are half as long once it has borne this much, a third after twice that, and so on. So a large
// program slows by the root of its size.
constexpr Duration easy_burden = 500ms;

Part pick_part(const Subject& subject, const Dice& dice) {
  std::vector<Part> parts(4, Part::source);
  const auto offer = [&](bool applies, size_t weight, Part part) {
    parts.insert(parts.end(), applies ? weight : 0, part);
  };
  const bool has_packets = subject.traffic <= Traffic::get && subject.payload_bytes > packet_bytes;
  offer(has_packets, 3, Part::head);
  offer(has_packets, 2, Part::middle);
  offer(has_packets, 2, Part::tail);
  offer(subject.has_local_event, 8, Part::remote);
  offer(subject.has_remote_event, 3, Part::event);
  offer(!subject.is_blocking && subject.traffic != Traffic::datagram, 1, Part::completion);
  return parts[dice.below(parts.size())];
}

}  // namespace

Chaos::Chaos(uint64_t seed, int patience) : dice_(Dice(seed).about("chaos")), patience_(patience) {}

std::optional<Fate::Hold> Chaos::disturb(const Name& name, const Subject& subject, Duration now) {
  if (subject.attempt != 0) return std::nullopt;
  const Dice dice = dice_.about(name.hash).about(name.number);
  const bool is_slow_site = !subject.is_blocking && dice_.about(name.site_hash).fraction() < slow_site_chance;
  const Style& usual = is_slow_site ? slow_site_hold : short_hold;
  const Style* style = long_hold.picks(dice.about(1), name.number)
                           ? &long_hold
                           : (usual.picks(dice.about(2), name.number) ? &usual : nullptr);
  if (style == nullptr) return std::nullopt;

  Burden& burden = burdens_[name.from];
  const ExactTime wanted = style->time(dice.about(3)) * (style == &long_hold ? patience_ : 1);
  const auto time = std::chrono::ceil<Duration>(wanted / (1 + ExactTime(burden.total) / easy_burden));
  burden.total += std::max(now + time - std::max(now, burden.until), Duration{});
  burden.until = std::max(burden.until, now + time);
  return Fate::Hold{{}, time, pick_part(subject, dice.about(4))};
}

}  // namespace gnisim::faults
