// What a process asks of its NIC.
#pragma once

#include <optional>
#include <variant>

#include "nic_sim/host/address_space.hpp"
#include "nic_sim/model/reduction.hpp"
#include "nic_sim/model/transaction.hpp"
#include "nic_sim/protocol/replies.hpp"
#include "nic_sim/protocol/role.hpp"

namespace gnisim::protocol {

// ---- Domains, queues and resources ----

struct DomainOpened {
  DomainId id{};
  uint8_t credential = 0;
};

enum class KillMode : uint8_t { critical, never, always };
constexpr KillMode last_of(KillMode /*any*/) { return KillMode::always; }

// Which of a domain's registered pages the child of a fork has: all, the first and last of each region, or
// none.
enum class ForkMode : uint8_t { full_copy, part_copy, no_copy };
constexpr ForkMode last_of(ForkMode /*any*/) { return ForkMode::no_copy; }

struct OpenDomain {
  using Reply = DomainOpened;
  uint32_t instance = 0;
  Credential credential;
  bool shares_fma = false;
  KillMode kill_mode{};
  ForkMode fork_mode{};
};

struct CloseDomain {
  using Reply = Done;
  DomainId domain{};
  SiteId site{};
};

// While suspended, a domain holds no resources, but its handles keep their places.
struct SuspendDomain {
  using Reply = Done;
  DomainId domain{};
  bool suspend = false;
};

struct QueueCreated {
  QueueId id{};
  uint64_t offset = 0;
  uint32_t capacity = 0;
};

struct CreateQueue {
  using Reply = QueueCreated;
  DomainId domain{};
  uint32_t entries = 0;  // 0 for a queue that swallows its events.
  bool is_library = false;
};

struct DestroyQueue {
  using Reply = Done;
  QueueId queue{};
};

// Comes with a pipe, into which the daemon writes the queue's id when it fires.
struct AttachCompletionChannel {
  using Reply = Done;
  QueueId queue{};
};

// A queue of any process of the fabric.
struct FireCompletionChannel {
  using Reply = Done;
  QueueId queue{};
};

struct ResourceUse {
  Amounts limits{};
  Amounts used{};
};

struct AskResources {
  using Reply = ResourceUse;
};

struct AskRetransmits {
  using Reply = Count;
  DomainId domain{};
};

using DomainRequests =
    std::variant<OpenDomain, CloseDomain, SuspendDomain, CreateQueue, DestroyQueue, AttachCompletionChannel,
                 FireCompletionChannel, AskResources, AskRetransmits>;

// ---- Memory ----

struct Range {
  Address address{};
  uint64_t length = 0;
};

struct Registered {
  RegionSlot slot{};
};

// `private_areas` are the mappings under the ranges that peers cannot map. The daemon watches them. This and
// the next three are refused with not_done while another thread unmaps watched memory, and must be asked
// again.
struct Register {
  using Reply = Registered;
  DomainId domain{};
  std::vector<Range> ranges;
  QueueId queue{};
  bool read_only = false;
  bool reserve_only = false;
  bool use_virtual = false;
  std::optional<uint32_t> virtual_index;
  SiteId site{};
  std::vector<MemoryArea> private_areas;
  bool is_relaxed = false;
  // A runtime has registered it for its own use.
  bool is_library = false;
  // See Region::is_unpinned.
  bool is_unpinned = false;
};

// Attaches pages to a reserved region.
struct UpdateRegion {
  using Reply = Done;
  RegionSlot slot{};
  Range range;
  std::vector<MemoryArea> private_areas;
};

// A process's first comes with its unmap_events, if it could open them.
struct WatchMemory {
  using Reply = Done;
  std::vector<MemoryArea> private_areas;
};

struct Unmappings {
  // Of all that the process has had.
  uint64_t count = 0;
  // These may cover more than was unmapped.
  std::vector<Range> ranges;
};

struct FetchUnmappings {
  using Reply = Unmappings;
  uint64_t known_count = 0;
};

struct Quiet {
  // No poster is still inside a region that this process has given up.
  bool quiet = false;
};

struct Deregister {
  using Reply = Quiet;
  RegionSlot slot{};
  Address base{};
  SiteId site{};
  uint32_t thread = 0;
};

struct AskQuiet {
  using Reply = Quiet;
};

struct SetVirtualBlock {
  using Reply = Done;
  DomainId domain{};
  uint32_t entries = 0;
};

struct RegionFound {
  RegionSlot slot{};
  Range range;
  bool read_only = false;
  bool has_pages = false;
};

// The domain's first region at or after `from`; with no domain, the node's region at `from`.
struct FindRegion {
  using Reply = std::optional<RegionFound>;
  DomainId domain{};
  RegionSlot from{};
};

// Comes with the file, in which the ranges lie one behind the other.
struct ShareSegment {
  using Reply = Done;
  std::vector<Range> ranges;
  // Where they begin in a file of the program's own. That is not sealed, and goes by NoteUnmapped.
  std::optional<uint64_t> adopted_offset;
};

struct NoteUnmapped {
  using Reply = Done;
  Range range;
};

struct DropSegment {
  using Reply = Done;
  Address address{};
};

// The reply is the length, and comes with the memfd.
struct OpenSegment {
  using Reply = Count;
  uint32_t serial = 0;
};

struct Serials {
  std::vector<uint32_t> serials;
};

// The reply holds those of the segments that are gone.
struct AskDropped {
  using Reply = Serials;
  std::vector<uint32_t> serials;
};

// Reads a word at once, for a sender that cannot reach a mailbox by itself.
struct PeekWord {
  static constexpr Role role = Role::poll;
  using Reply = Count;
  uint8_t credential = 0;
  NicAddress target{};
  RegionSlot slot{};
  uint64_t offset = 0;
};

// The reply holds the registered pages that the child of a fork must lack.
struct AskUnforked {
  using Reply = std::vector<Range>;
};

using MemoryRequests = std::variant<Register, UpdateRegion, WatchMemory, FetchUnmappings, Deregister,
                                    AskQuiet, SetVirtualBlock, FindRegion, ShareSegment, NoteUnmapped,
                                    DropSegment, OpenSegment, AskDropped, PeekWord, AskUnforked>;

// ---- Datagrams ----

struct Instance {
  NicAddress nic{};
  uint32_t id = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is in code that the compiler writes
  auto operator<=>(const Instance&) const = default;
};

// The values are those of gni_post_state_t.
enum class DatagramState : uint32_t { pending, completed, error, timeout, terminated };
constexpr DatagramState last_of(DatagramState /*any*/) { return DatagramState::terminated; }

struct PostDatagram {
  static constexpr Role role = Role::post;
  using Reply = Count;  // The datagram's ticket.
  DomainId domain{};
  std::optional<Instance> peer;
  std::optional<uint64_t> id;
  std::string data;
  SiteId site{};
};

struct DatagramSeen {
  DatagramState state{};
  Instance peer;
  uint64_t id = 0;
  std::string data;
};

// Reaps the datagram if it is final.
struct TestDatagram {
  using Reply = DatagramSeen;
  uint64_t ticket = 0;
};

struct ProbeDatagrams {
  using Reply = DatagramSeen;
  DomainId domain{};
  bool by_id = false;
  bool waiting = false;
};

struct CancelDatagram {
  using Reply = Done;
  uint64_t ticket = 0;
  bool endpoint_gone = false;
};

// ---- The collective engine ----

// A child's place in a channel.
struct CeSeat {
  NicAddress nic{};
  uint32_t channel = 0;
  uint32_t child = 0;
};

struct CreateCeChannel {
  using Reply = Count;
  DomainId domain{};
};

struct ConfigureCeChannel {
  using Reply = Done;
  uint32_t channel = 0;
  uint32_t children = 0;
  std::optional<CeSeat> parent;
  Rounding rounding{};
  QueueId queue{};
  bool event_on_success = false;
  bool event_on_error = false;
};

struct DestroyCeChannel {
  using Reply = Done;
  uint32_t channel = 0;
};

// ---- Shared message queues and dqueues ----

enum class InboxKind : uint8_t { msgq, dqueue };
constexpr InboxKind last_of(InboxKind /*any*/) { return InboxKind::dqueue; }

struct InboxShape {
  uint32_t message_bytes = 0;
  uint32_t credits = 0;
  uint32_t connections = 0;  // A MSGQ's, for the node.
  uint32_t instances = 0;

