// The tree of a collective. Its members are numbered from 0, which is the root.
#pragma once

#include <algorithm>
#include <cstddef>

namespace gnisim::conduit {

struct Tree {
  // Not for the root.
  size_t parent_of(size_t member) const { return (member - 1) / radix; }
  size_t place_among_siblings(size_t member) const { return (member - 1) % radix; }
  size_t first_child_of(size_t member) const { return std::min(member * radix + 1, members); }
  size_t end_of_children_of(size_t member) const { return first_child_of(member + 1); }
  bool are_neighbours(size_t one, size_t other) const {
    return one != other && parent_of(std::max(one, other)) == std::min(one, other);
  }

  size_t members;
  size_t radix;
};

}  // namespace gnisim::conduit
