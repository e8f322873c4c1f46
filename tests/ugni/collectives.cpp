#include <bit>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

// Two nodes of two PEs. Each node's channel has its PEs as children, and the first also the second channel.
struct Tree : Rig {
  explicit Tree(uint32_t modes = GNI_CE_MODE_ROUND_NEAR) {
    const auto nodes = gather(node);
    gni_ce_handle_t channel = nullptr;
    uint32_t id = 0;
    if (rank() % 2 == 0) {
      OK(GNI_CeCreate(nic, &channel));
      OK(GNI_CeGetId(channel, &id));
    }
    const auto ids = gather(id);
    const auto seated = [&](int pe, uint32_t child, gni_ce_child_t kind) {
      gni_ep_handle_t made = endpoint(source, nodes[pe], pe);
      OK(GNI_EpSetCeAttr(made, ids[pe], child, kind));
      return made;
    };
    const int leader = rank() / 2 * 2;
    ep = seated(leader, 0, GNI_CE_CHILD_PE);
    if (channel != nullptr) {
      std::array children = {ep, seated(leader + 1, 1, GNI_CE_CHILD_PE), seated(2, 2, GNI_CE_CHILD_VCE)};
      OK(GNI_CeConfigure(channel, children.data(), rank() == 0 ? 3 : 2,
                         rank() == 0 ? nullptr : seated(0, 2, GNI_CE_CHILD_VCE), nullptr, modes));
    }
    // The channel has copied what it needs, so the endpoint can now be a leaf.
    OK(GNI_EpSetCeAttr(ep, ids[leader], rank() % 2, GNI_CE_CHILD_PE));
    barrier();
  }

  gni_ce_result_t* result() const { return reinterpret_cast<gni_ce_result_t*>(memory); }

  gni_return_t reduce(gni_ce_cmd_type_t command, uint64_t first, uint64_t second = 0, uint32_t mode = 0,
                      uint64_t id = 5) const {
    auto join = post(GNI_POST_CE);
    join.remote_mem_hndl = {};
    join.ce_cmd = command;
    join.ce_mode = mode;
    join.ce_red_id = id;
    join.first_operand = first;
    join.second_operand = second;
    run(join);
    gni_return_t code = GNI_RC_NOT_DONE;
    while (code == GNI_RC_NOT_DONE) code = GNI_CeCheckResult(result(), 1);
    return code;
  }
};

}  // namespace

JOB_TEST("the collective engine reduces over a tree of channels", .pes = 4, .options = "-N 2",
         .chip = "aries") {
  const Tree tree;
  const auto expect = [&](uint64_t first, uint64_t second) {
    CHECK(tree.result()->result1 == first);
    CHECK(tree.result()->result2 == second);
  };
  const uint64_t own = rank();
  OK(tree.reduce(GNI_FMA_CE_IADD, own + 1, 10 * own, GNI_CEMODE_TWO_OP));
  expect(10, 60);
  CHECK_EQ(GNI_CE_RES_GET_RED_ID(tree.result()), 5);
  OK(tree.reduce(GNI_FMA_CE_OR, 1 << own));
  expect(15, 0);
  OK(tree.reduce(GNI_FMA_CE_AND_S, ~(1ULL << own)));
  expect(0xFFFF'FFF0, 0);
  OK(tree.reduce(GNI_FMA_CE_IMIN_LIDX, own == 0 ? 1 : -3, own));
  expect(-3, 1);
  OK(tree.reduce(GNI_FMA_CE_IMAX_GIDX, own == 3 ? -1 : 7, own));
  expect(7, 2);
  OK(tree.reduce(GNI_FMA_CE_FPADD, std::bit_cast<uint64_t>(0.5 * rank())));
  expect(std::bit_cast<uint64_t>(3.0), 0);
}

JOB_TEST("under timing a reduction takes a packet's latency for each level, up and down", .pes = 4,
         .options = "-N 2 --cpu-scale 0", .chip = "aries", .spans_hosts = false) {
  const Tree tree;
  const double microseconds = 1e3 * time_of([&] { OK(tree.reduce(GNI_FMA_CE_OR, 1)); });
  if (under_chaos()) return;
  CHECK(microseconds > 4 * 0.75);
  CHECK(microseconds < 4.5 * 0.75);
}

JOB_TEST("members that disagree get an error, and an overflow its exception", .pes = 4, .options = "-N 2",
         .chip = "aries") {
  const Tree tree;
  CHECK_EQ(tree.reduce(rank() == 3 ? GNI_FMA_CE_OR : GNI_FMA_CE_AND, 1), GNI_RC_TRANSACTION_ERROR);
  CHECK_EQ(GNI_CE_RES_GET_STATUS(tree.result()), 0x35);
  CHECK_EQ(tree.reduce(GNI_FMA_CE_AND, 1, 0, 0, rank()), GNI_RC_TRANSACTION_ERROR);
  CHECK_EQ(GNI_CE_RES_GET_STATUS(tree.result()), 0x37);
  CHECK_EQ(tree.reduce(GNI_FMA_CE_FPADD, std::bit_cast<uint64_t>(1.7e308)), GNI_RC_TRANSACTION_ERROR);
  CHECK(GNI_CE_RES_STATUS_OK(tree.result()) == 1);
  CHECK((GNI_CE_RES_GET_FPE(tree.result()) & GNI_CE_FPE_OFLOW) != 0);
}

JOB_TEST("Aries has four channels, and Gemini none", .pes = 1) {
  const Domain domain(0);
  gni_ce_handle_t channel = nullptr;
  for (int count = 0; on_aries() && count < 4; ++count) OK(GNI_CeCreate(domain.nic, &channel));
  CHECK_EQ(GNI_CeCreate(domain.nic, &channel), on_aries() ? GNI_RC_ERROR_RESOURCE : GNI_RC_ILLEGAL_OP);
  if (on_aries()) OK(GNI_CeDestroy(channel));
}
