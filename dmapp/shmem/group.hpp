// The members of a team or an active set.
#pragma once

#include "job.hpp"

namespace gnisim::shmem {

// A split of such a group is one too, so no list of PEs is ever needed.
struct Group {
  int pe_of(int member) const { return first + member * stride; }
  // Gives -1 for a PE that is no member.
  int member_of(int pe) const {
    const int member = (pe - first) / stride;
    return (pe - first) % stride == 0 && member >= 0 && member < count ? member : -1;
  }
  int own_member() const { return member_of(job.pe); }

  int first = 0;
  // Never 0.
  int stride = 1;
  int count = 0;
  // The same on all members, and for no other group.
  uint64_t name = 0;
};

}  // namespace gnisim::shmem
