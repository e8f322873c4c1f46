// The memory of one process, as the daemon reaches it: mappable parts through their segments, and the rest by
// system calls.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "nic_sim/daemon/tables/segment.hpp"
#include "nic_sim/engine/route.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::daemon {

// Bytes that lie together in their process, and are all private or all in one segment.
struct PageRun {
  PageRun after(uint64_t bytes) const {
    return {address + bytes, length - bytes, segment, segment_offset + bytes};
  }
  // How the daemon can reach these bytes at this moment.
  engine::Run run() const;

  Address address{};
  uint64_t length = 0;
  // Null for private memory.
  std::shared_ptr<Segment> segment;
  uint64_t segment_offset = 0;
};
// By offset in a region, or by address. There may be holes between them.
using PageRuns = std::map<uint64_t, PageRun>;

// Removes the private memory at these addresses, or with `also_mappable` any. False if there was none.
bool cut_out(PageRuns& page_runs, protocol::Range range, bool also_mappable);
// Removes all that lies in the segment. False if there was none.
bool cut_out(PageRuns& page_runs, const Segment& segment);
// Refuses what cannot be memory. `bytes_before` is the length of the ranges that it is added to.
void require_range(protocol::Range range, uint64_t bytes_before);

class AddressSpace {
 public:
  // `memory_file` is the process's /proc/self/mem, which serves where the system keeps the daemon out.
  AddressSpace(Pe its_pe, pid_t its_pid, uint32_t its_token, uint32_t node, UniqueFd memory_file)
      : pe(its_pe), pid(its_pid), token(its_token), node_(node), memory_file_(std::move(memory_file)) {}

  int memory_file() const { return memory_file_.get(); }
  ProcessMemory memory() const { return {pid, memory_file()}; }
  LockScope lock_scope() const { return {node_, static_cast<uint16_t>(slot_of_token(token))}; }
  // From `address` up to the next change between mappable and private memory.
  PageRun pages_at(Address address) const;

  void add_segment(SegmentTable& table, const protocol::ShareSegment& request, UniqueFd memory);
  void note_unmapped(protocol::Range range) { cut_out(mappable_, range, true); }
  // Refuses an address at which no segment starts.
  std::shared_ptr<Segment> remove_segment(Address address);
  // The program may have mapped private memory over a part of a segment.
  void note_private(std::span<const MemoryArea> areas);
  // The process has gone.
  void release();

  const Pe pe;
  const pid_t pid;
  const uint32_t token;

 private:
  uint32_t node_;
  UniqueFd memory_file_;
  // By the address of the first range of each. An adopted one lasts only as long as it lies somewhere.
  std::map<Address, std::shared_ptr<Segment>> segments_;
  // Where the segments lie, by address.
  PageRuns mappable_;
};

}  // namespace gnisim::daemon
