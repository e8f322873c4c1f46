#include "nic_sim/port/page_access.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::port {
namespace {

constexpr const char* maps_path = "/proc/self/maps";

// The argument of the kernel's PROCMAP_QUERY, which older headers lack.
struct AreaQuery {
  uint64_t size = sizeof(AreaQuery);
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t area_start = 0;
  uint64_t area_end = 0;
  uint64_t area_flags = 0;
  std::array<uint64_t, 7> unused{};
};

PageAccess access_of(bool readable, bool writable) {
  if (writable) return PageAccess::write;
  return readable ? PageAccess::read : PageAccess::none;
}

}  // namespace

PageAccess page_access(Address address, uint64_t length) {
  const UniqueFd maps(open(maps_path, O_RDONLY | O_CLOEXEC));
  PageAccess least = PageAccess::write;
  for (uint64_t next = raw(address); next - raw(address) < length;) {
    AreaQuery query;
    query.address = next;
    if (ioctl(maps.get(), _IOWR('f', 17, AreaQuery), &query) != 0)
      return errno == ENOENT ? PageAccess::unmapped : page_access_from_maps(address, length);
    least = std::min(least, access_of((query.area_flags & 1) != 0, (query.area_flags & 2) != 0));
    next = query.area_end;
  }
  return least;
}

PageAccess page_access_from_maps(Address address, uint64_t length) {
  const std::string maps = read_file(maps_path);
  PageAccess least = PageAccess::write;
  uint64_t next = raw(address);
  // Each line starts "START-END rwxp".
  for (const char* line = maps.c_str(); *line != '\0'; line = std::strchr(line, '\n') + 1) {
    char* rest = nullptr;
    const uint64_t start = std::strtoull(line, &rest, 16);
    const uint64_t end = std::strtoull(rest + 1, &rest, 16);
    if (end <= next) continue;
    if (start > next) break;
    least = std::min(least, access_of(rest[1] == 'r', rest[2] == 'w'));
    if (end - raw(address) >= length) return least;
    next = end;
  }
  return PageAccess::unmapped;
}

}  // namespace gnisim::port
