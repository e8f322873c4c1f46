/* The extensions of SHMEM. Cray's old programs find them in shmem.h, so that declares both spellings. */
#ifndef SHMEMX_H
#define SHMEMX_H

#include <shmem.h>

#endif
