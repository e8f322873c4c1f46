#include "nic_sim/port/static_advice.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "nic_sim/host/address_space.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {
namespace {

// MADV_DONTNEED_LOCKED, which older headers lack.
constexpr int dont_need_locked = 24;

struct MovedData {
  Executable executable;
  uint64_t inode = 0;
  uint64_t start = 0;
  uint64_t end = 0;
  // One for each page.
  std::vector<std::atomic<bool>> wipes;
  std::atomic<bool> has_wipes{false};
  pid_t process = getpid();
  uint64_t page_bytes = getpagesize();

  std::atomic<bool>& wipes_page(uint64_t page) { return wipes[(page - start) / page_bytes]; }
};

MovedData* moved_data = nullptr;
std::atomic<ZeroedOnAdvice::Entry*> zeroed_ranges = nullptr;

// Like the functions below, it gives an error number or 0.
int reload_pages(int file, uint64_t start, uint64_t end) {
  const Executable& executable = moved_data->executable;
  for (const auto& header : executable.headers) {
    if (header.p_type != PT_LOAD || header.p_filesz == 0) continue;
    const uint64_t segment = executable.bias + header.p_vaddr;
    const uint64_t last = std::min(end, round_up(segment + header.p_filesz, moved_data->page_bytes));
    for (uint64_t at = std::max(start, round_down(segment, moved_data->page_bytes)); at < last;) {
      const long count = syscall(SYS_pread64, file, at, last - at, header.p_offset + at - segment);
      if (count < 0) return errno;
      if (count == 0) break;
      at += count;
    }
  }
  return 0;
}

// Private pages go back to their first contents: zeroes, or what the executable holds.
int reset_pages(const MemoryArea& area, bool is_loaded) {
  const UniqueFd file(is_loaded ? open("/proc/self/exe", O_RDONLY | O_CLOEXEC) : -1);
  if (is_loaded && !file) return EAGAIN;
  const uint64_t bytes = area.end - area.start;
  const bool is_protected = (area.protection & PROT_WRITE) == 0;
  if (is_protected) syscall(SYS_mprotect, area.start, bytes, area.protection | PROT_WRITE);
  int error = syscall(SYS_madvise, area.start, bytes, MADV_REMOVE) != 0 ? errno : 0;
  if (error == 0 && is_loaded) error = reload_pages(file.get(), area.start, area.end);
  if (is_protected) syscall(SYS_mprotect, area.start, bytes, area.protection);
  return error;
}

int follow_advice(const MemoryArea& area, int advice) {
  const bool is_loaded = moved_data->executable.is_loaded(area.start, area.end - area.start);
  if (advice == MADV_REMOVE) return is_loaded ? EACCES : EINVAL;
  // These two are for anonymous memory only.
  if (is_loaded && (advice == MADV_FREE || advice == MADV_WIPEONFORK)) return EINVAL;
  if (advice != MADV_WIPEONFORK && advice != MADV_KEEPONFORK) return reset_pages(area, is_loaded);
  moved_data->has_wipes = true;
  for (uint64_t page = area.start; page < area.end; page += moved_data->page_bytes)
    moved_data->wipes_page(page) = advice == MADV_WIPEONFORK;
  return 0;
}

int advise_by_area(uint64_t position, uint64_t end, int advice, Madvise next) {
  int error = 0;
  // As in the kernel, only a hole lets the rest go on.
  const auto goes_on = [&] { return error == 0 || error == ENOMEM; };
  const auto pass_on = [&](uint64_t until) {
    if (goes_on() && position < until && next(pointer_to(Address{position}), until - position, advice) != 0)
      error = errno;
  };
  const auto follow = [&](MemoryArea area) {
    area.start = std::max({area.start, position, moved_data->start});
    area.end = std::min({area.end, end, moved_data->end});
    if (area.inode != moved_data->inode || !area.is_shared || area.start >= area.end) return;
    pass_on(area.start);
    if (const int failure = goes_on() ? follow_advice(area, advice) : 0; failure != 0) error = failure;
    position = area.end;
  };
  AreaReader areas(position, end - position);
  // With no descriptor to spare, take it to be as it was made.
  if (!areas.is_readable()) follow({position, end, moved_data->inode, PROT_READ | PROT_WRITE, true});
  while (const auto area = areas.next()) follow(*area);
  pass_on(end);
  return error;
}

void zero_mappable_pages(uint64_t start, uint64_t end) {
  for (const auto* entry = zeroed_ranges.load(); entry != nullptr; entry = entry->next) {
    const uint64_t inode = entry->inode;
    const uint64_t first = std::max(start, entry->start.load());
    const uint64_t last = std::min(end, entry->end.load());
    if (inode == 0 || first >= last) continue;
    const NoCancel no_cancel;
    AreaReader areas(first, last - first);
    if (!areas.is_readable()) reset_pages({first, last, inode, PROT_READ | PROT_WRITE, true}, false);
    while (const auto area = areas.next()) {
      if (area->inode == inode && area->is_shared)
        reset_pages({std::max(area->start, first), std::min(area->end, last), inode, area->protection, true},
                    false);
    }
  }
}

}  // namespace

