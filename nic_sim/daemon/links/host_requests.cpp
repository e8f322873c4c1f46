#include "nic_sim/daemon/links/host_requests.hpp"

#include "nic_sim/daemon/dispatch.hpp"
#include "nic_sim/daemon/session.hpp"
#include "nic_sim/daemon/waits.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

// `combine` makes one reply of all, unless this host has refused.
template <class Combine>
void ask_everywhere(Hosts& hosts, const Relayed& request, const Respond& respond, Combine combine) {
  hosts.ask_all(request, [own = hosts.own(), respond, combine](const Hosts::Replies& replies) {
    const auto& [code, body] = replies[raw(own)];
    respond({code, code == Code::success ? combine(replies, body) : body});
  });
}

std::string add_hits(const Hosts::Replies& replies, const std::string& /*own*/) {
  Count all;
  for (const Count& hits : successes_in<AskHits>(replies)) all.count += hits.count;
  return encoded(all);
}

std::string add_listed_hits(const Hosts::Replies& replies, const std::string& own) {
  std::map<RuleId, uint64_t> hits;
  for (const auto& listing : successes_in<ListRules>(replies)) {
    for (const RuleListed& rule : listing) hits[rule.id] += rule.hits;
  }
  auto listing = decode_whole<ListRules::Reply>(own);
  for (RuleListed& rule : listing) rule.hits = hits[rule.id];
  return encoded(listing);
}

struct HostHandler {
  Job& job() const {
    if (!known_job) refuse(Code::invalid_state, "the job has not started on this host");
    return *known_job;
  }
  SpanningJob& spanning() const { return world.spanning_job.value(); }
  Datagrams::Owner owner(uint32_t token) const { return {(job(), known_job), from, token}; }

  void on(Welcome request) const { world.linking.welcome(std::move(request)); }
  void on(const Start& request) const { world.linking.start(request); }

  void on(Rise request) const { world.collectives.rise(job().partition(), std::move(request)); }
  void on(const DeliverResult& request) const { world.collectives.deliver(request); }
  void on(DeliverLetter request) const { world.inboxes.deliver(job().partition(), std::move(request)); }
  void on(const NoteHolder& request) const { job().nic_of(request.pe).note_far_holder(request); }

  std::vector<int64_t> on(const ShareRules& request) const { return job().rules().share(request); }

  Count on(AdmitDatagram request) const {
    const Datagrams::Owner poster = owner(request.token);
    return {world.datagrams.admit(poster, std::move(request))};
  }
  DatagramSeen on(const OfProcess<TestDatagram>& test) const {
    return world.datagrams.test(owner(test.token), test.request.ticket);
  }
  void on(const OfProcess<CancelDatagram>& cancel) const {
    world.datagrams.cancel(owner(cancel.token), cancel.request);
  }
  DatagramSeen on(const ProbeStation& request) const { return world.datagrams.probe(job(), request); }
  void on(const CloseStation& request) const { world.datagrams.close(job(), request.station); }
  void on(const DatagramNews& request) const { Datagrams::take_news(job(), request); }

  PassedOn on(const Relayed& request) const {
    Session::answer_relayed(world, known_job, request, respond);
    return {};
  }
  PassedOn on(const Everywhere& everywhere) const {
    ask_everywhere(world.hosts, everywhere.request, respond,
                   [](const Hosts::Replies& /*all*/, const std::string& own) { return own; });
    return {};
  }
  void on(const PassBarrier& /*request*/) const { spanning().pass_barrier(); }
  void on(const PeEnded& request) const {
    job().mark_ended(request.pe, Board::exited);
    if (world.hosts.is_head()) world.hosts.tell_others(request);
  }
  void on(const HostDone& request) const { spanning().note_done(from, request); }
  void on(const EndJob& request) const {
    request.has_hung ? world.hangs.end(job().launch()) : world.machine.abort(spanning().job(), EXIT_FAILURE);
  }

  void on(const NoteTransfer& request) const {
    if (raw(request.transfer.traffic) < traffic_names.size()) job().observers().add(request.transfer);
  }
  void on(const NoteHit& request) const { job().observers().add(request.hit); }
  bool on(const AskStuck& request) const { return spanning().is_stuck(request.lost); }
  std::vector<Presence> on(const AskPresence& /*request*/) const {
    job().far_presence.clear();
    return Waits(world.machine, job()).presence();
  }
  PassedOn on(DescribeHost request) const {
    job().far_presence = std::move(request.presence);
    const auto send = [reply = respond](const std::string& report) {
      report.starts_with('{') ? reply({Code::success, encoded(Text{report})})
                              : reply({Code::no_resource, report});
    };
    request.takes_stacks ? world.hangs.diagnose_all(send) : send(world.hangs.status(request.counts));
    return {};
  }

  World& world;
  const std::shared_ptr<Job>& known_job;
  HostId from;
  const Respond& respond;
};

}  // namespace

void serve_host_request(World& world, const std::shared_ptr<Job>& job, HostId from, uint16_t kind,
                        std::string_view body, const Respond& respond) {
  if (kind == carry_kind) return world.scheduler.ferry().receive(from, body, respond);
  HostHandler handler{world, job, from, respond};
  dispatch(handler, std::type_identity<HostRequest>(), kind, body, respond);
}

bool relay(World& world, const Relayed& request, const Respond& respond) {
  Hosts& hosts = world.hosts;
  switch (request.number) {
    case number_of<Contribute>():
    case number_of<Collect>():
    case number_of<PutValue>():
    case number_of<GetValue>(): hosts.ask(head_host, request, respond); return true;
    case number_of<AddRule>():
    case number_of<RemoveRule>():
    case number_of<ClearRules>(): hosts.ask(head_host, Everywhere{request}, respond); return true;
    case number_of<AskHits>(): ask_everywhere(hosts, request, respond, add_hits); return true;
    case number_of<ListRules>(): ask_everywhere(hosts, request, respond, add_listed_hits); return true;
    case number_of<PeekWord>(): {
      const Nic* nic = world.machine.nic(decode_whole<PeekWord>(request.body).target);
      hosts.ask(nic != nullptr ? nic->far_host().value_or(hosts.own()) : hosts.own(), request, respond);
      return true;
    }
    case number_of<Stop>(): hosts.tell_others(request); return false;
    default: return false;
  }
}

}  // namespace gnisim::daemon
