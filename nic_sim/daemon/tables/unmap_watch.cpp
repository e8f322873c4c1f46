#include "nic_sim/daemon/tables/unmap_watch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <vector>

#include "nic_sim/host/futex.hpp"
#include "nic_sim/host/unmap_events.hpp"

namespace gnisim::daemon {
namespace {

constexpr size_t unmappings_kept = 1024;
// A poster that stays longer is stopped, or is itself waiting for an unmapping to be read.
constexpr std::chrono::milliseconds poster_patience{250};

}  // namespace

void UnmapWatch::adopt(UniqueFd events) {
  if (events_ || !events) return;
  fcntl(events.get(), F_SETFL, O_NONBLOCK);
  events_ = std::move(events);
}

// Whole mappings are watched, because watching a part would split one, and mremap refuses a range that is
// split.
void UnmapWatch::watch(std::span<const MemoryArea> areas) const {
  for (const MemoryArea& area : events_ ? areas : areas.first(0))
    unmap_events::watch(fd(), area.start, area.end);
}

void UnmapWatch::require_quiet() const {
  if (events_ && unmap_events::is_under_way(fd()))
    refuse(Code::not_done, "another thread is unmapping memory");
}

bool UnmapWatch::take_event(ModelTime now) {
  std::vector<RegionSlot> paused;
  for (const auto& [slot, region] : nic_.regions()) {
    if (region->owner.get() == &space_ && region->segments.empty() && nic_.pause(slot))
      paused.push_back(slot);
  }
  if (!paused.empty()) {
    const bool is_fenced = nic_.protection_domain().fence_posters();
    const std::set<uint32_t> in_use = nic_.protection_domain().regions_in_use();
    const bool is_quiet = is_fenced && std::none_of(paused.begin(), paused.end(), [&](RegionSlot slot) {
                            return in_use.contains(Hazard::name(nic_.index(), slot));
                          });
    paused_at_ = paused_at_.value_or(now);
    if (!is_quiet && now < *paused_at_ + poster_patience) return false;
  }
  paused_at_.reset();
  page_.unmap_news.fetch_add(1);
  // Events are taken one at a time, so that a program which does nothing but unmap does not keep the daemon
  // to itself.
  if (const auto event = unmap_events::take(fd())) {
    const protocol::Range range{Address{event->start}, event->end - event->start};
    nic_.cut_regions(space_, [&](PageRuns& page_runs) { return cut_out(page_runs, range, false); });
    record(range);
  }
  for (const RegionSlot slot : paused) nic_.resume(slot);
  return true;
}

void UnmapWatch::take_report() {
  UnmapReport& report = page_.unmap_report;
  if (report.is_pending == 0) return;
  const uint64_t start = report.start;
  if (const uint64_t end = report.end; start < end) {
    const protocol::Range range{Address{start}, end - start};
    nic_.cut_regions(space_, [&](PageRuns& page_runs) { return cut_out(page_runs, range, true); });
    record(range);
  }
  report.is_pending = 0;
  futex_wake_all(report.is_pending);
}

void UnmapWatch::record(protocol::Range range) {
  unmapped_.push_back(range);
  if (++count_ > unmappings_kept) unmapped_.pop_front();
  page_.unmap_news.fetch_add(1);
}

protocol::Unmappings UnmapWatch::since(uint64_t known_count) const {
  const uint64_t news = count_ - known_count;
  if (news > unmapped_.size()) return {count_, {{Address{0}, unlimited}}};
  return {count_, {unmapped_.end() - static_cast<ptrdiff_t>(news), unmapped_.end()}};
}

}  // namespace gnisim::daemon
