// Streams of one-word puts, whose translations a thread keeps. Each test changes something behind that cache.
#include <sys/wait.h>
#include <unistd.h>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

constexpr uint16_t streamed = GNISIM_CQMODE_NOW | GNISIM_CQMODE_ANY_ALIGNMENT | GNISIM_CQMODE_LATE_FENCE;

// As libdmapp posts it: the daemon gets what cannot be done at once.
gni_return_t put_word(const Rig& rig, const Region& region, uint64_t offset, uint64_t value) {
  auto put = rig.post(GNI_POST_FMA_PUT);
  put.local_addr = address(&value);
  put.remote_addr = region.start + offset;
  put.remote_mem_hndl = region.handle;
  auto at_once = put;
  at_once.cq_mode = streamed;
  const gni_return_t result = rig.start(at_once);
  if (result != GNI_RC_NOT_DONE) return result;
  OK(rig.start(put));
  return GNI_CQ_STATUS_OK(rig.finish(put)) ? GNI_RC_SUCCESS : GNI_RC_TRANSACTION_ERROR;
}

void stream(const Rig& rig, const Region& region) {
  for (uint64_t word = 0; word < 200; ++word) OK(put_word(rig, region, 8 * word, word));
}

}  // namespace

JOB_TEST("a stream keeps to its region, and takes unaligned words") {
  const Rig rig(0, 64, true);
  constexpr uint64_t bytes = 8 * Rig::words;
  stream(rig, rig.peer);
  OK(put_word(rig, rig.peer, bytes - 8, 7) | put_word(rig, rig.peer, 2001, 9));
  for (const uint64_t outside : {bytes - 7, bytes, uint64_t{0} - 8})
    CHECK_EQ(put_word(rig, rig.peer, outside, 1), GNI_RC_INVALID_PARAM);
  barrier();
  CHECK(rig.memory[199] == 199);
  CHECK(rig.memory[Rig::words - 1] == 7);
  CHECK(rig.memory[250] == 9 << 8);
}

JOB_TEST("a stream stops at once when its region is deregistered, or becomes read-only") {
  Rig rig(0, 64, true);
  stream(rig, rig.peer);
  barrier();
  OK(GNI_MemDeregister(rig.nic, &rig.own.handle));
  barrier();
  CHECK_EQ(put_word(rig, rig.peer, 8, 5), GNI_RC_TRANSACTION_ERROR);
  const Region read_only =
      gather(rig.region(rig.memory, 8 * Rig::words, nullptr, GNI_MEM_READ_ONLY))[next_rank()];
  for (int word = 0; word < 100; ++word) CHECK_EQ(put_word(rig, read_only, 8, 5), GNI_RC_TRANSACTION_ERROR);
  barrier();
  CHECK_EQ(rig.memory[1], 1);
}

JOB_TEST("a stream stops when its target's memory is unmapped") {
  const Rig rig(0, 64, true);
  stream(rig, rig.peer);
  barrier();
  OK(gnisim_mem_unmap(rig.memory));
  barrier();
  CHECK_EQ(put_word(rig, rig.peer, 8, 5), GNI_RC_TRANSACTION_ERROR);
}

JOB_TEST("a stream stops while its target is checkpointed, and goes on after") {
  const Rig rig(0, 64, true);
  stream(rig, rig.peer);
  barrier();
  if (rank() == 1) OK(GNI_CdmCheckpoint(rig.cdm));
  barrier();
  if (rank() == 0) CHECK_EQ(put_word(rig, rig.peer, 8, 5), GNI_RC_TRANSACTION_ERROR);
  barrier();
  if (rank() == 1) OK(GNI_CdmResume(rig.cdm));
  barrier();
  OK(put_word(rig, rig.peer, 16, 7));
  barrier();
  CHECK(rig.memory[1] == 1);
  CHECK(rig.memory[2] == 7);
}

JOB_TEST("a stream stops when its target's domain is destroyed") {
  const Rig rig(0, 64, true);
  stream(rig, rig.peer);
  barrier();
  if (rank() == 1) OK(GNI_CdmDestroy(rig.cdm));
  barrier();
  if (rank() == 0) CHECK_EQ(put_word(rig, rig.peer, 8, 5), GNI_RC_TRANSACTION_ERROR);
  barrier();
  CHECK_EQ(rig.memory[1], 1);
}

JOB_TEST("a stream follows its endpoint to another node", .pes = 3) {
  const Rig rig(0, 64, true);
  const auto nodes = gather(rig.node);
  const auto regions = gather(rig.own);
  stream(rig, rig.peer);
  barrier();
  const int other = (rank() + 2) % 3;
  OK(GNI_EpUnbind(rig.ep) | GNI_EpBind(rig.ep, nodes[other], other));
  OK(put_word(rig, regions[other], 0, 100 + rank()));
  barrier();
  CHECK_EQ(rig.memory[0], 100 + next_rank());
}

JOB_TEST("a rule that is armed in mid-stream hits the next word") {
  const Rig rig(0, 64, true);
  stream(rig, rig.peer);
  if (rank() != 0) return;
  const Fault fault("error op=put");
  CHECK_EQ(put_word(rig, rig.peer, 0, 5), GNI_RC_TRANSACTION_ERROR);
  CHECK_EQ(fault.hits(), 1);
}

JOB_TEST("the child of a fork cannot go on with its parent's stream", .pes = 1) {
  const Rig rig(0, 64, true);
  stream(rig, rig.peer);
  const pid_t child = fork();
  if (child == 0) {
    auto put = rig.post(GNI_POST_FMA_PUT, 5, 0);
    put.cq_mode = streamed;
    _exit(rig.start(put) == GNI_RC_SUCCESS ? 1 : 0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(rig.memory[0] == 0);
}
