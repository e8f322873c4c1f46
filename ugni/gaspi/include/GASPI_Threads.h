/* GPI-2's helpers for threads. After an init, each thread registers, the main one too. */
#ifndef GASPI_THREADS_H
#define GASPI_THREADS_H

#include "GASPI.h"

#ifdef __cplusplus
extern "C" {
#endif

gaspi_return_t gaspi_threads_init(gaspi_int* count);
gaspi_return_t gaspi_threads_init_user(unsigned int count);
gaspi_return_t gaspi_threads_term(void);
gaspi_return_t gaspi_threads_run(void* (*function)(void*), void* argument);
gaspi_return_t gaspi_threads_register(gaspi_int* id);
gaspi_return_t gaspi_threads_get_tid(gaspi_int* id);
gaspi_return_t gaspi_threads_get_total(gaspi_int* count);
gaspi_return_t gaspi_threads_get_num_cores(gaspi_int* count);
void gaspi_threads_sync(void);
/* As gaspi_threads_sync, and thread 0 also makes the group's barrier. */
gaspi_return_t gaspi_threads_sync_all(gaspi_group_t group, gaspi_timeout_t timeout);

#ifdef __cplusplus
}
#endif

#endif
