// Adding, removing and counting rules, for a command or for a process.
#include <optional>
#include <vector>

#include "nic_sim/daemon/server/call.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct RuleHandler : Call {
  RuleBook& rules() const { return world.machine.rules(); }
  // A process sees only its own job.
  RuleBook::Scope scope(std::optional<JobId> named) const {
    return rules().scope_of(caller.job ? caller.job->id() : named);
  }

  Count on(const AddRule& request) const { return {raw(rules().add({request.text}, scope(request.job)))}; }
  void on(const RemoveRule& request) const { rules().remove(request.rule, scope(request.job)); }
  void on(const ClearRules& request) const { rules().clear(scope(request.job)); }
  std::vector<RuleListed> on(const ListRules& request) const { return rules().list(scope(request.job)); }
  Count on(const AskHits& request) const {
    // Other PEs may have posted before the caller learnt of it.
    job().drain_rings();
    const auto& records = job().run().rules.records();
    const auto found = records.find(request.rule);
    if (found == records.end()) refuse(Code::no_match, "this job has never had a rule {}", raw(request.rule));
    return {found->second.tally->hits};
  }
  std::optional<Refused> on(const AskRefusal& request) const {
    faults::Subject subject{.to = request.target, .bytes = request.bytes, .to_node = request.target_node};
    if (request.target_node)
      subject.to = world.machine.router().pe_of({*request.target_node, raw(request.target)});
    const faults::Tally* refuser = job().rules.refusal(process(), request.call, subject, request.site);
    return refuser != nullptr ? std::optional(Refused{faults::code_of(request.call, refuser->rule->code),
                                                      refuser->rule->text})
                              : std::nullopt;
  }
};

}  // namespace

GNISIM_SERVE_FAMILY(RuleRequests, RuleHandler)

}  // namespace gnisim::daemon
