/* Each rank adds its counts to a histogram in rank 0's malloc memory, while rank 0 makes no call for it. */
#include <bgml.h>
#include <stdio.h>
#include <stdlib.h>

enum { BINS = 8, SAMPLES = 1000, ANY_CLASS = 3 };

static void count_down(void* pending) { --*(int*)pending; }

int main(void) {
  BGML_Messager_Init();
  const unsigned rank = BGML_Messager_rank();

  /* Any address of the target will do, so it only has to be made known. */
  long* const own = calloc(BINS, sizeof *own);
  long* histogram = own;
  BGTr_Bcast(0, &histogram, sizeof histogram, ANY_CLASS);

  long counts[BINS] = {0};
  for (unsigned sample = 0; sample < SAMPLES; ++sample) ++counts[(sample * sample + rank) % BINS];

  BG1S_t request;
  int pending = 1;
  const BGML_Callback_t done = {count_down, &pending};
  const long factor = 1;
  BG1S_Accumulate(&request, 0, (const char*)counts, (const char*)&factor, 0, (char*)histogram, BINS,
                  BGML_SIGNED_LONG, BGML_PROD, BGML_SUM, NULL, 1);
  /* A barrier completes no transfer, so wait until it has landed. */
  BGML_CriticalSection_enter();
  if (BG1S_WaitProc(0, &done) == 0) pending = 0;
  while (pending != 0) BGML_Messager_advance();
  BGML_CriticalSection_exit();
  BGGI_Barrier();

  if (rank == 0) {
    long total = 0;
    for (int bin = 0; bin < BINS; ++bin) total += histogram[bin];
    printf("%u ranks have counted %ld samples\n", BGML_Messager_size(), total);
  }
  BGML_Messager_Finalize();
  free(own);
  return 0;
}
