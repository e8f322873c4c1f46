/* The same as rma_libc.c, for the runtime of C++. Only a C++ program takes this from the archive. */
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

#include "rma_runtime.h"

/* A program's own operator new may not use malloc, and then nothing knows the size of its blocks. */
static size_t size_of_block(void* (*allocator)(size_t), void* block) {
  static _Atomic enum { UNKNOWN, STANDARD, OWN } kind;
  Dl_info found;
  if (kind == UNKNOWN)
    kind =
        dladdr((void*)allocator, &found) != 0 && strstr(found.dli_fname, "c++.so") != NULL ? STANDARD : OWN;
  return kind == STANDARD ? malloc_usable_size(block) : block != NULL;
}

#define ALLOCATOR(take, give_back)                                          \
  void* __real_##take(size_t bytes);                                        \
  void* __wrap_##take(size_t bytes) {                                       \
    void* block = __real_##take(bytes);                                     \
    gnisim_rma_recycle(0, block, bytes);                                    \
    return block;                                                           \
  }                                                                         \
  void __real_##give_back(void* block);                                     \
  void __wrap_##give_back(void* block) {                                    \
    gnisim_rma_recycle(CALLER, block, size_of_block(__real_##take, block)); \
    __real_##give_back(block);                                              \
  }                                                                         \
  void __real_##give_back##m(void* block, size_t bytes);                    \
  void __wrap_##give_back##m(void* block, size_t bytes) {                   \
    gnisim_rma_recycle(CALLER, block, bytes);                               \
    __real_##give_back##m(block, bytes);                                    \
  }

ALLOCATOR(_Znwm, _ZdlPv)
ALLOCATOR(_Znam, _ZdaPv)

/* A thread that finds a local static made already sees that by an atomic load of the guard. */
int __real___cxa_guard_acquire(void* guard);
int __wrap___cxa_guard_acquire(void* guard) {
  const int must_make = __real___cxa_guard_acquire(guard);
  gnisim_rma_atomic_load(CALLER, guard, 1);
  return must_make;
}

void __real___cxa_guard_release(void* guard);
void __wrap___cxa_guard_release(void* guard) {
  gnisim_rma_atomic_store(CALLER, guard, 1);
  __real___cxa_guard_release(guard);
}
