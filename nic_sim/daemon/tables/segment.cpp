#include "nic_sim/daemon/tables/segment.hpp"

#include <system_error>
namespace gnisim::daemon {
namespace {

// The daemon maps at most half of its address space.
constexpr uint64_t mapped_bytes_max = uint64_t{1} << 46;
// One transaction may be using this many segments at once.
constexpr size_t segments_spared = 3;

// One list serves all jobs, since they share the daemon's address space.
struct MappedSegments {
  // The one that was used longest ago comes first.
  std::list<Segment*> by_use;
  uint64_t bytes = 0;
};

MappedSegments& mapped_segments() {
  static MappedSegments all;
  return all;
}

}  // namespace

Segment::Segment(SegmentTable& table, UniqueFd memory, uint64_t length)
    : table_(table), memory_(std::move(memory)), length_(length) {
  if (length == 0 || !is_sealed_memory(fd(), length))
    refuse(Code::invalid_param, "that is not sealed memory of {} bytes", length);
  id_ = {table.indexes_.take(), ++table.last_serial_};
  try {
    map();
  } catch (...) {
    table.indexes_.give_back(id_.index);
    throw;
  }
  table.by_serial_[id_.serial] = this;
}

Segment::~Segment() {
  if (mapping_.data() != nullptr) unmap();
  table_.by_serial_.erase(id_.serial);
  table_.indexes_.give_back(id_.index);
  table_.fabric_.header().dropped_segments.fetch_add(1);
}

void Segment::map() {
  MappedSegments& all = mapped_segments();
  const auto can_evict = [&] { return all.by_use.size() > segments_spared; };
  while (!fits(all.bytes, length_, mapped_bytes_max) && can_evict()) all.by_use.front()->unmap();
  for (Mapping made;; all.by_use.front()->unmap()) {
    try {
      made = Mapping(fd(), length_);
      place_ = all.by_use.insert(all.by_use.end(), this);
      mapping_ = std::move(made);
      all.bytes += length_;
      return;
    } catch (const std::system_error&) {
      if (!can_evict()) throw;
    }
  }
}

void Segment::unmap() {
  mapping_ = {};
  mapped_segments().by_use.erase(place_);
  mapped_segments().bytes -= length_;
}

std::byte* Segment::data() try {
  auto& by_use = mapped_segments().by_use;
  mapping_.data() == nullptr ? map() : by_use.splice(by_use.end(), by_use, place_);
  return mapping_.data();
} catch (const std::system_error&) {
  return nullptr;
}

}  // namespace gnisim::daemon
