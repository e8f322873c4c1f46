// Learns what a process unmaps, and takes it out of the process's regions before the program can map anything
// new there. The kernel holds the program in its call until the event is read, and does not say beforehand
// which addresses it is about. So posters are first kept out of all of the process's private regions.
#pragma once

#include <deque>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::daemon {

struct Process;

class UnmapWatch {
 public:
  explicit UnmapWatch(Process& process) : process_(process) {}

  // Only the first counts.
  void adopt(UniqueFd events);
  void stop() { events_.reset(); }
  // Readable when there is an event; -1 if the process has sent none.
  int fd() const { return events_.get(); }
  void watch(std::span<const MemoryArea> areas) const;

  // False while a poster is still inside a region. Call it again soon.
  bool take_events();
  protocol::Unmappings since(uint64_t known_count) const;

 private:
  Process& process_;
  UniqueFd events_;
  std::optional<Clock::time_point> paused_at_;
  // The latest ones.
  std::deque<protocol::Range> unmapped_;
  uint64_t count_ = 0;
};

}  // namespace gnisim::daemon
