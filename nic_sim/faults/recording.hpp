// What a scenario holds of a simulated run beyond its seed: the choices that the host has made, and a digest
// by which a replay knows whether it has gone the same way. A step is one turn of a thread.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/faults/values.hpp"

namespace gnisim::faults {

inline constexpr size_t choices_max = 500'000;

struct ThreadName {
  // NOLINTNEXTLINE(modernize-use-nullptr): the comparison with 0 is the language's
  auto operator<=>(const ThreadName&) const = default;

  Pe pe{};
  // In the order in which they have joined the PE.
  uint32_t process = 0;
  uint32_t thread = 0;
};

struct Choice {
  enum class Kind : char {
    admit = 'a',      // A thread that has run in real time may take turns again.
    take_away = 't',  // The holder loses the turn.
    give_up = 'g',    // The others wait no longer for a PE to start or to exit.
  };

  bool operator==(const Choice&) const = default;

  Kind kind{};
  // How many turns have been granted by then, and the time since the start.
  uint64_t turn = 0;
  Duration time{};
  ThreadName thread;
  // For take_away: how often the holder has entered our code in this turn.
  uint64_t entries = 0;
};

class Digest {
 public:
  bool operator==(const Digest&) const = default;
  uint64_t steps() const { return steps_; }
  void add_step(uint64_t print);
  // Forgets all after that step, at which hash() was `hash`.
  void cut_back(uint64_t steps, uint64_t hash);
  uint64_t hash() const { return hash_; }
  // Whether a run that has agreed with this one so far still does, as far as this one can tell.
  bool agrees_with(const Digest& replay) const;

  std::string text() const;
  // Throws BadInput.
  static Digest parse(std::string_view text);

 private:
  uint64_t steps_ = 0;
  uint64_t hash_ = 0;
  // One letter of the hash after every `stride_` steps. The stride grows, so that they stay few.
  uint64_t stride_ = 1;
  std::string marks_;
};

// Of one job.
struct Recording {
  std::vector<Choice> choices;
  Digest digest;
};

// The texts of a run's jobs are parted by semicolons. Parsing throws BadInput.
std::vector<Recording> parse_recordings(std::string_view choices, std::string_view digests);
std::string format_choices(std::span<const Recording> recordings);
std::string format_digests(std::span<const Recording> recordings);

}  // namespace gnisim::faults
