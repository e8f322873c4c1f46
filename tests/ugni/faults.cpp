// Each action of the rules, as a uGNI program sees it. PE 0 arms the rules and posts; PE 1 is the target.
#include <dlfcn.h>

#include <bit>
#include <csignal>
#include <numeric>
#include <optional>
#include <sstream>

#include "tests/support/shell.hpp"
#include "tests/ugni/exchange.hpp"
#include "tests/ugni/mailboxes.hpp"

using namespace test;

namespace {

constexpr size_t scratch = Rig::words / 2;

// Word i holds i + 1 on PE 0, and 0 on PE 1.
struct Pair : Rig {
  Pair() : Rig(GNI_CDM_MODE_ERR_NO_KILL) {
    if (rank() == 0) std::iota(memory, memory + scratch, 1);
    barrier();
  }

  uint64_t remote(size_t word) const {
    run(post(GNI_POST_FMA_GET, scratch, word));
    return memory[scratch];
  }

  gni_post_descriptor_t fetch_add(size_t local_word, size_t remote_word, uint64_t operand) const {
    auto amo = post(GNI_POST_AMO, local_word, remote_word);
    amo.amo_cmd = GNI_FMA_ATOMIC_FADD;
    amo.first_operand = operand;
    return amo;
  }

  // The whole text of the status, and whether a retry can help.
  std::string verdict(gni_post_descriptor_t descriptor) const {
    OK(start(descriptor));
    const gni_cq_entry_t entry = finish(descriptor);
    uint32_t recoverable = 0;
    if (GNI_CQ_STATUS_OK(entry)) return "ok";
    OK(GNI_CqErrorRecoverable(entry, &recoverable));
    return text_of(entry) + (recoverable != 0 ? " again" : " never");
  }
};

const char* timed_out() {
  return on_aries() ? "SOURCE_SSID:ORB_TIMEOUT:CPLTN_SRSP again" : "SOURCE_SSID_SRSP:REQUEST_TIMEOUT again";
}

int bits_apart(const uint64_t* left, const uint64_t* right, size_t words) {
  return std::inner_product(left, left + words, right, 0, std::plus(),
                            [](uint64_t a, uint64_t b) { return std::popcount(a ^ b); });
}

}  // namespace

JOB_TEST("delay holds data and completion back, and jitter only adds") {
  const Pair pair;
  if (rank() != 0) return;
  for (const char* rule : {"delay 20ms op=put", "delay 20ms jitter=10ms op=put"}) {
    const Fault fault(rule);
    CHECK(time_of([&] { pair.run(pair.post(GNI_POST_FMA_PUT, 1, 1)); }) >= 20);
  }
  auto held = pair.post(GNI_POST_RDMA_PUT, 2, 2);
  {
    const Fault fault("delay 1h op=put");
    OK(pair.start(held));
    CHECK(pair.remote(1) == 2);
    CHECK(pair.remote(2) == 0);
    CHECK(is_empty(pair.source));
    CHECK(fault.hits() == 1);
  }
  CHECK(GNI_CQ_STATUS_OK(pair.finish(held)));
  CHECK(pair.remote(2) == 3);
}

