#include "nic_sim/daemon/job.hpp"

#include <fcntl.h>

#include <algorithm>

#include "nic_sim/daemon/links/hosts.hpp"
#include "nic_sim/daemon/process.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/host/pipe.hpp"

namespace gnisim::daemon {

Job::Job(JobId id, const Launch& launch, std::string group, std::string program, Placement placement,
         std::shared_ptr<Partition> partition, const Timers& timers)
    : info_{id,
            launch.run->settings.chip,
            launch.credentials->number,
            std::move(placement.node_of_pe),
            std::move(placement.command_sizes),
            launch.run->settings.explain,
            launch.run->settings.topology,
            launch.run->settings.timing ? std::optional(launch.run->clock.scale) : std::nullopt,
            launch.run->settings.check,
            launch.run->settings.is_explored || launch.run->settings.check},
      launch_(launch.id),
      hosts_(launch.hosts),
      group_(std::move(group)),
      program_(std::move(program)),
      run_(launch.run),
      credentials_(launch.credentials),
      partition_(std::move(partition)),
      members_(info_.node_of_pe.size()),
      rules_(*this, timers),
      observers_(*this, timers),
      board_fd_(create_shared_memory("gnisim-board", sizeof(Board))),
      board_(board_fd_.get(), sizeof(Board)) {
  for (uint32_t pe = 0; pe < members_.size(); ++pe) {
    const NicAddress node = info_.node_of_pe[pe];
    const bool is_far = hosts_ != nullptr && launch.host_of_pe[pe] != hosts_->own();
    info_.pes_on_host += hosts_ != nullptr && !is_far ? 1 : 0;
    if (nics_.empty() || nics_.back()->address() != node)
      nics_.push_back(std::make_unique<Nic>(*partition_, node, Pe{pe}, run_->settings.limits,
                                            is_far ? std::optional(launch.host_of_pe[pe]) : std::nullopt));
    members_[pe].nic = nics_.back().get();
  }
  if (run_->settings.timing)
    network_ = std::make_unique<NetworkTiming>(info_.topology, *run_->settings.timing);
  board_.as<Board>().guard.set();
  lifeline_ = make_pipe().write_end;
}

SharedSite Job::site_of(std::span<const CodePlace> returns) {
  std::string key;
  for (const CodePlace& place : returns) key += fmt::format("{} {} ", place.module, place.offset);
  SharedSite& site = sites_[key];
  if (!site) site = std::make_shared<Site>(symbolizer_.resolve(returns));
  return site;
}

Job::Member& Job::member(Pe pe) {
  if (raw(pe) >= members_.size())
    refuse(Code::invalid_param, "there is no PE {} in a job of {}", raw(pe), members_.size());
  return members_[raw(pe)];
}

bool Job::has_seen_all() const {
  return std::all_of(members_.begin(), members_.end(),
                     [](const Member& member) { return member.seen || member.is_far(); });
}

uint8_t Job::credential_index(Credential credential) const {
  constexpr uint8_t any_ptag = 255;
  const std::array<Credential, credentials_per_job> own = {credential_of(info_.credential_set, 0),
                                                           credential_of(info_.credential_set, 1)};
  for (size_t index = 0; index < own.size(); ++index) {
    const bool chooses = credential.ptag == any_ptag && info_.chip == Chip::aries;
    if (credential.cookie == own[index].cookie && (credential.ptag == own[index].ptag || chooses))
      return static_cast<uint8_t>(index);
  }
  refuse(Code::no_permission,
         "ptag {} with cookie {} is not this job's; take {} with {}, or {} with {}, from PMI_GNI_PTAG and "
         "PMI_GNI_COOKIE",
         credential.ptag, credential.cookie, own[0].ptag, own[0].cookie, own[1].ptag, own[1].cookie);
}

UniqueFd Job::open_lifeline() const {
  // Opened anew for each process, because who gets the signal is a property of the open file.
  const std::string path = fmt::format("/proc/self/fd/{}", lifeline_.get());
  return UniqueFd(
      checked(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "cannot open the job's lifeline"));
}

void Job::add(Process& process) {
  Member& joining = member(process.pe);
  joining.processes.push_back(&process);
  joining.seen = true;
  ++attached_;
  ++processes_seen_;
  // A rank of another launcher may run one program after another.
  if (is_adopted()) {
    joining.exited = false;
    if (std::exchange(joining.ended, false)) {
      board_.as<Board>().ended.at(raw(process.pe)) = Board::running;
      board_.as<Board>().ended_count.fetch_sub(1);
    }
  }
  rules_.arm(process);
}

void Job::remove(Process& process) {
  Member& leaving = member(process.pe);
  std::erase(leaving.processes, &process);
  leaving.detached_at = Clock::now();
  --attached_;
  publish_end(process.pe);
}

void Job::kill_all() const {
  for (const Member& member : members_) {
    for (Process* process : member.processes) process->kill();
  }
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

void Job::check_guards(const Process& process) {
  const bool are_intact = process.page().guard.is_intact() && board_.as<Board>().guard.is_intact() &&
                          partition_->fabric().header().guard.is_intact();
  if (are_intact) return;
  for (const Member& member : members_) {
    for (const Process* other : member.processes) {
      if (!other->page().guard.is_intact()) return end_damaged(other->pe);
    }
  }
  end_damaged({});
}

void Job::check_guards() {
  for (const Member& member : members_) {
    for (const Process* process : member.processes) {
      if (!is_damaged_) check_guards(*process);
    }
  }
}

void Job::note_exhaustion(Pe pe, const Exhausted& refusal) {
  // Under --explain the library says it each time.
  if (!exhausted_[raw(refusal.resource)] && !info_.explain)
    run_->notices.say(fmt::format("PE {}: {}", raw(pe), refusal.what()));
  exhausted_[raw(refusal.resource)] = true;
}

bool Job::note_leaving(Process& process) {
  process.is_leaving = true;
  return has_seen_all() && std::all_of(members_.begin(), members_.end(), [](const Member& member) {
           return std::all_of(member.processes.begin(), member.processes.end(),
                              [](const Process* other) { return other->is_leaving; });
         });
}

void Job::note_exit(Pe pe) {
  member(pe).exited = true;
  publish_end(pe);
}

void Job::note_landed(Pe pe) {
  if (--member(pe).in_flight == 0) publish_end(pe);
}

void Job::publish_end(Pe pe) {
  Member& gone = member(pe);
  if (gone.ended || !gone.exited || !gone.processes.empty() || gone.in_flight != 0) return;
  announce_end(pe);
}

void Job::announce_end(Pe pe) {
  if (member(pe).ended) return;
  mark_ended(pe, Board::exited);
  if (hosts_ != nullptr) hosts_->tell(head_host, protocol::PeEnded{pe});
}

void Job::mark_ended(Pe pe, Board::Ending how) {
  Member& gone = member(pe);
  if (std::exchange(gone.ended, true)) return;
  (how == Board::cut_off ? gone.is_cut_off : gone.exited) = true;
  auto& board = board_.as<Board>();
  board.ended.at(raw(pe)) = how;
  board.ended_count.fetch_add(1);
  futex_wake_all(board.job_barrier.generation);
}

// Two contributions are enough: a PE joins gather n + 2 only after all have collected gather n.
void Job::contribute(Pe pe, protocol::Contribute request) {
  Member& giver = member(pe);
  const size_t scope = request.node_only ? 1 : 0;
  giver.contributions[scope][++giver.gathers[scope] % 2] = std::move(request.bytes);
}

std::string Job::collect(Pe pe, bool node_only) {
  const Member& taker = member(pe);
  const size_t scope = node_only ? 1 : 0;
  std::string all;
  for (const Member& giver : members_) {
    if (!node_only || giver.nic == taker.nic) all += giver.contributions[scope][taker.gathers[scope] % 2];
    if (all.size() > protocol::reply_bytes_max / 2)
      refuse(Code::size_error, "a gather may hold at most {} bytes", protocol::reply_bytes_max / 2);
  }
  return all;
}

const std::string& Job::value(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) refuse(Code::no_match, "no PE has put the key {}", faults::in_quotes(key));
  return found->second;
}

}  // namespace gnisim::daemon
