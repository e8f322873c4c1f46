#include "nic_sim/daemon/machine.hpp"

#include <malloc.h>
#include <sched.h>

#include <algorithm>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;

// Not 0, so that a program which mistakes a rank for an address fails here as on a real machine.
constexpr uint32_t first_node = 8;
constexpr uint32_t shared_partition_nodes = 1024;
// Another launcher gets this long to report a failed rank before we speak of the ranks that wait for it.
constexpr Duration adopted_exit_grace = 1s;
constexpr Duration late_rank_grace = 1500ms;
constexpr Duration first_attach_check_period = 250ms;
constexpr Duration abort_grace = 3s;

}  // namespace

Machine::Machine(protocol::JobOptions defaults, Timers timers)
    : defaults_(std::move(defaults)),
      timers_(std::move(timers)),
      cores_(usable_cores()),
      // Programs name files after their job, so jobs of different daemons should differ.
      last_job_(static_cast<uint32_t>(getpid()) - 1),
      rules_(defaults_, launches_) {}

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
  Settings settings(defaults_, request.options, count_pes(request.commands), cores_);
  const LaunchId id{last_launch_ + 1};
  Launch opened{id, std::move(request)};
  opened.credentials = credentials_for(settings.protection_domain);
  opened.run = std::make_shared<RunState>(std::move(settings), opened.is_bare());
  try {
    rules_.open_launch(opened);
    if (!opened.request.commands.empty() && !opened.request.for_other_launcher)
      start_job(opened, "", opened.request.program, opened.request.commands);
  } catch (...) {
    rules_.close_launch(opened);
    throw;
  }
  ++last_launch_;
  if (opened.run->settings.chaos) opened.run->tell_seed();
  if (opened.run->settings.timing)
    opened.run->notices.say(
        fmt::format("timing {}: a modelled microsecond takes {} of real time (--time-scale {})",
                    name_of(opened.run->settings.chip), faults::format_time(opened.run->clock.stretched(1us)),
                    opened.run->clock.scale));
  if (opened.is_bare()) await_first_process(id, opened.request.bare_process);
  return launches_[id] = std::move(opened);
}

std::shared_ptr<Job> Machine::start_spanning_job(Launch& launch, std::optional<JobId> id, Hosts& hosts,
                                                 std::vector<HostId> host_of_pe) {
  launch.hosts = &hosts;
  launch.host_of_pe = std::move(host_of_pe);
  if (id) last_job_ = raw(*id) - 1;
  auto job = start_job(launch, launch.request.bare_key, launch.request.program,
                       {{static_cast<uint32_t>(launch.host_of_pe.size())}});
  job->is_kept = true;
  return job;
}

Launch& Machine::launch(LaunchId id) {
  const auto found = launches_.find(id);
  if (found == launches_.end()) refuse(Code::no_match, "the run that this process belongs to has ended");
  return found->second;
}

void Machine::close_launch(LaunchId id) {
  Launch& closing = launch(id);
  while (!closing.jobs.empty()) end_job(closing, closing.jobs.begin()->first);
  rules_.close_launch(closing);
  closing.run->notices.hang_up();
  launches_.erase(id);
  // Or a standing daemon would keep the size of its largest job.
  timers_({}, [] { malloc_trim(0); });
}

void Machine::close_if_unused(LaunchId id) {
  const auto found = launches_.find(id);
  if (found == launches_.end() || !found->second.is_bare() || !found->second.jobs.empty()) return;
  for (const std::string& warning : found->second.judge().lines) log_warning(warning);
  close_launch(id);
}

void Machine::await_first_process(LaunchId id, pid_t process) {
  timers_(first_attach_check_period, [this, id, process] {
    const auto found = launches_.find(id);
    if (found == launches_.end() || !found->second.jobs.empty()) return;
    process_status(process).has_ended() ? close_if_unused(id) : await_first_process(id, process);
  });
}

Job::Placement Machine::place(const Launch& launch,
                              const std::vector<protocol::CommandShape>& commands) const {
  const Settings& settings = launch.run->settings;
  const uint32_t nodes_in_machine = std::min(settings.topology.nodes(), nic_addresses_max);
  std::set<NicAddress> taken(launch.request.excluded_nodes.begin(), launch.request.excluded_nodes.end());
  std::vector<NicAddress> candidates;
  const auto consider = [&](NicAddress node) {
    if (raw(node) < nodes_in_machine && nic(node) == nullptr && taken.insert(node).second)
      candidates.push_back(node);
  };
  std::for_each(launch.request.allowed_nodes.begin(), launch.request.allowed_nodes.end(), consider);
  const uint64_t most_needed = launch.request.allowed_nodes.empty() ? count_pes(commands) : 0;
  for (uint32_t node = settings.is_shape_given ? 0 : first_node;
       node < nodes_in_machine && candidates.size() < most_needed; ++node)
    consider(NicAddress{node});

  Job::Placement placement;
  size_t nodes = 0;
  for (const auto& command : commands) {
    const uint32_t per_node = std::max(1U, command.pes_per_node.value_or(settings.pes_per_node));
    for (uint32_t left = command.pes, on_node = 0; left != 0; --left, on_node = (on_node + 1) % per_node) {
      const size_t pe = placement.node_of_pe.size();
      // A node lies on one host.
      if (launch.hosts != nullptr && pe != 0 && launch.host_of_pe[pe] != launch.host_of_pe[pe - 1])
        on_node = 0;
      if (on_node == 0 && ++nodes > candidates.size()) {
        refuse(Code::no_resource,
               "the job needs more than the {} free nodes that it may use; {}, or raise -N",
               candidates.size(), settings.is_shape_given ? "give a larger --shape" : "allow more");
      }
      placement.node_of_pe.push_back(candidates[nodes - 1]);
    }
    placement.command_sizes.push_back(command.pes);
  }
  return placement;
}

