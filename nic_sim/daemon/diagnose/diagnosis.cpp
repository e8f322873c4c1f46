#include "nic_sim/daemon/diagnose/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "nic_sim/daemon/diagnose/trace_admission.hpp"
#include "nic_sim/daemon/diagnose/waits.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/observe/stack_sampler.hpp"
#include "nic_sim/observe/words.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::daemon {
namespace {

using namespace std::chrono_literals;
using observe::counted;
using observe::Json;
using observe::name_all;

constexpr int samples = 60;
constexpr Duration sample_period = 2ms;
// A word is hammered if most of a PE's samples show it, and the PE has made this many accesses meanwhile.
constexpr uint64_t hammer_blows_min = 5;

// A word is what Activity has in last_word and last_offset.
using Word = std::pair<uint64_t, uint64_t>;

// How a process changes over the samples.
struct Motion {
  explicit Motion(const Process& watched)
      : process(watched), first_accesses(accesses()), last_accesses(first_accesses) {
    for (const WaitSlot& slot : process.page().waits) looks.push_back(slot.looks);
    for (const auto& [id, owned] : process.queues) taken[id] = owned.queue->entries().taken();
  }

  uint64_t accesses() const {
    const auto& counts = process.page().activity.transactions;
    return counts[raw(Traffic::put)] + counts[raw(Traffic::get)] + counts[raw(Traffic::amo)];
  }

  void sample() {
    if (accesses() == last_accesses) return;
    last_accesses = accesses();
    ++busy_samples;
    ++words[{process.page().activity.last_word, process.page().activity.last_offset}];
  }

  std::optional<Word> hammered() const {
    for (const auto& [word, seen] : words) {
      if (word.first != 0 && 3 * seen > busy_samples && last_accesses - first_accesses >= hammer_blows_min)
        return word;
    }
    return std::nullopt;
  }