ZeroedOnAdvice::ZeroedOnAdvice(uint64_t inode, protocol::Range range) : entry_(zeroed_ranges) {
  for (uint64_t none = 0; entry_ != nullptr && !entry_->inode.compare_exchange_strong(none, inode); none = 0)
    entry_ = entry_->next;
  if (entry_ == nullptr) {
    entry_ = new Entry{inode, 0, 0, zeroed_ranges};
    while (!zeroed_ranges.compare_exchange_weak(entry_->next, entry_)) continue;
  }
  entry_->start = raw(range.address);
  entry_->end = raw(range.address) + range.length;
}

ZeroedOnAdvice::~ZeroedOnAdvice() {
  entry_->end = 0;
  entry_->inode = 0;
}

void take_over_advice(const Executable& executable, uint64_t inode, protocol::Range pages) {
  moved_data = new MovedData{executable, inode, raw(pages.address), raw(pages.address) + pages.length,
                             std::vector<std::atomic<bool>>(pages.length / getpagesize())};
}

int advise(void* start, size_t length, int advice, Madvise next) {
  constexpr std::array differing = {MADV_DONTNEED, dont_need_locked, MADV_FREE,
                                    MADV_REMOVE,   MADV_WIPEONFORK,  MADV_KEEPONFORK};
  if (const auto page = static_cast<uint64_t>(getpagesize());
      (advice == MADV_DONTNEED || advice == dont_need_locked) && raw(address_of(start)) % page == 0)
    zero_mappable_pages(raw(address_of(start)), raw(address_of(start)) + round_up(length, page));
  if (moved_data == nullptr || std::find(differing.begin(), differing.end(), advice) == differing.end())
    return next(start, length, advice);
  const uint64_t first = raw(address_of(start));
  const uint64_t end = first + round_up(length, moved_data->page_bytes);
  if (first % moved_data->page_bytes != 0 || end <= first || first >= moved_data->end ||
      end <= moved_data->start || moved_data->process != getpid())
    return next(start, length, advice);
  const NoCancel no_cancel;
  const int before = errno;
  const int error = advise_by_area(first, end, advice, next);
  errno = error != 0 ? error : before;
  return error != 0 ? -1 : 0;
}

void wipe_as_advised(const MemoryArea& area) {
  if (moved_data == nullptr || area.inode != moved_data->inode || !moved_data->has_wipes) return;
  for (uint64_t page = area.start; page < area.end; page += moved_data->page_bytes) {
    const uint64_t first = page;
    while (page < area.end && moved_data->wipes_page(page)) page += moved_data->page_bytes;
    if (page == first) continue;
    syscall(SYS_madvise, first, page - first, MADV_DONTNEED);
    // The advice holds for the child's own children too.
    syscall(SYS_madvise, first, page - first, MADV_WIPEONFORK);
  }
}

}  // namespace gnisim::port
