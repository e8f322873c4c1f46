#include "nic_sim/port/mappable_memory.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/port.hpp"

extern "C" {

[[gnu::weak]] pid_t __real__Fork();

// The C library holds its locks around this call, so nothing here may allocate.
pid_t __wrap__Fork() {
  auto& memory = gnisim::port::MappableMemory::of_process();
  memory.copy_for_child();
  const pid_t child = __real__Fork();
  const int error = errno;
  child == 0 ? memory.take_copies() : memory.drop_copies();
  errno = error;
  return child;
}
}

namespace gnisim::port {
namespace {

// For a file whose descriptor the program has closed. A heap is too large to read, so there only pages that
// are in memory count.
__attribute__((no_sanitize("address", "thread"))) void copy_through_mapping(const MemoryArea& area,
                                                                            std::byte* to, bool is_heap) {
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  std::array<unsigned char, 4096> residence;
  residence.fill(1);
  for (uint64_t done = 0; done < area.end - area.start; done += page_bytes) {
    std::byte* page = pointer_to(Address{area.start + done});
    const size_t index = done / page_bytes % residence.size();
    if (is_heap && index == 0)
      mincore(page, std::min(residence.size() * page_bytes, area.end - area.start - done), residence.data());
    if ((residence[index] & 1) == 0 || is_all_zero(page, page_bytes)) continue;
    for (uint64_t word = 0; word < page_bytes / sizeof word; ++word)
      reinterpret_cast<volatile uint64_t*>(to + done)[word] = reinterpret_cast<const uint64_t*>(page)[word];
  }
}

}  // namespace

bool is_fork_wrapped() { return __real__Fork != nullptr; }

__attribute__((no_sanitize("address", "thread"))) bool is_all_zero(const std::byte* start, uint64_t bytes) {
  const auto* words = reinterpret_cast<const uint64_t*>(start);
  for (uint64_t index = 0; index < bytes / sizeof *words; index += 4) {
    if ((words[index] | words[index + 1] | words[index + 2] | words[index + 3]) != 0) return false;
  }
  return true;
}

MappableMemory& MappableMemory::of_process() {
  static auto* memory = new MappableMemory;
  return *memory;
}

// As early as can be: the handlers that are registered first run last before a fork, and first after it.
MappableMemory::MappableMemory() {
  pthread_atfork(
      [] {
        of_process().mutex_.lock();
        of_process().no_signals_.emplace();
        if (!is_fork_wrapped()) of_process().copy_for_child();
      },
      [] {
        if (!is_fork_wrapped()) of_process().drop_copies();
        of_process().no_signals_.reset();
        of_process().mutex_.unlock();
      },
      [] {
        if (!is_fork_wrapped()) of_process().take_copies();
        of_process().no_signals_.reset();
        of_process().mutex_.unlock();
      });
}

void* MappableMemory::map(Port& port, void* at, uint64_t bytes) {
  const StandardFdPlugs plugs;
  Piece piece{KeptFd(create_shared_memory("gnisim-memory", bytes))};
  piece.inode = piece.file.inode();
  piece.mapping = Mapping(piece.file.get(), bytes, at);
  piece.ranges = {{address_of(piece.mapping.data()), bytes}};
  try {
    port.ask(protocol::ShareSegment{piece.ranges}, piece.file.get());
  } catch (const protocol::Refusal& refusal) {
    // The caller would take it for a shortage of its own.
    if (!explaining()) say("%s", refusal.what());
    throw;
  }
  piece.shared_with = &port;
  piece.is_offered = true;
  const std::lock_guard lock(mutex_);
  return pieces_.emplace_back(std::move(piece)).mapping.data();
}

bool MappableMemory::unmap(void* start) {
  const std::lock_guard lock(mutex_);
  // The newest, in case the program has unmapped an earlier one there by itself.
  const auto found = std::find_if(pieces_.rbegin(), pieces_.rend(), [=](const Piece& piece) {
    return start != nullptr && piece.mapping.data() == start;
  });
  if (found == pieces_.rend()) return false;
  if (found->shared_with != nullptr) found->shared_with->ask(protocol::DropSegment{address_of(start)});
  pieces_.erase(std::next(found).base());
  return true;
}

void MappableMemory::add_static_data(KeptFd file, std::vector<protocol::Range> ranges) {
  const uint64_t inode = file.inode();
  const std::lock_guard lock(mutex_);
  pieces_.push_back({std::move(file), inode, std::move(ranges)});
}

bool MappableMemory::offer(Port& port, const MemoryArea& area) {
  if (!area.is_shared) return false;
  const std::lock_guard lock(mutex_);
  const auto piece = std::find_if(pieces_.begin(), pieces_.end(), [&](const Piece& known) {
    return known.inode == area.inode &&
           std::any_of(known.ranges.begin(), known.ranges.end(),
                       [&](const auto& range) { return Address{area.start} - range.address < range.length; });
  });
  if (piece == pieces_.end()) return false;
  if (!std::exchange(piece->is_offered, true) && piece->file.get() >= 0) try {
      port.ask(protocol::ShareSegment{piece->ranges}, piece->file.get());
      piece->shared_with = &port;
    } catch (const protocol::Refusal&) {
      // The daemon is short of something, and reaches it as private memory.
    }
  return piece->shared_with == &port;
}

uint64_t MappableMemory::Piece::bytes() const {
  uint64_t sum = 0;
  for (const protocol::Range& range : ranges) sum += range.length;
  return sum;
}

template <class Visit>
void MappableMemory::Piece::for_each_area(Visit visit) const {
  uint64_t offset = 0;
  for (const protocol::Range& range : ranges) {
    const uint64_t start = raw(range.address);
    AreaReader areas(start, range.length);
    // Without /proc, or with no descriptor to spare, take it to be as it was made.
    if (!areas.is_readable())
      visit(MemoryArea{start, start + range.length, inode, PROT_READ | PROT_WRITE, true}, offset);
    while (const auto area = areas.next()) {
      if (area->inode == inode && area->is_shared && area->start >= start &&
          area->end <= start + range.length)
        visit(*area, offset + (area->start - start));
    }
    offset += range.length;
  }
}

void MappableMemory::Piece::fill_copy() const {
  const int fd = file.get();
  if (fd < 0) {
    return for_each_area([this](const MemoryArea& area, uint64_t offset) {
      if ((area.protection & PROT_READ) != 0)
        copy_through_mapping(area, copy + offset, mapping.data() != nullptr);
    });
  }
  for (off_t start = 0; (start = lseek(fd, start, SEEK_DATA)) >= 0;) {
    for (const off_t end = lseek(fd, start, SEEK_HOLE); start < end;) {
      const long count = syscall(SYS_pread64, fd, copy + start, end - start, start);
      if (count <= 0) return;
      start += count;
    }
  }
}

// The system calls are made directly, because sanitizers would forget what they know of these addresses.
void MappableMemory::copy_for_child() {
  memory_tools::pause_reports();
  for (Piece& piece : pieces_) {
    if (piece.inode == 0) continue;
    const long copy = syscall(SYS_mmap, nullptr, piece.bytes(), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    piece.copy = copy != -1 ? reinterpret_cast<std::byte*>(copy) : nullptr;
    if (piece.copy == nullptr) continue;
    // One touched word must not cost a huge page.
    madvise(piece.copy, piece.bytes(), MADV_NOHUGEPAGE);
    piece.fill_copy();
  }
  memory_tools::resume_reports();
}

void MappableMemory::take_copies() {
  for (Piece& piece : pieces_) {
    if (piece.inode == 0) continue;
    piece.for_each_area([&](const MemoryArea& area, uint64_t offset) {
      const uint64_t length = area.end - area.start;
      if (piece.copy != nullptr && syscall(SYS_mremap, piece.copy + offset, length, length,
                                           MREMAP_MAYMOVE | MREMAP_FIXED, area.start) != -1) {
        mprotect(pointer_to(Address{area.start}), length, area.protection);
      } else if (syscall(SYS_mmap, area.start, length, area.protection,
                         MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, piece.file.get(), offset) == -1) {
        // That would have kept at least the child's own writes apart.
        say("there is no room for the copy of a forked child's memory; raise ulimit -v");
        _exit(own_error_status);
      }
    });
    piece.file.reset();
    piece.inode = 0;
    piece.shared_with = nullptr;
  }
  drop_copies();
}

void MappableMemory::drop_copies() {
  for (Piece& piece : pieces_) {
    if (piece.copy != nullptr) syscall(SYS_munmap, std::exchange(piece.copy, nullptr), piece.bytes());
  }
}

}  // namespace gnisim::port
