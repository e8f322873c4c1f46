#include "nic_sim/state/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "nic_sim/host/system_error.hpp"

namespace gnisim {
namespace {

namespace ipc = boost::interprocess;

// What mapped_region needs of a thing to map.
struct BorrowedFile {
  int fd;

  ipc::mapping_handle_t get_mapping_handle() const { return {fd, false}; }
};

}  // namespace

UniqueFd create_shared_memory(const char* name, uint64_t bytes) {
  UniqueFd fd(checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create shared memory"));
  checked(ftruncate(fd.get(), static_cast<off_t>(bytes)), "cannot size shared memory");
  checked(fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL),
          "cannot seal shared memory");
  return fd;
}

UniqueFd create_constant_memory(const char* name, std::string_view contents) {
  UniqueFd fd(checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot create shared memory"));
  checked(write(fd.get(), contents.data(), contents.size()) == static_cast<ssize_t>(contents.size()) ? 0 : -1,
          "cannot fill shared memory");
  checked(fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL),
          "cannot seal shared memory");
  return fd;
}

bool is_sealed_memory(int fd, uint64_t bytes) {
  struct stat file {};
  const int seals = fcntl(fd, F_GET_SEALS);
  return seals >= 0 && (seals & F_SEAL_SHRINK) != 0 && fstat(fd, &file) == 0 &&
         static_cast<uint64_t>(file.st_size) >= bytes;
}

void discard_shared_memory(int fd, uint64_t offset, uint64_t bytes) {
  fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(bytes));
}

Mapping::Mapping(int fd, uint64_t bytes, void* at) {
  try {
    region_ = ipc::mapped_region(BorrowedFile{fd}, ipc::read_write, 0, bytes, at);
  } catch (const ipc::interprocess_exception& error) {
    throw std::system_error(error.get_native_error() != 0 ? error.get_native_error() : EEXIST,
                            std::generic_category(), "cannot map shared memory");
  }
  madvise(data(), bytes, MADV_DONTDUMP);
}

void Mapping::forbid_writes(uint64_t offset, uint64_t bytes) const {
  checked(mprotect(data() + offset, bytes, PROT_READ), "cannot protect shared memory");
}

}  // namespace gnisim
