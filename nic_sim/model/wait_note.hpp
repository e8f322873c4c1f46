// What a thread tells the daemon of a wait that is over.
#pragma once

#include <array>
#include <string_view>

#include "nic_sim/model/types.hpp"

namespace gnisim {

// In one call of ours, in a loop of them that find nothing, on plain memory, or for a time.
// A watch is a call that polls its PE's own memory.
enum class WaitKind : uint8_t { call, polls, spin, sleep, watch };
constexpr WaitKind last_of(WaitKind /*any*/) { return WaitKind::watch; }
inline constexpr std::array<std::string_view, 5> wait_kind_names = {"call", "polls", "spin", "sleep",
                                                                    "watch"};

// Times are stamps of the job's clock.
struct WaitNote {
  int64_t begun_ns = 0;
  int64_t ended_ns = 0;
  // If the thread knows whose arrival it has waited for: when that was, and the PE.
  int64_t caused_ns = 0;
  Pe awaited = no_pe;
  // Its place among the process's waits.
  uint16_t thread = 0;
  WaitKind kind{};
};

}  // namespace gnisim
