// GNI_PostFma, GNI_PostRdma and GNI_PostCqWrite.
#include "nic_sim/port/drive.hpp"
#include "ugni/transfer.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

static_assert(GNISIM_PIECES_MAX == pieces_max && GNISIM_PIECE_BYTES_MAX == piece_bytes_max);
static_assert(GNISIM_AMO_ANY_CHIP == AmoCommand::any_chip && GNISIM_AMO_2_BYTES == AmoCommand::two_bytes);

// With its flag, a response fills at most one line.
constexpr uint64_t flagged_bytes_max = 64 - GNI_FMA_FLAGGED_RESPONSE_SIZE;

[[gnu::cold, gnu::noinline]] gni_return_t reject_type(const char* call, uint32_t type) {
  const bool is_rdma = type == GNI_POST_RDMA_PUT || type == GNI_POST_RDMA_GET;
  const char* cure = is_rdma ? "GNI_POST_RDMA_PUT and GNI_POST_RDMA_GET are for GNI_PostRdma"
                     : type == GNI_POST_CQWRITE ? "GNI_POST_CQWRITE is for GNI_PostCqWrite"
                                                : "FMA, AMO and CE posts are for GNI_PostFma";
  return reject(call, GNI_RC_INVALID_PARAM, "it takes no post of type %u; %s", type, cure);
}

template <Action Kind>
[[gnu::always_inline]] inline gni_return_t translate(const PostContext& context,
                                                     const gni_post_descriptor_t& descriptor,
                                                     Transaction& transaction) {
  if constexpr (Kind == Action::put) return translate_put(context, descriptor, transaction);
  if constexpr (Kind == Action::get) return translate_get(context, descriptor, transaction);
  if constexpr (Kind == Action::amo) return translate_amo(context, descriptor, transaction);
}

gni_return_t add_pieces(PostContext& context, const gni_post_descriptor_t& descriptor,
                        Transaction& transaction) {
  const auto* pieces = static_cast<const gnisim_pieces_t*>(descriptor.next_descr);
  if (pieces == nullptr || pieces->count == 0 || pieces->count > pieces_max || descriptor.length == 0 ||
      descriptor.length > piece_bytes_max) {
    return reject(context.call, GNI_RC_INVALID_PARAM, "a post has 1 to %u pieces of 1 to %u bytes",
                  pieces_max, piece_bytes_max);
  }
  transaction.pieces = static_cast<uint16_t>(pieces->count);
  transaction.first = pieces->local_stride;
  transaction.second = pieces->remote_stride;
  if (pieces->remote_offsets != nullptr) transaction.flags |= Transaction::indexed;
  context.local_span = span_of_pieces(pieces->count, descriptor.length, pieces->local_stride, nullptr);
  context.remote_span =
      span_of_pieces(pieces->count, descriptor.length, pieces->remote_stride, pieces->remote_offsets);
  return GNI_RC_SUCCESS;
}

gni_return_t add_sync_flag(const PostContext& context, const gni_post_descriptor_t& descriptor,
                           Transaction& transaction) {
  if (descriptor.sync_flag_addr % sizeof(uint64_t) != 0)
    return reject_misuse(Misuse::alignment, context.call, GNI_RC_ALIGNMENT_ERROR,
                         "the sync flag at %#" PRIx64 " is not 8-byte aligned", descriptor.sync_flag_addr);
  transaction.flags |= Transaction::sync_flag;
  transaction.second = descriptor.sync_flag_value;
  return locate(context, "sync flag's", descriptor.remote_mem_hndl, descriptor.sync_flag_addr,
                sizeof(uint64_t), transaction.remote_region, transaction.first);
}

gni_return_t add_response_flag(const PostContext& context, const gni_post_descriptor_t& descriptor,
                               Transaction& transaction) {
  if (descriptor.length > flagged_bytes_max || !transaction.writes_local() ||
      transaction.local_region == whole_process) {
    return reject(context.call, GNI_RC_INVALID_PARAM,
                  "a flagged post fetches 1 to %" PRIu64 " bytes into registered memory", flagged_bytes_max);
  }
  transaction.flags |= Transaction::response_flag;
  return locate_local(context, descriptor, descriptor.length + GNI_FMA_FLAGGED_RESPONSE_SIZE, transaction);
}

