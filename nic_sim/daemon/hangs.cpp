#include "nic_sim/daemon/hangs.hpp"

#include <poll.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstring>

#include "nic_sim/daemon/diagnosis.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/daemon/status_report.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/stack_sampler.hpp"
#include "nic_sim/observe/status_text.hpp"
#include "nic_sim/protocol/environment.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Duration exit_grace = 1s;

void read_to_end(const Timers& timers, const std::shared_ptr<UniqueFd>& pipe, std::string text,
                 std::function<void(const std::string&)> then) {
  pollfd state{pipe->get(), POLLIN, 0};
  const bool has_ended = poll(&state, 1, 0) == 1 && (state.revents & POLLHUP) != 0;
  text += read_all(pipe->get());
  if (has_ended) return then(text);
  timers(5ms, [&timers, pipe, text = std::move(text), then = std::move(then)] {
    read_to_end(timers, pipe, text, then);
  });
}

}  // namespace

void Hangs::watch(const Launch& launch) {
  const LaunchId id = launch.id;
  if (!watches_.try_emplace(id).second) return;
  timers_(DeadlockWatch::period, [this, id] { look_again(id); });
  if (const auto timeout = launch.request.bare_timeout_ns; timeout && launch.hosts == nullptr)
    timers_(Duration(*timeout), [this, id] { give_up(id, "the job has run out of time"); });
}

void Hangs::look_again(LaunchId id) {
  if (!machine_.launches().contains(id)) return static_cast<void>(watches_.erase(id));
  const Launch& launch = machine_.launch(id);
  std::map<JobId, DeadlockWatch> watches;
  for (const auto& [group, job] : launch.jobs) {
    job->check_guards();
    DeadlockWatch& watch = watches[job->id()] =
        datagrams_.holds_any_of(*job) ? DeadlockWatch() : watches_[id][job->id()];
    if (job->hosts() != nullptr || !watch.is_certain(*job)) continue;
    watches_.erase(id);
    return launch.is_bare() ? give_up(id, "the job is deadlocked")
                            : launch.run->notices.end_job(protocol::deadlock_found);
  }
  watches_[id] = std::move(watches);
  timers_(DeadlockWatch::period, [this, id] { look_again(id); });
}

void Hangs::give_up(LaunchId id, const std::string& why) {
  if (!machine_.launches().contains(id)) return;
  start_counting(id);
  const Launch& launch = machine_.launch(id);
  if (explain(launch, why, daemon::diagnose(machine_, scheduler_, daemon_name_, id))) end(id);
}

bool Hangs::explain(const Launch& launch, const std::string& why, const observe::Json& diagnosis) {
  const bool holds = launch.run->settings.holds_on_hang;
  launch.run->notices.say(why + (holds ? "; it is kept for gnisim attach" : "; ending it"));
  for (std::string& line : observe::describe_hang(diagnosis)) launch.run->notices.say(std::move(line));
  return !holds;
}

void Hangs::end(LaunchId id) {
  const Launch& launch = machine_.launch(id);
  // No one host has the counts of the rules.
  launch.run->is_judged |= launch.hosts != nullptr;
  for (std::string& line : launch.judge().lines) launch.run->notices.say(std::move(line));
  for (const auto& [group, job] : launch.jobs) {
    for (const Job::Member& member : job->members()) {
      for (const Process* process : member.processes) process->page().exit_status = protocol::hang_status;
    }
    job->cut_lifeline();
  }
  timers_(exit_grace, [this, id] {
    if (machine_.launches().contains(id)) machine_.close_launch(id);
  });
}

void Hangs::start_counting(std::optional<LaunchId> only) const {
  for (const auto& [id, launch] : machine_.launches()) {
    for (const auto& [group, job] : launch.jobs) {
      if (only.value_or(id) == id) job->rules().start_counting();
    }
  }
}

std::string Hangs::status(bool counts) {
  if (counts) start_counting({});
  return observe::dump(status_report(machine_, daemon_name_), 2);
}

void Hangs::diagnose_all(std::function<void(const std::string&)> then) {
  const auto pipe = std::make_shared<UniqueFd>(diagnose({}));
  checked(fcntl(pipe->get(), F_SETFL, O_NONBLOCK), "cannot read the stacks");
  read_to_end(timers_, pipe, "", std::move(then));
}

UniqueFd Hangs::diagnose(std::optional<LaunchId> only) {
  start_counting(only);
  Pipe pipe = make_pipe();
  if (checked(fork(), "cannot start the process that takes the stacks") != 0) return std::move(pipe.read_end);
  // The child has the daemon's tables as they are now, and its right to trace the PEs.
  try {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) signal(number, SIG_DFL);
    std::set<int> kept = {pipe.write_end.get()};
    for (const Partition* partition : machine_.partitions()) {
      for (uint32_t slot = 0; slot < partition->process_slots_used(); ++slot) {
        if (const Process* process = partition->process_at(slot)) kept.insert(process->mem_fd.get());
      }
    }
    close_all_but(kept);
    write_all(pipe.write_end.get(),
              observe::dump(daemon::diagnose(machine_, scheduler_, daemon_name_, only), 2));
  } catch (const std::exception& error) {
    write_all(pipe.write_end.get(), error.what());
  }
  _exit(0);
}

void Hangs::show_crash(const Process& process, const protocol::NoteCrash& crash) {
  Notices& notices = process.job->run().notices;
  const TraceAdmission admission(process);
  for (observe::ThreadStack& thread : observe::sample_stacks(process.pid, process.job->symbolizer())) {
    if (thread.id != crash.thread) continue;
    // Without the handler, and what it was waiting in.
    const auto handler = std::find_if(thread.stack.begin(), thread.stack.end(),
                                      [](const SourceFrame& frame) { return frame.is_ours; });
    if (thread.stack.end() - handler >= 2) thread.stack.erase(thread.stack.begin(), handler + 2);
    notices.say(fmt::format("PE {}: {}", raw(process.pe), strsignal(crash.signal)));
    for (const std::string& line : observe::describe_stack(thread.stack)) notices.say("    " + line);
  }
}

pid_t Hangs::let_trace(const protocol::LetTrace& request) const {
  std::vector<Job*> jobs;
  for (const auto& [id, launch] : machine_.launches()) {
    for (const auto& [group, job] : launch.jobs) {
      if (request.job.value_or(job->id()) == job->id()) jobs.push_back(job.get());
    }
  }
  if (jobs.size() != 1)
    refuse(Code::no_match, "{}; gnisim status lists the jobs, and --job picks one",
           jobs.empty() ? "there is no such job" : "several jobs are running");
  const Job::Member& member = jobs[0]->member(request.pe);
  if (member.is_far())
    refuse(Code::no_match, "PE {} runs on the host {}; attach there", raw(request.pe),
           jobs[0]->hosts()->name_of(*member.nic->far_host()));
  if (member.processes.empty())
    refuse(Code::no_match, "PE {} has {}", raw(request.pe),
           member.seen ? "ended" : "made no call of uGNI, DMAPP or PMI yet");
  const Process& process = *member.processes.front();
  if (request.tracer) {
    process.ask_to_admit(*request.tracer != 0 ? *request.tracer : ProcessPage::usual_tracer);
  } else if (process.page().wanted_tracer != 0) {
    refuse(Code::not_done, "PE {} does not answer; it may be stopped, or block signals", raw(request.pe));
  }
  return process.pid;
}

}  // namespace gnisim::daemon
