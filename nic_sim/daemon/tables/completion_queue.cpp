#include "nic_sim/daemon/tables/completion_queue.hpp"

#include <fcntl.h>

#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::daemon {
namespace {

// Giving pages back costs time for each process of the job, so a small queue's are kept for the next.
constexpr uint64_t kept_bytes_max = uint64_t{256} << 10;

}  // namespace

CompletionQueue::Queue(QueueTable& table, uint32_t owner, uint32_t entries) : table_(table), owner_(owner) {
  const uint32_t capacity = entries == 0 ? 0 : std::bit_ceil(entries);
  place_ = {table.allocate(capacity), QueueId{++table.last_id_}, capacity};
  table.queues_[place_.id] = this;
}

CompletionQueue::~Queue() {
  table_.queues_.erase(place_.id);
  if (const uint64_t bytes = EventQueue::bytes_for(place_.capacity); bytes > kept_bytes_max)
    discard_shared_memory(table_.fabric_file_, table_.fabric_.shape().arena_offset() + place_.offset, bytes);
  table_.free_offsets_.emplace(place_.capacity, place_.offset);
}

void CompletionQueue::push(uint64_t entry) const {
  if (entries().push(entry).fired_channel) fire_completion_channel();
}

void CompletionQueue::attach_completion_channel(UniqueFd pipe) {
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  channel_ = std::move(pipe);
}

void CompletionQueue::fire_completion_channel() const {
  // A write to a full pipe may fail, since that pipe is readable already.
  if (channel_) std::ignore = write(channel_.get(), &place_.id, sizeof place_.id);
}

const CompletionQueue* QueueTable::find(QueueId id) const {
  const auto found = queues_.find(id);
  return found == queues_.end() ? nullptr : found->second;
}

uint64_t QueueTable::allocate(uint32_t capacity) {
  if (const auto reused = free_offsets_.find(capacity); reused != free_offsets_.end()) {
    if (const uint64_t bytes = EventQueue::bytes_for(capacity); bytes <= kept_bytes_max)
      std::memset(static_cast<void*>(&fabric_.queue(reused->second)), 0, bytes);
    return free_offsets_.extract(reused).mapped();
  }
  const uint64_t bytes = round_up(EventQueue::bytes_for(capacity), cache_line);
  if (!fits(arena_used_, bytes, fabric_.shape().arena_bytes)) {
    refuse(Code::no_memory, "the job's {} MiB for completion queues are used up; ask for fewer entries",
           fabric_.shape().arena_bytes >> 20);
  }
  return std::exchange(arena_used_, arena_used_ + bytes);
}

}  // namespace gnisim::daemon
