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
  destination_read,
  cpu_race,
  mixed_atomics,
  heap_overrun,
  use_after_free,
  message_released,
  registration_leak,
  empty_get,
  too_many_nbi,
  lock_outside_segment,
  shared_queue,
  queue_only_tested,
  fork_loses_pages,
  not_symmetric,
  collectives_differ,
  psync_reused,
};
constexpr Misuse last_of(Misuse /*any*/) { return Misuse::psync_reused; }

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
    {"destination-read", true, "read the buffer only after the wait, sync or event that completes the fetch"},
    {"cpu-race", true, "complete the transfer, and synchronise the two sides"},
    {"mixed-atomics", true, "use one size and one type of AMO on a word, or complete the first"},
    {"heap-overrun", true, "keep the whole transfer within one block"},
    {"use-after-free", true, "free a block only when every PE has completed its transfers and said so"},
    {"message-released", true, "copy what is needed of the message before GNI_SmsgRelease"},
    {"registration-leak", false, "deregister the memory, since a NIC has few descriptors"},
    {"empty-get", false, "leave the get out where its length is 0"},
    {"too-many-nbi", false, "call dmapp_gsync_wait more often, or raise max_outstanding_nb"},
    {"lock-outside-segment", false, "put the lock into the symmetric heap or the executable's static data"},
    {"shared-queue", false, "give the registration a completion queue of its own"},
    {"queue-only-tested", false, "poll a send queue with GNI_CqGetEvent"},
    {"fork-loses-pages", false,
     "touch no registered memory in the child, or create the domain with GNI_CDM_MODE_FORK_FULLCOPY"},
    {"not-symmetric", true,
     "use a block from shmem_malloc, or a global or static variable of the executable"},
    {"collectives-differ", true,
     "have all members make the same calls, with the same arguments, in the same order"},
    {"psync-reused", true, "put a barrier between the two collectives, or give each a pSync of its own"},
});
static_assert(misuses.size() == static_cast<size_t>(last_of(Misuse{})) + 1);

}  // namespace gnisim
