#include "nic_sim/daemon/diagnose/status_report.hpp"

#include "nic_sim/daemon/diagnose/waits.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

using observe::Json;

constexpr int report_version = 1;

const char* state_of(const Roster::Member& member) {
  if (member.is_cut_off) return "unreachable";
  if (member.has_died && member.processes.empty()) return "dead";
  if (member.has_exited) return "exited";
  if (member.processes.empty()) return member.is_seen ? "detached" : "starting";
  return process_status(member.processes.front()->pid).is_stopped() ? "stopped" : "running";
}

Json describe(const Nic& nic) {
  Json used = Json::object();
  for (size_t which = 0; which < resource_count; ++which) {
    const uint64_t limit = nic.resources().limits()[which];
    used[std::string(resources[which].name)] = {{"used", nic.resources().used()[which]},
                                                {"limit", limit == unlimited ? Json() : Json(limit)}};
  }
  return {{"node", raw(nic.address())}, {"resources", used}};
}

// Adds what the PE has counted, and the first wait of any of its threads.
void add_activity(Json& pe, const Roster::Member& member, Waits& waits) {
  Json counts = Json::object();
  uint64_t bytes = 0;
  for (const Process* process : member.processes) {
    const Activity& activity = process->page().activity;
    bytes += activity.bytes;
    for (size_t traffic = 0; traffic < traffic_names.size(); ++traffic) {
      const std::string name(traffic_names[traffic]);
      counts[name] = counts.value(name, uint64_t{0}) + activity.transactions[traffic];
    }
    for (const WaitSlot& slot : process->page().waits) {
      if (slot.state != WaitSlot::running && !pe.contains("last_wait"))
        pe["last_wait"] = {{"text", waits.describe(*process, slot)}, {"looks", slot.looks.load()}};
    }
  }
  pe["counted"] = {{"transactions", counts}, {"bytes", bytes}};
}

Json describe(const Machine& machine, const Launch& launch, const Job& job, const StatusQuery& query) {
  Json report = {{"id", raw(job.id())},
                 {"program", job.identity().program},
                 {"chip", name_of(job.info().chip)},
                 {"protection_domain", launch.credentials->protection_domain},
                 {"pes", Json::array()},
                 {"nodes", Json::array()},
                 {"rules", Json::array()},
                 {"seed", launch.run->settings.seed}};
  Waits waits(job, query.others);
  for (const Roster::Member& member : job.roster.members()) {
    report["pes"].push_back({{"pe", report["pes"].size()},
                             {"node", raw(member.nic->address())},
                             {"pid", member.processes.empty() ? Json() : Json(member.processes.front()->pid)},
                             {"state", state_of(member)},
                             {"in_flight", job.scheduler.in_flight(static_cast<Pe>(report["pes"].size()))}});
    add_activity(report["pes"].back(), member, waits);
  }
  for (const Nic* nic : job.nics()) report["nodes"].push_back(describe(*nic));
  for (const auto& rule : machine.rules().list({launch.id, job.id()}))
    report["rules"].push_back({{"rule", rule.text}, {"hits", rule.hits}, {"id", raw(rule.id)}});
  return report;
}

}  // namespace

Json status_report(const Machine& machine, const std::string& daemon_name, const StatusQuery& query) {
  Json report = {
      {"version", report_version}, {"daemon", daemon_name}, {"pid", machine.pid()}, {"jobs", Json::array()}};
  for (const auto& [id, launch] : machine.launches()) {
    if (query.only.value_or(id) != id) continue;
    for (const auto& [group, job] : launch.jobs)
      report["jobs"].push_back(describe(machine, launch, *job, query));
  }
  return report;
}

}  // namespace gnisim::daemon
