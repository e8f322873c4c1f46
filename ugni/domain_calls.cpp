// The entry points of communication domains.
#include <sys/eventfd.h>

#include <set>

#include "nic_sim/host/system_error.hpp"
#include "ugni/completion_queue.hpp"
#include "ugni/domain.hpp"
#include "ugni/memory.hpp"
#include "ugni/pinned_pages.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

constexpr uint32_t any_device = ~uint32_t{0};

protocol::KillMode kill_mode_of(uint32_t modes) {
  if ((modes & GNI_CDM_MODE_ERR_NO_KILL) != 0) return protocol::KillMode::never;
  return (modes & GNI_CDM_MODE_ERR_ALL_KILL) != 0 ? protocol::KillMode::always : protocol::KillMode::critical;
}

// A Cray's default is PARTCOPY. Ours copies all, and --check tells of what a Cray's child would lack.
protocol::ForkMode fork_mode_of(uint32_t modes) {
  if ((modes & GNI_CDM_MODE_FORK_FULLCOPY) != 0) return protocol::ForkMode::full_copy;
  if ((modes & GNI_CDM_MODE_FORK_NOCOPY) != 0) return protocol::ForkMode::no_copy;
  return (modes & GNI_CDM_MODE_FORK_PARTCOPY) != 0 ? protocol::ForkMode::part_copy
                                                   : protocol::ForkMode::full_copy;
}

bool has_unfinished_posts(gni_nic& nic) {
  const std::lock_guard lock(nic.children_mutex);
  return std::any_of(nic.children.begin(), nic.children.end(), [](const auto& child) {
    const auto* queue = static_cast<const gni_cq*>(child.first);
    return is_live(queue) && !queue->requests.is_idle();
  });
}

struct Holds {
  std::mutex mutex;
  std::set<int> fds;
};

Holds& holds() {
  static auto* all = new Holds;
  return *all;
}

}  // namespace

gni_return_t GNI_CdmCreate(uint32_t inst_id, uint8_t ptag, uint32_t cookie, uint32_t modes,
                           gni_cdm_handle_t* cdm_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(cdm_hndl);
  if ((modes & GNI_CDM_MODE_PRIV_MASK) != 0)
    return reject(__func__, GNI_RC_INVALID_PARAM, "the modes %#x hold reserved bits", modes);
  return guarded(__func__, [&] {
    auto cdm = Pool<gni_cdm>::create();
    cdm->instance = inst_id;
    cdm->credential = {ptag, cookie};
    cdm->modes = modes;
    *cdm_hndl = cdm.release();
  });
}

gni_return_t GNI_CdmAttach(gni_cdm_handle_t cdm_hndl, uint32_t device_id, uint32_t* local_addr,
                           gni_nic_handle_t* nic_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cdm_hndl);
  GNISIM_REQUIRE(local_addr);
  GNISIM_REQUIRE(nic_hndl);
  if (device_id != only_device && device_id != any_device)
    return reject_device(__func__, GNI_RC_NO_MATCH, device_id);
  if (cdm_hndl->nic != nullptr)
    return reject(__func__, GNI_RC_INVALID_STATE, "the domain is attached to the node's only NIC already");
  return guarded(__func__, [&] {
    auto nic = Pool<gni_nic>::create();
    nic->port = &Port::open();
    nic->instance = cdm_hndl->instance;
    nic->modes = cdm_hndl->modes;
    const auto opened = nic->port->ask(
        protocol::OpenDomain{nic->instance, cdm_hndl->credential, nic->has_mode(GNI_CDM_MODE_FMA_SHARED),
                             kill_mode_of(nic->modes), fork_mode_of(nic->modes)});
    if (fork_mode_of(nic->modes) != protocol::ForkMode::full_copy) keep_pinned_pages_from_children();
    nic->domain = opened.id;
    nic->credential = opened.credential;
    *local_addr = raw(nic->port->address());
    *nic_hndl = cdm_hndl->nic = nic.release();
  });
}

gni_return_t GNI_CdmDestroy(gni_cdm_handle_t cdm_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cdm_hndl);
  return guarded(__func__, [&] {
    if (gni_nic* nic = cdm_hndl->nic) {
      // The child of a fork may destroy its copy of a domain, which must not close the parent's.
      if (nic->port == Port::if_open()) {
        nic->port->ask(protocol::CloseDomain{nic->domain, nic->port->current_site()});
        await_quiet_regions(*nic->port);
      }
      count_pinned(*nic, -nic->pinned_regions);
      for (const auto& [child, destroy] : nic->children) destroy(child);
      Pool<gni_nic>::destroy(nic);
    }
    Pool<gni_cdm>::destroy(cdm_hndl);
  });
}

gni_return_t GNI_CdmGetNicAddress(uint32_t device_id, uint32_t* address, uint32_t* cpu_id) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(address);
  GNISIM_REQUIRE(cpu_id);
  if (device_id != only_device) return reject_device(__func__, GNI_RC_NO_MATCH, device_id);
  return guarded(__func__, [&] {
    *address = raw(Port::open().address());
    *cpu_id = 0;
  });
}

// A job's credentials last as long as the job, so a hold has only to be checked and remembered.
gni_return_t GNI_CdmHold(uint8_t ptag, uint32_t cookie, int* nic_fd_ret) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(nic_fd_ret);
  uint8_t own = 0;
  if (GNI_GetPtag(only_device, cookie, &own) != GNI_RC_SUCCESS ||
      (ptag != own && ptag != GNI_FIND_ALLOC_PTAG)) {
    return reject(__func__, GNI_RC_PERMISSION_ERROR, "ptag %u and cookie %u are not a credential of this job",
                  ptag, cookie);
  }
  return guarded(__func__, [&] {
    UniqueFd fd(checked(eventfd(0, EFD_CLOEXEC), "cannot open a descriptor"));
    const std::lock_guard lock(holds().mutex);
    holds().fds.insert(fd.get());
    *nic_fd_ret = fd.release();
  });
}

gni_return_t GNI_CdmRelease(int nic_fd) {
  GNISIM_MAY_REFUSE();
  const char* call = __func__;
  return guarded(call, [&] {
    const std::lock_guard lock(holds().mutex);
    if (holds().fds.erase(nic_fd) == 0)
      return reject(call, GNI_RC_INVALID_PARAM, "%d is not a descriptor from GNI_CdmHold", nic_fd);
    close(nic_fd);
    return GNI_RC_SUCCESS;
  });
}

gni_return_t GNI_CdmCheckpoint(gni_cdm_handle_t cdm_handle) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cdm_handle);
  gni_nic* nic = cdm_handle->nic;
  if (nic == nullptr) return reject(__func__, GNI_RC_INVALID_STATE, "the domain is not attached");
  if (has_unfinished_posts(*nic)) return GNI_RC_NOT_DONE;
  return guarded(__func__, [&] {
    nic->port->ask(protocol::SuspendDomain{nic->domain, true});
    nic->checkpointed = true;
    await_quiet_regions(*nic->port);
  });
}

gni_return_t GNI_CdmResume(gni_cdm_handle_t cdm_handle) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cdm_handle);
  gni_nic* nic = cdm_handle->nic;
  if (nic == nullptr) return reject(__func__, GNI_RC_INVALID_STATE, "the domain is not attached");
  return guarded(__func__, [&] {
    nic->port->ask(protocol::SuspendDomain{nic->domain, false});
    nic->checkpointed = false;
  });
}
