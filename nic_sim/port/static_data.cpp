#include "nic_sim/port/static_data.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

#include <algorithm>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/signal_block.hpp"
#include "nic_sim/port/mappable_memory.hpp"

namespace gnisim::port {
namespace {

struct Executable {
  uint64_t bias = 0;
  std::span<const ElfW(Phdr)> headers;

  const ElfW(Phdr) * find(uint32_t type) const {
    const auto found = std::find_if(headers.begin(), headers.end(),
                                    [=](const auto& header) { return header.p_type == type; });
    return found != headers.end() ? &*found : nullptr;
  }
  // Whether the page gets its first contents from the file, and so may hold data although it was never
  // touched.
  bool is_loaded(uint64_t page, uint64_t page_bytes) const {
    return std::any_of(headers.begin(), headers.end(), [&](const auto& header) {
      return header.p_type == PT_LOAD && page + page_bytes > bias + header.p_vaddr &&
             page < bias + header.p_vaddr + header.p_filesz;
    });
  }
};

Executable own_executable() {
  Executable executable;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* found) {
        *static_cast<Executable*>(found) = {module->dlpi_addr, {module->dlpi_phdr, module->dlpi_phnum}};
        // The executable comes first.
        return 1;
      },
      &executable);
  return executable;
}

// The child of a fork gets its copy in a handler. Code that runs before that must not write to static data,
// as the C library of a static program would, or an allocator or a sanitizer that is linked in.
bool is_safe_across_fork(const Executable& executable) {
  if (executable.find(PT_INTERP) == nullptr) return is_fork_wrapped();
  Dl_info allocator{};
  Dl_info program{};
  ElfW(Sym)* symbol = nullptr;
  return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &allocator, reinterpret_cast<void**>(&symbol),
                 RTLD_DL_SYMENT) == 0 ||
         dladdr(executable.headers.data(), &program) == 0 || allocator.dli_fbase != program.dli_fbase ||
         symbol == nullptr || symbol->st_shndx == SHN_UNDEF;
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
  const Executable executable = own_executable();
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
  const Executable executable = own_executable();
  // Another thread could write between the copy and the new mapping.
  if (__libc_single_threaded == 0 || !is_safe_across_fork(executable)) return;
  const auto page_bytes = static_cast<uint64_t>(getpagesize());
  std::vector<protocol::Range> ranges = static_data();
  uint64_t bytes = 0;
  for (protocol::Range& range : ranges) {
    const uint64_t start = round_down(raw(range.address), page_bytes);
    range = {Address{start}, round_up(raw(range.address) + range.length, page_bytes) - start};
    bytes += range.length;
  }
  // A file that grows past the limit raises a signal.
  if (rlimit file_size{};
      bytes == 0 || getrlimit(RLIMIT_FSIZE, &file_size) != 0 || bytes > file_size.rlim_cur)
    return;
  KeptFd file(create_shared_memory("gnisim-static-data", bytes));
  MappableMemory& memory = MappableMemory::of_process();
  if (move_into(file.get(), ranges, executable)) memory.add_static_data(std::move(file), std::move(ranges));
} catch (const std::system_error&) {
  // Without a memfd the data stays private.
}

}  // namespace gnisim::port
