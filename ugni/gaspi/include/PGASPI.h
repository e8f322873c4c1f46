/* The profiling names. Each gaspi_ routine is a weak alias of its pgaspi_ one, so a profiler can replace it.
 */
#ifndef PGASPI_H
#define PGASPI_H

#include "GASPI_Ext.h"

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
#define GASPI_ROUTINES_(X) \
  X(config_get) X(config_set) X(version) X(proc_init) X(proc_term) X(proc_rank) X(proc_num) X(proc_kill) \
  X(connect) X(disconnect) X(state_vec_get) X(group_create) X(group_delete) X(group_add) X(group_commit) \
  X(group_size) X(group_ranks) X(barrier) X(allreduce) X(allreduce_user) X(segment_alloc) \
  X(segment_delete) X(segment_register) X(segment_create) X(segment_bind) X(segment_use) X(segment_list) \
  X(segment_ptr) X(write) X(read) X(write_list) X(read_list) X(write_notify) X(read_notify) \
  X(write_list_notify) X(read_list_notify) X(notify) X(notify_waitsome) X(notify_reset) X(wait) \
  X(queue_purge) X(queue_create) X(queue_delete) X(queue_size) X(passive_send) X(passive_receive) \
  X(passive_queue_purge) X(atomic_fetch_add) X(atomic_compare_swap) X(group_num) X(group_max) \
  X(segment_num) X(segment_max) X(queue_num) X(queue_max) X(queue_size_max) X(notification_num) \
  X(allreduce_elem_max) X(build_infrastructure) X(transfer_size_min) X(transfer_size_max) \
  X(passive_transfer_size_min) X(passive_transfer_size_max) X(allreduce_buf_size) X(atomic_max) \
  X(network_type) X(time_ticks) X(time_get) X(print_error) X(statistic_verbosity_level) \
  X(statistic_counter_max) X(statistic_counter_reset) X(statistic_counter_get) X(statistic_counter_info) \
  X(pcontrol) X(initialized) X(proc_local_rank) X(proc_local_num) X(proc_ping) X(cpu_frequency) \
  X(numa_socket) X(set_socket_affinity) X(segment_avail_local) X(segment_size) X(rw_list_elem_max) \
  X(machine_type) X(error_str) X(printf) X(printf_to) X(print_affinity_mask) X(delay)
/* clang-format on */
#define GASPI_PROFILING_NAME_(name) __typeof__(gaspi_##name) pgaspi_##name;
GASPI_ROUTINES_(GASPI_PROFILING_NAME_)

/* Writes the caller's counters to standard output. */
void pgaspi_statistic_print_counters(void);

#ifdef __cplusplus
}
#endif

#endif
