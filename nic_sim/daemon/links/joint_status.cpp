#include "nic_sim/daemon/links/joint_status.hpp"

#include <vector>

#include "nic_sim/observe/json.hpp"

namespace gnisim::daemon {
namespace {

void add_host(observe::Json& joint, const SpanningJob& spanning, HostId host, const observe::Json& theirs) {
  for (uint32_t pe = 0; pe < spanning.job->roster.size(); ++pe) {
    if (spanning.map.of(Pe{pe}) == host) joint["pes"][pe] = theirs.at("pes").at(pe);
  }
  const std::vector<Nic*> nics = spanning.job->nics();
  for (size_t node = 0; node < nics.size(); ++node) {
    if (spanning.map.of(nics[node]->first_pe()) == host) joint["nodes"][node] = theirs.at("nodes").at(node);
  }
  for (observe::Json& rule : joint["rules"]) {
    for (const observe::Json& same : theirs.at("rules"))
      rule["hits"] =
          rule["hits"].get<uint64_t>() + (same.at("id") == rule["id"] ? same.at("hits").get<uint64_t>() : 0);
  }
  for (const observe::Json& note : theirs.value("notes", observe::Json::array()))
    joint["notes"].push_back(note);
}

std::string join_reports(const SpanningJob& spanning, const Hosts::Replies& replies) {
  const Hosts& hosts = spanning.hosts;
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
      if (!theirs.empty()) add_host(joint, spanning, HostId{host}, theirs[0]);
    }
    for (uint32_t pe = 0; pe < spanning.job->roster.size(); ++pe)
      joint["pes"][pe]["host"] = hosts.name_of(spanning.map.of(Pe{pe}));
  }
  return observe::dump(report, 2);
}

}  // namespace

void gather_status(const SpanningJob& spanning, protocol::DescribeHost request,
                   std::function<void(const std::string&)> then) {
  // The waits are gathered first, so that each host can tell whom a barrier lacks.
  spanning.hosts.ask_all(protocol::AskPresence{},
                         [&spanning, request = std::move(request),
                          then = std::move(then)](const Hosts::Replies& replies) mutable {
                           for (const auto& present : successes_in<protocol::AskPresence>(replies))
                             request.presence.insert(request.presence.end(), present.begin(), present.end());
                           spanning.hosts.ask_all(request, [&spanning, then](const Hosts::Replies& reports) {
                             then(join_reports(spanning, reports));
                           });
                         });
}

}  // namespace gnisim::daemon
