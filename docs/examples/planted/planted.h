/* What the programs of this folder share. Each is correct as it is, and has four bugs that -DBUG=N plants. A
 * line of its first comment, such as "Bug 3: ...", tells each. */
#ifndef PLANTED_H
#define PLANTED_H

#include <assert.h>
#include <dmapp.h>
#include <pmi.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUG
#define BUG 0
#endif

static dmapp_jobinfo_t job;
static dmapp_seg_desc_t* const heap = &job.sheap_seg;

static inline void check(dmapp_return_t code) {
  if (code != DMAPP_RC_SUCCESS) exit(2);
}

static inline void start(void) {
  check(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
}

static inline void* allocate(size_t bytes) {
  void* memory = dmapp_sheap_malloc(bytes);
  if (memory == NULL) exit(2);
  return memset(memory, 0, bytes);
}

static inline int64_t load(int64_t* word, int pe) {
  int64_t value = 0;
  check(dmapp_get(&value, word, heap, pe, 1, DMAPP_QW));
  return value;
}

static inline void store(int64_t* word, int pe, int64_t value) {
  check(dmapp_put(word, heap, pe, &value, 1, DMAPP_QW));
}

static inline int64_t fetch_add(int64_t* word, int pe, int64_t amount) {
  int64_t old = 0;
  check(dmapp_afadd_qw(&old, word, heap, pe, amount));
  return old;
}

/* Gives whether the word held `expected`. */
static inline int swap_if(int64_t* word, int pe, int64_t expected, int64_t wanted) {
  int64_t old = 0;
  check(dmapp_acswap_qw(&old, word, heap, pe, expected, wanted));
  return old == expected;
}

/* For a word of this PE's own. */
static inline void await_at_least(const int64_t* word, int64_t least) {
  while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < least) sched_yield();
}

#endif
