// What a process reports of itself: its call sites, its misuses and heap calls under --check, and its crash.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "nic_sim/daemon/server/call.hpp"
#include "nic_sim/observe/status_text.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

constexpr std::byte fresh_heap_byte{0xA5};
// Filling more would take real memory for the parts of a large block that a program never touches.
constexpr uint64_t filled_bytes_max = uint64_t{1} << 20;

struct ReportHandler : Call {
  const EventStream& check_events() const {
    if (!job().info().checks) refuse(Code::invalid_state, "the job does not run under --check");
    return job().traffic.events;
  }

  PassedOn on(NoteSite request) const {
    Process& reporter = process();
    if (SharedSite known = job().sites.find(request)) {
      respond_with(respond, Count{raw(reporter.add_site(std::move(known)))});
      return {};
    }
    const auto site = std::make_shared<NoteSite>(std::move(request));
    const auto stack = std::make_shared<CallStack>();
    const auto resolve = [symbolizer = job().sites.symbolizer(), site, stack] {
      try {
        *stack = symbolizer->resolve(site->returns);
      } catch (const std::exception&) {
        // The site then has no lines, like one in a program without symbols.
      }
    };
    world.background.run(resolve, [asker = caller, site, stack, reply = respond] {
      respond_with(reply, Count{raw(asker.process->add_site(asker.job->sites.add(*site, *stack)))});
    });
    return {};
  }
  void on(const NoteProgram& request) const { check_events().publish(event::Described{process(), request}); }
  // The daemon fills a new block, since only it can do so without wiping out a peer's put that came early.
  void on(const NoteHeap& request) const {
    std::vector<Range> unwritten;
    check_events().publish(event::Allocated{process(), request, unwritten});
    const Address first = request.block + request.kept_bytes;
    for (const auto& [address, length] : unwritten) {
      const Address start = std::max(address, first);
      const Address end = std::min(address + length, first + filled_bytes_max);
      if (start >= end) continue;
      std::vector<std::byte> junk(end - start, fresh_heap_byte);
      process().space->memory().transfer(Direction::write, start, junk.size(), junk.data());
    }
  }
  void on(const NoteMisuse& request) const { check_events().publish(event::Misused{process(), request}); }
  void on(const NoteSymmetric& request) const {
    check_events().publish(event::CalledAlike{process(), request});
  }
  PassedOn on(const NoteCrash& request) const {
    job().note_failure(process(), true);
    world.examiner.show_crash(caller.job, process(), request, [reply = respond] { reply({}); });
    return {};
  }
  void on(const NoteFailure& request) const {
    job().note_failure(process(), false);
    const SharedSite& site = process().site(request.site);
    const std::string how = request.reason.empty() ? fmt::format("exited with status {}", request.status)
                                                   : fmt::format("aborted the job ({})", request.reason);
    job().monitors.note_ending({fmt::format("PE {} {}", raw(process().pe), how), request.status, process().pe,
                                site ? observe::describe_stack(site->callers) : observe::Lines()});
    const std::string place = where_in(site ? site->callers : CallStack());
    Symptom symptom{process().pe, fmt::format("exits with status {}{}", request.status, place),
                    request.cause == FailureCause::stranded ? Symptom::Kind::stranded : Symptom::Kind::exit};
    if (request.cause == FailureCause::misuse) {
      symptom = {process().pe, fmt::format("misuses {}{}", site ? site->call : "a call", place),
                 Symptom::Kind::crash};
      if (!place.empty()) job().run().notices.say(fmt::format("PE {} {}", raw(process().pe), symptom.text));
    }
    job().run().note_failure(std::move(symptom), request.status);
  }
};

}  // namespace

GNISIM_SERVE_FAMILY(ReportRequests, ReportHandler)

}  // namespace gnisim::daemon
