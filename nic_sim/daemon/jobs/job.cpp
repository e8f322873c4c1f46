#include "nic_sim/daemon/jobs/job.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::daemon {
namespace {

std::optional<protocol::Costs> costs_of(const Settings& settings, const std::vector<NicAddress>& node_of_pe) {
  if (!settings.simulation.cpu_scale) return std::nullopt;
  const Timing& timing = *settings.timing;
  // A barrier takes as long as puts do, up and down a binary tree of the nodes.
  const int levels = std::bit_width(std::set(node_of_pe.begin(), node_of_pe.end()).size() - 1);
  return protocol::Costs{*settings.simulation.cpu_scale, timing[Parameter::register_rate],
                         timing[Parameter::deregister_rate],
                         scaled(ExactTime(timing[Parameter::request_latency]), 2 * levels).count()};
}

protocol::JobInfo info_of(JobId id, const RunState& run, uint32_t credential_set, Placement placement,
                          const JobPart* part) {
  const Settings& settings = run.settings;
  const std::optional<protocol::Costs> costs = costs_of(settings, placement.node_of_pe);
  return {.id = id,
          .chip = settings.chip,
          .credential_set = credential_set,
          .node_of_pe = std::move(placement.node_of_pe),
          .command_sizes = std::move(placement.command_sizes),
          .explain = settings.explain,
          .topology = settings.topology,
          .costs = costs,
          .checks = settings.check,
          .shows_crashes =
              settings.is_explored || settings.is_observed() || settings.is_simulated || settings.keeps_going,
          .pes_on_host = part != nullptr ? static_cast<uint32_t>(
                                               std::count(part->is_here.begin(), part->is_here.end(), true))
                                         : 0,
          .is_simulated = settings.is_simulated,
          .promises_exactness = settings.simulation.promises_exactness,
          .keeps_going = settings.keeps_going,
          .chaos_seed = settings.chaos ? std::optional(settings.seed) : std::nullopt};
}

// By PE.
std::vector<std::shared_ptr<Nic>> make_nics(const std::shared_ptr<ProtectionDomain>& domain,
                                            const std::vector<NicAddress>& node_of_pe, const Amounts& limits,
                                            const JobPart* part) {
  std::vector<std::shared_ptr<Nic>> nics;
  for (uint32_t pe = 0; pe < node_of_pe.size(); ++pe) {
    const bool shares_node = pe != 0 && node_of_pe[pe] == node_of_pe[pe - 1];
    nics.push_back(shares_node ? nics.back()
                               : std::make_shared<Nic>(domain, node_of_pe[pe], Pe{pe}, limits,
                                                       part == nullptr || part->is_here[pe]));
  }
  return nics;
}

// Of those that have not joined the job.
bool has_running_descendant(pid_t launcher, const Roster& roster) {
  std::set<pid_t> known = {getpid()};
  for (const Process* process : roster.processes()) known.insert(process->pid);
  const std::vector<pid_t> leaves = leaves_under(launcher);
  return std::any_of(leaves.begin(), leaves.end(),
                     [&](pid_t leaf) { return !known.contains(leaf) && process_status(leaf).is_running(); });
}

InjectionSettings injection_of(const RunState& run, const JobPart* part) {
  InjectionSettings settings = run.settings.injection(run.has_launcher);
  if (part != nullptr) settings.arming.wanted |= settings.arming.wanted_after_rules;
  return settings;
}

MonitorSettings monitors_of(const RunState& run, const Job::Identity& identity,
                            const std::vector<NicAddress>& node_of_pe, const JobPart* part) {
  MonitorSettings settings = run.settings.monitors(identity.id, identity.program, node_of_pe);
  if (part != nullptr) settings.other_sink = part->other_sink;
  return settings;
}

}  // namespace

