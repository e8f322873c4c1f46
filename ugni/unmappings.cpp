// Lets a cache of registrations learn what the program has unmapped.
#include "nic_sim/port/registration.hpp"
#include "nic_sim/port/unmap_reports.hpp"
#include "ugni/job_services.hpp"
#include "ugni/with_port.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

void gnisim_job_watch_memory(uint64_t start, uint64_t length) {
  with_port([&](Port& port) {
    protocol::WatchMemory request;
    port::survey_pages(port, {Address{start}, length}, request.private_areas);
    if (!request.private_areas.empty()) port::ask_between_unmappings(port, request);
  });
}

void gnisim_job_take_unmappings(gnisim_unmap_cursor* cursor, void (*forget)(void*, uint64_t, uint64_t),
                                void* context) {
  if (Port::if_open() == nullptr) return;
  with_port([&](Port& port) {
    port::await_unmap_reports();
    const uint32_t news = port.page().unmap_news.load();
    // Another thread may be inside an unmapping that the daemon has yet to read, while its addresses are
    // reused.
    const bool may_be_unmapping = __libc_single_threaded == 0 && port.has_private_regions();
    if (std::exchange(cursor->news, news) == news && !may_be_unmapping) return;
    const protocol::Unmappings unmapped =
        port::ask_between_unmappings(port, protocol::FetchUnmappings{cursor->count});
    cursor->count = unmapped.count;
    for (const protocol::Range& range : unmapped.ranges) forget(context, raw(range.address), range.length);
  });
}
