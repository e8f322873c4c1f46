// What a process reports of itself: its call sites, its misuses and heap calls under --check, and its crash.
#include <fmt/format.h>

#include <memory>
#include <vector>

#include "nic_sim/daemon/server/call.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct ReportHandler : Call {
  const EventStream& check_events() const {
    if (!job().info().checks) refuse(Code::invalid_state, "the job does not run under --check");
    return job().traffic.events;
  }

  PassedOn on(NoteSite request) const {
    Process& reporter = process();
    if (SharedSite known = job().sites.find(request.returns)) {
      respond_with(respond, Count{raw(reporter.add_site(std::move(known)))});
      return {};
    }
    const auto returns = std::make_shared<std::vector<CodePlace>>(std::move(request.returns));
    const auto stack = std::make_shared<CallStack>();
    const auto resolve = [symbolizer = job().sites.symbolizer(), returns, stack] {
      try {
        *stack = symbolizer->resolve(*returns);
      } catch (const std::exception&) {
        // The site then has no lines, like one in a program without symbols.
      }
    };
    world.background.run(resolve, [asker = caller, returns, stack, reply = respond] {
      respond_with(reply, Count{raw(asker.process->add_site(asker.job->sites.add(*returns, *stack)))});
    });
    return {};
  }
  void on(const NoteMisuse& request) const { check_events().publish(event::Misused{process(), request}); }
  void on(const NoteSymmetric& request) const {
    check_events().publish(event::Allocated{process().pe, request.text, process().site(request.site)});
  }
  PassedOn on(const NoteCrash& request) const {
    if (job().simulation) job().simulation->note_failure(process(), true);
    world.examiner.show_crash(caller.job, process(), request, [reply = respond] { reply({}); });
    return {};
  }
  void on(const NoteFailure& request) const {
    if (job().simulation) job().simulation->note_failure(process(), false);
    const SharedSite& site = process().site(request.site);
    job().run().note_symptom(process().pe, fmt::format("exits with status {}", request.status) +
                                               where_in(site ? site->callers : CallStack()));
  }
};

}  // namespace

GNISIM_SERVE_FAMILY(ReportRequests, ReportHandler)

}  // namespace gnisim::daemon