JOB_TEST("bandwidth is shared by all who match", .pes = 3,
         .options = "--fault 'bandwidth 1MB/s op=put expect=3'") {
  const Rig rig;
  rig.memory[0] = 7;
  std::chrono::steady_clock::time_point begin = std::chrono::steady_clock::now();
  begin = gather(begin)[0];
  rig.run(rig.post(GNI_POST_RDMA_PUT, 0, scratch, 20'000));
  barrier();
  CHECK(std::chrono::steady_clock::now() - begin >= std::chrono::milliseconds(60));
  CHECK(rig.memory[scratch] == 7);
}

JOB_TEST("error gives the chip's status and moves nothing") {
  const Pair pair;
  if (rank() != 0) return;
  const auto verdict_under = [&](const std::string& rule) {
    const Fault fault(rule);
    return pair.verdict(pair.post(GNI_POST_FMA_PUT));
  };
  CHECK_EQ(verdict_under("error"), on_aries() ? "SOURCE_SSID:PKT_MISROUTED:CPLTN_DREQ never"
                                              : "SOURCE_SSID_DREQ:MISROUTED_PKT never");
  CHECK_EQ(verdict_under(on_aries() ? "error status=DATA_ERR" : "error status=stale_ssid"),
           on_aries() ? "SOURCE_SSID:DATA_ERR:CPLTN_DREQ again" : "SOURCE_SSID_SRSP:STALE_SSID again");
  CHECK(pair.remote(0) == 0);
  CHECK(pair.verdict(pair.post(GNI_POST_FMA_PUT)) == "ok");
  CHECK(pair.remote(0) == 1);
}

JOB_TEST("drop loses the request, or only the response") {
  const Pair pair;
  if (rank() != 0) return;
  for (const uint64_t landed : {0, 1}) {
    {
      const Fault fault(landed != 0 ? "drop lost=response" : "drop");
      for (const auto& post : {pair.post(GNI_POST_FMA_PUT, 0, 0), pair.post(GNI_POST_RDMA_PUT, 0, 1),
                               pair.post(GNI_POST_FMA_GET, 5, 9), pair.fetch_add(6, 2, 1)})
        CHECK_EQ(pair.verdict(post), timed_out());
    }
    CHECK(pair.remote(0) == landed);
    CHECK(pair.remote(1) == landed);
    CHECK(pair.remote(2) == landed);
    CHECK(pair.memory[5] == 6);
    CHECK(pair.memory[6] == 7);
  }
}

JOB_TEST("corrupt flips exactly one bit of each kind of payload, and says nothing") {
  const Pair pair;
  if (rank() == 1) CHECK_EQ(std::popcount(GNI_CQ_GET_DATA(wait_event(pair.arrivals)) ^ 0x55), 1);
  if (rank() != 0) return;
  constexpr size_t words = 1000;
  for (const auto& [put, get] :
       {std::pair{GNI_POST_FMA_PUT, GNI_POST_FMA_GET}, {GNI_POST_RDMA_PUT, GNI_POST_RDMA_GET}}) {
    for (const char* rule : {"corrupt op=put", "corrupt op=get"}) {
      const Fault fault(rule);
      pair.run(pair.post(put, 0, 0, words * 8));
      pair.run(pair.post(get, scratch, 0, words * 8));
      CHECK(bits_apart(pair.memory, pair.memory + scratch, words) == 1);
      CHECK(pair.memory[words - 1] == words);
    }
  }
  const Fault fault("corrupt op=amo,cqwrite");
  pair.run(pair.fetch_add(0, words, 0));
  CHECK_EQ(std::popcount(pair.remote(words)), 1);
  auto write = pair.post(GNI_POST_CQWRITE);
  write.cqwrite_value = 0x55;
  pair.run(write);
}

JOB_TEST("corrupt flips one bit of a transfer that goes in slices",
         .options = "--fault 'corrupt from=0' --seed 3") {
  const Rig rig;
  std::vector<uint64_t> large(size_t{3} << 20);
  const Region own = rig.region(large.data(), large.size() * 8);
  const Region other = gather(own)[next_rank()];
  auto put = rig.post(GNI_POST_RDMA_PUT, 0, 0, large.size() * 8);
  std::tie(put.local_addr, put.local_mem_hndl, put.remote_addr, put.remote_mem_hndl) =
      std::tie(own.start, own.handle, other.start, other.handle);
  if (rank() == 0) rig.run(put);
  barrier();
  CHECK_EQ(bits_apart(large.data(), std::vector<uint64_t>(large.size()).data(), large.size()), rank());
}

JOB_TEST("stall holds all that fits from the picked operation on, and then is over") {
  const Pair pair;
  if (rank() != 0) return;
  std::array puts = {pair.post(GNI_POST_FMA_PUT, 1, 1), pair.post(GNI_POST_FMA_PUT, 2, 2)};
  {
    const Fault fault("stall 1h op=put nth=2");
    pair.run(pair.post(GNI_POST_FMA_PUT));
    for (auto& put : puts) put.dlvr_mode = GNI_DLVMODE_IN_ORDER, OK(pair.start(put));
    CHECK(pair.remote(0) == 1);
    CHECK(pair.remote(1) == 0);
    CHECK(pair.remote(2) == 0);
    CHECK(fault.hits() == 1);
  }
  for (auto& put : puts) CHECK(GNI_CQ_STATUS_OK(pair.finish(put)));
  const Fault fault("stall 30ms op=put");
  CHECK(time_of([&] { pair.run(pair.post(GNI_POST_FMA_PUT, 3, 3)); }) >= 30);
  pair.run(pair.post(GNI_POST_FMA_PUT, 4, 4));
  CHECK(fault.hits() == 1);
  CHECK(pair.remote(2) == 3);
  CHECK(pair.remote(3) == 4);
}

JOB_TEST("partition fails all traffic while it stands, and a window opens and closes") {
  const Pair pair;
  if (rank() != 0) return;
  const std::string unreachable =
      on_aries() ? "SOURCE_SSID:ENDPOINT_UNREACHABLE:CPLTN_SRSP again" : timed_out();
  {
    const Fault fault("partition to=1");
    for (const auto type : {GNI_POST_FMA_PUT, GNI_POST_RDMA_GET})
      CHECK_EQ(pair.verdict(pair.post(type)), unreachable);
  }
  CHECK(pair.remote(0) == 0);
  CHECK(pair.memory[0] == 1);
  std::optional<Fault> fault;
  const auto wait_for = [&](const std::string& verdict) {
    while (pair.verdict(pair.post(GNI_POST_FMA_PUT)) != verdict) sleep_ms(1);
  };
  CHECK(time_of([&] { fault.emplace("partition after=40ms"), wait_for(unreachable); }) >= 40);
  CHECK(time_of([&] { fault.emplace("partition for=40ms expect=0-"), wait_for("ok"); }) >= 40);
}

JOB_TEST("overrun loses the event but not the data, and tells both ends",
         .options = "--fault 'overrun nth=2'") {
  const Pair pair;
  for (size_t word = 0; rank() == 0 && word < 3; ++word) {
    // This one has no event, so it does not count.
    pair.run(pair.post(GNI_POST_FMA_PUT, 9, 9));
    auto put = pair.post(GNI_POST_FMA_PUT, word, word);
    put.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
    CHECK_EQ(GNI_CQ_REM_OVERRUN(pair.run(put)) != 0, word == 1);
  }
  barrier();
  if (rank() == 0) return;
  CHECK(GNI_CQ_OVERRUN(wait_event(pair.arrivals, GNI_RC_ERROR_RESOURCE)) != 0);
  for (int event = 0; event < 2; ++event) wait_event(pair.arrivals);
  CHECK(is_empty(pair.arrivals));
  CHECK(pair.memory[1] == 2);
}

JOB_TEST("refuse fails a call at once, with no effect") {
  const Pair pair;
  if (rank() != 0) return;
  const Fault registration("refuse call=GNI_MemRegister size=1KiB- nth=2");
  gni_mem_handle_t handle{};
  for (const auto& [bytes, code] : {std::pair{4096, GNI_RC_SUCCESS},
                                    {8, GNI_RC_SUCCESS},
                                    {1024, GNI_RC_ERROR_RESOURCE},
                                    {4096, GNI_RC_SUCCESS}})
    CHECK_EQ(GNI_MemRegister(pair.nic, address(pair.memory), bytes, nullptr, 0, ~0U, &handle), code);
  const Fault elsewhere("refuse call=GNI_PostFma to=0 expect=0");
  const Fault post("refuse call=gni_postfma to=1 code=GNI_RC_NOT_DONE nth=1");
  auto put = pair.post(GNI_POST_FMA_PUT);
  CHECK_EQ(pair.start(put), GNI_RC_NOT_DONE);
  CHECK(pair.remote(0) == 0);
  CHECK(is_empty(pair.source));
  CHECK(registration.hits() == 1);
}

JOB_TEST("every function of uGNI can be refused", .pes = 1, .chip = "aries") {
  using Function = int (*)(void*, void*, void*, void*, void*, void*, void*, void*, void*, void*);
  const auto call = [](const std::string& name) {
    // A refusal reads no more than a handle's tag and a descriptor's length.
    static std::array<uint64_t, 64> blank{1};
    void* any = blank.data();
    return reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name.c_str()))(any, any, any, any, any, any, any,
                                                                         any, any, any);
  };
  std::istringstream names(shell("nm -D --defined-only $BUILD/sdk/lib/libugni.so | grep -o 'GNI_.*'").out);
  int count = 0;
  for (std::string name; names >> name; ++count) {
    const Fault fault("refuse code=ERROR_NOMEM call=" + name);
    CHECK(call(name) == GNI_RC_ERROR_NOMEM);
    CHECK(fault.hits() == 1);
  }
  CHECK_EQ(count, 115);
}