std::shared_ptr<Job> Machine::start_job(Launch& launch, const std::string& group, const std::string& program,
                                        const std::vector<protocol::CommandShape>& commands) {
  const uint64_t pes = count_pes(commands);
  if (pes == 0 || pes > pes_max) refuse(Code::invalid_param, "a job has 1 to {} PEs, not {}", pes_max, pes);
  Job::Placement placement = place(launch, commands);
  const auto nodes =
      static_cast<uint32_t>(std::set(placement.node_of_pe.begin(), placement.node_of_pe.end()).size());

  const Chip chip = launch.run->settings.chip;
  CredentialSet& credentials = *launch.credentials;
  auto partition = credentials.partition.lock();
  if (credentials.protection_domain.empty()) {
    partition = std::make_shared<Partition>(chip, nodes, pes);
  } else if (!partition) {
    const uint32_t room = std::max(nodes, shared_partition_nodes);
    credentials.partition = partition = std::make_shared<Partition>(chip, room, room);
  } else if (partition->chip() != chip) {
    refuse(Code::invalid_param, "the protection domain {} runs on {}; give the same --chip",
           faults::in_quotes(credentials.protection_domain), name_of(partition->chip()));
  }

  auto job = std::make_shared<Job>(JobId{++last_job_}, launch, group, program, std::move(placement),
                                   partition, timers_);
  rules_.start_job(launch, *job);
  for (const auto& added : job->nics()) {
    nics_.resize(std::max<size_t>(nics_.size(), raw(added->address()) + 1));
    nics_[raw(added->address())] = added.get();
  }
  if (std::find(partitions_.begin(), partitions_.end(), partition.get()) == partitions_.end())
    partitions_.push_back(partition.get());
  log_info(fmt::format("job {} starts: {} on {} PEs", raw(job->id()), faults::in_quotes(program), pes));
  launch.has_had_job = true;
  return launch.jobs[group] = job;
}

void Machine::end_job(
    Launch& launch,
    std::string group) {  // NOLINT(performance-unnecessary-value-param): may be the key that it erases
  const auto job = launch.jobs.extract(group).mapped();
  job->observers().close();
  job->kill_all();
  job->cut_lifeline();
  ++jobs_ended_;
  for (const auto& removed : job->nics()) nics_[raw(removed->address())] = nullptr;
  const auto shares = [&](const Nic* other) {
    return other != nullptr && &other->partition() == &job->partition();
  };
  if (std::none_of(nics_.begin(), nics_.end(), shares)) std::erase(partitions_, &job->partition());
  log_info(fmt::format("job {} has ended", raw(job->id())));
}

void Machine::end_if_deserted(const std::weak_ptr<Job>& job) {
  const auto deserted = job.lock();
  if (!deserted || deserted->attached_processes() != 0 || deserted->is_kept) return;
  const auto found = launches_.find(deserted->launch());
  if (found == launches_.end()) return;
  const auto& jobs = found->second.jobs;
  if (const auto running = jobs.find(deserted->group()); running == jobs.end() || running->second != deserted)
    return;
  end_job(found->second, deserted->group());
  close_if_unused(deserted->launch());
}

std::shared_ptr<Process> Machine::attach(const protocol::Attach& request, pid_t pid, UniqueFd memory_file) {
  Launch& joined = launch(request.launch);
  const auto found = joined.jobs.find(request.group);
  if (found == joined.jobs.end() && request.group.empty())
    refuse(Code::no_match, "this run has no PEs of its own");
  if (!request.group.empty() && raw(request.pe) >= request.pes)
    refuse(Code::invalid_param, "there is no rank {} among {}", raw(request.pe), request.pes);
  const auto commands = count_pes(joined.request.commands) == request.pes
                            ? joined.request.commands
                            : std::vector<protocol::CommandShape>{{request.pes, {}}};
  auto job = found != joined.jobs.end() ? found->second
                                        : start_job(joined, request.group, request.program, commands);
  if (job->member(request.pe).is_far())
    refuse(Code::invalid_param, "PE {} belongs on another host", raw(request.pe));
  auto process = std::make_shared<Process>(job, request.pe, pid, std::move(memory_file));
  job->add(*process);
  ++attached_;
  publish_load();
  return process;
}

void Machine::detach(Process& process) {
  Job& job = *process.job;
  job.observers().forget(process);
  process.detach();
  job.remove(process);
  --attached_;
  publish_load();
  if (!job.is_adopted()) return;
  const std::weak_ptr<Job> later = process.job;
  timers_(adopted_exit_grace, [later, pe = process.pe] {
    const auto still = later.lock();
    if (still && still->member(pe).processes.empty() &&
        Clock::now() - still->member(pe).detached_at >= adopted_exit_grace)
      still->note_exit(pe);
  });
  timers_(job.has_seen_all() ? Duration{} : late_rank_grace, [this, later] { end_if_deserted(later); });
}

void Machine::abort(const std::shared_ptr<Job>& aborted, int status) {
  if (!aborted->is_adopted()) aborted->run().notices.end_job(protocol::exit_status_of(status));
  // The launcher should act first, since it reports the status.
  timers_(abort_grace, [later = std::weak_ptr(aborted)] {
    if (const auto job = later.lock()) job->kill_all();
  });
}

void Machine::publish_load() {
  for (const Partition* partition : partitions_) partition->fabric().header().spare_cores = spare_cores();
}

}  // namespace gnisim::daemon