Job::Job(Identity identity, Surroundings& surroundings, std::shared_ptr<RunState> run,
         std::shared_ptr<Services> services, Placement placement, const JobPart* part)
    : identity_(std::move(identity)),
      surroundings_(surroundings),
      run_(std::move(run)),
      services_(std::move(services)),
      info_(info_of(id(), *run_, protection_domain().credential_set(), std::move(placement), part)),
      lifeline_(make_pipe().write_end),
      traffic{services_->context.loop, surroundings.loop, surroundings.router,
              run_->notices,           run_->clock,       run_->settings.explain},
      local_transport(surroundings.router, protection_domain(),
                      [this](const protocol::Leaf& leaf) { return services_->collectives.join(leaf); }),
      scheduler(traffic, local_transport, static_cast<uint32_t>(info_.node_of_pe.size()),
                [this](Pe pe) { roster.review(pe); }),
      pmi(info_.node_of_pe),
      roster(make_nics(services_->context.domain, info_.node_of_pe, run_->settings.limits, part), scheduler,
             barriers, !is_adopted()),
      rules(scheduler, run_->rules, info_.node_of_pe, injection_of(*run_, part)),
      monitors(traffic, monitors_of(*run_, identity_, info_.node_of_pe, part), run_->files) {
  traffic.read_ring = [this](const Process& process) { surroundings_.rings.drain(process); };
  rules.on_crash = std::bind_front(&Job::crash, this);
  if (const auto& timing = run_->settings.timing) {
    scheduler.pace_by(info_.topology, *timing);
    services_->context.latency = [topology = info_.topology, timing = *timing](NicAddress from,
                                                                               NicAddress to) {
      return scaled(latency_between(topology, timing, from, to));
    };
  }
  if (!services_->simulated_loop) return;
  Simulation::Terms terms = run_->settings.simulation;
  terms.are_exits_reported = !is_adopted();
  terms.is_anyone_on_the_way = [this] {
    return run_->launcher != 0 && has_running_descendant(run_->launcher, roster);
  };
  terms.see_all = [this] { rules.arming().see_all(); };
  recording_ = run_->recordings.size();
  run_->recordings.emplace_back();
  const auto& replayed = run_->settings.replayed;
  simulation.emplace(*services_->simulated_loop, traffic, surroundings.rings, protection_domain(),
                     barriers.simulated_time(), roster.size(), terms,
                     *recording_ < replayed.size() ? replayed[*recording_] : faults::Recording());
  roster.on_exit = [this](Pe pe) { simulation->note_exit(pe); };
}

void Job::close_monitors() {
  run_->has_check_errors |= monitors.close(run_->course);
  if (!recording_) return;
  run_->recordings.at(*std::exchange(recording_, std::nullopt)) = simulation->close(run_->course);
  run_->work_of_ended_jobs += simulation->work();
}

std::vector<Nic*> Job::nics() const {
  std::vector<Nic*> all;
  for (const Roster::Member& member : roster.members()) {
    if (all.empty() || all.back() != member.nic.get()) all.push_back(member.nic.get());
  }
  return all;
}

std::shared_ptr<Process> Job::attach(Pe pe, pid_t pid, UniqueFd memory_file) {
  const Roster::Member& member = roster.member(pe);
  if (!member.is_here()) refuse(Code::invalid_param, "PE {} belongs on another host", raw(pe));
  auto process = std::make_shared<Process>(member.nic, pe, pid, std::move(memory_file));
  surroundings_.router.add(*process);
  std::function<void()> on_doorbell;
  if (simulation) {
    simulation->add(*process);
    on_doorbell = [this, heard = process.get()] { simulation->hear(*heard); };
  }
  surroundings_.rings.add(
      scheduler, scheduler.open_queue(process), [this, pe] { end_damaged(pe); }, std::move(on_doorbell));
  roster.add(*process);
  rules.arming().add(*process);
  traffic.events.publish(event::Attached{*process});
  if (crashed_.contains(pe)) process->kill();
  return process;
}

void Job::detach(Process& process) {
  process.is_attached = false;
  if (!process.page().guard.is_intact() || !are_shared_guards_intact()) check_guards();
  if (simulation) simulation->remove(process);
  surroundings_.rings.remove(process);
  while (!process.domains.empty()) services_->close_domain(process, process.domains.begin()->first, nullptr);
  traffic.events.publish(event::Detached{process});
  rules.arming().remove(process);
  surroundings_.router.remove(process);
  process.release();
  Roster::Member& member = roster.member(process.pe);
  const bool is_killed = process.is_killed && was_killed(process.pe);
  run_->has_killed |= is_killed;
  member.has_died |= is_killed;
  // No launcher tells of a failure, and a process that succeeds takes its leave.
  if (!run_->has_launcher && !member.leaving.contains(process.token) && !(is_killed && info_.keeps_going))
    run_->rules.tell_of_hits();
  roster.remove(process);
  // There is no launcher to give time to, since it is not going to end the job.
  if (is_adopted() && info_.keeps_going && member.has_died && member.processes.empty())
    roster.note_exit(process.pe);
}

