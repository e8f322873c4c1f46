/* The same as rma_libc.c, for operator new and the operator delete that is told a size. Only a C++ program
 * takes this from the archive. */
#include "rma_runtime.h"

#define ALLOCATOR(take, give_back)                     \
  void* __real_##take(size_t bytes);                   \
  void* __wrap_##take(size_t bytes) {                  \
    void* block = __real_##take(bytes);                \
    gnisim_rma_recycle(0, block, bytes);               \
    return block;                                      \
  }                                                    \
  void __real_##give_back(void* block, size_t bytes);  \
  void __wrap_##give_back(void* block, size_t bytes) { \
    gnisim_rma_recycle(CALLER, block, bytes);          \
    __real_##give_back(block, bytes);                  \
  }

ALLOCATOR(_Znwm, _ZdlPvm)
ALLOCATOR(_Znam, _ZdaPvm)
