// The descriptors that the runtimes post. Each is first offered to uGNI to complete within the call, which
// needs no lock and no bookkeeping; only what that declines goes to the Transport.
#pragma once

#include <gnisim.h>

#include <cstddef>
#include <cstring>
#include <span>

namespace gnisim::conduit {

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// An address in some PE's memory, as a post names it.
struct RemoteAddress {
  gni_ep_handle_t endpoint;
  uint64_t address;
  gni_mem_handle_t handle;

  RemoteAddress operator+(uint64_t bytes) const { return {endpoint, address + bytes, handle}; }
};

enum class Direction : uint8_t { put, get };

// From this size on the BTE is the faster engine.
inline constexpr uint64_t offload_bytes = 4096;
inline constexpr uint64_t post_bytes_max = uint64_t{1} << 30;

// Fills in only the fields of a descriptor that its type needs, as uGNI reads no more.
[[gnu::always_inline]] inline void describe_post(gni_post_descriptor_t& descriptor, gni_post_type_t type,
                                                 uint16_t delivery_mode, const RemoteAddress& remote,
                                                 const void* local, uint64_t length) {
  descriptor.type = type;
  descriptor.cq_mode = GNISIM_CQMODE_NOW | GNISIM_CQMODE_ANY_ALIGNMENT;
  descriptor.dlvr_mode = delivery_mode;
  descriptor.local_addr = address_of(local);
  descriptor.remote_addr = remote.address;
  descriptor.remote_mem_hndl = remote.handle;
  descriptor.length = length;
}

// A contiguous put or get of up to post_bytes_max, on any local memory.
[[gnu::always_inline]] inline void describe_move(gni_post_descriptor_t& descriptor, Direction direction,
                                                 bool is_offloaded, uint16_t delivery_mode,
                                                 const RemoteAddress& remote, const void* local,
                                                 uint64_t bytes, const gni_mem_handle_t& local_handle) {
  describe_post(descriptor, direction == Direction::put ? GNI_POST_FMA_PUT : GNI_POST_FMA_GET, delivery_mode,
                remote, local, bytes);
  if (is_offloaded || direction == Direction::get) descriptor.local_mem_hndl = local_handle;
  if (!is_offloaded) [[likely]]
    return;
  descriptor.type = direction == Direction::put ? GNI_POST_RDMA_PUT : GNI_POST_RDMA_GET;
  descriptor.rdma_mode = 0;
  descriptor.src_cq_hndl = nullptr;
}

struct Amo {
  // A gni_fma_cmd_type_t, perhaps with the bits of gnisim.h.
  uint32_t command;
  uint64_t first;
  uint64_t second = 0;
  uint32_t bytes = sizeof(uint64_t);
};

[[gnu::always_inline]] inline void describe_amo(gni_post_descriptor_t& descriptor, const Amo& amo,
                                                uint16_t delivery_mode, const RemoteAddress& word, void* old,
                                                const gni_mem_handle_t& local_handle) {
  describe_post(descriptor, GNI_POST_AMO, delivery_mode, word, old, amo.bytes);
  descriptor.local_mem_hndl = local_handle;
  // The extensions lie outside the range of the enumeration.
  std::memcpy(&descriptor.amo_cmd, &amo.command, sizeof amo.command);
  descriptor.first_operand = amo.first;
  descriptor.second_operand = amo.second;
}

// Writes the data, then the flag, and wakes the target. It fails whole or not at all.
inline gni_post_descriptor_t signal_post(const RemoteAddress& remote, std::span<const std::byte> data,
                                         uint64_t flag_address, uint64_t flag) {
  gni_post_descriptor_t descriptor{};
  describe_post(descriptor, GNI_POST_FMA_PUT_W_SYNCFLAG, GNI_DLVMODE_PERFORMANCE, remote, data.data(),
                data.size());
  descriptor.cq_mode |= GNI_CQMODE_REMOTE_EVENT | GNISIM_CQMODE_ALL_OR_NOTHING;
  descriptor.sync_flag_addr = flag_address;
  descriptor.sync_flag_value = flag;
  return descriptor;
}

inline bool is_rdma(const gni_post_descriptor_t& descriptor) {
  return descriptor.type == GNI_POST_RDMA_PUT || descriptor.type == GNI_POST_RDMA_GET;
}

[[gnu::always_inline]] inline gni_return_t post_to(gni_ep_handle_t endpoint,
                                                   gni_post_descriptor_t& descriptor) {
  return is_rdma(descriptor) ? GNI_PostRdma(endpoint, &descriptor) : GNI_PostFma(endpoint, &descriptor);
}

}  // namespace gnisim::conduit
