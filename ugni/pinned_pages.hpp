// What a fork does to registered pages.
#pragma once

#include "ugni/domain.hpp"

namespace gnisim::ugni {

// Counts regions whose pages a forked child would lack on a Cray.
void count_pinned(gni_nic& nic, int64_t change);
// Under --check, reports a fork with such regions.
void warn_of_fork();
// From now on, a forked child lacks the pages that its parent's domains have asked to keep from it.
void keep_pinned_pages_from_children();

}  // namespace gnisim::ugni
