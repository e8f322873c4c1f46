// One channel of Aries' collective engine: it waits for all its children, and reduces what they brought.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "nic_sim/model/reduction.hpp"

namespace gnisim::engine {

// `Leaf` says where a result goes.
template <class Leaf>
class CeChannel {
 public:
  struct Contribution {
    Reduction reduction;
    std::vector<Leaf> leaves;
  };

  void configure(uint32_t children, Rounding rounding) {
    seats_.assign(children, std::nullopt);
    rounding_ = rounding;
  }

  Cause check_seat(uint32_t child) const {
    if (child >= seats_.size()) return Cause::ce_bad_child;
    return seats_[child] ? Cause::ce_duplicate : Cause::none;
  }

  // The last child to join gets the whole. Seats are reduced in order, so rounding never depends on arrival.
  std::optional<Contribution> join(uint32_t child, Contribution contribution) {
    seats_.at(child) = std::move(contribution);
    if (std::find(seats_.begin(), seats_.end(), std::nullopt) != seats_.end()) return std::nullopt;
    std::optional<Contribution> whole;
    for (auto& seat : seats_) {
      if (whole) {
        whole->reduction = merge(whole->reduction, seat->reduction, rounding_);
        whole->leaves.insert(whole->leaves.end(), seat->leaves.begin(), seat->leaves.end());
      } else {
        whole.swap(seat);
      }
      seat.reset();
    }
    return whole;
  }

 private:
  std::vector<std::optional<Contribution>> seats_;
  Rounding rounding_ = Rounding::nearest;
};

}  // namespace gnisim::engine
