// Short messages, the shared message queue and the dqueue.
#define CRAY_CONFIG_GHAL_ARIES
#include <random>

#include "tests/ugni/mailboxes.hpp"

using namespace test;

namespace {

int keep_message(uint32_t sender, uint32_t /*node*/, void* message, uint8_t tag, void* kept) {
  static_cast<std::vector<uint64_t>*>(kept)->push_back(*static_cast<uint64_t*>(message) + sender * 100ULL +
                                                       tag * 1000ULL);
  return 1;
}

}  // namespace

JOB_TEST("mailboxes are small, and a multiple of 64 bytes", .pes = 1) {
  CHECK(size_needed(72, 1024) < 5200);
  CHECK(size_needed(72, 1024) % 64 == 0);
  CHECK(size_needed(64, 16384) < 40000);
  const Rig rig;
  CHECK_EQ(send(rig, 1), GNI_RC_INVALID_PARAM);
  connect(rig, 2, 64);
  OK(send(rig, 1));
  CHECK_EQ(receive(rig), 1);
  CHECK_EQ(GNI_SmsgSend(rig.ep, rig.memory + 1000, 60, rig.memory + 1000, 8, 0), GNI_RC_ERROR_RESOURCE);
  OK(GNI_SmsgSendWTag(rig.ep, rig.memory + 1000, 60, rig.memory + 1000, 8, 0, 0));
}

JOB_TEST("a message may arrive, with its event, before the receiver's init") {
  const Rig rig;
  if (rank() == 0) {
    connect(rig, 4, 64);
    OK(GNI_EpSetEventData(rig.ep, 0, 77) | send(rig, 5));
    return;
  }
  CHECK_EQ(GNI_CQ_GET_INST_ID(wait_event(rig.arrivals)), 77);
  connect(rig, 4, 64);
  void* message = nullptr;
  OK(GNI_SmsgGetNext(rig.ep, &message));
  CHECK_EQ(receive(rig), 5);
}

JOB_TEST("a message stays until released, and another tag skips nothing") {
  const Rig rig;
  connect(rig, 4, 64);
  CHECK_EQ(GNI_SmsgRelease(rig.ep), GNI_RC_NOT_DONE);
  OK(send(rig, 1, 7) | send(rig, 2, 8));
  barrier();
  void* first = nullptr;
  void* again = nullptr;
  uint8_t tag = 8;
  CHECK_EQ(GNI_SmsgGetNextWTag(rig.ep, &first, &tag), GNI_RC_NO_MATCH);
  tag = GNI_SMSG_ANY_TAG;
  OK(GNI_SmsgGetNextWTag(rig.ep, &first, &tag) | send(rig, 3) | GNI_SmsgGetNext(rig.ep, &again));
  CHECK(tag == 7);
  CHECK(first == again);
  CHECK(address(first) % 8 == 0);
  for (uint64_t value = 1; value <= 3; ++value) CHECK_EQ(receive(rig), value);
}

JOB_TEST("credits run out, are counted, and come back with no poll and no source entry") {
  const Rig rig;
  connect(rig, 4, 1024);
  for (uint64_t value = 0; value < 4; ++value) OK(send(rig, value));
  CHECK_EQ(send(rig, 4), GNI_RC_NOT_DONE);
  barrier();
  for (uint64_t value = 0; value < 4; ++value) CHECK_EQ(receive(rig), value);
  barrier();
  CHECK(is_empty(rig.source));
  int large = 0;
  while (GNI_SmsgSend(rig.ep, rig.memory + 4000, 1024, nullptr, 0, 0) == GNI_RC_SUCCESS) ++large;
  CHECK(large >= 1);
  CHECK(large < 4);
  CHECK(statistic(rig, GNI_STAT_SMSG_MBOX_CREDITS_STALL) == 1);
  CHECK(statistic(rig, GNI_STAT_SMSG_BUFF_CREDITS_STALL) == 1);
  if (on_aries()) CHECK(statistic(rig, GNI_STAT_FMA_LAUNCH_COUNT) == 4U + large);
  OK(GNI_ResetNicStat(rig.nic, GNI_STAT_SMSG_MBOX_CREDITS_STALL) |
     statistic(rig, GNI_STAT_SMSG_MBOX_CREDITS_STALL));
}

