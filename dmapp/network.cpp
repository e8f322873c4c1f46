#include "network.hpp"

#include <pmi.h>

#include <algorithm>
#include <string>

namespace gnisim::dmapp {
namespace {

// The heap takes the first of these addresses that is free on all PEs. They lie far from where Linux puts
// things. The first two suit AddressSanitizer, and the others ThreadSanitizer, Valgrind and small address
// spaces.
constexpr std::array<uint64_t, 6> heap_addresses = {0x2000'0000'0000, 0x3000'0000'0000, 0x10'0000'0000,
                                                    0x30'0000'0000,   0x18'0000'0000,   0x2'0000'0000};
constexpr Domain::Settings domain_settings{.first_instance = 0xD3A9'0000, .posts_max = 4096};

// The heap stays after dmapp_finalize, for programs that still read it, until the next init.
void* last_mapping = nullptr;

// All PEs call this together.
bool holds_on_all(bool holds, int pes) {
  std::vector<char> all(static_cast<size_t>(pes));
  char own = holds ? 1 : 0;
  if (PMI_Allgather(&own, all.data(), sizeof own) != PMI_SUCCESS)
    throw Failure("the PEs cannot reach each other");
  return std::find(all.begin(), all.end(), 0) == all.end();
}

}  // namespace

Network::Network(const dmapp_rma_attrs_ext_t& attributes, size_t heap_bytes) : Domain(domain_settings) {
  gni_nic_device_t device = GNI_DEVICE_ARIES;
  require(GNI_GetDeviceType(&device), "find the NIC");
  job_.version = DMAPP_VERSION;
  job_.hw_version = device;
  job_.npes = pes();
  job_.pe = pe();
  map_heap(heap_bytes);
  peers_ = start<Peer>("dmapp_init", [&](Peer& own) { register_all(attributes, own); });
}

void Network::map_heap(size_t heap_bytes) {
  if (last_mapping != nullptr) gnisim_mem_unmap(std::exchange(last_mapping, nullptr));
  for (const uint64_t address : heap_addresses) {
    void* memory = nullptr;
    const bool mapped = gnisim_mem_map(reinterpret_cast<void*>(address), sizeof(Control) + heap_bytes,
                                       &memory) == GNI_RC_SUCCESS;
    if (holds_on_all(mapped, job_.npes)) {
      last_mapping = memory;
      control_ = static_cast<Control*>(memory);
      job_.sheap_seg.addr = control_ + 1;
      job_.sheap_seg.len = heap_bytes;
      return;
    }
    if (mapped) gnisim_mem_unmap(memory);
  }
  throw Failure("no address has room on all PEs for a symmetric heap of " + std::to_string(heap_bytes) +
                " bytes; lower XT_SYMMETRIC_HEAP_SIZE, or raise ulimit -v");
}

void Network::register_all(const dmapp_rma_attrs_ext_t& attributes, Peer& own) {
  own.queue_depth = attributes.queue_depth;
  own.queue_nelems = attributes.queue_nelems;
  queue_events_.open(nic());

  constexpr std::array<uint32_t, 3> ordering_flags = {GNI_MEM_STRICT_PI_ORDERING, 0,
                                                      GNI_MEM_RELAXED_PI_ORDERING};
  memory_flags_ = ordering_flags.at(attributes.PI_ordering);

  require(register_memory(job_.sheap_seg.addr, job_.sheap_seg.len, nullptr, own.heap),
          "register the symmetric heap");
  register_static_data(own);
  require(register_memory(&control_->queue + 1, sizeof(Control) - sizeof(Control::QueueMemory),
                          wake_ups().handle(), own.control),
          "register the library's memory");
  require(register_memory(&control_->queue, sizeof(Control::QueueMemory), queue_events_.handle(), own.queue),
          "register the queue");
  job_.sheap_seg =
      describe_segment(SegmentKind::heap, job_.sheap_seg.addr, job_.sheap_seg.len, own.heap, job_.pe);
}

void Network::register_static_data(Peer& own) {
  std::array<gni_mem_segment_t, data_parts_max> parts{};
  const uint32_t count = gnisim_static_data(parts.data(), parts.size());
  if (count == 0 || count > parts.size())
    throw Failure("the executable has " + std::to_string(count) + " writable segments, not 1 to " +
                  std::to_string(parts.size()));
  for (uint32_t part = 0; part < count; ++part) {
    own.data[part].start = parts[part].address;
    require(register_memory(reinterpret_cast<void*>(parts[part].address), parts[part].length, nullptr,
                            own.data[part].handle),
            "register the data segment");
  }
  job_.data_seg = describe_segment(SegmentKind::data, reinterpret_cast<void*>(parts[0].address),
                                   parts[count - 1].address + parts[count - 1].length - parts[0].address,
                                   own.data[0].handle, job_.pe);
}

gni_return_t Network::register_memory(const void* start, size_t length, gni_cq_handle_t events,
                                      gni_mem_handle_t& handle) const {
  const gni_return_t result =
      GNI_MemRegister(nic(), address_of(start), length, events, memory_flags_, ~0U, &handle);
  // Memory that cannot be written is registered read-only, since constants can still be the source of a get.
  return result != GNI_RC_PERMISSION_ERROR ? result
                                           : GNI_MemRegister(nic(), address_of(start), length, events,
                                                             memory_flags_ | GNI_MEM_READ_ONLY, ~0U, &handle);
}

}  // namespace gnisim::dmapp
