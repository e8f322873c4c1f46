#include "nic_sim/daemon/jobs/machine.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t shared_domain_nodes = 1024;
// A job of another launcher whose processes have all gone waits this long for ranks that have yet to come.
constexpr Duration late_rank_grace = 1500ms;
constexpr Duration first_attach_check_period = 250ms;
constexpr Duration abort_grace = 3s;

}  // namespace

Machine::Machine(protocol::JobOptions defaults, EventLoop& loop)
    : defaults_(std::move(defaults)),
      surroundings_{loop},
      cores_(usable_cores()),
      // Programs name files after their job, so jobs of different daemons should differ.
      last_job_(static_cast<uint32_t>(getpid()) - 1),
      rules_(defaults_) {}

std::shared_ptr<CredentialSet> Machine::credentials_for(const std::string& protection_domain) {
  for (const auto& held : credentials_) {
    if (auto set = held.lock();
        set && !protection_domain.empty() && set->protection_domain == protection_domain)
      return set;
  }
  for (uint32_t number = 0; number < credential_sets; ++number) {
    if (!credentials_[number].expired()) continue;
    auto set = std::make_shared<CredentialSet>(CredentialSet{number, protection_domain, {}});
    credentials_[number] = set;
    return set;
  }
  refuse(Code::no_resource,
         "this daemon runs {} jobs and has no ptag left; wait for one, or start another daemon",
         credential_sets);
}

Launch& Machine::open_launch(protocol::OpenLaunch request) {
  for (auto& [id, existing] : launches_) {
    if (existing.is_bare() && existing.request.bare_key == request.bare_key) return existing;
  }
  const uint64_t pes = count_pes(request.commands);
  Settings settings(defaults_, request.options, request.bare_key.empty());
  const LaunchId id{last_launch_ + 1};
  Launch opened{id, std::move(request)};
  opened.credentials = credentials_for(settings.protection_domain);
  opened.run = std::make_shared<RunState>(std::move(settings), !opened.is_bare(), loop().now());
  RunState& run = *opened.run;
  rules_.open_run(id, run.rules, opened.request.options.rules, pes);
  try {
    if (!opened.request.commands.empty() && !opened.request.for_other_launcher)
      start_job(opened, "", opened.request.program, opened.request.commands);
  } catch (...) {
    rules_.close_run(id);
    throw;
  }
  ++last_launch_;
  if (run.settings.chaos || run.settings.is_simulated) run.rules.tell_seed();
  if (run.settings.timing && !run.settings.is_simulated)
    run.notices.say(
        "warning: with --real-time or a shared protection domain the job keeps the host's clock, so --timing "
        "predicts nothing, and only keeps transfers from being faster than the chip's");
  if (opened.is_bare()) await_first_process(id, opened.request.bare_process);
  return launches_[id] = std::move(opened);
}

Launch& Machine::launch(LaunchId id) {
  const auto found = launches_.find(id);
  if (found == launches_.end()) refuse(Code::no_match, "the run that this process belongs to has ended");
  return found->second;
}

std::vector<Job*> Machine::jobs(std::optional<LaunchId> only) const {
  std::vector<Job*> all;
  for (const auto& [id, launch] : launches_) {
    if (only.value_or(id) != id) continue;
    for (const auto& [group, job] : launch.jobs) all.push_back(job.get());
  }
  return all;
}

void Machine::close_launch(LaunchId id) {
  Launch& closing = launch(id);
  while (!closing.jobs.empty()) end_job(closing, closing.jobs.begin()->first);
  rules_.close_run(id);
  closing.run->notices.hang_up();
  launches_.erase(id);
  after_launch(id);
  // Without this, a standing daemon would keep the size of its largest job.
  loop().after({}, [] { malloc_trim(0); }).detach();
}

void Machine::close_if_unused(LaunchId id) {
  const auto found = launches_.find(id);
  if (found == launches_.end() || !found->second.is_bare() || !found->second.jobs.empty()) return;
  for (const std::string& line : found->second.judge().lines) log_line(LogLevel::warning, line);
  close_launch(id);
}

void Machine::await_first_process(LaunchId id, pid_t process) {
  const auto look = [this, id, process] {
    const auto found = launches_.find(id);
    if (found == launches_.end() || !found->second.jobs.empty()) return;
    process_status(process).has_ended() ? close_if_unused(id) : await_first_process(id, process);
  };
  loop().after(first_attach_check_period, look).detach();
}

std::shared_ptr<Services> Machine::services_for(const Launch& launch, const Placement& placement) {
  const Chip chip = launch.run->settings.chip;
  CredentialSet& credentials = *launch.credentials;
  if (auto shared = credentials.services.lock()) {
    if (const Chip theirs = shared->context.domain->chip(); theirs != chip)
      refuse(Code::invalid_param, "the protection domain {} runs on {}; give the same --chip",
             faults::in_quotes(credentials.protection_domain), name_of(theirs));
    return shared;
  }
  const bool is_shared = !credentials.protection_domain.empty();
  auto nodes =
      static_cast<uint32_t>(std::set(placement.node_of_pe.begin(), placement.node_of_pe.end()).size());
  if (is_shared) nodes = std::max(nodes, shared_domain_nodes);
  const auto pes = is_shared ? nodes : static_cast<uint32_t>(placement.node_of_pe.size());
  auto domain = std::make_shared<ProtectionDomain>(chip, credentials.number, nodes, pes);
  if (launch.run->settings.is_simulated)
    return std::make_shared<Services>(std::make_unique<SimulatedLoop>(launch.run->clock.origin), router(),
                                      std::move(domain));
  auto services = std::make_shared<Services>(loop(), router(), std::move(domain));
  if (is_shared) credentials.services = services;
  return services;
}

