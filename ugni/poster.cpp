#include "ugni/poster.hpp"

#include "nic_sim/port/drive.hpp"

namespace gnisim::ugni {

[[gnu::noinline]] bool drive(Port& port, const Transaction& transaction, const uint64_t* offsets,
                             bool& remote_overrun) {
  if (port.is_checking() && port::this_thread.operation.library == 0) return false;
  const port::Driven driven = port.drive<port::Effort::full>(transaction, offsets);
  remote_overrun |= driven == port::Driven::overran;
  return driven != port::Driven::for_daemon;
}

}  // namespace gnisim::ugni
