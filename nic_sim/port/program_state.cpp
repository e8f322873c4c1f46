#include "nic_sim/port/program_state.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

#include "nic_sim/host/modules.hpp"
#include "nic_sim/port/port.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the C library's
extern "C" void* __libc_stack_end;

namespace gnisim::port {
namespace {

constexpr uint64_t stack_bytes_max = uint64_t{16} << 20;
constexpr uint64_t resident_bytes_max = uint64_t{256} << 20;
// The rest of a larger mapping is a reserve, as of a heap or a sanitizer's shadow.
constexpr uint64_t mapping_bytes_seen = uint64_t{4} << 30;

struct Range {
  bool holds(uint64_t address) const { return address - start < end - start; }

  uint64_t start = 0;
  uint64_t end = 0;
};

std::array<Range, 16> own_modules;

template <class Object>
Range range_of(const Object& object) {
  const auto start = reinterpret_cast<uint64_t>(&object);
  return {start, start + sizeof object};
}

uint64_t print_of(Range range) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(range.start), range.end - range.start});
}

[[gnu::no_sanitize("address", "thread")]] uint64_t sum_of_words(Range range) {
  uint64_t sum = 0;
  for (uint64_t address = range.start; address < range.end; address += sizeof(uint64_t)) {
    // A fresh page of zeros adds nothing.
    if (const uint64_t word = *reinterpret_cast<const uint64_t*>(address))
      sum += Dice(word + std::rotl(address, 32)).bits();
  }
  return sum;
}

// Adds the pages of a mapping that are in memory. Reading the others would bring them in.
class PageReader {
 public:
  bool add(Range mapping, uint64_t& sum) {
    static std::array<unsigned char, 4096> is_resident;
    mapping.end = std::min(mapping.end, mapping.start + mapping_bytes_seen);
    for (uint64_t start = mapping.start; start < mapping.end; start += is_resident.size() * page_bytes_) {
      const uint64_t pages = std::min<uint64_t>(is_resident.size(), (mapping.end - start) / page_bytes_);
      if (mincore(reinterpret_cast<void*>(start), pages * page_bytes_, is_resident.data()) != 0) return false;
      for (uint64_t page = 0; page < pages; ++page) {
        if ((is_resident[page] & 1) != 0) sum += sum_of_page(start + page * page_bytes_);
      }
      if (bytes_ > resident_bytes_max) return false;
    }
    return true;
  }

 private:
  uint64_t sum_of_page(uint64_t start) {
    if (is_in_own_module(reinterpret_cast<const void*>(start))) return 0;
    bytes_ += page_bytes_;
    const auto on_page = [&](Range range) {
      return Range{std::max(range.start, start), std::min(range.end, start + page_bytes_)};
    };
    return sum_of_words({start, start + page_bytes_}) - sum_of_words(on_page(range_of(this_thread))) -
           sum_of_words(on_page(range_of(*Port::if_open())));
  }

  uint64_t page_bytes_ = static_cast<uint64_t>(getpagesize());
  uint64_t bytes_ = 0;
};

// Each line ends with a NUL. It is empty if the text is too long.
std::span<char> read_maps() {
  static std::array<char, size_t{256} << 10> text;
  const UniqueFd file(open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  size_t length = 0;
  for (ssize_t count = 0; (count = read(file.get(), text.data() + length, text.size() - length)) > 0;)
    length += static_cast<size_t>(count);
  const std::span lines = std::span(text).first(length % text.size());
  std::replace(lines.begin(), lines.end(), '\n', '\0');
  return lines;
}

bool is_shared_with_daemon(Range mapping) {
  const Port& port = *Port::if_open();
  const Range fabric = range_of(port.fabric().header());
  return mapping.holds(range_of(port.page()).start) || mapping.holds(range_of(port.board()).start) ||
         Range{fabric.start, fabric.start + port.fabric().shape().bytes()}.holds(mapping.start);
}

}  // namespace

void find_own_modules() {
  size_t count = 0;
  const auto add = [](dl_phdr_info* module, size_t /*size*/, void* argument) {
    size_t& found = *static_cast<size_t*>(argument);
    if (!is_own_library(module->dlpi_name) || found == own_modules.size()) return 0;
    Range& range = own_modules[found++] = {module->dlpi_addr, module->dlpi_addr};
    for (const auto& header : std::span(module->dlpi_phdr, module->dlpi_phnum))
      range.end = std::max(range.end, module->dlpi_addr + header.p_vaddr + header.p_memsz);
    return 0;
  };
  dl_iterate_phdr(add, &count);
}

bool is_in_own_module(const void* address) {
  return is_linked_in(address) || std::any_of(own_modules.begin(), own_modules.end(), [=](Range module) {
           return module.holds(reinterpret_cast<uint64_t>(address));
         });
}

std::optional<Caller> find_caller() {
  const auto look = [](_Unwind_Context* frame, void* argument) {
  // By their numbers in DWARF.
#if defined(__x86_64__)
    constexpr std::array kept_registers = {3, 6, 12, 13, 14, 15};
#else
    constexpr std::array kept_registers = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                           29, 72, 73, 74, 75, 76, 77, 78, 79};
#endif
    const uint64_t place = _Unwind_GetIP(frame);
    if (is_in_own_module(reinterpret_cast<const void*>(place))) return _URC_NO_REASON;
    // A coroutine's stack lies elsewhere.
    const Range stack{_Unwind_GetCFA(frame), reinterpret_cast<uint64_t>(__libc_stack_end)};
    if (stack.end - stack.start > stack_bytes_max) return _URC_END_OF_STACK;
    Dice print = Dice(place).about(print_of(stack));
    for (const int number : kept_registers) print = print.about(_Unwind_GetGR(frame, number));
    *static_cast<std::optional<Caller>*>(argument) = {place, print.bits()};
    return _URC_END_OF_STACK;
  };
  std::optional<Caller> caller;
  _Unwind_Backtrace(look, &caller);
  return caller;
}

std::optional<MemoryPrint> print_of_memory() {
  const std::span<char> maps = read_maps();
  if (maps.empty()) return std::nullopt;
  PageReader reader;
  MemoryPrint print;
  for (size_t at = 0; at < maps.size(); at += std::strlen(&maps[at]) + 1) {
    // As in "1000-2000 rw-p 00000000 00:00 0 [heap]".
    char* rest = nullptr;
    Range mapping{std::strtoul(&maps[at], &rest, 16)};
    mapping.end = std::strtoul(rest + 1, &rest, 16);
    const std::string_view line = rest;
    if (!line.starts_with(" rw") || line.ends_with("[stack]") || is_shared_with_daemon(mapping)) continue;
    // Another program may write to a shared file.
    const bool is_foreign = line[4] == 's' && line.find("/memfd:") == std::string_view::npos;
    if (is_foreign || !reader.add(mapping, line.ends_with("[heap]") ? print.malloc_heap : print.rest))
      return std::nullopt;
  }
  return print;
}

}  // namespace gnisim::port
