#include "nic_sim/host/kept_fd.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>

#include <algorithm>

namespace gnisim {
namespace {

// More than a process keeps, unless it has many pieces of mappable memory.
constexpr rlim_t kept_numbers = 64;

// Beyond the usual limit on open files, which is where loops that close everything stop.
UniqueFd move_out_of_the_way(UniqueFd fd) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised{std::clamp(FD_SETSIZE + kept_numbers, files.rlim_cur, files.rlim_max), files.rlim_max};
  const bool is_raised = raised.rlim_cur != files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0;
  const rlim_t limit = is_raised ? raised.rlim_cur : files.rlim_cur;
  const rlim_t lowest = std::min<rlim_t>(FD_SETSIZE, limit - std::min(limit / 2, kept_numbers));
  UniqueFd moved(fcntl(fd.get(), F_DUPFD_CLOEXEC, static_cast<int>(lowest)));
  if (is_raised) setrlimit(RLIMIT_NOFILE, &files);
  return moved ? std::move(moved) : std::move(fd);
}

}  // namespace

FdIdentity::FdIdentity(int fd) {
  struct stat file {};
  if (fstat(fd, &file) != 0) return;
  fd_ = fd;
  device_ = file.st_dev;
  inode_ = file.st_ino;
}

int FdIdentity::get() const {
  struct stat file {};
  return fd_ >= 0 && fstat(fd_, &file) == 0 && file.st_dev == device_ && file.st_ino == inode_ ? fd_ : -1;
}

KeptFd::KeptFd(UniqueFd fd) : FdIdentity(move_out_of_the_way(std::move(fd)).release()) {}

StandardFdPlugs::StandardFdPlugs() {
  for (UniqueFd& plug : plugs_) {
    UniqueFd lowest(open("/dev/null", O_PATH | O_CLOEXEC));
    if (!lowest || lowest.get() > STDERR_FILENO) break;
    plug = std::move(lowest);
  }
}

void StandardFdPlugs::keep() {
  for (UniqueFd& plug : plugs_) {
    if (plug) fcntl(plug.release(), F_SETFD, 0);
  }
}

}  // namespace gnisim
