// Start, end, attributes, memory and checkpoints.
#include <pmi.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "tests/dmapp/rig.hpp"

using namespace test;

namespace {

uint64_t descriptors_in_use() {
  gni_job_res_desc_t use{};
  OK(GNI_GetJobResInfo(0, GNI_FIND_ALLOC_PTAG, GNI_JOB_RES_MDD, &use));
  return use.used;
}

}  // namespace

JOB_TEST("before init there are defaults and no transfers; after it, a job and PMI", .pes = 3) {
  int flag = 1;
  uint32_t most = 0;
  const dmapp_rma_attrs_ext_t defaults = default_attributes();
  OK(dmapp_initialized(&flag) | dmapp_c_greduce_nelems_max(DMAPP_C_INT64, &most));
  CHECK(flag == 0);
  CHECK(most >= 2);
  CHECK(defaults.max_outstanding_nb == 512);
  CHECK(defaults.offload_threshold == 4096);
  CHECK(defaults.max_concurrency == 1);
  CHECK(defaults.put_relaxed_ordering == DMAPP_ROUTING_DETERMINISTIC);
  CHECK(defaults.get_relaxed_ordering == DMAPP_ROUTING_ADAPTIVE);
  CHECK(defaults.PI_ordering == DMAPP_PI_ORDERING_STRICT);
  dmapp_jobinfo_t job{};
  CHECK_EQ(dmapp_put(&flag, &job.data_seg, 0, &flag, 1, DMAPP_DW), DMAPP_RC_INVALID_PARAM);
  for (int round = 0; round < 2; ++round) {
    OK(dmapp_init(nullptr, nullptr));
    OK(dmapp_get_jobinfo(&job) | dmapp_initialized(&flag));
    CHECK(flag != 0);
    CHECK(job.pe == rank());
    CHECK(job.npes == 3);
    CHECK(PMI_Initialized(&flag) == PMI_SUCCESS);
    CHECK(flag == PMI_TRUE);
    OK(dmapp_finalize());
    CHECK_EQ(descriptors_in_use(), 0);
  }
  const char* text = nullptr;
  dmapp_explain_error(DMAPP_RC_NO_SPACE, &text);
  CHECK_EQ(std::string(text), "DMAPP_RC_NO_SPACE");
}

JOB_TEST("legal attributes are granted as they are, whatever the unused and queue fields hold") {
  dmapp_rma_attrs_ext_t wanted;
  std::memset(&wanted, 0xEE, sizeof wanted);
  wanted.offload_threshold = 2048;
  wanted.put_relaxed_ordering = wanted.get_relaxed_ordering = DMAPP_ROUTING_ADAPTIVE;
  wanted.max_concurrency = 1;
  wanted.PI_ordering = DMAPP_PI_ORDERING_RELAXED;
  for (const uint32_t illegal : {4, 2049}) {
    wanted.max_outstanding_nb = illegal;
    CHECK_EQ(dmapp_init_ext(&wanted, nullptr), DMAPP_RC_INVALID_PARAM);
  }
  wanted.max_outstanding_nb = 1024;
  Rig rig(wanted);
  const dmapp_rma_attrs_ext_t actual = default_attributes();
  CHECK(std::memcmp(&actual, &wanted, 12) == 0);
  CHECK(actual.queue_depth == DMAPP_QUEUE_DEFAULT_DEPTH);
  // Relaxed ordering needs no get to make a put visible.
  OK(rig.put(0, 5));
  barrier();
  CHECK_EQ(rig.heap[0], 5);
}

JOB_TEST("set changes only the dynamic attributes, and another thread only its own", .pes = 1) {
  const Rig rig;
  dmapp_rma_attrs_t attributes{99, 64, DMAPP_ROUTING_IN_ORDER, DMAPP_ROUTING_IN_ORDER, 9};
  OK(dmapp_set_rma_attrs(&attributes, &attributes));
  CHECK(attributes.max_outstanding_nb == 512);
  CHECK(attributes.max_concurrency == 1);
  CHECK(attributes.offload_threshold == 64);
  std::thread([&] {
    attributes.offload_threshold = 128;
    OK(dmapp_set_rma_attrs(&attributes, nullptr));
    CHECK_EQ(default_attributes().offload_threshold, 128);
  }).join();
  CHECK_EQ(default_attributes().offload_threshold, 64);
  attributes.get_relaxed_ordering = 99;
  CHECK_EQ(dmapp_set_rma_attrs(&attributes, nullptr), DMAPP_RC_INVALID_PARAM);
}

