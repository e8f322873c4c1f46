#include "nic_sim/daemon/partition.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>

#include "nic_sim/daemon/process.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/host/remote_fence.hpp"

namespace gnisim::daemon {
namespace {

FabricShape shape_for(uint32_t nodes, uint32_t pes) {
  constexpr uint64_t arena_per_pe = uint64_t{16} << 20;
  constexpr uint64_t arena_base = uint64_t{256} << 20;
  // A PE's children may attach too.
  return {nodes, std::min(processes_max, 256 + 4 * pes), arena_base + pes * arena_per_pe};
}

}  // namespace

uint32_t IndexPool::take(const char* what) {
  if (!returned_.empty()) return returned_.extract(returned_.begin()).value();
  if (fresh_ == limit_) refuse(Code::no_resource, "all {} {} are in use", limit_, what);
  return fresh_++;
}

Queue::Queue(Partition& partition, uint32_t owner, uint32_t entries) : partition_(partition), owner_(owner) {
  const uint32_t capacity = entries == 0 ? 0 : std::bit_ceil(entries);
  place_ = {partition.allocate(capacity), QueueId{++partition.last_queue_}, capacity};
  partition.queues_[place_.id] = this;
}

Queue::~Queue() {
  partition_.queues_.erase(place_.id);
  partition_.release(place_.offset, place_.capacity);
}

void Queue::push(uint64_t entry) const {
  if (EventQueue(partition_.fabric(), place_, owner_).push(entry).fired_channel) fire_channel();
}

void Queue::fire_channel() const {
  // A full pipe is readable already.
  if (channel_) std::ignore = write(channel_.get(), &place_.id, sizeof place_.id);
}

void Queue::attach_channel(UniqueFd pipe) {
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  channel_ = std::move(pipe);
}

Partition::Partition(Chip chip, uint32_t nodes, uint32_t pes)
    : chip_(chip),
      makes_remote_fences_(make_remote_fence()),
      memory_(create_shared_memory("gnisim-fabric", shape_for(nodes, pes).bytes())),
      mapping_(fd(), shape_for(nodes, pes).bytes()),
      fabric_(mapping_.data(), shape_for(nodes, pes)),
      nodes_(nodes),
      process_slots_(fabric_.shape().processes),
      daemon_slot_(process_slots_.take("process slots")) {
  fabric_.process(daemon_slot_).token = locker().token;
  fabric_.header().guard.set();
}

Partition::~Partition() = default;

uint32_t Partition::add_node(NicAddress address) {
  const uint32_t index = nodes_.take("nodes of this protection domain");
  fabric_.header().node_numbers.at(raw(address)) = static_cast<uint16_t>(index + 1);
  // The address may have been a node's that is still leaving.
  fabric_.header().withdrawals.fetch_add(1);
  return index;
}

void Partition::remove_node(NicAddress address, uint32_t index) {
  // A new job may have the address already.
  auto number = static_cast<uint16_t>(index + 1);
  fabric_.header().node_numbers.at(raw(address)).compare_exchange_strong(number, 0);
  nodes_.give_back(index);
}

uint32_t Partition::add_process(Process& process) {
  const uint32_t slot = process_slots_.take("process slots of this job");
  processes_.resize(process_slots_.high_water());
  processes_[slot] = &process;
  const uint32_t token = make_token(slot, ++tenants_);
  fabric_.process(slot).token = token;
  return token;
}

void Partition::remove_process(uint32_t token) {
  const uint32_t slot = slot_of_token(token);
  fabric_.process(slot).token = 0;
  processes_[slot] = nullptr;
  process_slots_.give_back(slot);
  reap_retired();
}

Process* Partition::process_with(uint32_t token) const {
  Process* process = process_at(slot_of_token(token));
  return process != nullptr && process->token == token ? process : nullptr;
}

const Queue* Partition::find_queue(QueueId id) const {
  const auto found = queues_.find(id);
  return found == queues_.end() ? nullptr : found->second;
}

const Segment* Partition::find_segment(uint32_t serial) const {
  const auto found = segments_.find(serial);
  return found == segments_.end() ? nullptr : found->second;
}

void Partition::withdraw(uint32_t node, RegionSlot slot) const {
  fabric_.region(node, slot).state.store(0);
  fabric_.header().withdrawals.fetch_add(1);
}

void Partition::retire(std::shared_ptr<Region> region, uint32_t node, RegionSlot slot, uint32_t owner_token) {
  retired_.emplace(Hazard::name(node, slot), Retired{std::move(region), owner_token});
  needs_remote_fence_ = makes_remote_fences_;
}

bool Partition::fence_posters() const { return !makes_remote_fences_ || make_remote_fence(); }

void Partition::reap_retired() {
  // Without the fence, the regions wait for the next call.
  if (retired_.empty() || (needs_remote_fence_ && !fence_posters())) return;
  needs_remote_fence_ = false;
  const std::set<uint32_t> in_use = regions_in_use();
  std::erase_if(retired_, [&](const auto& retired) { return !in_use.contains(retired.first); });
}

std::set<uint32_t> Partition::regions_in_use() const {
  std::set<uint32_t> in_use;
  for (const Process* process : processes_) {
    if (process == nullptr) continue;
    const ProcessPage& page = process->page();
    for (size_t index = 0; index < std::min<size_t>(page.hazards_used.load(), hazard_slots); ++index) {
      const uint64_t names = page.hazards[index].regions.load();
      if (names != 0) in_use.insert({static_cast<uint32_t>(names), static_cast<uint32_t>(names >> 32)});
    }
  }
  return in_use;
}

bool Partition::has_retiring(uint32_t owner_token) const {
  return std::any_of(retired_.begin(), retired_.end(),
                     [=](const auto& retired) { return retired.second.owner_token == owner_token; });
}

uint64_t Partition::allocate(uint32_t capacity) {
  if (const auto reused = free_queues_.find(capacity); reused != free_queues_.end())
    return free_queues_.extract(reused).mapped();
  const uint64_t bytes = round_up(EventQueue::bytes_for(capacity), cache_line);
  if (!fits(arena_used_, bytes, fabric_.shape().arena_bytes)) {
    refuse(Code::no_memory, "the job's {} MiB for completion queues are used up; ask for fewer entries",
           fabric_.shape().arena_bytes >> 20);
  }
  return std::exchange(arena_used_, arena_used_ + bytes);
}

void Partition::release(uint64_t offset, uint32_t capacity) {
  discard_shared_memory(fd(), fabric_.shape().arena_offset() + offset, EventQueue::bytes_for(capacity));
  free_queues_.emplace(capacity, offset);
}

}  // namespace gnisim::daemon
