// Joining and leaving a job, and process management.
#include <optional>
#include <string>
#include <string_view>

#include "nic_sim/daemon/server/call.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct MemberHandler : Call {
  Count on(const Introduce& request) const {
    if (caller.pid == getpid() && request.process > 0) caller.pid = request.process;
    return {static_cast<uint64_t>(getpid())};
  }
  Attached on(const Attach& request) const {
    if (caller.process) refuse(Code::invalid_state, "this connection is attached already");
    // The kernel gives 0 for a process that we cannot see, which to kill() means our own process group.
    if (caller.pid == 0)
      refuse(Code::no_permission,
             "the daemon is in a container, from which it cannot see this process; run the daemon and the "
             "job in the same container");
    const auto joined = world.machine.job_for(request);
    caller.process = world.machine.attach(*joined, request.pe, caller.pid, take_file());
    caller.job = joined;
    caller.pe = request.pe;
    const ProtectionDomain& domain = joined->protection_domain();
    send_copy(domain.fd());
    sent.push_back(process().take_page_file());
    send_copy(joined->barriers.fd());
    send_copy(world.doorbell);
    sent.push_back(joined->open_lifeline());
    for (const UniqueFd& stream : world.machine.launch(request.launch).streams) send_copy(stream.get());
    const FabricShape& shape = domain.fabric().shape();
    return {joined->info(),
            shape.nodes,
            shape.processes,
            shape.arena_bytes,
            process().token,
            process().nic().index(),
            domain.makes_remote_fences()};
  }
  void on(const AbortJob& request) const {
    process();
    world.machine.abort(caller.job, request.status);
  }
  void on(const KillPe& request) const { job().kill(request.pe, caller.pe, request.status); }
  std::optional<Judgement> on(const Leave& /*request*/) const {
    Roster& roster = job().roster;
    roster.member(process().pe).leaving.insert(process().token);
    const bool is_last = roster.has_seen_all() && roster.are_all_leaving();
    return is_last && !job().run().has_launcher ? world.machine.launch(job().identity().launch).judge()
                                                : Judgement{};
  }

  void on(const NotePmi& request) const {
    auto& users = job().roster.member(process().pe).pmi_users;
    users.erase(process().token);
    if (request.open) users.insert(process().token);
  }
  // The PEs that share this daemon pass a barrier among themselves, so only Linking has a use for this.
  void on(const Arrive& /*request*/) const { process(); }
  void on(Contribute request) const { job().pmi.contribute(caller.pe, std::move(request)); }
  Text on(const Collect& request) const {
    return taken(job().pmi.collect(caller.pe, request.node_only), "a gather");
  }
  Count on(const CollectShared& /*request*/) const {
    const PmiStore::Gathered& gathered = job().pmi.share(process().pe);
    send_copy(gathered.file.get());
    job().traffic.events.publish(event::Synchronised{caller.pe, "a gather"});
    return {gathered.bytes.size()};
  }
  void on(PutValue request) const { job().pmi.put(std::move(request)); }
  Text on(const GetValue& request) const { return taken(job().pmi.get(request.key), "a key of PMI"); }

  Text taken(std::string text, std::string_view means) const {
    job().traffic.events.publish(event::Synchronised{caller.pe, means});
    return {std::move(text)};
  }
};

}  // namespace

GNISIM_SERVE_FAMILY(MemberRequests, MemberHandler)

}  // namespace gnisim::daemon
