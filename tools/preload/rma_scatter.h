/* Gathers small accesses that do not follow each other, as down a column or through a hash table, into a
 * bitmap for each line of memory and instruction. In the end they mostly cover long ranges, which cost the
 * checker less. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nic_sim/model/note.h"

enum { LINE_BYTES = 512, LINE_WORDS = LINE_BYTES / 64, LINES = 1 << 15 };

struct line {
  /* 0 for none. */
  uint64_t key;
  /* Its subject is the line's address. */
  struct gnisim_note access;
  uint64_t touched[LINE_WORDS];
};

/* All zero is empty. */
struct scatter {
  struct line lines[LINES];
  uint16_t used[LINES];
  size_t used_count;
};

static inline bool is_full(const struct scatter* scatter) { return scatter->used_count >= LINES / 2; }

/* False if the access does not lie within 64 aligned bytes. */
static inline bool scatter_add(struct scatter* scatter, uint64_t key, struct gnisim_note access) {
  const uint64_t offset = access.subject % LINE_BYTES;
  if (offset % 64 + access.amount > 64) return false;
  access.subject -= offset;
  size_t index = gnisim_mix(key, access.subject) >> 49;
  struct line* line = &scatter->lines[index];
  while (line->key != 0 && (line->key != key || line->access.subject != access.subject))
    line = &scatter->lines[index = (index + 1) % LINES];
  if (line->key == 0) {
    *line = (struct line){key, access, {0}};
    scatter->used[scatter->used_count++] = (uint16_t)index;
  }
  line->touched[offset / 64] |= UINT64_MAX >> (64 - access.amount) << offset % 64;
  return true;
}

/* From `from`, the first byte whose bit is as `is_touched` says; else LINE_BYTES. */
static inline size_t next_in(const struct line* line, size_t from, bool is_touched) {
  for (; from < LINE_BYTES; from = (from / 64 + 1) * 64) {
    const uint64_t bits = (is_touched ? line->touched[from / 64] : ~line->touched[from / 64]) >> from % 64;
    if (bits != 0) return from + (size_t)__builtin_ctzll(bits);
  }
  return LINE_BYTES;
}

/* Gives each range to `take`, and leaves the bitmaps empty. */
static inline void scatter_drain(struct scatter* scatter, void (*take)(struct gnisim_note)) {
  for (size_t index = 0; index < scatter->used_count; ++index) {
    struct line* line = &scatter->lines[scatter->used[index]];
    for (size_t start = next_in(line, 0, true), end = 0; start < LINE_BYTES;
         start = next_in(line, end, true)) {
      end = next_in(line, start, false);
      take((struct gnisim_note){line->access.kind, 0, line->access.site, line->access.subject + start,
                                end - start});
    }
    line->key = 0;
  }
  scatter->used_count = 0;
}
