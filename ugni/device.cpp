// What the node has: its one NIC, the versions, and the calls that only an administrator may make.
#include <cstdio>

#include "ugni/domain.hpp"
#include "ugni/handles.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

gni_return_t reject_privileged(const char* call) {
  return reject(call, GNI_RC_PERMISSION_ERROR, "only the system's administrator may do this");
}

}  // namespace

gni_return_t GNI_GetVersion(uint32_t* version) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(version);
  *version = GNI_VERSION;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetVersionInformation(gni_version_info_t* version_info) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(version_info);
  *version_info = {GNI_VERSION, 0, "gnisim " GNISIM_VERSION, GNI_VERSION, 0, "gnisim " GNISIM_VERSION};
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetCapabilities(gni_revision_info_t* revision_info) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(revision_info);
  return guarded(__func__, [&] {
    *revision_info = {0,
                      static_cast<int>(raw(Port::open().address())),
                      GNI_MAJOR_REV,
                      GNI_MINOR_REV,
                      GNI_CODE_REV,
                      GNI_MAJOR_REV,
                      GNI_MINOR_REV,
                      GNI_CODE_REV,
                      0,
                      {},
                      {}};
  });
}

gni_return_t GNI_ValidateCapabilities(gni_revision_info_t first_revision_info,
                                      gni_revision_info_t second_revision_info) {
  GNISIM_MAY_REFUSE();
  for (size_t word = 0; word < GNI_MAX_CAPABILITY_WORDS; ++word) {
    if (((first_revision_info.requirement[word] & ~second_revision_info.capabilities[word]) |
         (second_revision_info.requirement[word] & ~first_revision_info.capabilities[word])) != 0) {
      return reject(__func__, GNI_RC_ERROR_RESOURCE,
                    "one side requires a capability, in word %zu, that the other lacks", word);
    }
  }
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetNumLocalDevices(int* num_devices) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(num_devices);
  *num_devices = 1;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetLocalDeviceIds(int len, int* device_ids) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(device_ids);
  if (len < 1) return reject(__func__, GNI_RC_INVALID_PARAM, "len is %d, and there is one device", len);
  *device_ids = only_device;
  return GNI_RC_SUCCESS;
}

GNISIM_ALSO_CALLED_WITHIN gni_return_t GNI_GetDeviceType(gni_nic_device_t* dev_type) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(dev_type);
  return guarded(__func__, [&] {
    *dev_type = Port::open().chip() == Chip::aries ? GNI_DEVICE_ARIES : GNI_DEVICE_GEMINI;
  });
}

GNISIM_ALSO_CALLED_WITHIN gni_return_t GNI_GetPtag(uint32_t device_id, uint32_t cookie, uint8_t* ptag) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(ptag);
  const char* call = __func__;
  if (device_id != only_device) return reject_device(call, GNI_RC_NO_MATCH, device_id);
  return guarded(call, [&] {
    for (uint32_t which = 0; which < credentials_per_job; ++which) {
      if (const Credential own = credential_of(Port::open().job().credential_set, which);
          own.cookie == cookie) {
        *ptag = own.ptag;
        return GNI_RC_SUCCESS;
      }
    }
    return reject(call, GNI_RC_NO_MATCH,
                  "the cookie %u is not one of this job's, which are in PMI_GNI_COOKIE", cookie);
  });
}

// Jobs use NIC addresses directly, without a node translation table.
gni_return_t GNI_GetNttGran(uint32_t device_id, uint32_t* ntt_gran) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(ntt_gran);
  if (device_id != only_device) return reject_device(__func__, GNI_RC_INVALID_PARAM, device_id);
  *ntt_gran = 0;
  return GNI_RC_SUCCESS;
}

// Injection is never throttled, and nobody may change that.
gni_return_t GNI_GetBIConfig(uint32_t device_id, gni_bi_desc_t* desc) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(desc);
  if (device_id != only_device) return reject_device(__func__, GNI_RC_INVALID_PARAM, device_id);
  *desc = {GNI_BI_INJECT_BW_MAX,
           GNI_BI_INJECT_BW_MAX,
           GNI_BI_INJECT_BW_ORB_MAX,
           0,
           GNI_BI_INJECT_BW_MAX,
           GNI_BI_INJECT_BW_MAX,
           0,
           0};
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_BISyncWait(uint32_t device_id, uint32_t /*timeout*/) {
  GNISIM_MAY_REFUSE();
  return device_id == only_device ? GNI_RC_SUCCESS : reject_device(__func__, GNI_RC_INVALID_PARAM, device_id);
}

// NOLINTBEGIN(readability-named-parameter): privilege is checked before any argument
gni_return_t GNI_SetJobResInfo(uint32_t, uint8_t, gni_job_res_t, uint64_t) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_ConfigureNTT(int, gni_ntt_descriptor_t*, uint32_t*) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_ConfigureJob(uint32_t, uint64_t, uint8_t, uint32_t, gni_job_limits_t*) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_ConfigureJobFd(uint32_t, uint64_t, uint8_t, uint32_t, gni_job_limits_t*, int*) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_ConfigureNTTandJob(int, uint64_t, uint8_t, uint32_t, gni_job_limits_t*,
                                    gni_ntt_descriptor_t*, uint32_t*) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_SuspendJob(uint32_t, uint64_t, uint8_t, uint32_t, uint32_t) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_ResumeJob(uint32_t, uint64_t, uint8_t, uint32_t) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_SetBIConfig(uint32_t, uint16_t, uint16_t, uint16_t) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
gni_return_t GNI_SetDeviceOrbMMR(gni_nic_handle_t, gni_dev_orb_mmr_t, uint64_t, uint64_t*) {
  GNISIM_MAY_REFUSE();
  return reject_privileged(__func__);
}
// NOLINTEND(readability-named-parameter)
