// A memfd and its mapping. It has no name, so it leaves nothing behind, and costs memory only where touched.
#pragma once

#include <boost/interprocess/mapped_region.hpp>
#include <cstddef>
#include <string_view>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim {

// Sealed at its size, so that nobody can make a mapping of it fault. Throws std::system_error.
UniqueFd create_shared_memory(const char* name, uint64_t bytes);

// The same with contents that nobody can change.
UniqueFd create_constant_memory(const char* name, std::string_view contents);

// Whether `fd` is memory of at least `bytes` that can never shrink.
bool is_sealed_memory(int fd, uint64_t bytes);

// Zeroes a range and gives its pages back to the system.
void discard_shared_memory(int fd, uint64_t offset, uint64_t bytes);

class Mapping {
 public:
  Mapping() = default;
  // With `at`, exactly there. Left out of core dumps, which would touch every page. Throws std::system_error.
  Mapping(int fd, uint64_t bytes, void* at = nullptr);

  std::byte* data() const { return static_cast<std::byte*>(region_.get_address()); }
  uint64_t size() const { return region_.get_size(); }

  // Whole pages.
  void forbid_writes(uint64_t offset, uint64_t bytes) const;

  template <class T>
  T& as() const {
    return *static_cast<T*>(region_.get_address());
  }

 private:
  boost::interprocess::mapped_region region_;
};

}  // namespace gnisim
