// The functions of the C library that must not act differently on memory that gnisim has made mappable.
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "nic_sim/port/mappable_memory.hpp"
#include "nic_sim/port/static_advice.hpp"
#include "ugni/pinned_pages.hpp"

extern "C" pid_t __fork();

namespace {

int kernel_madvise(void* start, size_t length, int advice) {
  return static_cast<int>(syscall(SYS_madvise, start, length, advice));
}

pid_t (*next_fork)() = __fork;
gnisim::port::Madvise next_madvise = kernel_madvise;

// Other libraries stand in for these too, as an MPI does to keep its cache of registrations right.
[[gnu::constructor(101)]] void find_next_functions() {
  // A static program has no loader to ask.
  if (getauxval(AT_BASE) == 0) return;
  if (void* found = dlsym(RTLD_NEXT, "fork")) next_fork = reinterpret_cast<pid_t (*)()>(found);
  if (void* found = dlsym(RTLD_NEXT, "madvise"))
    next_madvise = reinterpret_cast<gnisim::port::Madvise>(found);
  // The program must not find an error of ours there.
  dlerror();
}

}  // namespace

extern "C" {
[[gnu::weak]] pid_t fork() noexcept {
  gnisim::ugni::warn_of_fork();
  return gnisim::port::MappableMemory::of_process().fork_by(next_fork);
}

[[gnu::weak]] int madvise(void* start, size_t length, int advice) noexcept {
  return gnisim::port::advise(start, length, advice, next_madvise);
}
}
