/* Measures DMAPP with nothing but clock_gettime, as one would on a Cray. For --timing.
 * Usage: calibration pair | hops | funnel | barrier. Prints "NAME X VALUE", in microseconds or MB/s. */
#include <stdint.h>
#include <string.h>

#include "bench.h"

enum { BYTES_MAX = 1 << 20, REPEATS = 31 };

static dmapp_jobinfo_t job;
static char* heap;
static char* local;
static volatile int64_t* ball;
static dmapp_c_pset_handle_t everyone;

static void get(int pe, size_t bytes) {
  check(dmapp_get(local, heap, &job.sheap_seg, pe, bytes, DMAPP_BYTE));
}

static void fetch_add(int pe, size_t bytes) {
  check(dmapp_afadd_qw(local, heap, &job.sheap_seg, pe, (int64_t)bytes));
}

/* Both PEs call this. The receiver watches the last word, and the flag follows the data. */
static void ping_pong(int pe, size_t bytes) {
  static int64_t rally;
  ++rally;
  while (job.pe != 0 && *ball != rally) continue;
  check(dmapp_put_flag_nbi(heap, &job.sheap_seg, pe, local, bytes - 8, DMAPP_BYTE, (void*)ball,
                           (uint64_t)rally));
  while (*ball != rally) continue;
}

static void join_barrier(int pe, size_t bytes) {
  (void)pe, (void)bytes;
  check(dmapp_c_barrier_join(everyone));
  check(dmapp_c_pset_wait(everyone));
}

static double latency(void (*operation)(int, size_t), int pe, size_t bytes) {
  double times[REPEATS];
  for (int repeat = 0; repeat < REPEATS; ++repeat) {
    const double begin = now_ns();
    operation(pe, bytes);
    times[repeat] = (now_ns() - begin) / 1e3;
  }
  check(dmapp_gsync_wait());
  return median(times, REPEATS);
}

static double stream(int is_get, int pe, size_t bytes, size_t total) {
  const size_t count = total / bytes < 1024 ? total / bytes : 1024;
  const double begin = now_ns();
  for (size_t done = 0; done < count; ++done) {
    check(is_get ? dmapp_get_nbi(local, heap, &job.sheap_seg, pe, bytes, DMAPP_BYTE)
                 : dmapp_put_nbi(heap, &job.sheap_seg, pe, local, bytes, DMAPP_BYTE));
  }
  check(dmapp_gsync_wait());
  return (double)(count * bytes) / (now_ns() - begin) * 1e3;
}

static void measure_pair(void) {
  for (size_t bytes = 8; bytes <= 4096; bytes *= bytes < 512 ? 8 : 2) {
    PMI_Barrier();
    const double one_way = latency(ping_pong, 1 - job.pe, bytes) / 2;
    if (job.pe == 0) printf("put %zu %.3f\nget %zu %.3f\n", bytes, one_way, bytes, latency(get, 1, bytes));
  }
  if (job.pe != 0) return;
  printf("fetch-add 8 %.3f\n", latency(fetch_add, 1, 8));
  for (size_t bytes = 8; bytes <= BYTES_MAX; bytes *= bytes < 512 ? 8 : 2)
    printf("put-stream %zu %.0f\n", bytes, stream(0, 1, bytes, 2 << 20));
  printf("get-stream %d %.0f\n", BYTES_MAX, stream(1, 1, BYTES_MAX, 2 << 20));
}

/* The caller lays the PEs out so that it knows the distances. */
static void measure_hops(void) {
  for (int pe = 1; job.pe == 0 && pe < job.npes; ++pe) printf("get-from %d %.3f\n", pe, latency(get, pe, 8));
}

static void measure_funnel(void) {
  if (job.pe != 0) printf("sender %d %.0f\n", job.pe, stream(0, 0, 64 << 10, 2 << 20));
}

static void measure_barrier(void) {
  dmapp_c_pset_desc_t members = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {job.npes, 0, 1}};
  check(dmapp_c_pset_create(&members, 1, 0, NULL, &everyone));
  PMI_Barrier();
  check(dmapp_c_pset_export(everyone));
  const double each = latency(join_barrier, 0, 0);
  if (job.pe == 0) printf("barrier %d %.3f\n", job.npes, each);
}

int main(int count, char** arguments) {
  job = start_dmapp();
  heap = dmapp_sheap_malloc(BYTES_MAX);
  ball = dmapp_sheap_malloc(sizeof *ball);
  local = calloc(1, BYTES_MAX);
  if (count != 2 || heap == NULL || ball == NULL || local == NULL) return EXIT_FAILURE;
  *ball = 0;
  PMI_Barrier();
  if (strcmp(arguments[1], "pair") == 0) measure_pair();
  if (strcmp(arguments[1], "hops") == 0) measure_hops();
  if (strcmp(arguments[1], "funnel") == 0) measure_funnel();
  if (strcmp(arguments[1], "barrier") == 0) measure_barrier();
  check(dmapp_finalize());
  return EXIT_SUCCESS;
}
