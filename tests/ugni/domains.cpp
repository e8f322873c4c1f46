#include <pmi.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

gni_return_t attach(uint32_t instance, uint32_t ptag, uint32_t cookie, uint32_t modes = 0,
                    uint32_t device = 0) {
  gni_cdm_handle_t cdm = nullptr;
  gni_nic_handle_t nic = nullptr;
  uint32_t node = 0;
  OK(GNI_CdmCreate(instance, ptag, cookie, modes, &cdm));
  return GNI_CdmAttach(cdm, device, &node, &nic);
}

gni_job_res_desc_t use_of(gni_job_res_t resource) {
  gni_job_res_desc_t use{};
  OK(GNI_GetJobResInfo(0, listed("PMI_GNI_PTAG"), resource, &use));
  return use;
}

}  // namespace

JOB_TEST("a null, stale or wrong kind of handle is an invalid parameter", .pes = 1, .options = "--explain",
         .says = "GNI_CqDestroy: GNI_RC_INVALID_PARAM: cq_hndl (0x") {
  const Rig rig;
  gni_cq_entry_t entry = 0;
  CHECK_EQ(GNI_CqGetEvent(nullptr, &entry), GNI_RC_INVALID_PARAM);
  CHECK_EQ(GNI_CqGetEvent(reinterpret_cast<gni_cq_handle_t>(rig.ep), &entry), GNI_RC_INVALID_PARAM);
  CHECK_EQ(GNI_EpBind(reinterpret_cast<gni_ep_handle_t>(rig.nic), 0, 0), GNI_RC_INVALID_PARAM);
  CHECK_EQ(GNI_CqDestroy(rig.source), GNI_RC_ERROR_RESOURCE);
  OK(GNI_EpDestroy(rig.ep));
  OK(GNI_CqDestroy(rig.source));
  CHECK_EQ(GNI_CqDestroy(rig.source), GNI_RC_INVALID_PARAM);
  CHECK_EQ(std::string(gni_err_str[GNI_RC_ERROR_NOMEM]), "GNI_RC_ERROR_NOMEM");
}

