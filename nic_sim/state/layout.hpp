// Everything that the daemon and the PEs share. All zero is a valid, empty state.
//
// The daemon keeps its own copy of whatever it relies on: a PE can scribble over any of this.
#pragma once

#include <array>
#include <atomic>

#include "nic_sim/host/futex.hpp"
#include "nic_sim/model/dice.hpp"
#include "nic_sim/model/order.hpp"
#include "nic_sim/model/wait_note.hpp"
#include "nic_sim/state/turn_layout.hpp"

namespace gnisim {

inline constexpr size_t cache_line = 64;
inline constexpr uint32_t processes_max = 4 * pes_max;
inline constexpr uint32_t segments_max = 65536;
// Different call stacks of one process.
inline constexpr uint32_t sites_max = 65536;

// A word that the daemon sets and nobody changes, so that a stray pointer leaves a mark.
class alignas(cache_line) Guard {
 public:
  void set() { word_ = mark; }
  bool is_intact() const { return word_ == mark; }

 private:
  static constexpr uint64_t mark = 0x6472'6175'6773'6E67;
  std::atomic<uint64_t> word_;
};

// ---- The fabric: one for each set of credentials, mapped by all of its processes ----

struct FabricHeader {
  Guard guard;
  // Daemon only. By NIC address: 1 + the node's index in the tables, or 0 for a node that is not ours.
  std::array<std::atomic<uint16_t>, nic_addresses_max> node_numbers;
  // Daemon only. The host's cores less the attached processes.
  alignas(cache_line) std::atomic<int32_t> spare_cores;
  // Daemon only. Threads wait for their turns, and none sleeps on a bell.
  std::atomic<bool> is_simulated;
  // Daemon only. Counts segments that are gone, so that a process knows when to tidy its mappings.
  std::atomic<uint32_t> dropped_segments;
  // Set by the daemon before it sleeps; cleared by the poster that rings the doorbell.
  alignas(cache_line) std::atomic<uint32_t> daemon_asleep;
  // A process adds its slot after filling its ring; the daemon takes it before reading.
  alignas(cache_line) Marks<processes_max> pending;
  // In a simulated job: the slots whose bells have been rung.
  alignas(cache_line) Marks<processes_max> rung;
};

struct alignas(cache_line) ProcessSlot {
  // Daemon only. The token of the process that lives here, or 0.
  std::atomic<uint32_t> token;
  // Rung by whoever has news for a sleeping thread of this process.
  std::atomic<uint32_t> bell;
};

// Bytes of private memory that some thread is reading or writing: see range_lock.hpp.
struct alignas(cache_line / 2) LockedRange {
  enum Mode : uint8_t { shared = 1 << 0, exclusive = 1 << 1, aliased = 1 << 2 };

  // The token of the process that has this entry, or 0.
  std::atomic<uint32_t> holder;
  // The holder only; 0 while it fills the entry in. Whoever sees a mode sees the fields below.
  std::atomic<uint8_t> mode;
  std::atomic<uint16_t> owner;
  std::atomic<uint64_t> start;
  std::atomic<uint64_t> length;
};

struct NodeSlot {
  // Any locker. How many locks have ever been in use.
  std::atomic<uint32_t> locks_used;
  // Any locker that has waited for long. Until this time, on the host's monotonic clock, it goes first.
  std::atomic<int64_t> reserved_until_ns;
  LockedRange reservation;
  std::array<LockedRange, 62> locks;
};

// Names a piece of mappable memory. Indexes are reused, serials are not.
struct SegmentId {
  uint32_t index = 0;
  uint32_t serial = 0;  // 0 for none.
};

// Where a completion queue lies in the fabric's arena.
struct QueuePlace {
  uint64_t offset = 0;
  QueueId id{};           // 0 for none.
  uint32_t capacity = 0;  // A power of two; 0 for a queue that swallows its events.
};

// A row of a NIC's memory-handle table. The daemon fills it in while no poster is inside.
struct alignas(cache_line) RegionEntry {
  enum State : uint8_t {
    usable = 1 << 0,  // Clear if there is no region, or one that only the daemon can follow.
    read_only = 1 << 1,
    aliased = 1 << 2,  // Private memory that may be mapped at other addresses too.
    paused = 1 << 3,   // In place of `usable`, while the daemon learns what the owner has unmapped.
  };

