#include "ugni/endpoint.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

std::atomic<uint64_t> last_serial{0};

void unbind(gni_ep& endpoint) {
  if (endpoint.mailboxes) endpoint.mailboxes->reader.leave(*endpoint.nic->port);
  endpoint.mailboxes.reset();
  endpoint.bound = false;
}

}  // namespace

gni_return_t GNI_EpCreate(gni_nic_handle_t nic_hndl, gni_cq_handle_t src_cq_hndl, gni_ep_handle_t* ep_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(ep_hndl);
  if (src_cq_hndl != nullptr) GNISIM_REQUIRE_HANDLE(src_cq_hndl);
  return guarded(__func__, [&] {
    auto endpoint = Pool<gni_ep>::create();
    endpoint->nic = nic_hndl;
    endpoint->cq = src_cq_hndl;
    endpoint->cq_id = src_cq_hndl != nullptr ? src_cq_hndl->id : QueueId{};
    endpoint->serial = ++last_serial;
    *ep_hndl = nic_hndl->keep(std::move(endpoint));
    if (src_cq_hndl != nullptr) ++src_cq_hndl->endpoints;
  });
}

gni_return_t GNI_EpSetEventData(gni_ep_handle_t ep_hndl, uint32_t local_event, uint32_t remote_event) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  ep_hndl->has_event_data = true;
  ep_hndl->local_event = local_event;
  ep_hndl->remote_event = remote_event;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpBind(gni_ep_handle_t ep_hndl, uint32_t remote_addr, uint32_t remote_id) {
  GNISIM_MAY_REFUSE_AIMED({Pe{remote_id}, NicAddress{remote_addr}});
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  if (ep_hndl->mailboxes || !ep_hndl->is_idle())
    return reject(__func__, GNI_RC_INVALID_PARAM, "the endpoint is in use with node %u; unbind it first",
                  raw(ep_hndl->target));
  ep_hndl->bound = true;
  ep_hndl->target = NicAddress{remote_addr};
  ep_hndl->remote_id = remote_id;
  if (!ep_hndl->has_event_data) {
    ep_hndl->local_event = remote_id;
    ep_hndl->remote_event = ep_hndl->nic->instance;
  }
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpIdle(gni_ep_handle_t ep_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  return ep_hndl->is_idle() ? GNI_RC_SUCCESS : GNI_RC_NOT_DONE;
}

gni_return_t GNI_EpUnbind(gni_ep_handle_t ep_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  if (!ep_hndl->is_idle()) return GNI_RC_NOT_DONE;
  unbind(*ep_hndl);
  ep_hndl->has_event_data = false;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpDestroy(gni_ep_handle_t ep_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  return guarded(__func__, [&] {
    if (ep_hndl->datagram) ep_hndl->nic->port->ask(protocol::CancelDatagram{ep_hndl->datagram->ticket, true});
    unbind(*ep_hndl);
    if (is_live(ep_hndl->cq) && ep_hndl->cq->id == ep_hndl->cq_id) --ep_hndl->cq->endpoints;
    ep_hndl->nic->destroy(ep_hndl);
  });
}
