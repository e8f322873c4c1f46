#include "nic_sim/daemon/links/relay.hpp"

#include <sys/mman.h>

#include <array>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "nic_sim/daemon/links/joint_status.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

template <class Message, class... Kinds>
concept OneOf = (std::is_same_v<Message, Kinds> || ...);

// A request without an `on` is left to this host, and so is one whose `on` returns false.
struct Relay {
  Relayed whole() const { return {caller.pe, number, std::string(body)}; }
  template <class Message>
  bool pass_to(HostId host, const Message& message) const {
    hosts.ask(host, message, respond);
    return true;
  }

  // ---- The head host keeps PMI's store, and puts all changes of the rules in one order ----
  template <OneOf<Contribute, Collect, PutValue, GetValue> Message>
  bool on(const Message& /*request*/) const {
    return pass_to(head_host, whole());
  }
  template <OneOf<AddRule, RemoveRule, ClearRules> Message>
  bool on(const Message& /*request*/) const {
    return pass_to(head_host, Everywhere{whole()});
  }

  // `combine` makes one result of this host's and of all replies. A refusal of this host stands.
  template <class Message, class Combine>
  bool ask_everywhere(Combine combine) const {
    hosts.ask_all(whole(), [own = hosts.own(), reply = respond, combine](const Hosts::Replies& replies) {
      const auto& [code, text] = replies[raw(own)];
      if (code != Code::success) return reply({code, text});
      respond_with(reply,
                   combine(decode_whole<typename Message::Reply>(text), successes_in<Message>(replies)));
    });
    return true;
  }
  bool on(const AskHits& /*request*/) const {
    return ask_everywhere<AskHits>([](Count /*own*/, const std::vector<Count>& all) {
      Count sum;
      for (const Count& hits : all) sum.count += hits.count;
      return sum;
    });
  }
  bool on(const ListRules& /*request*/) const {
    return ask_everywhere<ListRules>([](ListRules::Reply own, const std::vector<ListRules::Reply>& all) {
      std::map<RuleId, uint64_t> hits;
      for (const auto& listing : all) {
        for (const RuleListed& rule : listing) hits[rule.id] += rule.hits;
      }
      for (RuleListed& rule : own) rule.hits = hits[rule.id];
      return own;
    });
  }

  // ---- The head host matches datagrams ----
  bool on(PostDatagram request) const {
    return pass_to(head_host,
                   job.services().datagrams.prepare(job.traffic, caller.attached(), std::move(request)));
  }
  template <OneOf<TestDatagram, CancelDatagram> Message>
  bool on(const Message& request) const {
    return pass_to(head_host,
                   OfProcess<Message>{caller.attached().nic().address(), caller.attached().token, request});
  }
  bool on(const ProbeDatagrams& request) const {
    return pass_to(head_host, ProbeStation{station_of(caller.attached(), request.domain), request});
  }

  // ---- These go to the host of the node that they name ----
  bool on(const PeekWord& request) const { return pass_to(spanning.map.of(request.target), whole()); }
  bool on(const KillPe& request) const {
    return !job.roster.member(request.pe).is_here() && pass_to(spanning.map.of(request.pe), whole());
  }
  bool on(const ReserveLetter& request) const {
    const Nic* nic = job.services().context.nic(request.receiver.nic);
    return nic != nullptr && !nic->is_cut_off() &&
           pass_to(spanning.map.of(request.receiver.nic),
                   job.services().inboxes.address(caller.attached(), request));
  }
  bool on(const LetTrace& request) const {
    if (request.job.value_or(job.id()) != job.id() || job.roster.member(request.pe).is_here()) return false;
    refuse(Code::no_match, "PE {} runs on the host {}; attach there", raw(request.pe),
           hosts.name_of(spanning.map.of(request.pe)));
  }

  // ---- Where a node has several PEs, all hosts must know whose a handle is before the program can pass it
  // on ----
  template <class MakeNote>
  bool tell_holder_first(MakeNote make_note) const {
    if (job.nics().size() == job.roster.size()) return false;
    linked.serve_locally(caller, number, body, [this, make_note](Reply reply) {
      if (!reply.is_success()) return respond(reply);
      hosts.ask_all(make_note(reply.body),
                    [later = respond, result = std::string(reply.body)](const Hosts::Replies& /*unused*/) {
                      later({Code::success, result});
                    });
    });
    return true;
  }
  bool on(const OpenDomain& request) const {
    return tell_holder_first([&](std::string_view /*result*/) {
      return NoteHolder{caller.pe, {}, request.instance};
    });
  }
  bool on(const Register& /*request*/) const {
    return tell_holder_first([&](std::string_view result) {
      return NoteHolder{caller.pe, decode_whole<Registered>(result).slot};
    });
  }

  // ---- The job as a whole ----
  bool on(const Arrive& /*request*/) const {
    caller.attached();
    hosts.tell(head_host, PassBarrier{});
    return false;
  }
  bool on(const AbortJob& /*request*/) const {
    caller.attached();
    hosts.tell_others(EndJob{});
    return false;
  }
  bool on(const Stop& /*request*/) const {
    hosts.tell_others(whole());
    return false;
  }
  bool on(const Leave& /*request*/) const {
    respond_with(respond, linked.ending.leave(caller.attached()));
    return true;
  }
  bool on(const AskStatus& request) const {
    gather_status(spanning, {.counts = request.counts},
                  [reply = respond](const std::string& status) { respond_with(reply, Text{status}); });
    return true;
  }
  bool on(const Diagnose& /*request*/) const {
    sent.emplace_back(
        checked(memfd_create("gnisim-status", MFD_CLOEXEC), "cannot make a file for the status"));
    gather_status(spanning, {.takes_stacks = true},
                  [file = sent.back().get(), reply = respond](const std::string& status) {
                    write_all(file, status);
                    lseek(file, 0, SEEK_SET);
                    reply({});
                  });
    return true;
  }

  LinkedJob& linked;
  const SpanningJob& spanning;
  Job& job;
  Hosts& hosts;
  Caller& caller;
  uint16_t number;
  std::string_view body;
  Fds& sent;
  const Respond& respond;
};

template <class Message>
bool try_relay(const Relay& relay) {
  if constexpr (requires(Message request) { relay.on(request); })
    return relay.on(decode_whole<Message>(relay.body));
  return false;
}

template <class... Messages>
constexpr auto relays_of(std::type_identity<std::variant<Messages...>> /*all*/) {
  return std::array{try_relay<Messages>...};
}

}  // namespace

bool relay(LinkedJob& linked, Caller& caller, uint16_t number, std::string_view body, Fds& sent,
           const Respond& respond) {
  static constexpr auto relays = relays_of(std::type_identity<Request>());
  SpanningJob& spanning = linked.spanning;
  if (number >= relays.size() || (caller.job && caller.job != spanning.job)) return false;
  // What any PE here has posted goes out first, so that a barrier does not overtake it.
  spanning.machine.rings().poll();
  return relays[number](
      {linked, spanning, *spanning.job, spanning.hosts, caller, number, body, sent, respond});
}

}  // namespace gnisim::daemon
