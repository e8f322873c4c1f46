#include "nic_sim/observe/extents.hpp"

#include <bit>

namespace gnisim::observe {
namespace {

constexpr size_t visits_per_shelf = 32;

}  // namespace

Extents::Handle Extents::add(const Extent& extent, Watched& operation) {
  Shelf& shelf = shelves_[{extent.space, extent.writes, extent.is_atomic,
                           static_cast<int>(std::bit_width(extent.bytes))}];
  return {&shelf, shelf.emplace(extent.start, Entry{&extent, &operation})};
}

void Extents::for_each_clash(const Extent& extent, const std::function<void(const Entry&)>& visit) const {
  for (auto labelled = shelves_.lower_bound({extent.space, false, false, 0});
       labelled != shelves_.end() && labelled->first.space == extent.space; ++labelled) {
    const auto& [label, shelf] = *labelled;
    if ((!label.writes && !extent.writes) || (label.is_atomic && extent.is_atomic)) continue;
    auto entry = shelf.lower_bound(extent.start + extent.bytes);
    for (size_t visits = 0; entry != shelf.begin() && visits < visits_per_shelf; ++visits) {
      const Extent& other = *(--entry)->second.extent;
      if (other.start + (uint64_t{1} << label.size_bits) <= extent.start) break;
      if (other.start + other.bytes > extent.start) visit(entry->second);
    }
  }
}

}  // namespace gnisim::observe
