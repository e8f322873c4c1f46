// What the fuzz targets share.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace fuzz {

inline void require(bool holds) {
  if (!holds) std::abort();
}

struct Input {
  Input(const uint8_t* data, size_t size) : rest(reinterpret_cast<const char*>(data), size) {}

  // Zeros once it is used up.
  template <class Value>
  Value take() {
    Value value{};
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  // Changes a few bytes of a valid thing, which gets further than making one up.
  template <class Value>
  void spoil(Value& value) {
    for (int count = take<uint8_t>() % 8; count != 0; --count) {
      const size_t at = take<uint8_t>() % sizeof value;
      reinterpret_cast<uint8_t*>(&value)[at] = take<uint8_t>();
    }
  }

  std::string_view rest;
};

}  // namespace fuzz