  bool operator==(const InboxShape&) const = default;
};

struct OpenInbox {
  using Reply = Done;
  DomainId domain{};
  InboxKind kind{};
  InboxShape shape;
};

struct CloseInbox {
  using Reply = Done;
  DomainId domain{};
  InboxKind kind{};
};

struct Instances {
  std::vector<uint32_t> ids;
};

// Takes the node's MSGQ connection to `peer` one step on. The reply lists the node's instances.
struct StepConnection {
  using Reply = Instances;
  enum class Step : uint8_t { offer, connect, release };
  DomainId domain{};
  NicAddress peer{};
  Step step{};
};
constexpr StepConnection::Step last_of(StepConnection::Step /*any*/) { return StepConnection::Step::release; }

struct Letter {
  Instance sender;
  // Among those from its sender to its receiver.
  uint64_t number = 0;
  uint8_t tag = 0;
  std::string data;
};

// A send is this and the next, of which only the first may be refused. The reply is a ticket, or 0 if the
// receiver's node is unreachable.
struct ReserveLetter {
  using Reply = Count;
  DomainId domain{};
  InboxKind kind{};
  Instance receiver;
  uint64_t bytes = 0;
};

// The reply is false if it is going to fail.
struct SendLetter {
  static constexpr Role role = Role::post;
  using Reply = bool;
  ReserveLetter reserved;
  uint64_t ticket = 0;
  Letter letter;
  uint32_t resends = 0;
  // Where its source entry goes, and that entry's body. A dqueue's has none.
  QueueId queue{};
  uint64_t source_event = 0;
  SiteId site{};
};

struct FetchLetter {
  using Reply = std::optional<Letter>;
  DomainId domain{};
  InboxKind kind{};
};

// ---- Error events ----

// Opens or changes the process's subscription `id`; a capacity of 0 ends it.
struct Subscribe {
  using Reply = Done;
  uint64_t id = 0;
  uint8_t mask = 0;
  uint8_t ptag = 0;
  uint32_t capacity = 0;
};

struct ErrorEvent {
  uint8_t category = 0;  // A bit of the mask.
  uint8_t ptag = 0;
  uint32_t serial = 0;
  uint64_t nanoseconds = 0;
  uint64_t cq_entry = 0;
  NicAddress target{};
};

struct FetchError {
  using Reply = std::optional<ErrorEvent>;
  uint64_t id = 0;
};

using ServiceRequests =
    std::variant<PostDatagram, TestDatagram, ProbeDatagrams, CancelDatagram, CreateCeChannel,
                 ConfigureCeChannel, DestroyCeChannel, OpenInbox, CloseInbox, StepConnection, ReserveLetter,
                 SendLetter, FetchLetter, Subscribe, FetchError>;

}  // namespace gnisim::protocol
