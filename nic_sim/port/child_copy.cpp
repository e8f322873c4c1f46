#include "nic_sim/port/child_copy.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>

#include "nic_sim/host/memory_tools.hpp"

namespace gnisim::port {
namespace {

// MADV_POPULATE_WRITE, which older headers lack.
constexpr int populate_for_writing = 23;
constexpr int empty_memory = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// What one page of a page table covers.
uint64_t huge_page_bytes() {
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  return page_bytes / sizeof(uint64_t) * page_bytes;
}

}  // namespace

__attribute__((no_sanitize("address", "thread"))) bool is_all_zero(const std::byte* start, uint64_t bytes) {
  const auto* words = reinterpret_cast<const uint64_t*>(start);
  for (uint64_t index = 0; index < bytes / sizeof *words; index += 4) {
    if ((words[index] | words[index + 1] | words[index + 2] | words[index + 3]) != 0) return false;
  }
  return true;
}

bool ChildCopy::reserve(protocol::Range range) {
  range_ = range;
  filled_count_ = 0;
  const long room = syscall(SYS_mmap, nullptr, range.length + huge_page_bytes(), PROT_READ | PROT_WRITE,
                            empty_memory, -1, 0L);
  if (room == -1) return false;
  room_ = room;
  // Aligned like the original, so that huge pages move whole.
  copy_ = room_ + (raw(range.address) - room_) % huge_page_bytes();
  // One touched word must not cost a huge page.
  syscall(SYS_madvise, copy_, range.length, MADV_NOHUGEPAGE);
  // Only Valgrind takes time to move what is empty, and one mapping is better than many.
  if (!memory_tools::is_under_valgrind()) note_filled(raw(range.address), raw(range.address) + range.length);
  return true;
}

void ChildCopy::note_filled(uint64_t start, uint64_t end) {
  constexpr uint64_t gap_min = uint64_t{1} << 20;
  if (filled_count_ == 0 ||
      (filled_count_ < filled_.size() && start >= filled_[filled_count_ - 1].end + gap_min))
    filled_[filled_count_++] = {start, end};
  filled_[filled_count_ - 1].end = std::max(filled_[filled_count_ - 1].end, end);
}

// Faults cost more than the copying does, and so do the page tables in the fork itself. Huge pages save both.
// The advice is for the whole copy, because a mapping that is split cannot be moved.
void ChildCopy::populate(uint64_t start, uint64_t end) const {
  const uint64_t first = round_up(start, huge_page_bytes());
  if (const uint64_t last = round_down(end, huge_page_bytes()); first < last) {
    syscall(SYS_madvise, copy_, range_.length, MADV_HUGEPAGE);
    syscall(SYS_madvise, copy_of(first), last - first, populate_for_writing);
    syscall(SYS_madvise, copy_, range_.length, MADV_NOHUGEPAGE);
  }
  syscall(SYS_madvise, copy_of(start), end - start, populate_for_writing);
}

void ChildCopy::fill_from_file(int file, uint64_t offset) {
  const auto limit = static_cast<off_t>(offset + range_.length);
  const auto original = [&](off_t position) { return raw(range_.address) + (position - offset); };
  for (auto at = static_cast<off_t>(offset); (at = lseek(file, at, SEEK_DATA)) >= 0 && at < limit;) {
    const off_t end = std::min(lseek(file, at, SEEK_HOLE), limit);
    if (end < 0) return;
    note_filled(original(at), original(end));
    populate(original(at), original(end));
    while (at < end) {
      const long count = syscall(SYS_pread64, file, copy_of(original(at)), end - at, at);
      if (count <= 0) return;
      at += count;
    }
  }
}

__attribute__((no_sanitize("address", "thread"))) void ChildCopy::fill_from_memory(const MemoryArea& area,
                                                                                   bool is_heap) {
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  std::array<unsigned char, 4096> residence;
  residence.fill(1);
  for (uint64_t at = area.start; at < area.end; at += page_bytes) {
    std::byte* page = pointer_to(Address{at});
    const size_t index = (at - area.start) / page_bytes % residence.size();
    if (is_heap && index == 0)
      mincore(page, std::min(residence.size() * page_bytes, area.end - at), residence.data());
    if ((residence[index] & 1) == 0 || is_all_zero(page, page_bytes)) continue;
    note_filled(at, at + page_bytes);
    auto* to = reinterpret_cast<volatile uint64_t*>(copy_of(at));
    for (uint64_t word = 0; word < page_bytes / sizeof word; ++word)
      to[word] = reinterpret_cast<const uint64_t*>(page)[word];
  }
}

bool ChildCopy::put_in_place(const MemoryArea& area) const {
  if (room_ == 0) return false;
  uint64_t done = area.start;
  const auto empty_until = [&](uint64_t end) {
    return done == end ||
           syscall(SYS_mmap, done, end - done, area.protection, empty_memory | MAP_FIXED, -1, 0L) != -1;
  };
  for (size_t index = 0; index < filled_count_; ++index) {
    const uint64_t start = std::max(filled_[index].start, area.start);
    const uint64_t end = std::min(filled_[index].end, area.end);
    if (start >= end) continue;
    if (!empty_until(start) || syscall(SYS_mremap, copy_of(start), end - start, end - start,
                                       MREMAP_MAYMOVE | MREMAP_FIXED, start) == -1)
      return false;
    syscall(SYS_mprotect, start, end - start, area.protection);
    done = end;
  }
  return empty_until(area.end);
}

void ChildCopy::drop() {
  if (room_ != 0) syscall(SYS_munmap, std::exchange(room_, 0), range_.length + huge_page_bytes());
}

}  // namespace gnisim::port
