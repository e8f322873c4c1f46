// The memory that operations in flight read and write, and which of them clash.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "nic_sim/model/types.hpp"

namespace gnisim::observe {

struct Watched;

struct Extent {
  // Names an address space.
  uint64_t space = 0;
  Pe owner{};
  Address start{};
  uint64_t bytes = 0;
  bool writes = false;
  // An AMO, or a word that FMA moves indivisibly.
  bool is_atomic = false;
  // The initiator's buffer.
  bool is_local = false;
};

class Extents {
 public:
  struct Entry {
    const Extent* extent;
    Watched* operation;
  };
  // Those of one space, one kind of access and about one size, by their start.
  using Shelf = std::multimap<Address, Entry>;
  using Handle = std::pair<Shelf*, Shelf::iterator>;

  Handle add(const Extent& extent, Watched& operation);
  static void remove(const Handle& handle) { handle.first->erase(handle.second); }

  // Visits those that overlap it, where one of the two writes and not both are atomic. Of thousands at one
  // place it visits only the latest.
  void for_each_clash(const Extent& extent, const std::function<void(const Entry&)>& visit) const;

 private:
  struct Label {
    uint64_t space;
    bool writes;
    bool is_atomic;
    int size_bits;

    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is in code that the compiler writes
    auto operator<=>(const Label&) const = default;
  };

  std::map<Label, Shelf> shelves_;
};

}  // namespace gnisim::observe
