/* How the stand-ins of libgnisim_node tell libugni of the unmappings that the kernel does not report. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A call that may unmap memory stands between `begin` and `end`, which keep errno. Meanwhile no other thread
 * can register what it has been given at the same addresses. */
struct gnisim_unmap_hooks {
  /* False if there is nothing to tell, and then no other hook follows. `is_silent` is for a call that not
   * even a userfaultfd reports. */
  bool (*begin)(bool is_silent);
  void (*tell)(const void* start, size_t length);
  /* For all that is now unmapped from there on. */
  void (*tell_hole)(const void* start);
  void (*end)(void);
};

__attribute__((weak)) void gnisim_node_join(const struct gnisim_unmap_hooks* hooks);

#ifdef __cplusplus
}
#endif
