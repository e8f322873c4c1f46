/* Uses the files of a huge-page folder in the way that its argument names. */
#include <assert.h>
#include <fcntl.h>
#include <hugetlbfs.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <udreg_pub.h>
#include <unistd.h>

#include "docs/examples/pair.h"

enum { PAGE = 2 << 20 };

static char* path_of(const char* name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s", hugetlbfs_find_path_for_size(PAGE), name);
  return path;
}

static int new_file(void) {
  char* path = path_of("XXXXXX");
  const int fd = mkstemp(path);
  assert(fd >= 0 && unlink(path) == 0);
  return fd;
}

static long* map(int fd, int flags, int pages, int first_page) {
  long* words = mmap(NULL, (size_t)pages * PAGE, PROT_READ | PROT_WRITE, flags, fd, (off_t)first_page * PAGE);
  assert(words != MAP_FAILED && (uintptr_t)words % PAGE == 0);
  return words;
}

static int mappings_of_huge_files(void) {
  int count = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  for (char line[1024]; fgets(line, sizeof line, maps) != NULL;)
    count += strstr(line, "gnisim-hugetlbfs") != NULL;
  fclose(maps);
  return count;
}

/* Registers a page, and makes it the target of the peer's puts. */
static void offer(long* words) {
  side_t offered = own;
  side_t sides[2];
  offered.memory = (void*)words;
  assert(GNI_MemRegister(nic, (uintptr_t)words, PAGE, NULL, 0, -1, &offered.handle) == GNI_RC_SUCCESS);
  PMI_Allgather(&offered, sides, sizeof offered);
  peer = sides[1 - own.rank];
}

static int put(long value) {
  own.memory[0] = value;
  gni_post_descriptor_t post = describe(GNI_POST_FMA_PUT, 0);
  post.cq_mode = GNI_CQMODE_GLOBAL_EVENT;
  CHECK(GNI_PostFma(endpoint, &post));
  const int has_landed = strcmp(outcome(), "ok") == 0;
  PMI_Barrier();
  return has_landed;
}

static void reach(int fd, int flags) {
  long* words = map(fd, flags, 1, 3);
  offer(words);
  assert(put(7) && words[0] == 7);
  /* The peer's file is mapped here, so a put needs no system call. */
  assert(mappings_of_huge_files() == 2);
  if (fork() == 0) _exit(words[0]++ != 7);
  int status = 0;
  assert(wait(&status) > 0 && status == 0 && words[0] == (flags == MAP_SHARED ? 8 : 7));
  assert(madvise(words, PAGE, MADV_DONTNEED) == 0 && words[0] == (flags == MAP_SHARED ? 8 : 0));
  assert(munmap(words, PAGE) == 0);
  PMI_Barrier();
  assert(!put(9));
  assert(map(fd, flags, 1, 3)[0] == (flags == MAP_SHARED ? 8 : 0));
}

static void unmap_in_parts(void) {
  enum { PAGE_WORDS = PAGE / sizeof(long) };
  const int fd = new_file();
  long* words = map(fd, MAP_SHARED, 3, 0);
  long* middle = words + PAGE_WORDS;
  assert(munmap(middle, PAGE) == 0);
  assert(mmap(middle, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)5 * PAGE) == middle);
  for (int turn = 0; turn < 4; ++turn) {
    long* page = words + (ptrdiff_t)((turn + 1) % 3) * PAGE_WORDS;
    offer(page);
    assert(put(turn + 1) && page[0] == turn + 1);
  }
}

static void shrink_under_a_put(void) {
  const int fd = new_file();
  offer(map(fd, MAP_SHARED, 1, 0));
  assert(ftruncate(fd, 0) == 0);
  PMI_Barrier();
  assert(put(1));
}

static void share_by_name(void) {
  long* words = map(open(path_of("shared"), O_RDWR | O_CREAT, 0600), MAP_SHARED, 1, 0);
  __atomic_fetch_add(words, 1, __ATOMIC_SEQ_CST);
  PMI_Barrier();
  printf("%ld\n", words[0]);
}

static int open_files(void) {
  int count = 0;
  for (int fd = 0; fd < 4096; ++fd) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

static void* count_registration(void* address, uint64_t length, void* count) {
  gni_mem_handle_t handle;
  assert(GNI_MemRegister(nic, (uintptr_t)address, length, NULL, 0, -1, &handle) == GNI_RC_SUCCESS);
  return ++*(int*)count, address;
}
static uint32_t skip_deregistration(void* data, void* context) { return data == context; }

static void map_again_and_again(void) {
  int registrations = 0;
  udreg_cache_attr_t settings = {.cache_name = "huge",
                                 .max_entries = 8,
                                 .modes = UDREG_CC_MODE_USE_LAZY_DEREG,
                                 .reg_context = &registrations,
                                 .device_reg_func = count_registration,
                                 .device_dereg_func = skip_deregistration};
  udreg_cache_handle_t cache;
  udreg_entry_t* entry;
  assert(UDREG_CacheCreate(&settings) == 0 && UDREG_CacheAccess("huge", &cache) == 0);
  const int fd = new_file();
  int files = 0;
  for (int round = 1; round <= 20; ++round) {
    long* words = map(fd, MAP_PRIVATE, 1, 0);
    assert(UDREG_Register(cache, words, PAGE, &entry) == 0 && registrations == round);
    assert(UDREG_Unregister(cache, entry) == 0 && munmap(words, PAGE) == 0);
    if (round == 1) files = open_files();
  }
  assert(open_files() == files);
}

static void list_mounts(void) {
  FILE* mounts = setmntent("/proc/mounts", "r");
  struct statfs status;
  for (const struct mntent* mount; (mount = getmntent(mounts)) != NULL && own.rank == 0;) {
    if (strstr(mount->mnt_dir, "gnisim") != NULL && strcmp(mount->mnt_type, "hugetlbfs") == 0 &&
        statfs(mount->mnt_dir, &status) == 0 && status.f_type == HUGETLBFS_MAGIC)
      printf("%ld ", (long)status.f_bsize >> 20);
  }
  assert(hugetlbfs_find_path_for_size(3 << 20) == NULL && hugetlbfs_find_path() != NULL);
}

int main(int count, char** words) {
  const char* way = count > 1 ? words[1] : "";
  connect_pair();
  if (strcmp(way, "private") == 0)
    reach(new_file(), MAP_PRIVATE);
  else if (strcmp(way, "shared") == 0)
    reach(new_file(), MAP_SHARED);
  else if (strcmp(way, "unlinked") == 0)
    reach(hugetlbfs_unlinked_fd_for_size(PAGE), MAP_SHARED);
  else if (strcmp(way, "parts") == 0)
    unmap_in_parts();
  else if (strcmp(way, "shrunk") == 0)
    shrink_under_a_put();
  else if (strcmp(way, "named") == 0)
    share_by_name();
  else if (strcmp(way, "again") == 0)
    map_again_and_again();
  else if (strcmp(way, "mounts") == 0)
    list_mounts();
  else
    return 2;
  return finish();
}
