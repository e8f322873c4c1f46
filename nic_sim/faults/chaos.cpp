#include "nic_sim/faults/chaos.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <vector>

namespace gnisim::faults {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t simulated_strategies = raw(Chaos::Strategy::real_time);
constexpr Duration longest_hold = 80ms;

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
constexpr Style long_hold{0.5, 1, 5ms, longest_hold};
// Lets the next few operations pass.
constexpr Style short_hold{0.6, 32, 20us, 500us};
// Outlasts a barrier on an idle host.
constexpr Style slow_site_hold{1, 500, 300us, 2ms};
constexpr double slow_site_chance = 0.33;
// A PE's holds are half as long once it has borne this much, a third after twice that, and so on. So a large
// program slows by the root of its size.
constexpr Duration easy_burden = 500ms;

template <class Value, size_t Count>
Value one_of(const std::array<Value, Count>& values, uint64_t number) {
  return values[number % Count];
}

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

Chaos::Chaos(uint64_t seed, uint32_t pes, bool is_simulated)
    : dice_(Dice(seed).about("chaos")),
      strategy_(is_simulated ? static_cast<Strategy>(seed % simulated_strategies) : Strategy::real_time),
      round_(seed / simulated_strategies),
      pes_(std::max(pes, 1U)) {}

ExactTime Chaos::in_real_time(const Name& name, Point point) const {
  const Dice dice = dice_of(name);
  const bool is_slow_site = point == Point::post && dice_.about(name.site_hash).fraction() < slow_site_chance;
  const Style& usual = is_slow_site ? slow_site_hold : short_hold;
  if (long_hold.picks(dice.about(1), name.number)) return long_hold.time(dice.about(3));
  return usual.picks(dice.about(2), name.number) ? usual.time(dice.about(3)) : ExactTime{};
}

ExactTime Chaos::at_slow_site(const Name& name, Point point) const {
  // By Point. A PE that waits at a slow site makes all that it does late, which hides more than it shows.
  constexpr std::array chances = {0.6, 0.15, 0.1};
  const bool are_pes_alike = round_ % 3 == 1;
  const Dice site = dice_.about(name.site_hash).about(raw(point));
  const Dice own = site.about(raw(name.from));
  if ((are_pes_alike ? site : own).fraction() >= chances.at(raw(point))) return {};
  return Style{.least = point == Point::post ? 1ms : 50us, .most = 5ms}.time(own.about(1));
}

ExactTime Chaos::of_slow_pe(const Name& name) {
  constexpr uint64_t long_visits = 2;
  const uint64_t wakes = ++histories_[name.from].wakes;
  // The change points lie ever further apart, since the length of the run is not known.
  const bool has_change_points = round_ / pes_ % 2 != 0;
  const uint64_t slow_pe = has_change_points ? dice_.about(std::bit_width(wakes)).below(pes_) : round_ % pes_;
  if (raw(name.from) != slow_pe) return {};
  return name.number <= long_visits && !has_change_points ? longest_hold : Duration(1ms);
}

ExactTime Chaos::in_simulated_time(const Name& name, Point point) {
  const Dice dice = dice_of(name);
  const double share = one_of(std::array{1.0, 0.3, 0.1}, round_) * (point == Point::wake ? 0.5 : 1);
  switch (strategy_) {
    case Strategy::random_walk:
      if (!Style{share * short_hold.chance, short_hold.operations}.picks(dice, name.number)) return {};
      // There are few lengths, so that many disturbances make one rule.
      return one_of(std::array{20us, 100us, 500us}, dice.about(1).bits());
    case Strategy::first_visits:
      return Style{share * long_hold.chance, 1}.picks(dice, name.number) ? long_hold.time(dice.about(1))
                                                                         : ExactTime{};
    case Strategy::slow_sites: return at_slow_site(name, point);
    default: return point == Point::wake ? of_slow_pe(name) : ExactTime{};
  }
}

Duration Chaos::bear(Pe pe, ExactTime wanted, Duration now) {
  History& history = histories_[pe];
  const double load = 1 + ExactTime(history.burden) / easy_burden;
  // A simulation halves its times in steps, so that they make few rules, and only a few times, since they
  // cost it little.
  constexpr double halvings_max = 4;
  const Duration time =
      strategy_ == Strategy::real_time
          ? std::chrono::ceil<Duration>(wanted / load)
          : rounded_time(wanted / std::exp2(std::min(std::floor(std::log2(load)), halvings_max)));
  history.burden += std::max(now + time - std::max(now, history.burdened_until), Duration{});
  history.burdened_until = std::max(history.burdened_until, now + time);
  return time;
}

std::optional<Fate::Hold> Chaos::disturb(const Name& name, const Subject& subject, Duration now) {
  const Point point = subject.is_blocking ? Point::blocking_post : Point::post;
  const ExactTime wanted =
      strategy_ == Strategy::real_time ? in_real_time(name, point) : in_simulated_time(name, point);
  if (wanted == ExactTime{}) return std::nullopt;
  const Dice dice = strategy_ == Strategy::slow_sites ? dice_.about(name.hash) : dice_of(name);
  return Fate::Hold{{}, bear(name.from, wanted, now), pick_part(subject, dice.about(4))};
}

Duration Chaos::pause(const Name& name, Duration now, Duration others_sleep) {
  constexpr uint32_t sleeps_outlasted_max = 2;
  const ExactTime wanted = in_simulated_time(name, Point::wake);
  if (wanted == ExactTime{}) return {};
  const Duration time = bear(name.from, wanted, now);
  // A sleep often stands for work, and a program must not count on a PE to be faster than that.
  const bool outlasts =
      wanted == longest_hold && others_sleep > time / 2 && sleeps_outlasted_++ < sleeps_outlasted_max;
  return outlasts ? rounded_time(others_sleep * 1.01 + time) : time;
}

}  // namespace gnisim::faults
