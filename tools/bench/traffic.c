/* Heavy mixed traffic round a ring of PEs, for tools/soak. Usage: traffic LEDGER [PAUSE_MICROSECONDS]
 *
 * The ledger is a file that all PEs map, so it outlasts them. Each PE writes there which of its rounds are
 * complete, and the next PE checks that all of those have landed. A PE whose transfer fails only waits: it is
 * for gnisim to end it. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

/* The large block is for the daemon to move. */
enum { SMALL_WORDS = 64, LARGE_WORDS = 80000, LARGE_PERIOD = 16, BARRIER_PERIOD = 32 };

/* One for each PE, after one whose `last_round` is the round at which all end. */
typedef struct {
  _Atomic long completed, landed, has_lost, last_round;
} entry_t;

typedef struct {
  volatile long word, flag, counter;
  dmapp_lock_desc_t lock;
  dmapp_seg_desc_t window;
  volatile long small[SMALL_WORDS], strided[2 * SMALL_WORDS], large[LARGE_WORDS];
} target_t;

static dmapp_jobinfo_t job;
static entry_t* ledger;
static target_t* heap;
static volatile long private_counter;
static long source[LARGE_WORDS];
static _Alignas(4096) volatile long window[512];
static dmapp_seg_desc_t next_ledger;
static int next;

static void or_wait(int code) {
  if (code == 0) return;
  for (;;) pause();
}

static void verify(void) {
  const long done = ledger[1 + (job.pe + job.npes - 1) % job.npes].completed;
  const long least[] = {heap->word,      heap->flag,     heap->counter,
                        private_counter, heap->small[0], heap->strided[2 * SMALL_WORDS - 2]};
  for (size_t index = 0; index < sizeof least / sizeof *least; ++index)
    ledger[1 + job.pe].has_lost |= least[index] < done;
  ledger[1 + job.pe].has_lost |= heap->large[LARGE_WORDS - 1] < done - done % LARGE_PERIOD;
}

static void verify_and_end(int number) {
  verify();
  _exit(128 + number);
}

static void send_round(long round) {
  dmapp_seg_desc_t* segment = &job.sheap_seg;
  for (int word = 0; word < SMALL_WORDS; ++word) source[word] = round;
  source[LARGE_WORDS - 1] = round;
  long old = 0;
  entry_t* entry = (entry_t*)next_ledger.addr + 1 + next;
  or_wait(dmapp_put((void*)&heap->word, segment, next, &round, 1, DMAPP_QW));
  or_wait(dmapp_put_nbi((void*)&entry->landed, &next_ledger, next, &round, 1, DMAPP_QW));
  or_wait(dmapp_iput_nbi((void*)heap->strided, segment, next, source, 2, 1, SMALL_WORDS, DMAPP_QW));
  or_wait(dmapp_put_flag((void*)heap->small, segment, next, source, SMALL_WORDS, DMAPP_QW, (void*)&heap->flag,
                         round));
  or_wait(dmapp_aadd_qw_nbi((void*)&heap->counter, segment, next, 1));
  or_wait(dmapp_afadd_qw(&old, (void*)&private_counter, &job.data_seg, next, 1));
  if (round % LARGE_PERIOD == 0)
    or_wait(dmapp_put_nbi((void*)heap->large, segment, next, source, LARGE_WORDS, DMAPP_QW));
  or_wait(dmapp_gsync_wait());
  ledger[1 + job.pe].has_lost |= old != round - 1;
  ledger[1 + job.pe].completed = round;
}

/* A put races with its target's deregistration. It may fail, but must not land late. */
static void race_for_window(long round) {
  dmapp_seg_desc_t own;
  dmapp_seg_desc_t theirs;
  ledger[1 + job.pe].has_lost |= window[0] != 0;
  or_wait(dmapp_mem_register((void*)window, sizeof window, &own));
  heap->window = own;
  or_wait(dmapp_get(&theirs, &heap->window, &job.sheap_seg, next, sizeof theirs, DMAPP_BYTE));
  dmapp_put(theirs.addr, &theirs, next, &round, 1, DMAPP_QW);
  or_wait(dmapp_mem_unregister(&own));
  window[0] = 0;
}

static void share_ledger(const char* path) {
  const size_t bytes = (job.npes + 1) * sizeof *ledger;
  ledger = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  check(ledger == MAP_FAILED);
  dmapp_seg_desc_t own;
  dmapp_seg_desc_t all[job.npes];
  or_wait(dmapp_mem_register(ledger, bytes, &own));
  or_wait(PMI_Allgather(&own, all, sizeof own));
  next_ledger = all[next];
}

int main(int count, char** arguments) {
  check(count < 2);
  or_wait(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
  next = (job.pe + 1) % job.npes;
  heap = memset(dmapp_sheap_malloc(sizeof *heap), 0, sizeof *heap);
  dmapp_c_pset_desc_t members = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {job.npes, 0, 1}};
  dmapp_c_pset_handle_t all;
  check(dmapp_c_pset_create(&members, 1, 0, NULL, &all));
  share_ledger(arguments[1]);
  or_wait(dmapp_c_pset_export(all));
  or_wait(PMI_Barrier());
  signal(SIGTERM, verify_and_end);

  for (long round = 1; ledger[0].last_round == 0 || round <= ledger[0].last_round; ++round) {
    send_round(round);
    verify();
    if (round % 4 == 0) race_for_window(round);
    dmapp_lock_handle_t lock;
    if (round % 8 == 0)
      or_wait(dmapp_lock_acquire(&heap->lock, &job.sheap_seg, 0, 0, &lock) || dmapp_lock_release(lock, 0));
    if (round % BARRIER_PERIOD == 0) or_wait(dmapp_c_barrier_join(all) || dmapp_c_pset_wait(all));
    if (count > 2) usleep(strtoul(arguments[2], NULL, 10));
  }
  return dmapp_finalize();
}
