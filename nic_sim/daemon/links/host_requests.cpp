#include "nic_sim/daemon/links/host_requests.hpp"

#include <string>
#include <vector>

#include "nic_sim/daemon/diagnose/waits.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct HostHandler {
  Datagrams& datagrams() const { return job.services().datagrams; }
  template <class Message>
  Datagrams::Owner owner(const OfProcess<Message>& request) const {
    return {&job.traffic, request.node, request.token};
  }

  // ---- Services and rules ----
  void on(Rise request) const { job.services().collectives.rise(std::move(request)); }
  void on(const DeliverResult& request) const { job.services().collectives.deliver(request); }
  Count on(const AdmitLetter& request) const { return {job.services().inboxes.admit(request)}; }
  void on(DeliverLetter request) const { job.services().inboxes.deliver(std::move(request)); }
  void on(const NoteHolder& request) const {
    Nic& nic = *job.roster.member(request.pe).nic;
    if (nic.is_here()) return;
    request.slot ? nic.note_holder(*request.slot, request.pe) : nic.note_holder(request.instance, request.pe);
  }
  std::vector<int64_t> on(const ShareRules& request) const { return linked.spanning.rules.share(request); }

  // ---- Datagrams ----
  Count on(AdmitDatagram request) const { return {datagrams().admit(job.traffic, std::move(request))}; }
  DatagramSeen on(const OfProcess<TestDatagram>& test) const {
    return datagrams().test(owner(test), test.request.ticket);
  }
  void on(const OfProcess<CancelDatagram>& cancel) const {
    datagrams().cancel(owner(cancel), cancel.request);
  }
  DatagramSeen on(const ProbeStation& request) const { return datagrams().probe(request); }
  void on(const CloseStation& request) const { datagrams().close(request.station); }
  void on(const DatagramNews& request) const { datagrams().take_news(job.traffic, request); }

  // ---- The job ----
  PassedOn on(const Relayed& request) const {
    Caller caller{.job = request.pe != no_pe ? linked.spanning.job : nullptr, .pe = request.pe};
    linked.serve_locally(caller, request.number, request.body, respond);
    return {};
  }
  PassedOn on(const Everywhere& everywhere) const {
    hosts.ask_all(everywhere.request, [own = hosts.own(), reply = respond](const Hosts::Replies& replies) {
      reply({replies[raw(own)].code, replies[raw(own)].body});
    });
    return {};
  }
  void on(const PassBarrier& /*request*/) const { linked.spanning.pass_barrier(); }
  void on(const PeEnded& request) const {
    job.roster.mark_ended(request.pe, request.has_died ? Board::died : Board::exited);
    if (hosts.is_head()) hosts.tell_others(request);
  }
  void on(const HostDone& request) const { linked.ending.note_done(from, request); }
  void on(const EndJob& request) const {
    request.has_hung ? linked.hangs.end() : linked.spanning.machine.abort(linked.spanning.job, EXIT_FAILURE);
  }

  // ---- Watching ----
  void on(const NoteTransfer& request) const { job.monitors.sink().add(request.transfer, {}); }
  template <class Record>
  void on(const NoteRecord<Record>& request) const {
    job.monitors.sink().add(request.record);
  }
  bool on(const AskStuck& request) const { return linked.hangs.is_stuck(request.lost); }
  std::vector<Presence> on(const AskPresence& /*request*/) const { return Waits(job, {}).presence(); }
  PassedOn on(DescribeHost request) const {
    const StatusQuery query{{}, std::move(request.presence)};
    const auto send = [reply = respond](const std::string& report) {
      report.starts_with('{') ? respond_with(reply, Text{report}) : reply({Code::no_resource, report});
    };
    request.takes_stacks ? linked.examiner.diagnose(query, send)
                         : send(linked.examiner.status(query, request.counts));
    return {};
  }

  LinkedJob& linked;
  Job& job;
  Hosts& hosts;
  HostId from;
  const Respond& respond;
};

}  // namespace

void serve_host_request(LinkedJob& linked, HostId from, uint16_t kind, std::string_view body,
                        const Respond& respond) {
  if (kind == carry_kind) return linked.spanning.target.receive(from, body, respond);
  dispatch(HostHandler{linked, *linked.spanning.job, linked.spanning.hosts, from, respond},
           std::type_identity<RunningRequests>(), kind - std::variant_size_v<LinkingRequests>, body, respond);
}

}  // namespace gnisim::daemon
