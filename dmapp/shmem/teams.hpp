// Teams. A split is worked out by each member alone; they meet only to agree that all have room.
#pragma once

#include "collective.hpp"

namespace gnisim::shmem {

GroupCall in_team(const char* name, shmem_team_t team, size_t element = 1);

void open_teams();
void close_teams();

}  // namespace gnisim::shmem