void Job::note_failure(const Process& process, bool is_crash) {
  // A child's failure is its parent's affair.
  if (Roster::Member& member = roster.member(process.pe); member.processes.front() == &process)
    member.has_died = true;
  if (simulation) simulation->note_failure(process, is_crash);
}

bool Job::awaits_time() const {
  return services_->datagrams.holds_any_of(traffic) || !outbox.is_empty() || rules.has_crash_to_come();
}

bool Job::crash(const faults::Rule& rule, std::span<const Pe> victims) {
  const bool has_living =
      std::any_of(victims.begin(), victims.end(), [this](Pe pe) { return !roster.member(pe).has_exited; });
  std::set<uint32_t> pes;
  std::set<uint32_t> nodes;
  for (const Pe pe : victims) {
    const Roster::Member& member = roster.member(pe);
    if (rule.dying_nodes) member.nic->cut_off();
    if (!member.is_here() || member.has_exited || !crashed_.insert(pe).second) continue;
    pes.insert(raw(pe));
    nodes.insert(raw(member.nic->address()));
    for (Process* process : member.processes) process->crash();
  }
  services_->datagrams.note_cut_off();
  if (!pes.empty()) {
    const std::string who = observe::name_all("PE", pes);
    run_->notices.say(
        fmt::format("the rule {} crashes {}", faults::in_quotes(rule.text),
                    rule.dying_nodes ? observe::name_all("node", nodes) + ", with " + who : who));
  }
  // The launcher ends what has not joined, such as a script round the program.
  if (!is_adopted())
    for (const uint32_t pe : pes)
      run_->notices.tell_launcher(protocol::first_pe_crashed - static_cast<int32_t>(pe));
  return has_living && roster.member(victims.front()).is_here();
}

void Job::drain_rings() const {
  for (const Process* process : roster.processes()) surroundings_.rings.drain(*process);
}

UniqueFd Job::open_lifeline() const {
  // It is opened anew for each process, because who gets the signal is a property of the open file.
  const std::string path = fmt::format("/proc/self/fd/{}", lifeline_.get());
  return UniqueFd(
      checked(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "cannot open the job's lifeline"));
}

void Job::cut_lifeline() {
  lifeline_.reset();
  scheduler.close();
}

void Job::kill_all() const {
  for (Process* process : roster.processes()) process->kill();
}

void Job::kill(Pe victim, Pe killer, int32_t status) {
  constexpr std::chrono::seconds patience{1};
  const Roster::Member& member = roster.member(victim);
  if (member.has_exited || was_killed(victim)) return;
  run_->notices.say(fmt::format("PE {} kills PE {}", raw(killer), raw(victim)));
  crashed_.insert(victim);
  for (Process* process : member.processes) process->crash(status);
  last_kills_[victim] = surroundings_.loop.after(patience, [&member] {
    for (Process* process : member.processes) process->kill();
  });
}

bool Job::are_shared_guards_intact() const {
  return barriers.is_intact() && protection_domain().fabric().header().guard.is_intact();
}

void Job::check_guards() {
  for (const Process* process : roster.processes()) {
    if (!process->page().guard.is_intact()) return end_damaged(process->pe);
  }
  if (!roster.is_deserted() && !are_shared_guards_intact()) end_damaged({});
}

void Job::end_damaged(std::optional<Pe> culprit) {
  if (!std::exchange(is_damaged_, true)) {
    run_->notices.say(
        fmt::format("{} of job {} has overwritten the memory that it shares with its NIC, so the job ends; "
                    "look for a stray pointer",
                    culprit ? fmt::format("PE {}", raw(*culprit)) : "a PE", raw(id())));
  }
  kill_all();
}

void Job::note_exhaustion(Pe pe, const Exhausted& refusal) {
  // Under --explain the library says it each time.
  if (!exhausted_[raw(refusal.resource)] && !info_.explain)
    run_->notices.say(fmt::format("PE {}: {}", raw(pe), refusal.what()));
  exhausted_[raw(refusal.resource)] = true;
}

}  // namespace gnisim::daemon
