// The program's executable, as it lies in memory.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace gnisim::port {

struct Executable {
  uint64_t bias = 0;
  std::span<const ElfW(Phdr)> headers;

  static Executable own();

  const ElfW(Phdr) * find(uint32_t type) const;
  bool is_static() const { return find(PT_INTERP) == nullptr; }
  // Whether any of these whole pages gets its first contents from the file, and so may hold data although it
  // was never touched.
  bool is_loaded(uint64_t start, uint64_t bytes) const;
  // Whether it takes that function from a shared library. A longer name with the same ending counts too.
  bool may_import(std::string_view function) const;
};

}  // namespace gnisim::port
