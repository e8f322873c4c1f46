#include "nic_sim/daemon/links/spanning_job.hpp"

#include <fmt/format.h>

#include "nic_sim/daemon/links/joint_status.hpp"
#include "nic_sim/daemon/world.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::daemon {
namespace {

// For the last posts of processes that have left, and for a program's own exit handlers.
constexpr std::chrono::seconds leaving_grace{1};
constexpr std::chrono::milliseconds landing_check_period{2};
constexpr const char* out_of_time = "the job has run out of time";

}  // namespace

SpanningJob::SpanningJob(World& world, std::shared_ptr<Job> job)
    : world_(world), hosts_(world.hosts), job_(std::move(job)) {
  world_.timers(DeadlockWatch::period, [this] { watch(); });
  const auto timeout = world_.machine.launch(job_->launch()).request.bare_timeout_ns;
  if (timeout) deadline_ = Clock::now() + Duration(*timeout);
  if (timeout && hosts_.is_head()) world_.timers(Duration(*timeout), [this] { give_up(out_of_time); });
}

bool SpanningJob::is_running() const { return world_.machine.launches().contains(job_->launch()); }

void SpanningJob::pass_barrier() {
  if (hosts_.is_head()) {
    if (++hosts_at_barrier_ != hosts_.count()) return;
    hosts_at_barrier_ = 0;
    hosts_.tell_others(protocol::PassBarrier{});
  }
  job_->open_barrier();
}

void SpanningJob::note_done(HostId host, const protocol::HostDone& done) {
  done_.insert(host);
  if (hosts_.is_head()) last_counts_[host] = done;
  review();
}

// Not while a host may still be asked for its counts, or they would count twice.
void SpanningJob::take_over_counts() {
  for (auto& [host, done] : last_counts_) {
    if (!hosts_.is_lost(host) && !are_all_hosts_done()) continue;
    for (const auto& [id, matches, hits] : std::exchange(done.rules, {})) {
      const auto record = job_->run().rules.find(id);
      if (record == job_->run().rules.end()) continue;
      record->second.tally->matches += matches;
      record->second.tally->hits += hits;
    }
  }
}

void SpanningJob::note_loss(HostId host, const std::string& why) {
  std::set<uint32_t> pes;
  for (uint32_t pe = 0; pe < job_->members().size(); ++pe) {
    const Job::Member& member = job_->members()[pe];
    for (const Process* process : member.processes) process->announce_mail();
    if (member.nic->far_host() == host) pes.insert(pe);
    // Without the head host, no barrier can pass.
    if (member.nic->far_host() == host || (member.is_far() && host == head_host))
      job_->mark_ended(Pe{pe}, done_.contains(*member.nic->far_host()) ? Board::exited : Board::cut_off);
  }
  if (!why.empty() && !done_.contains(host) && !have_all_left() && !job_->is_over()) {
    job_->run().notices.say(
        fmt::format("{} has lost the host {}, with {}: {}; transfers there fail from now on",
                    hosts_.name_of(hosts_.own()), hosts_.name_of(host), observe::name_all("PE", pes), why));
  }
  world_.datagrams.review();
  review();
}

bool SpanningJob::have_all_left() const {
  for (uint32_t pe = 0; pe < job_->members().size(); ++pe) {
    const Job::Member& member = job_->members()[pe];
    if (!member.seen && !member.is_far() && world_.linking.has_live_rank(Pe{pe})) return false;
    if (!std::all_of(member.processes.begin(), member.processes.end(), std::mem_fn(&Process::is_leaving)))
      return false;
  }
  return true;
}

bool SpanningJob::have_all_landed() const {
  return std::all_of(job_->members().begin(), job_->members().end(),
                     [](const Job::Member& member) { return member.in_flight == 0; });
}

bool SpanningJob::are_all_hosts_done() const {
  for (uint32_t host = 0; host < hosts_.count(); ++host) {
    if (!done_.contains(HostId{host}) && !hosts_.is_lost(HostId{host})) return false;
  }
  return true;
}

