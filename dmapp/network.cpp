#include "network.hpp"

#include <pmi.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string>

namespace gnisim::dmapp {
namespace {

// The heap takes the first of these addresses that is free on all PEs. They lie far from where Linux puts
// things. The first two suit AddressSanitizer, and the others ThreadSanitizer, Valgrind and small address
// spaces.
constexpr std::array<uint64_t, 6> heap_addresses = {0x2000'0000'0000, 0x3000'0000'0000, 0x10'0000'0000,
                                                    0x30'0000'0000,   0x18'0000'0000,   0x2'0000'0000};
// Instance ids start high, because a program that uses the same credential likely numbers its domains from 0.
constexpr uint32_t first_instance = 0xD3A9'0000;
constexpr uint32_t event_entries = 64;
constexpr const char* out_of_reach = "the PEs cannot reach each other";

// The heap stays after dmapp_finalize, for programs that still read it, until the next init.
void* last_mapping = nullptr;

void require(gni_return_t result, const char* what) {
  if (result != GNI_RC_SUCCESS)
    throw Network::Failure(
        std::string("cannot ") + what + ": " + gni_err_str[result] +
        (gnisim_explaining() != 0 ? ", for the cause above" : "; run with --explain for the cause"));
}

// All PEs call this together.
bool holds_on_all(bool holds, int pes) {
  std::vector<char> all(static_cast<size_t>(pes));
  char own = holds ? 1 : 0;
  if (PMI_Allgather(&own, all.data(), sizeof own) != PMI_SUCCESS) throw Network::Failure(out_of_reach);
  return std::find(all.begin(), all.end(), 0) == all.end();
}

uint32_t first_number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr)
    throw Network::Failure(std::string(variable) + " is not set; do not clear it from the environment");
  return static_cast<uint32_t>(std::strtoul(text, nullptr, 10));
}

}  // namespace

Network::Network(const dmapp_rma_attrs_ext_t& attributes, size_t heap_bytes) {
  gni_nic_device_t device = GNI_DEVICE_ARIES;
  require(GNI_GetDeviceType(&device), "find the NIC");
  job_.version = DMAPP_VERSION;
  job_.hw_version = device;
  PMI_Get_size(&job_.npes);
  PMI_Get_rank(&job_.pe);
  map_heap(heap_bytes);

  // A PE that fails still takes part, so that the others fail too instead of waiting.
  Peer own{};
  std::exception_ptr failure;
  try {
    own = attach(attributes);
  } catch (const Failure&) {
    failure = std::current_exception();
  }
  const bool have_all_started = holds_on_all(!failure, job_.npes);
  if (failure) std::rethrow_exception(failure);
  if (!have_all_started) throw Failure("another PE could not start");
  peers_.reset(static_cast<const Peer*>(gnisim_gather("dmapp_init", &own, sizeof own)));
  if (peers_ == nullptr) throw Failure(out_of_reach);
  endpoints_ = std::vector<std::atomic<gni_ep_handle_t>>(static_cast<size_t>(job_.npes));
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

Network::Peer Network::attach(const dmapp_rma_attrs_ext_t& attributes) {
  Peer own{};
  own.queue_depth = attributes.queue_depth;
  own.queue_nelems = attributes.queue_nelems;
  gni_cdm_handle_t domain = nullptr;
  // Sharing the FMA descriptor lets a node have more PEs than descriptors.
  require(
      GNI_CdmCreate(first_instance + static_cast<uint32_t>(job_.pe),
                    static_cast<uint8_t>(first_number_in("PMI_GNI_PTAG")), first_number_in("PMI_GNI_COOKIE"),
                    GNI_CDM_MODE_ERR_NO_KILL | GNI_CDM_MODE_FMA_SHARED, &domain),
      "create a domain");
  domain_.reset(domain);
  require(GNI_CdmAttach(domain, 0, &own.nic_address, &nic_), "attach to the NIC");
  for (const auto& [queue, entries] : {std::pair{&completions_, completion_entries},
                                       {&control_events_, event_entries},
                                       {&queue_events_, event_entries}})
    require(GNI_CqCreate(nic_, entries, 0, GNI_CQ_BLOCKING, nullptr, nullptr, queue),
            "create a completion queue");

  constexpr std::array<uint32_t, 3> ordering_flags = {GNI_MEM_STRICT_PI_ORDERING, 0,
                                                      GNI_MEM_RELAXED_PI_ORDERING};
  memory_flags_ = ordering_flags.at(attributes.PI_ordering);

  require(register_memory(job_.sheap_seg.addr, job_.sheap_seg.len, nullptr, own.heap),
          "register the symmetric heap");
  register_static_data(own);
  require(register_memory(&control_->queue + 1, sizeof(Control) - sizeof(Control::QueueMemory),
                          control_events_, own.control),
          "register the library's memory");
  require(register_memory(&control_->queue, sizeof(Control::QueueMemory), queue_events_, own.queue),
          "register the queue");
  job_.sheap_seg =
      describe_segment(SegmentKind::heap, job_.sheap_seg.addr, job_.sheap_seg.len, own.heap, job_.pe);
  return own;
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

gni_ep_handle_t Network::connect(dmapp_pe_t pe) const {
  const auto number = static_cast<uint32_t>(pe);
  gni_ep_handle_t made = nullptr;
  require(GNI_EpCreate(nic_, completions_, &made), "create an endpoint");
  require(GNI_EpBind(made, peer(pe).nic_address, first_instance + number), "bind an endpoint");
  // With the PE as event data, the entry of a failed post names its target.
  require(GNI_EpSetEventData(made, number, 0), "label an endpoint");
  gni_ep_handle_t earlier = nullptr;
  if (endpoints_[number].compare_exchange_strong(earlier, made)) return made;
  GNI_EpDestroy(made);
  return earlier;
}

gni_return_t Network::register_memory(const void* start, size_t length, gni_cq_handle_t events,
                                      gni_mem_handle_t& handle) const {
  const gni_return_t result =
      GNI_MemRegister(nic_, address_of(start), length, events, memory_flags_, ~0U, &handle);
  // Memory that cannot be written is registered read-only, since constants can still be the source of a get.
  return result != GNI_RC_PERMISSION_ERROR ? result
                                           : GNI_MemRegister(nic_, address_of(start), length, events,
                                                             memory_flags_ | GNI_MEM_READ_ONLY, ~0U, &handle);
}

}  // namespace gnisim::dmapp
