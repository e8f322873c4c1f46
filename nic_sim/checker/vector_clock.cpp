#include "nic_sim/checker/vector_clock.hpp"

#include <algorithm>
#include <functional>

namespace gnisim::checker {
namespace {

bool covers(const std::vector<Time>& later, const std::vector<Time>& earlier) {
  return later.size() >= earlier.size() &&
         std::equal(earlier.begin(), earlier.end(), later.begin(), std::less_equal<>());
}

}  // namespace

VectorClock::Times VectorClock::dense(size_t size) const {
  Times times = shared_ != nullptr ? *shared_ : Times();
  for (const Epoch& epoch : ahead_) size = std::max<size_t>(size, epoch.timeline + 1);
  times.resize(std::max(times.size(), size));
  for (const Epoch& epoch : ahead_) times[epoch.timeline] = epoch.time;
  return times;
}

bool VectorClock::knows(const VectorClock& other) const {
  for (Timeline timeline = 0;
       other.shared_ != nullptr && other.shared_ != shared_ && timeline < other.shared_->size(); ++timeline) {
    if (!knows({timeline, (*other.shared_)[timeline]})) return false;
  }
  return std::all_of(other.ahead_.begin(), other.ahead_.end(), [this](Epoch epoch) { return knows(epoch); });
}

void VectorClock::raise(Epoch epoch) {
  for (Epoch& known : ahead_) {
    if (known.timeline != epoch.timeline) continue;
    known.time = std::max(known.time, epoch.time);
    return;
  }
  if (shared_time(epoch.timeline) >= epoch.time) return;
  if (ahead_.size() == ahead_.capacity()) {
    shared_ = std::make_shared<const Times>(dense(0));
    ahead_.clear();
  }
  ahead_.push_back(epoch);
}

void VectorClock::join(const VectorClock& other) {
  if (other.shared_ != nullptr && other.shared_ != shared_) {
    if (shared_ == nullptr || covers(*other.shared_, *shared_)) {
      shared_ = other.shared_;
      const auto is_passed = [this](Epoch epoch) { return shared_time(epoch.timeline) >= epoch.time; };
      ahead_.erase(std::remove_if(ahead_.begin(), ahead_.end(), is_passed), ahead_.end());
    } else if (!covers(*shared_, *other.shared_)) {
      Times times = dense(other.shared_->size());
      std::transform(other.shared_->begin(), other.shared_->end(), times.begin(), times.begin(),
                     [](Time first, Time second) { return std::max(first, second); });
      shared_ = std::make_shared<const Times>(std::move(times));
      ahead_.clear();
    }
  }
  for (const Epoch& epoch : other.ahead_) raise(epoch);
}

VectorClock VectorClock::common(const VectorClock& first, const VectorClock& second) {
  Times times = first.dense(0);
  for (Timeline timeline = 0; timeline < times.size(); ++timeline)
    times[timeline] = std::min(times[timeline], second.of(timeline));
  VectorClock both;
  both.shared_ = std::make_shared<const Times>(std::move(times));
  return both;
}

}  // namespace gnisim::checker
