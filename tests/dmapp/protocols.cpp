// DMAPP's own protocols, with each of their steps failing in turn; and what its blocking calls promise
// besides.
#include <gnisim.h>

#include "tests/dmapp/rig.hpp"

using namespace test;

namespace {

constexpr int steps_max = 4;

// Runs `attempt` with a rule for this PE that fails one step of it, and then with one that fails all from
// that step on.
template <class Attempt>
void fail_each_step(Attempt attempt) {
  for (const char* action : {"error", "drop lost=response attempts=all"}) {
    for (const char* rest : {"", "-"}) {
      for (int step = 1; step <= steps_max; ++step) {
        attempt(std::string(action) + " op=internal nth=" + std::to_string(step) + rest +
                " expect=0- from=" + std::to_string(rank()));
      }
    }
  }
}

struct Rule {
  explicit Rule(const std::string& text) : id(gnisim_fault_add(text.c_str())) { CHECK(id > 0); }
  Rule(const Rule&) = delete;
  ~Rule() { OK(gnisim_fault_remove(id)); }

  int id;
};

int note_message(void* context, void* data, uint32_t /*length*/, dmapp_pe_t /*sender*/) {
  static_cast<std::vector<uint64_t>*>(context)->push_back(*static_cast<uint64_t*>(data));
  return 0;
}

int count_call(void* calls) { return ++*static_cast<int*>(calls); }

}  // namespace

JOB_TEST("a queue delivers just the messages whose puts succeeded, whichever step fails") {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.queue_depth = 2;
  Rig rig(attributes);
  std::vector<uint64_t> messages;
  dmapp_queue_handle_t queue = nullptr;
  OK(dmapp_queue_attach(note_message, &messages, 0, &queue));
  uint64_t number = 0;
  const auto send = [&] {
    const dmapp_return_t result = dmapp_queue_put(queue, &++number, 1, DMAPP_QW, 1, 0);
    if (result == DMAPP_RC_SUCCESS) messages.push_back(number);
    return result;
  };
  if (rig.pe == 0) {
    fail_each_step([&](const std::string& text) {
      for (const Rule rule(text); number % 3 != 2;) send();
      OK(send());
    });
    CHECK(messages.size() < number);
    OK(rig.put(0, 1));
  }
  while (rig.pe == 1 && rig.get(0, 1) == 0) OK(dmapp_progress());
  OK(dmapp_queue_detach(queue, 0));
  uint64_t digest = 0;
  for (const uint64_t message : messages) digest = digest * 31 + message;
  CHECK_EQ(gather(digest)[rig.next], digest);
}

JOB_TEST("a lock still excludes, and is handed on, whichever step fails", .pes = 3) {
  Rig rig;
  auto* lock = reinterpret_cast<dmapp_lock_desc_t*>(&rig.heap[1]);
  uint64_t entries = 0;
  fail_each_step([&](const std::string& text) {
    const Rule rule(text);
    barrier();
    for (int round = 0; round < 2; ++round) {
      dmapp_lock_handle_t handle = nullptr;
      if (dmapp_lock_acquire(lock, &rig.sheap_seg, 0, 0, &handle) != DMAPP_RC_SUCCESS) continue;
      uint64_t value = rig.get(0, 0) + 1;
      // So that the others line up.
      sleep_ms(1);
      OK(dmapp_put(rig.heap, &rig.sheap_seg, 0, &value, 1, DMAPP_QW));
      OK(dmapp_lock_release(handle, 0));
      ++entries;
    }
  });
  const std::vector<uint64_t> all = gather(entries);
  CHECK(entries > 0);
  CHECK_EQ(rig.get(0, 0), all[0] + all[1] + all[2]);
  CHECK_EQ(rig.get(1, 0), 0);
}

