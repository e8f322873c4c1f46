/* OpenMP's locks and thread numbers, in C and in Fortran. They are apart from rma_gomp.c, as a program built
 * by Clang has them too. */
#include "rma_runtime.h"

#define LOCK(set, test, unset)                   \
  void __real_##set(void* lock);                 \
  void __wrap_##set(void* lock) {                \
    __real_##set(lock);                          \
    acquire((uintptr_t)lock);                    \
  }                                              \
  int __real_##test(void* lock);                 \
  int __wrap_##test(void* lock) {                \
    const int is_taken = __real_##test(lock);    \
    if (is_taken != 0) acquire((uintptr_t)lock); \
    return is_taken;                             \
  }                                              \
  void __real_##unset(void* lock);               \
  void __wrap_##unset(void* lock) {              \
    release((uintptr_t)lock);                    \
    __real_##unset(lock);                        \
  }
#define LOCKS(suffix) LOCK(omp_set_##suffix, omp_test_##suffix, omp_unset_##suffix)

LOCKS(lock)
LOCKS(lock_)
LOCKS(nest_lock)
LOCKS(nest_lock_)

#define THREAD_NUMBER(name)      \
  int __real_##name(void);       \
  int __wrap_##name(void) {      \
    gnisim_rma_bind_to_thread(); \
    return __real_##name();      \
  }

THREAD_NUMBER(omp_get_thread_num)
THREAD_NUMBER(omp_get_thread_num_)