JOB_TEST("kill ends the initiator within the call, and its transfer never lands",
         .options = "--fault 'kill from=0 op=put nth=2'", .status = 128 + SIGKILL,
         .says = "PE 0 is killed by the rule 'kill from=0 op=put nth=2'") {
  const Pair pair;
  if (rank() == 1) {
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, nullptr);
    barrier();
    // A simulation samples its threads by a signal of its own.
    while (sigwaitinfo(&ending, nullptr) != SIGTERM) {
    }
    CHECK(pair.memory[0] == 1);
    CHECK(pair.memory[1] == 0);
    _exit(0);
  }
  barrier();
  pair.run(pair.post(GNI_POST_FMA_PUT));
  auto put = pair.post(GNI_POST_FMA_PUT, 1, 1);
  OK(pair.start(put));
  fail(__FILE__, __LINE__, "the PE lives on");
}

JOB_TEST("a mailbox resends up to its limit, and delivers once") {
  const Pair pair;
  std::fill_n(pair.memory, scratch, 0);
  barrier();
  connect(pair, 8, 8);
  if (rank() == 1) {
    for (const uint64_t expected : {1, 2, 4}) CHECK_EQ(receive(pair), expected);
    CHECK_EQ(std::popcount(receive(pair) ^ 5), 1);
    return;
  }
  OK(GNI_SmsgSetMaxRetrans(pair.nic, 3));
  uint64_t value = 0;
  for (const auto& [rule, hits, completion] : {std::tuple{"drop attempts=3 size=8", 3, GNI_RC_SUCCESS},
                                               {"drop lost=response", 1, GNI_RC_SUCCESS},
                                               {"drop attempts=all", 4, GNI_RC_TRANSACTION_ERROR},
                                               {"delay 1ms op=smsg", 1, GNI_RC_SUCCESS},
                                               {"corrupt", 1, GNI_RC_SUCCESS}}) {
    const Fault fault(rule);
    OK(send(pair, ++value, 0, completion));
    CHECK_EQ(fault.hits(), hits);
  }
  CHECK_EQ(statistic(pair, GNI_STAT_SMSG_RETRANS_COUNT), 7);
}

