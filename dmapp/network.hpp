// The Network is DMAPP's domain with its registrations: the heap, the static data and the library's own
// memory.
#pragma once

#include <gnisim.h>

#include <cinttypes>
#include <utility>

#include "control.hpp"
#include "errors.hpp"

namespace gnisim::dmapp {

// A dmapp_seg_desc_t has its kind in `flags`. Its `reserved` holds the owner's PE and, above that, a serial
// number.
enum class SegmentKind : uint16_t { heap = 0xD501, data, registered };

inline dmapp_pe_t owner_of(const dmapp_seg_desc_t& segment) {
  return static_cast<dmapp_pe_t>(address_of(segment.reserved));
}

inline dmapp_seg_desc_t describe_segment(SegmentKind kind, void* start, size_t length,
                                         gni_mem_handle_t handle, dmapp_pe_t owner, uint64_t serial = 0) {
  // The padding is zeroed too, since programs send descriptors around and compare them as bytes.
  dmapp_seg_desc_t segment;
  __builtin_memset(&segment, 0, sizeof segment);
  segment.addr = start;
  segment.len = length;
  segment.memhndl = handle;
  segment.flags = static_cast<uint16_t>(kind);
  segment.reserved = reinterpret_cast<void*>(serial << 32 | static_cast<uint32_t>(owner));
  return segment;
}

class Network : public Domain {
 public:
  // A writable segment of the executable. Large arrays may have segments of their own, with gaps in between.
  struct DataPart {
    // The start is 0 if the executable has no such segment.
    uint64_t start;
    gni_mem_handle_t handle;
  };
  static constexpr size_t data_parts_max = 4;

  // What each PE tells all others at init.
  struct Peer : Card {
    gni_mem_handle_t heap;
    std::array<DataPart, data_parts_max> data;
    gni_mem_handle_t control;
    gni_mem_handle_t queue;
    uint32_t queue_depth;
    uint32_t queue_nelems;
  };

  // All PEs construct their Networks together. If any PE fails, all throw Failure.
  Network(const dmapp_rma_attrs_ext_t& attributes, size_t heap_bytes);

  const dmapp_jobinfo_t& job() const { return job_; }
  const Peer& peer(dmapp_pe_t pe) const { return peers_[pe]; }
  Control& control() const { return *control_; }
  const WakeUpQueue& queue_events() const { return queue_events_; }

  gni_return_t register_memory(const void* start, size_t length, gni_cq_handle_t events,
                               gni_mem_handle_t& handle) const;

  [[gnu::always_inline]] dmapp_return_t check_pe(const char* call, dmapp_pe_t pe) const {
    if (static_cast<unsigned>(pe) < static_cast<unsigned>(job_.npes)) [[likely]]
      return DMAPP_RC_SUCCESS;
    return reject(call, DMAPP_RC_INVALID_PARAM, "there is no PE %d in a job of %d", pe, job_.npes);
  }

  // Finds `bytes` at `address` of `pe`, which `segment` must hold.
  [[gnu::always_inline]] dmapp_return_t locate(const char* call, const void* address, uint64_t bytes,
                                               const dmapp_seg_desc_t* segment, dmapp_pe_t pe,
                                               RemoteAddress& remote) const {
    if (const dmapp_return_t result = check_pe(call, pe); result != DMAPP_RC_SUCCESS) return result;
    if (segment == nullptr) return reject_null(call, "the segment descriptor");
    const uint64_t offset = address_of(address) - address_of(segment->addr);
    if (bytes > segment->len || offset > segment->len - bytes) {
      return reject_bounds(call,
                           "%" PRIu64 " bytes at %p of PE %d lie outside the segment of %zu bytes at %p",
                           bytes, address, pe, segment->len, segment->addr);
    }
    const Peer& target = peer(pe);
    gni_ep_handle_t endpoint = endpoint_to(pe);
    const auto kind = static_cast<SegmentKind>(segment->flags);
    if (kind == SegmentKind::heap) [[likely]] {
      remote = {endpoint, address_of(address), target.heap};
    } else if (kind == SegmentKind::data) {
      remote = {endpoint, target.data[0].start + offset, target.data[0].handle};
      for (size_t part = 1; part < data_parts_max && target.data[part].start - 1 < remote.address; ++part)
        remote.handle = target.data[part].handle;
    } else if (kind != SegmentKind::registered || owner_of(*segment) == pe) {
      remote = {endpoint, address_of(address), segment->memhndl};
    } else {
      return reject(call, DMAPP_RC_INVALID_PARAM,
                    "the descriptor is for memory of PE %d, not of PE %d; get PE %d's own",
                    owner_of(*segment), pe, pe);
    }
    return DMAPP_RC_SUCCESS;
  }

  // The same for the commonest case, with nothing to explain or to set up. False for any other.
  [[gnu::always_inline]] bool find_in_heap(const void* address, uint64_t bytes, dmapp_pe_t pe,
                                           RemoteAddress& remote) const {
    const dmapp_seg_desc_t& heap = job_.sheap_seg;
    // The heap is larger than any caller's `bytes`.
    if (static_cast<unsigned>(pe) >= static_cast<unsigned>(job_.npes) ||
        address_of(address) - address_of(heap.addr) > heap.len - bytes)
      return false;
    remote = {known_endpoint_to(pe), address_of(address), peer(pe).heap};
    return remote.endpoint != nullptr;
  }

  // Gives the address on `pe` of the part of Control that `own` points at here.
  RemoteAddress in_control(dmapp_pe_t pe, const void* own) const {
    const bool in_queue = address_of(own) - address_of(&control_->queue) < sizeof(Control::QueueMemory);
    return {endpoint_to(pe), address_of(own), in_queue ? peer(pe).queue : peer(pe).control};
  }

 private:
  void map_heap(size_t heap_bytes);
  void register_all(const dmapp_rma_attrs_ext_t& attributes, Peer& own);
  void register_static_data(Peer& own);

  dmapp_jobinfo_t job_{};
  const Peer* peers_ = nullptr;
  Control* control_ = nullptr;
  uint32_t memory_flags_ = 0;
  WakeUpQueue queue_events_;
};

}  // namespace gnisim::dmapp
