// How a run has gone, for a command that saves it or explores.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nic_sim/model/census.hpp"
#include "nic_sim/model/records.hpp"

namespace gnisim::protocol {

// It tells one failure from another, whichever PE has it.
struct Symptom {
  // A stranded PE has waited for one that had ended.
  enum class Kind : uint8_t { exit, stranded, crash, finding };
  bool is_finding() const { return kind == Kind::finding; }

  Pe pe = no_pe;
  // As in "crashes (Aborted) at main (halo.c:42)".
  std::string text;
  Kind kind{};
};
constexpr Symptom::Kind last_of(Symptom::Kind /*any*/) { return Symptom::Kind::finding; }

struct Course {
  // Empty in real time.
  std::optional<uint64_t> seed;
  // As a scenario has them.
  std::string choices;
  std::string digest;
  bool has_too_many_choices = false;
  bool has_diverged = false;
  bool is_exact = true;
  // CPU times have shaped it, so its choices and its digest are of no use.
  bool measures_computation = false;
  // It was ended for its lack of progress.
  bool has_lost_patience = false;
  // The most work that the job has done without progress.
  int64_t longest_idleness_ns = 0;

  // The rest is for explore. Of crashes and exits there is only the first.
  std::vector<Symptom> symptoms;
  // Rules that would do just what chaos has done, and what the run's own rules have.
  std::vector<std::string> of_chaos;
  std::vector<std::string> of_rules;
  std::vector<Episode> story;
  // For sweep.
  Census census;
};

}  // namespace gnisim::protocol
