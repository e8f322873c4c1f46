// Transfers, AMOs, and their completion.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tests/dmapp/rig.hpp"

using namespace test;

namespace {

// PE 0 uses every kind of transfer on PE 1, and then sets its word 0 to 1.
void work_on(Target& target) {
  uint64_t* far = target.at(1);
  dmapp_seg_desc_t* segment = &target.segments[1];
  std::vector<uint64_t> values(1000, 5);
  uint64_t old = 0;
  OK(dmapp_put(far + 100, segment, 1, values.data(), 1000, DMAPP_QW));
  OK(dmapp_iput(far + 2, segment, 1, values.data(), 2, 1, 10, DMAPP_QW));
  OK(dmapp_afadd_qw(&old, far + 2, segment, 1, 3));
  OK(dmapp_get(values.data(), far + 2, segment, 1, 1000, DMAPP_QW));
  CHECK(old == 5);
  CHECK(values[0] == 8);
  CHECK(values[1] == 0);
  CHECK(values[18] == 5);
  CHECK(values[999] == 5);
  OK(dmapp_aadd_qw_nbi(far, segment, 1, 1));
}

void work_on_all_kinds(Rig& rig, bool stop_target) {
  for (const Target::Kind kind : all_kinds) {
    Target::Storage storage;
    Target target(rig, kind, storage);
    const pid_t victim = gather(getpid())[1];
    if (rig.pe == 1) {
      if (stop_target) raise(SIGSTOP);
      spin_until(*target.at(1), 1);
    } else {
      for (std::string word; stop_target && word != "T";)
        std::ifstream("/proc/" + std::to_string(victim) + "/stat") >> word >> word >> word;
      work_on(target);
      if (stop_target) OK(dmapp_gsync_wait() | kill(victim, SIGCONT));
    }
    barrier();
  }
}

}  // namespace

JOB_TEST("heap, static, malloc and stack memory are reached while the target spins") {
  Rig rig;
  work_on_all_kinds(rig, false);
}

JOB_TEST("heap, static, malloc and stack memory are reached while the target is stopped",
         .spans_hosts = false) {
  Rig rig;
  work_on_all_kinds(rig, true);
}

JOB_TEST("heap, static, malloc and stack memory are reached when PEs are kept out of each other") {
  Rig rig;
  forbid_cross_process_access();
  work_on_all_kinds(rig, false);
  if (!across_hosts()) work_on_all_kinds(rig, true);
}

JOB_TEST("16 PEs adding to one word lose no update, whoever drives", .pes = 16,
         .options = "--fault 'delay 0 from=1-3'") {
  Rig rig;
  if (rig.pe % 4 == 0) forbid_cross_process_access();
  for (const Target::Kind kind : all_kinds) {
    Target::Storage storage;
    Target target(rig, kind, storage);
    for (int round = 0; round < 200; ++round)
      OK(dmapp_aadd_qw_nbi(target.at(0), target.segments.data(), 0, 1));
    OK(dmapp_gsync_wait());
    barrier();
    if (rig.pe == 0) CHECK(*target.at(0) == 3200);
  }
}

JOB_TEST("peers beyond those that a PE maps are still reached, atomically", .pes = 80, .chip = "aries") {
  Rig rig;
  std::array<uint64_t, 3> values{1, 2, 3};
  for (int step = 0; step < rig.npes; ++step) {
    const int pe = (rig.pe + step) % rig.npes;
    OK(dmapp_aadd_qw_nbi(rig.heap, &rig.sheap_seg, pe, 1) |
       dmapp_put_nbi(&rig.heap[1 + 3 * rig.pe], &rig.sheap_seg, pe, &values, 3, DMAPP_QW));
  }
  OK(dmapp_gsync_wait());
  barrier();
  CHECK(rig.heap[0] == 80);
  CHECK(std::count(rig.heap, rig.heap + 241, 3) == 80);
}