  // Daemon only. Release: a poster that sees `usable` sees the other fields.
  std::atomic<uint8_t> state;
  uint8_t credential;
  uint16_t owner;  // Index of a ProcessSlot.
  int32_t pid;
  Address address;
  uint64_t length;
  SegmentId segment;
  uint64_t segment_offset;
  QueuePlace queue;
};
static_assert(sizeof(RegionEntry) == cache_line);

// Followed by its slots: see event_queue.hpp.
struct QueueHeader {
  enum Watcher : uint32_t { sleeper = 1 << 0, channel = 1 << 1 };

  // Any producer. Only a hint of the next free slot.
  alignas(cache_line) std::atomic<uint64_t> tail;
  // Set by the owner before it sleeps; taken by the producer that wakes it.
  std::atomic<uint32_t> watchers;
  // Owner only. Release: there is room for `capacity` entries from here.
  alignas(cache_line) std::atomic<uint64_t> head;
  // Set by a producer that lost an event; cleared by the owner when it reports that.
  std::atomic<uint32_t> overrun;
};

// ---- The process page: one for each process, shared with the daemon alone ----

// A transaction on its way to the daemon. Behind it in the ring lie its piece offsets, then its payload.
struct Descriptor {
  enum class Kind : uint8_t {
    post,
    link,     // A post whose completion is that of the next descriptor.
    retire,   // Of operation.id. With `local_event`, the program has seen only that.
    settle,   // The program has seen post number `serial` complete, at `site`, with `digest` in its buffer.
    driven,   // Under --check: a post that its poster has completed. `digest` is the word that it has moved.
    notes,    // Under --check: the payload is an array of gnisim_note.
    waited,   // The payload is a WaitNote.
    exit,     // The process exits by itself, and the daemon wants waits.
    padding,  // The next descriptor is at the start of the ring.
  };

  enum Trait : uint8_t {
    marked = 1 << 0,    // A runtime has marked it as part of an operation.
    blocking = 1 << 1,  // The program's call returns only after it.
    local_event = 1 << 2,
    all_or_nothing = 1 << 3,  // If a rule fails it, the target does not see it.
    repair = 1 << 4,          // No rule hits it.
    unchecked = 1 << 5,       // A runtime has declared it to be its own affair.
    signal = 1 << 6,          // It follows the other posts of its operation.
    buffered = 1 << 7,        // Its source is free when the post returns.
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }
  // The chip keeps a hashed route's order for each address, but DMAPP does not promise that to the program.
  bool is_order_optional() const {
    return has(marked) && operation.library == 0 && transaction.order == Order::per_address;
  }
  bool reads_source_at_post() const {
    return transaction.action == Action::put &&
           (transaction.unit == Unit::fma || (has(buffered) && transaction.local_region == whole_process));
  }
  // Whether its local event can come before it has landed.
  bool can_complete_early() const {
    return has(local_event) && source_events != 0 && transaction.writes_remote() &&
           !transaction.writes_local() && (transaction.unit == Unit::bte || has(marked));
  }
  Order promised_order() const { return is_order_optional() ? Order::none : transaction.order; }

  Kind kind = Kind::post;
  uint8_t traits = 0;
  uint8_t source_events = 0;  // 2 for a local and a global one.
  uint16_t retransmits = 0;
  uint32_t payload_bytes = 0;  // 0 if the payload stays with the initiator.
  DomainId domain{};
  QueueId queue{};
  uint64_t source_event = 0;  // The body of the source entries.
  int64_t posted_ns = 0;      // On the job's clock; 0 unless the daemon wants times.
  SiteId site{};              // 0 unless the daemon wants sites.
  uint32_t thread = 0;        // Under --check: its number within the process.
  // Under --check, for a post that will be settled: its number, and what its buffer held. 0 for none.
  uint64_t serial = 0;
  uint64_t digest = 0;
  Operation operation;
  Transaction transaction;
};
static_assert(sizeof(Descriptor) % 8 == 0);

inline constexpr size_t hazard_slots = 64;
inline constexpr size_t ring_bytes = size_t{256} << 10;
// Room for the largest short message.
inline constexpr size_t inline_payload_max = (size_t{64} << 10) + 64;

// The regions that one thread is reading or writing right now. A region's slot is not reused, and
// deregistration does not return, while a hazard names it.
struct alignas(cache_line) Hazard {
  static constexpr uint32_t name(uint32_t node, RegionSlot slot) { return (node + 1) << 16 | raw(slot); }

