// Completion queues, waits and errors.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

gni_cq_entry_t write_event(const Rig& rig, uint64_t value) {
  auto write = rig.post(GNI_POST_CQWRITE);
  write.cqwrite_value = value;
  return rig.run(write);
}

gni_post_descriptor_t stale_put(const Rig& rig) {
  Region gone = rig.region(rig.memory, 8);
  OK(GNI_MemDeregister(rig.nic, &gone.handle));
  auto put = rig.post(GNI_POST_FMA_PUT);
  put.remote_mem_hndl = gather(gone)[next_rank()].handle;
  return put;
}

// As libfabric's progress threads wait.
[[maybe_unused]] void* wait_for_ever(void* context) {
  auto& rig = *static_cast<Rig*>(context);
  // NOLINTNEXTLINE(concurrency-thread-canceltype-asynchronous): the point of the test
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
  uint32_t which = 0;
  uint64_t value = 0;
  for (uint32_t timeout = 0;; timeout = rig.memory[0]) {
    GNI_CqVectorMonitor(&rig.arrivals, 1, timeout, &which);
    GNI_CqGetEvent(rig.arrivals, &value);
    GNI_PostdataProbeWaitById(rig.nic, timeout, &value);
  }
}

}  // namespace

JOB_TEST("a queue holds its entries in order from many producers, and a handler sees each", .pes = 4) {
  Rig rig;
  int handled = 0;
  gni_cq_handle_t large = nullptr;
  OK(GNI_CqCreate(
      rig.nic, 163840, 0, GNI_CQ_BLOCKING, [](gni_cq_entry_t*, void* count) { ++*static_cast<int*>(count); },
      &handled, &large));
  rig.peer = gather(rig.region(rig.memory, 8, large))[0];
  rig.ep = rig.endpoint(rig.source, gather(rig.node)[0], 0);
  for (uint64_t number = 0; number < 500; ++number) write_event(rig, number * 4 + rank());
  barrier();
  std::array<uint64_t, 4> next{};
  for (int count = 0; rank() == 0 && count < 2000; ++count) {
    OK(GNI_CqTestEvent(large));
    const uint64_t value = GNI_CQ_GET_DATA(wait_event(large));
    CHECK_EQ(value / 4, next[value % 4]++);
  }
  CHECK(is_empty(large));
  CHECK(handled == (rank() == 0 ? 2000 : 0));
}

JOB_TEST(
    "the smallest queue fills a page; an overrun loses events but not data, is reported once, and passes") {
  const Rig rig(0, 8);
  uint64_t flagged = 0;
  for (size_t word = 1; word <= least_entries + 12; ++word) {
    rig.memory[0] = word;
    auto put = rig.post(GNI_POST_FMA_PUT, 0, word);
    put.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
    flagged += GNI_CQ_REM_OVERRUN(rig.run(put));
  }
  barrier();
  CHECK(flagged == 12);
  CHECK(rig.memory[least_entries + 12] == least_entries + 12);
  CHECK_EQ(GNI_CqTestEvent(rig.arrivals), GNI_RC_ERROR_RESOURCE);
  const gni_cq_entry_t report = wait_event(rig.arrivals, GNI_RC_ERROR_RESOURCE);
  CHECK(report != 0);
  CHECK(GNI_CQ_OVERRUN(report) != 0);
  gni_cq_entry_t entry = 0;
  for (size_t kept = 0; kept < least_entries; ++kept) OK(GNI_CqGetEvent(rig.arrivals, &entry));
  CHECK_EQ(GNI_CqGetEvent(rig.arrivals, &entry), GNI_RC_NOT_DONE);
  barrier();
  write_event(rig, 5);
  CHECK_EQ(GNI_CQ_GET_DATA(wait_event(rig.arrivals)), 5);
}

