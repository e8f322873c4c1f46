// Aries' collective engine.
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/transfer.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

struct gni_ce : Handle<Tag::ce> {
  gni_nic* nic = nullptr;
  uint32_t id = 0;
};

namespace {

constexpr uint64_t result_alignment = 32;

bool on_gemini() { return Port::if_open() != nullptr && Port::if_open()->chip() == Chip::gemini; }

gni_return_t reject_gemini(const char* call) {
  return reject(call, GNI_RC_ILLEGAL_OP, "Gemini has no collective engine");
}

Rounding rounding_of(uint32_t modes) {
  if ((modes & GNI_CE_MODE_ROUND_UP) != 0) return Rounding::up;
  if ((modes & GNI_CE_MODE_ROUND_DOWN) != 0) return Rounding::down;
  return (modes & GNI_CE_MODE_ROUND_ZERO) != 0 ? Rounding::toward_zero : Rounding::nearest;
}

gni_return_t check_seated(const char* call, const gni_ep* endpoint) {
  if (!can_post(endpoint)) return reject_endpoint(call, endpoint);
  return endpoint->ce_membership ? GNI_RC_SUCCESS
                                 : reject(call, GNI_RC_INVALID_PARAM,
                                          "an endpoint has no place in the tree; call GNI_EpSetCeAttr first");
}

uint64_t control_of(gni_ce_result_t* result) {
  const uint64_t control = std::atomic_ref(result->control).load(std::memory_order_acquire);
  if (ce_control::Done::get(control) != 0)
    port::note(GNISIM_NOTE_ACQUIRE, port::name_for("reduction", ce_control::ReductionId::get(control)));
  return control;
}

}  // namespace

gni_return_t ugni::post_reduction(const char* call, gni_ep& endpoint, gni_post_descriptor_t& descriptor) {
  if (on_gemini()) return reject_gemini(call);
  if (const gni_return_t result = check_seated(call, &endpoint); result != GNI_RC_SUCCESS) return result;
  uint32_t command = 0;
  std::memcpy(&command, &descriptor.ce_cmd, sizeof command);
  if (!is_reduction_command(command))
    return reject(call, GNI_RC_ILLEGAL_OP, "there is no collective-engine command %#x", command);
  if (descriptor.local_addr % result_alignment != 0)
    return reject_misuse(Misuse::alignment, call, GNI_RC_ALIGNMENT_ERROR,
                         "the result at %#" PRIx64 " is not 32-byte aligned", descriptor.local_addr);

  const PostContext context{call, endpoint, Unit::fma, GNI_CQMODE_SILENT, GNI_DLVMODE_PERFORMANCE};
  Transaction transaction = begin_transaction(context, endpoint, Action::reduce);
  // A ce_mode has the two-operand bit, then the four exceptions, just as the command carries them.
  transaction.command = command | (descriptor.ce_mode & 0x1F) << 8;
  transaction.remote_region = static_cast<RegionSlot>(endpoint.ce_membership->channel);
  transaction.remote_offset = endpoint.ce_membership->child;
  transaction.length = sizeof(gni_ce_result_t);
  transaction.first = descriptor.first_operand;
  transaction.second = descriptor.second_operand;
  transaction.event = descriptor.ce_red_id;
  if (const gni_return_t result = locate_local(context, descriptor, transaction.length, transaction);
      result != GNI_RC_SUCCESS)
    return result;
  // The result's status is reset here, because programs reuse one result without clearing it.
  const std::atomic_ref control(
      reinterpret_cast<gni_ce_result_t*>(pointer_to(Address{descriptor.local_addr}))->control);
  const uint64_t previous = control.exchange(0);
  const uint64_t id = ce_control::ReductionId::get(ce_control::ReductionId::of(descriptor.ce_red_id));
  port::note(GNISIM_NOTE_RELEASE, port::name_for("reduction", id), 0, GNISIM_NOTE_COLLECTIVE);
  const gni_return_t result = launch(call, endpoint, endpoint.cq, descriptor, {&transaction, 1});
  if (result != GNI_RC_SUCCESS) control = previous;
  return result;
}

gni_return_t GNI_CeCreate(gni_nic_handle_t nic_hndl, gni_ce_handle_t* ce_hndl) {
  GNISIM_MAY_REFUSE();
  if (on_gemini()) return reject_gemini(__func__);
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(ce_hndl);
  return guarded(__func__, [&] {
    auto channel = Pool<gni_ce>::create();
    channel->nic = nic_hndl;
    channel->id =
        static_cast<uint32_t>(nic_hndl->port->ask(protocol::CreateCeChannel{nic_hndl->domain}).count);
    *ce_hndl = nic_hndl->keep(std::move(channel));
  });
}