  // Its thread only: the name of the remote region, and above it that of the local one.
  std::atomic<uint64_t> regions;
};

// What one thread waits for. Only that thread writes it. Addresses are in its own process.
struct alignas(cache_line) WaitSlot {
  enum State : uint32_t {
    running,
    polling,  // Or was, when `looks` last changed.
    waiting,
    blocked,  // Nothing but another PE or thread can end the wait.
  };

  std::atomic<int32_t> thread;
  std::atomic<State> state;
  // Counts waits, and the news that a wait has had.
  std::atomic<uint32_t> epoch;
  // Counts fruitless looks.
  std::atomic<uint32_t> looks;
  std::atomic<const char*> what;
  // A PE, or with `node` an instance id. For a group without a list, its first PE.
  std::atomic<Pe> peer;
  std::atomic<NicAddress> node;
  // A wait that a group of PEs must all come to.
  std::atomic<uint64_t> group;
  std::atomic<const int*> members;
  std::atomic<uint32_t> member_count;
  // While the daemon wants waits: the one that the thread has yet to tell of. It has begun at 0 if there is
  // none.
  std::atomic<int64_t> begun_ns;
  // Of polls, the last.
  std::atomic<int64_t> last_look_ns;
  std::atomic<SiteId> site;
  std::atomic<WaitKind> kind;
};
inline constexpr NicAddress no_node{~uint32_t{0}};

// What a process has posted while it was asked to count. The process only.
struct Activity {
  std::array<std::atomic<uint64_t>, traffic_names.size()> transactions;
  std::atomic<uint64_t> bytes;
  // Of the last transaction on a single word: the node, the region and the Action; then the offset.
  std::atomic<uint64_t> last_word;
  std::atomic<uint64_t> last_offset;

  using Node = BitField<0, 32>;
  using Region = BitField<32, 16>;
  using Kind = BitField<48, 8>;
  using Length = BitField<56, 8>;
};

// In a process page's armed traffic: count, whoever drives.
inline constexpr TrafficMask counted_traffic = 1U << 31;

inline constexpr size_t call_bits = 1024;
// A few calls share a bit; the daemon tells them apart.
constexpr size_t bit_of_call(std::string_view call) { return Dice(0).about(call).below(call_bits); }

struct LaneCounts : std::array<std::atomic<uint32_t>, fence_lane + 1> {
  // For one writer at a time.
  void count(const Transaction& transaction) {
    const auto add_one = [](std::atomic<uint32_t>& count) {
      count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    };
    for_each_lane(transaction, [&](size_t lane) { add_one((*this)[lane]); });
    add_one(total);
  }

  // With the transfers that use no lane.
  std::atomic<uint32_t> total;
};

// Traffic of these kinds to these NICs, and these calls.
struct Armed {
  bool has_target(NicAddress node) const {
    return (targets[raw(node) / 64].load(std::memory_order_relaxed) >> raw(node) % 64 & 1) != 0;
  }
  bool has_call(std::string_view call) const {
    return (calls[bit_of_call(call) / 64].load() >> bit_of_call(call) % 64 & 1) != 0;
  }

  std::atomic<TrafficMask> traffic;
  // Not 0 if it has any call.
  std::atomic<uint32_t> refusals;
  std::array<std::atomic<uint64_t>, nic_addresses_max / 64> targets;
  std::array<std::atomic<uint64_t>, call_bits / 64> calls;
};

// Registered memory that a thread has just unmapped. It waits until the daemon has cut that out of its
// regions.
struct UnmapReport {
  std::atomic<uint64_t> start;
  std::atomic<uint64_t> end;
  // Set by the process after the range, and cleared by the daemon.
  std::atomic<uint32_t> is_pending;
};

struct ProcessPage {
  enum Want : uint32_t {
    retirements = 1 << 0,
    sites = 1 << 1,
    // A post returns only when the daemon has decided its fate, which may be to kill or pause the process.
    fates = 1 << 2,
    // The process asks to Leave before it exits.
    farewell = 1 << 3,
    times = 1 << 4,
    // In a simulated run: a thread tells where each of its waits ends, so that it can be paused there.
    wakes = 1 << 5,
    // A thread tells of each wait, for a trace or a summary.
    wait_notes = 1 << 6,
  };

