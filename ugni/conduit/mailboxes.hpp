// Tagged messages of any length between any two PEs, in order, and with no setup.
//
// Each PE has a ring of a few slots for each sender. A message goes as fragments, each one put whose flag,
// the stamp, says what it is. So fragments may land in any order. The receiver empties a sender's ring into a
// list whenever it looks for one of that sender's messages, and credits the slots back. A fragment that fails
// would leave a gap in the ring, so it is made again as a repair.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "ugni/conduit/transport.hpp"

namespace gnisim::conduit {

using Bytes = std::vector<std::byte>;

class Mailboxes {
 public:
  using Tag = uint32_t;
  // Gives the address on a PE of what lies at `own` here.
  using Locate = std::function<RemoteAddress(int pe, const void* own)>;

  // Fragments of up to this size have slots of their own, so that short messages touch few pages.
  static constexpr size_t short_bytes = 256;
  static constexpr size_t long_bytes = 16384;
  // Without slots for long fragments, a long message goes as many short ones.
  enum class Slots : uint8_t { only_short, also_long };

  struct Message {
    int from;
    Tag tag;
    Bytes bytes;
  };

  // What the sender can tell of a message.
  struct Receipt {
    // All of it has landed, or its target is out of reach.
    std::atomic<bool> is_over{false};
    // Some of it has failed, though the repair may have brought it.
    std::atomic<bool> has_failed{false};
  };

  static constexpr size_t memory_bytes(size_t pes, Slots slots) {
    return pes * (sizeof(Counts) + ring_slots * (short_bytes + (slots == Slots::also_long ? long_bytes : 0)));
  }
  static Tag tag_of(uint64_t name) { return static_cast<Tag>(name ^ name >> 32); }

  // The memory is zeroed, and is registered with a queue that wakes this PE.
  Mailboxes(const Domain& domain, Transport& transport, void* memory, Slots slots, Locate locate);

  // Rules take it for the runtime's own traffic, unless its kind says that it is the program's.
  std::shared_ptr<const Receipt> send(const char* call, int to, Tag tag, Bytes bytes,
                                      Operation::Kind kind = Operation::Kind::library);
  // Sends on what has had to wait. The transport must be reaped too.
  void advance();
  bool is_idle() const { return unfinished_.load(std::memory_order_relaxed) == 0; }

  // The oldest such message of that PE. Its earlier messages with the tag `superseded` are dropped with it.
  std::optional<Bytes> take(int from, Tag tag, std::optional<Tag> superseded = {});
  // The oldest with a tag below `end`, of each PE in turn.
  std::optional<Message> take_any(Tag end);
  // Whether no more can come from that PE. Ask this first, and then look for its message once more.
  bool is_lost(int pe);

 private:
  static constexpr uint64_t ring_slots = 4;

  // One peer writes these, through the NIC.
  struct alignas(64) Counts {
    // Each lands after the fragment that it announces.
    std::array<std::atomic<uint64_t>, ring_slots> stamps;
    // How many of our fragments that peer has taken out of its ring.
    std::atomic<uint64_t> credits;
  };
  struct Outgoing : Receipt {
    const char* call;
    Tag tag;
    Bytes bytes;
    // Null for the runtime's own traffic.
    std::shared_ptr<Operation> operation;
    size_t fragments_left = 0;
  };
  struct Fragment {
    std::shared_ptr<Outgoing> message;
    std::span<const std::byte> data;
    uint64_t number;
    bool is_last;
    Step step = Step::ordinary;
    CompletionCounter posts;
  };
  struct Peer {
    // Oldest first. Those with numbers below `posted` are in flight.
    std::list<Fragment> fragments;
    uint64_t made = 0;
    uint64_t posted = 0;
    bool is_out_of_reach = false;
    uint64_t received = 0;
    uint64_t credited = 0;
    Bytes partial;
    std::deque<Message> arrived;
  };

  std::byte* slot_of(int sender, uint64_t number, size_t bytes) const;
  void post(int to, Fragment& fragment);
  void advance(int to, Peer& peer);
  void collect(int from, Peer& peer);

  const Domain& domain_;
  Transport& transport_;
  Counts* counts_;
  size_t fragment_bytes_max_;
  Locate locate_;
  std::mutex mutex_;
  std::map<int, Peer> peers_;
  std::atomic<size_t> unfinished_{0};
  int last_served_ = -1;
};

}  // namespace gnisim::conduit
