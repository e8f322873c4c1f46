// The allocator of the symmetric heap: best fit, local and deterministic, so equal calls give equal
// addresses. Peers may write to a block before this PE has allocated it, so no record lies in the heap
// itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>

namespace gnisim::dmapp {

class Heap {
 public:
  // The heap has this much extra for alignment and gaps, so that one block can be as large as the user asked
  // the heap to be.
  static constexpr size_t overhead = size_t{64} << 10;

  Heap(void* start, size_t length);
  ~Heap();

  // Gives null if there is no room. `alignment` is a power of two.
  void* allocate(size_t bytes, size_t alignment = 1);
  // Gives null, and leaves the block intact, if there is no room or `block` is not a block.
  void* resize(void* block, size_t bytes);
  bool release(void* block);
  // Gives the block that holds the address, or null.
  void* find(const void* address);
  size_t free_bytes();

 private:
  void* allocate_locked(size_t bytes, size_t alignment);
  // Makes a block of `bytes` at `offset`, which lies in a hole that is large enough.
  void* occupy(size_t offset, size_t bytes);
  // Turns the block into a hole, joined with its neighbours.
  void vacate(size_t offset);
  void add_hole(size_t offset, size_t length);
  // Gives the hole's length, or 0 if none starts there.
  size_t take_hole(size_t offset);
  size_t offset_of(const void* block) const;

  char* start_;
  size_t length_;
  std::mutex mutex_;
  // This maps each block's offset to the size that the program asked for.
  std::map<size_t, size_t> blocks_;
  // The free space is kept twice: by offset to join neighbours, and by length to find the best fit.
  std::map<size_t, size_t> holes_;
  std::set<std::pair<size_t, size_t>> holes_by_length_;
  size_t in_core_dumps_ = 0;
};

}  // namespace gnisim::dmapp
