// Each action of the rules, as a DMAPP program sees it. PE 0 arms the rules and transfers; PE 1 is the
// target.
#include <dlfcn.h>
#include <gnisim.h>

#include <bit>
#include <csignal>
#include <numeric>
#include <sstream>

#include "tests/dmapp/rig.hpp"
#include "tests/support/shell.hpp"

using namespace test;

namespace {

dmapp_return_t add_one(Rig& rig, size_t word) {
  return dmapp_aadd_qw(&rig.heap[word], &rig.sheap_seg, rig.next, 1);
}

}  // namespace

JOB_TEST("delay, stall and bandwidth slow a transfer, and it lands") {
  Rig rig;
  if (rig.pe != 0) return;
  uint64_t value = 0;
  for (const char* rule : {"delay 20ms op=put", "stall 20ms op=put", "bandwidth 400B/s op=put"}) {
    const Fault fault(rule);
    CHECK(time_of([&] { OK(rig.put(0, ++value)); }) >= 20);
    CHECK(rig.get(0, 1) == value);
    CHECK(fault.hits() == 1);
  }
}

JOB_TEST("a put or get is tried ten times, and an AMO once") {
  Rig rig;
  if (rig.pe != 0) return;
  {
    const Fault fault("drop attempts=9");
    OK(rig.put(0, 5));
    CHECK(rig.get(0, 1) == 5);
    CHECK(fault.hits() == 18);
  }
  for (const char* rule : {"drop attempts=all", "partition"}) {
    const Fault fault(rule);
    CHECK(rig.put(0, 6) == DMAPP_RC_TRANSACTION_ERROR);
    CHECK(fault.hits() == 10);
  }
  for (const char* rule : {"drop op=amo", "drop op=amo lost=response", "error op=amo"}) {
    const Fault fault(rule);
    CHECK(add_one(rig, 1) == DMAPP_RC_TRANSACTION_ERROR);
    CHECK(fault.hits() == 1);
  }
  CHECK(rig.get(0, 1) == 5);
  CHECK(rig.get(1, 1) == 1);
}

JOB_TEST("in-order puts stay in order through their retries",
         .options = "--fault 'drop p=30% expect=20-' --fault 'drop p=0.1 lost=response' --seed 1") {
  dmapp_rma_attrs_ext_t attributes = default_attributes();
  attributes.put_relaxed_ordering = DMAPP_ROUTING_IN_ORDER;
  Rig rig(attributes);
  std::array<uint64_t, 100> values{};
  std::iota(values.begin(), values.end(), 1);
  for (uint64_t& value : values) OK(dmapp_put_nbi(rig.heap, &rig.sheap_seg, rig.next, &value, 1, DMAPP_QW));
  OK(dmapp_gsync_wait());
  CHECK_EQ(rig.get(0, rig.next), values.back());
}

JOB_TEST("collectives outlast lost packets", .pes = 4,
         .options = "--fault 'drop op=internal p=0.2 lost=response expect=1-' --seed 1") {
  const Rig rig;
  dmapp_c_pset_handle_t all = Rig::pset(1, 4);
  for (int round = 0; round < 20; ++round) {
    OK(dmapp_c_barrier_join(all));
    OK(dmapp_c_pset_wait(all));
  }
}

JOB_TEST("corrupt flips one bit of an operation, however many posts it takes") {
  Rig rig;
  if (rig.pe != 0) return;
  std::vector<uint64_t> zeros(5000);
  std::vector<uint64_t> seen(2 * zeros.size());
  const Fault fault("corrupt op=put");
  OK(dmapp_iput(rig.heap, &rig.sheap_seg, 1, zeros.data(), 2, 1, zeros.size(), DMAPP_QW));
  OK(dmapp_get(seen.data(), rig.heap, &rig.sheap_seg, 1, seen.size(), DMAPP_QW));
  CHECK_EQ(std::accumulate(seen.begin(), seen.end(), 0,
                           [](int bits, uint64_t word) { return bits + std::popcount(word); }),
           1);
  CHECK(fault.hits() == 1);
  CHECK(std::count(zeros.begin(), zeros.end(), 0) == 5000);
}

JOB_TEST(
    "refuse goes by the program's calls, and not by the library's",
    .options =
        "--fault 'refuse call=GNI_MemRegister expect=0' --fault 'refuse call=dmapp_init nth=1 expect=2'") {
  CHECK_EQ(dmapp_init(nullptr, nullptr), DMAPP_RC_RESOURCE_ERROR);
  Rig rig;
  if (rig.pe != 0) return;
  const Fault implicit("refuse call=dmapp_put_nbi to=1 size=8 every=2 code=NO_SPACE");
  uint64_t value = 9;
  for (size_t word = 0; word < 4; ++word)
    CHECK_EQ(dmapp_put_nbi(&rig.heap[word], &rig.sheap_seg, 1, &value, 1, DMAPP_QW),
             word % 2 == 0 ? DMAPP_RC_SUCCESS : DMAPP_RC_NO_SPACE);
  OK(dmapp_gsync_wait());
  CHECK(rig.get(2, 1) == 9);
  CHECK(rig.get(3, 1) == 0);
  CHECK(rig.put(3, 1) == DMAPP_RC_SUCCESS);
  const Fault heap("refuse call=dmapp_sheap_malloc size=1MiB-");
  CHECK(dmapp_sheap_malloc(1 << 20) == nullptr);
  CHECK(dmapp_sheap_malloc(8) != nullptr);
}

JOB_TEST("every function of DMAPP that has a code can be refused", .pes = 1, .chip = "aries") {
  const Rig rig;
  using Function = int (*)(void*, void*, void*, void*, void*, void*, void*, void*, void*, void*);
  std::istringstream names(
      shell(
          "nm -D --defined-only $BUILD/sdk/lib/libdmapp.so | grep -o 'dmapp_.*' | grep -v 'sheap\\|explain'")
          .out);
  int count = 0;
  for (std::string name; names >> name; ++count) {
    static std::array<uint64_t, 64> blank{};
    const Fault fault("refuse code=NOT_USED call=" + name);
    void* any = blank.data();
    const int code = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name.c_str()))(any, any, any, any, any,
                                                                                   any, any, any, any, any);
    CHECK_EQ(name + ' ' + std::to_string(code), name + ' ' + std::to_string(DMAPP_RC_NOT_USED));
  }
  CHECK(count > 90);
}

JOB_TEST("kill hits the picked AMO", .options = "--fault 'kill from=0 op=amo nth=3'", .status = 128 + SIGKILL,
         .says = "two landed") {
  Rig rig;
  for (uint64_t done = 0; rig.pe == 0; ++done) {
    CHECK(rig.get(0, 1) == done);
    CHECK(done <= 2);
    if (done == 2) gnisim_say("two landed");
    OK(add_one(rig, 0));
  }
}

JOB_TEST("a lost put is tried again while its PE only spins",
         .options = "--fault 'drop op=put nth=1 expect=2'") {
  Rig rig;
  uint64_t one = 1;
  OK(dmapp_put_nbi(rig.heap, &rig.sheap_seg, rig.next, &one, 1, DMAPP_QW));
  spin_until(rig.heap[0], 1);
  OK(dmapp_gsync_wait());
}
