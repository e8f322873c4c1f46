#include "nic_sim/daemon/tables/process.hpp"

#include <algorithm>
#include <csignal>
#include <functional>
#include <utility>

#include "nic_sim/protocol/environment.hpp"

namespace gnisim::daemon {

Process::Process(std::shared_ptr<Nic> nic, Pe its_pe, pid_t its_pid, UniqueFd memory_file)
    : nic_(std::move(nic)),
      page_file_(create_shared_memory("gnisim-page", sizeof(ProcessPage))),
      page_mapping_(page_file_.get(), sizeof(ProcessPage)),
      pe(its_pe),
      pid(its_pid),
      token(protection_domain().add_process(page())),
      space(std::make_shared<AddressSpace>(pe, pid, token, nic_->index(), std::move(memory_file))),
      ring(page()),
      unmap_watch(*nic_, *space, page()) {
  page().guard.set();
}

void Process::wake() const { ring_bell(protection_domain().fabric().header(), slot_of_token(token)); }

void Process::mark_ring_pending() const {
  protection_domain().fabric().header().pending.add(slot_of_token(token));
}

void Process::announce_mail() const {
  page().mail.fetch_add(1);
  wake();
}

SiteId Process::add_site(SharedSite site) {
  if (sites_.size() == sites_max) return {};
  sites_.push_back(std::move(site));
  return static_cast<SiteId>(sites_.size());
}

const SharedSite& Process::site(SiteId id) const {
  static const SharedSite none;
  return raw(id) - 1 < sites_.size() ? sites_[raw(id) - 1] : none;
}

void Process::kill(int32_t status) {
  is_killed = true;
  if (!is_attached) return;
  protection_domain().note_killed(token);
  if (status != 0) page().exit_status = status;
  ::kill(pid, status != 0 ? protocol::daemon_signal() : SIGKILL);
}

void Process::crash(int32_t status) {
  for (const auto& [id, domain] : domains) suspend_regions(id);
  kill(status);
}

void Process::release() {
  space->release();
  unmap_watch.stop();
  protection_domain().remove_process(token);
}

CommunicationDomain& Process::domain(DomainId id) {
  const auto found = domains.find(id);
  if (found == domains.end()) refuse(Code::invalid_param, "the domain is not attached in this process");
  return found->second;
}

Process::OwnedQueue& Process::queue(QueueId id) {
  const auto found = queues.find(id);
  if (found == queues.end())
    refuse(Code::invalid_param, "the completion queue does not exist in this process");
  return found->second;
}

Region& Process::region(RegionSlot slot) const {
  Region* found = nic_->region(slot);
  if (found == nullptr || found->owner != space) {
    refuse(Code::invalid_param, "this process has no region with descriptor {}; was it deregistered already?",
           raw(slot) % regions_per_block);
  }
  return *found;
}

std::vector<RegionSlot> Process::slots_of(DomainId id) const {
  std::vector<RegionSlot> slots;
  for (const auto& [slot, region] : nic_->regions()) {
    if (region->owner == space && region->domain == id) slots.push_back(slot);
  }
  return slots;
}

protocol::DomainOpened Process::open_domain(const protocol::OpenDomain& request) {
  const uint8_t credential = protection_domain().index_of(request.credential);
  auto fma = nic_->resources().lease_fma(pe, request.shares_fma);
  Lease dla = lease_dla(request.shares_fma);
  nic_->add_instance(credential, request.instance, pe);
  const DomainId id{++last_domain_};
  domains[id] = {id,
                 request.instance,
                 credential,
                 request.shares_fma,
                 request.kill_mode,
                 request.fork_mode,
                 std::move(fma),
                 std::move(dla)};
  return {id, credential};
}

void Process::close_domain(DomainId id, const SharedSite& site) {
  const CommunicationDomain& closing = domain(id);
  for (const RegionSlot slot : slots_of(id)) nic_->remove(slot, site);
  std::erase_if(queues, [=](const auto& owned) { return owned.second.domain == id; });
  nic_->remove_instance(closing.credential, closing.instance);
  domains.erase(id);
}

void Process::suspend_regions(DomainId id) const {
  for (const RegionSlot slot : slots_of(id)) {
    if (!std::exchange(nic_->region(slot)->suspended, true)) nic_->withdraw(slot);
  }
}

void Process::suspend_domain(DomainId id) {
  if (!domain(id).fma) refuse(Code::invalid_state, "the domain is checkpointed already");
  domain(id).fma.reset();
  domain(id).dla = {};
  suspend_regions(id);
  for (auto& [queue_id, owned] : queues) {
    if (owned.domain == id) owned.lease = {};
  }
}

void Process::resume_domain(DomainId id) {
  CommunicationDomain& resuming = domain(id);
  if (resuming.fma) refuse(Code::invalid_state, "the domain is not checkpointed");
  // All or nothing: a refusal gives back what was leased so far.
  auto fma = nic_->resources().lease_fma(pe, resuming.shares_fma);
  std::vector<std::pair<Lease*, Lease>> leases;
  leases.emplace_back(&resuming.dla, lease_dla(resuming.shares_fma));
  for (auto& [queue_id, owned] : queues) {
    if (owned.domain == id) leases.emplace_back(&owned.lease, lease(Resource::cq));
  }
  for (const RegionSlot slot : slots_of(id)) {
    Region& resumed = region(slot);
    leases.emplace_back(&resumed.descriptor, lease(Resource::mdd));
    leases.emplace_back(&resumed.bytes, lease(Resource::registered, resumed.attached_bytes()));
  }
  resuming.fma = std::move(fma);
  for (auto& [home, leased] : leases) *home = std::move(leased);
  for (const RegionSlot slot : slots_of(id)) {
    region(slot).suspended = false;
    nic_->publish(slot);
  }
}

protocol::QueueCreated Process::create_queue(const protocol::CreateQueue& request) {
  const DomainId owner = domain(request.domain).id;
  if (request.entries > queue_entries_max)
    refuse(Code::invalid_param, "a completion queue holds at most {} entries, not {}", queue_entries_max,
           request.entries);
  Lease leased = lease(Resource::cq);
  auto created =
      std::make_shared<CompletionQueue>(protection_domain().queues(), slot_of_token(token), request.entries);
  const QueuePlace place = created->place();
  queues[place.id] = {std::move(created), owner, std::move(leased), request.is_library};
  return {place.id, place.offset, place.capacity};
}

bool Process::note_private_areas(std::span<const MemoryArea> areas) const {
  if (!areas.empty()) unmap_watch.require_quiet();
  unmap_watch.watch(areas);
  space->note_private(areas);
  return std::any_of(areas.begin(), areas.end(), std::mem_fn(&MemoryArea::is_shared));
}

RegionSlot Process::register_region(const protocol::Register& request) {
  auto added = std::make_shared<Region>();
  added->owner = space;
  added->domain = request.domain;
  added->site = site(request.site);
  added->credential = domain(request.domain).credential;
  added->read_only = request.read_only;
  added->reserved = request.reserve_only;
  added->is_relaxed = request.is_relaxed;
  added->is_library = request.is_library;
  added->is_unpinned = request.is_unpinned;
  added->is_aliased = note_private_areas(request.private_areas);
  if (request.queue != QueueId{}) added->queue = queue(request.queue).queue;

  for (const protocol::Range& range : request.ranges) {
    require_range(range, added->length);
    const uint64_t offset = std::exchange(added->length, added->length + range.length);
    if (request.is_unpinned) {
      added->page_runs[offset] = {range.address, range.length};
    } else if (!request.reserve_only) {
      added->attach(offset, range);
    }
  }
  if (request.ranges.empty()) refuse(Code::invalid_param, "a region needs at least one range");
  if (request.ranges.size() == 1) added->base = request.ranges.front().address;

  added->descriptor = lease(Resource::mdd);
  added->bytes = lease(Resource::registered, added->attached_bytes());
  protection_domain().reap_retired();
  const RegionSlot slot = request.use_virtual
                              ? nic_->free_virtual_slot(added->credential, request.virtual_index)
                              : nic_->free_slot();
  nic_->add(slot, std::move(added));
  return slot;
}

void Process::update_region(const protocol::UpdateRegion& request) {
  Region& updated = region(request.slot);
  const uint64_t offset = request.range.address - updated.base;
  if (!updated.reserved)
    refuse(Code::invalid_param, "only a region made with GNI_MEM_RESERVE_REGION can be updated");
  if (!fits(offset, request.range.length, updated.length)) {
    refuse(Code::invalid_param, "{} bytes at {:#x} lie outside the {} bytes reserved at {:#x}",
           request.range.length, raw(request.range.address), updated.length, raw(updated.base));
  }
  if (updated.is_one_run()) return;
  updated.is_aliased |= note_private_areas(request.private_areas);
  const PageRuns before = updated.page_runs;
  const uint64_t bytes_before = updated.attached_bytes();
  updated.attach(offset, request.range);
  updated.bytes = {};
  try {
    updated.bytes = lease(Resource::registered, updated.attached_bytes());
  } catch (const protocol::Refusal&) {
    updated.page_runs = before;
    updated.bytes = lease(Resource::registered, bytes_before);
    throw;
  }
  nic_->publish(request.slot);
}

void Process::deregister(const protocol::Deregister& request) const {
  if (const Address base = region(request.slot).base;
      round_down(raw(base), nic_page_bytes) != raw(request.base) && request.base != Address{}) {
    refuse(Code::invalid_param,
           "the handle is for {:#x}, but its descriptor now serves {:#x}; was it deregistered already?",
           raw(request.base), raw(base));
  }
  nic_->remove(request.slot, site(request.site));
}

std::vector<protocol::Range> Process::unforked_pages() const {
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  std::vector<protocol::Range> ranges;
  for (const auto& [id, domain] : domains) {
    if (domain.fork_mode == protocol::ForkMode::full_copy) continue;
    const uint64_t copied = domain.fork_mode == protocol::ForkMode::part_copy ? page_bytes : 0;
    for (const RegionSlot slot : slots_of(id)) {
      const Region& pinned = region(slot);
      if (pinned.is_unpinned) continue;
      for (const auto& [offset, run] : pinned.page_runs) {
        const uint64_t start = round_down(raw(run.address), page_bytes) + (offset == 0 ? copied : 0);
        const uint64_t end = round_up(raw(run.address) + run.length, page_bytes) -
                             (offset + run.length == pinned.length ? copied : 0);
        if (start < end) ranges.push_back({Address{start}, end - start});
      }
    }
  }
  return ranges;
}

void Process::note_unmapped(protocol::Range range) {
  require_range(range, 0);
  space->note_unmapped(range);
  nic_->cut_regions(*space, [&](PageRuns& page_runs) { return cut_out(page_runs, range, true); });
  unmap_watch.record(range);
}

void Process::drop_segment(Address address) {
  const auto dropped = space->remove_segment(address);
  unmap_watch.record({address, dropped->length()});
  nic_->cut_regions(*space, [&](PageRuns& page_runs) { return cut_out(page_runs, *dropped); });
  // Peers may keep the segment mapped for a while, which should not keep its pages.
  discard_shared_memory(dropped->fd(), 0, dropped->length());
}

}  // namespace gnisim::daemon
