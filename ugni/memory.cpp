#include "ugni/memory.hpp"

#include <gnisim.h>

#include <cinttypes>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/registration.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/completion_queue.hpp"
#include "ugni/pinned_pages.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

constexpr uint64_t address_limit = uint64_t{1} << 57;

gni_return_t check_range(const char* call, Port& port, const gni_mem_segment_t& range, uint32_t flags,
                         std::vector<MemoryArea>& private_areas) {
  if (range.length == 0) return reject(call, GNI_RC_INVALID_PARAM, "the length is 0");
  const auto refuse = [&](gni_return_t code, const char* what) {
    return reject(call, code, "the %" PRIu64 " bytes at %#" PRIx64 " %s", range.length, range.address, what);
  };
  if (!fits(range.address, range.length, address_limit))
    return refuse(GNI_RC_INVALID_PARAM, "lie beyond any address space");
  if ((flags & GNI_MEM_RESERVE_REGION) != 0) return GNI_RC_SUCCESS;
  switch (port::survey_pages(port, {Address{range.address}, range.length}, private_areas)) {
    case port::PageAccess::unmapped: return refuse(GNI_RC_INVALID_PARAM, "are not all mapped");
    case port::PageAccess::none: return refuse(GNI_RC_PERMISSION_ERROR, "are not all readable");
    case port::PageAccess::read:
      if ((flags & GNI_MEM_READ_ONLY) == 0)
        return refuse(GNI_RC_PERMISSION_ERROR, "are not all writable; pass GNI_MEM_READ_ONLY");
      break;
    case port::PageAccess::write: break;
  }
  return GNI_RC_SUCCESS;
}

protocol::Range whole_pages(const gni_mem_segment_t& range) {
  const uint64_t start = round_down(range.address, nic_page_bytes);
  return {Address{start}, round_up(range.address + range.length, nic_page_bytes) - start};
}

// Valgrind cannot see remote writes, so writable regions are marked as defined. Very large ones are left out:
// that would take minutes over a heap of gigabytes, which is defined anyway.
void note_remote_writes(const gni_mem_segment_t& range) {
  constexpr uint64_t marked_bytes_max = uint64_t{256} << 20;
  if (range.length <= marked_bytes_max)
    memory_tools::mark_defined(pointer_to(Address{range.address}), range.length);
}

gni_mem_handle_t make_handle(Chip chip, RegionSlot slot, protocol::Range range, bool read_only) {
  const unsigned flags = (read_only ? MemoryHandle::read_only : 0) |
                         (is_virtual(slot) ? MemoryHandle::virtual_index : 0) |
                         (chip == Chip::aries ? MemoryHandle::iommu : MemoryHandle::gart);
  return to_public(MemoryHandle::make(range.address, range.length, raw(slot) % regions_per_block,
                                      static_cast<uint8_t>(flags)));
}

// A region of segments is addressed by offset, so its handle has base 0.
gni_return_t register_ranges(const char* call, gni_nic& nic, std::span<const gni_mem_segment_t> ranges,
                             bool by_offset, gni_cq* queue, uint32_t flags, uint32_t vmdh_index,
                             gni_mem_handle_t& handle) {
  if (queue != nullptr && !is_live(queue)) return reject_handle(call, "dst_cq_hndl", queue);
  if (GNI_MEM_IS_EXTERNAL(flags) != 0 ||
      (flags & (GNI_MEM_PRIV_MASK | GNI_MEM_PHYS_CONT | GNI_MEM_PHYS_SEGMENTS | GNI_MEM_MDD_CLONE)) != 0) {
    return reject(call, GNI_RC_INVALID_PARAM,
                  "the flags %#x ask for physical, cloned or GPU memory, which is not modelled", flags);
  }
  if (nic.checkpointed) return reject(call, GNI_RC_INVALID_STATE, "the domain is checkpointed");
  protocol::Register request;
  protocol::Range covered;
  for (const gni_mem_segment_t& range : ranges) {
    if (const gni_return_t result = check_range(call, *nic.port, range, flags, request.private_areas);
        result != GNI_RC_SUCCESS)
      return result;
    request.ranges.push_back(by_offset ? protocol::Range{Address{range.address}, range.length}
                                       : whole_pages(range));
    covered = {by_offset ? Address{0} : request.ranges.back().address,
               covered.length + request.ranges.back().length};
  }
  request.domain = nic.domain;
  request.site = nic.port->current_site();
  request.queue = queue != nullptr ? queue->open_to_remote_events() : QueueId{};
  if (queue != nullptr) queue->has_regions = true;
  request.read_only = (flags & GNI_MEM_READ_ONLY) != 0;
  request.reserve_only = (flags & GNI_MEM_RESERVE_REGION) != 0;
  request.is_relaxed =
      (flags & GNI_MEM_RELAXED_PI_ORDERING) != 0 && (flags & GNI_MEM_STRICT_PI_ORDERING) == 0;
  request.is_library = port::this_thread.operation.library != 0;
  request.use_virtual = (flags & GNI_MEM_USE_VMDH) != 0;
  // Any negative index leaves the choice to us: libfabric passes an error code when it is out of keys.
  if (request.use_virtual && static_cast<int32_t>(vmdh_index) >= 0) request.virtual_index = vmdh_index;
  handle = make_handle(nic.port->chip(), port::ask_between_unmappings(*nic.port, request).slot, covered,
                       request.read_only);
  for (const gni_mem_segment_t& range : ranges) {
    if (!request.read_only && !request.reserve_only) note_remote_writes(range);
    if (nic.port->is_checking()) port::watch_accesses(Address{range.address}, range.length, true);
  }
  count_pinned(nic, 1);
  if (!request.reserve_only) port::count_registration(covered.length);
  return GNI_RC_SUCCESS;
}

