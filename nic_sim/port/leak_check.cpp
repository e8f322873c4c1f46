#include "nic_sim/port/leak_check.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <sstream>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/port/mappable_memory.hpp"

namespace gnisim::port {
namespace {

// In large steps, so that what lies near anything in use stays open to the last exit handlers.
void hide_untouched(protocol::Range range) {
  std::array<uint64_t, 64> residence{};
  constexpr uint64_t resident_bits = 0x0101010101010101;
  const uint64_t step = sizeof residence * getpagesize();
  const uint64_t end = raw(range.address) + range.length;
  for (uint64_t at = round_up(raw(range.address), step); at + step <= end; at += step) {
    std::byte* pages = pointer_to(Address{at});
    if (mincore(pages, step, reinterpret_cast<unsigned char*>(residence.data())) == 0 &&
        std::none_of(residence.begin(), residence.end(),
                     [](uint64_t bits) { return (bits & resident_bits) != 0; }))
      memory_tools::forbid(pages, step);
  }
}

}  // namespace

void hide_untouched_memory_from_valgrind() {
  if (!memory_tools::is_under_valgrind()) return;
  std::istringstream maps(read_file("/proc/self/maps"));
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" /memfd:gnisim") == std::string::npos) continue;
    char* rest = nullptr;
    const uint64_t start = std::strtoull(line.c_str(), &rest, 16);
    hide_untouched({Address{start}, std::strtoull(rest + 1, nullptr, 16) - start});
  }
  for (const protocol::Range& range : MappableMemory::of_process().inherited_heaps()) hide_untouched(range);
}

}  // namespace gnisim::port
