#include "nic_sim/daemon/links/joint_status.hpp"

#include "nic_sim/observe/json.hpp"

namespace gnisim::daemon {
namespace {

void add_host(observe::Json& joint, const Job& job, HostId host, const observe::Json& theirs) {
  for (size_t pe = 0; pe < job.members().size(); ++pe) {
    if (job.members()[pe].nic->far_host() == host) joint["pes"][pe] = theirs.at("pes").at(pe);
  }
  for (size_t node = 0; node < job.nics().size(); ++node) {
    if (job.nics()[node]->far_host() == host) joint["nodes"][node] = theirs.at("nodes").at(node);
  }
  for (observe::Json& rule : joint["rules"]) {
    for (const observe::Json& same : theirs.at("rules"))
      rule["hits"] =
          rule["hits"].get<uint64_t>() + (same.at("id") == rule["id"] ? same.at("hits").get<uint64_t>() : 0);
  }
  for (const observe::Json& note : theirs.value("notes", observe::Json::array()))
    joint["notes"].push_back(note);
}

std::string join_reports(const Hosts& hosts, const Job& job, const Hosts::Replies& replies) {
  const auto report_of = [&](uint32_t host) {
    return replies[host].code == Code::success
               ? observe::Json::parse(protocol::decode_whole<protocol::Text>(replies[host].body).text)
               : observe::Json{{"jobs", observe::Json::array()}};
  };
  observe::Json report = report_of(raw(hosts.own()));
  for (observe::Json& joint : report["jobs"]) {
    for (uint32_t host = 0; host < hosts.count(); ++host) {
      const observe::Json theirs =
          HostId{host} != hosts.own() ? report_of(host).at("jobs") : observe::Json::array();
      if (!theirs.empty()) add_host(joint, job, HostId{host}, theirs[0]);
    }
    for (size_t pe = 0; pe < job.members().size(); ++pe)
      joint["pes"][pe]["host"] = hosts.name_of(job.members()[pe].nic->far_host().value_or(hosts.own()));
  }
  return observe::dump(report, 2);
}

}  // namespace

void gather_status(Hosts& hosts, const std::shared_ptr<Job>& job, protocol::DescribeHost request,
                   std::function<void(const std::string&)> then) {
  // First, so that each host can tell whom a barrier lacks.
  hosts.ask_all(protocol::AskPresence{}, [&hosts, job, request = std::move(request),
                                          then = std::move(then)](const Hosts::Replies& replies) mutable {
    for (const auto& present : successes_in<protocol::AskPresence>(replies))
      request.presence.insert(request.presence.end(), present.begin(), present.end());
    hosts.ask_all(request, [&hosts, job, then](const Hosts::Replies& reports) {
      then(join_reports(hosts, *job, reports));
    });
  });
}

}  // namespace gnisim::daemon