template <Action Kind>
gni_return_t post_fma(const char* call, gni_ep& endpoint, gni_post_descriptor_t& descriptor, bool flagged) {
  PostContext context{call, endpoint, Unit::fma, descriptor.cq_mode, descriptor.dlvr_mode};
  Transaction transaction = begin_transaction(context, endpoint, Kind);
  gni_return_t result = GNI_RC_SUCCESS;
  if (context.has(GNISIM_CQMODE_PIECES)) {
    if (Kind == Action::amo || flagged)
      return reject(call, GNI_RC_INVALID_PARAM, "only a plain PUT or GET can have pieces");
    result = add_pieces(context, descriptor, transaction);
  }
  if (result == GNI_RC_SUCCESS) result = translate<Kind>(context, descriptor, transaction);
  if (result == GNI_RC_SUCCESS && flagged)
    result = (Kind == Action::put ? add_sync_flag : add_response_flag)(context, descriptor, transaction);
  if (result != GNI_RC_SUCCESS) return result;
  const uint64_t* offsets = transaction.has(Transaction::indexed)
                                ? static_cast<const gnisim_pieces_t*>(descriptor.next_descr)->remote_offsets
                                : nullptr;
  return launch(call, endpoint, endpoint.cq, descriptor, {&transaction, 1}, offsets);
}

[[gnu::noinline]] gni_return_t post_any_fma(const char* call, gni_ep& endpoint,
                                            gni_post_descriptor_t& descriptor) {
  const uint32_t type = type_of(descriptor);
  switch (type) {
    case GNI_POST_FMA_PUT:
    case GNI_POST_FMA_PUT_W_SYNCFLAG:
      return post_fma<Action::put>(call, endpoint, descriptor, type != GNI_POST_FMA_PUT);
    case GNI_POST_FMA_GET:
    case GNI_POST_FMA_GET_W_FLAG:
      return post_fma<Action::get>(call, endpoint, descriptor, type != GNI_POST_FMA_GET);
    case GNI_POST_AMO:
    case GNI_POST_AMO_W_FLAG: return post_fma<Action::amo>(call, endpoint, descriptor, type != GNI_POST_AMO);
    case GNI_POST_CE: return post_reduction(call, endpoint, descriptor);
    default: return reject_type(call, type);
  }
}

[[gnu::noinline]] gni_return_t post_any_rdma(const char* call, gni_ep& endpoint,
                                             gni_post_descriptor_t& descriptor) {
  const uint32_t type = type_of(descriptor);
  if (type != GNI_POST_RDMA_PUT && type != GNI_POST_RDMA_GET) return reject_type(call, type);
  const bool is_put = type == GNI_POST_RDMA_PUT;
  const PostContext context{call, endpoint, Unit::bte, descriptor.cq_mode, descriptor.dlvr_mode};
  Transaction transaction = begin_transaction(context, endpoint, is_put ? Action::put : Action::get);
  gni_return_t result = is_put ? translate_put(context, descriptor, transaction)
                               : translate_get(context, descriptor, transaction);
  if (result == GNI_RC_SUCCESS && is_put)
    result = locate_local(context, descriptor, descriptor.length, transaction);
  if (result != GNI_RC_SUCCESS) return result;
  if (!is_put && handle_of(descriptor.local_mem_hndl).has(MemoryHandle::read_only)) {
    return reject_misuse(Misuse::permission, call, GNI_RC_PERMISSION_ERROR,
                         "a GET cannot write to %#" PRIx64 ", which is registered read-only",
                         descriptor.local_addr);
  }
  if ((descriptor.rdma_mode & GNI_RDMAMODE_FENCE) != 0) transaction.flags |= Transaction::fence;
  return launch(call, endpoint, descriptor.src_cq_hndl != nullptr ? descriptor.src_cq_hndl : endpoint.cq,
                descriptor, {&transaction, 1});
}

constexpr uint16_t plain_mode = GNISIM_CQMODE_NOW | GNISIM_CQMODE_ANY_ALIGNMENT;

bool is_plain(const gni_post_descriptor_t& descriptor) {
  return (descriptor.cq_mode & ~GNISIM_CQMODE_LATE_FENCE) == plain_mode;
}

