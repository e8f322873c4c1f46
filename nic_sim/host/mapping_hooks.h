/* How the stand-ins of libgnisim_node tell libugni what the program unmaps. The hooks keep errno, and neither
 * allocate nor take a lock that their thread may hold, since allocators and signal handlers unmap too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A call that may unmap memory stands between `begin` and `end`. Meanwhile no other thread can register what
 * it has been given at the same addresses. */
struct gnisim_unmap_hooks {
  /* False if nothing in that range matters, and then no other hook follows. */
  bool (*begin)(const void* start, size_t length);
  /* What shmdt would unmap, which it does not say. Gives the number of pieces. */
  size_t (*find_attached)(const void* start, struct iovec* pieces, size_t pieces_max);
  void (*tell)(const void* start, size_t length);
  void (*end)(void);
};

__attribute__((weak)) void gnisim_node_join(const struct gnisim_unmap_hooks* hooks);

#ifdef __cplusplus
}
#endif
