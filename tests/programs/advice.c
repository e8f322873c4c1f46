/* Prints what madvise does to static data, and last whether that is mappable. It needs nothing of gnisim. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mappable.h"

/* Whole pages on any processor. */
enum { part = 1 << 16 };
static _Alignas(part) char zeroed[4][part];
static _Alignas(part) char preset[2][part] = {{1}, {2}};

static void show(const char* when) {
  printf("%s: %d %d %d %d, %d %d\n", when, zeroed[0][0], zeroed[1][0], zeroed[2][0], zeroed[3][0],
         preset[0][0], preset[1][0]);
  fflush(stdout);
}

static void fill(void) {
  memset(zeroed, 7, sizeof zeroed);
  memset(preset, 7, sizeof preset);
}

static void advise(void* start, size_t bytes, int advice) {
  printf("advice %d gives %d\n", advice, madvise(start, bytes, advice) == 0 ? 0 : errno);
}

static void show_descendants(int depth) {
  fill();
  show("before a fork");
  if (fork() == 0) {
    show("child");
    if (depth > 1) show_descendants(depth - 1);
    _exit(0);
  }
  wait(NULL);
  show("parent");
}

int main(void) {
  fill();
  advise(zeroed[1], part - 1, MADV_DONTNEED);
  advise(preset[1], part, MADV_DONTNEED);
  advise(zeroed[0] + 1, part, MADV_DONTNEED);
  advise(zeroed[0], part, MADV_REMOVE);
  advise(preset[0], part, MADV_FREE);
  advise(preset[0], part, MADV_WIPEONFORK);
  show("dropped");
  advise(zeroed, sizeof zeroed, MADV_FREE);
  advise(zeroed[1], 2 * part, MADV_WIPEONFORK);
  advise(zeroed[2], part, MADV_KEEPONFORK);
  show_descendants(2);
  mprotect(zeroed[0], part, PROT_READ);
  if (mmap(zeroed[2], part, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
      MAP_FAILED)
    return 1;
  zeroed[2][0] = 5;
  advise(zeroed, sizeof zeroed, MADV_DONTNEED);
  show("mixed");
  printf("%d\n", is_static_data_mappable());
  return 0;
}
