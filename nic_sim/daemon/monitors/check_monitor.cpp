// What processes tell of themselves and their memory. check_posts.cpp has their transfers.
#include "nic_sim/daemon/monitors/check_monitor.hpp"

#include <fmt/format.h>

#include "nic_sim/observe/symbolizer.hpp"

namespace gnisim::daemon {

using observe::Finding;

CheckMonitor::CheckMonitor(JobTraffic& traffic, uint32_t pes,
                           const std::vector<protocol::RuleText>& suppressions,
                           std::function<void(const Finding&)> on_finding)
    : traffic_(traffic),
      pes_(pes),
      findings_(std::move(on_finding), std::bind_front(&CheckMonitor::is_suppressed, this)),
      checker_(findings_, {std::bind_front(&CheckMonitor::variable_at, this),
                           [&traffic](std::string line) { traffic.notices.say(std::move(line)); }}) {
  for (const protocol::RuleText& entry : suppressions)
    suppressors_.push_back({entry, faults::Suppression(entry.text)});
}

bool CheckMonitor::is_suppressed(const Finding& finding) {
  bool is_matched = false;
  for (Suppressor& suppressor : suppressors_) {
    for (const Finding::Side& side : finding.sides) {
      if (suppressor.suppression.matches(finding.misuse, side.site ? side.site->stack : CallStack()))
        is_matched = suppressor.has_matched = true;
    }
  }
  return is_matched;
}

std::string CheckMonitor::variable_at(checker::Place place) const {
  const auto member = members_.find(place.space);
  if (member == members_.end()) return "";
  const protocol::NoteProgram& program = member->second.program;
  const std::string name = observe::variable_at({program.executable, raw(place.address) - program.shift});
  return name.empty() ? "" : fmt::format("the variable '{}'", name);
}

void CheckMonitor::on(const event::Attached& attached, ModelTime /*time*/) {
  members_[attached.process.token] = {&attached.process, attached.process.pe};
  checker_.add_process(attached.process.token, attached.process.pe);
}

void CheckMonitor::on(const event::Described& described, ModelTime /*time*/) {
  member_of(described.process).program = described.program;
  checker_.set_sight(described.process.token, described.program.sight);
  if (described.program.is_blind) checker_.note({described.process.token}, {GNISIM_NOTE_GO_BLIND}, nullptr);
}

void CheckMonitor::on(const event::Noted& noted, ModelTime /*time*/) {
  const auto& [process, thread, note] = noted;
  if (note.kind == GNISIM_NOTE_EXIT) {
    member_of(process).has_exited = true;
  } else if (note.kind == GNISIM_NOTE_ALL_ARRIVED) {
    read_rings();
  } else if (note.kind == GNISIM_NOTE_CALL) {
    member_of(process).calls[thread] = {note.subject, static_cast<uint32_t>(note.amount), ++calls_};
  } else {
    checker_.note({process.token, thread}, note, process.site(SiteId{note.site}));
  }
}

void CheckMonitor::on(const event::Registered& registered, ModelTime /*time*/) {
  const Region& region = registered.region;
  member_of(registered.process).registrations[registered.slot] = {
      base_of(region), region.length, region.domain, region.site, region.is_library};
}

void CheckMonitor::on(const event::Deregistered& deregistered, ModelTime /*time*/) {
  const auto& [process, request] = deregistered;
  if (const auto ended = member_of(process).registrations.extract(request.slot))
    checker_.deregister({process.token, request.thread}, process.nic().address(), request.slot,
                        ended.mapped().base, ended.mapped().bytes, process.site(request.site));
}

void CheckMonitor::on(const event::DomainClosed& closed, ModelTime /*time*/) {
  // A program that destroys its own domain has given all of it back. A runtime's end is no such thing.
  const SharedSite& site = closed.process.site(closed.request.site);
  const bool is_by_runtime = site && site->call != "GNI_CdmDestroy";
  std::erase_if(member_of(closed.process).registrations, [&](const auto& entry) {
    const bool is_ended = entry.second.domain == closed.request.domain;
    if (is_ended && is_by_runtime) report_leak(closed.process.pe, entry.second);
    return is_ended;
  });
}

void CheckMonitor::report_leak(Pe pe, const Registration& leaked) {
  if (leaked.is_library) return;
  findings_.add({Misuse::registration_leak,
                 fmt::format("{} at {:#x} on PE {} were registered, and never released",
                             observe::counted(leaked.bytes, "byte"), raw(leaked.base.address), raw(pe)),
                 {{pe, leaked.site, " registered them"}},
                 Finding::Memory{pe, leaked.base.address, leaked.bytes}});
}

void CheckMonitor::on(const event::CalledAlike& called, ModelTime /*time*/) {
  const auto& [process, call] = called;
  const SharedSite& site = process.site(call.site);
  if (!call.collective) return checker_.compare_heap_call(process.pe, pes_, call.text, site);
  if (call.collective->count <= pes_)
    checker_.enter_collective({process.token, call.thread}, *call.collective, call.text, site);
}

void CheckMonitor::on(const event::Allocated& allocated, ModelTime /*time*/) {
  const protocol::NoteHeap& change = allocated.change;
  const checker::ThreadId thread{allocated.process.token, change.thread};
  const SharedSite& site = allocated.process.site(change.site);
  if (change.former != Address{}) checker_.free(thread, change.former, site, change.former == change.block);
  if (change.block == Address{}) return;
  for (const checker::Extent& part : checker_.allocate(thread, {change.block, change.bytes}, site))
    allocated.unwritten.push_back({part.start, part.bytes});
}

void CheckMonitor::on(const event::Misused& misused, ModelTime /*time*/) {
  const auto& [process, note] = misused;
  Finding finding{note.misuse, note.text, {{process.pe, process.site(note.site), ""}}};
  if (const SharedSite& earlier = process.site(note.other))
    finding.sides.insert(finding.sides.begin(), {process.pe, earlier, " posted it"});
  findings_.add(finding);
}

void CheckMonitor::on(const event::Detached& detached, ModelTime /*time*/) {
  Member& member = member_of(detached.process);
  close(member);
  member.process = nullptr;
  member.awaited.clear();
  checker_.remove_process(detached.process.token);
  amos_.forget(detached.process.token);
}

void CheckMonitor::close(Member& member) {
  for (const auto& [serial, buffer] : std::exchange(member.buffers, {})) {
    if (buffer.was_changed && !buffer.post->has_clashed)
      checker_.report_changed_buffer(*buffer.post, nullptr);
  }
  // A process that fails has had no chance to tidy up.
  for (const auto& [slot, registration] : std::exchange(member.registrations, {})) {
    if (member.has_exited) report_leak(member.pe, registration);
  }
}

void CheckMonitor::read_rings() const {
  for (const auto& [token, member] : members_) {
    if (member.process != nullptr) traffic_.read_ring(*member.process);
  }
}

void CheckMonitor::close() {
  read_rings();
  for (auto& [token, member] : members_) close(member);
  for (const Suppressor& suppressor : std::exchange(suppressors_, {})) {
    if (!suppressor.has_matched)
      traffic_.notices.say(fmt::format("warning: {}: the suppression {} has matched nothing",
                                       observe::printable(suppressor.entry.origin),
                                       faults::in_quotes(suppressor.entry.text)));
  }
}

}  // namespace gnisim::daemon
