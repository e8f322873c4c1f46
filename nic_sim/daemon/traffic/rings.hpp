// Reads the descriptor rings of all attached processes, and hands what is well formed to their jobs'
// schedulers.
//
// A poster sets its bit in the fabric's `pending` words after it has filled its ring, and rings the doorbell
// if the daemon has said that it sleeps. So polling costs one word for 64 processes.
#pragma once

#include <functional>
#include <vector>

#include "nic_sim/daemon/traffic/scheduler.hpp"

namespace gnisim::daemon {

class Rings {
 public:
  // `on_damage` is called if the ring holds what no honest library writes.
  // With `on_doorbell`, polling calls that instead, and the ring is read only by drain().
  void add(Scheduler& scheduler, SendQueue& queue, std::function<void()> on_damage,
           std::function<void()> on_doorbell);
  // Takes what is left in the ring, and closes the process's send queue.
  void remove(const Process& process);

  // Does a bounded amount of work. False if there was none.
  bool poll();
  // Takes all that the process has posted so far.
  void drain(const Process& process);

  // Asks posters to ring the doorbell. False if work has come meanwhile.
  bool prepare_to_sleep() const;
  void wake_up() const;
  // Tells the processes, which spin only while a core is to spare.
  void publish_spare_cores(int32_t cores) const;

 private:
  struct Ring {
    // True if there is more to read.
    bool read(size_t most) const;
    bool take(const RingReader::Record& record) const;

    // Null in a slot without a process.
    Scheduler* scheduler = nullptr;
    SendQueue* queue = nullptr;
    std::function<void()> on_damage;
    std::function<void()> on_doorbell;
  };
  // The rings of one protection domain.
  struct Group {
    FabricHeader* header;
    std::vector<Ring> by_slot;
    size_t count = 0;
  };

  std::vector<Group>::iterator group_of(const Process& process);

  std::vector<Group> groups_;
};

}  // namespace gnisim::daemon
