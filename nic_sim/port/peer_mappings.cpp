#include "nic_sim/port/peer_mappings.hpp"

#include "nic_sim/port/port.hpp"

namespace gnisim::port {
namespace {

// The process itself, and 64 others.
constexpr size_t mapped_peers_max = 65;
constexpr size_t mappings_max = 4096;
// A quarter of the address space, which leaves the program its own when heaps are huge.
constexpr uint64_t mapped_bytes_max = uint64_t{1} << 45;

}  // namespace

PeerMappings::PeerMappings()
    : known_(static_cast<Known*>(std::calloc(segments_max, sizeof(Known))), std::free) {
  if (!known_) throw std::bad_alloc();
}

std::byte* PeerMappings::map(Port& port, SegmentId segment, uint32_t owner) {
  const std::lock_guard lock(mutex_);
  Known& known = known_[segment.index % segments_max];
  if (known.serial == segment.serial) return known.base;
  try {
    unmap_dropped(port);
    const bool is_new_peer = !segments_of_owner_.contains(owner);
    if (out_of_room_ || by_serial_.size() >= mappings_max ||
        (is_new_peer && segments_of_owner_.size() >= mapped_peers_max))
      return nullptr;
    protocol::Fds memory;
    const uint64_t length = port.ask(protocol::OpenSegment{segment.serial}, -1, &memory).count;
    out_of_room_ = !fits(mapped_bytes_, length, mapped_bytes_max);
    if (out_of_room_) return nullptr;
    const Mapped& mapped = by_serial_[segment.serial] = {Mapping(memory.at(0).get(), length),
                                                         segment.index % segments_max, owner};
    ++segments_of_owner_[owner];
    mapped_bytes_ += length;
    known.base = mapped.mapping.data();
    known.serial.store(segment.serial, std::memory_order_release);
    return known.base;
  } catch (const std::exception&) {
    // Out of address space or descriptors. Copying still works.
    out_of_room_ = true;
    return nullptr;
  }
}

// The daemon drops a segment only when no thread is inside, so unmapping is safe.
void PeerMappings::unmap_dropped(Port& port) {
  const uint32_t dropped = port.fabric().header().dropped_segments.load();
  if (dropped == std::exchange(seen_dropped_, dropped)) return;
  out_of_room_ = false;
  protocol::AskDropped request;
  for (const auto& [serial, mapped] : by_serial_) request.serials.push_back(serial);
  for (const uint32_t serial : port.ask(request).serials) {
    const Mapped& mapped = by_serial_.at(serial);
    if (known_[mapped.index].serial == serial) known_[mapped.index].serial = 0;
    if (--segments_of_owner_[mapped.owner] == 0) segments_of_owner_.erase(mapped.owner);
    mapped_bytes_ -= mapped.mapping.size();
    by_serial_.erase(serial);
  }
}

}  // namespace gnisim::port
