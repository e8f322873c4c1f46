#include <thread>

#include "tests/ugni/exchange.hpp"

using namespace test;

JOB_TEST("a datagram waits for its peer, is copied at both ends, and is reaped once") {
  const Rig rig;
  Exchange exchange(rig, true, 10 + rank());
  CHECK_EQ(GNI_EpPostData(exchange.ep, rig.memory, 129, nullptr, 0), GNI_RC_SIZE_ERROR);
  CHECK_EQ(exchange.post(~0ULL), GNI_RC_INVALID_PARAM);
  if (rank() == 0) {
    OK(exchange.post(1ULL << 63));
    exchange.sent = 0;
    CHECK_EQ(exchange.post(), GNI_RC_ERROR_RESOURCE);
    CHECK_EQ(Exchange(rig, true, 0).post(), GNI_RC_ERROR_RESOURCE);
    CHECK_EQ(GNI_EpPostDataWait(exchange.ep, 5, &exchange.state, &exchange.node, &exchange.instance),
             GNI_RC_TIMEOUT);
    CHECK(exchange.look() == GNI_RC_SUCCESS);
    CHECK(exchange.state == GNI_POST_PENDING);
  }
  barrier();
  if (rank() == 1) OK(exchange.post(0));
  uint64_t id = 5;
  OK(GNI_PostdataProbeWaitById(rig.nic, ~0U, &id));
  OK(GNI_PostDataProbe(rig.nic, &exchange.node, &exchange.instance));
  CHECK(id == (rank() == 0 ? 1ULL << 63 : 0));
  CHECK(exchange.received == 0);
  OK(GNI_EpPostDataTestById(exchange.ep, id, &exchange.state, &exchange.node, &exchange.instance));
  CHECK(exchange.state == GNI_POST_COMPLETED);
  CHECK(exchange.received == 10U + next_rank());
  CHECK(exchange.node == rig.peer_node);
  CHECK(exchange.look() == GNI_RC_NO_MATCH);
  CHECK(GNI_PostDataProbeById(rig.nic, &id) == GNI_RC_NO_MATCH);
}

JOB_TEST("wildcards never match each other, and one that a peer matched blocks a post to it") {
  const Rig rig;
  Exchange wildcard(rig, false, 0);
  Exchange spare(rig, false, 0);
  Exchange bound(rig, true, 9);
  OK(wildcard.post());
  OK(spare.post());
  barrier();
  CHECK(wildcard.look() == GNI_RC_SUCCESS);
  CHECK(wildcard.state == GNI_POST_PENDING);
  barrier();
  if (rank() == 0) {
    OK(bound.post());
    bound.complete();
  }
  barrier();
  if (rank() == 0) return;
  CHECK_EQ(bound.post(), GNI_RC_ERROR_RESOURCE);
  wildcard.complete();
  CHECK(wildcard.received == 9);
  CHECK(wildcard.instance == 0);
  CHECK(spare.look() == GNI_RC_SUCCESS);
  CHECK(spare.state == GNI_POST_PENDING);
}

JOB_TEST("bound posts meet although a wildcard is always open") {
  // Open MPI's handshake: the wildcard answers with zeros, and both repost until they hear the real thing.
  const Rig rig;
  Exchange wildcard(rig, false, 0);
  Exchange bound(rig, true, 1);
  OK(wildcard.post());
  barrier();
  bool wants = rank() == 0;
  bool posted = false;
  for (int matches = 0; bound.received == 0; CHECK(matches < 50)) {
    if (wants && !posted) posted = bound.post() == GNI_RC_SUCCESS;
    if (posted && bound.look() == GNI_RC_SUCCESS && bound.state == GNI_POST_COMPLETED) posted = false;
    if (wildcard.look() == GNI_RC_SUCCESS && wildcard.state == GNI_POST_COMPLETED) {
      OK(wildcard.post());
      wants = true;
      ++matches;
    }
  }
}

JOB_TEST("a cancelled datagram is still reaped, and a destroyed endpoint's is gone") {
  const Rig rig;
  Exchange exchange(rig, false, 0);
  CHECK_EQ(GNI_EpPostDataCancel(exchange.ep), GNI_RC_NO_MATCH);
  OK(exchange.post(4));
  CHECK_EQ(GNI_EpPostDataCancelById(exchange.ep, 5), GNI_RC_NO_MATCH);
  OK(GNI_EpPostDataCancel(exchange.ep));
  uint64_t id = 0;
  OK(GNI_PostDataProbeById(rig.nic, &id));
  CHECK(id == 4);
  CHECK(exchange.look() == GNI_RC_SUCCESS);
  CHECK(exchange.state == GNI_POST_TERMINATED);
  OK(exchange.post(6));
  OK(GNI_EpDestroy(exchange.ep));
  CHECK_EQ(GNI_PostdataProbeWaitById(rig.nic, 1, &id), GNI_RC_TIMEOUT);
}

JOB_TEST("a datagram to oneself wakes a waiting probe although its endpoint is gone", .pes = 1) {
  const Rig rig;
  uint64_t id = 0;
  std::thread waiter([&] { OK(GNI_PostdataProbeWaitById(rig.nic, ~0U, &id)); });
  const Exchange farewell(rig, true, 0);
  OK(GNI_EpPostDataWId(farewell.ep, nullptr, 0, nullptr, 0, 1));
  OK(GNI_EpDestroy(farewell.ep));
  waiter.join();
  CHECK_EQ(id, 1);

  Exchange alone(rig, true, 8);
  OK(alone.post());
  alone.complete();
  CHECK_EQ(alone.received, 8);
}

JOB_TEST("a rule can fail a datagram", .options = "--fault 'error op=datagram'") {
  const Rig rig;
  Exchange exchange(rig, true, 1);
  OK(exchange.post());
  exchange.complete(GNI_POST_ERROR);
  CHECK_EQ(exchange.received, 0);
}