gni_return_t update_region(const char* call, gni_nic& nic, const gni_mem_segment_t& range,
                           MemoryHandle handle) {
  const uint32_t flags = handle.has(MemoryHandle::read_only) ? GNI_MEM_READ_ONLY : GNI_MEM_READWRITE;
  protocol::UpdateRegion request{handle.slot(nic.credential), whole_pages(range)};
  if (const gni_return_t result = check_range(call, *nic.port, range, flags, request.private_areas);
      result != GNI_RC_SUCCESS)
    return result;
  port::ask_between_unmappings(*nic.port, request);
  port::count_registration(whole_pages(range).length);
  return GNI_RC_SUCCESS;
}

}  // namespace

void ugni::await_quiet_regions(Port& port) {
  port::poll_until([&] { return port.ask(protocol::AskQuiet{}).quiet; });
}

gni_return_t GNI_MemRegister(gni_nic_handle_t nic_hndl, uint64_t address, uint64_t length,
                             gni_cq_handle_t dst_cq_hndl, uint32_t flags, uint32_t vmdh_index,
                             gni_mem_handle_t* mem_hndl) {
  GNISIM_MAY_REFUSE_AIMED({.bytes = length});
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(mem_hndl);
  const char* call = __func__;
  const gni_mem_segment_t range{address, length};
  return guarded(call, [&] {
    if ((flags & GNI_MEM_UPDATE_REGION) != 0)
      return update_region(call, *nic_hndl, range, handle_of(*mem_hndl));
    return register_ranges(call, *nic_hndl, {&range, 1}, false, dst_cq_hndl, flags, vmdh_index, *mem_hndl);
  });
}

gni_return_t GNI_MemRegisterSegments(gni_nic_handle_t nic_hndl, gni_mem_segment_t* mem_segments,
                                     uint32_t segments_cnt, gni_cq_handle_t dst_cq_hndl, uint32_t flags,
                                     uint32_t vmdh_index, gni_mem_handle_t* mem_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(mem_segments);
  GNISIM_REQUIRE(mem_hndl);
  const char* call = __func__;
  if ((flags & (GNI_MEM_RESERVE_REGION | GNI_MEM_UPDATE_REGION)) != 0)
    return reject(call, GNI_RC_INVALID_PARAM, "segments cannot be reserved or updated");
  return guarded(call, [&] {
    return register_ranges(call, *nic_hndl, {mem_segments, segments_cnt}, true, dst_cq_hndl, flags,
                           vmdh_index, *mem_hndl);
  });
}

gni_return_t gnisim_mem_register_all(gni_nic_handle_t nic, gni_mem_handle_t* handle) {
  GNISIM_REQUIRE_HANDLE(nic);
  GNISIM_REQUIRE(handle);
  return guarded(__func__, [&] {
    const protocol::Range all{Address{0}, address_limit};
    Port& port = *nic->port;
    const protocol::Register request{.domain = nic->domain,
                                     .ranges = {all},
                                     .site = port.current_site(),
                                     .is_library = true,
                                     .is_unpinned = true};
    *handle = make_handle(port.chip(), port.ask(request).slot, all, false);
    if (port.is_checking()) port::watch_accesses(all.address, all.length, true);
    count_pinned(*nic, 1);
  });
}