JOB_TEST("all members end a collective alike, whichever step fails", .pes = 3) {
  const Rig rig;
  dmapp_c_pset_handle_t all = Rig::pset(1, 3);
  for (int victim = 0; victim < 3; ++victim) {
    fail_each_step([&](const std::string& text) {
      const Rule rule(rig.pe == victim ? text : "error op=ce expect=0");
      int32_t one = 1;
      int32_t sum = 0;
      OK(dmapp_c_greduce_start(all, &one, &sum, 1, DMAPP_C_INT32, DMAPP_C_SUM));
      const dmapp_return_t result = dmapp_c_pset_wait(all);
      CHECK_EQ(sum, result == DMAPP_RC_SUCCESS ? 3 : 0);
      CHECK_EQ(gather(result)[rig.next], result);
    });
  }
}

JOB_TEST("every blocking call runs the progress callbacks") {
  Rig rig;
  int calls = 0;
  std::vector<uint64_t> messages;
  dmapp_queue_handle_t queue = nullptr;
  dmapp_lock_handle_t held = nullptr;
  dmapp_syncid_handle_t syncid = nullptr;
  uint64_t word = 0;
  OK(dmapp_queue_attach(note_message, &messages, 0, &queue));
  OK(dmapp_register_progress_cb(count_call, &calls));
  OK(dmapp_get_nb(&word, rig.heap, &rig.sheap_seg, rig.next, 1, DMAPP_QW, &syncid));
  for (const std::function<dmapp_return_t()>& call : std::vector<std::function<dmapp_return_t()>>{
           [&] { return dmapp_syncid_wait(&syncid); },
           [&] { return rig.put(0, 1); },
           [&] { return dmapp_iget(&word, rig.heap, &rig.sheap_seg, rig.next, 1, 2, 1, DMAPP_QW); },
           [&] { return dmapp_afadd_qw(&word, &rig.heap[2], &rig.sheap_seg, rig.next, 1); },
           [&] { return dmapp_gsync_wait(); },
           [&] {
             return dmapp_lock_acquire(reinterpret_cast<dmapp_lock_desc_t*>(&rig.heap[1]), &rig.sheap_seg,
                                       rig.pe, 0, &held);
           },
           [&] { return dmapp_queue_put(queue, &word, 1, DMAPP_QW, rig.next, 0); },
       }) {
    calls = 0;
    OK(call());
    CHECK(calls > 0);
  }
  OK(dmapp_deregister_progress_cb(count_call));
  barrier();
  OK(dmapp_queue_detach(queue, 0));
}

JOB_TEST("puts to one address keep their order across the engines and at any size",
         .options = "--fault 'delay 2ms engine=bte'") {
  Rig rig;
  // Chaos takes the freedom that DMAPP leaves.
  if (under_chaos()) return OK(dmapp_put(rig.heap, &rig.sheap_seg, rig.next, rig.heap, 1024, DMAPP_QW));
  for (const size_t words : {size_t{1} << 10, size_t{1} << 20}) {
    auto* target = static_cast<uint64_t*>(dmapp_sheap_malloc(8 * words));
    std::vector<uint64_t> block(words, 1);
    uint64_t later = 2;
    OK(dmapp_put_nbi(target, &rig.sheap_seg, rig.next, block.data(), words, DMAPP_QW));
    OK(dmapp_put_nbi(target + words - 1, &rig.sheap_seg, rig.next, &later, 1, DMAPP_QW));
    OK(dmapp_gsync_wait());
    barrier();
    CHECK_EQ(target[words - 1], later);
  }
}

JOB_TEST("finalize tells of a failed request that nobody waited for", .options = "--fault 'error op=put'",
         .says = "a request that was never waited for has failed") {
  dmapp_jobinfo_t job;
  OK(dmapp_init(nullptr, nullptr));
  OK(dmapp_get_jobinfo(&job));
  uint64_t word = 1;
  dmapp_syncid_handle_t syncid = nullptr;
  void* target = dmapp_sheap_malloc(sizeof word);
  OK(job.pe == 0 ? dmapp_put_nbi(target, &job.sheap_seg, 1, &word, 1, DMAPP_QW)
                 : dmapp_put_nb(target, &job.sheap_seg, 0, &word, 1, DMAPP_QW, &syncid));
  CHECK_EQ(dmapp_finalize(), DMAPP_RC_TRANSACTION_ERROR);
}
