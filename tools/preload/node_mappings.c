/* The calls that unmap memory or map over it. Once the process has registered memory, libugni hears of
 * them, so that an old handle never reaches what is mapped there next. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "nic_sim/host/mapping_hooks.h"
#include "node.h"

static const struct gnisim_unmap_hooks* _Atomic hooks;

void gnisim_node_join(const struct gnisim_unmap_hooks* joined) { hooks = joined; }

static bool begin(const void* start, size_t bytes) { return hooks != NULL && hooks->begin(start, bytes); }

/* An allocator may map before the C library can be asked for anything. */
static void* map_directly(void* at, size_t bytes, int protection, int flags, int fd, off_t offset) {
  return (void*)syscall(SYS_mmap, at, bytes, protection, flags, fd, offset);
}
static int unmap_directly(void* start, size_t bytes) { return (int)syscall(SYS_munmap, start, bytes); }
static void* remap_directly(void* start, size_t bytes, size_t new_bytes, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* const to = va_arg(rest, void*);
  va_end(rest);
  return (void*)syscall(SYS_mremap, start, bytes, new_bytes, flags, to);
}

#define FOUND_EARLY(name, until_then)                          \
  static __typeof__(name)* next_##name = until_then;           \
  __attribute__((constructor)) static void find_##name(void) { \
    FIND_NEXT(name);                                           \
    next_##name = next;                                        \
  }

FOUND_EARLY(mmap, map_directly)
FOUND_EARLY(munmap, unmap_directly)
FOUND_EARLY(mremap, remap_directly)

void* map_pages(void* at, size_t bytes, int protection, int flags, int fd, off_t offset) {
  const bool tells = (flags & MAP_FIXED) != 0 && begin(at, bytes);
  void* const memory = next_mmap(at, bytes, protection, flags, fd, offset);
  if (!tells) return memory;
  if (memory != MAP_FAILED) hooks->tell(memory, bytes);
  hooks->end();
  return memory;
}

int unmap_pages(void* start, size_t bytes) {
  const bool tells = begin(start, bytes);
  const int result = next_munmap(start, bytes);
  if (!tells) return result;
  if (result == 0) hooks->tell(start, bytes);
  hooks->end();
  return result;
}

static size_t whole_pages(size_t bytes) { return bytes + -bytes % (size_t)getpagesize(); }

void* mremap(void* start, size_t bytes, size_t new_bytes, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* const to = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(rest, void*) : NULL;
  va_end(rest);
  const bool tells = begin(start, bytes) || ((flags & MREMAP_FIXED) != 0 && begin(to, new_bytes));
  void* const memory = next_mremap(start, bytes, new_bytes, flags, to);
  if (!tells) return memory;
  if (memory != MAP_FAILED) {
    const size_t kept = memory == start ? whole_pages(new_bytes) : 0;
    if (kept < bytes) hooks->tell((char*)start + kept, bytes - kept);
    if ((flags & MREMAP_FIXED) != 0) hooks->tell(memory, new_bytes);
  }
  hooks->end();
  return memory;
}

void* shmat(int segment, const void* at, int flags) {
  FIND_NEXT(shmat);
  struct shmid_ds status;
  const bool tells = (flags & SHM_REMAP) != 0 && shmctl(segment, IPC_STAT, &status) == 0 &&
                     begin((char*)at - (uintptr_t)at % SHMLBA, status.shm_segsz);
  void* const memory = next(segment, at, flags);
  if (!tells) return memory;
  if (memory != MAP_FAILED) hooks->tell(memory, status.shm_segsz);
  hooks->end();
  return memory;
}

int shmdt(const void* start) {
  FIND_NEXT(shmdt);
  if (!begin(start, SIZE_MAX)) return next(start);
  struct iovec pieces[16];
  const size_t count = hooks->find_attached(start, pieces, sizeof pieces / sizeof *pieces);
  const int result = next(start);
  for (size_t piece = 0; result == 0 && piece < count; ++piece)
    hooks->tell(pieces[piece].iov_base, pieces[piece].iov_len);
  hooks->end();
  return result;
}
