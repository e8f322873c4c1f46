#include "attributes.hpp"

#include <algorithm>
#include <array>

#include "errors.hpp"

namespace gnisim::dmapp {
namespace {

// This table gives uGNI's delivery mode for each dmapp_routing_type_t.
constexpr std::array<uint8_t, 7> delivery_modes = {
    GNI_DLVMODE_IN_ORDER,  GNI_DLVMODE_NMIN_HASH, GNI_DLVMODE_PERFORMANCE, GNI_DLVMODE_MIN_HASH,
    GNI_DLVMODE_ADAPTIVE1, GNI_DLVMODE_ADAPTIVE2, GNI_DLVMODE_ADAPTIVE3};

dmapp_return_t check_routing(const char* call, const dmapp_rma_attrs_ext_t& requested) {
  if (requested.put_relaxed_ordering < delivery_modes.size() &&
      requested.get_relaxed_ordering < delivery_modes.size())
    return DMAPP_RC_SUCCESS;
  return reject(call, DMAPP_RC_INVALID_PARAM,
                "put_relaxed_ordering is %u and get_relaxed_ordering %u; each must be a DMAPP_ROUTING_ value",
                requested.put_relaxed_ordering, requested.get_relaxed_ordering);
}

Routing routing_of(const dmapp_rma_attrs_ext_t& attributes) {
  return {attributes.offload_threshold, attributes.put_relaxed_ordering, attributes.get_relaxed_ordering,
          delivery_modes[attributes.put_relaxed_ordering], delivery_modes[attributes.get_relaxed_ordering]};
}

}  // namespace

constinit thread_local Attributes::OwnRouting Attributes::own{};

dmapp_rma_attrs_ext_t Attributes::defaults() {
  return {DMAPP_DEF_OUTSTANDING_NB,
          DMAPP_OFFLOAD_THRESHOLD,
          DMAPP_ROUTING_DETERMINISTIC,
          DMAPP_ROUTING_ADAPTIVE,
          1,
          DMAPP_PI_ORDERING_STRICT,
          {},
          DMAPP_QUEUE_DEFAULT_DEPTH,
          DMAPP_QUEUE_DEFAULT_NELEMS,
          0};
}

dmapp_return_t Attributes::check(const char* call, dmapp_rma_attrs_ext_t& requested) {
  if (requested.max_outstanding_nb < DMAPP_MIN_OUTSTANDING_NB ||
      requested.max_outstanding_nb > DMAPP_MAX_OUTSTANDING_NB) {
    return reject(call, DMAPP_RC_INVALID_PARAM, "max_outstanding_nb is %u, not %d to %d",
                  requested.max_outstanding_nb, DMAPP_MIN_OUTSTANDING_NB, DMAPP_MAX_OUTSTANDING_NB);
  }
  if (requested.max_concurrency == 0)
    return reject(call, DMAPP_RC_INVALID_PARAM, "max_concurrency is 0, not 1 or more");
  if (requested.PI_ordering > DMAPP_PI_ORDERING_RELAXED)
    return reject(call, DMAPP_RC_INVALID_PARAM, "PI_ordering is %u, not a DMAPP_PI_ORDERING_ value",
                  requested.PI_ordering);
  if (requested.queue_depth == 0 || requested.queue_depth > queue_depth_max)
    requested.queue_depth = DMAPP_QUEUE_DEFAULT_DEPTH;
  if (requested.queue_nelems < 2 || requested.queue_nelems > DMAPP_QUEUE_MAX_NELEMS)
    requested.queue_nelems = DMAPP_QUEUE_DEFAULT_NELEMS;
  if (requested.queue_flags != DMAPP_QUEUE_ASYNC_PROGRESS) requested.queue_flags = 0;
  std::fill(std::begin(requested.unused), std::end(requested.unused), 0);
  return check_routing(call, requested);
}

Attributes::Attributes(const dmapp_rma_attrs_ext_t& granted)
    : shared_(routing_of(granted)), at_init_(granted) {
  own = {nullptr, {}, true};
}

dmapp_rma_attrs_ext_t Attributes::current() const {
  dmapp_rma_attrs_ext_t attributes = at_init_;
  attributes.offload_threshold = routing().offload_threshold;
  attributes.put_relaxed_ordering = routing().put_type;
  attributes.get_relaxed_ordering = routing().get_type;
  return attributes;
}

dmapp_return_t Attributes::change(const char* call, const dmapp_rma_attrs_ext_t& requested) {
  if (const dmapp_return_t result = check_routing(call, requested); result != DMAPP_RC_SUCCESS) return result;
  if (own.called_init) {
    shared_ = routing_of(requested);
  } else {
    own = {this, routing_of(requested), false};
  }
  return DMAPP_RC_SUCCESS;
}

dmapp_rma_attrs_ext_t extended(const dmapp_rma_attrs_t& plain) {
  dmapp_rma_attrs_ext_t attributes = Attributes::defaults();
  attributes.max_outstanding_nb = plain.max_outstanding_nb;
  attributes.offload_threshold = plain.offload_threshold;
  attributes.put_relaxed_ordering = plain.put_relaxed_ordering;
  attributes.get_relaxed_ordering = plain.get_relaxed_ordering;
  attributes.max_concurrency = plain.max_concurrency;
  return attributes;
}

dmapp_rma_attrs_t plain(const dmapp_rma_attrs_ext_t& extended) {
  return {extended.max_outstanding_nb, extended.offload_threshold, extended.put_relaxed_ordering,
          extended.get_relaxed_ordering, extended.max_concurrency};
}

}  // namespace gnisim::dmapp
