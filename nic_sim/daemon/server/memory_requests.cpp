// Registration, mappable memory and unmapping.
#include <optional>

#include "nic_sim/daemon/server/call.hpp"
#include "nic_sim/engine/engine.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

struct MemoryHandler : Call {
  SegmentTable& segments() const { return process().protection_domain().segments(); }

  Registered on(const Register& request) const {
    const RegionSlot slot = process().register_region(request);
    job().traffic.events.publish(event::Registered{process(), slot, process().region(slot)});
    return {slot};
  }
  void on(const UpdateRegion& request) const { process().update_region(request); }
  Quiet on(const Deregister& request) const {
    process().deregister(request);
    job().traffic.events.publish(event::Deregistered{process(), request});
    return on(AskQuiet{});
  }
  Quiet on(const AskQuiet& /*request*/) const {
    process().protection_domain().reap_retired();
    return {!process().protection_domain().has_retiring(process().token)};
  }
  std::vector<Range> on(const AskUnforked& /*request*/) const { return process().unforked_pages(); }
  void on(const SetVirtualBlock& request) const {
    process().nic().set_virtual_block(process().domain(request.domain).credential, request.entries);
  }
  std::optional<RegionFound> on(const FindRegion& request) const {
    const auto& regions = process().nic().regions();
    for (auto found = regions.lower_bound(request.from); found != regions.end(); ++found) {
      const Region& region = *found->second;
      const bool is_wanted = request.domain == DomainId{}
                                 ? found->first == request.from
                                 : region.owner == process().space && region.domain == request.domain;
      if (is_wanted)
        return RegionFound{
            found->first, {region.base, region.length}, region.read_only, !region.page_runs.empty()};
    }
    return std::nullopt;
  }

  void on(const WatchMemory& request) const {
    UnmapWatch& watch = process().unmap_watch;
    watch.adopt(take_file());
    watch.require_quiet();
    watch.watch(request.private_areas);
  }
  Unmappings on(const FetchUnmappings& request) const {
    process().unmap_watch.require_quiet();
    return process().unmap_watch.since(request.known_count);
  }

  void on(const ShareSegment& request) const {
    process().space->add_segment(segments(), request, take_file());
  }
  void on(const NoteUnmapped& request) const { process().note_unmapped(request.range); }
  void on(const DropSegment& request) const { process().drop_segment(request.address); }
  Count on(const OpenSegment& request) const {
    const Segment* segment = segments().find(request.serial);
    if (segment == nullptr) refuse(Code::no_match, "that memory is gone");
    send_copy(segment->fd());
    return {segment->length()};
  }
  Serials on(AskDropped request) const {
    std::erase_if(request.serials, [&](uint32_t serial) { return segments().find(serial) != nullptr; });
    return {std::move(request.serials)};
  }

  Count on(const PeekWord& request) const {
    Count word;
    Transaction get;
    get.credential = request.credential;
    get.target = request.target;
    get.remote_region = request.slot;
    engine::Route route;
    auto* buffer = reinterpret_cast<std::byte*>(&word.count);
    if (!world.machine.router().find_target(job().protection_domain(), get, route).done() ||
        engine::translate(route.remote, request.credential, request.offset, sizeof word.count, false) !=
            Cause::none ||
        !engine::access(route.remote, Phase::target_request, Direction::read, request.offset,
                        sizeof word.count, buffer)
             .done())
      refuse(Code::not_done, "the mailbox on node {} is gone", raw(request.target));
    return word;
  }
};

}  // namespace

GNISIM_SERVE_FAMILY(MemoryRequests, MemoryHandler)

}  // namespace gnisim::daemon
