// A transfer as the checker sees it, one access to memory, and which two accesses conflict.
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>

#include "nic_sim/checker/vector_clock.hpp"
#include "nic_sim/model/call_stack.hpp"
#include "nic_sim/model/finding.hpp"
#include "nic_sim/model/order.hpp"
#include "nic_sim/model/sight.hpp"

namespace gnisim::checker {

// Names a process, and its address space. A region of several ranges is a space of its own.
using Space = uint64_t;

struct Place {
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is in code that the compiler writes
  auto operator<=>(const Place&) const = default;

  Space space = 0;
  Address address{};
};

struct Extent {
  Address end() const { return start + bytes; }
  bool overlaps(const Extent& other) const { return start < other.end() && other.start < end(); }
  bool covers(const Extent& other) const { return start <= other.start && other.end() <= end(); }
  // Only for extents that overlap.
  Extent within(const Extent& other) const {
    const Address first = std::max(start, other.start);
    return {first, std::min(end(), other.end()) - first};
  }

  Address start{};
  uint64_t bytes = 0;
};

// The epochs at which something is known to be over. It is enough to know one of them.
class Witnesses {
 public:
  // False if the timeline had one already.
  bool add(Epoch epoch);
  bool is_known_to(const VectorClock& clock) const;

 private:
  boost::container::small_vector<Epoch, 2> epochs_;
};

// A transfer is an actor of its own, from its post until the program may know that it is complete.
struct Post {
  bool is_put() const { return transaction.action == Action::put; }
  bool fetches() const { return transaction.writes_local(); }
  bool has(CallFlag flag) const { return (call_flags & flag) != 0; }
  bool is_signal() const { return has(call_signal) && transaction.action == Action::amo; }
  Ordering ordering() const { return {&transaction, promised_order, crosses_engines, false, fences_before}; }
  // Whether the interface promises that it lands after `earlier`.
  bool follows(const Post& earlier) const;
  // The word by whose change its target can tell that it has landed whole.
  std::optional<Extent> flag() const;

  Space process = 0;
  Pe pe{};
  Pe target{};
  // 0 if the transfer reaches no memory.
  Space target_process = 0;
  Place local;
  Place remote;
  Address remote_flag{};
  SharedSite site;
  Transaction transaction;
  Order promised_order = Order::none;
  bool crosses_engines = false;
  // It moves one aligned word indivisibly.
  bool is_word = false;
  // On Gemini a put to such a region is not coherent with AMOs.
  bool is_relaxed = false;
  // The program will see a completion, by this operation's id. Else FMA has read its source at the post.
  bool is_awaited = false;
  bool has_second_event = false;
  uint64_t operation = 0;
  // What a put of a word stores.
  uint64_t value = 0;
  // Of the runtime's call that has made it.
  uint64_t context = 0;
  uint32_t call_flags = 0;
  uint64_t call = 0;

  // The rest is the checker's.
  Epoch posted;
  Time landed = 0;
  VectorClock clock;
  // What a fetch has learnt from its word, and whose landings.
  VectorClock learnt;
  std::vector<std::shared_ptr<Post>> heralds;
  // Of a signal: the gets of its call, whose data is there when it lands.
  std::vector<std::weak_ptr<Post>> announced;
  Witnesses local_end;
  Witnesses remote_end;
  uint64_t fences_before = 0;
  uint64_t context_fences = 0;
  // A fetch has found its word changed by a store that was not seen.
  bool has_seen_owner = false;
  bool has_failed = false;
  // Then a change of its buffer has been explained already.
  bool has_clashed = false;
  // How many changes its own PE had made to the symmetric heap, and whether one had freed its target.
  uint64_t heap_changes = 0;
  bool is_stale = false;
};

using SharedPost = std::shared_ptr<Post>;

enum class Use : uint8_t {
  load,
  store,
  atomic_load,
  atomic_store,
  // The initiator's buffer.
  source,
  destination,
  get,
  put,
  word_get,
  word_put,
  // On a region that does not keep it coherent with AMOs.
  relaxed_word_put,
  // Swaps and bitwise operations go with either type.
  bit_amo,
  integer_amo,
  float_amo,
  // A runtime's atomic update of many elements.
  accumulate,
};

constexpr bool is_by_cpu(Use use) { return use <= Use::atomic_store; }
constexpr bool is_local(Use use) { return use == Use::source || use == Use::destination; }
constexpr bool is_amo(Use use) { return use >= Use::bit_amo; }
constexpr bool writes(Use use) {
  return use != Use::load && use != Use::atomic_load && use != Use::source && use != Use::get &&
         use != Use::word_get;
}
Use remote_use(const Post& post);

// What it is if the two overlap and nothing orders them.
std::optional<Misuse> conflict(Use first, Use second, bool have_same_size);

struct Access {
  Extent extent;
  Use use{};
  Pe pe{};
  // For a transfer, that of its post.
  Epoch epoch;
  SharedSite site;
  // Null for one by a CPU.
  SharedPost post;
  bool is_by_runtime = false;
};

}  // namespace gnisim::checker