// The path of a plain post that is to complete at once: a copy of the engine of its own, cut down to one
// action. A streamed word has one more, in which the checks of its length fold away.
template <Unit Engine, Action Kind, bool IsStreamedWord = false>
[[gnu::always_inline]] inline gni_return_t post_now(gni_ep& endpoint, gni_post_descriptor_t& descriptor) {
  const char* call = Engine == Unit::fma ? "GNI_PostFma" : "GNI_PostRdma";
  const auto post_any = Engine == Unit::fma ? post_any_fma : post_any_rdma;
  if ((Engine == Unit::bte || Kind != Action::put) && !is_whole_process(descriptor.local_mem_hndl))
    return post_any(call, endpoint, descriptor);
  const PostContext context{call, endpoint, Engine, plain_mode,
                            static_cast<uint16_t>(descriptor.dlvr_mode & ~GNI_DLVMODE_ORDERED_TAIL)};
  Transaction transaction = begin_transaction(context, endpoint, Kind);
  gni_return_t result = translate<Kind>(context, descriptor, transaction);
  if (Engine == Unit::bte && Kind == Action::put && result == GNI_RC_SUCCESS)
    result = locate_local(context, descriptor, descriptor.length, transaction);
  if (result != GNI_RC_SUCCESS) return result;
  // As it is already, but the compiler cannot tell.
  transaction.local_region = whole_process;
  if (IsStreamedWord) transaction.length = sizeof(uint64_t);
  const auto fence = IsStreamedWord || (descriptor.cq_mode & GNISIM_CQMODE_LATE_FENCE) != 0
                         ? port::Fence::by_caller
                         : port::Fence::now;
  const port::Driven driven = endpoint.nic->port->drive<port::Effort::lean>(transaction, nullptr, fence);
  if (driven == port::Driven::done) [[likely]]
    return GNI_RC_SUCCESS;
  return driven == port::Driven::for_daemon ? GNI_RC_NOT_DONE : post_any(call, endpoint, descriptor);
}

[[gnu::always_inline]] inline bool is_streamed_word(const gni_post_descriptor_t& descriptor) {
  return descriptor.cq_mode == (plain_mode | GNISIM_CQMODE_LATE_FENCE) &&
         type_of(descriptor) == GNI_POST_FMA_PUT && descriptor.length == sizeof(uint64_t);
}

[[gnu::always_inline]] inline bool is_fetch_add(const gni_post_descriptor_t& descriptor) {
  uint32_t command = 0;
  std::memcpy(&command, &descriptor.amo_cmd, sizeof command);
  return command == GNI_FMA_ATOMIC_FADD && descriptor.length == sizeof(uint64_t);
}

}  // namespace

[[gnu::flatten]] gni_return_t GNI_PostFma(gni_ep_handle_t ep_hndl, gni_post_descriptor_t* post_descr) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, post_descr));
  if (!can_post(ep_hndl)) return reject_endpoint(__func__, ep_hndl);
  if (post_descr == nullptr) return reject_null(__func__, "post_descr");
  if (is_streamed_word(*post_descr)) return post_now<Unit::fma, Action::put, true>(*ep_hndl, *post_descr);
  if (is_plain(*post_descr)) [[likely]] {
    const uint32_t type = type_of(*post_descr);
    // The commonest AMO gets a copy too, in which the checks of its command fold away.
    if (type == GNI_POST_AMO && is_fetch_add(*post_descr))
      return post_now<Unit::fma, Action::amo>(*ep_hndl, *post_descr);
    if (type == GNI_POST_FMA_PUT) return post_now<Unit::fma, Action::put>(*ep_hndl, *post_descr);
    if (type == GNI_POST_FMA_GET) return post_now<Unit::fma, Action::get>(*ep_hndl, *post_descr);
    if (type == GNI_POST_AMO) return post_now<Unit::fma, Action::amo>(*ep_hndl, *post_descr);
  }
  return post_any_fma(__func__, *ep_hndl, *post_descr);
}

[[gnu::flatten]] gni_return_t GNI_PostRdma(gni_ep_handle_t ep_hndl, gni_post_descriptor_t* post_descr) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, post_descr));
  if (!can_post(ep_hndl)) return reject_endpoint(__func__, ep_hndl);
  GNISIM_REQUIRE(post_descr);
  if (is_plain(*post_descr) && (post_descr->rdma_mode & GNI_RDMAMODE_FENCE) == 0) {
    const uint32_t type = type_of(*post_descr);
    if (type == GNI_POST_RDMA_PUT) return post_now<Unit::bte, Action::put>(*ep_hndl, *post_descr);
    if (type == GNI_POST_RDMA_GET) return post_now<Unit::bte, Action::get>(*ep_hndl, *post_descr);
  }
  return post_any_rdma(__func__, *ep_hndl, *post_descr);
}

gni_return_t GNI_PostCqWrite(gni_ep_handle_t ep_hndl, gni_post_descriptor_t* post_descr) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, uint64_t{0}));
  if (!can_post(ep_hndl)) return reject_endpoint(__func__, ep_hndl);
  GNISIM_REQUIRE(post_descr);
  if (type_of(*post_descr) != GNI_POST_CQWRITE) return reject_type(__func__, type_of(*post_descr));
  const PostContext context{__func__, *ep_hndl, Unit::fma, post_descr->cq_mode, post_descr->dlvr_mode};
  Transaction transaction = begin_transaction(context, *ep_hndl, Action::cq_write);
  const gni_return_t result = translate_cq_write(context, *post_descr, transaction);
  return result != GNI_RC_SUCCESS ? result
                                  : launch(__func__, *ep_hndl, ep_hndl->cq, *post_descr, {&transaction, 1});
}
