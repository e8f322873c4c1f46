// Tells what has ended a wait, from the transfers that have reached the PE meanwhile.
//
// A PE that posts in the middle of a wait only passes on what has come to it, as in a collective's tree. So
// each transfer has an origin, which may be an earlier one's, and a barrier is blamed on the last to arrive.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "nic_sim/model/records.hpp"

namespace gnisim::daemon {

class WaitCauses {
 public:
  struct Origin {
    Pe pe{};
    double time = 0;
  };

  explicit WaitCauses(uint32_t pes) : news_(pes) {}

  // `waiting_since` is set if the poster is in a wait.
  Origin origin_of_post(Pe from, double time, std::optional<double> waiting_since) const;
  // Only a spin or a poll can see one that has no event.
  void note_landing(Pe at, double time, Origin origin, bool has_event);
  void note_completion(Pe from, Pe to, double time, Origin origin);

  // Fills in the cause, if there is one.
  void explain(WaitRecord& wait) const;

 private:
  struct News {
    double time;
    Origin origin;
    // Of the PE's own transfer, which has completed. It is empty for a landing.
    std::optional<Pe> target;
    bool has_event;
  };

  void add(Pe pe, const News& news);
  template <class Counts>
  const News* last_between(Pe pe, double begin, double end, Counts counts) const;

  // By PE: the last few.
  std::vector<std::deque<News>> news_;
};

}  // namespace gnisim::daemon
