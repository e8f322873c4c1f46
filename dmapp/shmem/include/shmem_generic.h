/* The names of SHMEM that stand for several routines: by the type of the first data pointer, and by the
 * number of arguments. They are macros in C11, and overloads in C++. */
#ifndef SHMEM_GENERIC_H
#define SHMEM_GENERIC_H

#pragma GCC system_header

/* clang-format off */

/* These give the argument that comes after N + 1 others. */
#define SHMEM_AFTER_2_(a, b, c, wanted, ...) wanted
#define SHMEM_AFTER_3_(a, b, c, d, wanted, ...) wanted
#define SHMEM_AFTER_4_(a, b, c, d, e, wanted, ...) wanted
#define SHMEM_AFTER_5_(a, b, c, d, e, f, wanted, ...) wanted
#define SHMEM_AFTER_6_(a, b, c, d, e, f, g, wanted, ...) wanted
#define SHMEM_AFTER_7_(a, b, c, d, e, f, g, h, wanted, ...) wanted

/* Cray's put with a signal had no sig_op. */
#define SHMEM_SIGNAL_BY_COUNT_(rest, ...) SHMEM_AFTER_6_(__VA_ARGS__, (shmem##rest), shmemx##rest, ~)(__VA_ARGS__)
#ifndef __cplusplus
#define shmem_short_put_signal(...) SHMEM_SIGNAL_BY_COUNT_(_short_put_signal, __VA_ARGS__)
#define shmem_int_put_signal(...) SHMEM_SIGNAL_BY_COUNT_(_int_put_signal, __VA_ARGS__)
#define shmem_long_put_signal(...) SHMEM_SIGNAL_BY_COUNT_(_long_put_signal, __VA_ARGS__)
#define shmem_longlong_put_signal(...) SHMEM_SIGNAL_BY_COUNT_(_longlong_put_signal, __VA_ARGS__)
#define shmem_float_put_signal(...) SHMEM_SIGNAL_BY_COUNT_(_float_put_signal, __VA_ARGS__)
#define shmem_double_put_signal(...) SHMEM_SIGNAL_BY_COUNT_(_double_put_signal, __VA_ARGS__)
#define shmem_put8_signal(...) SHMEM_SIGNAL_BY_COUNT_(_put8_signal, __VA_ARGS__)
#define shmem_put16_signal(...) SHMEM_SIGNAL_BY_COUNT_(_put16_signal, __VA_ARGS__)
#define shmem_put32_signal(...) SHMEM_SIGNAL_BY_COUNT_(_put32_signal, __VA_ARGS__)
#define shmem_put64_signal(...) SHMEM_SIGNAL_BY_COUNT_(_put64_signal, __VA_ARGS__)
#define shmem_put128_signal(...) SHMEM_SIGNAL_BY_COUNT_(_put128_signal, __VA_ARGS__)
#define shmem_putmem_signal(...) SHMEM_SIGNAL_BY_COUNT_(_putmem_signal, __VA_ARGS__)
#endif

#if defined(__cplusplus)

/* Each overload is a typed routine under another name. */
#define SHMEM_OVERLOAD_(R, N, rest, op, frame, shape, T, B) \
  __extension__ R shmem##rest(frame(shape(T))) __asm__("shmem" #N #rest);
#define SHMEM_CRAY_OVERLOAD_(rest, T) void shmem##rest(SHMEM_CRAY_SIGNAL_(T)) __asm__("shmemx" #rest);
#define SHMEM_TYPED_CRAY_OVERLOAD_(X, N, T) X(N##_put_signal, T)

