// All that happens in a job, as one stream.
//
// The checker, the trace, the summary and the debug log subscribe to it, and so does a simulation. None
// changes a transfer: that is for a Steering. An event's references last only for the call.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "nic_sim/daemon/time/event_loop.hpp"
#include "nic_sim/daemon/traffic/transfer.hpp"
#include "nic_sim/model/note.h"
#include "nic_sim/protocol/job_messages.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::daemon {

namespace event {

// Its transfer is null for a datagram or a letter, and for a post at which a rule has killed the process.
struct Posted {
  TransferId id;
  const faults::Subject& subject;
  ModelTime time;
  const Transfer* transfer;
};
// The transfer has come to a gate.
struct Stopped {
  const Transfer& transfer;
};
// The daemon has copied a put's data, so the program's buffer no longer matters.
struct SourceRead {
  const Transfer& transfer;
};
// These two enclose each step that moves data on this host. A step that meets a lock begins again.
struct StepBegins {
  const Transfer& transfer;
  bool is_first;
};
struct StepLanded {
  const Transfer& transfer;
  bool is_last;
};
// All its data is there.
struct Landed {
  TransferId id;
};
// It takes no more steps. The outcome is the engine's, and says nothing of injected errors.
struct StepsEnded {
  const Transfer& transfer;
  const engine::Outcome& outcome;
};
struct Completed {
  TransferId id;
  // Empty for success.
  std::string_view failure;
};
// Under --check: the poster has carried the transaction out by itself.
struct Driven {
  const Process& process;
  const Descriptor& descriptor;
  std::span<const uint64_t> offsets;
};
// The program has seen a post complete, or all of an operation. The record is a settlement or a retirement.
struct CompletionSeen {
  const Process& process;
  const Descriptor& record;
};
// Under --check: a thread has synchronised, or has loaded or stored.
struct Noted {
  const Process& process;
  uint32_t thread;
  const gnisim_note& note;
};
// For a trace or a summary.
struct Waited {
  const Process& process;
  const WaitNote& note;
  SiteId site;
};
// The same: the process exits by itself.
struct Exits {
  const Process& process;
};
struct Described {
  const Process& process;
  const protocol::NoteProgram& program;
};
// The PE has taken what other PEs have given to a gather or to PMI's store.
struct Synchronised {
  Pe pe;
  std::string_view means;
};
struct Registered {
  const Process& process;
  RegionSlot slot;
  const Region& region;
};
struct Deregistered {
  const Process& process;
  const protocol::Deregister& request;
};
struct DomainClosed {
  const Process& process;
  const protocol::CloseDomain& request;
};
// Under --check: a collective, or a call on the symmetric heap.
struct CalledAlike {
  const Process& process;
  const protocol::NoteSymmetric& call;
};
// Under --check: a block of the symmetric heap has changed. The checker answers with the parts of a new block
// that no peer has written ahead of time.
struct Allocated {
  const Process& process;
  const protocol::NoteHeap& change;
  std::vector<protocol::Range>& unwritten;
};
// Under --check: a library has found a misuse by itself.
struct Misused {
  const Process& process;
  const protocol::NoteMisuse& note;
};
// The program makes a call that the daemon has asked to hear of. A rule may have refused it.
struct Called {
  std::string_view call;
  const faults::Subject& subject;
};
// Of a rule, or of chaos.
struct RuleHit {
  const faults::Subject& subject;
  std::string_view rule;
};
// In a simulated run that can pause a PE: its wait has ended, and it goes on after `pause`. The site may be
// null.
struct Woke {
  Pe pe;
  const Site* site;
  Duration pause;
};
struct Attached {
  const Process& process;
};
struct Detached {
  const Process& process;
};
// The PE has exited, and all that it has sent has landed; or it has been cut off.
struct PeEnded {
  Pe pe;
  Board::Ending how;
};

}  // namespace event

using Event =
    std::variant<event::Posted, event::Stopped, event::SourceRead, event::StepBegins, event::StepLanded,
                 event::Landed, event::StepsEnded, event::Completed, event::Driven, event::CompletionSeen,
                 event::Noted, event::Waited, event::Exits, event::Described, event::DomainClosed,
                 event::CalledAlike, event::Synchronised, event::Registered, event::Deregistered,
                 event::Allocated, event::Misused, event::Called, event::RuleHit, event::Woke,
                 event::Attached, event::Detached, event::PeEnded>;

class EventStream {
 public:
  explicit EventStream(const EventLoop& loop) : loop_(loop) {}

  // The subscriber has an `on(event, time)` for each kind that it wants, and lasts as long as events come.
  template <class Subscriber>
  void subscribe(Subscriber& subscriber) {
    subscribers_.emplace_back([&subscriber](const Event& any, ModelTime time) {
      std::visit(
          [&](const auto& event) {
            if constexpr (requires { subscriber.on(event, time); }) subscriber.on(event, time);
          },
          any);
    });
  }
  bool has_subscribers() const { return !subscribers_.empty(); }

  template <class Kind>
  void publish(const Kind& event) const {
    if (!has_subscribers()) return;
    const ModelTime time = loop_.now();
    for (const auto& subscriber : subscribers_) subscriber(event, time);
  }

 private:
  const EventLoop& loop_;
  std::vector<std::function<void(const Event&, ModelTime)>> subscribers_;
};

}  // namespace gnisim::daemon
