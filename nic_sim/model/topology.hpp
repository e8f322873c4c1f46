// Where a node stands in the machine.
#pragma once

#include "nic_sim/model/chip.hpp"

namespace gnisim {

// On Gemini's torus x, y and z; on Aries' dragonfly the group, the chassis and the blade.
struct Coordinates {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
};

struct Topology {
  uint32_t nodes_per_router;
  Coordinates size;

  // Large enough for every NIC address.
  static constexpr Topology of(Chip chip) {
    return chip == Chip::aries ? Topology{4, {43, 6, 16}} : Topology{2, {22, 16, 24}};
  }

  constexpr Coordinates locate(NicAddress node) const {
    const uint32_t router = raw(node) / nodes_per_router;
    return {router / (size.z * size.y), router / size.z % size.y, router % size.z};
  }
};

}  // namespace gnisim