extern "C++" {
SHMEM_GENERIC_FAMILIES_(SHMEM_OVERLOAD_)
int shmem_sync(shmem_team_t team) __asm__("shmem_team_sync");
SHMEM_CRAY_TYPES_(SHMEM_TYPED_CRAY_OVERLOAD_, SHMEM_CRAY_OVERLOAD_)
SHMEM_CRAY_OVERLOAD_(_put8_signal, void)
SHMEM_CRAY_OVERLOAD_(_put16_signal, void)
SHMEM_CRAY_OVERLOAD_(_put32_signal, void)
SHMEM_CRAY_OVERLOAD_(_put64_signal, void)
SHMEM_CRAY_OVERLOAD_(_put128_signal, void)
SHMEM_CRAY_OVERLOAD_(_putmem_signal, void)
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

#define SHMEM_CASE_(rest, N, T) , T: shmem##N##rest
#define SHMEM_CTX_CASE_(rest, N, T) , T: shmem_ctx##N##rest
#define SHMEM_BY_FIRST_(types, rest, data, ...) _Generic(*(data) types(SHMEM_CASE_, rest))(data, __VA_ARGS__)
#define SHMEM_BY_SECOND_(types, rest, team, data, ...) \
  _Generic(*(data) types(SHMEM_CASE_, rest))(team, data, __VA_ARGS__)
#define SHMEM_AFTER_CTX_(types, rest, ctx, data, ...) \
  _Generic(*(data) types(SHMEM_CTX_CASE_, rest))(ctx, data, __VA_ARGS__)
/* Without a context there are `count` arguments. */
#define SHMEM_BY_CTX_(count, types, rest, ...) \
  SHMEM_AFTER_##count##_(__VA_ARGS__, SHMEM_AFTER_CTX_, SHMEM_BY_FIRST_, ~)(types, rest, __VA_ARGS__)

#define shmem_sync(...) SHMEM_AFTER_3_(__VA_ARGS__, (shmem_sync), ~, ~, shmem_team_sync, ~)(__VA_ARGS__)

#define shmem_put(...) SHMEM_BY_CTX_(4, SHMEM_RMA_C_TYPES_, _put, __VA_ARGS__)
#define shmem_get(...) SHMEM_BY_CTX_(4, SHMEM_RMA_C_TYPES_, _get, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEM_BY_CTX_(4, SHMEM_RMA_C_TYPES_, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEM_BY_CTX_(4, SHMEM_RMA_C_TYPES_, _get_nbi, __VA_ARGS__)
#define shmem_p(...) SHMEM_BY_CTX_(3, SHMEM_RMA_C_TYPES_, _p, __VA_ARGS__)
#define shmem_g(...) SHMEM_BY_CTX_(2, SHMEM_RMA_C_TYPES_, _g, __VA_ARGS__)
#define shmem_iput(...) SHMEM_BY_CTX_(6, SHMEM_RMA_C_TYPES_, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEM_BY_CTX_(6, SHMEM_RMA_C_TYPES_, _iget, __VA_ARGS__)
#define shmem_put_signal(...) SHMEM_BY_CTX_(7, SHMEM_RMA_C_TYPES_, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) SHMEM_BY_CTX_(7, SHMEM_RMA_C_TYPES_, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_set(...) SHMEM_BY_CTX_(3, SHMEM_EXT_C_TYPES_, _atomic_set, __VA_ARGS__)
#define shmem_atomic_fetch(...) SHMEM_BY_CTX_(2, SHMEM_EXT_C_TYPES_, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) SHMEM_BY_CTX_(3, SHMEM_EXT_C_TYPES_, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_swap(...) SHMEM_BY_CTX_(3, SHMEM_EXT_C_TYPES_, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) SHMEM_BY_CTX_(4, SHMEM_EXT_C_TYPES_, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) SHMEM_BY_CTX_(4, SHMEM_AMO_C_TYPES_, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) SHMEM_BY_CTX_(5, SHMEM_AMO_C_TYPES_, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEM_BY_CTX_(2, SHMEM_AMO_C_TYPES_, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) SHMEM_BY_CTX_(2, SHMEM_AMO_C_TYPES_, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) SHMEM_BY_CTX_(3, SHMEM_AMO_C_TYPES_, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEM_BY_CTX_(3, SHMEM_AMO_C_TYPES_, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) SHMEM_BY_CTX_(3, SHMEM_AMO_C_TYPES_, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) SHMEM_BY_CTX_(4, SHMEM_AMO_C_TYPES_, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) SHMEM_BY_CTX_(3, SHMEM_BIT_C_TYPES_, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) SHMEM_BY_CTX_(3, SHMEM_BIT_C_TYPES_, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) SHMEM_BY_CTX_(4, SHMEM_BIT_C_TYPES_, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEM_BY_CTX_(3, SHMEM_BIT_C_TYPES_, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) SHMEM_BY_CTX_(3, SHMEM_BIT_C_TYPES_, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) SHMEM_BY_CTX_(4, SHMEM_BIT_C_TYPES_, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) SHMEM_BY_CTX_(3, SHMEM_BIT_C_TYPES_, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) SHMEM_BY_CTX_(3, SHMEM_BIT_C_TYPES_, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) SHMEM_BY_CTX_(4, SHMEM_BIT_C_TYPES_, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test, __VA_ARGS__)
#define shmem_test_all(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test_all, __VA_ARGS__)
#define shmem_test_any(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test_any, __VA_ARGS__)
#define shmem_test_some(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEM_BY_SECOND_(SHMEM_RMA_C_TYPES_, _min_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) SHMEM_BY_SECOND_(SHMEM_SUM_C_TYPES_, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEM_BY_SECOND_(SHMEM_SUM_C_TYPES_, _prod_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) SHMEM_BY_SECOND_(SHMEM_RBIT_C_TYPES_, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) SHMEM_BY_SECOND_(SHMEM_RBIT_C_TYPES_, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) SHMEM_BY_SECOND_(SHMEM_RBIT_C_TYPES_, _xor_reduce, __VA_ARGS__)

#define SHMEM_SWAP_TYPES_(F, X) SHMEM_EXT_C_TYPES_(F, X) F(X, _short, short)
#define SHMEM_ADD_TYPES_(F, X) SHMEM_AMO_C_TYPES_(F, X) F(X, _short, short)
#define shmem_fetch(...) SHMEM_BY_FIRST_(SHMEM_EXT_C_TYPES_, _fetch, __VA_ARGS__)
#define shmem_set(...) SHMEM_BY_FIRST_(SHMEM_EXT_C_TYPES_, _set, __VA_ARGS__)
#define shmem_swap(...) SHMEM_BY_FIRST_(SHMEM_SWAP_TYPES_, _swap, __VA_ARGS__)
#define shmem_cswap(...) SHMEM_BY_FIRST_(SHMEM_ADD_TYPES_, _cswap, __VA_ARGS__)
#define shmem_fadd(...) SHMEM_BY_FIRST_(SHMEM_ADD_TYPES_, _fadd, __VA_ARGS__)
#define shmem_finc(...) SHMEM_BY_FIRST_(SHMEM_ADD_TYPES_, _finc, __VA_ARGS__)
#define shmem_add(...) SHMEM_BY_FIRST_(SHMEM_ADD_TYPES_, _add, __VA_ARGS__)
#define shmem_inc(...) SHMEM_BY_FIRST_(SHMEM_ADD_TYPES_, _inc, __VA_ARGS__)
#define shmem_wait(...) SHMEM_BY_FIRST_(SHMEM_WAIT_C_TYPES_, _wait, __VA_ARGS__)

#endif

/* clang-format on */

#endif
