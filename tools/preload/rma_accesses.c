/* Gathers a thread's loads and stores into ranges, and sends them before the thread synchronises or posts.
 *
 * A hook first looks whether any transfer can touch the address. If so, it mostly extends the range that the
 * same instruction has made under the same callers. An atomic or volatile load is a poll: its hook comes
 * before the load, so it is told of only at the thread's next access or call, when the load is over. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "nic_sim/host/check_hooks.h"
#include "rma_runtime.h"
#include "rma_scatter.h"

enum {
  GRANULE_BITS = 16,
  GRANULES = 1 << 20,
  RANGES = 256,
  NOTES = 128,
  SITES = 2048,
  DEPTHS = 64,
  /* Recursion would make new stacks without end, so deeper callers count only by the innermost. */
  DEPTHS_TOLD_APART = 8,
  WIDEST_ACCESS = 16,
};
enum watch { WATCHED = 1, EXPOSED = 2 };

struct range {
  /* A hash of the instruction and its callers; 0 for none. */
  uint64_t key;
  uintptr_t start;
  uintptr_t end;
  uint32_t site;
  uint16_t kind;
};

struct gathered {
  struct range ranges[RANGES];
  uint8_t used[RANGES];
  size_t used_count;
  struct gnisim_note notes[NOTES];
  size_t note_count;
  struct {
    uint64_t key;
    uint32_t site;
  } sites[SITES];
  /* The poll that has yet to be told of, if its amount is not 0. */
  struct gnisim_note poll;
  /* These need no second note while nothing else has happened. */
  uintptr_t last_polled;
  uint32_t turn_of_last_poll;
  uintptr_t last_stored;
  struct scatter scatter;
};

static _Thread_local struct {
  /* A hash of the callers. */
  uint64_t callers;
  /* Null while a poll is open, so that the next access takes the slow way. */
  struct range* ranges;
  struct gathered* gathered;
  const void* handler_frame;
  uint32_t depth;
  bool is_busy;
  bool runs_program;
  bool has_ended;
  uint64_t outer_callers[DEPTHS];
} self __attribute__((tls_model("initial-exec")));

static const struct gnisim_checker* checker;
/* By a hash of the address. Two granules that share an entry only cost time. */
static uint8_t watches[GRANULES];
static atomic_uint program_threads;
static bool has_threads;

/* The driver links this in if any object lacks the hooks. */
extern const char gnisim_rma_has_plain_code __attribute__((weak));
int __real_munmap(void* start, size_t bytes);

static inline uint8_t* watch_of(uintptr_t address) {
  return &watches[(address >> GRANULE_BITS ^ address >> 28) % GRANULES];
}

static uint16_t flags_for(uintptr_t address) {
  return (*watch_of(address) & EXPOSED) != 0 ? GNISIM_NOTE_EXPOSED : 0;
}

static bool is_watched(uintptr_t start, size_t bytes) {
  for (uintptr_t done = 0; done < bytes && done >> GRANULE_BITS < GRANULES; done += 1 << GRANULE_BITS) {
    if (*watch_of(start + done) != 0) return true;
  }
  return bytes != 0 && *watch_of(start + bytes - 1) != 0;
}

static void watch_all(uint8_t watch) {
  for (volatile uint8_t* each = watches; each != watches + GRANULES; ++each) *each |= watch;
}

void gnisim_rma_watch(uint64_t start, uint64_t bytes, bool is_exposed) {
  const uint8_t watch = WATCHED | (is_exposed ? EXPOSED : 0);
  if (bytes >> GRANULE_BITS >= GRANULES) return watch_all(watch);
  for (uint64_t granule = (start - WIDEST_ACCESS) >> GRANULE_BITS; granule <= (start + bytes) >> GRANULE_BITS;
       ++granule)
    __atomic_fetch_or(watch_of(granule << GRANULE_BITS), watch, __ATOMIC_RELAXED);
}

/* Any memory may become the buffer of a post, after another thread has written it. */
void gnisim_rma_expect_thread(void) {
  if (!has_threads && checker != NULL) watch_all(WATCHED);
  has_threads = true;
}

static __attribute__((noinline)) void enter_program(void) {
  self.runs_program = true;
  if (program_threads++ != 0) gnisim_rma_expect_thread();
}