  const Process& process;
  uint64_t first_accesses;
  uint64_t last_accesses;
  uint32_t busy_samples = 0;
  std::map<Word, uint32_t> words;
  std::vector<uint32_t> looks;
  std::map<QueueId, uint64_t> taken;
};

Json describe_threads(pid_t process, observe::Symbolizer& symbolizer) {
  Json threads = Json::array();
  for (const observe::ThreadStack& thread : observe::sample_stacks(process, symbolizer)) {
    threads.push_back({{"pid", process}, {"id", thread.id}, {"stack", observe::json_of(thread.stack)}});
    if (!thread.trouble.empty()) threads.back()["trouble"] = thread.trouble;
  }
  return threads;
}

void add_threads(Json& pe, const Motion& motion, Waits& waits, observe::Symbolizer& symbolizer) {
  const Process& process = motion.process;
  const TraceAdmission admission(process);
  std::map<pid_t, std::string> texts;
  for (size_t index = 0; index < motion.looks.size(); ++index) {
    const WaitSlot& slot = process.page().waits[index];
    if (slot.state != WaitSlot::polling || slot.looks != motion.looks[index])
      texts[slot.thread] = waits.describe(process, slot);
  }
  for (Json& thread : describe_threads(process.pid, symbolizer)) {
    if (const std::string& text = texts[thread["id"]]; !text.empty()) thread["wait"] = text;
    pe["threads"].push_back(std::move(thread));
  }
}

std::string describe_word(const Machine& machine, const Word& word, const std::set<uint32_t>& pes) {
  const Nic* nic = machine.router().nic(static_cast<NicAddress>(Activity::Node::get(word.first)));
  const Region* region =
      nic != nullptr ? nic->region(static_cast<RegionSlot>(Activity::Region::get(word.first))) : nullptr;
  const auto action = static_cast<Action>(Activity::Kind::get(word.first));
  const std::string who =
      fmt::format("{} hammer{} with {}", name_all("PE", pes), pes.size() == 1 ? "s" : "",
                  action == Action::amo ? "AMOs" : (action == Action::get ? "gets" : "puts"));
  if (nic != nullptr && !nic->is_here())
    return fmt::format("{} at a word of PE {}, at offset {:#x} of its registration", who,
                       raw(nic->pe_with_region(static_cast<RegionSlot>(Activity::Region::get(word.first)))),
                       word.second);
  if (region == nullptr) return who + " at memory that is not registered";
  const Address address = region->base + word.second;
  const std::string name = observe::variable_at(region->owner->pid, address);
  uint64_t value = 0;
  const bool is_read =
      ProcessMemory{region->owner->pid}.transfer(Direction::read, address,
                                                 std::min(Activity::Length::get(word.first), sizeof value),
                                                 reinterpret_cast<std::byte*>(&value)) == Reach::ok;
  return fmt::format("{} at the word {}{:#x} on PE {}{}", who, name.empty() ? "" : "'" + name + "', ",
                     raw(address), raw(region->owner->pe),
                     is_read ? fmt::format(", which holds {}", static_cast<int64_t>(value)) : "");
}

void note_motions(Json& notes, const Machine& machine, const std::vector<Motion>& motions) {
  std::map<Word, std::set<uint32_t>> hammerers;
  std::map<std::string, std::set<uint32_t>> neglecters;
  for (const Motion& motion : motions) {
    if (const auto word = motion.hammered()) hammerers[*word].insert(raw(motion.process.pe));
    for (const auto& [id, owned] : motion.process.queues) {
      const EventQueue events = owned.queue->entries();
      if (!owned.is_library && events.waiting() != 0 && events.taken() == motion.taken.at(id))
        neglecters[counted(events.waiting(), "event") + " in an unpolled completion queue" +
                   (events.has_overrun() ? ", which has overrun" : "")]
            .insert(raw(motion.process.pe));
    }
  }
  for (const auto& [word, pes] : hammerers) notes.push_back(describe_word(machine, word, pes));
  for (const auto& [text, pes] : neglecters) notes.push_back(name_all("PE", pes) + ": " + text);
}

// A poster that is stopped within a transfer holds that memory's deregistration up, and perhaps a lock of its
// words.
void note_stopped_posters(Json& notes, const std::vector<Motion>& motions) {
  for (const Motion& motion : motions) {
    const auto& hazards = motion.process.page().hazards;
    if (std::any_of(hazards.begin(), hazards.end(),
                    [](const Hazard& hazard) { return hazard.regions != 0; }) &&
        process_status(motion.process.pid).is_stopped())
      notes.push_back(
          fmt::format("PE {} is stopped inside a transfer; until it goes on, that memory cannot be "
                      "deregistered, and AMOs on it may wait",
                      raw(motion.process.pe)));
  }
}

void note_holds(Json& notes, const Machine& machine, const Job& job) {
  struct Held {
    uint64_t count = 0;
    std::set<uint32_t> from;
    std::set<uint32_t> to;
    Duration longest{};
  };
  std::map<RuleId, Held> by_rule;
  for (const SendQueue& queue : job.scheduler.queues()) {
    for (const SendQueue::Entry& transfer : queue.entries()) {
      if (transfer.gate() != Transfer::Gate::rule) continue;
      for (const Holds::Hold& hold : transfer.wait->holds()) {
        Held& held = by_rule[hold.rule];
        ++held.count;
        held.from.insert(raw(transfer.process.pe));
        held.to.insert(raw(machine.router().target_pe(transfer.transaction())));
        held.longest = std::max(held.longest, transfer.wait->start() + hold.time - job.traffic.loop.now());
      }
    }
  }
  for (const auto& [id, held] : by_rule) {
    const std::string holder =
        id == RuleId{} ? "--chaos" : "the rule " + faults::in_quotes(job.run().rules.rule(id).text);
    notes.push_back(fmt::format("{} holds {} from {} to {}, for up to {} more", holder,
                                counted(held.count, "transfer"), name_all("PE", held.from),
                                name_all("PE", held.to),
                                observe::format_microseconds(ExactTime(held.longest).count() / 1e3)));
  }
}

std::optional<uint32_t> rank_of(pid_t process) {
  std::optional<std::string> text;
  for (const auto& launcher : protocol::other_launchers)
    text = text ? text : variable_of(process, launcher.rank);
  if (!text) text = variable_of(process, protocol::pe_variable);
  return text ? std::optional(static_cast<uint32_t>(std::strtoul(text->c_str(), nullptr, 10))) : std::nullopt;
}

// The launcher's childless descendants whose ranks have no process in a job.
void add_outsiders(Json& outsiders, const Launch& launch) {
  std::set<uint32_t> inside;
  for (const auto& [group, job] : launch.jobs) {
    for (const Roster::Member& member : job->roster.members()) {
      if (!member.processes.empty()) inside.insert(raw(member.processes.front()->pe));
    }
  }
  observe::Symbolizer symbolizer;
  for (const pid_t process : leaves_under(launch.run->launcher)) {
    if (const auto rank = process != getpid() ? rank_of(process) : std::nullopt;
        rank && !inside.contains(*rank))
      outsiders.push_back({{"pe", *rank}, {"threads", describe_threads(process, symbolizer)}});
  }
}

}  // namespace

Json diagnose(const Machine& machine, const std::string& daemon_name, const StatusQuery& query) {
  Json report = status_report(machine, daemon_name, query);
  report["outsiders"] = Json::array();
  std::vector<std::pair<const Job*, std::vector<Motion>>> jobs;
  for (const auto& [id, launch] : machine.launches()) {
    if (query.only.value_or(id) != id) continue;
    if (launch.run->launcher != 0) add_outsiders(report["outsiders"], launch);
    for (const auto& [group, job] : launch.jobs) {
      auto& motions = jobs.emplace_back(job.get(), std::vector<Motion>()).second;
      for (const Process* process : job->roster.processes()) motions.emplace_back(*process);
    }
  }
  for (int sample = 0; sample < samples && !jobs.empty(); ++sample) {
    std::this_thread::sleep_for(sample_period);
    for (auto& [job, motions] : jobs)
      std::for_each(motions.begin(), motions.end(), std::mem_fn(&Motion::sample));
  }
  for (size_t index = 0; index < jobs.size(); ++index) {
    const auto& [job, motions] = jobs[index];
    Json& described = report["jobs"][index];
    Waits waits(*job, query.others);
    for (const Motion& motion : motions)
      add_threads(described["pes"][raw(motion.process.pe)], motion, waits, *job->sites.symbolizer());
    Json& notes = described["notes"] = Json::array();
    note_holds(notes, machine, *job);
    note_motions(notes, machine, motions);
    note_stopped_posters(notes, motions);
  }
  return report;
}

}  // namespace gnisim::daemon
