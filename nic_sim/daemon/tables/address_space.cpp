#include "nic_sim/daemon/tables/address_space.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::daemon {

engine::Run PageRun::run() const {
  using Kind = engine::Run::Kind;
  if (!segment) return {address, length, Kind::private_memory};
  const std::byte* mapped = segment->data();
  return mapped != nullptr ? engine::Run{address_of(mapped) + segment_offset, length, Kind::direct}
                           : engine::Run{address, length, Kind::unmapped};
}

bool cut_out(PageRuns& page_runs, protocol::Range range, bool also_mappable) {
  bool has_cut = false;
  for (auto next = page_runs.begin(); next != page_runs.end();) {
    const auto [key, pages] = *next++;
    const Address first = std::max(pages.address, range.address);
    const Address end = std::min(pages.address + pages.length, range.address + range.length);
    if (first >= end || (pages.segment && !also_mappable)) continue;
    has_cut = true;
    if ((page_runs[key].length = first - pages.address) == 0) page_runs.erase(key);
    if (const uint64_t skipped = end - pages.address; skipped != pages.length)
      page_runs[key + skipped] = pages.after(skipped);
  }
  return has_cut;
}

bool cut_out(PageRuns& page_runs, const Segment& segment) {
  return std::erase_if(page_runs,
                       [&](const auto& placed) { return placed.second.segment.get() == &segment; }) != 0;
}

void require_range(protocol::Range range, uint64_t bytes_before) {
  constexpr uint64_t address_space = uint64_t{1} << 57;
  if (range.length == 0 || !fits(raw(range.address), range.length, address_space) ||
      !fits(bytes_before, range.length, address_space))
    refuse(Code::invalid_param, "{} bytes at {:#x} are no range of memory", range.length, raw(range.address));
}

PageRun AddressSpace::pages_at(Address address) const {
  const auto next = mappable_.upper_bound(raw(address));
  if (next != mappable_.begin()) {
    const PageRun& pages = std::prev(next)->second;
    if (address - pages.address < pages.length) return pages.after(address - pages.address);
  }
  return {address, next == mappable_.end() ? unlimited : next->first - raw(address)};
}

void AddressSpace::add_segment(SegmentTable& table, const protocol::ShareSegment& request, UniqueFd memory) {
  const auto& [ranges, adopted_offset] = request;
  if (ranges.empty()) refuse(Code::invalid_param, "mappable memory needs a range");
  uint64_t offset = adopted_offset.value_or(0);
  uint64_t length = offset;
  for (const protocol::Range& range : ranges) {
    require_range(range, length);
    length += range.length;
  }
  const auto segment =
      std::make_shared<Segment>(table, std::move(memory), length, adopted_offset.has_value());
  if (!adopted_offset) segments_[ranges.front().address] = segment;
  for (const protocol::Range& range : ranges) {
    cut_out(mappable_, range, true);
    mappable_[raw(range.address)] = {range.address, range.length, segment,
                                     std::exchange(offset, offset + range.length)};
  }
}

std::shared_ptr<Segment> AddressSpace::remove_segment(Address address) {
  const auto removed = segments_.extract(address);
  if (!removed) refuse(Code::invalid_param, "no mappable memory starts at {:#x}", raw(address));
  cut_out(mappable_, *removed.mapped());
  return removed.mapped();
}

void AddressSpace::note_private(std::span<const MemoryArea> areas) {
  for (const MemoryArea& area : areas) cut_out(mappable_, {Address{area.start}, area.end - area.start}, true);
}

void AddressSpace::release() {
  mappable_.clear();
  segments_.clear();
  memory_file_.reset();
}

}  // namespace gnisim::daemon
