/* What ALPS tells a process of its job. */
#ifndef ALPS_ALPS_H
#define ALPS_ALPS_H

#include <stdint.h>

/* One credential. */
typedef struct {
  int device_id;
  int local_addr;
  int cookie;
  int ptag;
} alpsAppGni_t;

#endif