JOB_TEST("finalize completes what is outstanding, and is a barrier",
         .options = "--fault 'delay 50ms op=put'") {
  static uint64_t word = 0;
  {
    Rig rig;
    uint64_t value = 3;
    if (rig.pe == 0) OK(dmapp_put_nbi(&word, &rig.data_seg, 1, &value, 1, DMAPP_QW));
  }
  CHECK_EQ(word, rank() == 1 ? 3 : 0);
}

JOB_TEST("finalize ends the job if a PE has left without it", .status = 1,
         .says = "dmapp_finalize waits for PE 1, which has ended") {
  const Rig rig;
  if (rig.pe == 1) exit(0);
}

JOB_TEST("the heap is at one address, large, and costs nothing until touched", .pes = 3) {
  Rig rig;
  CHECK(gather(rig.heap)[rig.next] == rig.heap);
  // Blocks may differ by PE; a peer's pointer then works with one's own descriptor.
  dmapp_sheap_malloc(100 + 1000 * static_cast<size_t>(rig.pe));
  auto* large = static_cast<uint64_t*>(dmapp_sheap_malloc(size_t{3} << 30));
  CHECK(large != nullptr);
  CHECK(reinterpret_cast<uintptr_t>(large) % 16 == 0);
  uint64_t value = 8;
  OK(dmapp_put(gather(large)[rig.next] + (1 << 28), &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW));
  spin_until(large[1 << 28], 8);
  rusage usage{};
  OK(getrusage(RUSAGE_SELF, &usage));
  // AddressSanitizer marks the whole block in its shadow.
#ifndef __SANITIZE_ADDRESS__
  CHECK(usage.ru_maxrss < 256 << 10);
#endif
}

JOB_TEST("the heap has the size that was set, and realloc keeps contents", .pes = 1,
         .variables = "XT_SYMMETRIC_HEAP_SIZE=32M", .says = "raise XT_SYMMETRIC_HEAP_SIZE") {
  OK(dmapp_init(nullptr, nullptr));
  CHECK(dmapp_sheap_malloc(40 << 20) == nullptr);
  CHECK(dmapp_sheap_malloc(SIZE_MAX) == nullptr);
  auto* block = static_cast<char*>(dmapp_sheap_realloc(nullptr, 100));
  std::memcpy(block, "kept", 5);
  for (const size_t size : {32 << 20, 50}) {
    block = static_cast<char*>(dmapp_sheap_realloc(block, size));
    CHECK(block != nullptr);
    CHECK(std::string(block) == "kept");
  }
  CHECK(dmapp_sheap_malloc(16 << 20) != nullptr);
  CHECK(dmapp_sheap_realloc(block, 20 << 20) == nullptr);
  block = static_cast<char*>(dmapp_sheap_realloc(block, 1 << 20));
  CHECK(std::string(block) == "kept");
  CHECK(dmapp_sheap_realloc(block + 16, 8) == nullptr);
  CHECK(dmapp_sheap_realloc(block, 0) == nullptr);
  CHECK(dmapp_sheap_realloc(block, 8) == nullptr);
  dmapp_sheap_free(nullptr);
}

JOB_TEST("a heap size that is no size is refused by name", .pes = 1,
         .variables = "XT_SYMMETRIC_HEAP_SIZE=lots", .says = "XT_SYMMETRIC_HEAP_SIZE is 'lots'") {
  CHECK_EQ(dmapp_init(nullptr, nullptr), DMAPP_RC_INVALID_PARAM);
}

JOB_TEST("DMAPP_ABORT_ON_ERROR turns an error into an abort", .pes = 1, .variables = "DMAPP_ABORT_ON_ERROR=1",
         .status = 128 + SIGABRT, .says = "there is no PE 7") {
  Rig rig;
  rig.next = 7;
  rig.put(0, 0);
}

