// How far each timeline is known at some point of a run.
//
// Most clocks differ from a barrier's in only a few places. So a clock shares a dense vector with others, and
// keeps beside it just the epochs in which it is ahead.
#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <memory>
#include <vector>

namespace gnisim::checker {

// Counts the checker's events from 1, in the order in which it hears of them. 0 is never.
using Time = uint64_t;
// A thread, or the landings in one process.
using Timeline = uint32_t;

struct Epoch {
  Timeline timeline = 0;
  Time time = 0;
};

class VectorClock {
 public:
  Time of(Timeline timeline) const {
    for (const Epoch& epoch : ahead_) {
      if (epoch.timeline == timeline) return epoch.time;
    }
    return shared_time(timeline);
  }
  bool knows(Epoch epoch) const { return of(epoch.timeline) >= epoch.time; }
  bool knows(const VectorClock& other) const;

  void raise(Epoch epoch);
  void join(const VectorClock& other);
  // What both clocks know.
  static VectorClock common(const VectorClock& first, const VectorClock& second);

 private:
  using Times = std::vector<Time>;
  using NeverOverfilled =
      boost::container::static_vector_options_t<boost::container::throw_on_overflow<false>>;

  Time shared_time(Timeline timeline) const {
    return shared_ != nullptr && timeline < shared_->size() ? (*shared_)[timeline] : 0;
  }
  Times dense(size_t size) const;

  std::shared_ptr<const Times> shared_;
  // Each is later than the shared time of its timeline.
  boost::container::static_vector<Epoch, 4, NeverOverfilled> ahead_;
};

}  // namespace gnisim::checker
