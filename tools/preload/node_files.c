/* The files under /proc that only a Cray's node has, and its additions to two that every host has. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "node.h"

/* ---- Contents ---- */

static void copy_hosts(const char* path, FILE* to) {
  FIND_NEXT(fopen);
  FILE* from = next(path, "re");
  if (from == NULL) return;
  for (int letter = 0; (letter = getc(from)) != EOF;) putc(letter, to);
  fclose(from);
}

static void print_nid(FILE* to, const char* node) {
  fprintf(to, "%ld\n", number_of_node(name_of_node(node)));
}

static void print_cname(FILE* to, const char* node) {
  const char* cname = getenv(GNISIM_NODE_CNAME_VARIABLE);
  fprintf(to, "%s\n", cname != NULL ? cname : name_of_node(node));
}

/* No core is set aside for the system. */
static void print_job(FILE* to, const char* node) { (void)node, fputs("corespec num_sys_cpus 0\n", to); }

static void print_task_is_app(FILE* to, const char* node) { (void)node, fputs("1\n", to); }

static void print_mounts(FILE* to, const char* node) {
  (void)node;
  copy_hosts("/proc/self/mounts", to);
  for (long megabytes = 2; megabytes <= 512; megabytes *= 2) {
    node_path folder;
    char options[48];
    snprintf(options, sizeof options, "rw,pagesize=%ldM", megabytes);
    if (gnisim_node_huge_folder(megabytes << 20, folder))
      addmntent(to, &(struct mntent){"none", folder, "hugetlbfs", options, 0, 0});
  }
}

/* A Cray's table is static, and lists the whole machine. A hardware address ends in the node's number. */
static void print_arp(FILE* to, const char* node) {
  (void)node;
  copy_hosts("/proc/net/arp", to);
  for (unsigned number = 0; number < GNISIM_NODES_MAX; ++number) {
    const uint32_t address = address_of_node(number);
    fprintf(to, "%u.%u.%u.%u 0x1 0x6 00:01:01:00:%02x:%02x * ipogif0\n", address >> 24, address >> 16 & 255,
            address >> 8 & 255, address & 255, number >> 8, number & 255);
  }
}

/* ---- Paths ---- */

typedef void printer(FILE* to, const char* node);

static bool holds(const char* path, const char* text, size_t bytes) {
  FIND_NEXT(fopen);
  FILE* file = next(path, "re");
  if (file == NULL) return false;
  size_t same = 0;
  while (same < bytes && getc(file) == (unsigned char)text[same]) ++same;
  const bool is_same = same == bytes && getc(file) == EOF;
  fclose(file);
  return is_same;
}

/* Another PE of the node may be reading it, so it is replaced whole. */
static bool replace(const char* node, const char* path, const char* text, size_t bytes) {
  node_path draft;
  snprintf(draft, sizeof draft, "%s/cray_xt", node);
  if (!make_folder(draft)) return false;
  snprintf(draft, sizeof draft, "%s/draft.XXXXXX", node);
  const int fd = mkostemp(draft, O_CLOEXEC);
  if (fd < 0) return false;
  const bool is_written = write(fd, text, bytes) == (ssize_t)bytes && fchmod(fd, S_IRUSR) == 0;
  close(fd);
  /* The first of several that make it at once wins, so that none sees it change. */
  const bool is_placed =
      is_written && (link(draft, path) == 0 || holds(path, text, bytes) || rename(draft, path) == 0);
  unlink(draft);
  return is_placed;
}

/* A file stays the same one while its contents do, which cp checks. */
static bool write_file(const char* node, const char* name, printer* print, node_path path) {
  char* text = NULL;
  size_t bytes = 0;
  FILE* stream = open_memstream(&text, &bytes);
  if (stream == NULL) return false;
  print(stream, node);
  snprintf(path, sizeof(node_path), "%s/%s", node, name);
  const bool is_there = fclose(stream) == 0 && (holds(path, text, bytes) || replace(node, path, text, bytes));
  free(text);
  return is_there;
}

static bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static const char* lead_in_proc(const char* path, bool only_writes, node_path room) {
  const char* name = path + strlen("/proc/");
  const char* node = NULL;
  const bool is_job = strcmp(name, "job") == 0;
  if ((is_job || strcmp(strrchr(path, '/'), "/task_is_app") == 0) && (node = node_folder()) != NULL) {
    /* What programs write there are hints on where their threads should run. */
    if (only_writes) return "/dev/null";
    return write_file(node, is_job ? "job" : "task_is_app", is_job ? print_job : print_task_is_app, room)
               ? room
               : path;
  }
  if (starts_with(name, "cray_xt") && (node = node_folder()) != NULL &&
      write_file(node, "cray_xt/nid", print_nid, room) &&
      write_file(node, "cray_xt/cname", print_cname, room))
    return snprintf(room, sizeof(node_path), "%s/%s", node, name) < (int)sizeof(node_path) ? room : path;
  /* Much that is no PE reads these, so they make nobody join. */
  const bool is_mounts = strcmp(name, "mounts") == 0 || strcmp(name, "self/mounts") == 0;
  if ((is_mounts || strcmp(name, "net/arp") == 0) && (node = known_node_folder()) != NULL)
    return write_file(node, is_mounts ? "mounts" : "arp", is_mounts ? print_mounts : print_arp, room) ? room
                                                                                                      : path;
  return path;
}

/* The C library declares that no path is null, yet answers one with an error, which the volatile keeps. */
static const char* lead(const char* volatile path, bool only_writes, node_path room) {
  if (path == NULL || !starts_with(path, "/proc/")) return path;
  const int saved_errno = errno;
  const char* found = lead_in_proc(path, only_writes, room);
  errno = saved_errno;
  return found;
}

/* ---- The calls that take one ---- */

#define LEAD(result, name, parameters, writes, arguments) \
  result name parameters {                                \
    FIND_NEXT(name);                                      \
    node_path room;                                       \
    path = lead(path, writes, room);                      \
    return next arguments;                                \
  }

#define FOR_WRITING(flags) (((flags)&O_ACCMODE) == O_WRONLY)

#define OPEN(name, parameters, ...)                                                     \
  int name parameters {                                                                 \
    FIND_NEXT(name);                                                                    \
    va_list rest;                                                                       \
    va_start(rest, flags);                                                              \
    const bool makes_file = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
    const mode_t mode = makes_file ? va_arg(rest, mode_t) : 0;                          \
    va_end(rest);                                                                       \
    node_path room;                                                                     \
    path = lead(path, FOR_WRITING(flags), room);                                        \
    return next(__VA_ARGS__, flags, mode);                                              \
  }

/* Each has a second name for large files. Those with _2 are what _FORTIFY_SOURCE calls. */
#define FAMILY(large)                                                                                 \
  int __open##large##_2(const char* path, int flags);                                                 \
  int __openat##large##_2(int at, const char* path, int flags);                                       \
  OPEN(open##large, (const char* path, int flags, ...), path)                                         \
  OPEN(openat##large, (int at, const char* path, int flags, ...), at, path)                           \
  LEAD(int, __open##large##_2, (const char* path, int flags), FOR_WRITING(flags), (path, flags))      \
  LEAD(int, __openat##large##_2, (int at, const char* path, int flags), FOR_WRITING(flags),           \
       (at, path, flags))                                                                             \
  LEAD(FILE*, fopen##large, (const char* path, const char* mode), mode[0] != 'r', (path, mode))       \
  LEAD(int, stat##large, (const char* path, struct stat##large* status), false, (path, status))       \
  LEAD(int, lstat##large, (const char* path, struct stat##large* status), false, (path, status))      \
  LEAD(int, fstatat##large, (int at, const char* path, struct stat##large* status, int flags), false, \
       (at, path, status, flags))

FAMILY()
FAMILY(64)
LEAD(int, statx, (int at, const char* path, int flags, unsigned mask, struct statx* status), false,
     (at, path, flags, mask, status))
LEAD(int, access, (const char* path, int mode), false, (path, mode))
LEAD(int, eaccess, (const char* path, int mode), false, (path, mode))
LEAD(int, euidaccess, (const char* path, int mode), false, (path, mode))
LEAD(int, faccessat, (int at, const char* path, int mode, int flags), false, (at, path, mode, flags))
LEAD(int, chdir, (const char* path), false, (path))
LEAD(char*, realpath, (const char* path, char* to), false, (path, to))
LEAD(ssize_t, getxattr, (const char* path, const char* name, void* to, size_t bytes), false,
     (path, name, to, bytes))
LEAD(ssize_t, lgetxattr, (const char* path, const char* name, void* to, size_t bytes), false,
     (path, name, to, bytes))
LEAD(DIR*, opendir, (const char* path), false, (path))
LEAD(FILE*, setmntent, (const char* path, const char* mode), mode[0] != 'r', (path, mode))
