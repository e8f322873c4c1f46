#pragma once

#include "ugni/entry.hpp"

namespace gnisim::ugni {

inline MemoryHandle handle_of(const gni_mem_handle_t& handle) { return {handle.qword1, handle.qword2}; }
constexpr gni_mem_handle_t to_public(MemoryHandle handle) { return {handle.first(), handle.second()}; }

// Returns once nothing more can land in the regions that this process has given up.
void await_quiet_regions(Port& port);

}  // namespace gnisim::ugni
