#include "nic_sim/port/static_data.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

#include <algorithm>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/signal_block.hpp"
#include "nic_sim/port/executable.hpp"
#include "nic_sim/port/mappable_memory.hpp"
#include "nic_sim/port/static_advice.hpp"

namespace gnisim::port {
namespace {

// An allocator or a sanitizer that is linked in would write to static data in the child of a fork, before a
// handler has given the child its copy.
bool has_own_allocator(const Executable& executable) {
  Dl_info allocator{};
  Dl_info program{};
  ElfW(Sym)* symbol = nullptr;
  return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &allocator, reinterpret_cast<void**>(&symbol),
                 RTLD_DL_SYMENT) != 0 &&
         dladdr(executable.headers.data(), &program) != 0 && allocator.dli_fbase == program.dli_fbase &&
         symbol != nullptr && symbol->st_shndx != SHN_UNDEF;
}

// Whether the program gets that function from this library. It gets none from a library that dlopen is
// loading.
bool is_provided_here(const char* function) {
  Dl_info found{};
  Dl_info own{};
  // dlopen is not called by its name, against which a static link would warn.
  void* program = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_DEFAULT, "dlopen"))(nullptr, RTLD_LAZY);
  void* address = dlsym(program, function);
  dlclose(program);
  return address != nullptr && dladdr(address, &found) != 0 &&
         dladdr(reinterpret_cast<void*>(&static_data), &own) != 0 && found.dli_fbase == own.dli_fbase;
}

// Whether fork and madvise can be made to treat shared static data as they treat private data.
bool can_hide_the_move(const Executable& executable) {
  if (executable.is_static()) return is_fork_wrapped();
  // A program that is already running may have fork handlers, which would come before ours in the child.
  if (!is_provided_here("gnisim_static_data") || has_own_allocator(executable)) return false;
  // Where the loader was run as a command, /proc/self/exe does not have the data's first contents.
  if (executable.may_import("madvise") && (!is_provided_here("madvise") || getauxval(AT_BASE) == 0))
    return false;
  // These run no fork handlers.
  if (executable.may_import("_Fork") || executable.may_import("clone")) return false;
  const bool forks_past_us = executable.may_import("daemon") || executable.may_import("forkpty") ||
                             (executable.may_import("fork") && !is_provided_here("fork"));
  if (forks_past_us && (executable.may_import("makecontext") || executable.may_import("sigaltstack")))
    return false;
  // See ThreadRecords for what a fork does to the stacks of threads.
  return !(forks_past_us || executable.may_import("fork")) ||
         !(executable.may_import("pthread_attr_setstack") ||
           executable.may_import("pthread_attr_setstackaddr"));
}

// Code that ran earlier may have protected some of the pages, or mapped something else there.
bool is_as_loaded(protocol::Range pages, const Executable& executable) {
  const auto headers = AreaReader(raw(address_of(executable.headers.data())), 1).next();
  uint64_t covered = raw(pages.address);
  AreaReader areas(covered, pages.length);
  for (std::optional<MemoryArea> area; headers && (area = areas.next()); covered = area->end) {
    if (area->start > covered || area->is_shared || area->protection != (PROT_READ | PROT_WRITE) ||
        (area->inode != 0 && area->inode != headers->inode))
      return false;
  }
  return covered - raw(pages.address) >= pages.length;
}

// Copies the pages that hold anything. Reading an untouched one would cost a fault, so the kernel is asked
// first.
bool copy_into(int file, uint64_t offset, protocol::Range pages, const Executable& executable) {
  constexpr uint64_t present_or_swapped = uint64_t{3} << 62;
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  const UniqueFd pagemap(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  std::array<uint64_t, 1024> states;
  for (uint64_t done = 0; done < pages.length; done += page_bytes) {
    const uint64_t page = raw(pages.address) + done;
    const size_t index = done / page_bytes % states.size();
    if (index == 0) {
      states.fill(present_or_swapped);
      std::ignore = pread(pagemap.get(), states.data(), sizeof states,
                          static_cast<off_t>(page / page_bytes * sizeof states[0]));
    }
    if (((states[index] & present_or_swapped) == 0 && !executable.is_loaded(page, page_bytes)) ||
        is_all_zero(pointer_to(Address{page}), page_bytes))
      continue;
    // Past the sanitizers, which would object to the gaps that they keep between variables.
    if (syscall(SYS_pwrite64, file, page, page_bytes, offset + done) != static_cast<long>(page_bytes))
      return false;
  }
  return true;
}

// Nothing may write to static data from the copy until the new mapping, and in a static program malloc would.
bool move_into(int file, std::span<const protocol::Range> ranges, const Executable& executable) {
  const SignalBlock no_signals;
  memory_tools::pause_reports();
  uint64_t offset = 0;
  const bool is_copied = std::all_of(ranges.begin(), ranges.end(), [&](const protocol::Range& range) {
    return copy_into(file, std::exchange(offset, offset + range.length), range, executable);
  });
  offset = 0;
  for (const protocol::Range& range : is_copied ? ranges : ranges.first(0)) {
    // A range that the system refuses stays as it was, and registration finds it private.
    syscall(SYS_mmap, range.address, range.length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
            std::exchange(offset, offset + range.length));
  }
  memory_tools::resume_reports();
  return is_copied;
}

}  // namespace

std::vector<protocol::Range> static_data() {
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  const Executable executable = Executable::own();
  const auto* relro = executable.find(PT_GNU_RELRO);
  std::vector<protocol::Range> ranges;
  for (const auto& header : executable.headers) {
    uint64_t start = executable.bias + header.p_vaddr;
    const uint64_t end = start + header.p_memsz;
    if (relro != nullptr && header.p_vaddr - relro->p_vaddr < relro->p_memsz)
      start = executable.bias + relro->p_vaddr + relro->p_memsz;
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0 || start >= end) continue;
    if (ranges.empty() || round_up(raw(ranges.back().address) + ranges.back().length, page_bytes) <
                              round_down(start, page_bytes))
      ranges.push_back({Address{start}});
    ranges.back().length = Address{end} - ranges.back().address;
  }
  return ranges;
}

void make_static_data_mappable() try {
  const Executable executable = Executable::own();
  // Another thread could write between the copy and the new mapping.
  if (__libc_single_threaded == 0 || !can_hide_the_move(executable)) return;
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  std::vector<protocol::Range> ranges = static_data();
  uint64_t bytes = 0;
  for (protocol::Range& range : ranges) {
    const uint64_t start = round_down(raw(range.address), page_bytes);
    range = {Address{start}, round_up(raw(range.address) + range.length, page_bytes) - start};
    bytes += range.length;
    if (!is_as_loaded(range, executable)) return;
  }
  // A file that grows past the limit raises a signal.
  if (rlimit file_size{};
      bytes == 0 || getrlimit(RLIMIT_FSIZE, &file_size) != 0 || bytes > file_size.rlim_cur)
    return;
  KeptFd file(create_shared_memory("gnisim-static-data", bytes));
  MappableMemory& memory = MappableMemory::of_process();
  if (!move_into(file.get(), ranges, executable)) return;
  take_over_advice(
      executable, file.inode(),
      {ranges.front().address, ranges.back().address - ranges.front().address + ranges.back().length});
  memory.add_static_data(std::move(file), std::move(ranges));
} catch (const std::system_error&) {
  // Without a memfd the data stays private.
}

}  // namespace gnisim::port
