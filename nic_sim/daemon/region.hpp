// Registered memory. A region refers to the pages that were there when it was registered, as pinning would
// have it: what is unmapped later becomes a hole, and is never what the program maps there next.
#pragma once

#include "nic_sim/daemon/lease.hpp"
#include "nic_sim/daemon/segment.hpp"
#include "nic_sim/engine/route.hpp"
#include "nic_sim/model/call_stack.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::daemon {

// Bytes that lie together in their process, and are all private or all in one segment.
struct PageRun {
  Address address{};
  uint64_t length = 0;
  // Null for private memory.
  std::shared_ptr<Segment> segment;
  uint64_t segment_offset = 0;

  PageRun after(uint64_t bytes) const {
    return {address + bytes, length - bytes, segment, segment_offset + bytes};
  }
  // As the daemon reaches it now.
  engine::Run run() const;
};

// By offset in a region, or by address. There may be holes between them.
using PageRuns = std::map<uint64_t, PageRun>;

// Removes the private memory at these addresses, or with `also_mappable` any. False if there was none.
bool cut_out(PageRuns& page_runs, protocol::Range range, bool also_mappable);

struct Region {
  // Valid while the region is in its NIC's table.
  Process* owner = nullptr;
  DomainId domain{};
  uint8_t credential = 0;
  bool read_only = false;
  bool reserved = false;
  bool suspended = false;

  // Its runs have changed while posters may have been inside, so its row cannot be rewritten.
  bool daemon_only = false;
  // Some of its private memory is a shared mapping.
  bool is_aliased = false;
  // What its handle says: 0 for a region of several ranges, which is addressed by offset.
  Address base{};
  uint64_t length = 0;
  PageRuns page_runs;
  // Also those that it has lost, for posters that are still inside.
  std::vector<std::shared_ptr<Segment>> segments;
  std::shared_ptr<Queue> queue;
  // Of its registration, if the daemon wanted sites then.
  SharedSite site;
  Lease descriptor;
  Lease bytes;

  // Makes the owner's `range` appear at `offset`, where nothing does yet.
  void attach(uint64_t offset, protocol::Range range);
  bool is_one_run() const { return page_runs.size() == 1 && page_runs.begin()->second.length == length; }
  bool is_for_posters() const { return is_one_run() && !suspended && !daemon_only; }
  uint64_t attached_bytes() const;
  // Valid for one transaction.
  engine::Window window() const;

 private:
  mutable engine::Runs runs_;
};

}  // namespace gnisim::daemon
