/* What the gallery's GASPI programs share. gallery.h says how they are built. */
#ifndef GASPI_GALLERY_H
#define GASPI_GALLERY_H

#include <GASPI.h>
#include <assert.h>
#include <stddef.h>

#ifndef MENDED
#define MENDED 0
#endif

/* A block has that many words, and that many bytes. */
enum { BLOCK = 64, WORD = sizeof(long), BYTES = BLOCK * WORD };

static gaspi_rank_t me;

/* Gives segment 0, which has 16 blocks of zeroed words. */
static inline long* start(void) {
  gaspi_pointer_t words = 0;
  gaspi_proc_init(GASPI_BLOCK);
  gaspi_proc_rank(&me);
  gaspi_segment_create(0, (gaspi_size_t)16 * BYTES, GASPI_GROUP_ALL, GASPI_BLOCK, GASPI_MEM_INITIALIZED);
  gaspi_segment_ptr(0, &words);
  return words;
}

/* Waits for that notification of segment 0, and resets it. */
static inline void take(gaspi_notification_id_t id) {
  gaspi_notification_id_t found = 0;
  gaspi_notification_t value = 0;
  gaspi_notify_waitsome(0, id, 1, &found, GASPI_BLOCK);
  gaspi_notify_reset(0, found, &value);
}

static inline int finish(void) {
  gaspi_wait(0, GASPI_BLOCK);
  gaspi_wait(1, GASPI_BLOCK);
  gaspi_barrier(GASPI_GROUP_ALL, GASPI_BLOCK);
  return gaspi_proc_term(GASPI_BLOCK);
}

#endif
