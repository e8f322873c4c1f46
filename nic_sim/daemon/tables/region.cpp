#include "nic_sim/daemon/tables/region.hpp"

#include <algorithm>
namespace gnisim::daemon {

void Region::attach(uint64_t offset, protocol::Range range) {
  for (uint64_t at = offset; at - offset < range.length;) {
    const auto next = page_runs.upper_bound(at);
    if (const auto last = next != page_runs.begin() ? std::prev(next) : next;
        last != next && at - last->first < last->second.length) {
      at = last->first + last->second.length;
      continue;
    }
    PageRun pages = owner->pages_at(range.address + (at - offset));
    pages.length = std::min(
        {pages.length, range.length - (at - offset), next == page_runs.end() ? unlimited : next->first - at});
    if (pages.segment) segments.push_back(pages.segment);
    page_runs[at] = pages;
    at += pages.length;
  }
  // Pages that were attached bit by bit are one run again.
  for (auto each = page_runs.begin(); each != page_runs.end() && std::next(each) != page_runs.end();) {
    const auto& [next_offset, next] = *std::next(each);
    PageRun& pages = each->second;
    if (next.segment == pages.segment && each->first + pages.length == next_offset &&
        pages.address + pages.length == next.address) {
      pages.length += next.length;
      page_runs.erase(std::next(each));
    } else {
      ++each;
    }
  }
}

uint64_t Region::attached_bytes() const {
  if (is_unpinned) return 0;
  uint64_t total = 0;
  for (const auto& [offset, pages] : page_runs) total += pages.length;
  return total;
}

engine::Window Region::window() const {
  engine::Window window{{{}, length}, &runs_, owner->memory(), credential, read_only, owner->lock_scope()};
  window.process.ignores_protection = !is_unpinned;
  window.scope.is_aliased = is_aliased;
  if (is_one_run()) {
    window.whole = page_runs.begin()->second.run();
    window.runs = nullptr;
    return window;
  }
  runs_.clear();
  for (const auto& [offset, pages] : page_runs) runs_.emplace_hint(runs_.end(), offset, pages.run());
  return window;
}

}  // namespace gnisim::daemon