JOB_TEST("source and remote events share a queue's order and capacity, also from before it took both") {
  Rig rig(0, 4);
  auto early = rig.post(GNI_POST_FMA_PUT);
  OK(rig.start(early));
  while (is_empty(rig.source)) {
  }
  auto write = rig.post(GNI_POST_CQWRITE);
  write.remote_mem_hndl = gather(rig.region(rig.memory, 8, rig.source))[next_rank()].handle;
  gni_cq_handle_t both = std::exchange(rig.source, rig.queue());
  gni_ep_handle_t into_both = std::exchange(rig.ep, rig.endpoint(rig.source, rig.peer_node, next_rank()));
  for (write.cqwrite_value = 0; write.cqwrite_value < least_entries; ++write.cqwrite_value)
    CHECK_EQ(GNI_CQ_REM_OVERRUN(rig.run(write)), write.cqwrite_value / (least_entries - 1));
  barrier();
  wait_event(both, GNI_RC_ERROR_RESOURCE);
  gni_post_descriptor_t* completed = nullptr;
  OK(GNI_GetCompleted(both, wait_event(both), &completed));
  CHECK(completed == &early);

  auto late = rig.post(GNI_POST_FMA_PUT);
  OK(GNI_PostFma(into_both, &late));
  for (uint64_t value = 0; value < least_entries - 1; ++value)
    CHECK_EQ(GNI_CQ_GET_DATA(wait_event(both)), value);
  OK(GNI_GetCompleted(both, wait_event(both), &completed));
  CHECK(completed == &late);
}

JOB_TEST("a chain reports the overrun of an early link when a later one fails") {
  const Rig rig(0, 2);
  for (uint64_t value = 0; value < least_entries; ++value) write_event(rig, value);
  const gni_post_descriptor_t stale = stale_put(rig);
  gni_ct_put_post_descriptor_t link{nullptr,         rig.ep, 8, stale.remote_addr, stale.remote_mem_hndl,
                                    stale.local_addr};
  auto head = rig.post(GNI_POST_FMA_PUT);
  head.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  head.next_descr = &link;
  OK(GNI_CtPostFma(rig.ep, &head));
  const gni_cq_entry_t entry = rig.finish(head);
  CHECK(GNI_CQ_GET_STATUS(entry) != 0);
  CHECK(GNI_CQ_REM_OVERRUN(entry) != 0);
}

JOB_TEST("waits need a blocking queue, time out in milliseconds, and wake for an event") {
  const Rig rig;
  gni_cq_entry_t entry = 0;
  uint32_t which = 9;
  std::array queues = {rig.queue(), rig.arrivals};
  CHECK_EQ(GNI_CqWaitEvent(rig.queue(4, GNI_CQ_NOBLOCK), 1, &entry), GNI_RC_ERROR_RESOURCE);
  const auto start = std::chrono::steady_clock::now();
  CHECK_EQ(GNI_CqVectorWaitEvent(queues.data(), 2, 20, &entry, &which), GNI_RC_TIMEOUT);
  CHECK(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(20));
  OK(GNI_CqInterruptMask(queues[0]));
  CHECK_EQ(GNI_CqVectorMonitor(queues.data(), 2, ~0ULL, &which), GNI_RC_NOT_DONE);
  OK(GNI_CqInterruptUnmask(queues[0]));
  CHECK_EQ(GNI_CqInterruptUnmask(queues[0]), GNI_RC_NOT_DONE);
  barrier();
  if (rank() == 0) {
    sleep_ms(20);
    write_event(rig, 3);
    return;
  }
  OK(GNI_CqVectorMonitor(queues.data(), 2, ~0ULL, &which));
  OK(GNI_CqVectorWaitEvent(queues.data(), 2, 0, &entry, &which));
  CHECK(which == 1);
  CHECK(GNI_CQ_GET_DATA(entry) == 3);
}

JOB_TEST("a completion channel fires once for each arming") {
  Rig rig;
  gni_comp_chan_handle_t channel = nullptr;
  pollfd readable{-1, POLLIN, 0};
  OK(GNI_CompChanCreate(rig.nic, &channel));
  OK(GNI_CompChanFd(channel, &readable.fd));
  for (gni_cq_handle_t queue : {rig.arrivals, rig.source}) {
    OK(GNI_CqAttachCompChan(queue, channel));
    OK(GNI_CqArmCompChan(&queue, 1));
    OK(fcntl(readable.fd, F_SETFL, 0));
    barrier();
    write_event(rig, 1);
    write_event(rig, 2);
    CHECK_EQ(poll(&readable, 1, -1), 1);
    gni_cq_handle_t fired = nullptr;
    OK(GNI_CompChanGetEvent(channel, &fired));
    CHECK(fired == queue);
    barrier();
    OK(fcntl(readable.fd, F_SETFL, O_NONBLOCK));
    CHECK_EQ(GNI_CompChanGetEvent(channel, &fired), GNI_RC_NOT_DONE);
  }
  OK(GNI_CompChanDestroy(channel));
}

