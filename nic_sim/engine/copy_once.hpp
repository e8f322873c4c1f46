// A copy that stores each byte once, from the lowest up, as a NIC does. memmove stores some bytes twice,
// which fills a mailbox again that its owner has just seen and cleared.
#pragma once

#include <cstddef>

namespace gnisim::engine {

// No store splits an aligned word of the destination. The two ranges may overlap.
void copy_once(std::byte* to, const std::byte* from, size_t bytes);

inline constexpr size_t bulk_bytes_min = size_t{32} << 10;
// The same for at least that many bytes, whose packets may pass each other. The last page still comes last,
// since many programs poll it.
void copy_bulk_once(std::byte* to, const std::byte* from, size_t bytes);

}  // namespace gnisim::engine
