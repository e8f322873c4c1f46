// The blocks of each PE's symmetric heap, and the transfers that miss them.
//
// Heap calls do not synchronise, so a transfer may reach a block that only its initiator has allocated so
// far. It is wrong only if it is so by the target's blocks and, where the target lags behind, by the
// initiator's.
#pragma once

#include <map>
#include <unordered_map>

#include "nic_sim/checker/access.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::checker {

class HeapBlocks {
 public:
  struct Block {
    bool is_live() const { return freed_by == 0; }

    Extent extent;
    // Its PE's changes of the heap count from 1.
    uint64_t allocated_by = 0;
    uint64_t freed_by = 0;
    SharedSite allocation;
    SharedSite release;
    Epoch released;
    // The block that has been freed to make room for it, if one began at the same address.
    std::shared_ptr<const Block> former;
  };

  explicit HeapBlocks(observe::Findings& findings) : findings_(findings) {}

  // Gives the parts that no peer has written ahead of time.
  std::vector<Extent> allocate(Space process, Extent block, const SharedSite& site);
  // Null if there is no such block.
  const Block* free(Space process, Address start, const SharedSite& site, Epoch epoch);
  // The block that the address lies in, or not far behind.
  const Block* find(Space process, Address address) const;
  uint64_t changes(Space process) const;

  void check_local(const Post& post, Extent extent);
  void check_remote(Post& post, Extent extent);
  void report_freed(const Post& post, Extent extent, Pe owner, const Block& block, const char* how);

 private:
  struct Heap {
    std::map<Address, Block> blocks;
    uint64_t changes = 0;
    // The ends, by their starts, of what peers have written to blocks that are yet to be allocated here.
    std::map<Address, Address> written_early;
  };

  void judge(const Post& post, Extent extent, Space process, Pe owner);

  observe::Findings& findings_;
  std::unordered_map<Space, Heap> heaps_;
};

// As in "the heap block of 64 bytes from main (halo.c:12)".
std::string name_of(const HeapBlocks::Block& block);

}  // namespace gnisim::checker
