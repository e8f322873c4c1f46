#include "tools/gnisim/sweep/faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "nic_sim/faults/rule.hpp"

namespace gnisim::command {
namespace {

std::vector<Failing> failings_of(std::optional<Traffic> traffic) {
  using enum Failing;
  if (!traffic) return {refusal};
  // These two fail whole or not at all.
  if (traffic == Traffic::datagram || traffic == Traffic::internal) return {lost_request, unrecoverable};
  return {lost_request, lost_response, unrecoverable};
}

}  // namespace

std::string Fault::rule() const {
  using faults::NumberSet;
  using Action = faults::Rule::Action;
  faults::Rule made;
  made.from = NumberSet::of(raw(site.from));
  if (site.to != no_pe) made.to = NumberSet::of(raw(site.to));
  made.place = faults::Place(site.chain);
  // No retry mends an unrecoverable error.
  made.nth =
      NumberSet(std::vector<NumberSet::Span>{{visit, failing == Failing::unrecoverable ? unlimited : visit}});
  if (failing == Failing::refusal) {
    made.action = Action::refuse;
    made.calls = faults::parse_calls(site.call);
  } else {
    made.action = failing == Failing::unrecoverable ? Action::error : Action::drop;
    made.loses_response = failing == Failing::lost_response;
    made.traffic = mask_of(*site.traffic);
    // Or the library's own retry would hide it from the program.
    if (made.action == Action::drop) made.attempts = unlimited;
  }
  return faults::format_rule(made);
}

std::string Fault::describe_visit() const {
  return fmt::format("visit {} of {} on PE {}{}", visit, site.visits, raw(site.from),
                     site.to != no_pe ? fmt::format(" to PE {}", raw(site.to)) : "");
}

bool is_same_site(const SiteVisits& one, const SiteVisits& other) {
  return one.chain == other.chain && one.traffic == other.traffic && (one.traffic || one.call == other.call);
}

std::vector<Fault> faults_at(const SiteVisits& site, const Census& census) {
  const auto is_here = std::bind_front(is_same_site, std::cref(site));
  const SiteVisits& first = *std::find_if(census.sites.begin(), census.sites.end(), is_here);
  const SiteVisits& last = *std::find_if(census.sites.rbegin(), census.sites.rend(), is_here);
  std::vector<Fault> all;
  for (const Failing failing : failings_of(site.traffic)) {
    all.push_back({failing, first, 1});
    if (&last != &first || last.visits > 1) all.push_back({failing, last, last.visits});
  }
  return all;
}

}  // namespace gnisim::command
