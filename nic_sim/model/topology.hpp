// Where a node stands in the machine, and which links lead from one node to another.
#pragma once

#include <string>
#include <vector>

#include "nic_sim/model/chip.hpp"

namespace gnisim {

// The address of a job's first node, unless the user gives the machine's shape. It is not 0, so that a
// program which mistakes a rank for an address fails here as on a real machine.
inline constexpr uint32_t first_node = 8;

// On Gemini's torus x, y and z; on Aries' dragonfly the group, the chassis and the blade.
struct Coordinates {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
};

// RCA gives a coordinate 8 bits.
inline constexpr uint32_t dimension_max = 256;

// One direction of the connection between two routers.
struct Link {
  uint32_t from = 0;
  uint32_t to = 0;
  // Along Gemini's y, or between Aries' groups.
  bool is_narrow = false;
};

struct Topology {
  Chip chip{};
  // In routers.
  Coordinates size;

  // Large enough for every NIC address.
  static constexpr Topology of(Chip chip) {
    return {chip, chip == Chip::aries ? Coordinates{43, 6, 16} : Coordinates{22, 16, 24}};
  }

  constexpr uint32_t nodes_per_router() const { return chip == Chip::aries ? 4 : 2; }
  constexpr uint32_t nodes() const { return size.x * size.y * size.z * nodes_per_router(); }

  constexpr Coordinates locate(NicAddress node) const {
    const uint32_t router = raw(node) / nodes_per_router();
    return {router / (size.z * size.y) % size.x, router / size.z % size.y, router % size.z};
  }

  // The place as Cray names it: the cabinet's column and row, the chassis, the slot and the node of the
  // blade.
  std::string cname_of(NicAddress node) const {
    const auto [x, y, z] = locate(node);
    const auto part = [](const char* letter, uint32_t number) { return letter + std::to_string(number); };
    const uint32_t on_router = raw(node) % nodes_per_router();
    // A Gemini blade has two routers, which are neighbours along y. A cabinet of either has three chassis.
    if (chip != Chip::aries)
      return part("c", x) + part("-", y / 2) + part("c", z / 8) + part("s", z % 8) +
             part("n", y % 2 * 2 + on_router);
    const uint32_t chassis = x * size.y + y;
    return part("c", chassis / 3) + part("-", 0) + part("c", chassis % 3) + part("s", z) +
           part("n", on_router);
  }

  // A shortest route. Empty for nodes of one router.
  std::vector<Link> route(NicAddress from, NicAddress to) const;
};

}  // namespace gnisim