JOB_TEST("one-way messages of random sizes arrive whole, in order, and by their last event",
         .options = "--fault 'delay 1ms op=smsg every=97'") {
  for (const bool mappable : {true, false}) {
    const Rig rig(0, 4096, mappable);
    connect(rig, 8, 2000);
    std::mt19937 random(11);  // NOLINT(cert-msc32-c,cert-msc51-cpp): both sides draw the same
    for (uint32_t number = 0; number < 1000; ++number) {
      std::string text(random() % 3 == 0 ? random() % 2001 : random() % 40, ' ');
      for (char& letter : text) letter = static_cast<char>(random());
      if (rank() == 0) {
        const auto half = static_cast<uint32_t>(text.size() / 2);
        while (GNI_SmsgSend(rig.ep, text.data(), half, &text[half], text.size() - half, number) ==
               GNI_RC_NOT_DONE) {
        }
        continue;
      }
      void* message = nullptr;
      wait_event(rig.arrivals);
      OK(GNI_SmsgGetNext(rig.ep, &message) | std::memcmp(message, text.data(), text.size()) |
         GNI_SmsgRelease(rig.ep));
    }
    for (uint32_t number = 0; rank() == 0 && number < 1000; ++number)
      CHECK_EQ(GNI_CQ_GET_MSG_ID(wait_event(rig.source)), number);
    barrier();
    OK(GNI_CdmDestroy(rig.cdm));
  }
}

JOB_TEST("a mailbox can be used again without being zeroed") {
  const Rig rig;
  for (uint64_t round = 0; round < 3; ++round) {
    connect(rig, 2, 64);
    void* message = nullptr;
    CHECK_EQ(GNI_SmsgGetNext(rig.ep, &message), GNI_RC_NOT_DONE);
    barrier();
    OK(send(rig, round) | send(rig, round));
    CHECK_EQ(send(rig, round), GNI_RC_NOT_DONE);
    barrier();
    for (uint64_t count = 0; count < 2 - round; ++count) CHECK_EQ(receive(rig), round);
    OK(GNI_EpUnbind(rig.ep) | GNI_EpBind(rig.ep, rig.peer_node, next_rank()));
    barrier();
  }
}

JOB_TEST("only an auto-retransmit mailbox resends, and later messages pass a lost one",
         .options = "--fault 'error op=smsg status=ORB_TIMEOUT nth=2'", .chip = "aries") {
  const Rig rig;
  connect(rig, 4, 64, rank() == 0 ? GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT : GNI_SMSG_TYPE_MBOX);
  OK(GNI_SmsgSetMaxRetrans(rig.nic, 3) | GNI_SmsgSetDeliveryMode(rig.nic, GNI_DLVMODE_IN_ORDER));
  OK(send(rig, 1));
  OK(send(rig, 2, 0, rank() == 0 ? GNI_RC_SUCCESS : GNI_RC_TRANSACTION_ERROR));
  OK(send(rig, 3));
  CHECK_EQ(receive(rig), 1);
  if (rank() == 1) CHECK_EQ(receive(rig), 2);
  CHECK_EQ(receive(rig), 3);
  CHECK_EQ(statistic(rig, GNI_STAT_SMSG_RETRANS_COUNT), rank() == 0 ? 1 : 0);
}

JOB_TEST("a shared message queue connects nodes and delivers to instances", .pes = 4, .options = "-N 2") {
  const Rig rig;
  const int partner = (rank() + 2) % 4;
  const uint32_t far_node = gather(rig.node)[partner];
  gni_ep_handle_t endpoint = rig.endpoint(rig.source, far_node, partner);
  std::vector<uint64_t> kept;
  gni_msgq_attr_t attributes{16, 4, 16, 1, 2, GNI_MSGQ_MODE_BLOCKING, 16};
  gni_msgq_handle_t queue = nullptr;
  uint32_t bytes = 0;
  OK(GNI_MsgqSize(&attributes, &bytes) |
     GNI_MsgqInit(rig.nic, keep_message, &kept, rig.source, &attributes, &queue));
  uint64_t value = 7;
  CHECK_EQ(GNI_MsgqSend(queue, endpoint, &value, 8, nullptr, 0, 0, 0), GNI_RC_NO_MATCH);
  barrier();
  gni_msgq_ep_attr_t own{};
  if (rank() % 2 == 0) OK(GNI_MsgqGetConnAttrs(queue, far_node, &own, &bytes));
  auto all = gather(own);
  if (rank() % 2 == 0) {
    CHECK_EQ(GNI_MsgqGetConnAttrs(queue, far_node, &own, &bytes), GNI_RC_INVALID_STATE);
    OK(GNI_MsgqConnect(queue, far_node, &all[partner]));
  }
  barrier();
  CHECK_EQ(GNI_MsgqSend(queue, endpoint, &value, 8, rig.memory, 16, 0, 0), GNI_RC_SIZE_ERROR);
  for (int count = 0; count < 4; ++count) OK(GNI_MsgqSend(queue, endpoint, &value, 8, nullptr, 0, 42, 3));
  CHECK_EQ(GNI_MsgqSend(queue, endpoint, &value, 8, nullptr, 0, 42, 3), GNI_RC_NOT_DONE);
  CHECK_EQ(GNI_MsgqIdle(queue), GNI_RC_NOT_DONE);
  for (int count = 0; count < 4; ++count)
    CHECK_EQ(GNI_CQ_GET_TYPE(wait_event(rig.source)), GNI_CQ_EVENT_TYPE_MSGQ);
  barrier();
  OK(GNI_MsgqProgress(queue, ~0U));
  CHECK(kept == std::vector<uint64_t>(4, 3007 + 100 * partner));
  barrier();
  if (rank() % 2 == 0) OK(GNI_MsgqConnRelease(queue, far_node));
  OK(GNI_MsgqRelease(queue));
}

