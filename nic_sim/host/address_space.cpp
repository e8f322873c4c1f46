#include "nic_sim/host/address_space.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace gnisim {
namespace {

// The argument of the kernel's PROCMAP_QUERY, which older headers lack.
struct AreaQuery {
  static constexpr uint64_t access_flags = PROT_READ | PROT_WRITE | PROT_EXEC;
  static constexpr uint64_t shared_flag = 0x08;
  static constexpr uint64_t covering_or_next = 0x10;

  uint64_t size = sizeof(AreaQuery);
  uint64_t flags = covering_or_next;
  uint64_t address = 0;
  uint64_t area_start = 0;
  uint64_t area_end = 0;
  uint64_t area_flags = 0;
  uint64_t page_bytes = 0;
  uint64_t file_offset = 0;
  uint64_t inode = 0;
  std::array<uint64_t, 4> unused{};
};

}  // namespace

AreaReader::AreaReader(uint64_t start, uint64_t length, Source source)
    : maps_(open("/proc/self/maps", O_RDONLY | O_CLOEXEC)),
      source_(source),
      position_(start),
      end_(start + length) {}

std::optional<MemoryArea> AreaReader::next() {
  if (position_ >= end_) return std::nullopt;
  std::optional<MemoryArea> area = source_ == Source::query ? query() : std::nullopt;
  while (source_ == Source::text && (area = parse_line()) && area->end <= position_) {
  }
  position_ = area ? area->end : end_;
  return area && area->start < end_ ? area : std::nullopt;
}

std::optional<MemoryArea> AreaReader::query() {
  AreaQuery found;
  found.address = position_;
  if (ioctl(maps_.get(), _IOWR('f', 17, AreaQuery), &found) != 0) {
    if (errno != ENOENT) source_ = Source::text;
    return std::nullopt;
  }
  return MemoryArea{found.area_start, found.area_end, found.inode,
                    static_cast<int32_t>(found.area_flags & AreaQuery::access_flags),
                    (found.area_flags & AreaQuery::shared_flag) != 0};
}

char AreaReader::next_letter() {
  if (text_used_ == text_size_) {
    text_size_ = std::max<ssize_t>(TEMP_FAILURE_RETRY(read(maps_.get(), text_.data(), text_.size())), 0);
    text_used_ = 0;
  }
  return text_used_ < text_size_ ? text_[text_used_++] : '\0';
}

// Each line starts "START-END rwxp OFFSET MAJOR:MINOR INODE".
std::optional<MemoryArea> AreaReader::parse_line() {
  std::array<char, 128> line{};
  size_t length = 0;
  for (char letter = 0; (letter = next_letter()) != '\n';) {
    if (letter == '\0') return std::nullopt;
    if (length + 1 < line.size()) line[length++] = letter;
  }
  MemoryArea area;
  char* rest = nullptr;
  area.start = std::strtoull(line.data(), &rest, 16);
  area.end = std::strtoull(rest + 1, &rest, 16);
  area.protection =
      (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) | (rest[3] == 'x' ? PROT_EXEC : 0);
  area.is_shared = rest[4] == 's';
  rest += 4;
  for (const int base : {16, 16, 16, 10}) area.inode = std::strtoull(rest + 1, &rest, base);
  return area;
}

}  // namespace gnisim