JOB_TEST("a plain mailbox does not resend", .options = "--fault 'drop from=0 nth=1'") {
  const Rig rig;
  connect(rig, 8, 8, GNI_SMSG_TYPE_MBOX);
  if (rank() == 1) return CHECK_EQ(receive(rig), 2);
  OK(send(rig, 1, 0, GNI_RC_TRANSACTION_ERROR));
  OK(send(rig, 2));
}

JOB_TEST("a datagram outlasts a lost packet, can be corrupted or held, and times out in a partition") {
  const Rig rig;
  for (const std::string rule : {"drop", "corrupt", "stall 1h"}) {
    std::optional<Fault> fault;
    if (rank() == 0) fault.emplace(rule);
    Exchange exchange(rig, true, 0);
    OK(exchange.post());
    fault.reset();
    exchange.complete();
    CHECK_EQ(std::popcount(exchange.received), rank() == 1 && rule == "corrupt");
    barrier();
  }
  if (rank() != 0) return;
  const Fault fault("partition");
  Exchange exchange(rig, true, 0);
  OK(exchange.post());
  exchange.complete(GNI_POST_TIMEOUT);
}

JOB_TEST("ERR_ALL_KILL makes even a lost packet fatal", .options = "--fault 'drop from=0'",
         .status = 128 + SIGKILL, .says = "PE 0 is killed by the error") {
  const Rig rig(GNI_CDM_MODE_ERR_ALL_KILL);
  rig.status_of(rig.post(GNI_POST_FMA_PUT));
}

