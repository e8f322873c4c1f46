#include "heap.hpp"

#include <gnisim.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "errors.hpp"

namespace gnisim::dmapp {
namespace {

constexpr size_t block_alignment = 16;
// Large blocks start on a cache line, which makes copies faster.
constexpr size_t line_bytes = 64;
constexpr size_t large_block_bytes = 1024;

constexpr size_t aligned(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

// A block has a gap behind it, where malloc would have the next block's header.
constexpr size_t room_of(size_t bytes) { return aligned(bytes + sizeof(size_t), block_alignment); }

}  // namespace

Heap::Heap(void* start, size_t length) : start_(static_cast<char*>(start)), length_(length) {
  add_hole(0, length);
}

Heap::~Heap() { gnisim_heap_ended(start_, in_core_dumps_); }

size_t Heap::offset_of(const void* block) const {
  return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(start_);
}

void Heap::add_hole(size_t offset, size_t length) {
  if (length == 0) return;
  holes_[offset] = length;
  holes_by_length_.emplace(length, offset);
}

size_t Heap::take_hole(size_t offset) {
  const auto hole = holes_.extract(offset);
  if (!hole) return 0;
  holes_by_length_.erase({hole.mapped(), offset});
  return hole.mapped();
}

void* Heap::occupy(size_t offset, size_t bytes) {
  const size_t hole_start = std::prev(holes_.upper_bound(offset))->first;
  const size_t hole_end = hole_start + take_hole(hole_start);
  const size_t end = offset + room_of(bytes);
  add_hole(hole_start, offset - hole_start);
  add_hole(end, hole_end - end);
  blocks_[offset] = bytes;
  // Only the part in use goes into a core dump, which would touch every page of the rest.
  if (end > in_core_dumps_) {
    in_core_dumps_ = std::min(end + (size_t{1} << 20), length_);
    madvise(start_, in_core_dumps_, MADV_DODUMP);
  }
  return start_ + offset;
}

void Heap::vacate(size_t offset) {
  size_t end = offset + room_of(blocks_.extract(offset).mapped());
  end += take_hole(end);
  if (const auto next = holes_.lower_bound(offset); next != holes_.begin()) {
    const auto [before, length] = *std::prev(next);
    if (before + length == offset) offset -= take_hole(before);
  }
  add_hole(offset, end - offset);
}

void* Heap::allocate_locked(size_t bytes, size_t alignment) {
  alignment = std::max(alignment, bytes >= large_block_bytes ? line_bytes : block_alignment);
  const size_t room = room_of(std::min(bytes, length_));
  const auto base = reinterpret_cast<uintptr_t>(start_);
  for (auto hole = holes_by_length_.lower_bound({room, 0}); hole != holes_by_length_.end(); ++hole) {
    const auto [length, offset] = *hole;
    const size_t start = aligned(base + offset, alignment) - base;
    if (start + room <= offset + length) return occupy(start, bytes);
  }
  return nullptr;
}

void* Heap::find(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto next = blocks_.upper_bound(offset_of(address));
  if (next == blocks_.begin()) return nullptr;
  const auto [offset, bytes] = *std::prev(next);
  return offset_of(address) - offset < std::max<size_t>(bytes, 1) ? start_ + offset : nullptr;
}

size_t Heap::free_bytes() {
  const std::lock_guard lock(mutex_);
  size_t sum = 0;
  for (const auto& [offset, length] : holes_) sum += length;
  return sum;
}

void* Heap::allocate(size_t bytes, size_t alignment) {
  const std::lock_guard lock(mutex_);
  void* block = allocate_locked(bytes, alignment);
  if (block != nullptr) gnisim_heap_changed(nullptr, 0, block, bytes);
  return block;
}

void* Heap::resize(void* block, size_t bytes) {
  const std::lock_guard lock(mutex_);
  const size_t offset = offset_of(block);
  const auto known = blocks_.find(offset);
  if (known == blocks_.end()) {
    reject("dmapp_sheap_realloc", DMAPP_RC_INVALID_PARAM,
           "%p is not a block of the symmetric heap, or has been freed", block);
    return nullptr;
  }
  const size_t old_bytes = known->second;
  const auto behind = holes_.find(offset + room_of(old_bytes));
  // The block stays in place if it can, so that it may grow past half of the heap.
  if (room_of(std::min(bytes, length_)) <=
      room_of(old_bytes) + (behind != holes_.end() ? behind->second : 0)) {
    vacate(offset);
    gnisim_heap_changed(block, old_bytes, block, bytes);
    return occupy(offset, bytes);
  }
  void* moved = allocate_locked(bytes, 1);
  if (moved == nullptr) return nullptr;
  gnisim_heap_changed(nullptr, 0, moved, bytes);
  std::memcpy(moved, block, old_bytes);
  gnisim_heap_changed(block, old_bytes, nullptr, 0);
  vacate(offset);
  return moved;
}

bool Heap::release(void* block) {
  const std::lock_guard lock(mutex_);
  if (!blocks_.contains(offset_of(block))) return false;
  gnisim_heap_changed(block, blocks_.at(offset_of(block)), nullptr, 0);
  vacate(offset_of(block));
  return true;
}

}  // namespace gnisim::dmapp
