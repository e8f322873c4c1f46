// The completion queues of a protection domain, which lie in its fabric's arena.
#pragma once

#include <map>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/state/event_queue.hpp"

namespace gnisim::daemon {

class QueueTable {
 public:
  // Regions that name a queue keep it alive after the program has destroyed it.
  class Queue {
   public:
    // `owner` is the slot of the process that takes its entries.
    Queue(QueueTable& table, uint32_t owner, uint32_t entries);
    Queue(const Queue&) = delete;
    ~Queue();

    const QueuePlace& place() const { return place_; }
    EventQueue entries() const { return {table_.fabric_, place_, owner_}; }
    void push(uint64_t entry) const;
    void attach_completion_channel(UniqueFd pipe);
    void fire_completion_channel() const;

   private:
    QueueTable& table_;
    uint32_t owner_;
    QueuePlace place_;
    UniqueFd channel_;
  };

  QueueTable(const Fabric& fabric, int fabric_file) : fabric_(fabric), fabric_file_(fabric_file) {}

  // Null if there is none.
  const Queue* find(QueueId id) const;

 private:
  uint64_t allocate(uint32_t capacity);

  const Fabric& fabric_;
  int fabric_file_;
  uint64_t arena_used_ = 0;
  // By capacity.
  std::multimap<uint32_t, uint64_t> free_offsets_;
  uint32_t last_id_ = 0;
  std::map<QueueId, const Queue*> queues_;
};

using CompletionQueue = QueueTable::Queue;

}  // namespace gnisim::daemon
