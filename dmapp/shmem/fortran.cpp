// The routines of OpenSHMEM 1.4 for Fortran, by gfortran's names. All arguments come by reference.
#include <algorithm>
#include <string_view>

#include "atomics.hpp"
#include "blocks.hpp"
#include "heap.hpp"
#include "locks.hpp"
#include "reductions.hpp"
#include "rma.hpp"
#include "setup.hpp"
#include "waits.hpp"

using namespace gnisim::shmem;

namespace {

#if defined(__SIZEOF_FLOAT128__)
using Real16 = __float128;
#else
using Real16 = long double;
#endif

enum HeapStatus : int {
  done = 0,
  moved = 1,
  bad_length = -1,
  no_room = -2,
  outside = -3,
  not_in_use = -4,
  not_a_start = -5
};

// A length counts words of 32 bits.
constexpr size_t heap_word_bytes = 4;

void conclude(const char* call, HeapStatus status, int* result, const int* aborts) {
  constexpr std::array causes = {"length is not above 0", "the symmetric heap has no room",
                                 "addr lies outside the symmetric heap", "addr has been freed already",
                                 "addr is not the start of a block"};
  if (status < 0 && *aborts != 0) end_job_for_failure(call, causes.at(-status - 1));
  *result = status;
}

HeapStatus status_of_block(const char* call, void* block) {
  require_running(call);
  if (!holds(job.heap, block, 1)) return outside;
  const void* start = dmappx_sheap_find(block);
  return start == nullptr ? not_in_use : (start != block ? not_a_start : done);
}

HeapStatus allocate_words(const char* call, void*& block, int length) {
  if (length <= 0) return bad_length;
  block = allocate(call, length * heap_word_bytes);
  return block != nullptr ? done : no_room;
}

HeapStatus move_words(const char* call, void*& block, int length) {
  if (length <= 0) return bad_length;
  if (const HeapStatus status = status_of_block(call, block); status != done) return status;
  void* resized = reallocate(call, block, length * heap_word_bytes);
  if (resized == nullptr) return no_room;
  return std::exchange(block, resized) == resized ? done : moved;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types

#define GNISIM_CALL_ON(bytes) (Call{GNISIM_CALL, SHMEM_CTX_DEFAULT, bytes})
#define GNISIM_SET const int *start, const int *log_stride, const int *size
#define GNISIM_CALL_IN_SET(bytes) in_active_set(GNISIM_CALL, *start, *log_stride, *size, sync, bytes)
#define GNISIM_BUFFERS void *dest, const void *source

GNISIM_ROUTINE(void, shmem_init_, ()) { initialize(GNISIM_CALL); }
GNISIM_ROUTINE(void, start_pes_, (const int* /*npes*/)) { initialize(GNISIM_CALL, true); }
GNISIM_ROUTINE(void, shmem_finalize_, ()) { finalize(GNISIM_CALL); }
GNISIM_ROUTINE(void, shmem_global_exit_, (const int* status)) { pshmem_global_exit(*status); }
GNISIM_ROUTINE(int, shmem_my_pe_, ()) { return own_pe(GNISIM_CALL); }
GNISIM_ROUTINE(int, my_pe_, ()) { return own_pe(GNISIM_CALL); }
GNISIM_ROUTINE(int, shmem_n_pes_, ()) { return pe_count(GNISIM_CALL); }
GNISIM_ROUTINE(int, num_pes_, ()) { return pe_count(GNISIM_CALL); }
GNISIM_ROUTINE(int, shmem_pe_accessible_, (const int* pe)) { return pshmem_pe_accessible(*pe); }
GNISIM_ROUTINE(int, shmem_addr_accessible_, (const void* addr, const int* pe)) {
  return pshmem_addr_accessible(addr, *pe);
}
GNISIM_ROUTINE(void*, shmem_ptr_, (const void* dest, const int* pe)) { return pshmem_ptr(dest, *pe); }
GNISIM_ROUTINE(void, shmem_info_get_version_, (int* major, int* minor)) {
  pshmem_info_get_version(major, minor);
}

GNISIM_ROUTINE(void, shmem_info_get_name_, (char* name, size_t length)) {
  std::fill(name + std::string_view(SHMEM_VENDOR_STRING).copy(name, length), name + length, ' ');
}

GNISIM_ROUTINE(void, shmem_clear_cache_inv_, ()) {}
GNISIM_ROUTINE(void, shmem_set_cache_inv_, ()) {}
GNISIM_ROUTINE(void, shmem_udcflush_, ()) {}
GNISIM_ROUTINE(void, shmem_clear_cache_line_inv_, (void* /*dest*/)) {}
GNISIM_ROUTINE(void, shmem_set_cache_line_inv_, (void* /*dest*/)) {}
GNISIM_ROUTINE(void, shmem_udcflush_line_, (void* /*dest*/)) {}

GNISIM_ROUTINE(void, shmem_fence_, ()) { fence({GNISIM_CALL}); }
GNISIM_ROUTINE(void, shmem_quiet_, ()) { quiet({GNISIM_CALL}); }
GNISIM_ROUTINE(void, shmem_set_lock_, (void* lock)) { set_lock(GNISIM_CALL, lock); }
GNISIM_ROUTINE(int, shmem_test_lock_, (void* lock)) { return test_lock(GNISIM_CALL, lock); }
GNISIM_ROUTINE(void, shmem_clear_lock_, (void* lock)) { clear_lock(GNISIM_CALL, lock); }

GNISIM_ROUTINE(void, shmem_barrier_all_, ()) {
  quiet({GNISIM_CALL});
  sync_all(GNISIM_CALL);
}

GNISIM_ROUTINE(void, shmem_barrier_, (GNISIM_SET, void* sync)) {
  quiet({GNISIM_CALL});
  sync_group(GNISIM_CALL_IN_SET(1));
}

GNISIM_ROUTINE(void, shpalloc_, (void** addr, const int* length, int* errcode, const int* aborts)) {
  conclude(GNISIM_CALL, allocate_words(GNISIM_CALL, *addr, *length), errcode, aborts);
}

GNISIM_ROUTINE(void, shpclmove_, (void** addr, const int* length, int* status, const int* aborts)) {
  conclude(GNISIM_CALL, move_words(GNISIM_CALL, *addr, *length), status, aborts);
}

GNISIM_ROUTINE(void, shpdeallc_, (void** addr, int* errcode, const int* aborts)) {
  const HeapStatus status = status_of_block(GNISIM_CALL, *addr);
  if (status == done) release(GNISIM_CALL, *addr);
  conclude(GNISIM_CALL, status, errcode, aborts);
}

// ---- Transfers. N is a type's name, and S a size's. ----

#define GNISIM_COPY(name, op, bytes)                                               \
  GNISIM_ROUTINE(void, name, (GNISIM_BUFFERS, const int* nelems, const int* pe)) { \
    op(GNISIM_CALL_ON(bytes), dest, source, *nelems, *pe);                         \
  }
#define GNISIM_STRIDED(name, op, bytes)                                                                \
  GNISIM_ROUTINE(void, name,                                                                           \
                 (GNISIM_BUFFERS, const int* dst, const int* sst, const int* nelems, const int* pe)) { \
    op(GNISIM_CALL_ON(bytes), dest, source, *dst, *sst, *nelems, *pe);                                 \
  }
#define GNISIM_CONTIGUOUS(N, S, bytes)                   \
  GNISIM_COPY(shmem##N##_put##S##_, put_blocking, bytes) \
  GNISIM_COPY(shmem##N##_get##S##_, get_blocking, bytes) \
  GNISIM_COPY(shmem##N##_put##S##_nbi_, put_nbi, bytes)  \
  GNISIM_COPY(shmem##N##_get##S##_nbi_, get_nbi, bytes)
#define GNISIM_TRANSFERS(N, S, bytes)                       \
  GNISIM_CONTIGUOUS(N, S, bytes)                            \
  GNISIM_STRIDED(shmem##N##_iput##S##_, put_strided, bytes) \
  GNISIM_STRIDED(shmem##N##_iget##S##_, get_strided, bytes)

GNISIM_CONTIGUOUS(_character, , 1)
GNISIM_CONTIGUOUS(, mem, 1)
GNISIM_TRANSFERS(_complex, , 8)
GNISIM_TRANSFERS(_double, , 8)
GNISIM_TRANSFERS(_integer, , 4)
GNISIM_TRANSFERS(_logical, , 4)
GNISIM_TRANSFERS(_real, , 4)
// 4 and 8 count bytes, and the others bits.
GNISIM_TRANSFERS(, 4, 4)
GNISIM_TRANSFERS(, 8, 8)
GNISIM_TRANSFERS(, 32, 4)
GNISIM_TRANSFERS(, 64, 8)
GNISIM_TRANSFERS(, 128, 16)

// ---- Atomics and waits ----

#define GNISIM_WITH_VALUE(R, name, op, T)                              \
  GNISIM_ROUTINE(R, name, (T * dest, const T* value, const int* pe)) { \
    return op(GNISIM_CALL_ON(sizeof(T)), dest, *value, *pe);           \
  }
#define GNISIM_WITHOUT_VALUE(R, name, op, T) \
  GNISIM_ROUTINE(R, name, (T * dest, const int* pe)) { return op(GNISIM_CALL_ON(sizeof(T)), dest, *pe); }
#define GNISIM_SWAPS(N, T)                             \
  GNISIM_WITH_VALUE(T, shmem##N##_swap_, amo_swap, T)  \
  GNISIM_WITH_VALUE(void, shmem##N##_set_, amo_set, T) \
  GNISIM_WITHOUT_VALUE(T, shmem##N##_fetch_, amo_fetch, T)
#define GNISIM_WAITS(N, T)                                                                   \
  GNISIM_ROUTINE(void, shmem##N##_wait_, (T * ivar, const T* value)) {                       \
    wait_for_change(GNISIM_CALL_ON(sizeof(T)), ivar, *value);                                \
  }                                                                                          \
  GNISIM_ROUTINE(void, shmem##N##_wait_until_, (T * ivar, const int* cmp, const T* value)) { \
    wait_for_one(GNISIM_CALL_ON(sizeof(T)), ivar, *cmp, *value);                             \
  }
#define GNISIM_INTEGER_ATOMICS(N, T)                                                               \
  GNISIM_SWAPS(N, T)                                                                               \
  GNISIM_WAITS(N, T)                                                                               \
  GNISIM_WITH_VALUE(T, shmem##N##_fadd_, amo_fetch_add, T)                                         \
  GNISIM_WITH_VALUE(void, shmem##N##_add_, amo_add, T)                                             \
  GNISIM_WITHOUT_VALUE(T, shmem##N##_finc_, amo_fetch_inc, T)                                      \
  GNISIM_WITHOUT_VALUE(void, shmem##N##_inc_, amo_inc, T)                                          \
  GNISIM_ROUTINE(T, shmem##N##_cswap_, (T * dest, const T* cond, const T* value, const int* pe)) { \
    return amo_compare_swap(GNISIM_CALL_ON(sizeof(T)), dest, *cond, *value, *pe);                  \
  }

GNISIM_INTEGER_ATOMICS(_int4, int32_t)
GNISIM_INTEGER_ATOMICS(_int8, int64_t)
GNISIM_SWAPS(_real4, float)
GNISIM_SWAPS(_real8, double)
GNISIM_WITH_VALUE(int, shmem_swap_, amo_swap, int)
GNISIM_WAITS(, int)

// ---- Collectives ----

#define GNISIM_BLOCKS(name, op, bytes)                                                      \
  GNISIM_ROUTINE(void, name, (GNISIM_BUFFERS, const int* nelems, GNISIM_SET, void* sync)) { \
    op(GNISIM_CALL_IN_SET(bytes), dest, source, *nelems);                                   \
  }
#define GNISIM_COLLECTIVES(S, bytes)                                                             \
  GNISIM_BLOCKS(shmem_collect##S##_, collect_blocks, bytes)                                      \
  GNISIM_BLOCKS(shmem_fcollect##S##_, collect_equal_blocks, bytes)                               \
  GNISIM_ROUTINE(void, shmem_broadcast##S##_,                                                    \
                 (GNISIM_BUFFERS, const int* nelems, const int* root, GNISIM_SET, void* sync)) { \
    broadcast_block(GNISIM_CALL_IN_SET(bytes), dest, source, *nelems, *root);                    \
  }
#define GNISIM_ALL_TO_ALL(S, bytes)                                                                  \
  GNISIM_BLOCKS(shmem_alltoall##S##_, exchange_blocks, bytes)                                        \
  GNISIM_ROUTINE(                                                                                    \
      void, shmem_alltoalls##S##_,                                                                   \
      (GNISIM_BUFFERS, const int* dst, const int* sst, const int* nelems, GNISIM_SET, void* sync)) { \
    exchange_strided(GNISIM_CALL_IN_SET(bytes), dest, source, *dst, *sst, *nelems);                  \
  }

GNISIM_COLLECTIVES(4, 4)
GNISIM_COLLECTIVES(8, 8)
GNISIM_COLLECTIVES(32, 4)
GNISIM_COLLECTIVES(64, 8)
GNISIM_ALL_TO_ALL(32, 4)
GNISIM_ALL_TO_ALL(64, 8)

#define GNISIM_TO_ALL(X, N, name, op, T)                                                           \
  GNISIM_ROUTINE(void, shmem##N##name##_to_all_,                                                   \
                 (T * dest, const T* source, const int* count, GNISIM_SET, T* work, void* sync)) { \
    op(GNISIM_CALL_IN_SET(sizeof(T)), dest, source, *count, work);                                 \
  }
#define GNISIM_REAL_REDUCTIONS(N, T) \
  SHMEM_EXTREMES_(GNISIM_TO_ALL, , N, T) SHMEM_ARITHMETIC_(GNISIM_TO_ALL, , N, T)
#define GNISIM_INTEGER_REDUCTIONS(N, T) GNISIM_REAL_REDUCTIONS(N, T) SHMEM_BITWISE_(GNISIM_TO_ALL, , N, T)

GNISIM_INTEGER_REDUCTIONS(_int4, int32_t)
GNISIM_INTEGER_REDUCTIONS(_int8, int64_t)
GNISIM_REAL_REDUCTIONS(_real4, float)
GNISIM_REAL_REDUCTIONS(_real8, double)
GNISIM_REAL_REDUCTIONS(_real16, Real16)
SHMEM_ARITHMETIC_(GNISIM_TO_ALL, , _comp4, float _Complex)
SHMEM_ARITHMETIC_(GNISIM_TO_ALL, , _comp8, double _Complex)

// NOLINTEND(bugprone-macro-parentheses)
