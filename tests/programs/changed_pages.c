/* Changes a page of its static data before libugni starts, and checks that the change lasts.
 * Usage: changed_pages file|guard|code|none [LIBRARY TO LOAD] */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mappable.h"

static _Alignas(1 << 16) char page[1 << 16];
static int file;

static void change(int count, char** words) {
  assert(count > 1);
  file = open("page", O_RDWR | O_CREAT | O_TRUNC, 0600);
  assert(ftruncate(file, sizeof page) == 0);
  page[0] = 1;
  if (strcmp(words[1], "file") == 0)
    assert(mmap(page, sizeof page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == page);
  if (strcmp(words[1], "guard") == 0) mprotect(page, sizeof page, PROT_NONE);
  if (strcmp(words[1], "code") == 0) mprotect(page, sizeof page, PROT_READ | PROT_WRITE | PROT_EXEC);
}

/* It runs before the constructors of all libraries. */
__attribute__((section(".preinit_array"), used)) static void (*const early)(int, char**) = change;

int main(int count, char** words) {
  if (count > 2) assert(dlopen(words[2], RTLD_NOW | RTLD_GLOBAL) != NULL);
  char line[512];
  char start[32];
  snprintf(start, sizeof start, "%08lx-", (unsigned long)page);
  for (FILE* maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps) != NULL;) {
    if (strcmp(words[1], "none") != 0 && strncmp(line, start, strlen(start)) == 0)
      printf("%.4s ", strchr(line, ' ') + 1);
  }
  printf("%d\n", is_static_data_mappable());
  return 0;
}
