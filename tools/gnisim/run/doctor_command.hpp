// gnisim doctor. It tries what it can, since a container's or an emulator's settings do not always tell.
#pragma once

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

int doctor(const Words& words);

}  // namespace gnisim::command
