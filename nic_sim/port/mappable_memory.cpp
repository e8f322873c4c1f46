#include "nic_sim/port/mappable_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

MappableMemory& MappableMemory::of_process() {
  static auto* memory = new MappableMemory;
  return *memory;
}

void* MappableMemory::map(Port& port, void* at, uint64_t bytes) {
  const StandardFdPlugs plugs;
  Piece piece{KeptFd(create_shared_memory("gnisim-memory", bytes))};
  piece.inode = piece.file.inode();
  piece.mapping = Mapping(piece.file.get(), bytes, at);
  piece.ranges = {{address_of(piece.mapping.data()), bytes}};
  piece.advice = std::make_unique<ZeroedOnAdvice>(piece.inode, piece.ranges.front());
  piece.copies.resize(1);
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

bool MappableMemory::is_still_mapped(protocol::Range range) {
  const auto holds_range = [&](const Piece& piece) {
    return piece.mapping.data() != nullptr &&
           fits(range.address - piece.ranges.front().address, range.length, piece.ranges.front().length);
  };
  const uint64_t lead = raw(range.address) % static_cast<uint64_t>(getpagesize());
  const std::lock_guard lock(mutex_);
  if (std::none_of(pieces_.begin(), pieces_.end(), holds_range)) return false;
  // Valgrind takes this for a read, also of the bytes before the heap's block.
  memory_tools::pause_reports();
  const bool is_mapped = msync(pointer_to(range.address) - lead, lead + range.length, MS_ASYNC) == 0;
  memory_tools::resume_reports();
  return is_mapped;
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
  Piece& piece = pieces_.emplace_back(Piece{std::move(file), inode, std::move(ranges)});
  piece.copies.resize(piece.ranges.size());
}

void MappableMemory::adopt(protocol::Range range, int fd, uint64_t offset, bool is_private) {
  const StandardFdPlugs plugs;
  Piece piece{KeptFd(UniqueFd(checked(fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot keep the file")))};
  piece.inode = piece.file.inode();
  piece.ranges = {range};
  piece.adoption = {offset, range.length, is_private};
  if (is_private) piece.advice = std::make_unique<ZeroedOnAdvice>(piece.inode, range);
  piece.copies.resize(1);
  // A core dump would touch every page.
  madvise(pointer_to(range.address), range.length, MADV_DONTDUMP);
  // It comes first, since what is left of an earlier piece may still have these addresses in its range.
  const std::lock_guard lock(mutex_);
  pieces_.push_front(std::move(piece));
}

void MappableMemory::disown(protocol::Range range) {
  const std::lock_guard lock(mutex_);
  const auto piece = std::ranges::find_if(pieces_, [&](const Piece& known) {
    return known.adoption &&
           fits(range.address - known.ranges.front().address, range.length, known.ranges.front().length);
  });
  if (piece == pieces_.end()) return;
  // The daemon must not be given a range that has a hole.
  piece->is_offered = true;
  if (piece->shared_with != nullptr) piece->shared_with->ask(protocol::NoteUnmapped{range});
  if (piece->needs_copy() && piece->file.get() >= 0)
    discard_shared_memory(piece->file.get(), range.address - piece->ranges.front().address, range.length);
  piece->adoption->bytes_left -= std::min(piece->adoption->bytes_left, range.length);
  if (piece->adoption->bytes_left == 0) pieces_.erase(piece);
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
      protocol::ShareSegment request{piece->ranges};
      if (piece->adoption) request.adopted_offset = piece->adoption->file_offset;
      port.ask(request, piece->file.get());
      piece->shared_with = &port;
    } catch (const protocol::Refusal&) {
      // The daemon is short of something, and reaches it as private memory.
    }
  return piece->shared_with == &port;
}

std::vector<protocol::Range> MappableMemory::inherited_heaps() {
  std::vector<protocol::Range> ranges;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return ranges;
  for (const Piece& piece : pieces_) {
    if (piece.inode == 0 && piece.mapping.data() != nullptr) ranges.push_back(piece.ranges.front());
  }
  return ranges;
}

}  // namespace gnisim::port