std::shared_ptr<Job> Machine::start_job(Launch& launch, const std::string& group, const std::string& program,
                                        const std::vector<protocol::CommandShape>& commands,
                                        const JobPart* part) {
  Placement placement = place(router(), launch.run->settings, launch.request, commands,
                              part != nullptr ? part->node_starts : std::set<Pe>());
  for (const auto& [id, record] : launch.run->rules.records()) {
    if (record.is_own && group.empty()) faults::check_nodes(*record.tally->rule, placement.node_of_pe);
  }
  auto services = services_for(launch, placement);
  // A simulated job that has its daemon to itself gets the same id in every run.
  if (launch.run->settings.is_simulated && !has_had_job_) last_job_ = 0;
  has_had_job_ = true;
  last_job_ = part != nullptr && part->id ? raw(*part->id) : last_job_ + 1;
  auto job = std::make_shared<Job>(Job::Identity{JobId{last_job_}, launch.id, group, program}, surroundings_,
                                   launch.run, std::move(services), std::move(placement), part);
  for (Nic* nic : job->nics()) surroundings_.router.add(*nic);
  rules_.add_job(launch.id, job->id(), job->rules);
  log(LogLevel::info, "job {} starts: {} on {} PEs", raw(job->id()), faults::in_quotes(program),
      job->roster.size());
  launch.has_had_job = true;
  return launch.jobs[group] = job;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it may be the key that is erased
void Machine::end_job(Launch& launch, std::string group) {
  const auto job = launch.jobs.extract(group).mapped();
  job->close_monitors();
  job->kill_all();
  job->cut_lifeline();
  rules_.remove_job(launch.id, job->id());
  for (const Nic* nic : job->nics()) surroundings_.router.remove(*nic);
  log(LogLevel::info, "job {} has ended", raw(job->id()));
}

void Machine::end_if_deserted(const std::weak_ptr<Job>& job) {
  const auto deserted = job.lock();
  if (!deserted || !deserted->roster.is_deserted() || deserted->is_kept) return;
  const Job::Identity& identity = deserted->identity();
  const auto found = launches_.find(identity.launch);
  if (found == launches_.end()) return;
  const auto& jobs = found->second.jobs;
  if (const auto running = jobs.find(identity.group); running == jobs.end() || running->second != deserted)
    return;
  end_job(found->second, identity.group);
  close_if_unused(identity.launch);
}

std::shared_ptr<Job> Machine::job_for(const protocol::Attach& request) {
  Launch& joined = launch(request.launch);
  const auto found = joined.jobs.find(request.group);
  if (found == joined.jobs.end() && request.group.empty())
    refuse(Code::no_match, "this run has no PEs of its own");
  if (!request.group.empty() && raw(request.pe) >= request.pes)
    refuse(Code::invalid_param, "there is no rank {} among {}", raw(request.pe), request.pes);
  if (found != joined.jobs.end()) return found->second;
  const bool is_as_announced = count_pes(joined.request.commands) == request.pes;
  return start_job(
      joined, request.group, request.program,
      is_as_announced ? joined.request.commands : std::vector<protocol::CommandShape>{{request.pes, {}}});
}

std::shared_ptr<Process> Machine::attach(Job& job, Pe pe, pid_t pid, UniqueFd memory_file) {
  auto process = job.attach(pe, pid, std::move(memory_file));
  ++attached_;
  if (job.simulation) ++simulated_processes_;
  rings().publish_spare_cores(spare_cores());
  return process;
}

void Machine::detach(const std::shared_ptr<Job>& job, Process& process) {
  job->detach(process);
  --attached_;
  if (job->simulation) --simulated_processes_;
  rings().publish_spare_cores(spare_cores());
  if (!job->is_adopted()) return;
  loop()
      .after(job->roster.has_seen_all() ? Duration{} : late_rank_grace,
             [this, later = std::weak_ptr(job)] { end_if_deserted(later); })
      .detach();
}

void Machine::abort(const std::shared_ptr<Job>& job, int status) {
  // An MPI's launcher passes any status on but 0, for which it blames the rank. If gnisim run has started it
  // for just this job, that can end it instead.
  const LaunchId id = job->identity().launch;
  const bool is_only_job =
      launches().contains(id) && !launch(id).is_bare() && !launch(id).request.commands.empty();
  if (!job->is_adopted() || (status == 0 && is_only_job))
    job->run().notices.tell_launcher(protocol::exit_status_of(status));
  // The launcher gets time to act first, since it reports the status.
  const auto kill_all = [later = std::weak_ptr(job)] {
    if (const auto aborted = later.lock()) aborted->kill_all();
  };
  loop().after(abort_grace, kill_all).detach();
}

}  // namespace gnisim::daemon
