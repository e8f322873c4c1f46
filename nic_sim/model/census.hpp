// What a run has done at each of its call sites. gnisim sweep learns the sites from it, and holds the census
// of a run with a fault against that of the run without.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nic_sim/model/transaction.hpp"

namespace gnisim {

// What a transfer does to its target. An AMO that may safely be repeated reads if it fetches, and else
// writes.
enum class Effect : uint8_t { reads, writes, accumulates };
constexpr Effect last_of(Effect /*any*/) { return Effect::accumulates; }

// One PE's operations of one kind, from one site to one target.
struct SiteVisits {
  // As Site has them.
  std::string chain;
  std::string call;
  Pe from{};
  Pe to = no_pe;
  // Empty for the calls themselves, which a rule may refuse.
  std::optional<Traffic> traffic;
  Effect effect{};
  bool fetches = false;
  uint64_t visits = 0;
  // Those that have had their effect: on the target, or for a read on the initiator.
  uint64_t done = 0;
  uint64_t done_since_fault = 0;
  // The different addresses that its puts have written.
  uint64_t places = 0;
  // Its puts since the fault that only wrote again what the failed site had written.
  uint64_t rewrites = 0;
  // A put of its own since the fault has reached the memory of the failed one.
  bool has_made_up = false;
};

struct Census {
  // For a run of several jobs.
  void add(const Census& job) {
    sites.insert(sites.end(), job.sites.begin(), job.sites.end());
    has_fault |= job.has_fault;
    is_repeated_at_once |= job.is_repeated_at_once;
    is_redone |= job.is_redone;
  }

  // In the order of their first visits.
  std::vector<SiteVisits> sites;
  // The fault has hit. The rest is about the first operation that it has failed.
  bool has_fault = false;
  // The PE's very next operation was the same again.
  bool is_repeated_at_once = false;
  // It has been done later, from the same site on the same memory.
  bool is_redone = false;
};

}  // namespace gnisim
