#include "nic_sim/port/registration.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/domain.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

struct gni_err : Handle<Tag::err> {
  gni_nic* nic = nullptr;
  protocol::Subscribe terms;
  std::atomic<uint32_t> waiters{0};

  void subscribe(const protocol::Subscribe& changed) {
    nic->port->ask(changed);
    terms = changed;
  }

  bool fetch(gni_error_event_t& event) const {
    const auto fetched = nic->port->ask(protocol::FetchError{terms.id});
    if (!fetched) return false;
    event = {static_cast<uint16_t>(cq_entry::StatusCode::get(fetched->cq_entry)),
             fetched->category,
             fetched->ptag,
             fetched->serial,
             fetched->nanoseconds,
             {fetched->cq_entry, raw(fetched->target), 0, 0}};
    return true;
  }
};

namespace {

constexpr uint32_t default_capacity = 64;

std::atomic<uint64_t> last_subscription{0};

struct Waiter {
  explicit Waiter(gni_err& its_handle) : handle(its_handle) { ++handle.waiters; }
  Waiter(const Waiter&) = delete;
  ~Waiter() { --handle.waiters; }
  gni_err& handle;
};

}  // namespace

gni_return_t GNI_SubscribeErrors(gni_nic_handle_t nic_handle, uint32_t device_id, gni_error_mask_t mask,
                                 uint32_t EEQ_size, gni_err_handle_t* err_handle) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_handle);
  GNISIM_REQUIRE(err_handle);
  if (device_id != only_device) return reject_device(__func__, GNI_RC_NO_MATCH, device_id);
  return guarded(__func__, [&] {
    auto errors = Pool<gni_err>::create();
    errors->nic = nic_handle;
    const uint8_t ptag = credential_of(nic_handle->port->job().credential_set, nic_handle->credential).ptag;
    errors->subscribe({++last_subscription, mask, ptag, EEQ_size != 0 ? EEQ_size : default_capacity});
    *err_handle = nic_handle->keep(std::move(errors));
  });
}

gni_return_t GNI_ReleaseErrors(gni_err_handle_t err_handle) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(err_handle);
  if (err_handle->waiters != 0) return GNI_RC_NOT_DONE;
  return guarded(__func__, [&] {
    err_handle->subscribe({err_handle->terms.id});
    err_handle->nic->destroy(err_handle);
  });
}

gni_return_t GNI_GetErrorMask(gni_err_handle_t err_handle, gni_error_mask_t* mask) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(err_handle);
  GNISIM_REQUIRE(mask);
  *mask = err_handle->terms.mask;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_SetErrorMask(gni_err_handle_t err_handle, gni_error_mask_t mask_in,
                              gni_error_mask_t* mask_out) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(err_handle);
  return guarded(__func__, [&] {
    const protocol::Subscribe before = err_handle->terms;
    err_handle->subscribe({before.id, mask_in, before.ptag, before.capacity});
    if (mask_out != nullptr) *mask_out = before.mask;
  });
}

gni_return_t GNI_SetErrorPtag(gni_err_handle_t err_handle, uint8_t ptag) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(err_handle);
  const uint32_t set = err_handle->nic->port->job().credential_set;
  if (ptag != credential_of(set, 0).ptag && ptag != credential_of(set, 1).ptag)
    return reject(__func__, GNI_RC_PERMISSION_ERROR, "ptag %u is not this job's", ptag);
  const protocol::Subscribe before = err_handle->terms;
  return guarded(__func__, [&] { err_handle->subscribe({before.id, before.mask, ptag, before.capacity}); });
}

gni_return_t GNI_GetErrorEvent(gni_err_handle_t err_handle, gni_error_event_t* event) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(err_handle);
  GNISIM_REQUIRE(event);
  return guarded(__func__, [&] { return err_handle->fetch(*event) ? GNI_RC_SUCCESS : GNI_RC_NOT_DONE; });
}

gni_return_t GNI_WaitErrorEvents(gni_err_handle_t err_handle, gni_error_event_t* events, uint32_t events_size,
                                 uint32_t timeout, uint32_t* num_events) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(err_handle);
  GNISIM_REQUIRE(events);
  GNISIM_REQUIRE(num_events);
  const char* call = __func__;
  if (events_size == 0) return reject(call, GNI_RC_INVALID_PARAM, "events_size is 0");
  return guarded(call, [&] {
    if (port::page_access({address_of(events), uint64_t{events_size} * sizeof *events}) !=
        port::PageAccess::write) {
      return reject(call, GNI_RC_PERMISSION_ERROR, "the buffer at %p is not writable",
                    static_cast<void*>(events));
    }
    Port& port = *err_handle->nic->port;
    const Waiter waiter(*err_handle);
    // The timeout counts from the first event.
    auto deadline = never;
    for (*num_events = 0; *num_events < events_size;) {
      const uint32_t mail = port.page().mail.load();
      if (err_handle->fetch(events[*num_events])) {
        if (++*num_events == 1) deadline = port::deadline_after(timeout);
      } else if (!port::wait_for_mail(port, "an error event", mail, deadline)) {
        break;
      }
    }
    return GNI_RC_SUCCESS;
  });
}
