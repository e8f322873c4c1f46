#include "segments.hpp"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>

namespace gnisim::gaspi {
namespace {

// Mapping never fails for want of memory, so the program would be killed only when it touches the pages.
void require_host_memory(gaspi_size_t size) {
  struct sysinfo host {};
  sysinfo(&host);
  if (const uint64_t all = (uint64_t{host.totalram} + host.totalswap) * host.mem_unit; size > all)
    reject(GASPI_ERR_MEMALLOC, "%lu bytes are more than the host's %lu", size, all);
}

}  // namespace

void Segments::add(gaspi_segment_id_t id, void* bound, gaspi_size_t size) {
  if (size == 0) reject(GASPI_ERR_INV_SEGSIZE, "the size is 0");
  const std::lock_guard lock(mutex_);
  if (id >= config_.segment_max) {
    const bool is_full = std::all_of(own_.begin(), own_.begin() + config_.segment_max,
                                     [](const Segment& each) { return each.memory != nullptr; });
    reject(is_full ? GASPI_ERR_MANY_SEG : GASPI_ERR_INV_SEG, "segment %u is not below segment_max, %u", id,
           config_.segment_max);
  }
  Segment& segment = own_[id];
  if (segment.memory) reject(GASPI_ERR_INV_SEG, "segment %u exists already", id);
  if (bound == nullptr) require_host_memory(size);

  const auto page = static_cast<uint64_t>(getpagesize());
  const uint64_t notification_bytes =
      (config_.notification_num * sizeof(gaspi_notification_t) / page + 1) * page;
  const uint64_t bytes = notification_bytes + (bound == nullptr ? size : 0);
  // The program need not delete its segments, so none is a leak.
  const LibraryMark mark;
  MappableMemory memory;
  try {
    memory = map_memory(bytes);
  } catch (const Failure& failure) {
    reject(GASPI_ERR_MEMALLOC, "%s", failure.what());
  }
  Exposure notifications = network_.expose("the segment", memory.get(), bytes);
  try {
    segment.card.data = bound != nullptr
                            ? network_.expose("the program's memory", bound, size)
                            : Exposure{notifications.address + notification_bytes, notifications.handle};
  } catch (const Failure&) {
    GNI_MemDeregister(network_.nic(), &notifications.handle);
    throw;
  }
  segment.memory = std::move(memory);
  segment.is_bound = bound != nullptr;
  segment.card.notifications = notifications;
  segment.card.notification_count = config_.notification_num;
  __atomic_store_n(&segment.card.size, size, __ATOMIC_RELEASE);
}

void Segments::remove(gaspi_segment_id_t id) {
  const std::lock_guard lock(mutex_);
  own(id);
  Segment& segment = own_[id];
  __atomic_store_n(&segment.card.size, 0, __ATOMIC_RELEASE);
  if (segment.is_bound) GNI_MemDeregister(network_.nic(), &segment.card.data.handle);
  GNI_MemDeregister(network_.nic(), &segment.card.notifications.handle);
  segment.memory.reset();
}

gaspi_return_t Segments::register_with(const char* call, gaspi_segment_id_t id, int rank,
                                       Deadline& deadline) {
  const SegmentCard& card = own(id);
  if (rank == network_.pe()) return GASPI_SUCCESS;
  const RemoteAddress theirs = network_.in_control(rank, &network_.segment_card(id, network_.pe()));
  gni_post_descriptor_t descriptor =
      signal_post(theirs, std::as_bytes(std::span(&card, 1)).first(offsetof(SegmentCard, size)),
                  theirs.address + offsetof(SegmentCard, size), card.size);
  descriptor.cq_mode &= ~GNI_CQMODE_REMOTE_EVENT;
  // A registration that has timed out is of no use for a later segment with that id.
  descriptor.first_operand = card.data.address;
  descriptor.second_operand = card.size;
  return requests_.make(call, rank, descriptor, deadline);
}

std::vector<gaspi_segment_id_t> Segments::ids() const {
  std::vector<gaspi_segment_id_t> all;
  for (gaspi_number_t id = 0; id < config_.segment_max; ++id) {
    if (size_of(own_[id].card) != 0) all.push_back(static_cast<gaspi_segment_id_t>(id));
  }
  return all;
}

gaspi_segment_id_t Segments::free_id() const {
  for (gaspi_number_t id = 0; id < config_.segment_max; ++id) {
    if (size_of(own_[id].card) == 0) return static_cast<gaspi_segment_id_t>(id);
  }
  reject(GASPI_ERR_MANY_SEG, "all %u segments exist", config_.segment_max);
}

}  // namespace gnisim::gaspi
