#include "nic_sim/model/cq_entry.hpp"
#include "nic_sim/model/memory_handle.hpp"
#include "nic_sim/model/reduction.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;

TEST_CASE("a memory handle has the documented bits and checksum") {
  CHECK(MemoryHandle(0x00500007F0000001, 0xCFFFFFFF).crc() == 0x35);
  const MemoryHandle handle = MemoryHandle::make(Address{0x7F0000001000}, 0x3000, 5, MemoryHandle::read_only);
  CHECK(handle.first() == 0x00500007F0000001);
  CHECK((handle.second() & ~(0xFFULL << 56)) == 0x4'C000'0003);
  CHECK(handle.crc_holds());
  CHECK(handle.covers(Address{0x7F0000003FFF}, 1));
  CHECK_FALSE(handle.covers(Address{0x7F0000003FFF}, 2));
  CHECK_FALSE(handle.covers(Address{0x7F0000000FFF}, 2));
  CHECK(MemoryHandle::make(Address{0}, 1ULL << 46, 1, 0).covers(Address{(1ULL << 46) - 1}, 1));
  CHECK(MemoryHandle(0, 0x80ULL << 34 | 9ULL << 42).index() == 9);
}

TEST_CASE("each cause has the chip's own code, text and recoverability") {
  struct Row {
    Cause cause;
    uint8_t gemini;
    uint8_t aries;
    const char* aries_name;
  };
  for (const Row& row :
       {Row{Cause::stale_handle, 7, 15, "AT_MDD_INV"},
        Row{Cause::read_only, 10, 17, "AT_MDD_WR_PERMISSION_ERR"},
        Row{Cause::out_of_bounds, 9, 18, "AT_BOUNDS_ERR"}, Row{Cause::wrong_ptag, 8, 20, "AT_PROTECTION_ERR"},
        Row{Cause::timeout, 11, 57, "ORB_TIMEOUT"},
        Row{Cause::unreachable, 11, 61, "ENDPOINT_UNREACHABLE"}}) {
    const Status aries = status_for(Chip::aries, row.cause, Phase::target_request);
    const Status gemini = status_for(Chip::gemini, row.cause, Phase::target_request);
    CHECK(aries.code == row.aries);
    CHECK(gemini.code == row.gemini);
    CHECK(name_of(Chip::aries, aries) == row.aries_name);
    CHECK(is_recoverable(Chip::gemini, gemini) == (row.gemini == 11));
  }
  std::vector<int> recoverable;
  for (uint8_t code = 0; code < 64; ++code) {
    if (is_recoverable(Chip::aries, {2, code, 2})) recoverable.push_back(code);
    CHECK(describe(Chip::aries, {2, code, 2}).size() < 100);
  }
  CHECK(recoverable == std::vector{6,    7,    8,    9,    0x0B, 0x18, 0x1D, 0x20, 0x21, 0x22, 0x23, 0x26,
                                   0x27, 0x28, 0x29, 0x2A, 0x2B, 0x2C, 0x2E, 0x2F, 0x39, 0x3B, 0x3C, 0x3D});
  CHECK(name_of(Chip::gemini, {3, 0xD, 0}) == "STALE_SSID");
  CHECK(name_of(Chip::gemini, {2, 0xD, 0}) == "HT_DATA_ERR");
  CHECK(name_of(Chip::gemini, {1, 0x2, 0}) == "UNCORRECTABLE_ERR");
  CHECK(name_of(Chip::gemini, {2, 0x2, 0}) == "UNCORRECTABLE_RMT_ERR");
  CHECK(is_recoverable(Chip::gemini, {2, 0x2, 0}));
  CHECK(name_of(Chip::gemini, {3, 0xC, 0}) == "UNCORRECTABLE_SSIDSTATE_ERR");
  CHECK(name_of(Chip::gemini, {2, 0xC, 0}) == "RX_DESC_VC_INV");
  CHECK(status_named(Chip::gemini, "cq_err").value().code == 0xF);
  CHECK(status_named(Chip::gemini, "RX_BUF_OVERRUN").value().code == 0xF);
}

TEST_CASE("a channel's rounding mode decides a floating sum") {
  constexpr uint32_t add_doubles = 0x1D;
  const Reduction one{add_doubles, 0, std::bit_cast<uint64_t>(1.0)};
  const Reduction tiny{add_doubles, 0, std::bit_cast<uint64_t>(1e-30)};
  CHECK(merge(one, tiny, Rounding::nearest).first == one.first);
  CHECK(merge(one, tiny, Rounding::up).first == one.first + 1);
  CHECK(Reduction::Exceptions::get(merge(one, tiny, Rounding::up).command) == 8);
}
