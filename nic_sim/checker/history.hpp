// The accesses that a later one may still race with.
//
// They lie on shelves by space, use and size, so a search passes over all that cannot conflict, and looks
// only a little below its own address. An access replaces the last one like it, so a loop takes no more room
// than its first round.
#pragma once

#include <bit>
#include <map>
#include <unordered_map>

#include "nic_sim/checker/access.hpp"

namespace gnisim::checker {

class History {
 public:
  size_t size() const { return size_; }

  // `is_before` tells whether an access happens before this one.
  template <class IsBefore>
  void add(Space space, Access access, IsBefore is_before) {
    // Transfers that are never completed would else pile up.
    constexpr int alike_max = 8;
    Entries& entries = shelf_for(space, access).entries;
    const Key key{access.extent.start, access.epoch.timeline, access.site ? access.site->number : 0,
                  access.extent.bytes};
    auto entry = entries.lower_bound(key);
    for (int alike = 1; entry != entries.end() && entry->first == key; ++entry, ++alike) {
      if (alike < alike_max && !is_before(entry->second)) continue;
      entry->second = std::move(access);
      return;
    }
    entries.emplace_hint(entry, key, std::move(access));
    ++size_;
  }

  // Visits those that overlap the extent, of the uses that `wants`. It is also told whether the sizes may
  // differ. An access is dropped if `visit` gives false.
  template <class Wants, class Visit>
  void search(Space space, Extent extent, Wants wants, Visit visit) {
    const auto found = spaces_.find(space);
    if (found == spaces_.end()) return;
    for (Shelf& shelf : found->second) {
      if (shelf.entries.empty() || !wants(shelf.use, shelf.bytes_max == extent.bytes)) continue;
      const Address lowest{raw(extent.start) - std::min(raw(extent.start), shelf.bytes_max - 1)};
      auto entry = shelf.entries.lower_bound({lowest});
      while (entry != shelf.entries.end() && entry->first.start < extent.end()) {
        const bool stays = !entry->second.extent.overlaps(extent) || visit(entry->second);
        entry = stays ? std::next(entry) : (--size_, shelf.entries.erase(entry));
      }
    }
  }

  template <class IsOver>
  void drop(IsOver is_over) {
    for (auto& space : spaces_) {
      for (Shelf& shelf : space.second)
        size_ -= std::erase_if(shelf.entries,
                               [&](const auto& entry) { return is_over(space.first, entry.second); });
    }
  }

 private:
  struct Key {
    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is in code that the compiler writes
    auto operator<=>(const Key&) const = default;

    Address start{};
    Timeline timeline = 0;
    // Its number, since its address would let the allocator shape the order of findings.
    uint32_t site = 0;
    uint64_t bytes = 0;
  };
  using Entries = std::multimap<Key, Access>;
  struct Shelf {
    Use use;
    // A power of two.
    uint64_t bytes_max;
    Entries entries;
  };

  Shelf& shelf_for(Space space, const Access& access) {
    const uint64_t bytes_max = std::bit_ceil(access.extent.bytes);
    std::vector<Shelf>& shelves = spaces_[space];
    for (Shelf& shelf : shelves) {
      if (shelf.use == access.use && shelf.bytes_max == bytes_max) return shelf;
    }
    return shelves.emplace_back(Shelf{access.use, bytes_max, {}});
  }

  std::unordered_map<Space, std::vector<Shelf>> spaces_;
  size_t size_ = 0;
};

}  // namespace gnisim::checker
