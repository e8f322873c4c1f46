// What the gnisim command asks of a launch, and what the ranks of a job that spans hosts ask before they
// attach.
#include <optional>
#include <utility>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/server/call.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct LaunchHandler : Call {
  Launch& launch() const { return world.machine.launch(caller.launch.value_or(LaunchId{})); }
  void take_log_level(const JobOptions& options) const {
    if (!options.log_level) return;
    if (world.is_standing)
      refuse(Code::invalid_param,
             "a standing daemon has one log for all its jobs; give --log-level to gnisim daemon");
    set_log_level(*options.log_level);
  }

  LaunchOpened on(OpenLaunch request) const {
    if (caller.launch) refuse(Code::invalid_state, "this connection has a launch already");
    take_log_level(request.options);
    Launch& opened = world.machine.open_launch(std::move(request));
    RunState& run = *opened.run;
    if (!opened.is_bare()) {
      caller.launch = opened.id;
      run.launcher = caller.pid;
      sent.push_back(run.notices.take_pipe());
    }
    world.hangs.watch(opened);
    LaunchOpened reply{opened.id, {}, opened.credentials->number};
    if (const auto own = opened.jobs.find(""); own != opened.jobs.end()) {
      reply.job = own->second->id();
      reply.node_of_pe = own->second->info().node_of_pe;
      reply.topology = own->second->info().topology;
    }
    reply.seed = run.settings.seed;
    reply.has_told_seed = run.rules.has_told_seed();
    reply.is_simulated = run.settings.is_simulated;
    reply.keeps_going = run.settings.keeps_going;
    reply.checks = run.settings.check;
    return reply;
  }
  void on(const ShareStream& /*request*/) const {
    UniqueFd stream = take_file();
    if (!stream || launch().streams.size() == 2)
      refuse(Code::invalid_param, "a launch shares two streams, each as a file");
    launch().streams.push_back(std::move(stream));
  }
  void on(const NoteEnding& request) const {
    for (const auto& [group, running] : launch().jobs) running->monitors.note_ending(request.ending);
    if (launch().run->settings.holds_on_hang) launch().run->rules.tell_of_hits();
  }
  Lines on(const FetchNotices& /*request*/) const { return {launch().run->notices.take_lines()}; }
  std::optional<int64_t> on(const AskWork& /*request*/) const {
    const auto& jobs = launch().jobs;
    if (jobs.empty() || !launch().run->settings.is_simulated) return std::nullopt;
    Duration work = launch().run->work_of_ended_jobs;
    for (const auto& [group, running] : jobs) work += running->simulation->work();
    return work.count();
  }
  ExitNoted on(const NoteExit& request) const {
    Job& own = *launch().jobs.at("");
    Roster::Member& member = own.roster.member(request.pe);
    member.has_died = request.has_died;
    own.roster.note_exit(request.pe);
    return {!member.pmi_users.empty(), own.was_killed(request.pe)};
  }
  Judgement on(const CloseLaunch& request) const {
    // A PE may have posted and exited without our having looked.
    for (const auto& [group, running] : launch().jobs) {
      running->check_guards();
      running->drain_rings();
    }
    if (request.has_failed) launch().run->rules.tell_of_hits();
    if (request.overlooks_deaths) launch().run->failure_status = 0;
    Judgement judgement = launch().judge();
    world.machine.close_launch(*std::exchange(caller.launch, std::nullopt));
    return judgement;
  }
  void on(const Stop& /*request*/) const { world.is_stop_requested = true; }

  void on(const NoteElsewhere& request) const {
    world.machine.launch(request.launch).request.may_run_elsewhere = true;
  }
  void on(OpenHost request) const {
    take_log_level(request.launch.options);
    world.linking.open(std::move(request));
  }
  Card on(const AskCard& request) const { return world.linking.card_for(request.pe); }
  std::optional<LaunchId> on(const JoinHosts& request) const { return world.linking.join(request.cards); }
};

}  // namespace

GNISIM_SERVE_FAMILY(LaunchRequests, LaunchHandler)

}  // namespace gnisim::daemon
