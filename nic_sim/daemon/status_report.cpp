#include "nic_sim/daemon/status_report.hpp"

#include <nlohmann/json.hpp>

#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_version = 1;

const char* state_of(const Job::Member& member) {
  if (member.exited) return "exited";
  if (member.processes.empty()) return member.seen ? "detached" : "starting";
  return process_status(member.processes.front()->pid).is_stopped() ? "stopped" : "running";
}

Json describe(const Nic& nic) {
  Json used = Json::object();
  for (size_t which = 0; which < resource_count; ++which) {
    const uint64_t limit = nic.limits()[which];
    used[std::string(resources[which].name)] = {{"used", nic.used()[which]},
                                                {"limit", limit == unlimited ? Json() : Json(limit)}};
  }
  return {{"node", raw(nic.address())}, {"resources", used}};
}

Json describe(const Machine& machine, const Launch& launch, const Job& job) {
  Json report = {{"id", raw(job.id())},
                 {"program", job.program()},
                 {"chip", name_of(job.info().chip)},
                 {"protection_domain", launch.credentials->protection_domain},
                 {"pes", Json::array()},
                 {"nodes", Json::array()},
                 {"rules", Json::array()},
                 {"seed", launch.run->settings.seed}};
  for (const Job::Member& member : job.members()) {
    report["pes"].push_back({{"pe", report["pes"].size()},
                             {"node", raw(member.nic->address())},
                             {"pid", member.processes.empty() ? Json() : Json(member.processes.front()->pid)},
                             {"state", state_of(member)},
                             {"in_flight", member.in_flight}});
  }
  for (const auto& nic : job.nics()) report["nodes"].push_back(describe(*nic));
  for (const auto& rule : machine.rules().list({launch.id, job.id()}))
    report["rules"].push_back({{"rule", rule.text}, {"hits", rule.hits}, {"id", raw(rule.id)}});
  return report;
}

}  // namespace

std::string status_report(const Machine& machine, const std::string& daemon_name) {
  Json report = {
      {"version", report_version}, {"daemon", daemon_name}, {"pid", getpid()}, {"jobs", Json::array()}};
  for (const auto& [id, launch] : machine.launches()) {
    for (const auto& [group, job] : launch.jobs) report["jobs"].push_back(describe(machine, launch, *job));
  }
  // A program's name need not be UTF-8.
  return report.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gnisim::daemon
