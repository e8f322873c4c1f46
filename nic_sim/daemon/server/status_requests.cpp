// Questions about running jobs.
#include "nic_sim/daemon/server/call.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct StatusHandler : Call {
  Text on(const AskStatus& request) const { return {world.examiner.status({}, request.counts)}; }
  void on(const Diagnose& /*request*/) const { sent.push_back(world.examiner.diagnose({caller.launch})); }
  Count on(const LetTrace& request) const {
    return {static_cast<uint64_t>(world.examiner.let_trace(request))};
  }
};

}  // namespace

GNISIM_SERVE_FAMILY(StatusRequests, StatusHandler)

}  // namespace gnisim::daemon