JOB_TEST("an instance id is unique only per NIC and credential", .pes = 2) {
  const Domain first(0x8000'0000);
  const Domain other_credential(0x8000'0000, 0, 1);
  CHECK_EQ(attach(0x8000'0000, listed("PMI_GNI_PTAG"), listed("PMI_GNI_COOKIE")), GNI_RC_INVALID_STATE);
  uint32_t node = 0;
  gni_nic_handle_t nic = nullptr;
  CHECK_EQ(GNI_CdmAttach(first.cdm, 0, &node, &nic), GNI_RC_INVALID_STATE);
  OK(GNI_CdmDestroy(first.cdm));
  OK(attach(0x8000'0000, listed("PMI_GNI_PTAG"), listed("PMI_GNI_COOKIE")));
  barrier();
}

JOB_TEST("the variables, the queries and attach agree on credentials and address") {
  const uint32_t ptag = listed("PMI_GNI_PTAG");
  const uint32_t cookie = listed("PMI_GNI_COOKIE");
  const Domain domain(0);
  uint32_t node = 0;
  uint32_t cpu = 0;
  OK(GNI_CdmGetNicAddress(listed("PMI_GNI_DEV_ID"), &node, &cpu));
  CHECK(node == domain.node);
  CHECK(node == listed("PMI_GNI_LOC_ADDR"));
  CHECK(node != gather(node)[next_rank()]);
  uint8_t found = 0;
  OK(GNI_GetPtag(0, listed("PMI_GNI_COOKIE", 1), &found));
  CHECK_EQ(found, listed("PMI_GNI_PTAG", 1));
  CHECK_EQ(GNI_GetPtag(0, 7, &found), GNI_RC_NO_MATCH);
  CHECK_EQ(attach(1, ptag, cookie + 1), GNI_RC_PERMISSION_ERROR);
  CHECK_EQ(attach(1, ptag, cookie, 0, 1), GNI_RC_NO_MATCH);
  CHECK_EQ(attach(1, GNI_FIND_ALLOC_PTAG, cookie), on_aries() ? GNI_RC_SUCCESS : GNI_RC_PERMISSION_ERROR);
  int hold = -1;
  CHECK_EQ(GNI_CdmHold(ptag + 1, cookie, &hold), GNI_RC_PERMISSION_ERROR);
  OK(GNI_CdmHold(ptag, cookie, &hold));
  OK(GNI_CdmRelease(hold));
  CHECK_EQ(GNI_CdmRelease(hold), GNI_RC_INVALID_PARAM);
}

JOB_TEST("there is one device, of the header's revision, and no privilege", .pes = 1) {
  int count = 0;
  int id = -1;
  uint32_t version = 0;
  gni_version_info_t information{};
  gni_revision_info_t revision{};
  gni_bi_desc_t injection{};
  OK(GNI_GetNumLocalDevices(&count) | GNI_GetLocalDeviceIds(1, &id) | GNI_GetVersion(&version) |
     GNI_GetVersionInformation(&information));
  CHECK(count == 1);
  CHECK(id == 0);
  CHECK(version == 0x00610104);
  CHECK(information.ugni_version == version);
  OK(GNI_GetCapabilities(&revision));
  OK(GNI_ValidateCapabilities(revision, revision));
  OK(GNI_GetBIConfig(0, &injection) | GNI_BISyncWait(0, 1));
  CHECK_EQ(injection.current_bw, 100);
  CHECK_EQ(GNI_SetBIConfig(0, 50, 50, 0), GNI_RC_PERMISSION_ERROR);
  CHECK_EQ(GNI_SuspendJob(0, 0, 0, 0, 0), GNI_RC_PERMISSION_ERROR);
  CHECK_EQ(GNI_SetJobResInfo(0, 0, GNI_JOB_RES_MDD, 1), GNI_RC_PERMISSION_ERROR);
  CHECK_EQ(gni_job_res_valid(GNI_JOB_RES_CE), on_aries());
  CHECK_EQ(gni_dev_res_valid(GNI_DEV_RES_MRT), !on_aries());
  CHECK_EQ(gni_job_res_valid(GNI_JOB_RES_IOMMU), on_aries());
}

JOB_TEST("the limits that are reported are the chip's, and are enforced", .pes = 1) {
  const Domain domain(0);
  CHECK_EQ(use_of(GNI_JOB_RES_FMA).limit, on_aries() ? 123 : 64);
  CHECK_EQ(use_of(GNI_JOB_RES_MDD).limit, on_aries() ? 3686 : 4095);
  uint64_t made = 1;
  while (attach(made, listed("PMI_GNI_PTAG"), listed("PMI_GNI_COOKIE")) == GNI_RC_SUCCESS) ++made;
  CHECK_EQ(made, use_of(GNI_JOB_RES_FMA).limit);
  gni_mem_handle_t handle{};
  for (made = 0; GNI_MemRegister(domain.nic, address(&made), 8, nullptr, 0, ~0U, &handle) == GNI_RC_SUCCESS;)
    ++made;
  CHECK(made == use_of(GNI_JOB_RES_MDD).limit);
  CHECK(made == use_of(GNI_JOB_RES_MDD).used);
  gni_cq_handle_t queue = nullptr;
  for (made = 0; GNI_CqCreate(domain.nic, 1, 0, 0, nullptr, nullptr, &queue) == GNI_RC_SUCCESS;) ++made;
  CHECK_EQ(made, use_of(GNI_JOB_RES_CQ).limit);
  gni_dev_res_desc_t device{};
  OK(GNI_GetDevResInfo(0, GNI_DEV_RES_CQ, &device));
  CHECK(device.available == 0);
  CHECK(device.held == made);
  CHECK(device.total == (on_aries() ? 2047 : 1024));
}

JOB_TEST("PEs of a node share its limits, and a refusal names the holder",
         .options = "-N 2 --limit mdd=3 --explain", .says = "(limit mdd=3); PE 0 holds 2; PE 1 holds 1") {
  const Rig rig;
  CHECK_EQ(rig.node, rig.peer_node);
  if (rank() == 0) rig.region(rig.memory, 8);
  barrier();
  gni_mem_handle_t handle{};
  CHECK_EQ(GNI_MemRegister(rig.nic, rig.own.start, 8, nullptr, 0, ~0U, &handle), GNI_RC_ERROR_RESOURCE);
}

JOB_TEST("modes that only tune resources are accepted together") {
  const Rig rig(GNI_CDM_MODE_FORK_FULLCOPY | GNI_CDM_MODE_FMA_SHARED | GNI_CDM_MODE_MDD_SHARED |
                GNI_CDM_MODE_FMA_SMALL_WINDOW | GNI_CDM_MODE_BTE_SINGLE_CHANNEL |
                GNI_CDM_MODE_CQ_NIC_LOCAL_PLACEMENT | GNI_CDM_MODE_DLA_ENABLE_FORWARDING |
                GNI_CDM_MODE_FAST_DATAGRAM_POLL);
  const Domain sharer(7, GNI_CDM_MODE_FMA_SHARED);
  CHECK_EQ(use_of(GNI_JOB_RES_FMA).used, 1);
  rig.run(rig.post(GNI_POST_FMA_PUT));
}

JOB_TEST("traffic goes by NIC address and handle, through any domain of the ptag") {
  Rig rig;
  const Domain other(99);
  rig.source = other.queue();
  rig.ep = other.endpoint(rig.source, rig.peer_node, 12345);
  rig.memory[0] = 40 + rank();
  barrier();
  rig.run(rig.post(GNI_POST_RDMA_GET, 1, 0));
  CHECK_EQ(rig.memory[1], 40 + next_rank());

  const Domain stranger(99, 0, 1);
  rig.source = stranger.queue();
  rig.ep = stranger.endpoint(rig.source, rig.peer_node, 0);
  CHECK_EQ(rig.status_of(rig.post(GNI_POST_FMA_PUT)),
           on_aries() ? "AT_PROTECTION_ERR" : "PROTECTION_VIOLATION");
}

JOB_TEST("an endpoint can be bound to itself, and around every post", .pes = 1) {
  const Rig rig;
  for (uint64_t round = 1; round < 100; ++round) {
    rig.memory[0] = round;
    auto put = rig.post(GNI_POST_RDMA_PUT, 0, 1);
    OK(rig.start(put));
    CHECK_EQ(GNI_EpUnbind(rig.ep), GNI_RC_NOT_DONE);
    CHECK_EQ(GNI_EpIdle(rig.ep), GNI_RC_NOT_DONE);
    rig.finish(put);
    OK(GNI_EpUnbind(rig.ep));
    CHECK_EQ(rig.start(put), GNI_RC_INVALID_PARAM);
    OK(GNI_EpBind(rig.ep, rig.node, 0));
    CHECK_EQ(rig.memory[1], round);
  }
}

JOB_TEST("teardown may come in any order, or not at all") {
  Rig rig;
  OK(GNI_CqDestroy(rig.arrivals));
  barrier();
  auto put = rig.post(GNI_POST_FMA_PUT);
  put.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  rig.run(put);
  barrier();
  OK(munmap(rig.memory, Rig::words * 8));
  OK(GNI_MemDeregister(rig.nic, &rig.own.handle));
}

JOB_TEST("a child of a PE is a process of its own, and its end frees what it held", .pes = 1) {
  const Rig rig;
  const pid_t child = fork();
  if (child == 0) {
    auto put = rig.post(GNI_POST_FMA_PUT);
    CHECK_EQ(rig.start(put), GNI_RC_INVALID_STATE);
    const Domain own(1);
    own.region(rig.memory, 8);
    CHECK_EQ(use_of(GNI_JOB_RES_MDD).used, 2);
    _exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  while (use_of(GNI_JOB_RES_MDD).used != 1) sleep_ms(1);
  rig.run(rig.post(GNI_POST_FMA_PUT));
}

JOB_TEST("a checkpoint gives resources back, and handles survive it") {
  const Rig rig;
  if (rank() == 1) OK(GNI_CdmCheckpoint(rig.cdm));
  barrier();
  CHECK_EQ(use_of(GNI_JOB_RES_MDD).used + use_of(GNI_JOB_RES_CQ).used + use_of(GNI_JOB_RES_FMA).used,
           rank() == 1 ? 0 : 4);
  if (rank() == 0) CHECK(rig.status_of(rig.post(GNI_POST_FMA_PUT)).ends_with("MDD_INV"));
  barrier();
  if (rank() == 1) OK(GNI_CdmResume(rig.cdm));
  barrier();
  rig.run(rig.post(GNI_POST_FMA_PUT));
}

JOB_TEST("each domain takes its share of the deadlock-avoidance pool", .pes = 1, .options = "--limit dla=130",
         .chip = "aries") {
  const Domain dedicated(1);
  const Domain shared(2, GNI_CDM_MODE_FMA_SHARED);
  CHECK_EQ(use_of(GNI_JOB_RES_DLA).limit, 130);
  CHECK_EQ(use_of(GNI_JOB_RES_DLA).used, 127);
  gni_cdm_handle_t third = nullptr;
  gni_nic_handle_t nic = nullptr;
  uint32_t node = 0;
  OK(GNI_CdmCreate(3, listed("PMI_GNI_PTAG"), listed("PMI_GNI_COOKIE"), GNI_CDM_MODE_FMA_SHARED, &third));
  CHECK_EQ(GNI_CdmAttach(third, 0, &node, &nic), GNI_RC_ERROR_RESOURCE);
  OK(GNI_CdmDestroy(dedicated.cdm));
  OK(GNI_CdmAttach(third, 0, &node, &nic));
  CHECK_EQ(use_of(GNI_JOB_RES_DLA).used, 14);
}