static void drop_gathered(void) {
  if (self.gathered != NULL) __real_munmap(self.gathered, sizeof *self.gathered);
  self.gathered = NULL;
  self.ranges = NULL;
}

bool gnisim_rma_join(const struct gnisim_checker* its_checker) {
  checker = its_checker;
  drop_gathered();
  if (checker != NULL && has_threads) watch_all(WATCHED);
  return &gnisim_rma_has_plain_code != NULL;
}

/* ---- The slow way ---- */

/* Null if there is nothing to do, or a signal handler has interrupted the runtime. */
static struct gathered* begin_work(int* saved_errno) {
  /* A handler may have been left by longjmp. */
  if (__builtin_frame_address(0) > self.handler_frame) self.handler_frame = NULL;
  if (checker == NULL || self.is_busy || self.has_ended || self.handler_frame != NULL) return NULL;
  *saved_errno = errno;
  self.is_busy = true;
  if (self.gathered == NULL) {
    void* memory =
        mmap(NULL, sizeof *self.gathered, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    self.is_busy = memory != MAP_FAILED;
    self.gathered = self.is_busy ? memory : NULL;
  }
  return self.gathered;
}

static void end_work(int saved_errno) {
  self.ranges = self.gathered->poll.amount == 0 ? self.gathered->ranges : NULL;
  self.is_busy = false;
  errno = saved_errno;
}

static inline uint64_t key_of(uintptr_t place, int kind) {
  return (self.callers + 4 * place + (unsigned)kind) * UINT64_C(0x9E3779B97F4A7C15);
}

static uint32_t site_of(struct gathered* all, uint64_t key) {
  __auto_type known = &all->sites[key >> 32 & (SITES - 1)];
  if (known->key != key) {
    known->site = checker->site();
    known->key = key;
  }
  return known->site;
}

static void send_notes(struct gathered* all) {
  if (all->note_count != 0) checker->send(all->notes, all->note_count);
  all->note_count = 0;
}

static void add_note(struct gathered* all, struct gnisim_note note) {
  all->notes[all->note_count++] = note;
  if (all->note_count == NOTES) send_notes(all);
}

static void add_own_note(struct gnisim_note note) { add_note(self.gathered, note); }

static struct gnisim_note note_of(const struct range* range) {
  return (struct gnisim_note){range->kind, 0, range->site, range->start, range->end - range->start};
}

/* The range has to make room for another. */
static void put_aside(struct gathered* all, const struct range* range) {
  if (!scatter_add(&all->scatter, range->key, note_of(range))) add_note(all, note_of(range));
  if (is_full(&all->scatter)) scatter_drain(&all->scatter, add_own_note);
}

static void add_ranges(struct gathered* all) {
  scatter_drain(&all->scatter, add_own_note);
  for (size_t index = 0; index < all->used_count; ++index) {
    struct range* range = &all->ranges[all->used[index]];
    add_note(all, note_of(range));
    range->key = 0;
  }
  all->used_count = 0;
}

static void close_poll(struct gathered* all) {
  if (all->poll.amount == 0) return;
  const uint32_t turn = checker->turn();
  if (turn == 0 || turn != all->turn_of_last_poll || all->poll.subject != all->last_polled) {
    add_ranges(all);
    add_note(all, all->poll);
    send_notes(all);
    all->last_polled = all->poll.subject;
    all->turn_of_last_poll = turn;
    all->last_stored = 0;
  }
  all->poll.amount = 0;
}

static void flush(struct gathered* all) {
  close_poll(all);
  add_ranges(all);
  send_notes(all);
  all->last_polled = all->last_stored = 0;
}

void gnisim_rma_flush(void) {
  int saved_errno = 0;
  if (!self.runs_program) enter_program();
  struct gathered* all = begin_work(&saved_errno);
  if (all == NULL) return;
  flush(all);
  end_work(saved_errno);
}

static inline bool extend(struct range* range, uint64_t key, uintptr_t start, uintptr_t end) {
  if (__builtin_expect(range->key != key, false)) return false;
  if (__builtin_expect(start == range->end, true)) return range->end = end, true;
  if (start > range->end || end < range->start) return false;
  if (end > range->end) range->end = end;
  if (start < range->start) range->start = start;
  return true;
}

static __attribute__((noinline)) void begin_range(uint64_t key, int kind, uintptr_t start, size_t bytes) {
  int saved_errno = 0;
  struct gathered* all = begin_work(&saved_errno);
  if (all == NULL) return;
  close_poll(all);
  struct range* range = &all->ranges[key >> 56];
  if (!extend(range, key, start, start + bytes)) {
    const uint32_t site = site_of(all, key);
    const bool is_first = range->key != key;
    range->key != 0 ? put_aside(all, range) : (void)(all->used[all->used_count++] = (uint8_t)(key >> 56));
    *range = (struct range){key, start, start + bytes, site, (uint16_t)kind};
    /* Plain code may poll at any moment, and what has come before that must not count as after it. */
    if (&gnisim_rma_has_plain_code != NULL && is_first) {
      add_note(all, note_of(range));
      send_notes(all);
    }
  }
  end_work(saved_errno);
}

static inline __attribute__((always_inline)) void gather(uintptr_t place, int kind, uintptr_t start,
                                                         size_t bytes) {
  const uint64_t key = key_of(place, kind);
  if (__builtin_expect(self.ranges == NULL, false) ||
      !extend(&self.ranges[key >> 56], key, start, start + bytes))
    begin_range(key, kind, start, bytes);
}

void gnisim_rma_access(uintptr_t place, int kind, const volatile void* start, size_t bytes) {
  if (checker != NULL && is_watched((uintptr_t)start, bytes)) gather(place, kind, (uintptr_t)start, bytes);
}

static void open_poll(uintptr_t place, const volatile void* word, size_t bytes, uint16_t flags) {
  int saved_errno = 0;
  struct gathered* all = *watch_of((uintptr_t)word) != 0 ? begin_work(&saved_errno) : NULL;
  if (all == NULL) return;
  if (all->poll.subject != (uintptr_t)word) close_poll(all);
  const uint32_t site = site_of(all, key_of(place, GNISIM_NOTE_ATOMIC_LOAD));
  all->poll = (struct gnisim_note){GNISIM_NOTE_ATOMIC_LOAD, flags, site, (uintptr_t)word, bytes};
  checker->count_poll();
  end_work(saved_errno);
}

void gnisim_rma_atomic_load(uintptr_t place, const volatile void* word, size_t bytes) {
  open_poll(place, word, bytes, 0);
}

void gnisim_rma_atomic_update(uintptr_t place, const volatile void* word, size_t bytes) {
  gnisim_rma_atomic_store(place, word, bytes);
  open_poll(place, word, bytes, GNISIM_NOTE_UPDATE);
}

void gnisim_rma_atomic_store(uintptr_t place, const volatile void* word, size_t bytes) {
  int saved_errno = 0;
  struct gathered* all = *watch_of((uintptr_t)word) != 0 ? begin_work(&saved_errno) : NULL;
  if (all == NULL) return;
  if (all->poll.subject != (uintptr_t)word) close_poll(all);
  if (all->last_stored != (uintptr_t)word || all->used_count != 0) {
    const uint32_t site = site_of(all, key_of(place, GNISIM_NOTE_ATOMIC_STORE));
    close_poll(all);
    add_ranges(all);
    add_note(all, (struct gnisim_note){GNISIM_NOTE_ATOMIC_STORE, flags_for((uintptr_t)word), site,
                                       (uintptr_t)word, bytes});
    send_notes(all);
    all->last_stored = (uintptr_t)word;
  }
  end_work(saved_errno);
}

void gnisim_rma_recycle(uintptr_t place, const void* start, size_t bytes) {
  int saved_errno = 0;
  const bool matters = checker != NULL && start != NULL && is_watched((uintptr_t)start, bytes);
  struct gathered* all = matters ? begin_work(&saved_errno) : NULL;
  if (all == NULL) return;
  const uint32_t site = place != 0 ? site_of(all, key_of(place, GNISIM_NOTE_STORE)) : 0;
  close_poll(all);
  add_ranges(all);
  add_note(all, (struct gnisim_note){GNISIM_NOTE_RECYCLE, flags_for((uintptr_t)start), site, (uintptr_t)start,
                                     bytes});
  flush(all);
  end_work(saved_errno);
}

void gnisim_rma_note(int kind, uint64_t object) {
  int saved_errno = 0;
  if (!self.runs_program) enter_program();
  struct gathered* all = begin_work(&saved_errno);
  if (all == NULL) return;
  flush(all);
  checker->note(kind, object, 0, GNISIM_NOTE_AMONG_THREADS);
  end_work(saved_errno);
}

void gnisim_rma_end_thread(void) {
  gnisim_rma_note(GNISIM_NOTE_END_THREAD, 0);
  self.has_ended = true;
  drop_gathered();
}

uint32_t gnisim_rma_switch_thread(uint32_t number) {
  gnisim_rma_flush();
  return checker != NULL ? checker->switch_thread(number) : 0;
}

bool gnisim_rma_yield(void) {
  if (checker != NULL) checker->yield();
  return checker != NULL;
}

const void* gnisim_rma_enter_handler(const void* frame) {
  const void* outer = self.handler_frame;
  self.handler_frame = frame;
  return outer;
}

bool gnisim_rma_is_program(uintptr_t place) {
  /* Each is a place, shifted left, with its answer. */
  static _Atomic uintptr_t known[256];
  if (checker == NULL || !has_threads || !self.runs_program || self.is_busy) return false;
  _Atomic uintptr_t* slot = &known[gnisim_mix(0, place) >> 56];
  uintptr_t answer = *slot;
  if (answer >> 1 != place) {
    self.is_busy = true;
    const void* code = (const void*)place;
    *slot = answer =
        place << 1 | (gnisim_rma_module_at(code) == PROGRAM && !checker->is_own_code(code) ? 1 : 0);
    self.is_busy = false;
  }
  return (answer & 1) != 0;
}

/* ---- The compiler's hooks ---- */

void __tsan_init(void) {}

void __tsan_func_entry(void* caller) {
  if (__builtin_expect(!self.runs_program, false)) enter_program();
  self.outer_callers[self.depth % DEPTHS] = self.callers;
  const uint64_t outer =
      self.depth++ < DEPTHS_TOLD_APART ? self.callers : self.outer_callers[DEPTHS_TOLD_APART];
  self.callers = (outer + (uintptr_t)caller) * UINT64_C(0xD6E8FEB86659FD93);
}

void __tsan_func_exit(void) { self.callers = self.outer_callers[--self.depth % DEPTHS]; }

#define PLAIN(name, kind, bytes)                                   \
  void name(void* start) {                                         \
    if (__builtin_expect(*watch_of((uintptr_t)start) != 0, false)) \
      gather(CALLER, kind, (uintptr_t)start, bytes);               \
  }
#define VOLATILE(name, function, bytes) \
  void name(void* word) { function(CALLER, word, bytes); }
#define HOOKS(prefix, bytes)                                            \
  PLAIN(prefix##read##bytes, GNISIM_NOTE_LOAD, bytes)                   \
  PLAIN(prefix##write##bytes, GNISIM_NOTE_STORE, bytes)                 \
  PLAIN(prefix##read_write##bytes, GNISIM_NOTE_STORE, bytes)            \
  VOLATILE(prefix##volatile_read##bytes, gnisim_rma_atomic_load, bytes) \
  VOLATILE(prefix##volatile_write##bytes, gnisim_rma_atomic_store, bytes)
#define ALL_HOOKS(bytes) HOOKS(__tsan_, bytes) HOOKS(__tsan_unaligned_, bytes)

ALL_HOOKS(1)
ALL_HOOKS(2)
ALL_HOOKS(4)
ALL_HOOKS(8)
ALL_HOOKS(16)
PLAIN(__tsan_vptr_read, GNISIM_NOTE_LOAD, sizeof(void*))

void __tsan_vptr_update(void** pointer, void* table) {
  if (*pointer != table) gnisim_rma_access(CALLER, GNISIM_NOTE_STORE, pointer, sizeof *pointer);
}
void __tsan_read_range(void* start, size_t bytes) {
  gnisim_rma_access(CALLER, GNISIM_NOTE_LOAD, start, bytes);
}
void __tsan_write_range(void* start, size_t bytes) {
  gnisim_rma_access(CALLER, GNISIM_NOTE_STORE, start, bytes);
}

/* Libraries that see ThreadSanitizer in the compiler tell it of their own locks by these. */
void __tsan_acquire(void* object) { acquire((uintptr_t)object); }
void __tsan_release(void* object) { release((uintptr_t)object); }
