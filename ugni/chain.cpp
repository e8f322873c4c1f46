// Chained posts. Every link is checked before any is posted.
#include <vector>

#include "ugni/transfer.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

// This limit also ends the walk along a chain that loops.
constexpr size_t links_max = size_t{1} << 20;

template <class Link, class Translate>
gni_return_t post_chain(const char* call, gni_ep& head, gni_post_descriptor_t& descriptor, Action action,
                        Translate translate) {
  if ((descriptor.dlvr_mode & GNI_DLVMODE_ORDERED_TAIL) != 0)
    return reject(call, GNI_RC_INVALID_PARAM, "a chain cannot have GNI_DLVMODE_ORDERED_TAIL");
  const PostContext context{call, head, Unit::fma, descriptor.cq_mode, descriptor.dlvr_mode};
  const bool is_shared = head.nic->port->chip() == Chip::aries && head.nic->has_mode(GNI_CDM_MODE_FMA_SHARED);
  const uint64_t bytes_max = is_shared ? shared_fma_chain_bytes_max : fma_bytes_max;
  return guarded(call, [&] {
    std::vector<Transaction> transactions;
    uint64_t bytes = 0;
    const auto add = [&](const gni_ep& endpoint, const auto& link) {
      Transaction& transaction = transactions.emplace_back(begin_transaction(context, endpoint, action));
      const gni_return_t result = translate(context, link, transaction);
      bytes += transaction.length;
      if (result != GNI_RC_SUCCESS || (bytes <= bytes_max && transactions.size() <= links_max)) return result;
      return reject(call, GNI_RC_SIZE_ERROR, "a chain holds at most %" PRIu64 " bytes in %zu links",
                    bytes_max, links_max);
    };
    gni_return_t result = add(head, descriptor);
    for (const auto* link = static_cast<const Link*>(descriptor.next_descr);
         link != nullptr && result == GNI_RC_SUCCESS; link = static_cast<const Link*>(link->next_descr)) {
      result = can_post(link->ep_hndl) ? add(*link->ep_hndl, *link) : reject_endpoint(call, link->ep_hndl);
    }
    return result != GNI_RC_SUCCESS ? result : launch(call, head, head.cq, descriptor, transactions);
  });
}

}  // namespace

gni_return_t GNI_CtPostFma(gni_ep_handle_t ep_hndl, gni_post_descriptor_t* post_descr) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, post_descr));
  if (!can_post(ep_hndl)) return reject_endpoint(__func__, ep_hndl);
  GNISIM_REQUIRE(post_descr);
  switch (type_of(*post_descr)) {
    case GNI_POST_FMA_PUT:
      return post_chain<gni_ct_put_post_descriptor_t>(__func__, *ep_hndl, *post_descr, Action::put,
                                                      [](auto&&... all) { return translate_put(all...); });
    case GNI_POST_FMA_GET:
      return post_chain<gni_ct_get_post_descriptor_t>(__func__, *ep_hndl, *post_descr, Action::get,
                                                      [](auto&&... all) { return translate_get(all...); });
    case GNI_POST_AMO:
      return post_chain<gni_ct_amo_post_descriptor_t>(__func__, *ep_hndl, *post_descr, Action::amo,
                                                      [](auto&&... all) { return translate_amo(all...); });
    default:
      return reject(__func__, GNI_RC_INVALID_PARAM,
                    "a chain holds FMA PUTs, FMA GETs or AMOs, not posts of type %u", type_of(*post_descr));
  }
}

gni_return_t GNI_CtPostCqWrite(gni_ep_handle_t ep_hndl, gni_post_descriptor_t* post_descr) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, uint64_t{0}));
  if (!can_post(ep_hndl)) return reject_endpoint(__func__, ep_hndl);
  GNISIM_REQUIRE(post_descr);
  if (type_of(*post_descr) != GNI_POST_CQWRITE)
    return reject(__func__, GNI_RC_INVALID_PARAM, "it takes no post of type %u", type_of(*post_descr));
  return post_chain<gni_ct_cqw_post_descriptor_t>(__func__, *ep_hndl, *post_descr, Action::cq_write,
                                                  [](auto&&... all) { return translate_cq_write(all...); });
}