void SpanningJob::announce_done() {
  done_.insert(hosts_.own());
  protocol::HostDone done;
  if (!hosts_.is_head()) {
    job_->observers().close();
    job_->run().is_judged = true;
    for (const auto& [id, record] : job_->run().rules)
      done.rules.push_back({id, record.tally->matches, record.tally->hits});
  }
  hosts_.tell_others(done);
}

void SpanningJob::review() {
  if (!is_running()) return;
  take_over_counts();
  if (!done_.contains(hosts_.own())) {
    if (!have_all_left()) return;
    all_left_at_ = all_left_at_.value_or(Clock::now());
    if (!have_all_landed() &&
        (Clock::now() < *all_left_at_ + leaving_grace || !world_.scheduler.ferry().is_idle()))
      return world_.timers(landing_check_period, [this] { review(); });
    announce_done();
    take_over_counts();
  }
  job_->is_kept = hosts_.is_head() ? !are_all_hosts_done() : !hosts_.is_lost(head_host);
  world_.machine.end_if_deserted(job_);
}

// A launcher may kill what a host's ranks leave behind, so PE 0 waits for all.
std::optional<protocol::Judgement> SpanningJob::leave(Process& process) {
  if (!std::exchange(process.is_leaving, true)) review();
  const Job::Member& first = job_->members().front();
  if (first.processes.empty() || first.processes.front() != &process) return protocol::Judgement{};
  if (are_all_hosts_done()) return world_.machine.launch(job_->launch()).judge();
  first_pe_left_at_ = first_pe_left_at_.value_or(Clock::now());
  if (Clock::now() >= *first_pe_left_at_ + leaving_grace && first.in_flight == 0)
    job_->announce_end(process.pe);
  // A child of its own may be waiting for it to end.
  return first.processes.size() == 1 ? std::nullopt : std::optional(protocol::Judgement{});
}

bool SpanningJob::is_stuck(const std::vector<HostId>& lost) {
  const auto is_silent = [this](HostId host) { return hosts_.is_lost(host) || done_.contains(host); };
  return (done_.contains(hosts_.own()) ? have_all_landed() : deadlock_.is_certain(*job_)) &&
         !world_.datagrams.holds_any_of(*job_) && std::all_of(lost.begin(), lost.end(), is_silent);
}

// The first host that is not lost keeps watch.
void SpanningJob::watch() {
  review();
  if (!is_running()) return;
  std::vector<HostId> lost;
  for (uint32_t host = 0; host < hosts_.count(); ++host) {
    if (hosts_.is_lost(HostId{host})) lost.push_back(HostId{host});
  }
  if (std::count_if(lost.begin(), lost.end(), [this](HostId host) { return host < hosts_.own(); }) !=
      raw(hosts_.own()))
    return world_.timers(DeadlockWatch::period, [this] { watch(); });
  if (deadline_ && Clock::now() > *deadline_) give_up(out_of_time);
  const size_t asked = hosts_.count() - lost.size();
  hosts_.ask_all(protocol::AskStuck{lost}, [this, asked](const Hosts::Replies& replies) {
    const std::vector<bool> stuck = successes_in<protocol::AskStuck>(replies);
    const bool are_all_stuck = stuck == std::vector<bool>(asked, true) && !are_all_hosts_done();
    rounds_stuck_ = are_all_stuck ? rounds_stuck_ + 1 : 0;
    // Twice, so that there was a time at which all were, with nothing on a link.
    if (rounds_stuck_ == 2) give_up("the job is deadlocked");
    world_.timers(DeadlockWatch::period, [this] { watch(); });
  });
}

void SpanningJob::give_up(const std::string& why) {
  if (!is_running() || std::exchange(has_given_up_, true)) return;
  gather_status(hosts_, job_, {.takes_stacks = true}, [this, why](const std::string& status) {
    if (is_running() &&
        Hangs::explain(world_.machine.launch(job_->launch()), why, observe::Json::parse(status)))
      hosts_.ask_all(protocol::EndJob{true}, [](const Hosts::Replies& /*unused*/) {});
  });
}

}  // namespace gnisim::daemon
