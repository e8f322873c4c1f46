// Learns what a process unmaps, and takes it out of the process's regions before the program can map anything
// new there.
//
// The kernel holds the program in its call until the event is read, and does not say beforehand which
// addresses it is about. So posters are first kept out of all of the process's private regions. Another
// thread may meanwhile have been given the same addresses, so nothing is registered while an unmapping is
// under way.
#pragma once

#include <deque>
#include <optional>
#include <span>

#include "nic_sim/daemon/tables/nic.hpp"
#include "nic_sim/daemon/time/model_time.hpp"

namespace gnisim::daemon {

class UnmapWatch {
 public:
  UnmapWatch(Nic& nic, const AddressSpace& space, ProcessPage& page)
      : nic_(nic), space_(space), page_(page) {}

  // Only the first call counts.
  void adopt(UniqueFd events);
  void stop() { events_.reset(); }
  // Readable when there is an event; -1 if the process has sent none.
  int fd() const { return events_.get(); }

  void watch(std::span<const MemoryArea> areas) const;
  // Refuses with Code::not_done while an unmapping has yet to be taken, so that the caller asks again.
  void require_quiet() const;
  // False while a poster is still inside a region. Call it again soon.
  bool take_event(ModelTime now);
  // Takes an UnmapReport, if there is one. The process registers nothing until then.
  void take_report();
  // For caches of registrations, which ask what has been unmapped.
  void record(protocol::Range range);
  protocol::Unmappings since(uint64_t known_count) const;

 private:
  Nic& nic_;
  const AddressSpace& space_;
  ProcessPage& page_;
  UniqueFd events_;
  std::optional<ModelTime> paused_at_;
  // Only the latest are kept.
  std::deque<protocol::Range> unmapped_;
  uint64_t count_ = 0;
};

}  // namespace gnisim::daemon
