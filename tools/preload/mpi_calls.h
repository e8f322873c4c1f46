/* Finds MPI's functions for a library that stands in for them. One build serves Open MPI and MPICH, whose
 * handles are pointers and ints. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

#include "words.h"

typedef int (*mpi_call)();

/* A binding for another language may have loaded MPI where only it sees the names. */
static inline mpi_call find_mpi(const char* name) {
  static const char* const libraries[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
  void* found = dlsym(RTLD_NEXT, name);
  for (size_t index = 0; found == NULL && index < sizeof libraries / sizeof *libraries; ++index) {
    void* library = dlopen(libraries[index], RTLD_LAZY | RTLD_NOLOAD);
    if (library != NULL) found = dlsym(library, name);
  }
  return (mpi_call)found;
}

static inline mpi_call remember(mpi_call _Atomic* known, const char* name) {
  if (*known == NULL) *known = find_mpi(name);
  return *known;
}

#define CALL_NAMED(name)           \
  __extension__({                  \
    static mpi_call _Atomic found; \
    remember(&found, name);        \
  })
/* The function of that name in MPI, or in a profiling library. */
#define MPI(name) CALL_NAMED("MPI_" #name)
#define PMPI(name) CALL_NAMED("PMPI_" #name)
