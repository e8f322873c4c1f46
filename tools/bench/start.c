/* Starts and ends, with ARRAY_BYTES of static data that it never touches. */
#include "bench.h"

#ifndef ARRAY_BYTES
#define ARRAY_BYTES 1
#endif

char untouched[ARRAY_BYTES];

int main(void) {
  start_dmapp();
  return dmapp_finalize();
}
