#include "nic_sim/daemon/diagnose/waits.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "nic_sim/observe/words.hpp"

namespace gnisim::daemon {
namespace {

std::string read_text(const Process& process, const char* address) {
  std::array<char, 96> text{};
  // The text may end just before a hole, and then what has been read is enough.
  process.space->memory().transfer(Direction::read, address_of(address), text.size() - 1,
                                   reinterpret_cast<std::byte*>(text.data()));
  return text.data();
}

}  // namespace

Waits::Waits(const Job& job, const std::vector<protocol::Presence>& others) : job_(job) {
  for (const auto& [group, pe] : others) present_[group].insert(raw(pe));
  for (const Roster::Member& member : job.roster.members()) {
    for (const Process* process : member.processes) {
      for (const WaitSlot& slot : process->page().waits) {
        if (slot.state >= WaitSlot::waiting) present_[slot.group].insert(raw(process->pe));
      }
    }
  }
}

std::vector<protocol::Presence> Waits::presence() const {
  std::vector<protocol::Presence> all;
  for (const auto& [group, pes] : present_) {
    for (const uint32_t pe : pes) all.push_back({group, Pe{pe}});
  }
  return all;
}

std::string Waits::describe_missing(const Process& process, const WaitSlot& slot) {
  std::vector<uint32_t> members(std::min<size_t>(slot.member_count, job_.roster.members().size()));
  std::iota(members.begin(), members.end(), raw(slot.peer.load()));
  if (slot.members != nullptr &&
      process.space->memory().transfer(Direction::read, address_of(slot.members),
                                       members.size() * sizeof(uint32_t),
                                       reinterpret_cast<std::byte*>(members.data())) != Reach::ok)
    return "";
  const std::set<uint32_t>& present = present_[slot.group];
  std::set<uint32_t> missing;
  std::copy_if(members.begin(), members.end(), std::inserter(missing, missing.end()),
               [&](uint32_t pe) { return !present.contains(pe); });
  return missing.empty() ? "" : ", which lacks " + observe::name_all("PE", missing);
}

std::string Waits::describe(const Process& process, const WaitSlot& slot) {
  const auto seat = static_cast<uint32_t>(&slot - process.page().waits.data());
  if (const char* hold = job_.simulation ? job_.simulation->what_holds(process, seat) : nullptr) return hold;
  const WaitSlot::State state = slot.state;
  if (state == WaitSlot::running) return "";
  const std::string what = read_text(process, slot.what);
  // There is no text if the process is ending.
  if (what.empty()) return "";
  std::string text = (state == WaitSlot::polling ? "polling for " : "waiting for ") + what;
  if (slot.group != 0) return text + describe_missing(process, slot);
  if (slot.peer == no_pe) return text;
  const Pe peer =
      slot.node == no_node ? slot.peer.load() : job_.traffic.router.pe_of({slot.node, raw(slot.peer.load())});
  return text + (peer != no_pe ? " PE " + std::to_string(raw(peer))
                               : " node " + std::to_string(raw(slot.node.load())) + ", which no job has");
}

}  // namespace gnisim::daemon
