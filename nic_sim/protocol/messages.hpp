// The requests on the control socket. Each gets its Reply, or a Refusal, at once: nobody waits in the daemon.
#pragma once

#include <variant>

#include "nic_sim/protocol/command_messages.hpp"
#include "nic_sim/protocol/job_messages.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::protocol {

// A request's number on the wire is its place here.
using Request =
    std::variant<OpenLaunch, NoteExit, CloseLaunch, AskStatus, Stop, Attach, AbortJob, NotePmi, Contribute,
                 Collect, PutValue, GetValue, OpenDomain, CloseDomain, SuspendDomain, CreateQueue,
                 DestroyQueue, AttachCompletionChannel, FireCompletionChannel, AskResources, AskRetransmits,
                 Register, UpdateRegion, Deregister, AskQuiet, SetVirtualBlock, FindRegion, ShareSegment,
                 DropSegment, OpenSegment, AskDropped, PeekWord, PostDatagram, TestDatagram, ProbeDatagrams,
                 CancelDatagram, CreateCeChannel, ConfigureCeChannel, DestroyCeChannel, OpenInbox, CloseInbox,
                 StepConnection, SendLetter, FetchLetter, Subscribe, FetchError, FetchNotices, AddRule,
                 RemoveRule, ClearRules, ListRules, AskHits, NoteSite, AskRefusal, Leave, NoteMisuse,
                 NoteSymmetric, NoteCrash, Diagnose, LetTrace, OpenHost, AskCard, JoinHosts, Arrive,
                 NoteElsewhere, WatchMemory, FetchUnmappings, Introduce>;

template <class Message, class All = Request, size_t Number = 0>
constexpr uint16_t number_of() {
  if constexpr (std::is_same_v<Message, std::variant_alternative_t<Number, All>>) {
    return Number;
  } else {
    return number_of<Message, All, Number + 1>();
  }
}

}  // namespace gnisim::protocol
