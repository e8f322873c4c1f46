/* The calls that Clang makes of its OpenMP runtime, and of which that one's tool interface does not tell. */
#include "rma_runtime.h"
#include "words.h"

enum { DOACROSS = 48 };

#define AROUND(name, before, after)             \
  int __real___kmpc_##name(TAKES_6);            \
  int __wrap___kmpc_##name(TAKES_6) {           \
    before;                                     \
    int result = __real___kmpc_##name(WORDS_6); \
    after;                                      \
    return result;                              \
  }
#define NEXT_CHUNK(name) AROUND(name, , if (result != 0) gnisim_rma_share_work(omp_get_num_threads()))

int omp_get_num_threads(void);

NEXT_CHUNK(dispatch_next_4)
NEXT_CHUNK(dispatch_next_4u)
NEXT_CHUNK(dispatch_next_8)
NEXT_CHUNK(dispatch_next_8u)
AROUND(doacross_post, release(gnisim_mix(DOACROSS, gnisim_rma_region())), )
AROUND(doacross_wait, , acquire(gnisim_mix(DOACROSS, gnisim_rma_region())))
