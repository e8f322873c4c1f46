// What the daemons of a job that spans hosts say to each other. On a link, a frame's body starts with a
// ticket, which its reply repeats; 0 asks for none.
#pragma once

#include "nic_sim/model/records.hpp"
#include "nic_sim/protocol/messages.hpp"

namespace gnisim::protocol {

// Added to a reply's Code to make its frame's kind.
inline constexpr uint16_t reply_kind = 0x8000;
// The most data in one Carry.
inline constexpr uint64_t carried_bytes_max = uint64_t{256} << 10;

// ---- Linking ----

using Secret = std::array<uint64_t, 4>;

// Travels through the launcher.
struct HostCard {
  std::string name;
  std::vector<std::string> addresses;
  uint16_t port = 0;
  // The listener greets with it, so that the secret goes to no other daemon that has the same address.
  uint64_t greeting = 0;
  // Only on the card of PE 0.
  std::optional<Secret> secret;
};

struct Hello {
  Secret secret{};
  HostId host{};
};

// From the head host, whose options hold for all.
struct Welcome {
  using Reply = Done;
  OpenLaunch launch;
  JobId job{};
};

// All hosts have the job, or it cannot start for this reason.
struct Start {
  using Reply = Done;
  std::string trouble;
};

// ---- Traffic ----

// One step of a transaction. A put's data follows it in the frame, and a fetch's follows the reply.
struct Carry {
  Transaction step;
  std::vector<uint64_t> offsets;
  // The target's bytes that all its steps touch, so that none lands if any would fail.
  uint64_t first_offset = 0;
  uint64_t reach = 0;
  bool loses_event = false;
  // The initiator, for a reduction's result.
  NicAddress node{};
  uint32_t token = 0;
};

struct Carried {
  Cause cause = Cause::none;
  Phase phase = Phase::target_request;
  bool remote_overrun = false;
};

// A post that waits for the result of a reduction.
struct Leaf {
  NicAddress node{};
  uint32_t token = 0;
  Transaction post;
};

struct Rise {
  using Reply = Done;
  CeSeat seat;
  uint8_t credential = 0;
  uint32_t level = 0;
  Reduction reduction;
  std::vector<Leaf> leaves;
};

struct DeliverResult {
  using Reply = Done;
  Reduction reduction;
  Leaf leaf;
};

// Takes a credit of the receiver's inbox, and a place in its order. The reply is the place's ticket.
struct AdmitLetter {
  using Reply = Count;
  Instance sender;
  uint8_t credential = 0;
  ReserveLetter request;
};

struct DeliverLetter {
  using Reply = Done;
  Instance receiver;
  uint8_t credential = 0;
  InboxKind kind{};
  uint64_t ticket = 0;
  // Empty if it was lost.
  std::optional<Letter> letter;
};

// Whose a region or an instance is, on a node of several PEs. Rules go by that.
struct NoteHolder {
  using Reply = Done;
  Pe pe{};
  std::optional<RegionSlot> slot;
  uint32_t instance = 0;
};

// The head host keeps the rates of bandwidth rules, and all hosts hear of a stall's pause and of a crash. The
// reply is how many nanoseconds each of the rules holds the bytes for.
struct ShareRules {
  using Reply = std::vector<int64_t>;
  std::vector<RuleId> rules;
  uint64_t bytes = 0;
};

// ---- Datagrams, which the head host matches ----

// An instance, as datagrams name it.
struct Station {
  uint8_t credential = 0;
  Instance instance;

  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is in code that the compiler writes
  auto operator<=>(const Station&) const = default;
};

// What the rules have made of a datagram, on its own host.
struct DatagramFate {
  struct Hold {
    RuleId rule{};
    int64_t nanoseconds = 0;
  };
  std::vector<Hold> holds;
  std::optional<DatagramState> failure;
  // Its number in the events of its own host.
  uint64_t transfer_id = 0;
};

struct AdmitDatagram {
  using Reply = Count;
  uint32_t token = 0;
  Station station;
  PostDatagram datagram;
  DatagramFate fate;
};

template <class Message>
struct OfProcess {
  using Reply = typename Message::Reply;
  NicAddress node{};
  uint32_t token = 0;
  Message request;
};

struct ProbeStation {
  using Reply = DatagramSeen;
  Station station;
  ProbeDatagrams request;
};

struct CloseStation {
  using Reply = Done;
  Station station;
};

struct DatagramNews {
  using Reply = Done;
  NicAddress node{};
  uint32_t token = 0;
  uint64_t transfer_id = 0;
  DatagramState state{};
};

// ---- The job ----

// A request of the control socket that needs no more than the job. It has that request's reply.
struct Relayed {
  using Reply = Done;
  // no_pe for a command.
  Pe pe = no_pe;
  uint16_t number = 0;
  std::string body;
};

// The head host passes it to all, so that all get such requests in one order.
struct Everywhere {
  using Reply = Done;
  Relayed request;
};

// To the head host: this host's PEs have all arrived. From it: all have.
struct PassBarrier {
  using Reply = Done;
};

// By way of the head host, so that it follows the barriers that the PE has passed.
struct PeEnded {
  using Reply = Done;
  Pe pe{};
  bool has_died = false;
};

struct RuleCounts {
  RuleId rule{};
  uint64_t matches = 0;
  uint64_t hits = 0;
};

// All its processes are leaving or gone, and it has nothing more to tell.
struct HostDone {
  using Reply = Done;
  std::vector<RuleCounts> rules;
};

struct EndJob {
  using Reply = Done;
  // If not, a PE has aborted it.
  bool has_hung = false;
};

// ---- Watching ----

struct NoteTransfer {
  using Reply = Done;
  TransferRecord transfer;
};

// Any other record of the trace.
template <class Record>
struct NoteRecord {
  using Reply = Done;
  Record record;
};

// The reply says whether nothing on this host has moved, or could, since the last time.
struct AskStuck {
  using Reply = bool;
  // By the asker. A host that still hears one of them cannot tell.
  std::vector<HostId> lost;
};

// A PE that waits in a group.
struct Presence {
  uint64_t group = 0;
  Pe pe{};
};

struct AskPresence {
  using Reply = std::vector<Presence>;
};

// The reply is the JSON of the status, in which only this host's PEs and nodes count.
struct DescribeHost {
  using Reply = Text;
  std::vector<Presence> presence;
  bool counts = false;
  bool takes_stacks = false;
};

// The requests before the job runs, and those while it does.
using LinkingRequests = std::variant<Welcome, Start>;
using RunningRequests =
    std::variant<Rise, DeliverResult, AdmitLetter, DeliverLetter, NoteHolder, ShareRules, AdmitDatagram,
                 OfProcess<TestDatagram>, OfProcess<CancelDatagram>, ProbeStation, CloseStation, DatagramNews,
                 Relayed, Everywhere, PassBarrier, PeEnded, HostDone, EndJob, NoteTransfer, NoteRecord<Hit>,
                 NoteRecord<WaitRecord>, NoteRecord<Life>, NoteRecord<Ending>, AskStuck, AskPresence,
                 DescribeHost>;
// A frame's kind is its place here.
using HostRequest = boost::mp11::mp_append<LinkingRequests, RunningRequests>;
inline constexpr uint16_t carry_kind = std::variant_size_v<HostRequest>;
inline constexpr uint16_t heartbeat_kind = carry_kind + 1;

}  // namespace gnisim::protocol
