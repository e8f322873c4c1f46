// The faults that a sweep tries at a call site, as rules.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/model/census.hpp"

namespace gnisim::command {

enum class Failing : uint8_t { refusal, lost_request, lost_response, unrecoverable };
inline constexpr std::array<std::string_view, 4> failing_names = {"refused call", "lost request",
                                                                  "lost response", "unrecoverable error"};

struct Fault {
  std::string rule() const;
  // As in "visit 3 of 3 on PE 1".
  std::string describe_visit() const;

  Failing failing{};
  // From the run without it.
  SiteVisits site;
  uint64_t visit = 1;
};

// Whether the two are one site's, whichever the PEs.
bool is_same_site(const SiteVisits& one, const SiteVisits& other);

// Each way in which the site can fail, at the census's first visit of it and at its last. Only the last shows
// that a loop ignores its errors, since no later round makes up for that one.
std::vector<Fault> faults_at(const SiteVisits& site, const Census& census);

}  // namespace gnisim::command
