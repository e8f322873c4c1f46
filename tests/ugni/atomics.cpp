#include <atomic>
#include <bit>
#include <set>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

// The results were worked out beforehand, not by any arithmetic that the library shares.
struct Sum {
  uint64_t before;
  uint64_t first;
  uint64_t second;
  uint64_t after;
};

struct Operation {
  // Fetching, cached fetching, plain, cached plain.
  std::array<int, 4> commands;
  uint32_t bytes;
  std::vector<Sum> sums;
};

#define FIRST(op) \
  {GNI_FMA_ATOMIC_F##op, GNI_FMA_ATOMIC_F##op##_C, GNI_FMA_ATOMIC_##op, GNI_FMA_ATOMIC_##op##_C}, 8
#define WIDE(op) \
  {GNI_FMA_ATOMIC2_F##op, GNI_FMA_ATOMIC2_F##op##_C, GNI_FMA_ATOMIC2_##op, GNI_FMA_ATOMIC2_##op##_C}, 8
#define NARROW(op)                                                                  \
  {GNI_FMA_ATOMIC2_F##op##_S, GNI_FMA_ATOMIC2_F##op##_SC, GNI_FMA_ATOMIC2_##op##_S, \
   GNI_FMA_ATOMIC2_##op##_SC},                                                      \
      4

std::vector<Operation> operations() {
  const std::vector<Sum> add = {{0xFFFF'FFFF, 1, 0, 0x1'0000'0000}, {5, ~0ULL, 0, 4}};
  const std::vector<Sum> bit_and = {{0xFF00'0000'0000'00F0, 0x0FF0'0000'0000'003C, 0, 0x0F00'0000'0000'0030}};
  const std::vector<Sum> bit_or = {{0xFF00'0000'0000'00F0, 0x0FF0'0000'0000'003C, 0, 0xFFF0'0000'0000'00FC}};
  const std::vector<Sum> bit_xor = {{0xFF00'0000'0000'00F0, 0x0FF0'0000'0000'003C, 0, 0xF0F0'0000'0000'00CC}};
  const std::vector<Sum> and_xor = {
      {0xFF00'0000'0000'00F0, 0x0FF0'0000'0000'003C, 0x11, 0x0F00'0000'0000'0021}};
  // Bits are compared, so minus zero is not zero.
  const std::vector<Sum> compare = {
      {7, 7, 9, 9}, {7, 8, 9, 7}, {0x8000'0000'0000'0000, 0, 9, 0x8000'0000'0000'0000}};
  constexpr uint64_t minus_two = 0xC000'0000'0000'0000;
  constexpr uint64_t minus_one = 0xBFF0'0000'0000'0000;
  return {
      {FIRST(ADD), add},
      {FIRST(AND), bit_and},
      {FIRST(OR), bit_or},
      {FIRST(XOR), bit_xor},
      {FIRST(AX), and_xor},
      {{GNI_FMA_ATOMIC_CSWAP, GNI_FMA_ATOMIC_CSWAP_C, 0, 0}, 8, compare},
      {WIDE(IADD), add},
      {WIDE(AND), bit_and},
      {WIDE(OR), bit_or},
      {WIDE(XOR), bit_xor},
      {WIDE(AX), and_xor},
      {WIDE(CSWAP), compare},
      {WIDE(SWAP), {{1, 0x2'0000'0002, 3, 0x2'0000'0002}}},
      {WIDE(IMIN), {{1, ~0ULL, 0, ~0ULL}, {1, 2, 0, 1}}},
      {WIDE(IMAX), {{1, ~0ULL, 0, 1}, {1, 2, 0, 2}}},
      {WIDE(FPMIN), {{minus_one, minus_two, 0, minus_two}, {minus_two, minus_one, 0, minus_two}}},
      {WIDE(FPMAX), {{minus_one, minus_two, 0, minus_one}, {minus_two, minus_one, 0, minus_one}}},
      {WIDE(FPADD), {{}}},
      {NARROW(IADD), {{0xFFFF'FFFF, 2, 0, 1}}},
      {NARROW(AND), {{0xF0, 0x3C, 0, 0x30}}},
      {NARROW(OR), {{0xF0, 0x3C, 0, 0xFC}}},
      {NARROW(XOR), {{0xF0, 0x3C, 0, 0xCC}}},
      {NARROW(AX), {{0xF0, 0x3C, 0x11, 0x21}}},
      {NARROW(CSWAP), {{7, 7, 9, 9}, {7, 8, 9, 7}}},
      {NARROW(SWAP), {{1, 2, 3, 2}}},
      {NARROW(IMIN), {{1, 0xFFFF'FFFF, 0, 0xFFFF'FFFF}, {1, 2, 0, 1}}},
      {NARROW(IMAX), {{1, 0xFFFF'FFFF, 0, 1}, {1, 2, 0, 2}}},
      {NARROW(FPMIN),
       {{0xBF80'0000, 0xC000'0000, 0, 0xC000'0000}, {0xC000'0000, 0xBF80'0000, 0, 0xC000'0000}}},
      {NARROW(FPMAX),
       {{0xBF80'0000, 0xC000'0000, 0, 0xBF80'0000}, {0xC000'0000, 0xBF80'0000, 0, 0xBF80'0000}}},
      {NARROW(FPADD), {{0x3FC0'0000, 0x4010'0000, 0, 0x4070'0000}}},
  };
}

bool works_here(int command) {
  if (on_aries()) return (command & 0x2DF) != GNI_FMA_ATOMIC2_FFPADD;
  return (command & 0x40) == 0 && command != GNI_FMA_ATOMIC_AX && command != GNI_FMA_ATOMIC_AX_C;
}

gni_post_descriptor_t amo(const Rig& rig, int command, uint64_t first, uint64_t second = 0,
                          uint32_t bytes = 8) {
  auto descriptor = rig.post(GNI_POST_AMO, 1, 0, bytes);
  descriptor.amo_cmd = static_cast<gni_fma_cmd_type_t>(command);
  descriptor.first_operand = first;
  descriptor.second_operand = second;
  return descriptor;
}

void check_sum(const Rig& rig, int command, bool fetches, uint32_t bytes, const Sum& sum) {
  // A narrow form must ignore the upper halves of its operands, and leave those of both words alone.
  const uint64_t upper = bytes == 4 ? 0xABCD'0000'0000'0000 : 0;
  auto descriptor = amo(rig, command, sum.first | upper >> 8, sum.second | upper >> 16, bytes);
  if (!works_here(command)) return CHECK_EQ(rig.start(descriptor), GNI_RC_ILLEGAL_OP);
  if (!fetches) descriptor.local_addr = descriptor.local_mem_hndl.qword2 = 3;
  rig.memory[0] = sum.before | upper;
  rig.memory[1] = upper >> 4;
  rig.run(descriptor);
  CHECK_EQ(rig.memory[0], sum.after | upper);
  CHECK_EQ(rig.memory[1], (fetches ? sum.before : 0) | upper >> 4);
}

}  // namespace

JOB_TEST("all 118 AMO commands give known values, or are refused where the chip lacks them", .pes = 1) {
  for (const bool mappable : {true, false}) {
    const Rig rig(GNI_CDM_MODE_CACHED_AMO_ENABLED, 64, mappable);
    std::set<int> tried;
    for (const Operation& operation : operations()) {
      for (size_t form = 0; form < 4 && operation.commands[form] != 0; ++form) {
        tried.insert(operation.commands[form]);
        for (const Sum& sum : operation.sums)
          check_sum(rig, operation.commands[form], form < 2, operation.bytes, sum);
      }
    }
    CHECK_EQ(tried.size(), 118);
    for (int command = 0; command < 0x400; ++command) {
      auto unknown = amo(rig, command, 0);
      if (!tried.contains(command)) CHECK_EQ(rig.start(unknown), GNI_RC_ILLEGAL_OP);
    }
    OK(GNI_CdmDestroy(rig.cdm));
  }
}

JOB_TEST("an AMO needs its size, its alignment, and for the cache its mode") {
  const Rig rig;
  auto descriptor = amo(rig, GNI_FMA_ATOMIC_FADD_C, 1);
  CHECK_EQ(rig.start(descriptor), GNI_RC_ILLEGAL_OP);
  descriptor = amo(rig, GNI_FMA_ATOMIC_FADD, 1, 0, 0);
  CHECK_EQ(rig.start(descriptor), GNI_RC_INVALID_PARAM);
  descriptor.length = 8;
  descriptor.remote_addr += 4;
  CHECK_EQ(rig.start(descriptor), GNI_RC_ALIGNMENT_ERROR);
  barrier();
  CHECK_EQ(rig.memory[0], 0);
}

JOB_TEST("a non-fetching and-xor may give the length of both its operands", .pes = 1, .chip = "aries") {
  const Rig rig;
  rig.memory[0] = rig.memory[1] = 0xF0;
  rig.run(amo(rig, GNI_FMA_ATOMIC2_AX, 0x3C, 0x01, 16));
  rig.run(amo(rig, GNI_FMA_ATOMIC2_AX_S, 0x1F, 0x02, 8));
  CHECK(rig.memory[0] == 0x13);
  CHECK(rig.memory[1] == 0xF0);
}

JOB_TEST("a word that AMOs and puts work on is never torn, and loses no store", .pes = 4) {
  for (const bool mappable : {true, false}) {
    Rig rig(0, 64, mappable);
    rig.peer = gather(rig.own)[0];
    rig.ep = rig.endpoint(rig.source, gather(rig.node)[0], 0);
    for (uint64_t round = 1; round <= 300; ++round) {
      if (rank() == 1) {
        // If an AMO wrote a stale value back over this put, the get would see it.
        rig.memory[2] = round * 0x1'0000'0001 << 1;
        rig.run(rig.post(GNI_POST_FMA_PUT, 2, 0));
      } else {
        rig.run(amo(rig, GNI_FMA_ATOMIC_XOR, 0x1'0000'0001));
      }
      rig.run(rig.post(GNI_POST_FMA_GET, 3, 0));
      CHECK_EQ(rig.memory[3] >> 32, rig.memory[3] & 0xFFFF'FFFF);
      if (rank() == 1) CHECK((rig.memory[3] & ~0x1'0000'0001ULL) == rig.memory[2]);
    }
    barrier();
    OK(GNI_CdmDestroy(rig.cdm));
  }
}

JOB_TEST("on mappable memory AMOs are atomic against the CPU's too") {
  const Rig rig(0, 64, true);
  for (int round = 0; round < 2000; ++round) {
    rig.run(amo(rig, GNI_FMA_ATOMIC_ADD, 1));
    std::atomic_ref(rig.memory[0]).fetch_add(1);
  }
  barrier();
  CHECK_EQ(rig.memory[0], 4000);
}
