/* PE 0 makes four puts with remote events, one after another. PE 1 then counts the events and the data. */
#include <time.h>

#include "../pair.h"

enum { PUTS = 4 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void send_all(void) {
  for (int word = 1; word <= PUTS; ++word) {
    const double begin = now();
    own.memory[word] = 1;
    gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, word);
    CHECK(GNI_PostFma(endpoint, &put));
    const char* text = outcome();
    printf("put %d: %s after %.1f s\n", word, text, now() - begin);
    fflush(stdout);
  }
}

static void count_arrivals(void) {
  int events = 0;
  int words = 0;
  gni_cq_entry_t entry = 0;
  while (GNI_CqGetEvent(arrivals, &entry) != GNI_RC_NOT_DONE) {
    if (GNI_CQ_OVERRUN(entry)) puts("PE 1: the queue has overrun");
    events += !GNI_CQ_OVERRUN(entry);
  }
  for (int word = 1; word <= PUTS; ++word) words += (int)own.memory[word];
  printf("PE 1: %d events, %d words\n", events, words);
}

int main(void) {
  connect_pair();
  if (own.rank == 0) send_all();
  PMI_Barrier();
  if (own.rank == 1) count_arrivals();
  return finish();
}
