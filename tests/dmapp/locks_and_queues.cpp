#include <atomic>

#include "tests/dmapp/rig.hpp"

using namespace test;

// In a shared library.
extern "C" dmapp_lock_desc_t* library_locks();

namespace {

void count_under(Rig& rig, dmapp_lock_desc_t* lock, dmapp_seg_desc_t* segment, size_t word) {
  for (int round = 0; round < 50; ++round) {
    dmapp_lock_handle_t handle = nullptr;
    OK(dmapp_lock_acquire(lock, segment, 1, 0, &handle));
    uint64_t value = rig.get(word, 0) + 1;
    OK(dmapp_put(&rig.heap[word], &rig.sheap_seg, 0, &value, 1, DMAPP_QW));
    OK(round % 2 == 0 ? dmapp_lock_release(handle, 0) : dmapp_lock_release_addr(lock, 1, 0));
  }
  barrier();
  CHECK_EQ(rig.get(word, 0), 50 * rig.npes);
}

struct Inbox {
  Rig* rig;
  std::array<uint64_t, 3> next{};
  std::atomic<int> count{0};
};

// Messages count up, and grow and shrink. Each is answered with an AMO.
int take_message(void* context, void* data, uint32_t length, dmapp_pe_t sender) {
  auto& inbox = *static_cast<Inbox*>(context);
  const uint64_t number = inbox.next[sender]++;
  CHECK(length == (1 + number % 7) * 8);
  CHECK(static_cast<uint64_t*>(data)[number % 7] == number);
  OK(dmapp_aadd_qw(inbox.rig->heap, &inbox.rig->sheap_seg, sender, 1));
  ++inbox.count;
  return 0;
}

void exchange_messages(uint64_t flags) {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.queue_depth = 4;
  attributes.queue_nelems = 8;
  attributes.queue_flags = flags;
  Rig rig(attributes);
  Inbox inbox{&rig};
  dmapp_queue_handle_t queue = nullptr;
  OK(dmapp_queue_attach(take_message, &inbox, 0, &queue));
  std::array<uint64_t, 8> message{};
  CHECK_EQ(dmapp_queue_put(queue, &message, 8, DMAPP_QW, 0, 0), DMAPP_RC_INVALID_PARAM);
  for (uint64_t number = 0; number < 100; ++number) {
    message.fill(number);
    for (dmapp_pe_t pe = 0; pe < rig.npes; ++pe)
      OK(dmapp_queue_put(queue, &message, 1 + number % 7, DMAPP_QW, pe, 0));
  }
  while (flags == 0 && inbox.count != 300) OK(dmapp_progress());
  spin_until(rig.heap[0], 300);
  barrier();
  OK(dmapp_queue_detach(queue, 0));
  CHECK(inbox.count == 300);
  CHECK(dmapp_queue_detach(queue, 0) == DMAPP_RC_INVALID_PARAM);
}

}  // namespace

JOB_TEST("a lock excludes, in the heap, in static data and in a shared library", .pes = 5) {
  Rig rig;
  static dmapp_lock_desc_t in_data;
  count_under(rig, &rig.heap[10], &rig.sheap_seg, 0);
  count_under(rig, &in_data, &rig.data_seg, 1);
  count_under(rig, &library_locks()[3], &rig.data_seg, 2);
  CHECK(rig.heap[10] == 0);
  CHECK(in_data == 0);
  // Other than as locks, a library's variables are outside the data segment.
  CHECK_EQ(dmapp_put(library_locks(), &rig.data_seg, 0, rig.heap, 1, DMAPP_QW), DMAPP_RC_INVALID_PARAM);
}

JOB_TEST("a lock is granted in the order of asking, and try does not wait", .pes = 4) {
  Rig rig;
  dmapp_lock_desc_t* lock = &rig.heap[10];
  dmapp_lock_handle_t handle = nullptr;
  if (rig.pe == 0) OK(dmapp_lock_try(lock, &rig.sheap_seg, 0, 0, &handle));
  barrier();
  if (rig.pe != 0) CHECK_EQ(dmapp_lock_try(lock, &rig.sheap_seg, 0, 0, &handle), DMAPP_RC_NOT_DONE);
  barrier();
  if (rig.pe == 0) {
    // The lock's word changes as each PE gets in line.
    for (const dmapp_pe_t pe : {3, 1, 2}) {
      const uint64_t before = rig.get(10, 0);
      OK(dmapp_aadd_qw(&rig.heap[1], &rig.sheap_seg, pe, 1));
      while (rig.get(10, 0) == before) sleep_ms(1);
    }
  } else {
    spin_until(rig.heap[1], 1);
    OK(dmapp_lock_acquire(lock, &rig.sheap_seg, 0, 0, &handle));
    uint64_t place = 0;
    OK(dmapp_afadd_qw(&place, rig.heap, &rig.sheap_seg, 0, 1));
    CHECK_EQ(place, rig.pe % 3);
  }
  OK(dmapp_lock_release(handle, 0));
  CHECK_EQ(dmapp_lock_release(handle, 0), DMAPP_RC_INVALID_PARAM);
}

JOB_TEST("DMAPP_MAX_LOCKS bounds the locks that a PE holds", .pes = 1, .variables = "DMAPP_MAX_LOCKS=2") {
  Rig rig;
  dmapp_lock_handle_t handle = nullptr;
  for (size_t index = 0; index < 3; ++index)
    CHECK_EQ(dmapp_lock_acquire(&library_locks()[index], &rig.data_seg, 0, 0, &handle),
             index < 2 ? DMAPP_RC_SUCCESS : DMAPP_RC_NO_SPACE);
}

JOB_TEST("queued messages run the callback in order as the target makes progress", .pes = 3) {
  exchange_messages(0);
}

JOB_TEST("with asynchronous progress they run while the target only spins", .pes = 3) {
  exchange_messages(DMAPP_QUEUE_ASYNC_PROGRESS);
}

JOB_TEST("callbacks that answer each other do not block on full queues") {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.queue_depth = 2;
  const Rig rig(attributes);
  static dmapp_queue_handle_t queue = nullptr;
  static std::atomic<int> received = 0;
  const auto answer = [](void* /*context*/, void* data, uint32_t length, dmapp_pe_t sender) {
    if (length != 0) OK(dmapp_queue_put(queue, data, 0, DMAPP_QW, sender, 0));
    ++received;
    return 0;
  };
  OK(dmapp_queue_attach(answer, nullptr, 0, &queue));
  for (int count = 0; count < 200; ++count) OK(dmapp_queue_put(queue, rig.heap, 1, DMAPP_QW, rig.next, 0));
  while (received != 2 * 200) OK(dmapp_progress());
}
