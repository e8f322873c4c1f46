/* Finds the function that a stand-in hides. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#ifdef GNISIM_STATIC
/* The stand-ins of a static program are renamed for the linker's --wrap. */
#define FIND_NEXT(name)                  \
  extern __typeof__(name) __real_##name; \
  __typeof__(name)* const next = __real_##name
#else
static inline bool are_in_one_library(void* one, void* other) {
  Dl_info first;
  Dl_info second;
  return dladdr(one, &first) != 0 && dladdr(other, &second) != 0 && first.dli_fbase == second.dli_fbase;
}

/* Without the version, older C libraries give the condition variables of 2002. With it, a sanitizer's own are
 * passed over. */
static inline void* find_next(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  void* versioned = strncmp(name, "pthread_cond_", strlen("pthread_cond_")) == 0
                        ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")
                        : NULL;
  return versioned != NULL && are_in_one_library(found, versioned) ? versioned : found;
}

/* Declares `next`, the function that this library's one of that name stands in for. */
#define FIND_NEXT(name)                  \
  static __typeof__(name)* _Atomic next; \
  if (next == NULL) next = (__typeof__(name)*)find_next(#name)
#endif