JOB_TEST("registrations overlap, travel as bytes, and are released one by one") {
  Rig rig;
  static std::array<uint64_t, 4> words;
  std::array<dmapp_seg_desc_t, 2> own{};
  CHECK_EQ(dmapp_mem_register(nullptr, 8, own.data()) + dmapp_mem_register(&words, 0, own.data()),
           2 * DMAPP_RC_INVALID_PARAM);
  OK(dmapp_mem_register(&words, sizeof words, own.data()) | dmapp_mem_register(&words[1], 8, &own[1]));
  std::memcpy(rig.heap, &own, sizeof own);
  barrier();
  std::array<dmapp_seg_desc_t, 2> theirs{};
  OK(dmapp_get(&theirs, rig.heap, &rig.sheap_seg, rig.next, sizeof theirs / 8, DMAPP_QW));
  dmapp_seg_desc_t copy = own[1];
  int same = -1;
  CHECK(dmapp_segdesc_compare(&copy, &own[1], &same) == 0);
  CHECK(same == 1);
  CHECK(dmapp_segdesc_compare(&copy, own.data(), &same) == 0);
  CHECK(same == 0);
  OK(dmapp_mem_unregister(&copy));
  CHECK_EQ(dmapp_mem_unregister(&own[1]), DMAPP_RC_INVALID_PARAM);
  barrier();
  uint64_t value = 6;
  CHECK_EQ(dmapp_put(theirs[1].addr, &theirs[1], rig.next, &value, 1, DMAPP_QW), DMAPP_RC_TRANSACTION_ERROR);
  CHECK_EQ(dmapp_put(&words, own.data(), rig.next, &value, 1, DMAPP_QW), DMAPP_RC_INVALID_PARAM);
  OK(dmapp_put(theirs[0].addr, theirs.data(), rig.next, &value, 1, DMAPP_QW));
  barrier();
  CHECK(words[0] == 6);
  CHECK(words[1] == 0);
}

JOB_TEST("a checkpoint needs quiet and releases the NIC; descriptors and the heap survive") {
  Rig rig;
  Target::Storage storage;
  Target target(rig, Target::allocated, storage);
  dmapp_syncid_handle_t syncid = nullptr;
  uint64_t value = 4;
  OK(dmapp_put_nb(rig.heap, &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW, &syncid));
  CHECK_EQ(dmapp_checkpoint(), DMAPP_RC_NOT_DONE);
  OK(dmapp_syncid_wait(&syncid));
  barrier();
  OK(dmapp_checkpoint());
  CHECK(descriptors_in_use() == 0);
  CHECK(rig.put(1, 1) == DMAPP_RC_RESOURCE_ERROR);
  OK(dmapp_restart(0));
  barrier();
  OK(dmapp_put(target.at(rig.next), &target.segments[rig.next], rig.next, &value, 1, DMAPP_QW));
  spin_until(*target.at(rig.pe), 4);
  CHECK_EQ(rig.get(0, rig.next), 4);
}

JOB_TEST("the second credential is free for uGNI in the same process") {
  Rig rig;
  gni_cdm_handle_t domain = nullptr;
  gni_nic_handle_t nic = nullptr;
  gni_mem_handle_t handle{};
  uint32_t node = 0;
  const auto second = [](const char* variable) { return std::stoul(std::strchr(getenv(variable), ':') + 1); };
  OK(GNI_CdmCreate(rig.pe, second("PMI_GNI_PTAG"), second("PMI_GNI_COOKIE"), 0, &domain));
  OK(GNI_CdmAttach(domain, 0, &node, &nic));
  OK(GNI_MemRegister(nic, reinterpret_cast<uintptr_t>(rig.heap), 64, nullptr, 0, ~0U, &handle));
  OK(rig.put(0, 1));
}

JOB_TEST("a peer may write anywhere in the heap before its owner has allocated there") {
  Rig rig;
  auto* segment = static_cast<uint64_t*>(rig.sheap_seg.addr);
  std::array<uint64_t, 8> values{1, 2, 3, 4, 5, 6, 7, 8};
  if (rig.pe == 1) barrier();
  auto* block = static_cast<uint64_t*>(dmapp_sheap_malloc(sizeof values));
  if (rig.pe == 0) {
    for (uint64_t* place : {block, segment, segment + rig.sheap_seg.len / 8 - 8})
      OK(dmapp_put(place, &rig.sheap_seg, 1, &values, 8, DMAPP_QW));
    barrier();
  }
  if (rig.pe != 0) CHECK(std::equal(values.begin(), values.end(), block));
}

JOB_TEST("finalize needs no network, so a peer may still be checkpointed") {
  const Rig rig;
  OK(dmapp_checkpoint());
  if (rig.pe == 0) sleep_ms(30);
  OK(dmapp_restart(0));
}
