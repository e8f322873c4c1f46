// This rank's segments, and what it knows of its peers'. A rank registers a segment with a peer by writing
// its card into that peer's table, so the peer makes no call for it, and transfers need no lock.
#pragma once

#include "blocking.hpp"

namespace gnisim::gaspi {

class Segments {
 public:
  Segments(Network& network, BlockingRequests& requests, const gaspi_config_t& config)
      : network_(network), requests_(requests), config_(config) {}

  // Without `bound` it gets memory of its own, which is zeroed.
  void add(gaspi_segment_id_t id, void* bound, gaspi_size_t size);
  void remove(gaspi_segment_id_t id);
  gaspi_return_t register_with(const char* call, gaspi_segment_id_t id, int rank, Deadline& deadline);
  // In rising order.
  std::vector<gaspi_segment_id_t> ids() const;
  gaspi_segment_id_t free_id() const;

  // It throws unless the segment exists.
  [[gnu::always_inline]] const SegmentCard& own(gaspi_segment_id_t id) const {
    if (id >= config_.segment_max || size_of(own_[id].card) == 0) [[unlikely]]
      reject(GASPI_ERR_INV_SEG, "this rank has no segment %u", id);
    return own_[id].card;
  }
  // It throws `code` unless that rank has registered the segment here.
  [[gnu::always_inline]] const SegmentCard& of_rank(gaspi_segment_id_t id, gaspi_rank_t rank,
                                                    gaspi_return_t code) const {
    network_.require_rank(rank);
    if (id >= config_.segment_max) [[unlikely]]
      reject(GASPI_ERR_INV_SEG, "segment %u is not below segment_max, %u", id, config_.segment_max);
    const SegmentCard& card = rank == network_.pe() ? own_[id].card : network_.segment_card(id, rank);
    if (size_of(card) == 0) [[unlikely]]
      reject(code, "rank %u has not registered a segment %u with this rank", rank, id);
    return card;
  }

  [[gnu::always_inline]] std::byte* local(gaspi_segment_id_t id, gaspi_offset_t offset,
                                          gaspi_size_t size) const {
    const SegmentCard& card = own(id);
    require_inside(card, id, network_.pe(), offset, size, GASPI_ERR_INV_LOC_OFF);
    return reinterpret_cast<std::byte*>(card.data.address + offset);
  }
  [[gnu::always_inline]] RemoteAddress remote(gaspi_segment_id_t id, gaspi_rank_t rank, gaspi_offset_t offset,
                                              gaspi_size_t size) const {
    const SegmentCard& card = of_rank(id, rank, GASPI_ERR_INV_REM_OFF);
    require_inside(card, id, rank, offset, size, GASPI_ERR_INV_REM_OFF);
    return network_.locate(rank, card.data, offset);
  }

  // The first of `count` notifications.
  [[gnu::always_inline]] gaspi_notification_t* own_notifications(gaspi_segment_id_t id,
                                                                 gaspi_notification_id_t first,
                                                                 gaspi_number_t count) const {
    const SegmentCard& card = own(id);
    require_notifications(card, first, count);
    return reinterpret_cast<gaspi_notification_t*>(card.notifications.address) + first;
  }
  [[gnu::always_inline]] RemoteAddress notification(gaspi_segment_id_t id, gaspi_rank_t rank,
                                                    gaspi_notification_id_t notification) const {
    const SegmentCard& card = of_rank(id, rank, GASPI_ERR_INV_SEG);
    require_notifications(card, notification, 1);
    return network_.locate(rank, card.notifications, notification * sizeof(gaspi_notification_t));
  }

 private:
  struct Segment {
    SegmentCard card{};
    // Its notifications, and behind them its data unless that is bound.
    MappableMemory memory;
    bool is_bound = false;
  };

  static uint64_t size_of(const SegmentCard& card) { return __atomic_load_n(&card.size, __ATOMIC_ACQUIRE); }

  [[gnu::always_inline]] static void require_inside(const SegmentCard& card, gaspi_segment_id_t id, int rank,
                                                    gaspi_offset_t offset, gaspi_size_t size,
                                                    gaspi_return_t code) {
    if (offset >= card.size || size > card.size - offset) [[unlikely]]
      reject(offset >= card.size ? code : GASPI_ERR_INV_COMMSIZE,
             "%lu bytes at offset %lu lie outside the %lu bytes of segment %u on rank %d", size, offset,
             card.size, id, rank);
  }
  [[gnu::always_inline]] static void require_notifications(const SegmentCard& card, uint64_t first,
                                                           uint64_t count) {
    if (first + count > card.notification_count) [[unlikely]]
      reject(GASPI_ERR_INV_NOTIF_ID, "notification %lu is not below notification_num, %lu", first + count - 1,
             card.notification_count);
  }

  Network& network_;
  BlockingRequests& requests_;
  const gaspi_config_t& config_;
  // It guards adding and removing.
  mutable std::mutex mutex_;
  std::array<Segment, segments_max> own_;
};

}  // namespace gnisim::gaspi
