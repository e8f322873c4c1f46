/* The routines of SHMEM, as lists. shmem.h, shmemx.h, pshmem.h and the library expand them.
 *
 * A list of families calls X(RESULT, TYPE, REST, OPERATION, FRAME, SHAPE, T, BYTES) for each routine. Its
 * name is shmem##TYPE##REST, its parameters are FRAME(SHAPE(T)), and an element has BYTES. Routines with the
 * same OPERATION do the same. A list of single routines calls Y(RESULT, NAME, PARAMETERS). */
#ifndef SHMEM_ROUTINES_H
#define SHMEM_ROUTINES_H

#pragma GCC system_header

/* clang-format off */

/* ---- Types. A set with _C_ has each C type once. ---- */

#define SHMEM_SIGNED_(F, X) F(X, _int, int) F(X, _long, long) F(X, _longlong, long long)
#define SHMEM_UNSIGNED_(F, X) F(X, _uint, unsigned) F(X, _ulong, unsigned long) F(X, _ulonglong, unsigned long long)
#define SHMEM_REALS_(F, X) F(X, _float, float) F(X, _double, double)
#define SHMEM_COMPLEX_(F, X) F(X, _complexf, float _Complex) F(X, _complexd, double _Complex)
#define SHMEM_WIDE_SIGNED_(F, X) F(X, _int32, int32_t) F(X, _int64, int64_t)
#define SHMEM_WIDE_UNSIGNED_(F, X) F(X, _uint32, uint32_t) F(X, _uint64, uint64_t)
#define SHMEM_NARROW_SIGNED_(F, X) F(X, _int8, int8_t) F(X, _int16, int16_t)
#define SHMEM_NARROW_UNSIGNED_(F, X) F(X, _uint8, uint8_t) F(X, _uint16, uint16_t)
#define SHMEM_WIDE_ALIASES_(F, X) \
  SHMEM_WIDE_SIGNED_(F, X) SHMEM_WIDE_UNSIGNED_(F, X) F(X, _size, size_t) F(X, _ptrdiff, ptrdiff_t)

#define SHMEM_AMO_C_TYPES_(F, X) SHMEM_SIGNED_(F, X) SHMEM_UNSIGNED_(F, X)
#define SHMEM_EXT_C_TYPES_(F, X) SHMEM_AMO_C_TYPES_(F, X) SHMEM_REALS_(F, X)
#define SHMEM_BIT_C_TYPES_(F, X) SHMEM_UNSIGNED_(F, X) SHMEM_WIDE_SIGNED_(F, X)
#define SHMEM_WAIT_C_TYPES_(F, X) SHMEM_AMO_C_TYPES_(F, X) F(X, _short, short) F(X, _ushort, unsigned short)
#define SHMEM_RMA_C_TYPES_(F, X) \
  SHMEM_WAIT_C_TYPES_(F, X) SHMEM_REALS_(F, X) F(X, _longdouble, long double) \
  F(X, _char, char) F(X, _schar, signed char) F(X, _uchar, unsigned char)
#define SHMEM_RBIT_C_TYPES_(F, X) \
  SHMEM_BIT_C_TYPES_(F, X) SHMEM_NARROW_SIGNED_(F, X) F(X, _uchar, unsigned char) F(X, _ushort, unsigned short)
#define SHMEM_SUM_C_TYPES_(F, X) SHMEM_RMA_C_TYPES_(F, X) SHMEM_COMPLEX_(F, X)
#define SHMEM_CRAY_INTEGERS_(F, X) SHMEM_SIGNED_(F, X) F(X, _short, short)
#define SHMEM_CRAY_TYPES_(F, X) SHMEM_CRAY_INTEGERS_(F, X) SHMEM_REALS_(F, X)
#define SHMEM_RMA_ALIASES_(F, X) SHMEM_WIDE_ALIASES_(F, X) SHMEM_NARROW_SIGNED_(F, X) SHMEM_NARROW_UNSIGNED_(F, X)

/* ---- Parameters ---- */

