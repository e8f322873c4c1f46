// The collectives that move blocks: broadcast, collect and all-to-all.
#pragma once

#include "collective.hpp"

namespace gnisim::shmem {

// Each gives 0, as the forms for teams do.
int broadcast_block(const GroupCall& call, void* dest, const void* source, size_t nelems, int root);
int collect_blocks(const GroupCall& call, void* dest, const void* source, size_t nelems);
int collect_equal_blocks(const GroupCall& call, void* dest, const void* source, size_t nelems);
int exchange_blocks(const GroupCall& call, void* dest, const void* source, size_t nelems);
int exchange_strided(const GroupCall& call, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst,
                     size_t nelems);

// One side of Cray's alltoallv. Offsets and sizes are bytes, by member.
struct VaryingBlocks {
  const void* start;
  const size_t* offsets;
  size_t* sizes;
};
void exchange_varying(const GroupCall& call, const VaryingBlocks& dest, const VaryingBlocks& source);

}  // namespace gnisim::shmem