JOB_TEST("a put, get or AMO on the heap makes no system call", .chip = "aries") {
  Rig rig;
  const auto work = [&] {
    uint64_t old = 0;
    for (int round = 0; round < 1000; ++round)
      OK(rig.put(0, rig.get(0, rig.next) + 1) |
         dmapp_afadd_qw(&old, &rig.heap[1], &rig.sheap_seg, rig.next, 1));
  };
  std::thread([&] {
    work();
    // A system call now kills the thread before it has said that it is done.
    if (!through_daemon() && !is_simulated()) allow_only_exit();
    work();
    rig.heap[2] = 1;
    syscall(SYS_exit, 0);
  }).join();
  CHECK_EQ(rig.heap[2], 1);
}

JOB_TEST("a wrong argument gives its code, touches nothing, and is explained", .options = "--explain",
         .says = "dmapp_aadd_qw: DMAPP_RC_ALIGNMENT_ERROR: 0x") {
  Rig rig;
  dmapp_seg_desc_t* heap = &rig.sheap_seg;
  std::array<uint64_t, 8> local{1, 1, 1, 1};
  auto* odd = reinterpret_cast<char*>(rig.heap) + 2;
  char* end = static_cast<char*>(heap->addr) + heap->len;
  std::array<ptrdiff_t, 2> indexes{0, -1};
  std::array<dmapp_pe_t, 2> pes{rig.next, 2};
  for (const dmapp_return_t code :
       {dmapp_put(rig.heap, heap, 2, &local, 1, DMAPP_QW), dmapp_put(rig.heap, heap, -1, &local, 1, DMAPP_QW),
        dmapp_put(rig.heap, nullptr, rig.next, &local, 1, DMAPP_QW),
        dmapp_put(rig.heap, heap, rig.next, nullptr, 1, DMAPP_QW),
        dmapp_put(end - 8, heap, rig.next, &local, 2, DMAPP_QW),
        dmapp_put(&local, heap, rig.next, &local, 1, DMAPP_QW),
        dmapp_put(rig.heap, heap, rig.next, &local, 1ULL << 61, DMAPP_QW),
        dmapp_put_nb(rig.heap, heap, rig.next, &local, 1, DMAPP_QW, nullptr),
        dmapp_iput(rig.heap, heap, rig.next, &local, 0, 1, 2, DMAPP_QW),
        dmapp_iput(rig.heap, heap, rig.next, &local, 1LL << 40, 1, 2, DMAPP_QW),
        dmapp_ixput(rig.heap, heap, rig.next, &local, indexes.data(), 2, DMAPP_QW),
        dmapp_put_ixpe(rig.heap, heap, pes.data(), 2, &local, 1, DMAPP_QW)}) {
    CHECK_EQ(code, DMAPP_RC_INVALID_PARAM);
  }
  // C programs pass any int as the type.
  const auto loosely_typed = reinterpret_cast<int (*)(void*, void*, int, void*, uint64_t, int)>(
      reinterpret_cast<void (*)()>(dmapp_put));
  CHECK_EQ(loosely_typed(rig.heap, heap, rig.next, &local, 1, DMAPP_C_DOUBLE), DMAPP_RC_INVALID_PARAM);
  for (const dmapp_return_t code :
       {dmapp_aadd_qw(odd, heap, rig.next, 1), dmapp_afadd_qw(odd, rig.heap, heap, rig.next, 1),
        dmapp_iget(&local, odd, heap, rig.next, 1, 1, 1, DMAPP_DW),
        dmapp_iget(&local, rig.heap, heap, rig.next, 1, 1, 3, DMAPP_BYTE),
        dmapp_put_flag(rig.heap, heap, rig.next, &local, 1, DMAPP_QW, odd, 1)}) {
    CHECK_EQ(code, DMAPP_RC_ALIGNMENT_ERROR);
  }
  CHECK_EQ(dmapp_ixget(&local, rig.heap, heap, rig.next, indexes.data(), 1, DMAPP_BYTE),
           DMAPP_RC_NOT_SUPPORTED);
  OK(dmapp_put(rig.heap, heap, rig.next, &local, 0, DMAPP_QW) |
     dmapp_get(&local, rig.heap, heap, rig.next, 0, DMAPP_QW));
  barrier();
  CHECK(std::count(rig.heap, rig.heap + 8, 0) == 8);
  CHECK(local[0] == 1);
}