gni_return_t GNI_CeGetId(gni_ce_handle_t ce_hndl, uint32_t* ce_id) {
  GNISIM_MAY_REFUSE();
  if (on_gemini()) return reject_gemini(__func__);
  GNISIM_REQUIRE_HANDLE(ce_hndl);
  GNISIM_REQUIRE(ce_id);
  *ce_id = ce_hndl->id;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpSetCeAttr(gni_ep_handle_t ep_hndl, uint32_t ce_id, uint32_t child_id,
                             gni_ce_child_t child_type) {
  GNISIM_MAY_REFUSE();
  if (on_gemini()) return reject_gemini(__func__);
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  if (child_id >= GNI_CE_MAX_CHILDREN || child_type > GNI_CE_CHILD_PE)
    return reject(__func__, GNI_RC_INVALID_PARAM, "there is no child %u of kind %d", child_id, child_type);
  ep_hndl->ce_membership = gni_ep::CeMembership{ce_id, child_id};
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_CeConfigure(gni_ce_handle_t ce_hndl, gni_ep_handle_t* child_eps, uint32_t num_child_eps,
                             gni_ep_handle_t parent_ep, gni_cq_handle_t cq_hndl, uint32_t modes) {
  GNISIM_MAY_REFUSE();
  if (on_gemini()) return reject_gemini(__func__);
  GNISIM_REQUIRE_HANDLE(ce_hndl);
  GNISIM_REQUIRE(child_eps);
  if (cq_hndl != nullptr) GNISIM_REQUIRE_HANDLE(cq_hndl);
  if (num_child_eps == 0 || num_child_eps > GNI_CE_MAX_CHILDREN)
    return reject(__func__, GNI_RC_INVALID_PARAM, "a channel has 1 to %d children, not %u",
                  GNI_CE_MAX_CHILDREN, num_child_eps);
  protocol::ConfigureCeChannel request{ce_hndl->id,
                                       num_child_eps,
                                       {},
                                       rounding_of(modes),
                                       cq_hndl != nullptr ? cq_hndl->open_to_remote_events() : QueueId{},
                                       (modes & GNI_CE_MODE_CQE_ONCOMP) != 0,
                                       (modes & GNI_CE_MODE_CQE_ONERR) != 0};
  for (const gni_ep* child : std::span(child_eps, num_child_eps)) {
    if (const gni_return_t result = check_seated(__func__, child); result != GNI_RC_SUCCESS) return result;
  }
  if (parent_ep != nullptr) {
    if (const gni_return_t result = check_seated(__func__, parent_ep); result != GNI_RC_SUCCESS)
      return result;
    request.parent = protocol::CeSeat{parent_ep->target, parent_ep->ce_membership->channel,
                                      parent_ep->ce_membership->child};
  }
  return guarded(__func__, [&] { ce_hndl->nic->port->ask(request); });
}

gni_return_t GNI_CeCheckResult(gni_ce_result_t* result, uint32_t /*length*/) {
  GNISIM_MAY_REFUSE();
  if (on_gemini()) return reject_gemini(__func__);
  GNISIM_REQUIRE(result);
  const uint64_t control = control_of(result);
  if (ce_control::Done::get(control) == 0) {
    if (Port* port = Port::if_open()) port::relax(*port, {"the result of the collective engine"}, true);
    return GNI_RC_NOT_DONE;
  }
  return ce_control::StatusCode::get(control) == 0 && ce_control::Exceptions::get(control) == 0
             ? GNI_RC_SUCCESS
             : GNI_RC_TRANSACTION_ERROR;
}

gni_return_t GNI_CeDestroy(gni_ce_handle_t ce_hndl) {
  GNISIM_MAY_REFUSE();
  if (on_gemini()) return reject_gemini(__func__);
  GNISIM_REQUIRE_HANDLE(ce_hndl);
  return guarded(__func__, [&] {
    ce_hndl->nic->port->ask(protocol::DestroyCeChannel{ce_hndl->id});
    ce_hndl->nic->destroy(ce_hndl);
  });
}

uint64_t gni_ce_res_get_status(gni_ce_result_t* result) {
  return ce_control::StatusCode::get(control_of(result));
}
uint64_t gni_ce_res_status_ok(gni_ce_result_t* result) { return gni_ce_res_get_status(result) == 0 ? 1 : 0; }
uint64_t gni_ce_res_get_fpe(gni_ce_result_t* result) {
  return ce_control::Exceptions::get(control_of(result));
}
uint64_t gni_ce_res_get_red_id(gni_ce_result_t* result) {
  return ce_control::ReductionId::get(control_of(result));
}
