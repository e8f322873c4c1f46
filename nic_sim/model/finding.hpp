// The kinds of misuse that --check reports.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gnisim {

enum class Misuse : uint8_t {
  source_changed,
  destination_written,
  destination_shared,
  overlap,
  cpu_write_during_amo,
  deregistered_handle,
  unmapped_memory,
  bounds,
  alignment,
  permission,
  descriptor_reused,
  syncid_not_waited,
  queue_overrun,
  heap_calls_differ,
};
constexpr Misuse last_of(Misuse /*any*/) { return Misuse::heap_calls_differ; }

struct MisuseInfo {
  std::string_view name;
  // If not, it is a warning.
  bool is_error;
  std::string_view cure;
};

inline constexpr auto misuses = std::to_array<MisuseInfo>({
    {"source-changed", true,
     "leave the buffer alone until the wait, sync or event that completes the transfer"},
    {"destination-written", true,
     "leave the buffer alone until the wait, sync or event that completes the transfer"},
    {"destination-shared", true, "give each fetch a buffer of its own, or complete the first"},
    {"overlap", true, "complete the first before the second is posted; a barrier completes nothing"},
    {"cpu-write-during-amo", true, "update the word only by AMOs, or see that those are complete first"},
    {"deregistered-handle", true, "deregister only when every PE has completed its transfers and said so"},
    {"unmapped-memory", true,
     "complete its transfers, and undo any registration, before memory is unmapped or freed"},
    {"bounds", true,
     "keep the whole transfer within one registration, and name the target's segment or handle that holds "
     "it"},
    {"alignment", true, "align the addresses and the length"},
    {"permission", true,
     "register the memory for writing, with the same ptag, and with a queue if it gets events"},
    {"descriptor-reused", true, "post a descriptor again only when GNI_GetCompleted has given it back"},
    {"syncid-not-waited", true,
     "wait for each _nb request, or use _nbi; dmapp_gsync_wait does not retire them"},
    {"queue-overrun", false, "make the queue larger, or poll it more often"},
    {"heap-calls-differ", false,
     "make the same heap calls in the same order on all PEs, or addresses are not symmetric"},
});

}  // namespace gnisim
