#include "nic_sim/daemon/diagnose/examiner.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>
#include <string_view>
#include <vector>

#include "nic_sim/daemon/diagnose/diagnosis.hpp"
#include "nic_sim/daemon/diagnose/trace_admission.hpp"
#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/stack_sampler.hpp"
#include "nic_sim/observe/status_text.hpp"

namespace gnisim::daemon {
namespace {

constexpr std::string_view frame_indent = "    ";
// As a shell has it, with the signal's number added.
constexpr int crash_status = 128;

// One line after another, each with its newline. The first says only where it has happened.
std::string describe_crash(const Process& process, const protocol::NoteCrash& crash,
                           observe::Symbolizer& symbolizer) {
  const TraceAdmission admission(process);
  std::string text;
  for (observe::ThreadStack& thread : observe::sample_stacks(process.pid, symbolizer)) {
    if (thread.id != crash.thread) continue;
    // Our signal handler, and what it waits in, are no part of the crash.
    const auto handler = std::find_if(thread.stack.begin(), thread.stack.end(),
                                      [](const SourceFrame& frame) { return frame.is_ours; });
    if (thread.stack.end() - handler >= 2) thread.stack.erase(thread.stack.begin(), handler + 2);
    text = observe::printable(where_in(thread.stack)) + '\n';
    text += fmt::format("PE {}: {}\n", raw(process.pe), strsignal(crash.signal));
    for (const std::string& line : observe::describe_stack(thread.stack))
      text += fmt::format("{}{}\n", frame_indent, line);
  }
  return text;
}

}  // namespace

void Examiner::start_counting(std::optional<LaunchId> only) const {
  for (Job* job : machine_.jobs(only)) job->rules.arming().start_counting();
}

std::string Examiner::status(const StatusQuery& query, bool counts) const {
  if (counts) start_counting(query.only);
  return observe::dump(status_report(machine_, daemon_name_, query), 2);
}

UniqueFd Examiner::in_child(const std::function<std::string()>& work) const {
  Pipe pipe = make_pipe();
  if (checked(background_.fork(), "cannot start the process that takes the stacks") != 0)
    return std::move(pipe.read_end);
  try {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) signal(number, SIG_DFL);
    // Any other descriptor could keep a connection or a lifeline open after the daemon has closed it.
    std::set<int> kept = {pipe.write_end.get()};
    for (const Job* job : machine_.jobs()) {
      for (const Process* process : job->roster.processes()) kept.insert(process->space->memory_file());
    }
    close_all_but(kept);
    write_all(pipe.write_end.get(), work());
  } catch (const std::exception& error) {
    write_all(pipe.write_end.get(), error.what());
  }
  _exit(0);
}

UniqueFd Examiner::diagnose(const StatusQuery& query) const {
  start_counting(query.only);
  return in_child([&] { return observe::dump(daemon::diagnose(machine_, daemon_name_, query), 2); });
}

void Examiner::show_crash(const std::shared_ptr<Job>& job, const Process& process,
                          const protocol::NoteCrash& crash, std::function<void()> then) const {
  background_.read_to_end(
      in_child([&] { return describe_crash(process, crash, *job->sites.symbolizer()); }),
      [job, pe = process.pe, signal = crash.signal, then = std::move(then)](const std::string& text) {
        const auto lines = faults::split(text, '\n');
        job->run().note_failure(
            {pe, fmt::format("crashes ({}){}", strsignal(signal), lines.size() > 1 ? lines.front() : ""),
             protocol::Symptom::Kind::crash},
            crash_status + signal);
        Ending ending{fmt::format("PE {} crashed ({})", raw(pe), strsignal(signal)), crash_status + signal,
                      pe};
        for (const std::string_view line : std::span(lines).subspan(lines.size() > 1 ? 1 : 0)) {
          if (!line.empty()) job->run().notices.say(std::string(line));
          if (line.starts_with(frame_indent)) ending.stack.emplace_back(line.substr(frame_indent.size()));
        }
        job->monitors.note_ending(ending);
        then();
      });
}

pid_t Examiner::let_trace(const protocol::LetTrace& request) const {
  std::vector<Job*> jobs = machine_.jobs();
  std::erase_if(jobs, [&](const Job* job) { return request.job.value_or(job->id()) != job->id(); });
  if (jobs.size() != 1)
    refuse(Code::no_match, "{}; gnisim status lists the jobs, and --job picks one",
           jobs.empty() ? "there is no such job" : "several jobs are running");
  const Roster::Member& member = jobs[0]->roster.member(request.pe);
  if (member.processes.empty())
    refuse(Code::no_match, "PE {} has {}", raw(request.pe),
           member.is_seen ? "ended" : "made no call of uGNI, DMAPP or PMI yet");
  const Process& process = *member.processes.front();
  if (request.tracer) {
    ask_to_admit(process, *request.tracer != 0 ? *request.tracer : ProcessPage::usual_tracer);
  } else if (process.page().wanted_tracer != 0) {
    refuse(Code::not_done, "PE {} does not answer; it may be stopped, or block signals", raw(request.pe));
  }
  return process.pid;
}

}  // namespace gnisim::daemon
