/* Makes the files of a node's huge-page folders behave as those of hugetlbfs do.
 *
 * A mapping grows its file, and is aligned to the size of a page. libugni is told of each, so that peers map
 * it too, and reach it as fast as the symmetric heap. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "node.h"
#include "ugni/include/gnisim.h"

#pragma weak gnisim_mem_adopt
#pragma weak gnisim_mem_disown

/* 0 for any other file. */
static long page_bytes_at(const char* path) {
  const char* mark = strstr(path, GNISIM_HUGE_PAGE_MARK);
  const long bytes = mark != NULL ? strtol(mark + strlen(GNISIM_HUGE_PAGE_MARK), NULL, 10) : 0;
  return bytes > getpagesize() && (bytes & (bytes - 1)) == 0 ? bytes : 0;
}

static long page_bytes_of(int fd) {
  char link[32];
  node_path path = "";
  const int saved_errno = errno;
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  const bool is_known = readlink(link, path, sizeof path - 1) > 0;
  errno = saved_errno;
  return is_known ? page_bytes_at(path) : 0;
}

#define STATFS(name, Place, Status, page_bytes, set_type)                             \
  int name(Place place, struct Status* status) {                                      \
    FIND_NEXT(name);                                                                  \
    const int result = next(place, status);                                           \
    const long bytes = result == 0 ? page_bytes(place) : 0;                           \
    if (bytes == 0) return result;                                                    \
    status->f_blocks = status->f_blocks * status->f_frsize / bytes;                   \
    status->f_bfree = status->f_bavail = status->f_bavail * status->f_frsize / bytes; \
    status->f_bsize = status->f_frsize = bytes;                                       \
    (void)(set_type);                                                                 \
    return 0;                                                                         \
  }

#define STATFS_FAMILY(large)                                                                         \
  STATFS(statfs##large, const char*, statfs##large, page_bytes_at, status->f_type = HUGETLBFS_MAGIC) \
  STATFS(fstatfs##large, int, statfs##large, page_bytes_of, status->f_type = HUGETLBFS_MAGIC)        \
  STATFS(statvfs##large, const char*, statvfs##large, page_bytes_at, 0)                              \
  STATFS(fstatvfs##large, int, statvfs##large, page_bytes_of, 0)

STATFS_FAMILY()
STATFS_FAMILY(64)

/* ---- What libugni has adopted ----
 * An allocator unmaps under its own locks, so the look at this table takes none. A span is free while it ends
 * at 0. */

enum { SPANS_MAX = 4096 };
static struct span { _Atomic uintptr_t start, end; } spans[SPANS_MAX];
static atomic_int spans_used;

static bool remember(uintptr_t start, uintptr_t end) {
  for (int index = 0; index < SPANS_MAX; ++index) {
    /* While it is being filled it ends at 1, and so overlaps nothing. */
    if (!atomic_compare_exchange_strong(&spans[index].end, &(uintptr_t){0}, 1)) continue;
    spans[index].start = start;
    spans[index].end = end;
    for (int used = spans_used;
         used <= index && !atomic_compare_exchange_weak(&spans_used, &used, index + 1);) {
    }
    return true;
  }
  return false;
}

static void forget(uintptr_t start, uintptr_t end) {
  for (struct span* span = spans; span < spans + spans_used; ++span) {
    const uintptr_t old_end = span->end;
    const uintptr_t old_start = span->start;
    const uintptr_t first = old_start > start ? old_start : start;
    const uintptr_t last = old_end < end ? old_end : end;
    if (first >= last) continue;
    span->end = old_start < first ? first : 0;
    if (last < old_end) remember(last, old_end);
    gnisim_mem_disown((void*)first, last - first);
  }
}

/* ---- Mappings ---- */

static char* reserve_aligned(void* hint, size_t bytes, size_t page) {
  char* room = map_pages(hint, bytes + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return room;
  const size_t lead = -(uintptr_t)room % page;
  if (lead != 0) unmap_pages(room, lead);
  unmap_pages(room + lead + bytes, page - lead);
  return room + lead;
}

/* Unlike ftruncate, this cannot shrink a file that another process has grown meanwhile. */
static bool grow(int fd, off_t end) {
  if (fallocate(fd, 0, end - 1, 1) == 0) return true;
  struct stat file;
  return fstat(fd, &file) == 0 && (file.st_size >= end || ftruncate(fd, end) == 0);
}

static void* map_file(void* at, size_t bytes, size_t page, int protection, int flags, int fd, off_t offset) {
  const bool is_placed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  if ((flags & MAP_FIXED) != 0) forget((uintptr_t)at, (uintptr_t)at + bytes);
  if (!is_placed && (at = reserve_aligned(at, bytes, page)) == MAP_FAILED) return MAP_FAILED;
  void* memory = map_pages(at, bytes, protection, flags | (is_placed ? 0 : MAP_FIXED), fd, offset);
  if (memory == MAP_FAILED && !is_placed) {
    const int error = errno;
    unmap_pages(at, bytes);
    errno = error;
  }
  return memory;
}

static void* map_huge(void* at, size_t length, size_t page, int protection, int flags, int fd, off_t offset) {
  const size_t bytes = (length + page - 1) / page * page;
  const bool is_private = (flags & MAP_TYPE) == MAP_PRIVATE;
  flags &= ~MAP_HUGETLB;
  /* Peers cannot map a private mapping. One of nothing but zeros is as well a shared one of a new file. */
  struct stat file;
  const bool is_replaced =
      is_private && gnisim_mem_adopt != NULL && fstat(fd, &file) == 0 && file.st_blocks == 0;
  if (is_replaced) {
    fd = memfd_create("gnisim-hugetlbfs", MFD_CLOEXEC);
    offset = 0;
    flags = (flags & ~MAP_TYPE) | MAP_SHARED;
    if (fd < 0) return MAP_FAILED;
  }
  const bool is_large_enough =
      (is_replaced ? ftruncate(fd, (off_t)bytes) == 0 : grow(fd, offset + (off_t)bytes)) ||
      (protection & PROT_WRITE) == 0;
  char* memory = is_large_enough ? map_file(at, bytes, page, protection, flags, fd, offset) : MAP_FAILED;
  if (memory != MAP_FAILED && (is_replaced || !is_private) && gnisim_mem_adopt != NULL) {
    const bool is_remembered = remember((uintptr_t)memory, (uintptr_t)memory + bytes);
    if (!is_remembered ||
        gnisim_mem_adopt(memory, bytes, fd, (uint64_t)offset, is_replaced) != GNI_RC_SUCCESS) {
      if (is_replaced) map_pages(memory, bytes, protection, MAP_PRIVATE | MAP_FIXED, fd, 0);
    }
  }
  const int error = errno;
  if (is_replaced) close(fd);
  errno = error;
  return memory;
}

void* mmap(void* at, size_t length, int protection, int flags, int fd, off_t offset) {
  const long page = (flags & MAP_ANONYMOUS) == 0 && length != 0 ? page_bytes_of(fd) : 0;
  return page != 0 ? map_huge(at, length, (size_t)page, protection, flags, fd, offset)
                   : map_pages(at, length, protection, flags, fd, offset);
}

void* mmap64(void* at, size_t length, int protection, int flags, int fd, off64_t offset) {
  return mmap(at, length, protection, flags, fd, offset);
}

int munmap(void* start, size_t length) {
  if (spans_used != 0) {
    const uintptr_t page = (uintptr_t)getpagesize();
    if ((uintptr_t)start % page == 0)
      forget((uintptr_t)start, (uintptr_t)start + (length + page - 1) / page * page);
  }
  return unmap_pages(start, length);
}
