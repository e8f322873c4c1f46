// A post goes through two steps. The translate functions turn a descriptor, or a link of a chain, into a
// transaction, and check all that the library can; they are inline, so that each kind of post compiles to
// just its own checks. Then launch takes a request slot and lets the posting thread drive each transaction.
// From the first that it cannot complete, the rest go to the daemon, which then also adds the source entries.
#pragma once

#include <gnisim.h>

#include <cinttypes>

#include "nic_sim/engine/engine.hpp"
#include "ugni/endpoint.hpp"
#include "ugni/memory.hpp"
#include "ugni/poster.hpp"

namespace gnisim::ugni {

// What the posts of one call have in common.
struct PostContext {
  const char* call;
  const gni_ep& head;
  Unit unit;
  uint16_t cq_mode;
  uint16_t delivery_mode;
  // For a post of pieces, these are the bytes from its address to the end of the farthest piece at each end.
  uint64_t local_span = 0;
  uint64_t remote_span = 0;

  bool has(uint16_t mode) const { return (cq_mode & mode) != 0; }
};

[[gnu::cold, gnu::noinline]] gni_return_t reject_range(const char* call, const char* end, MemoryHandle handle,
                                                       uint64_t address, uint64_t bytes);
[[gnu::cold, gnu::noinline]] gni_return_t reject_endpoint(const char* call, const gni_ep* endpoint);

inline bool is_whole_process(const gni_mem_handle_t& handle) {
  constexpr MemoryHandle all = MemoryHandle::of_whole_process();
  return handle.qword1 == all.first() && handle.qword2 == all.second();
}

inline bool can_post(const gni_ep* endpoint) {
  return is_live(endpoint) && endpoint->bound && !endpoint->nic->checkpointed;
}

[[gnu::always_inline]] inline Transaction begin_transaction(const PostContext& context,
                                                            const gni_ep& endpoint, Action action) {
  Transaction transaction;
  transaction.action = action;
  transaction.unit = context.unit;
  transaction.order = order_of(context.delivery_mode);
  transaction.credential = context.head.nic->credential;
  transaction.target = endpoint.target;
  if ((context.delivery_mode & GNI_DLVMODE_ORDERED_TAIL) != 0) transaction.flags = Transaction::ordered_tail;
  if (context.has(GNI_CQMODE_REMOTE_EVENT)) {
    transaction.flags |= Transaction::remote_event;
    transaction.event = cq_entry::body(cq_entry::Kind::post, context.head.remote_event);
  }
  return transaction;
}

// The NIC goes by the handle's descriptor and the distance from its base; the rest of it is only checked
// here.
[[gnu::always_inline]] inline gni_return_t locate(const PostContext& context, const char* end,
                                                  const gni_mem_handle_t& given, uint64_t address,
                                                  uint64_t bytes, RegionSlot& region, uint64_t& offset) {
  const MemoryHandle handle = handle_of(given);
  // A put of no bytes may have any address, so the handle's base is checked instead.
  const Address start = bytes != 0 ? Address{address} : handle.base();
  if (!handle.covers(start, bytes) || (context.unit == Unit::bte && !handle.crc_holds()))
    return reject_range(context.call, end, handle, address, bytes);
  region = handle.slot(context.head.nic->credential);
  offset = start - handle.base();
  return GNI_RC_SUCCESS;
}

template <class Link>
[[gnu::always_inline]] inline gni_return_t locate_remote(const PostContext& context, const Link& link,
                                                         Transaction& transaction) {
  transaction.length = link.length;
  return locate(context, "remote", link.remote_mem_hndl, link.remote_addr,
                std::max(link.length, context.remote_span), transaction.remote_region,
                transaction.remote_offset);
}

template <class Link>
[[gnu::always_inline]] inline gni_return_t locate_local(const PostContext& context, const Link& link,
                                                        uint64_t bytes, Transaction& transaction) {
  if (is_whole_process(link.local_mem_hndl)) {
    if (link.local_addr == 0 && bytes != 0) return reject_null(context.call, "local_addr");
    transaction.local_offset = link.local_addr;
    return GNI_RC_SUCCESS;
  }
  const gni_return_t result = locate(context, "local", link.local_mem_hndl, link.local_addr, bytes,
                                     transaction.local_region, transaction.local_offset);
  if (result == GNI_RC_SUCCESS && transaction.local_region == whole_process)
    return reject(context.call, GNI_RC_INVALID_PARAM, "the local handle names no descriptor");
  return result;
}

[[gnu::always_inline]] inline gni_return_t check_length(const PostContext& context, uint64_t length) {
  const uint64_t most = context.unit == Unit::bte ? bte_bytes_max : fma_bytes_max;
  return length <= most ? GNI_RC_SUCCESS
                        : reject(context.call, GNI_RC_INVALID_PARAM,
                                 "%" PRIu64 " bytes are over this engine's limit of %" PRIu64, length, most);
}

// An FMA put's source is any memory; an RDMA put's is located by the caller afterwards.
template <class Link>
[[gnu::always_inline]] inline gni_return_t translate_put(const PostContext& context, const Link& link,
                                                         Transaction& transaction) {
  if (const gni_return_t result = check_length(context, link.length); result != GNI_RC_SUCCESS) return result;
  if (context.unit == Unit::fma) {
    if (link.local_addr == 0 && link.length != 0) return reject_null(context.call, "local_addr");
    transaction.local_offset = link.local_addr;
  }
  return locate_remote(context, link, transaction);
}

template <class Link>
[[gnu::always_inline]] inline gni_return_t translate_get(const PostContext& context, const Link& link,
                                                         Transaction& transaction) {
  if (link.length == 0) return reject(context.call, GNI_RC_INVALID_PARAM, "a GET needs a length above 0");
  if (const gni_return_t result = check_length(context, link.length); result != GNI_RC_SUCCESS) return result;
  if (!context.has(GNISIM_CQMODE_ANY_ALIGNMENT)) {
    const bool on_gemini = context.head.nic->port->chip() == Chip::gemini;
    if ((link.remote_addr | link.length | (on_gemini ? link.local_addr : 0)) % get_alignment != 0) {
      return reject_misuse(Misuse::alignment, context.call, GNI_RC_ALIGNMENT_ERROR,
                           "a GET of %" PRIu64 " bytes from %#" PRIx64 " to %#" PRIx64
                           ": the length%s must be multiples of 4",
                           link.length, link.remote_addr, link.local_addr,
                           on_gemini ? " and both addresses" : " and the remote address");
    }
  }
  const gni_return_t result =
      locate_local(context, link, std::max(link.length, context.local_span), transaction);
  return result != GNI_RC_SUCCESS ? result : locate_remote(context, link, transaction);
}

template <class Link>
[[gnu::always_inline]] inline gni_return_t translate_amo(const PostContext& context, const Link& link,
                                                         Transaction& transaction) {
  const gni_nic& nic = *context.head.nic;
  std::memcpy(&transaction.command, &link.amo_cmd, sizeof transaction.command);
  const AmoCommand command(transaction.command);
  if (!command.exists_on(nic.port->chip()))
    return reject(context.call, GNI_RC_ILLEGAL_OP, "%s has no working AMO command %#x",
                  name_of(nic.port->chip()).data(), transaction.command);
  if (command.cached() && !nic.has_mode(GNI_CDM_MODE_CACHED_AMO_ENABLED)) {
    return reject(context.call, GNI_RC_ILLEGAL_OP,
                  "the AMO command %#x needs a domain with GNI_CDM_MODE_CACHED_AMO_ENABLED",
                  transaction.command);
  }
  if (!command.takes_length(link.length))
    return reject(context.call, GNI_RC_INVALID_PARAM, "the AMO command %#x works on %u bytes, not %" PRIu64,
                  transaction.command, command.bytes(), link.length);
  if (((link.remote_addr | (command.fetches() ? link.local_addr : 0)) & (command.bytes() - 1)) != 0) {
    return reject_misuse(Misuse::alignment, context.call, GNI_RC_ALIGNMENT_ERROR,
                         "an AMO on %#" PRIx64 ": it and any local address must be multiples of %u",
                         link.remote_addr, command.bytes());
  }
  transaction.first = link.first_operand;
  transaction.second = link.second_operand;
  transaction.length = command.bytes();
  const gni_return_t result =
      command.fetches() ? locate_local(context, link, link.length, transaction) : GNI_RC_SUCCESS;
  if (result != GNI_RC_SUCCESS) return result;
  return locate(context, "remote", link.remote_mem_hndl, link.remote_addr, transaction.length,
                transaction.remote_region, transaction.remote_offset);
}

template <class Link>
[[gnu::always_inline]] inline gni_return_t translate_cq_write(const PostContext& context, const Link& link,
                                                              Transaction& transaction) {
  transaction.flags |= Transaction::remote_event;
  transaction.event = cq_entry::body(cq_entry::Kind::post, link.cqwrite_value);
  return locate(context, "remote", link.remote_mem_hndl, 0, 0, transaction.remote_region,
                transaction.remote_offset);
}

// Reads the descriptor's type as a number, because a program may have put anything there.
inline uint32_t type_of(const gni_post_descriptor_t& descriptor) {
  uint32_t type = 0;
  std::memcpy(&type, &descriptor.type, sizeof type);
  return type;
}

// Posts checked transactions, with one completion for all of them.
gni_return_t launch(const char* call, gni_ep& endpoint, gni_cq* queue, gni_post_descriptor_t& descriptor,
                    std::span<const Transaction> transactions, const uint64_t* offsets = nullptr);

// Posts a GNI_POST_CE descriptor to the collective engine.
gni_return_t post_reduction(const char* call, gni_ep& endpoint, gni_post_descriptor_t& descriptor);

}  // namespace gnisim::ugni
