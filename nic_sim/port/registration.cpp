#include "nic_sim/port/registration.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "nic_sim/host/unmap_events.hpp"
#include "nic_sim/port/mappable_memory.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/unmap_reports.hpp"

namespace gnisim::port {

namespace {

template <class Visit>
PageAccess visit_areas(protocol::Range range, Visit visit) {
  PageAccess least = PageAccess::write;
  uint64_t covered = raw(range.address);
  AreaReader areas(covered, range.length);
  if (!areas.is_readable()) {
    throw protocol::Refusal(Code::no_resource,
                            errno == EMFILE
                                ? "this process has too many open files; raise the limit with ulimit -n"
                                : std::string("cannot read /proc/self/maps: ") + std::strerror(errno));
  }
  for (std::optional<MemoryArea> area; (area = areas.next()) && area->start <= covered; covered = area->end) {
    if ((area->protection & PROT_WRITE) == 0)
      least = std::min(least, (area->protection & PROT_READ) != 0 ? PageAccess::read : PageAccess::none);
    visit(*area);
  }
  return covered - raw(range.address) >= range.length ? least : PageAccess::unmapped;
}

}  // namespace

PageAccess page_access(protocol::Range range) {
  return visit_areas(range, [](const MemoryArea& /*area*/) {});
}

PageAccess survey_pages(Port& port, protocol::Range range, std::vector<MemoryArea>& private_areas) {
  report_unmappings_of(range);
  return visit_areas(range, [&](const MemoryArea& area) {
    if (MappableMemory::of_process().offer(port, area)) return;
    private_areas.push_back(area);
    // A region takes in whole pages.
    const uint64_t start = round_down(std::max(area.start, raw(range.address)), nic_page_bytes);
    const uint64_t end = round_up(std::min(area.end, raw(range.address) + range.length), nic_page_bytes);
    port.expose(Address{start}, end - start);
  });
}

void Port::expose(Address start, uint64_t length) {
  const NoCancel no_cancel;
  check_process();
  const std::lock_guard lock(registration_mutex_);
  exposed_.add(start, length);
  if (std::exchange(has_sent_unmap_events_, true)) return;
  // Only the daemon keeps them open, so nothing waits for it once it has gone.
  const StandardFdPlugs plugs;
  if (const UniqueFd events = unmap_events::open()) ask(protocol::WatchMemory{}, events.get());
}

}  // namespace gnisim::port
