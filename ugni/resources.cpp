// Resource queries and statistics.
#include "ugni/domain.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

const char* gni_statistic_str[] = {"SMSG_BUFF_CREDITS_STALL",
                                   "SMSG_DLA_STALL",
                                   "SMSG_MBOX_CREDITS_STALL",
                                   "SMSG_REQ_STALL",
                                   "SMSG_RETRANS_COUNT",
                                   "SMSG_RETRANS_DLA_COUNT",
                                   "SMSG_RETRANS_STALL",
                                   "DLA_ALLOC_STATUS_STALL",
                                   "DLA_ALLOC_STATUS_TIMEOUT",
                                   "DLA_BLOCK_ORPHANED",
                                   "DLA_BLOCK_RETRANS_COUNT",
                                   "DLA_FREE_BLOCKS_STALL",
                                   "DLA_FREE_FMAD_BLOCKS_STALL",
                                   "DLA_HIGH_RETRANS_COUNT",
                                   "DLA_OVERFLOW_RESEND",
                                   "DLA_RETRANS_COUNT",
                                   "DLA_TOTAL_RETRANS_COUNT",
                                   "FLBTE_TXD_CORRUPT",
                                   "FLBTE_TXD_NONE",
                                   "FMA_LAUNCH_COUNT",
                                   "MR_MULTI_PAGESIZE"};
static_assert(std::size(gni_statistic_str) == GNI_NUM_STATS);

namespace {

// A Kind is a resource that a query can name, with the chips that have it and the simulator's resource that
// limits it, if any does.
struct Kind {
  const char* name;
  std::optional<Chip> only_on;
  std::optional<Resource> resource;
};

constexpr std::array<Kind, GNI_DEV_RES_LAST> device_kinds = {{
    {},
    {"MDD", {}, Resource::mdd},
    {"MRT", Chip::gemini, {}},
    {"CQ", {}, Resource::cq},
    {"FMA", {}, Resource::fma},
    {"CE", Chip::aries, Resource::ce},
    {"DLA", Chip::aries, Resource::dla},
    {"TCR", Chip::aries, {}},
    {"DVA", Chip::aries, {}},
    {"VMDH", {}, {}},
}};

constexpr std::array<Kind, GNI_JOB_RES_LAST> job_kinds = {{
    {},
    {"MDD", {}, Resource::mdd},
    {"MRT", Chip::gemini, {}},
    {"IOMMU", Chip::aries, Resource::registered},
    {"GART", Chip::gemini, Resource::registered},
    {"CQ", {}, Resource::cq},
    {"FMA", {}, Resource::fma},
    {"RDMA", {}, {}},
    {"CE", Chip::aries, Resource::ce},
    {"DLA", Chip::aries, Resource::dla},
    {"SFMA", {}, {}},
    {"DIRECT", {}, {}},
    {"PCI_IOMMU", {}, {}},
    {"NONVMDH", {}, Resource::mdd},
}};

// Gives null for the FIRST and LAST markers of the enum, and for values beyond them.
const Kind* find(std::span<const Kind> kinds, uint32_t value) {
  return value != 0 && value < kinds.size() ? &kinds[value] : nullptr;
}

bool exists_here(const Kind* kind) {
  gni_nic_device_t device = GNI_DEVICE_LAST;
  return kind != nullptr && GNI_GetDeviceType(&device) == GNI_RC_SUCCESS &&
         kind->only_on.value_or(Port::if_open()->chip()) == Port::if_open()->chip();
}

const char* name_of(const Kind* kind) { return kind != nullptr ? kind->name : "INVALID"; }

// A resource that the simulator does not limit is reported with the greatest limit.
gni_return_t query(const char* call, uint32_t device, const Kind* kind, gni_job_res_desc_t& use) {
  if (device != only_device) return reject_device(call, GNI_RC_INVALID_PARAM, device);
  if (kind == nullptr) return reject(call, GNI_RC_INVALID_PARAM, "there is no such resource");
  if (!exists_here(kind)) return reject(call, GNI_RC_ERROR_RESOURCE, "this chip has no %s", kind->name);
  return guarded(call, [&] {
    const auto node = Port::open().ask(protocol::AskResources{});
    use = kind->resource
              ? gni_job_res_desc_t{node.used[raw(*kind->resource)], node.limits[raw(*kind->resource)]}
              : gni_job_res_desc_t{0, unlimited};
  });
}

// Gives the statistic's counter, or null for an event that never happens in the simulator.
std::atomic<uint32_t>* counter_for(gni_nic& nic, gni_statistic_t statistic) {
  switch (statistic) {
    case GNI_STAT_SMSG_BUFF_CREDITS_STALL: return &nic.statistics.buffer_stalls;
    case GNI_STAT_SMSG_MBOX_CREDITS_STALL: return &nic.statistics.credit_stalls;
    case GNI_STAT_SMSG_REQ_STALL: return &nic.statistics.request_stalls;
    case GNI_STAT_FMA_LAUNCH_COUNT: return &nic.statistics.fma_launches;
    default: return nullptr;
  }
}

gni_return_t read_statistic(const char* call, gni_nic& nic, gni_statistic_t statistic, bool reset,
                            uint32_t& value) {
  const uint32_t count = nic.port->chip() == Chip::aries ? GNI_NUM_STATS : GNI_STAT_SMSG_RETRANS_STALL + 2;
  if (statistic >= count)
    return reject(call, GNI_RC_INVALID_PARAM, "this chip has no statistic %d", statistic);
  return guarded(call, [&] {
    value = 0;
    if (statistic == GNI_STAT_SMSG_RETRANS_COUNT) {
      const uint64_t total = nic.port->ask(protocol::AskRetransmits{nic.domain}).count;
      value = static_cast<uint32_t>(total - nic.statistics.retransmits_base);
      if (reset) nic.statistics.retransmits_base = total;
    } else if (auto* counter = counter_for(nic, statistic)) {
      value = reset ? counter->exchange(0) : counter->load();
    }
  });
}

}  // namespace