gni_return_t GNI_MemDeregister(gni_nic_handle_t nic_hndl, gni_mem_handle_t* mem_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(mem_hndl);
  const MemoryHandle handle = handle_of(*mem_hndl);
  return guarded(__func__, [&] {
    Port& port = *nic_hndl->port;
    if (!port.ask(protocol::Deregister{handle.slot(nic_hndl->credential), handle.base(), port.current_site(),
                                       port::thread_number()})
             .quiet)
      await_quiet_regions(port);
    count_pinned(*nic_hndl, -1);
    port::count_deregistration(handle.length());
  });
}

gni_return_t GNI_SetMddResources(gni_nic_handle_t nic_hndl, uint32_t num_entries) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  return guarded(__func__, [&] {
    nic_hndl->port->ask(protocol::SetVirtualBlock{nic_hndl->domain, num_entries});
  });
}

gni_return_t GNI_MemHndlQueryAttr(gni_mem_handle_t* mem_hndl, gni_mem_handle_attr_t attr, int* yesno) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(mem_hndl);
  GNISIM_REQUIRE(yesno);
  if (attr < GNI_MEMHNDL_ATTR_READONLY || attr > GNI_MEMHNDL_ATTR_CLONE)
    return reject(__func__, GNI_RC_INVALID_PARAM, "there is no attribute %d", attr);
  if (mem_hndl->qword2 == 0) return reject(__func__, GNI_RC_INVALID_PARAM, "the handle was never filled in");
  // The attributes are numbered as the flag bits lie.
  *yesno = handle_of(*mem_hndl).has(static_cast<MemoryHandle::Flag>(1U << (attr - 1))) ? 1 : 0;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_RebuildMemHndl(gni_mem_handle_t* src_mem_hndl, uint32_t vmdh_index,
                                gni_mem_handle_t* dst_mem_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(src_mem_hndl);
  GNISIM_REQUIRE(dst_mem_hndl);
  const char* call = __func__;
  const MemoryHandle source = handle_of(*src_mem_hndl);
  if (!source.has(MemoryHandle::virtual_index))
    return reject(call, GNI_RC_INVALID_PARAM, "the handle was not made with GNI_MEM_USE_VMDH");
  if (vmdh_index >= regions_per_block)
    return reject(call, GNI_RC_INVALID_PARAM, "the index %u is not below %u", vmdh_index, regions_per_block);
  return guarded(call, [&] {
    // The handle may be a peer's, of which nothing is known here.
    for (uint32_t credential = 0; credential < credentials_per_job; ++credential) {
      const auto found = Port::open().ask(protocol::FindRegion{{}, source.slot(credential)});
      if (found && found->range.address == source.base() && !found->has_pages)
        return reject(call, GNI_RC_INVALID_STATE, "the reserved region has never been updated");
    }
    *dst_mem_hndl = to_public(source.with_index(vmdh_index));
    return GNI_RC_SUCCESS;
  });
}

gni_return_t GNI_MemQueryHndls(gni_nic_handle_t nic_hndl, int /*fd*/, gni_mem_handle_t* mem_hndl,
                               uint64_t* address, uint64_t* length) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(address);
  GNISIM_REQUIRE(length);
  *address = *length = 0;
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(mem_hndl);
  const char* call = __func__;
  return guarded(call, [&] {
    Port& port = *nic_hndl->port;
    // A zero handle asks for the first region, any other for the one after it.
    RegionSlot from = whole_process;
    if (mem_hndl->qword2 != 0) {
      const RegionSlot previous = handle_of(*mem_hndl).slot(nic_hndl->credential);
      const auto known = port.ask(protocol::FindRegion{nic_hndl->domain, previous});
      if (!known || known->slot != previous)
        return reject(call, GNI_RC_INVALID_STATE, "the domain has no region with that handle");
      from = static_cast<RegionSlot>(raw(previous) + 1);
    }
    const auto found = port.ask(protocol::FindRegion{nic_hndl->domain, from});
    if (!found) return GNI_RC_NO_MATCH;
    *mem_hndl = make_handle(port.chip(), found->slot, found->range, found->read_only);
    *address = raw(found->range.address);
    *length = found->range.length;
    return GNI_RC_SUCCESS;
  });
}
