// Descriptors that a library holds inside somebody else's program. The program may have closed its standard
// streams, or may close every descriptor and then open files of its own under the same numbers.
#pragma once

#include <sys/types.h>

#include <array>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim {

// Which file a descriptor's number stood for at some time. A signal handler may use it.
class FdIdentity {
 public:
  FdIdentity() = default;
  explicit FdIdentity(int fd);

  // -1 once the number has been closed, or stands for another file.
  int get() const;
  ino_t inode() const { return inode_; }

 private:
  int fd_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

class KeptFd : public FdIdentity {
 public:
  KeptFd() = default;
  // Moves it to a number that the program is unlikely to close or to be given.
  explicit KeptFd(UniqueFd fd);
  // For a descriptor that the program is told of, and may pass to select().
  static KeptFd in_place(UniqueFd fd) { return KeptFd(FdIdentity(fd.release())); }

  KeptFd(KeptFd&& other) noexcept : FdIdentity(other.release()) {}
  KeptFd& operator=(KeptFd&& other) noexcept {
    std::swap<FdIdentity>(*this, other);
    return *this;
  }
  ~KeptFd() { reset(); }

  FdIdentity release() { return std::exchange<FdIdentity>(*this, {}); }
  void reset() { UniqueFd(release().get()).reset(); }

 private:
  explicit KeptFd(FdIdentity identity) : FdIdentity(identity) {}
};

// Fills the numbers of closed standard streams while it lives, so that no new descriptor gets one, and with
// it what another thread prints. Reading or writing them fails as before.
class StandardFdPlugs {
 public:
  StandardFdPlugs();
  // For a program of our own, and its children.
  void keep();

 private:
  std::array<UniqueFd, 3> plugs_;
};

}  // namespace gnisim