JOB_TEST("a wrong rule or id from inside is refused aloud", .pes = 1,
         .says = "gnisim_fault_add: rule 'dorp': unknown action 'dorp'; did you mean 'drop'?") {
  CHECK(gnisim_fault_add("dorp") == -1);
  CHECK(gnisim_fault_add(nullptr) == -1);
  CHECK(gnisim_fault_add("drop to=1") == -1);
  CHECK(gnisim_fault_hits(99) == -1);
  CHECK(gnisim_fault_remove(99) == -1);
  const int id = gnisim_fault_add("drop expect=0");
  CHECK(gnisim_fault_remove(id) == 0);
  CHECK(gnisim_fault_hits(id) == 0);
  CHECK_EQ(gnisim_fault_remove(id), -1);
}

JOB_TEST("a PE is at full speed again once its rules are removed, spent or out of their window") {
  const Pair pair;
  if (rank() != 0 || through_daemon()) return;
  // Only a post that needs no daemon can complete within its call.
  const auto is_fast = [&] {
    auto put = pair.post(GNI_POST_FMA_PUT);
    put.cq_mode = GNISIM_CQMODE_NOW;
    return pair.start(put) == GNI_RC_SUCCESS;
  };
  {
    const Fault fault("delay 1ms expect=0");
    CHECK(!is_fast());
  }
  const Fault other_target("delay 1ms to=0 expect=0");
  const Fault later("delay 1ms after=1h expect=0");
  CHECK(is_fast());
  const Fault once("delay 1ms nth=1");
  pair.run(pair.post(GNI_POST_FMA_PUT));
  CHECK(is_fast());
  const Fault brief("delay 1ms for=20ms expect=0");
  while (!is_fast()) sleep_ms(1);
}

JOB_TEST("removing a rule also frees what is in line behind its traffic") {
  const Rig rig;
  if (rank() != 0) return;
  for (const char* rule : {"delay 1h holds=tail", "delay 1h holds=completion nth=1"}) {
    std::array posts = {rig.post(GNI_POST_FMA_PUT, 0, 0, 512), rig.post(GNI_POST_FMA_PUT, 0, 0, 512)};
    {
      const Fault fault(rule);
      for (auto& post : posts) {
        post.dlvr_mode = GNI_DLVMODE_IN_ORDER;
        OK(rig.start(post));
      }
      CHECK(fault.hits() >= 1);
      CHECK(is_empty(rig.source));
    }
    for (auto& post : posts) OK(GNI_CQ_GET_STATUS(rig.finish(post)));
  }
}

JOB_TEST("posts on both sides of a fence may share a buffer",
         .options = "--check --fault 'delay 5ms op=get' --fault 'delay 5ms op=put holds=remote'",
         .spans_hosts = false) {
  const Rig rig;
  rig.memory[0] = 1;
  rig.memory[1] = 2;
  barrier();
  std::array posts = {rig.post(GNI_POST_RDMA_PUT, 0, 10), rig.post(GNI_POST_RDMA_GET, 0, 1),
                      rig.post(GNI_POST_RDMA_PUT, 0, 11)};
  posts[0].rdma_mode = posts[1].rdma_mode = GNI_RDMAMODE_FENCE;
  posts[2].cq_mode = GNI_CQMODE_LOCAL_EVENT;
  for (auto& post : posts) OK(rig.start(post));
  for (size_t left = posts.size(); left != 0; --left) {
    gni_post_descriptor_t* done = nullptr;
    OK(GNI_GetCompleted(rig.source, wait_event(rig.source), &done));
  }
  spin_until(rig.memory[10], 1);
  spin_until(rig.memory[11], 2);
}

JOB_TEST("completions behind a fence come once the rule that held the one before it is removed", .pes = 1) {
  const Rig rig;
  std::array posts = {rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT, 0, 1)};
  posts[1].rdma_mode = GNI_RDMAMODE_FENCE;
  {
    const Fault held("delay 1h holds=completion nth=1");
    for (auto& post : posts) OK(rig.start(post));
    CHECK_EQ(held.hits(), 1);
    CHECK(is_empty(rig.source));
  }
  for (auto& post : posts) rig.finish(post);
}
