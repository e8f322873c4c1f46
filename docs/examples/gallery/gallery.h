/* What the gallery's programs share. Each is built twice: as it is, and with -DMENDED=1 as its mended twin.
 * Its first comment says what finds the bug, and the lines that end in "named" are those that gnisim must
 * name. */
#ifndef GALLERY_H
#define GALLERY_H

#include <assert.h>
#include <dmapp.h>
#include <pmi.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef MENDED
#define MENDED 0
#endif

enum { BLOCK = 64 };

static dmapp_jobinfo_t job;
static dmapp_seg_desc_t* const heap = &job.sheap_seg;

/* Gives 16 blocks of zeroed words of the symmetric heap. */
static inline int64_t* start(void) {
  if (dmapp_init(NULL, NULL) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS) exit(2);
  int64_t* words = dmapp_sheap_malloc(sizeof *words * 16 * BLOCK);
  memset(words, 0, sizeof *words * 16 * BLOCK);
  PMI_Barrier();
  return words;
}

static inline void fill(int64_t* block, int64_t value) {
  for (int word = 0; word < BLOCK; ++word) block[word] = value;
}

static inline int holds(const volatile int64_t* block, int64_t value) {
  int is_all = 1;
  for (int word = 0; word < BLOCK; ++word) is_all &= block[word] == value;
  return is_all;
}

static inline void spin_until(const void* word, int64_t value) {
  while (__atomic_load_n((const int64_t*)word, __ATOMIC_ACQUIRE) != value) sched_yield();
}

#endif