uint32_t gni_dev_res_valid(gni_dev_res_t resource) {
  return exists_here(find(device_kinds, resource)) ? 1 : 0;
}
uint32_t gni_job_res_valid(gni_job_res_t resource) { return exists_here(find(job_kinds, resource)) ? 1 : 0; }
uint32_t gni_dev_orb_mmr_valid(gni_dev_orb_mmr_t mmr) { return mmr == GNI_DEV_ORB_MMR_MAX_PID_CNT ? 1 : 0; }
const char* gni_dev_res_to_str(gni_dev_res_t resource) { return name_of(find(device_kinds, resource)); }
const char* gni_job_res_to_str(gni_job_res_t resource) { return name_of(find(job_kinds, resource)); }
const char* gni_dev_orb_mmr_to_str(gni_dev_orb_mmr_t mmr) {
  return gni_dev_orb_mmr_valid(mmr) != 0 ? "MAX_PID_CNT" : "INVALID";
}

gni_return_t GNI_GetDevResInfo(uint32_t device_id, gni_dev_res_t res_type, gni_dev_res_desc_t* res_desc) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(res_desc);
  const Kind* kind = find(device_kinds, res_type);
  gni_job_res_desc_t use{};
  const gni_return_t result = query(__func__, device_id, kind, use);
  if (result != GNI_RC_SUCCESS) return result;
  const uint64_t total =
      kind->resource ? device_totals(Port::if_open()->chip())[raw(*kind->resource)] : unlimited;
  *res_desc = {use.limit - use.used, total - use.limit, use.used, total};
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetJobResInfo(uint32_t device_id, uint8_t ptag, gni_job_res_t res_type,
                               gni_job_res_desc_t* res_desc) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(res_desc);
  gni_job_res_desc_t use{};
  const gni_return_t result = query(__func__, device_id, find(job_kinds, res_type), use);
  if (result != GNI_RC_SUCCESS) return result;
  const uint32_t set = Port::if_open()->job().credential_set;
  if (ptag != credential_of(set, 0).ptag && ptag != credential_of(set, 1).ptag &&
      ptag != GNI_FIND_ALLOC_PTAG) {
    return reject(__func__, GNI_RC_INVALID_PARAM,
                  "ptag %u is not one of this job's, which are in PMI_GNI_PTAG", ptag);
  }
  *res_desc = use;
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetNicStat(gni_nic_handle_t nic_hndl, gni_statistic_t stat, uint32_t* value) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(value);
  return read_statistic(__func__, *nic_hndl, stat, false, *value);
}

gni_return_t GNI_ResetNicStat(gni_nic_handle_t nic_hndl, gni_statistic_t stat) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  uint32_t value = 0;
  return read_statistic(__func__, *nic_hndl, stat, true, value);
}
