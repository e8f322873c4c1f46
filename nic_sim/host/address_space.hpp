// What lies at the addresses of this process, by /proc/self/maps. Nothing here allocates, so it works during
// a fork.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim {

// One mapping, as the kernel keeps it.
struct MemoryArea {
  uint64_t start = 0;
  uint64_t end = 0;
  // Of the mapped file; 0 for none.
  uint64_t inode = 0;
  // As mprotect takes it.
  int32_t protection = 0;
  bool is_shared = false;
};

// Gives the areas that overlap a range, whole and in rising order.
class AreaReader {
 public:
  // The text is slower, but works before Linux 6.11. A query falls back on it.
  enum class Source { query, text };

  AreaReader(uint64_t start, uint64_t length, Source source = Source::query);
  std::optional<MemoryArea> next();
  bool is_readable() const { return static_cast<bool>(maps_); }

 private:
  std::optional<MemoryArea> query();
  std::optional<MemoryArea> parse_line();
  // 0 at the end of the text.
  char next_letter();

  UniqueFd maps_;
  Source source_;
  uint64_t position_;
  uint64_t end_;
  std::array<char, 2048> text_;
  size_t text_used_ = 0;
  size_t text_size_ = 0;
};

}  // namespace gnisim