JOB_TEST("threads use domains of their own in parallel, beside unlocked polls and deregistrations") {
  const Rig rig;
  std::atomic<bool> done{false};
  std::vector<std::thread> threads;
  for (uint32_t index = 0; index < 3; ++index) {
    threads.emplace_back([&rig, index] {
      const Domain own(100 + index);
      gni_cq_handle_t queue = own.queue();
      gni_ep_handle_t endpoint = own.endpoint(queue, rig.peer_node, 0);
      for (int round = 0; round < 300; ++round) {
        auto add = rig.post(GNI_POST_AMO);
        add.amo_cmd = GNI_FMA_ATOMIC_ADD;
        add.first_operand = 1;
        gni_post_descriptor_t* completed = nullptr;
        OK(GNI_PostFma(endpoint, &add));
        OK(GNI_GetCompleted(queue, wait_event(queue), &completed));
      }
    });
  }
  std::thread unlocked([&] {
    // A round takes next to no simulated time, so without a bound a held transfer would last for millions.
    for (uint64_t round = 0, id = 0; round < 2000 && !done; ++round) {
      GNI_CqTestEvent(rig.source);
      CHECK_EQ(GNI_PostDataProbeById(rig.nic, &id), GNI_RC_NO_MATCH);
      Region passing = rig.region(rig.memory, 8);
      OK(GNI_MemDeregister(rig.nic, &passing.handle));
    }
  });
  for (int round = 0; round < 300; ++round) rig.run(rig.post(GNI_POST_FMA_PUT, 1, 2));
  for (auto& thread : threads) thread.join();
  done = true;
  unlocked.join();
  barrier();
  CHECK_EQ(rig.memory[0], 900);
}

// A sanitizer gives every frame a clean-up, through which such a cancellation cannot unwind.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
JOB_TEST("a waiting thread survives asynchronous cancellation at any point", .pes = 1) {
  Rig rig(0, 1024);
  for (int round = 0; round < 300; ++round) {
    rig.memory[0] = round % 10 == 0 ? ~0U : 0;
    pthread_t thread{};
    OK(pthread_create(&thread, nullptr, wait_for_ever, &rig));
    write_event(rig, 1);
    std::this_thread::sleep_for(std::chrono::microseconds(round));
    void* result = nullptr;
    OK(pthread_cancel(thread) | pthread_join(thread, &result));
    CHECK(result == PTHREAD_CANCELED);
  }
}
#endif

JOB_TEST("a failed transfer has the chip's status and text, and the endpoint goes on", .options = "--explain",
         .says = "a GNI_POST_FMA_PUT of 8 bytes at 0x") {
  const Rig rig;
  auto put = stale_put(rig);
  rig.memory[0] = 1 + rank();
  OK(rig.start(put));
  const gni_cq_entry_t entry = rig.finish(put);
  CHECK_EQ(text_of(entry), on_aries() ? "SOURCE_SSID:AT_MDD_INV:CPLTN_DREQ" : "SOURCE_SSID_DREQ:MDD_INV");
  CHECK_EQ(GNI_CQ_GET_STATUS(entry), on_aries() ? 15 : 7);
  uint32_t recoverable = 1;
  OK(GNI_CqErrorRecoverable(entry, &recoverable));
  std::array<char, 4> small{};
  CHECK(recoverable == 0);
  CHECK(GNI_CqErrorStr(entry, small.data(), small.size()) == GNI_RC_SIZE_ERROR);
  rig.run(rig.post(GNI_POST_FMA_GET, 1, 0));
  barrier();
  CHECK_EQ(rig.memory[0], 1 + rank());
  OK(GNI_EpBind(rig.ep, 9999, 0));
  CHECK_EQ(rig.status_of(rig.post(GNI_POST_FMA_PUT)), on_aries() ? "PE_BOUNDS_ERR" : "NPES_VIOLATION");
}

