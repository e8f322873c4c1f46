/* Does one thing, and prints what its clock has made of it, in nanoseconds. For --timing.
 * Usage: timed MODE [NUMBER] */
#include <dmapp.h>
#include <pmi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { LARGE = 1 << 20 };

static dmapp_jobinfo_t job;
static char* heap;
static volatile int64_t* flag;
static long number;

static void check(int code) {
  if (code != 0) abort();
}

static long read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long now(void) { return read_clock(CLOCK_MONOTONIC); }

/* Gives the CPU time that it has really taken. */
static long compute(long milliseconds) {
  const long start = read_clock(CLOCK_THREAD_CPUTIME_ID);
  long used = 0;
  for (; used < milliseconds * 1000000; used = read_clock(CLOCK_THREAD_CPUTIME_ID) - start) {
    for (volatile long step = 0; step < 100000; step = step + 1) continue;
  }
  return used;
}

static void raise_flag(int pe, int64_t value) {
  check(dmapp_put_nbi((void*)flag, &job.sheap_seg, pe, &value, 1, DMAPP_QW));
  check(dmapp_gsync_wait());
}

static void fetches(void) {
  int64_t word = 0;
  if (job.pe != 0) return;
  for (int count = 0; count < 1000; ++count) check(dmapp_get(&word, heap, &job.sheap_seg, 1, 1, DMAPP_QW));
}

static void polls(void) {
  dmapp_syncid_handle_t syncid;
  if (job.pe != 0) return;
  check(dmapp_put_nb(heap, &job.sheap_seg, 1, heap, LARGE, DMAPP_BYTE, &syncid));
  for (int is_done = 0; !is_done;) check(dmapp_syncid_test(&syncid, &is_done));
}

/* Its wait is as long as the transfer of `polls`. */
static void waits(void) {
  if (job.pe == 0) check(dmapp_put(heap, &job.sheap_seg, 1, heap, LARGE, DMAPP_BYTE));
}

static void tries(void) {
  int is_done = 0;
  dmapp_syncid_handle_t syncid;
  if (job.pe != 0) return;
  check(dmapp_put_nb(heap, &job.sheap_seg, 1, heap, LARGE, DMAPP_BYTE, &syncid));
  const long start = now();
  for (int count = 0; count < 100; ++count) check(dmapp_syncid_test(&syncid, &is_done));
  printf("tries %ld\n", now() - start);
  check(dmapp_syncid_wait(&syncid));
}

static void barrier(void) { check(PMI_Barrier()); }

static void work(void) {
  const long used = compute(number);
  if (job.pe == 0) printf("cpu %ld\n", used);
  barrier();
}

/* A rule makes the put as long as the computation. */
static void overlap(void) {
  if (job.pe != 0) return;
  check(dmapp_put_nbi(heap, &job.sheap_seg, 1, heap, LARGE, DMAPP_BYTE));
  printf("cpu %ld\n", compute(number));
  check(dmapp_gsync_wait());
}

static void spins(void) {
  for (int64_t rally = 1; rally <= 20; ++rally) {
    while (job.pe == 1 && *flag < rally) continue;
    raise_flag(1 - job.pe, rally);
    while (*flag < rally) continue;
  }
}

static void works_then_spins(void) {
  if (job.pe == 1) {
    usleep(1);
    raise_flag(0, 1);
    return;
  }
  printf("cpu %ld\n", compute(number));
  while (*flag == 0) continue;
}

static void counts(void) {
  if (job.pe == 1) {
    /* PE 0 must be in its loop by then, although its way there counts as computation. */
    usleep(1000);
    raise_flag(0, 1);
    return;
  }
  for (volatile long count = 0; *flag == 0;) count = count + 1;
}

/* The last PE is late. */
static void straggles(void) {
  dmapp_c_pset_desc_t members = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {job.npes, 0, 1}};
  dmapp_c_pset_handle_t all;
  check(dmapp_c_pset_create(&members, 1, 0, NULL, &all));
  barrier();
  check(dmapp_c_pset_export(all));
  if (job.pe == job.npes - 1) usleep(10000);
  check(dmapp_c_barrier_join(all));
  check(dmapp_c_pset_wait(all));
}

static void registers(void) {
  dmapp_seg_desc_t segment;
  const size_t bytes = (size_t)number << 20;
  void* memory = aligned_alloc(4096, bytes);
  const long start = now();
  check(dmapp_mem_register(memory, bytes, &segment));
  const long middle = now();
  check(dmapp_mem_unregister(&segment));
  printf("register %ld\nderegister %ld\n", middle - start, now() - middle);
  free(memory);
}

static void toils(void) {
  for (int64_t round = 1;; ++round) compute(1), raise_flag(1 - job.pe, round);
}

static void crashes(void) {
  if (job.pe == 1) compute(number), abort();
}

static void sleeps(void) { sleep(3600); }

static void watches_clock(void) {
  for (const long end = now() + 100000; now() < end;) continue;
}

#ifdef WITH_MPI
static void meets(void) {
  for (int round = 0; round < 10; ++round) {
    if (job.pe == round % job.npes) usleep(1000);
    /* Fortran calls the second. */
    round % 2 == 0 ? MPI_Barrier(MPI_COMM_WORLD) : PMPI_Barrier(MPI_COMM_WORLD);
  }
}

static void sends(void) {
  MPI_Request request;
  long used = job.pe == 1 ? compute(number) : 0;
  job.pe == 1 ? MPI_Isend(&used, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request)
              : MPI_Irecv(&used, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (job.pe == 0) printf("cpu %ld\n", used);
}
#endif

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    void (*run)(void);
  } modes[] = {
      {"gets", fetches},
      {"polls", polls},
      {"waits", waits},
      {"tries", tries},
      {"barrier", barrier},
      {"work", work},
      {"overlap", overlap},
      {"spins", spins},
      {"works-then-spins", works_then_spins},
      {"counts", counts},
      {"straggles", straggles},
      {"registers", registers},
      {"sleeps", sleeps},
      {"toils", toils},
      {"crashes", crashes},
      {"watches-clock", watches_clock},
#ifdef WITH_MPI
      {"meets", meets},
      {"sends", sends},
#endif
  };
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
#endif
  check(dmapp_init(NULL, NULL));
  check(dmapp_get_jobinfo(&job));
  heap = dmapp_sheap_malloc(LARGE);
  flag = dmapp_sheap_malloc(sizeof *flag);
  check(count < 2 || heap == NULL || flag == NULL);
  number = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
  *flag = 0;
  barrier();
  for (size_t mode = 0; mode < sizeof modes / sizeof *modes; ++mode) {
    if (strcmp(arguments[1], modes[mode].name) != 0) continue;
    const long start = now();
    modes[mode].run();
    const long taken = now() - start;
    if (job.pe == 0) printf("taken %ld\n", taken);
  }
  check(dmapp_finalize());
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return EXIT_SUCCESS;
}