JOB_TEST("a dqueue runs its callback on progress") {
  const Rig rig;
  std::string kept;
  gni_dqueue_in_attr_t wanted{
      0,
      0,
      0,
      2,
      [](void* text, void* data, uint32_t length, uint32_t /*node*/, uint32_t sender) {
        static_cast<std::string*>(text)
            ->append(static_cast<char*>(data), length)
            .append(std::to_string(sender));
        return 0;
      },
      &kept};
  gni_dqueue_out_attr_t own{};
  gni_dqueue_handle_t queue = nullptr;
  OK(GNI_DqueueInit(rig.nic, &wanted, &own, &queue));
  OK(GNI_DqueueConnect(queue, gather(own).data(), 2));
  if (rank() == 0) {
    const Fault failed("error op=dqueue");
    CHECK_EQ(GNI_DqueuePut(queue, std::string("lost").data(), 4, rig.peer_node, 1), GNI_RC_TRANSACTION_ERROR);
  }
  OK(GNI_DqueuePut(queue, std::string("from ").data(), 5, rig.peer_node, next_rank()));
  while (kept.empty()) OK(GNI_DqueueProgress(queue));
  CHECK_EQ(kept, "from " + std::to_string(next_rank()));
  barrier();
  OK(GNI_DqueueFini(queue));
}

JOB_TEST("rules delay, fail and corrupt the messages of a shared queue, which keep their order") {
  const Rig rig;
  std::vector<uint64_t> kept;
  gni_msgq_attr_t attributes{16, 8, 16, 1, 1, GNI_MSGQ_MODE_BLOCKING, 16};
  gni_msgq_handle_t queue = nullptr;
  OK(GNI_MsgqInit(rig.nic, keep_message, &kept, rig.source, &attributes, &queue));
  gni_msgq_ep_attr_t own{};
  OK(GNI_MsgqGetConnAttrs(queue, rig.peer_node, &own, nullptr));
  OK(GNI_MsgqConnect(queue, rig.peer_node, &gather(own)[next_rank()]));
  if (rank() == 0) {
    const Fault late("delay 20ms op=msgq nth=1");
    const Fault failed("error op=msgq nth=2");
    const Fault resent("drop op=msgq nth=3");
    const Fault flipped("corrupt op=msgq nth=4 bit=4");
    std::vector<uint64_t> failures;
    const double time = time_of([&] {
      for (uint64_t value = 1; value <= 4; ++value)
        OK(GNI_MsgqSend(queue, rig.ep, &value, 8, nullptr, 0, value, 0));
      for (int count = 0; count < 4; ++count) {
        gni_cq_entry_t entry = 0;
        if (GNI_CqWaitEvent(rig.source, -1, &entry) != GNI_RC_SUCCESS)
          failures.push_back(GNI_CQ_GET_MSG_ID(entry));
      }
    });
    CHECK(time >= 20);
    CHECK(failures == std::vector<uint64_t>{2});
    CHECK_EQ(resent.hits(), 1);
  } else {
    while (kept.size() < 3) OK(GNI_MsgqProgress(queue, ~0U));
    CHECK(kept == std::vector<uint64_t>{1, 3, 20});
  }
}
