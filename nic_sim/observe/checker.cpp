#include "nic_sim/observe/checker.hpp"

#include <fmt/format.h>

#include <utility>

namespace gnisim::observe {
namespace {

std::string kind_of(const Watched& watched) {
  const Action action = watched.transaction.action;
  return action == Action::put ? "a put" : (action == Action::get ? "a get" : "an AMO");
}

}  // namespace

Finding::Side Watched::side() const {
  const std::string bytes = counted(transaction.payload_bytes(), "byte");
  const std::string there = fmt::format("{:#x} on PE {}", raw(remote), raw(target));
  if (transaction.action == Action::put)
    return {pe, site, fmt::format(" of {} from {:#x} to {}", bytes, raw(local), there)};
  if (transaction.action == Action::get)
    return {pe, site, fmt::format(" of {} from {} to {:#x}", bytes, there, raw(local))};
  return {pe, site,
          transaction.action == Action::amo ? " on " + there : fmt::format(" to PE {}", raw(target))};
}

void Checker::judge_clash(Watched& later, const Extent& extent, const Extents::Entry& other) {
  Watched& earlier = *other.operation;
  if (earlier.process != later.process) {
    if (earlier.landed_at != 0) return;
  } else if ((later.operation != 0 && earlier.operation == later.operation) || may_know_of(earlier)) {
    return;
  } else if (relation(later.ordering, earlier.ordering) != Relation::free) {
    later.has_clashed |= extent.is_local && other.extent->writes;
    earlier.has_clashed |= other.extent->is_local && extent.writes;
    return;
  }
  later.has_clashed = earlier.has_clashed = true;
  const bool is_shared = extent.is_local && extent.writes && other.extent->is_local && other.extent->writes;
  const Misuse misuse = is_shared ? Misuse::destination_shared : Misuse::overlap;
  findings_.add(misuse, later.pe, earlier.site, later.site, [&] {
    const Address start = std::max(extent.start, other.extent->start);
    const uint64_t bytes =
        std::min(extent.start + extent.bytes, other.extent->start + other.extent->bytes) - start;
    const std::string where =
        fmt::format("{} at {:#x} on PE {}", counted(bytes, "byte"), raw(start), raw(extent.owner));
    return Finding{misuse,
                   is_shared
                       ? "two fetches in flight have the same destination, " + where
                       : fmt::format("{} and {} are in flight with no order between them, and share {}",
                                     kind_of(earlier),
                                     kind_of(later) == kind_of(earlier) ? "another" : kind_of(later), where),
                   {earlier.side(), later.side()},
                   Finding::Memory{extent.owner, start, bytes}};
  });
}

void Checker::post(const std::shared_ptr<Watched>& posted) {
  Process& process = processes_[posted->process];
  posted->posted_at = ++now_;

  for (const Extent& extent : posted->extents)
    extents_.for_each_clash(extent,
                            [&](const Extents::Entry& other) { judge_clash(*posted, extent, other); });
  for (const Extent& extent : posted->extents) posted->handles.push_back(extents_.add(extent, *posted));
  posted->is_settled = posted->serial == 0;
  // A serial that comes twice is a process's own scribbling.
  if (!posted->is_settled && !process.unsettled.emplace(posted->serial, posted).second)
    posted->is_settled = true;
}

void Checker::begin_landing(Watched& landing, uint64_t digest) {
  landing.was_changed |=
      !landing.is_settled && digest != 0 && landing.digest != 0 && digest != landing.digest;
}

void Checker::end_landing(Watched& landing, uint64_t digest) {
  landing.landed_at = ++now_;
  if (landing.transaction.writes_local()) landing.digest = digest;
  if (landing.is_settled) abandon(landing);
}

void Checker::abandon(Watched& failed) {
  for (const auto& handle : std::exchange(failed.handles, {})) Extents::remove(handle);
  failed.digest = 0;
}

void Checker::close(Watched& watched, const SharedSite& site) {
  watched.is_settled = true;
  if (watched.was_changed && !watched.has_clashed) {
    const bool is_source = !watched.transaction.writes_local();
    Finding finding{is_source ? Misuse::source_changed : Misuse::destination_written,
                    fmt::format("the {} of {}, at {:#x} on PE {}, was written before its completion",
                                is_source ? "source" : "destination", kind_of(watched), raw(watched.local),
                                raw(watched.pe)),
                    {watched.side()},
                    Finding::Memory{watched.pe, watched.local, watched.transaction.payload_bytes()}};
    if (site) finding.sides.push_back({watched.pe, site, " completes it; the write came before this"});
    findings_.add(finding.misuse, watched.pe, watched.site, nullptr, [&] { return finding; });
  }
  if (watched.landed_at != 0) return abandon(watched);
  // A local event frees the buffer, while the data may still be on its way.
  std::erase_if(watched.handles, [](const Extents::Handle& handle) {
    const bool is_local = handle.second->second.extent->is_local;
    if (is_local) Extents::remove(handle);
    return is_local;
  });
}

void Checker::settle(uint64_t process, uint64_t serial, uint64_t digest, const SharedSite& site) {
  const auto settled = processes_[process].unsettled.extract(serial);
  if (!settled) return;
  if (!may_know_of(*settled.mapped())) begin_landing(*settled.mapped(), digest);
  close(*settled.mapped(), site);
}

void Checker::forget(uint64_t process) {
  for (const auto& [serial, watched] : std::exchange(processes_[process].unsettled, {}))
    close(*watched, nullptr);
  processes_.erase(process);
}

void Checker::forget_all() {
  while (!processes_.empty()) forget(processes_.begin()->first);
}

void Checker::note_symmetric_call(Pe pe, uint32_t pes, std::string text, SharedSite site) {
  const uint64_t number = ++calls_made_[pe];
  // After the first difference, all are out of step.
  if (calls_differ_ || number <= calls_done_) return;
  const Finding::Side side{pe, std::move(site), ""};
  if (number > calls_done_ + calls_.size()) calls_.push_back({side, text});
  SymmetricCall& call = calls_.at(number - calls_done_ - 1);
  ++call.pes_seen;
  calls_differ_ = call.text != text;
  if (calls_differ_) {
    findings_.add({Misuse::heap_calls_differ,
                   fmt::format("as their call number {}, PE {} makes {} and PE {} makes {}", number,
                               raw(call.first.pe), call.text, raw(pe), text),
                   {call.first, side}});
  }
  for (; !calls_.empty() && calls_.front().pes_seen == pes; ++calls_done_) calls_.pop_front();
}

}  // namespace gnisim::observe