  bool wants(Want want) const { return (wanted.load(std::memory_order_relaxed) & want) != 0; }

  Guard guard;
  // Daemon only. What must go through the ring or ask first. It includes the rules whose windows have yet to
  // open, so that a late daemon misses none.
  alignas(cache_line) Armed armed;
  // Daemon only. Until `next_opening_ns` only this part of it counts. Release: whoever sees that time sees
  // the part.
  Armed open;
  std::atomic<int64_t> next_opening_ns;
  // Daemon only. A set of Want.
  std::atomic<uint32_t> wanted;
  // Daemon only. Counts datagrams, messages and error events that it holds for this process.
  std::atomic<uint32_t> mail;
  // Daemon only. Changes before a call that has unmapped watched memory returns.
  std::atomic<uint32_t> unmap_news;
  // Daemon only. A completion is about to come, so a waiting thread should stay awake until this time.
  std::atomic<int64_t> awake_until_ns;
  // Daemon only. A rule stands the process still until then.
  std::atomic<int64_t> paused_until_ns;

  // By lane: the process counts its posts, and the daemon their completions. While the two differ, that
  // lane's traffic keeps its place by going through the ring too.
  alignas(cache_line) LaneCounts lane_posts;
  alignas(cache_line) LaneCounts lane_completions;

  // The process only. How many hazards have ever been in use.
  alignas(cache_line) std::atomic<uint32_t> hazards_used;
  std::array<Hazard, hazard_slots> hazards;

  // By hazard.
  std::array<WaitSlot, hazard_slots> waits;
  std::array<Seat, hazard_slots> seats;
  // Set by a thread of a simulated job that has posted without a turn, and taken by the daemon.
  std::atomic<bool> has_posts_out_of_turn;
  UnmapReport unmap_report;
  alignas(cache_line) Activity activity;
  // Daemon only. The status to exit with when the lifeline is cut, if not 0.
  std::atomic<int32_t> exit_status;
  // Set by the daemon, and taken by the process when it has named that one as its tracer.
  std::atomic<int32_t> wanted_tracer;
  static constexpr int32_t usual_tracer = -1;

  // The process only. Release: the bytes before it are whole descriptors.
  alignas(cache_line) std::atomic<uint64_t> ring_tail;
  // Daemon only. Release: the bytes before it have been read, and so have large FMA payloads.
  alignas(cache_line) std::atomic<uint64_t> ring_head;
  alignas(cache_line) std::array<std::byte, ring_bytes> ring;

  bool is_in_flight(size_t lane) const {
    return lane_posts[lane].load(std::memory_order_relaxed) !=
           lane_completions[lane].load(std::memory_order_acquire);
  }
  bool has_any_in_flight() const { return lane_posts.total != lane_completions.total; }
};

// ---- The board: one for each job ----

struct alignas(cache_line) Barrier {
  void open() {
    generation.fetch_add(1);
    if (sleepers.load() != 0) futex_wake_all(generation);
  }

  // Each member, on arrival. The last one resets it.
  std::atomic<uint32_t> arrived;
  // The last to arrive, or across hosts the daemon. Release: what the members did before is visible to all.
  std::atomic<uint32_t> generation;
  // Members that sleep on `generation`.
  std::atomic<uint32_t> sleepers;
  LastArrival last;
};

struct Board {
  enum Ending : uint8_t { running, exited, died, cut_off };

  Guard guard;
  Barrier job_barrier;
  // Daemon only. Release: all that such a PE sent has landed. The count rises first.
  std::atomic<uint32_t> ended_count;
  std::array<std::atomic<Ending>, pes_max> ended;
  // By the node's lowest PE.
  std::array<Barrier, pes_max> node_barriers;
  // By PE: the token of the one process that counts for it in barriers, or 0.
  std::array<std::atomic<uint32_t>, pes_max> barrier_seats;
  alignas(cache_line) SimulatedTime time;
};

static_assert(std::atomic<uint64_t>::is_always_lock_free);

}  // namespace gnisim