JOB_TEST("syncids are limited, copied, retired once, and not by gsync") {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.max_outstanding_nb = 5;
  Rig rig(attributes);
  std::array<dmapp_syncid_handle_t, 6> syncids{};
  for (size_t index = 0; index < 5; ++index)
    OK(dmapp_aadd_qw_nb(rig.heap, &rig.sheap_seg, rig.next, 1, &syncids[index]));
  for (int count = 0; count < 10000; ++count) OK(dmapp_aadd_qw_nbi(rig.heap, &rig.sheap_seg, rig.next, 1));
  OK(dmapp_gsync_wait());
  CHECK_EQ(dmapp_aadd_qw_nb(rig.heap, &rig.sheap_seg, rig.next, 1, &syncids[5]), DMAPP_RC_NO_SPACE);
  dmapp_syncid_handle_t copy = syncids[0];
  OK(dmapp_syncid_wait(&copy));
  int flag = 0;
  CHECK(copy == nullptr);
  CHECK(dmapp_syncid_test(&copy, &flag) == DMAPP_RC_SUCCESS);
  CHECK(flag == 1);
  OK(dmapp_aadd_qw_nb(rig.heap, &rig.sheap_seg, rig.next, 1, &copy));
  CHECK_EQ(dmapp_syncid_wait(syncids.data()), DMAPP_RC_INVALID_PARAM);
  syncids[0] = copy;
  for (auto& syncid : syncids) OK(dmapp_syncid_wait(&syncid));
  CHECK_EQ(rig.get(0, rig.next), 10006);
}

JOB_TEST("a delayed request is unfinished until it lands, and testing alone gets there",
         .options = "--fault 'delay 200ms op=put'") {
  Rig rig;
  uint64_t value = 1;
  dmapp_syncid_handle_t syncid = nullptr;
  const auto start = std::chrono::steady_clock::now();
  OK(dmapp_put_nb(rig.heap, &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW, &syncid) |
     dmapp_put_nbi(&rig.heap[1], &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW));
  for (int flag = 0; flag == 0;) OK(dmapp_syncid_test(&syncid, &flag));
  CHECK(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(200));
  for (int flag = 0; flag == 0;) OK(dmapp_gsync_test(&flag));
  CHECK(rig.get(0, rig.next) == 1);
  CHECK(rig.get(1, rig.next) == 1);
}

JOB_TEST("a fault shows at the completion, once, and moves nothing",
         .options = "--fault 'error op=put from=0 to=1 nth=2-4'") {
  Rig rig;
  uint64_t value = 1;
  dmapp_syncid_handle_t syncid = nullptr;
  const dmapp_return_t expected = rig.pe == 0 ? DMAPP_RC_TRANSACTION_ERROR : DMAPP_RC_SUCCESS;
  // One operation, although it takes three posts.
  OK(dmapp_iput(&rig.heap[100], &rig.sheap_seg, rig.next, rig.heap, 2, 1, 5000, DMAPP_DW));
  CHECK_EQ(rig.put(0, 1), expected);
  OK(dmapp_put_nb(&rig.heap[1], &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW, &syncid) |
     dmapp_put_nbi(&rig.heap[2], &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW));
  CHECK(dmapp_syncid_wait(&syncid) == expected);
  CHECK(syncid == nullptr);
  CHECK(dmapp_gsync_wait() == expected);
  OK(dmapp_gsync_wait() | rig.put(3, 1));
  barrier();
  CHECK_EQ(std::count(rig.heap, rig.heap + 4, 1), rig.pe == 0 ? 4 : 1);
}

JOB_TEST("a recoverable error is retried for a put, and never for an AMO",
         .options = "--fault 'error status=ORB_TIMEOUT'", .chip = "aries") {
  Rig rig;
  OK(rig.put(0, 2));
  CHECK_EQ(dmapp_aadd_qw(rig.heap, &rig.sheap_seg, rig.next, 1), DMAPP_RC_TRANSACTION_ERROR);
  CHECK_EQ(rig.get(0, rig.next), 2);
}

