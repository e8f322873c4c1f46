/* The routines of SHMEM by their profiling names. A profiler may define a routine, and call this twin of it.
 */
#ifndef PSHMEM_H
#define PSHMEM_H

#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PSHMEM_DECLARE_(R, name, parameters) R p##name parameters;
#define PSHMEM_DECLARE_MEMBER_(R, N, rest, op, frame, shape, T, B) \
  __extension__ R pshmem##N##rest(frame(shape(T)));

SHMEM_ROUTINES_(PSHMEM_DECLARE_)
SHMEM_FAMILIES_(PSHMEM_DECLARE_MEMBER_)
SHMEM_LONG_FAMILY_(PSHMEM_DECLARE_MEMBER_)

#ifdef __cplusplus
}
#endif

#endif