JOB_TEST("a timeout is recoverable, and is left to the program to repeat",
         .options = "--fault 'error status=orb_timeout nth=1'", .chip = "aries") {
  const Rig rig;
  rig.memory[0] = 1;
  auto put = rig.post(GNI_POST_FMA_PUT, 0, 1);
  OK(rig.start(put));
  uint32_t recoverable = 0;
  OK(GNI_CqErrorRecoverable(rig.finish(put), &recoverable));
  barrier();
  CHECK(recoverable == 1);
  CHECK(rig.memory[1] == 0);
  barrier();
  rig.run(put);
  spin_until(rig.memory[1], 1);
}

JOB_TEST("with ERR_ALL_KILL any error kills", .pes = 1, .status = 128 + SIGKILL,
         .says = "PE 0 is killed by the error") {
  const Rig rig(GNI_CDM_MODE_ERR_ALL_KILL);
  rig.status_of(stale_put(rig));
  sleep_ms(60'000);
}

JOB_TEST("a critical error kills unless the domain says no", .pes = 1,
         .options = "--fault 'error status=FMA_UNCORRECTABLE'", .chip = "aries", .status = 128 + SIGKILL,
         .says = "survived") {
  const Rig spared(GNI_CDM_MODE_ERR_NO_KILL);
  CHECK_EQ(spared.status_of(spared.post(GNI_POST_FMA_PUT)), "FMA_UNCORRECTABLE");
  OK(GNI_CdmDestroy(spared.cdm));
  fputs("survived\n", stderr);
  const Rig rig;
  rig.status_of(rig.post(GNI_POST_FMA_PUT));
  sleep_ms(60'000);
}

JOB_TEST("a subscriber gets the errors that match its mask") {
  const Rig rig;
  gni_err_handle_t errors = nullptr;
  std::array<gni_error_event_t, 4> events{};
  CHECK_EQ(GNI_SubscribeErrors(nullptr, 0, 0xFF, 0, &errors), GNI_RC_INVALID_PARAM);
  OK(GNI_SubscribeErrors(rig.nic, 0, GNI_ERRMASK_CRITICAL, 0, &errors));
  rig.status_of(stale_put(rig));
  CHECK_EQ(GNI_GetErrorEvent(errors, events.data()), GNI_RC_NOT_DONE);
  gni_error_mask_t before = 0;
  OK(GNI_SetErrorMask(errors, GNI_ERRMASK_TRANSACTION, &before));
  rig.status_of(stale_put(rig));
  rig.status_of(stale_put(rig));
  uint32_t count = 0;
  OK(GNI_WaitErrorEvents(errors, events.data(), events.size(), 5, &count));
  CHECK(before == GNI_ERRMASK_CRITICAL);
  CHECK(count == 2);
  CHECK(events[0].ptag == listed("PMI_GNI_PTAG"));
  CHECK(events[1].serial_number == events[0].serial_number + 1);
  CHECK_EQ(GNI_SetErrorPtag(errors, 1), GNI_RC_PERMISSION_ERROR);
  OK(GNI_ReleaseErrors(errors));
}

JOB_TEST("under chaos a monitor on Aries also wakes for nothing, until its first queue is read") {
  const Rig rig;
  std::array queues = {rig.queue(), rig.source};
  int empty = 0;
  for (int round = 0; round < 200; ++round) {
    auto put = rig.post(GNI_POST_FMA_PUT);
    OK(rig.start(put));
    uint32_t which = 0;
    OK(GNI_CqVectorMonitor(queues.data(), 2, ~uint64_t{0}, &which));
    if (gni_cq_entry_t entry = 0; which == 0) {
      ++empty;
      OK(GNI_CqVectorMonitor(queues.data(), 2, ~uint64_t{0}, &which));
      CHECK_EQ(which, 0);
      CHECK_EQ(GNI_CqGetEvent(queues[0], &entry), GNI_RC_NOT_DONE);
      OK(GNI_CqVectorMonitor(queues.data(), 2, ~uint64_t{0}, &which));
    }
    CHECK_EQ(which, 1);
    rig.finish(put);
  }
  CHECK((empty != 0) == (under_chaos() ? on_aries() : false));
}