JOB_TEST("the offload threshold chooses the engine", .options = "--fault 'error engine=bte'") {
  Rig rig;
  const auto put = [&](size_t bytes) {
    return dmapp_put(rig.heap, &rig.sheap_seg, rig.next, &rig.heap[1000], bytes, DMAPP_BYTE);
  };
  CHECK(put(4095) == DMAPP_RC_SUCCESS);
  CHECK(put(4096) == DMAPP_RC_TRANSACTION_ERROR);
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.offload_threshold = 16;
  OK(dmapp_set_rma_attrs_ext(&attributes, nullptr));
  CHECK(put(15) == DMAPP_RC_SUCCESS);
  CHECK(put(16) == DMAPP_RC_TRANSACTION_ERROR);
}

JOB_TEST("in-order routing and a put's own flag keep data ahead of its flag",
         .options = "--fault 'delay 30ms op=put size=16'") {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.put_relaxed_ordering = DMAPP_ROUTING_IN_ORDER;
  Rig rig(attributes);
  std::array<uint64_t, 2> values{7, 7};
  OK(dmapp_put_nbi(&rig.heap[1], &rig.sheap_seg, rig.next, &values, 2, DMAPP_QW) |
     dmapp_aadd_qw_nbi(rig.heap, &rig.sheap_seg, rig.next, 1));
  spin_until(rig.heap[0], 1);
  CHECK_EQ(rig.heap[2], 7);
  OK(dmapp_put_flag_nbi(&rig.heap[5], &rig.sheap_seg, rig.next, &values, 2, DMAPP_QW, &rig.heap[4], 9));
  spin_until(rig.heap[4], 9);
  CHECK_EQ(rig.heap[6], 7);
}

JOB_TEST("progress callbacks run while a call blocks", .options = "--fault 'delay 20ms op=put'") {
  Rig rig;
  int calls = 0;
  const auto count = +[](void* counter) { return ++*static_cast<int*>(counter), 0; };
  CHECK_EQ(dmapp_deregister_progress_cb(count), DMAPP_RC_NOT_FOUND);
  OK(dmapp_register_progress_cb(count, &calls));
  OK(rig.put(0, 1));
  CHECK(calls > 0);
  OK(dmapp_deregister_progress_cb(count));
  calls = 0;
  OK(dmapp_progress() | calls);
  dmapp_return_t code = DMAPP_RC_SUCCESS;
  while (code == DMAPP_RC_SUCCESS) code = dmapp_register_progress_cb([](void*) { return 0; }, nullptr);
  CHECK_EQ(code, DMAPP_RC_NO_SPACE);
}

JOB_TEST("many threads transfer, allocate and wait at once") {
  Rig rig;
  // Under --timing a thread waits while it holds a lock, and each unlocking gives all the others a turn.
  const bool is_timed = is_simulated() && through_daemon() && !under_chaos();
  const size_t count = is_timed ? 8 : 70;
  std::vector<std::thread> threads;
  for (size_t index = 1; index <= count; ++index) {
    threads.emplace_back([&rig, index] {
      for (uint64_t round = 1; round <= 30; ++round) {
        dmapp_syncid_handle_t syncid = nullptr;
        OK(dmapp_aadd_qw_nbi(rig.heap, &rig.sheap_seg, rig.next, 1) |
           dmapp_put_nb(&rig.heap[index], &rig.sheap_seg, rig.next, &round, 1, DMAPP_QW, &syncid));
        dmapp_sheap_free(dmapp_sheap_malloc(round));
        OK(dmapp_syncid_wait(&syncid) | dmapp_gsync_wait());
        CHECK_EQ(rig.get(index, rig.next), round);
      }
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK_EQ(rig.get(0, rig.next), 30 * count);
}

JOB_TEST("in-order routing holds across FMA and the BTE", .options = "--fault 'delay 30ms engine=bte'") {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.put_relaxed_ordering = DMAPP_ROUTING_IN_ORDER;
  Rig rig(attributes);
  std::vector<uint64_t> values(1000, 7);
  OK(dmapp_put_nbi(&rig.heap[1], &rig.sheap_seg, rig.next, values.data(), 1000, DMAPP_QW));
  OK(dmapp_aadd_qw_nbi(rig.heap, &rig.sheap_seg, rig.next, 1));
  spin_until(rig.heap[0], 1);
  CHECK_EQ(rig.heap[1000], 7);
  OK(dmapp_gsync_wait());
}
