// Registered memory. A region refers to the pages that were there when it was registered, as pinning would
// have it: what is unmapped later becomes a hole, and is never what the program maps there next.
#pragma once

#include <memory>
#include <vector>

#include "nic_sim/daemon/tables/address_space.hpp"
#include "nic_sim/daemon/tables/completion_queue.hpp"
#include "nic_sim/daemon/tables/resources.hpp"
#include "nic_sim/model/call_stack.hpp"

namespace gnisim::daemon {

struct Region {
  // Makes the owner's `range` appear at `offset`, where nothing does yet.
  void attach(uint64_t offset, protocol::Range range);
  bool is_one_run() const { return page_runs.size() == 1 && page_runs.begin()->second.length == length; }
  bool is_for_posters() const { return is_one_run() && !suspended && !daemon_only; }
  uint64_t attached_bytes() const;
  // The window is valid for one transaction.
  engine::Window window() const;

  std::shared_ptr<const AddressSpace> owner;
  DomainId domain{};
  uint8_t credential = 0;
  bool read_only = false;
  bool reserved = false;
  bool is_relaxed = false;
  // A runtime has registered it for its own use.
  bool is_library = false;
  // It is the owner's whole address space, with whatever is mapped there at the time. It has no pages of its
  // own.
  bool is_unpinned = false;
  bool suspended = false;
  // Its runs have changed while posters may have been inside, so its row cannot be rewritten.
  bool daemon_only = false;
  // Some of its private memory is a shared mapping.
  bool is_aliased = false;
  // What its handle says: 0 for a region of several ranges, which is addressed by offset.
  Address base{};
  uint64_t length = 0;
  PageRuns page_runs;
  // These include the segments that it has lost, since posters may still be inside those.
  std::vector<std::shared_ptr<Segment>> segments;
  std::shared_ptr<CompletionQueue> queue;
  // Where it was registered, if the daemon wanted sites then.
  SharedSite site;
  Lease descriptor;
  Lease bytes;

 private:
  mutable engine::Runs runs_;
};

}  // namespace gnisim::daemon
