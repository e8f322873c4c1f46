// The lock that makes a word of private memory atomic. It holds its owner's token, so whoever finds a dead
// owner takes it over.
#pragma once

#include "nic_sim/state/fabric.hpp"

namespace gnisim {

// Who wants to lock words on which NIC.
struct Locker {
  const Fabric* fabric = nullptr;
  uint32_t node = 0;
  uint32_t token = 0;
  bool may_wait = false;  // The daemon must not: the owner may be stopped.
};

class StripeLock {
 public:
  StripeLock() = default;
  StripeLock(const StripeLock&) = delete;
  StripeLock& operator=(const StripeLock&) = delete;
  ~StripeLock();

  // False if the stripe is taken and the locker may not wait.
  bool acquire(const Locker& locker, Address word);

 private:
  std::atomic<uint32_t>* stripe_ = nullptr;
};

}  // namespace gnisim
