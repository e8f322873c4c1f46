#include "nic_sim/daemon/jobs/roster.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace gnisim::daemon {
namespace {

// Another launcher gets this long to report a failed rank before we speak of the ranks that wait for it.
constexpr std::chrono::seconds adopted_exit_grace{1};

}  // namespace

Roster::Roster(const std::vector<std::shared_ptr<Nic>>& nic_of_pe, const Scheduler& scheduler,
               const Barriers& barriers, bool are_exits_reported)
    : scheduler_(scheduler),
      barriers_(barriers),
      are_exits_reported_(are_exits_reported),
      members_(nic_of_pe.size()) {
  for (size_t pe = 0; pe < members_.size(); ++pe) members_[pe].nic = nic_of_pe[pe];
}

uint32_t Roster::pes_here() const {
  return static_cast<uint32_t>(
      std::count_if(members_.begin(), members_.end(), std::mem_fn(&Member::is_here)));
}

Roster::Member& Roster::member(Pe pe) {
  if (raw(pe) >= size()) refuse(Code::invalid_param, "there is no PE {} in a job of {}", raw(pe), size());
  return members_[raw(pe)];
}

std::vector<Process*> Roster::processes() const {
  std::vector<Process*> all;
  for (const Member& member : members_)
    all.insert(all.end(), member.processes.begin(), member.processes.end());
  return all;
}

bool Roster::has_seen_all() const {
  return std::all_of(members_.begin(), members_.end(),
                     [](const Member& member) { return member.is_seen || !member.is_here(); });
}

bool Roster::are_all_leaving() const {
  return std::all_of(members_.begin(), members_.end(),
                     [](const Member& member) { return member.leaving.size() == member.processes.size(); });
}

void Roster::add(Process& process) {
  Member& joining = member(process.pe);
  joining.processes.push_back(&process);
  joining.is_seen = true;
  ++attached_;
  ++processes_seen_;
  if (are_exits_reported_) return;
  // A rank of another launcher may run one program after another.
  joining.exit_grace.cancel();
  joining.has_exited = joining.has_died = false;
  if (std::exchange(joining.has_ended, false)) barriers_.mark_running(process.pe);
}

void Roster::remove(Process& process) {
  Member& gone = member(process.pe);
  std::erase(gone.processes, &process);
  gone.leaving.erase(process.token);
  gone.awaiting_verdict.erase(process.token);
  --attached_;
  if (!are_exits_reported_ && gone.processes.empty())
    gone.exit_grace =
        scheduler_.traffic().host_loop.after(adopted_exit_grace, [this, pe = process.pe] { note_exit(pe); });
  review(process.pe);
}

void Roster::note_exit(Pe pe) {
  member(pe).has_exited = true;
  member(pe).exit_grace.cancel();
  review(pe);
  if (on_exit) on_exit(pe);
}

void Roster::review(Pe pe) {
  if (const Member& gone = member(pe);
      gone.has_exited && gone.processes.empty() && scheduler_.in_flight(pe) == 0)
    end(pe);
}

void Roster::end(Pe pe) {
  if (member(pe).has_ended) return;
  mark_ended(pe, member(pe).has_died ? Board::died : Board::exited);
  if (on_end) on_end(pe);
}

void Roster::mark_ended(Pe pe, Board::Ending how) {
  Member& gone = member(pe);
  if (std::exchange(gone.has_ended, true)) return;
  (how == Board::cut_off ? gone.is_cut_off : gone.has_exited) = true;
  gone.has_died |= how == Board::died;
  barriers_.mark_ended(pe, how);
  scheduler_.traffic().events.publish(event::PeEnded{pe, how});
}

}  // namespace gnisim::daemon
