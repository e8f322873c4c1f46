#include "nic_sim/model/topology.hpp"

namespace gnisim {
namespace {

class Walk {
 public:
  Walk(Coordinates size, Coordinates start) : size_(size), at_(start) {}

  // The shorter way round one ring of the torus.
  void circle(uint32_t Coordinates::*axis, uint32_t goal) {
    const uint32_t ring = size_.*axis;
    const uint32_t step = (goal + ring - at_.*axis) % ring <= ring / 2 ? 1 : ring - 1;
    while (at_.*axis != goal) {
      Coordinates next = at_;
      next.*axis = (at_.*axis + step) % ring;
      hop(next, axis == &Coordinates::y);
    }
  }

  // The routers of a chassis are all connected, and so are those of a group that have the same slot.
  void cross_group(Coordinates goal) {
    if (at_.z != goal.z) hop({at_.x, at_.y, goal.z}, false);
    if (at_.y != goal.y) hop({at_.x, goal.y, at_.z}, false);
  }

  void change_group(uint32_t goal) {
    if (at_.x == goal) return;
    cross_group(gateway(at_.x, goal));
    hop(gateway(goal, at_.x), true);
  }

  std::vector<Link> take_links() { return std::move(links_); }

 private:
  // The router of `group` that has the cable to `other`.
  Coordinates gateway(uint32_t group, uint32_t other) const {
    return {group, other / size_.z % size_.y, other % size_.z};
  }

  uint32_t number_of(Coordinates router) const {
    return (router.x * size_.y + router.y) * size_.z + router.z;
  }

  void hop(Coordinates next, bool is_narrow) {
    links_.push_back({number_of(at_), number_of(next), is_narrow});
    at_ = next;
  }

  Coordinates size_;
  Coordinates at_;
  std::vector<Link> links_;
};

}  // namespace

std::vector<Link> Topology::route(NicAddress from, NicAddress to) const {
  Walk walk(size, locate(from));
  const Coordinates goal = locate(to);
  if (chip == Chip::aries) {
    walk.change_group(goal.x);
    walk.cross_group(goal);
  } else {
    for (const auto axis : {&Coordinates::x, &Coordinates::y, &Coordinates::z}) walk.circle(axis, goal.*axis);
  }
  return walk.take_links();
}

}  // namespace gnisim
