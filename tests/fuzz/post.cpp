// Post descriptors as a program gives them to libugni, in a real job of one PE. Each must be refused or
// complete, and touch nothing outside the registered memory.
#include <gnisim.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "tests/fuzz/input.hpp"

using fuzz::require;

namespace {

constexpr size_t region_bytes = 16384;
constexpr uint8_t untouched = 0xA5;

struct Job {
  struct Region {
    uint8_t* start;
    gni_mem_handle_t handle;
  };

  Job() {
    gni_cdm_handle_t domain = nullptr;
    uint32_t node = 0;
    require(GNI_CdmCreate(0, std::strtoul(getenv("PMI_GNI_PTAG"), nullptr, 10),
                          std::strtoul(getenv("PMI_GNI_COOKIE"), nullptr, 10), GNI_CDM_MODE_ERR_NO_KILL,
                          &domain) == GNI_RC_SUCCESS);
    require(GNI_CdmAttach(domain, 0, &node, &nic) == GNI_RC_SUCCESS);
    for (gni_cq_handle_t* queue : {&completions, &arrivals})
      require(GNI_CqCreate(nic, 16, 0, GNI_CQ_BLOCKING, nullptr, nullptr, queue) == GNI_RC_SUCCESS);
    require(GNI_EpCreate(nic, completions, &endpoint) == GNI_RC_SUCCESS &&
            GNI_EpBind(endpoint, node, 0) == GNI_RC_SUCCESS);
    void* mappable = nullptr;
    require(gnisim_mem_map(nullptr, 3 * region_bytes, &mappable) == GNI_RC_SUCCESS);
    regions = {add_region(mappable), add_region(std::aligned_alloc(region_bytes, 3 * region_bytes))};
    require(gnisim_fault_add("delay 1ns size=16-") > 0);
  }

  // In the middle third of the memory.
  Region add_region(void* memory) const {
    Region region{static_cast<uint8_t*>(memory) + region_bytes, {}};
    std::fill_n(region.start - region_bytes, 3 * region_bytes, untouched);
    require(GNI_MemRegister(nic, reinterpret_cast<uint64_t>(region.start), region_bytes, arrivals, 0, -1,
                            &region.handle) == GNI_RC_SUCCESS);
    return region;
  }

  gni_nic_handle_t nic = nullptr;
  gni_cq_handle_t completions = nullptr;
  gni_cq_handle_t arrivals = nullptr;
  gni_ep_handle_t endpoint = nullptr;
  std::array<Region, 2> regions{};
  // FMA reads any memory that it is given, so the source of a put must be there.
  std::vector<uint8_t> source = std::vector<uint8_t>(size_t{1} << 20);
  std::array<uint64_t, GNISIM_PIECES_MAX> offsets{};
};

void post(Job& job, fuzz::Input& input) {
  const auto variant = input.take<uint8_t>();
  const Job::Region& local = job.regions.at(variant % 2);
  const Job::Region& remote = job.regions.at(variant / 2 % 2);
  gni_post_descriptor_t descriptor{};
  descriptor.type = static_cast<gni_post_type_t>(GNI_POST_RDMA_PUT + variant / 4 % 10);
  descriptor.local_addr = reinterpret_cast<uint64_t>(local.start);
  descriptor.local_mem_hndl = local.handle;
  descriptor.remote_addr = reinterpret_cast<uint64_t>(remote.start);
  descriptor.remote_mem_hndl = remote.handle;
  descriptor.length = 8;
  input.spoil(descriptor);
  gnisim_pieces_t pieces{2, 16, 16, nullptr};
  input.spoil(pieces);
  input.spoil(job.offsets);
  pieces.local_stride %= 256;
  pieces.remote_offsets = pieces.remote_offsets != nullptr ? job.offsets.data() : nullptr;
  descriptor.next_descr = &pieces;
  descriptor.src_cq_hndl = nullptr;
  descriptor.cq_mode |= (descriptor.cq_mode & GNISIM_CQMODE_NOW) == 0 ? GNI_CQMODE_GLOBAL_EVENT : 0;
  uint32_t type = 0;
  std::memcpy(&type, &descriptor.type, sizeof type);
  if (type == GNI_POST_FMA_PUT || type == GNI_POST_FMA_PUT_W_SYNCFLAG)
    descriptor.local_addr = reinterpret_cast<uint64_t>(job.source.data());

  const auto call =
      type == GNI_POST_CQWRITE ? GNI_PostCqWrite : (type <= GNI_POST_RDMA_GET ? GNI_PostRdma : GNI_PostFma);
  gni_cq_entry_t entry = 0;
  if (call(job.endpoint, &descriptor) == GNI_RC_SUCCESS && (descriptor.cq_mode & GNISIM_CQMODE_NOW) == 0) {
    gni_post_descriptor_t* completed = nullptr;
    GNI_CqWaitEvent(job.completions, 30000, &entry);
    GNI_GetCompleted(job.completions, entry, &completed);
    require(completed == &descriptor);
  }
  while (GNI_CqGetEvent(job.arrivals, &entry) != GNI_RC_NOT_DONE) continue;
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Job& job = *new Job;
  static const std::vector<uint8_t> clean(region_bytes, untouched);
  fuzz::Input input(data, size);
  job.offsets = {};
  for (int count = 0; count < 8 && !input.rest.empty(); ++count) post(job, input);
  for (const Job::Region& region : job.regions)
    require(std::equal(clean.begin(), clean.end(), region.start - region_bytes) &&
            std::equal(clean.begin(), clean.end(), region.start + region_bytes));
  return 0;
}
