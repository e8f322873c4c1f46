#include "nic_sim/daemon/server/call.hpp"

#include <fcntl.h>

#include "nic_sim/host/system_error.hpp"

namespace gnisim::daemon {

void Call::send_copy(int file) const {
  sent.emplace_back(checked(fcntl(file, F_DUPFD_CLOEXEC, 0), "the daemon cannot open another file"));
}

}  // namespace gnisim::daemon