#define SHMEM_ALONE_(...) __VA_ARGS__
#define SHMEM_IN_CTX_(...) shmem_ctx_t ctx, __VA_ARGS__
#define SHMEM_IN_TEAM_(...) shmem_team_t team, __VA_ARGS__
#define SHMEM_IN_SET_(...) __VA_ARGS__, int PE_start, int logPE_stride, int PE_size, long* pSync
#define SHMEM_WITH_SET_(...) __VA_ARGS__
#define SHMEM_WITH_HANDLE_(...) __VA_ARGS__, void** transfer_handle
#define SHMEM_WITH_ANY_HANDLE_(...) __VA_ARGS__, ...

#define SHMEM_BLOCK_(T) T* dest, const T* source, size_t nelems
#define SHMEM_COPY_(T) SHMEM_BLOCK_(T), int pe
#define SHMEM_SIGNAL_(T) SHMEM_BLOCK_(T), uint64_t* sig_addr, uint64_t signal_value, int sig_op, int pe
#define SHMEM_CRAY_SIGNAL_(T) SHMEM_BLOCK_(T), uint64_t* sig_addr, uint64_t signal_value, int pe
#define SHMEM_SPREAD_(T) T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems
#define SHMEM_STRIDE_(T) SHMEM_SPREAD_(T), int pe
#define SHMEM_ROOT_(T) SHMEM_BLOCK_(T), int PE_root
#define SHMEM_TO_ALL_(T) \
  T* dest, const T* source, int nreduce, int PE_start, int logPE_stride, int PE_size, T* pWrk, long* pSync

#define SHMEM_SOURCE_(T) const T* source, int pe
#define SHMEM_DEST_(T) T* dest, int pe
#define SHMEM_VALUE_(T) T* dest, T value, int pe
#define SHMEM_COND_(T) T* dest, T cond, T value, int pe
#define SHMEM_SOURCE_INTO_(T) T* fetch, SHMEM_SOURCE_(T)
#define SHMEM_DEST_INTO_(T) T* fetch, SHMEM_DEST_(T)
#define SHMEM_VALUE_INTO_(T) T* fetch, SHMEM_VALUE_(T)
#define SHMEM_COND_INTO_(T) T* fetch, SHMEM_COND_(T)

#define SHMEM_CHANGE_(T) T* ivar, T cmp_value
#define SHMEM_ONE_(T) T* ivar, int cmp, T cmp_value
#define SHMEM_MANY_(T) T* ivars, size_t nelems, const int* status, int cmp, T cmp_value
#define SHMEM_SOME_(T) T* ivars, size_t nelems, size_t* indices, const int* status, int cmp, T cmp_value
#define SHMEM_MANY_VECTOR_(T) T* ivars, size_t nelems, const int* status, int cmp, T* cmp_values
#define SHMEM_SOME_VECTOR_(T) T* ivars, size_t nelems, size_t* indices, const int* status, int cmp, T* cmp_values

/* ---- Families. N is a type's name, and S a size's. ---- */

