#include "nic_sim/daemon/process.hpp"

#include <csignal>
#include <thread>

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::daemon {

namespace {

// `bytes_before` is the length of the ranges that it is added to.
void require_range(protocol::Range range, uint64_t bytes_before) {
  constexpr uint64_t address_space = uint64_t{1} << 57;
  if (range.length == 0 || !fits(raw(range.address), range.length, address_space) ||
      !fits(bytes_before, range.length, address_space))
    refuse(Code::invalid_param, "{} bytes at {:#x} are no range of memory", range.length, raw(range.address));
}

}  // namespace

Process::Process(std::shared_ptr<Job> its_job, Pe its_pe, pid_t its_pid, UniqueFd memory_file)
    : job(std::move(its_job)),
      nic(job->nic_of(its_pe)),
      pe(its_pe),
      pid(its_pid),
      mem_fd(std::move(memory_file)),
      page_fd(create_shared_memory("gnisim-page", sizeof(ProcessPage))),
      page_mapping(page_fd.get(), sizeof(ProcessPage)),
      ring(page()),
      token(partition().add_process(*this)) {
  page().guard.set();
}

void Process::wake() const { gnisim::ring(partition().fabric().process(slot_of_token(token)).bell); }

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

void Process::ask_to_admit(int32_t tracer) const {
  page().wanted_tracer = tracer;
  ::kill(pid, protocol::daemon_signal());
}

TraceAdmission::TraceAdmission(const Process& process)
    : process_(process), has_asked_(!may_trace(process.pid)) {
  if (!has_asked_) return;
  process.ask_to_admit(getpid());
  const auto deadline = Clock::now() + std::chrono::milliseconds(200);
  while (process.page().wanted_tracer != 0 && Clock::now() < deadline &&
         !process_status(process.pid).is_stopped())
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

TraceAdmission::~TraceAdmission() {
  if (has_asked_) process_.ask_to_admit(ProcessPage::usual_tracer);
}

void Process::kill() {
  is_killed = true;
  if (attached) ::kill(pid, SIGKILL);
}

void Process::detach() {
  mappable_.clear();
  segments_.clear();
  unmap_watch.stop();
  mem_fd.reset();
  partition().remove_process(token);
}

Domain& Process::domain(DomainId id) {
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
  Region* found = nic.region(slot);
  if (found == nullptr || found->owner != this) {
    refuse(Code::invalid_param, "this process has no region with descriptor {}; was it deregistered already?",
           raw(slot) % regions_per_block);
  }
  return *found;
}

std::vector<RegionSlot> Process::slots_of(DomainId id) const {
  std::vector<RegionSlot> slots;
  for (const auto& [slot, region] : nic.regions()) {
    if (region->owner == this && region->domain == id) slots.push_back(slot);
  }
  return slots;
}

protocol::DomainOpened Process::open_domain(const protocol::OpenDomain& request) {
  const uint8_t credential = job->credential_index(request.credential);
  auto fma = nic.lease_fma(pe, request.shares_fma);
  nic.add_instance(credential, request.instance, pe);
  const DomainId id{++last_domain_};
  domains[id] = {id, request.instance, credential, request.shares_fma, request.kill_mode, std::move(fma)};
  return {id, credential};
}

void Process::close_domain(DomainId id, const SharedSite& site) {
  const Domain& closing = domain(id);
  for (const RegionSlot slot : slots_of(id)) nic.remove(slot, site);
  std::erase_if(queues, [=](const auto& owned) { return owned.second.domain == id; });
  nic.remove_instance(closing.credential, closing.instance);
  domains.erase(id);
}

void Process::suspend_domain(DomainId id) {
  if (!domain(id).fma) refuse(Code::invalid_state, "the domain is checkpointed already");
  domain(id).fma.reset();
  for (const RegionSlot slot : slots_of(id)) {
    nic.region(slot)->suspended = true;
    nic.withdraw(slot);
  }
  for (auto& [queue_id, owned] : queues) {
    if (owned.domain == id) owned.lease = {};
  }
}

void Process::resume_domain(DomainId id) {
  Domain& resuming = domain(id);
  if (resuming.fma) refuse(Code::invalid_state, "the domain is not checkpointed");
  // All or nothing: a refusal gives back what was leased so far.
  auto fma = nic.lease_fma(pe, resuming.shares_fma);
  std::vector<std::pair<Lease*, Lease>> leases;
  for (auto& [queue_id, owned] : queues) {
    if (owned.domain == id) leases.emplace_back(&owned.lease, Lease(nic, pe, Resource::cq));
  }
  for (const RegionSlot slot : slots_of(id)) {
    Region& resumed = region(slot);
    leases.emplace_back(&resumed.descriptor, Lease(nic, pe, Resource::mdd));
    leases.emplace_back(&resumed.bytes, Lease(nic, pe, Resource::registered, resumed.attached_bytes()));
  }
  resuming.fma = std::move(fma);
  for (auto& [home, lease] : leases) *home = std::move(lease);
  for (const RegionSlot slot : slots_of(id)) {
    region(slot).suspended = false;
    nic.publish(slot);
  }
}

protocol::QueueCreated Process::create_queue(const protocol::CreateQueue& request) {
  const DomainId owner = domain(request.domain).id;
  if (request.entries > queue_entries_max)
    refuse(Code::invalid_param, "a completion queue holds at most {} entries, not {}", queue_entries_max,
           request.entries);
  Lease lease(nic, pe, Resource::cq);
  auto created = std::make_shared<Queue>(partition(), slot_of_token(token), request.entries);
  const QueuePlace place = created->place();
  queues[place.id] = {std::move(created), owner, std::move(lease), request.is_library};
  return {place.id, place.offset, place.capacity};
}

bool Process::note_private_areas(std::span<const MemoryArea> areas) {
  unmap_watch.watch(areas);
  // The program may have mapped something of its own over a segment.
  for (const MemoryArea& area : areas) cut_out(mappable_, {Address{area.start}, area.end - area.start}, true);
  return std::any_of(areas.begin(), areas.end(), std::mem_fn(&MemoryArea::is_shared));
}

RegionSlot Process::register_region(const protocol::Register& request) {
  auto added = std::make_shared<Region>();
  added->owner = this;
  added->domain = request.domain;
  added->site = site(request.site);
  added->credential = domain(request.domain).credential;
  added->read_only = request.read_only;
  added->reserved = request.reserve_only;
  added->is_aliased = note_private_areas(request.private_areas);
  if (request.queue != QueueId{}) added->queue = queue(request.queue).queue;

  for (const protocol::Range& range : request.ranges) {
    require_range(range, added->length);
    const uint64_t offset = std::exchange(added->length, added->length + range.length);
    if (!request.reserve_only) added->attach(offset, range);
  }
  if (request.ranges.empty()) refuse(Code::invalid_param, "a region needs at least one range");
  if (request.ranges.size() == 1) added->base = request.ranges.front().address;

  added->descriptor = Lease(nic, pe, Resource::mdd);
  added->bytes = Lease(nic, pe, Resource::registered, added->attached_bytes());
  partition().reap_retired();
  const RegionSlot slot =
      request.use_virtual ? nic.free_virtual_slot(added->credential, request.virtual_index) : nic.free_slot();
  nic.add(slot, std::move(added));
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
    updated.bytes = Lease(nic, pe, Resource::registered, updated.attached_bytes());
  } catch (const protocol::Refusal&) {
    updated.page_runs = before;
    updated.bytes = Lease(nic, pe, Resource::registered, bytes_before);
    throw;
  }
  nic.publish(request.slot);
}

void Process::deregister(const protocol::Deregister& request) const {
  if (const Address base = region(request.slot).base;
      round_down(raw(base), nic_page_bytes) != raw(request.base) && request.base != Address{}) {
    refuse(Code::invalid_param,
           "the handle is for {:#x}, but its descriptor now serves {:#x}; was it deregistered already?",
           raw(request.base), raw(base));
  }
  nic.remove(request.slot, site(request.site));
}

void Process::share_segment(std::span<const protocol::Range> ranges, UniqueFd memory) {
  uint64_t length = 0;
  for (const protocol::Range& range : ranges) {
    require_range(range, length);
    length += range.length;
  }
  const auto segment = std::make_shared<Segment>(partition(), std::move(memory), length);
  segments_[ranges.front().address] = segment;
  uint64_t offset = 0;
  for (const protocol::Range& range : ranges) {
    cut_out(mappable_, range, true);
    mappable_[raw(range.address)] = {range.address, range.length, segment,
                                     std::exchange(offset, offset + range.length)};
  }
}

void Process::drop_segment(Address address) {
  const auto dropped = segments_.extract(address);
  if (!dropped) refuse(Code::invalid_param, "no mappable memory starts at {:#x}", raw(address));
  const auto cut = [&](PageRuns& page_runs) {
    return std::erase_if(page_runs,
                         [&](const auto& placed) { return placed.second.segment == dropped.mapped(); }) != 0;
  };
  cut(mappable_);
  nic.cut_regions(*this, cut);
  // Peers may keep it mapped for a while, which should not keep its pages.
  discard_shared_memory(dropped.mapped()->fd(), 0, dropped.mapped()->length());
}

PageRun Process::pages_at(Address address) const {
  const auto next = mappable_.upper_bound(raw(address));
  if (next != mappable_.begin()) {
    const PageRun& pages = std::prev(next)->second;
    if (address - pages.address < pages.length) return pages.after(address - pages.address);
  }
  return {address, next == mappable_.end() ? unlimited : next->first - raw(address)};
}

}  // namespace gnisim::daemon
