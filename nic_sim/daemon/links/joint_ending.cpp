#include "nic_sim/daemon/links/joint_ending.hpp"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "nic_sim/observe/words.hpp"

namespace gnisim::daemon {
namespace {

// This is for the last posts of processes that have left, and for a program's own exit handlers.
constexpr std::chrono::seconds leaving_grace{1};
constexpr std::chrono::milliseconds landing_check_period{2};

}  // namespace

void JointEnding::note_done(HostId host, const protocol::HostDone& done) {
  done_.insert(host);
  if (hosts_.is_head()) last_counts_[host] = done;
  review();
}

// A host's counts are not added while it may still be asked for them, or they would count twice.
void JointEnding::take_over_counts() {
  const auto& records = job_.run().rules.records();
  for (auto& [host, done] : last_counts_) {
    if (!hosts_.is_lost(host) && !are_all_hosts_done()) continue;
    for (const auto& [id, matches, hits] : std::exchange(done.rules, {})) {
      const auto record = records.find(id);
      if (record == records.end()) continue;
      record->second.tally->matches += matches;
      record->second.tally->hits += hits;
    }
  }
}

void JointEnding::note_loss(HostId host, const std::string& why) {
  for (const Process* process : job_.roster.processes()) process->announce_mail();
  std::set<uint32_t> pes;
  for (uint32_t pe = 0; pe < job_.roster.size(); ++pe) {
    const HostId its_host = spanning_.map.of(Pe{pe});
    if (its_host == host) pes.insert(pe);
    // Without the head host, no barrier can pass.
    if (its_host == host || (its_host != hosts_.own() && host == head_host))
      job_.roster.mark_ended(Pe{pe}, is_done(its_host) ? Board::exited : Board::cut_off);
  }
  if (!why.empty() && !is_done(host) && !have_all_left() && !job_.traffic.is_over) {
    job_.run().notices.say(
        fmt::format("{} has lost the host {}, with {}: {}; transfers there fail from now on",
                    hosts_.name_of(hosts_.own()), hosts_.name_of(host), observe::name_all("PE", pes), why));
  }
  spanning_.cut_off(host);
  review();
}

bool JointEnding::have_all_left() const {
  for (uint32_t pe = 0; pe < job_.roster.size(); ++pe) {
    const Roster::Member& member = job_.roster.members()[pe];
    if (!member.is_seen && member.is_here() && is_coming_(Pe{pe})) return false;
  }
  return job_.roster.are_all_leaving();
}

bool JointEnding::have_all_landed() const {
  for (uint32_t pe = 0; pe < job_.roster.size(); ++pe) {
    if (job_.scheduler.in_flight(Pe{pe}) != 0) return false;
  }
  return true;
}

bool JointEnding::are_all_hosts_done() const {
  for (uint32_t host = 0; host < hosts_.count(); ++host) {
    if (!is_done(HostId{host}) && !hosts_.is_lost(HostId{host})) return false;
  }
  return true;
}

void JointEnding::announce_done() {
  done_.insert(hosts_.own());
  protocol::HostDone done;
  if (!hosts_.is_head()) {
    job_.close_monitors();
    job_.run().is_judged = true;
    for (const auto& [id, record] : job_.run().rules.records())
      done.rules.push_back({id, record.tally->matches, record.tally->hits});
  }
  hosts_.tell_others(done);
}

void JointEnding::review() {
  if (!spanning_.is_running()) return;
  take_over_counts();
  if (!is_done(hosts_.own())) {
    if (!have_all_left()) return;
    EventLoop& loop = job_.traffic.loop;
    all_left_at_ = all_left_at_.value_or(loop.now());
    if (!have_all_landed() && (loop.now() < *all_left_at_ + leaving_grace || !spanning_.are_links_idle())) {
      next_review_ = loop.after(landing_check_period, [this] { review(); });
      return;
    }
    announce_done();
    take_over_counts();
  }
  job_.is_kept = hosts_.is_head() ? !are_all_hosts_done() : !hosts_.is_lost(head_host);
  spanning_.machine.end_if_deserted(spanning_.job);
}

std::optional<protocol::Judgement> JointEnding::leave(const Process& process) {
  Roster::Member& member = job_.roster.member(process.pe);
  if (member.leaving.insert(process.token).second) review();
  if (process.pe != Pe{0}) return protocol::Judgement{};
  member.awaiting_verdict.insert(process.token);
  if (member.processes.front() != &process) return protocol::Judgement{};
  if (are_all_hosts_done()) return spanning_.machine.launch(spanning_.launch()).judge();
  const ModelTime now = job_.traffic.loop.now();
  first_pe_left_at_ = first_pe_left_at_.value_or(now);
  if (now >= *first_pe_left_at_ + leaving_grace && job_.scheduler.in_flight(process.pe) == 0)
    job_.roster.end(process.pe);
  // A child of its own may be waiting for it to end, so then it cannot wait.
  return member.processes.size() == 1 ? std::nullopt : std::optional(protocol::Judgement{});
}

}  // namespace gnisim::daemon
