// The allocator of the symmetric heap. It is local and deterministic, so equal calls give equal addresses.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace gnisim::dmapp {

class Heap {
 public:
  // Room for the allocator's own records, so that one block can be as large as the user asked the heap to be.
  static constexpr size_t overhead = size_t{64} << 10;

  Heap(void* start, size_t length);
  ~Heap();

  // Null if there is no room; the user is told.
  void* allocate(size_t bytes);
  // Null if there is no room, or `block` is not a block; it is then intact.
  void* resize(void* block, size_t bytes);
  bool release(void* block);

 private:
  struct Allocator;

  void* allocate_locked(size_t bytes);

  std::mutex mutex_;
  std::unique_ptr<Allocator> allocator_;
  // Sizes by address. Kept apart, so that a wrong pointer is recognised.
  std::map<void*, size_t> blocks_;
};

}  // namespace gnisim::dmapp