#define SHMEM_SINGLE_(X, R, N, rest, op, shape, T) X(R, N, rest, op, SHMEM_ALONE_, shape, T, sizeof(T))
#define SHMEM_TWINS_(X, R, N, rest, op, shape, T, B) \
  X(R, N, rest, op, SHMEM_ALONE_, shape, T, B) X(R, _ctx##N, rest, op, SHMEM_IN_CTX_, shape, T, B)

#define SHMEM_CONTIGUOUS_(X, N, S, T, B) \
  SHMEM_TWINS_(X, void, N, _put##S, put_blocking, SHMEM_COPY_, T, B) \
  SHMEM_TWINS_(X, void, N, _get##S, get_blocking, SHMEM_COPY_, T, B) \
  SHMEM_TWINS_(X, void, N, _put##S##_nbi, put_nbi, SHMEM_COPY_, T, B) \
  SHMEM_TWINS_(X, void, N, _get##S##_nbi, get_nbi, SHMEM_COPY_, T, B) \
  SHMEM_TWINS_(X, void, N, _put##S##_signal, put_signal, SHMEM_SIGNAL_, T, B) \
  SHMEM_TWINS_(X, void, N, _put##S##_signal_nbi, put_signal_nbi, SHMEM_SIGNAL_, T, B)
#define SHMEM_TRANSFERS_(X, N, S, T, B) \
  SHMEM_CONTIGUOUS_(X, N, S, T, B) \
  SHMEM_TWINS_(X, void, N, _iput##S, put_strided, SHMEM_STRIDE_, T, B) \
  SHMEM_TWINS_(X, void, N, _iget##S, get_strided, SHMEM_STRIDE_, T, B)
#define SHMEM_COLLECTIVES_(X, R, N, S, frame, T, B) \
  X(R, N, _broadcast##S, broadcast_block, frame, SHMEM_ROOT_, T, B) \
  X(R, N, _collect##S, collect_blocks, frame, SHMEM_BLOCK_, T, B) \
  X(R, N, _fcollect##S, collect_equal_blocks, frame, SHMEM_BLOCK_, T, B) \
  X(R, N, _alltoall##S, exchange_blocks, frame, SHMEM_BLOCK_, T, B) \
  X(R, N, _alltoalls##S, exchange_strided, frame, SHMEM_SPREAD_, T, B)

#define SHMEM_REDUCE_(X, N, name, op, T) X(int, N, name##_reduce, op, SHMEM_IN_TEAM_, SHMEM_BLOCK_, T, sizeof(T))
#define SHMEM_OLD_REDUCE_(X, N, name, op, T) X(void, N, name##_to_all, op, SHMEM_WITH_SET_, SHMEM_TO_ALL_, T, sizeof(T))
#define SHMEM_BITWISE_(F, X, N, T) F(X, N, _and, reduce_and, T) F(X, N, _or, reduce_or, T) F(X, N, _xor, reduce_xor, T)
#define SHMEM_EXTREMES_(F, X, N, T) F(X, N, _max, reduce_max, T) F(X, N, _min, reduce_min, T)
#define SHMEM_ARITHMETIC_(F, X, N, T) F(X, N, _sum, reduce_sum, T) F(X, N, _prod, reduce_prod, T)

#define SHMEM_RMA_FAMILY_(X, N, T) \
  SHMEM_TRANSFERS_(X, N, , T, sizeof(T)) \
  SHMEM_TWINS_(X, void, N, _p, put_element, SHMEM_VALUE_, T, sizeof(T)) \
  SHMEM_TWINS_(X, T, N, _g, get_element, SHMEM_SOURCE_, T, sizeof(T)) \
  SHMEM_COLLECTIVES_(X, int, N, , SHMEM_IN_TEAM_, T, sizeof(T)) \
  SHMEM_EXTREMES_(SHMEM_REDUCE_, X, N, T) SHMEM_ARITHMETIC_(SHMEM_REDUCE_, X, N, T)
#define SHMEM_RBIT_FAMILY_(X, N, T) SHMEM_BITWISE_(SHMEM_REDUCE_, X, N, T)
#define SHMEM_COMPLEX_FAMILY_(X, N, T) SHMEM_ARITHMETIC_(SHMEM_REDUCE_, X, N, T)

#define SHMEM_FETCHING_(X, N, rest, op, shape, T) \
  SHMEM_TWINS_(X, T, N, rest, op, shape, T, sizeof(T)) \
  SHMEM_TWINS_(X, void, N, rest##_nbi, op##_nbi, shape##INTO_, T, sizeof(T))
#define SHMEM_UPDATE_(X, N, rest, shape, T) \
  SHMEM_TWINS_(X, void, N, _atomic##rest, amo##rest, shape, T, sizeof(T)) \
  SHMEM_FETCHING_(X, N, _atomic_fetch##rest, amo_fetch##rest, shape, T)
#define SHMEM_EXT_FAMILY_(X, N, T) \
  SHMEM_TWINS_(X, void, N, _atomic_set, amo_set, SHMEM_VALUE_, T, sizeof(T)) \
  SHMEM_FETCHING_(X, N, _atomic_fetch, amo_fetch, SHMEM_SOURCE_, T) \
  SHMEM_FETCHING_(X, N, _atomic_swap, amo_swap, SHMEM_VALUE_, T) \
  SHMEM_OLD_SWAP_FAMILY_(X, N, T)
#define SHMEM_AMO_FAMILY_(X, N, T) \
  SHMEM_UPDATE_(X, N, _inc, SHMEM_DEST_, T) SHMEM_UPDATE_(X, N, _add, SHMEM_VALUE_, T) \
  SHMEM_FETCHING_(X, N, _atomic_compare_swap, amo_compare_swap, SHMEM_COND_, T) \
  SHMEM_OLD_INTEGER_FAMILY_(X, N, T)
#define SHMEM_BIT_FAMILY_(X, N, T) \
  SHMEM_UPDATE_(X, N, _and, SHMEM_VALUE_, T) SHMEM_UPDATE_(X, N, _or, SHMEM_VALUE_, T) \
  SHMEM_UPDATE_(X, N, _xor, SHMEM_VALUE_, T)

#define SHMEM_LOOKS_(X, R, N, rest, op, T) \
  SHMEM_SINGLE_(X, R, N, rest, op##_one, SHMEM_ONE_, T) \
  SHMEM_SINGLE_(X, R, N, rest##_all, op##_all, SHMEM_MANY_, T) \
  SHMEM_SINGLE_(X, size_t, N, rest##_any, op##_any, SHMEM_MANY_, T) \
  SHMEM_SINGLE_(X, size_t, N, rest##_some, op##_some, SHMEM_SOME_, T) \
  SHMEM_SINGLE_(X, R, N, rest##_all_vector, op##_all, SHMEM_MANY_VECTOR_, T) \
  SHMEM_SINGLE_(X, size_t, N, rest##_any_vector, op##_any, SHMEM_MANY_VECTOR_, T) \
  SHMEM_SINGLE_(X, size_t, N, rest##_some_vector, op##_some, SHMEM_SOME_VECTOR_, T)
#define SHMEM_WAIT_FAMILY_(X, N, T) \
  SHMEM_LOOKS_(X, void, N, _wait_until, wait_for, T) SHMEM_LOOKS_(X, int, N, _test, test_for, T) \
  SHMEM_SINGLE_(X, void, N, _wait, wait_for_change, SHMEM_CHANGE_, T)

#define SHMEM_OLD_SWAP_FAMILY_(X, N, T) \
  SHMEM_SINGLE_(X, T, N, _swap, amo_swap, SHMEM_VALUE_, T) \
  SHMEM_SINGLE_(X, T, N, _fetch, amo_fetch, SHMEM_SOURCE_, T) \
  SHMEM_SINGLE_(X, void, N, _set, amo_set, SHMEM_VALUE_, T)
#define SHMEM_OLD_INTEGER_FAMILY_(X, N, T) \
  SHMEM_SINGLE_(X, T, N, _cswap, amo_compare_swap, SHMEM_COND_, T) \
  SHMEM_SINGLE_(X, T, N, _fadd, amo_fetch_add, SHMEM_VALUE_, T) \
  SHMEM_SINGLE_(X, T, N, _finc, amo_fetch_inc, SHMEM_DEST_, T) \
  SHMEM_SINGLE_(X, void, N, _add, amo_add, SHMEM_VALUE_, T) \
  SHMEM_SINGLE_(X, void, N, _inc, amo_inc, SHMEM_DEST_, T)
#define SHMEM_TO_ALL_REALS_(X, N, T) \
  SHMEM_EXTREMES_(SHMEM_OLD_REDUCE_, X, N, T) SHMEM_ARITHMETIC_(SHMEM_OLD_REDUCE_, X, N, T)
#define SHMEM_TO_ALL_INTEGERS_(X, N, T) SHMEM_TO_ALL_REALS_(X, N, T) SHMEM_BITWISE_(SHMEM_OLD_REDUCE_, X, N, T)
#define SHMEM_TO_ALL_COMPLEX_(X, N, T) SHMEM_ARITHMETIC_(SHMEM_OLD_REDUCE_, X, N, T)

/* Cray's own, spelt shmem_ with a handle that goes unused, and shmemx_ with or without it. */
#define SHMEM_CRAY_(X, N, rest, op, shape, T, B) \
  X(void, N, rest, op, SHMEM_WITH_HANDLE_, shape, T, B) X(void, x##N, rest, op, SHMEM_WITH_ANY_HANDLE_, shape, T, B)
#define SHMEM_CRAY_TRANSFERS_(X, N, S, T, B) \
  SHMEM_CRAY_(X, N, _put##S##_nb, put_nbi, SHMEM_COPY_, T, B) \
  SHMEM_CRAY_(X, N, _get##S##_nb, get_nbi, SHMEM_COPY_, T, B) \
  SHMEM_CRAY_(X, N, _put##S##_signal_nb, put_signal_nbi, SHMEM_CRAY_SIGNAL_, T, B) \
  X(void, x##N, _put##S##_signal, put_signal, SHMEM_ALONE_, SHMEM_CRAY_SIGNAL_, T, B)
#define SHMEM_CRAY_FAMILY_(X, N, T) \
  SHMEM_CRAY_TRANSFERS_(X, N, , T, sizeof(T)) \
  SHMEM_CRAY_(X, N, _swap_nb, amo_swap_nbi, SHMEM_VALUE_INTO_, T, sizeof(T))
#define SHMEM_CRAY_INTEGER_FAMILY_(X, N, T) \
  SHMEM_CRAY_(X, N, _cswap_nb, amo_compare_swap_nbi, SHMEM_COND_INTO_, T, sizeof(T)) \
  SHMEM_CRAY_(X, N, _fadd_nb, amo_fetch_add_nbi, SHMEM_VALUE_INTO_, T, sizeof(T)) \
  SHMEM_CRAY_(X, N, _finc_nb, amo_fetch_inc_nbi, SHMEM_DEST_INTO_, T, sizeof(T)) \
  SHMEM_CRAY_(X, N, _add_nb, amo_add, SHMEM_VALUE_, T, sizeof(T)) \
  SHMEM_CRAY_(X, N, _inc_nb, amo_inc, SHMEM_DEST_, T, sizeof(T))

/* ---- Lists ---- */

/* Those that also have a generic name, which is theirs without the type's. */
#define SHMEM_GENERIC_FAMILIES_(X) \
  SHMEM_RMA_C_TYPES_(SHMEM_RMA_FAMILY_, X) SHMEM_RBIT_C_TYPES_(SHMEM_RBIT_FAMILY_, X) \
  SHMEM_COMPLEX_(SHMEM_COMPLEX_FAMILY_, X) SHMEM_EXT_C_TYPES_(SHMEM_EXT_FAMILY_, X) \
  SHMEM_AMO_C_TYPES_(SHMEM_AMO_FAMILY_, X) SHMEM_BIT_C_TYPES_(SHMEM_BIT_FAMILY_, X) \
  SHMEM_WAIT_C_TYPES_(SHMEM_WAIT_FAMILY_, X) SHMEM_OLD_INTEGER_FAMILY_(X, _short, short) \
  SHMEM_SINGLE_(X, short, _short, _swap, amo_swap, SHMEM_VALUE_, short)

#define SHMEM_SIZED_(X, bits) \
  SHMEM_TRANSFERS_(X, , bits, void, (bits) / 8) SHMEM_CRAY_TRANSFERS_(X, , bits, void, (bits) / 8)

#define SHMEM_FAMILIES_(X) \
  SHMEM_GENERIC_FAMILIES_(X) \
  SHMEM_RMA_ALIASES_(SHMEM_RMA_FAMILY_, X) \
  SHMEM_WIDE_UNSIGNED_(SHMEM_RBIT_FAMILY_, X) SHMEM_NARROW_UNSIGNED_(SHMEM_RBIT_FAMILY_, X) \
  SHMEM_RBIT_FAMILY_(X, _size, size_t) \
  SHMEM_WIDE_ALIASES_(SHMEM_EXT_FAMILY_, X) SHMEM_WIDE_ALIASES_(SHMEM_AMO_FAMILY_, X) \
  SHMEM_WIDE_UNSIGNED_(SHMEM_BIT_FAMILY_, X) SHMEM_WIDE_ALIASES_(SHMEM_WAIT_FAMILY_, X) \
  SHMEM_SIZED_(X, 8) SHMEM_SIZED_(X, 16) SHMEM_SIZED_(X, 32) SHMEM_SIZED_(X, 64) SHMEM_SIZED_(X, 128) \
  SHMEM_CONTIGUOUS_(X, , mem, void, 1) SHMEM_CRAY_TRANSFERS_(X, , mem, void, 1) \
  SHMEM_COLLECTIVES_(X, int, , mem, SHMEM_IN_TEAM_, void, 1) \
  SHMEM_COLLECTIVES_(X, void, , 32, SHMEM_IN_SET_, void, 4) SHMEM_COLLECTIVES_(X, void, , 64, SHMEM_IN_SET_, void, 8) \
  SHMEM_WAIT_C_TYPES_(SHMEM_TO_ALL_INTEGERS_, X) SHMEM_TO_ALL_INTEGERS_(X, _uchar, unsigned char) \
  SHMEM_REALS_(SHMEM_TO_ALL_REALS_, X) SHMEM_TO_ALL_REALS_(X, _longdouble, long double) \
  SHMEM_COMPLEX_(SHMEM_TO_ALL_COMPLEX_, X) \
  SHMEM_CRAY_TYPES_(SHMEM_CRAY_FAMILY_, X) SHMEM_CRAY_INTEGERS_(SHMEM_CRAY_INTEGER_FAMILY_, X)

/* Three generic names were functions on long first. */
#define SHMEM_LONG_FAMILY_(X) \
  SHMEM_SINGLE_(X, long, , _swap, amo_swap, SHMEM_VALUE_, long) \
  SHMEM_SINGLE_(X, void, , _wait, wait_for_change, SHMEM_CHANGE_, long) \
  SHMEM_SINGLE_(X, void, , _wait_until, wait_for_one, SHMEM_ONE_, long)

#define SHMEM_NEW_TEAM_(name) const shmem_team_config_t* name##_config, long name##_mask, shmem_team_t* name##_team

#define SHMEM_CRAY_ROUTINES_(Y, P) \
  Y(void, P##_thread_register, (void)) \
  Y(void, P##_thread_unregister, (void)) \
  Y(void, P##_thread_fence, (void)) \
  Y(void, P##_thread_quiet, (void)) \
  Y(int, P##_local_npes, (void)) \
  Y(void, P##_local_pes, (int* pes, int count)) \
  Y(void, P##_set_event, (long* event)) \
  Y(void, P##_clear_event, (long* event)) \
  Y(void, P##_wait_event, (long* event)) \
  Y(int, P##_test_event, (long* event)) \
  Y(void, P##_alltoallv, (SHMEM_IN_SET_(void* dest, size_t* dest_offsets, size_t* dest_sizes, const void* source, \
                                        size_t* source_offsets, size_t* source_sizes)))

#define SHMEM_ROUTINES_(Y) \
  Y(void, shmem_init, (void)) \
  Y(int, shmem_init_thread, (int requested, int* provided)) \
  Y(void, shmem_query_thread, (int* provided)) \
  Y(void, shmem_finalize, (void)) \
  Y(void, shmem_global_exit, (int status)) \
  Y(int, shmem_my_pe, (void)) \
  Y(int, shmem_n_pes, (void)) \
  Y(void, shmem_info_get_version, (int* major, int* minor)) \
  Y(void, shmem_info_get_name, (char* name)) \
  Y(void, shmem_pcontrol, (int level, ...)) \
  Y(int, shmem_pe_accessible, (int pe)) \
  Y(int, shmem_addr_accessible, (const void* addr, int pe)) \
  Y(void*, shmem_ptr, (const void* dest, int pe)) \
  Y(void*, shmem_team_ptr, (shmem_team_t team, const void* dest, int pe)) \
  \
  Y(void*, shmem_malloc, (size_t bytes)) \
  Y(void*, shmem_malloc_with_hints, (size_t bytes, long hints)) \
  Y(void*, shmem_calloc, (size_t count, size_t bytes)) \
  Y(void*, shmem_align, (size_t alignment, size_t bytes)) \
  Y(void*, shmem_realloc, (void* ptr, size_t bytes)) \
  Y(void, shmem_free, (void* ptr)) \
  \
  Y(void, shmem_fence, (void)) \
  Y(void, shmem_quiet, (void)) \
  Y(void, shmem_ctx_fence, (shmem_ctx_t ctx)) \
  Y(void, shmem_ctx_quiet, (shmem_ctx_t ctx)) \
  Y(void, shmem_barrier_all, (void)) \
  Y(void, shmem_sync_all, (void)) \
  Y(int, shmem_team_sync, (shmem_team_t team)) \
  Y(void, shmem_barrier, (int PE_start, int logPE_stride, int PE_size, long* pSync)) \
  Y(void, shmem_sync, (int PE_start, int logPE_stride, int PE_size, long* pSync)) \
  Y(void, shmem_set_lock, (long* lock)) \
  Y(void, shmem_clear_lock, (long* lock)) \
  Y(int, shmem_test_lock, (long* lock)) \
  Y(uint64_t, shmem_signal_fetch, (const uint64_t* sig_addr)) \
  Y(uint64_t, shmem_signal_wait_until, (uint64_t* sig_addr, int cmp, uint64_t cmp_value)) \
  \
  Y(int, shmem_ctx_create, (long options, shmem_ctx_t* ctx)) \
  Y(int, shmem_team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t* ctx)) \
  Y(int, shmem_ctx_get_team, (shmem_ctx_t ctx, shmem_team_t* team)) \
  Y(void, shmem_ctx_destroy, (shmem_ctx_t ctx)) \
  Y(int, shmem_team_my_pe, (shmem_team_t team)) \
  Y(int, shmem_team_n_pes, (shmem_team_t team)) \
  Y(int, shmem_team_get_config, (shmem_team_t team, long config_mask, shmem_team_config_t* config)) \
  Y(int, shmem_team_translate_pe, (shmem_team_t src_team, int src_pe, shmem_team_t dest_team)) \
  Y(int, shmem_team_split_strided, (shmem_team_t parent_team, int start, int stride, int count, SHMEM_NEW_TEAM_(new))) \
  Y(int, shmem_team_split_2d, (shmem_team_t parent_team, int xrange, SHMEM_NEW_TEAM_(xaxis), SHMEM_NEW_TEAM_(yaxis))) \
  Y(void, shmem_team_destroy, (shmem_team_t team)) \
  \
  Y(void, start_pes, (int npes)) \
  Y(int, _my_pe, (void)) \
  Y(int, _num_pes, (void)) \
  Y(void*, shmalloc, (size_t bytes)) \
  Y(void*, shmemalign, (size_t alignment, size_t bytes)) \
  Y(void*, shrealloc, (void* ptr, size_t bytes)) \
  Y(void, shfree, (void* ptr)) \
  Y(void, shmem_clear_cache_inv, (void)) \
  Y(void, shmem_set_cache_inv, (void)) \
  Y(void, shmem_udcflush, (void)) \
  Y(void, shmem_clear_cache_line_inv, (void* dest)) \
  Y(void, shmem_set_cache_line_inv, (void* dest)) \
  Y(void, shmem_udcflush_line, (void* dest)) \
  \
  SHMEM_CRAY_ROUTINES_(Y, shmem) SHMEM_CRAY_ROUTINES_(Y, shmemx) \
  Y(void, shmemx_local_complete, (void))

/* clang-format on */

#endif
