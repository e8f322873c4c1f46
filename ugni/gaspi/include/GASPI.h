/* GASPI, as GPI-2 1.6 has it. Any thread may make any call. */
#ifndef GASPI_H
#define GASPI_H

#include "GASPI_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GASPI_MAJOR_VERSION 1
#define GASPI_MINOR_VERSION 6
#define GASPI_REVISION 0

/* ---- Start and end ---- */

gaspi_return_t gaspi_config_get(gaspi_config_t* config);
gaspi_return_t gaspi_config_set(gaspi_config_t config);
gaspi_return_t gaspi_version(float* version);
gaspi_return_t gaspi_proc_init(gaspi_timeout_t timeout);
gaspi_return_t gaspi_proc_term(gaspi_timeout_t timeout);
gaspi_return_t gaspi_proc_rank(gaspi_rank_t* rank);
gaspi_return_t gaspi_proc_num(gaspi_rank_t* count);
gaspi_return_t gaspi_proc_kill(gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_connect(gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_disconnect(gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_state_vec_get(gaspi_state_vector_t states);

/* ---- Groups and collectives ---- */

gaspi_return_t gaspi_group_create(gaspi_group_t* group);
gaspi_return_t gaspi_group_delete(gaspi_group_t group);
gaspi_return_t gaspi_group_add(gaspi_group_t group, gaspi_rank_t rank);
gaspi_return_t gaspi_group_commit(gaspi_group_t group, gaspi_timeout_t timeout);
gaspi_return_t gaspi_group_size(gaspi_group_t group, gaspi_number_t* count);
gaspi_return_t gaspi_group_ranks(gaspi_group_t group, gaspi_rank_t* ranks);
gaspi_return_t gaspi_barrier(gaspi_group_t group, gaspi_timeout_t timeout);
gaspi_return_t gaspi_allreduce(gaspi_pointer_t send, gaspi_pointer_t receive, gaspi_number_t count,
                               gaspi_operation_t operation, gaspi_datatype_t datatype, gaspi_group_t group,
                               gaspi_timeout_t timeout);
gaspi_return_t gaspi_allreduce_user(gaspi_pointer_t send, gaspi_pointer_t receive, gaspi_number_t count,
                                    gaspi_size_t element_size, gaspi_reduce_operation_t operation,
                                    gaspi_reduce_state_t state, gaspi_group_t group, gaspi_timeout_t timeout);

/* ---- Segments ---- */

gaspi_return_t gaspi_segment_alloc(gaspi_segment_id_t segment, gaspi_size_t size, gaspi_alloc_t policy);
gaspi_return_t gaspi_segment_delete(gaspi_segment_id_t segment);
gaspi_return_t gaspi_segment_register(gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_segment_create(gaspi_segment_id_t segment, gaspi_size_t size, gaspi_group_t group,
                                    gaspi_timeout_t timeout, gaspi_alloc_t policy);
gaspi_return_t gaspi_segment_bind(gaspi_segment_id_t segment, gaspi_pointer_t memory, gaspi_size_t size,
                                  gaspi_memory_description_t description);
gaspi_return_t gaspi_segment_use(gaspi_segment_id_t segment, gaspi_pointer_t memory, gaspi_size_t size,
                                 gaspi_group_t group, gaspi_timeout_t timeout,
                                 gaspi_memory_description_t description);
gaspi_return_t gaspi_segment_list(gaspi_number_t count, gaspi_segment_id_t* segments);
gaspi_return_t gaspi_segment_ptr(gaspi_segment_id_t segment, gaspi_pointer_t* memory);

/* ---- Requests. A notification lands after the earlier writes of its queue to its rank ---- */

gaspi_return_t gaspi_write(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                           gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                           gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_read(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                          gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                          gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_write_list(gaspi_number_t count, gaspi_segment_id_t* local_segments,
                                gaspi_offset_t* local_offsets, gaspi_rank_t rank,
                                gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                                gaspi_size_t* sizes, gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_read_list(gaspi_number_t count, gaspi_segment_id_t* local_segments,
                               gaspi_offset_t* local_offsets, gaspi_rank_t rank,
                               gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                               gaspi_size_t* sizes, gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_write_notify(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset,
                                  gaspi_rank_t rank, gaspi_segment_id_t remote_segment,
                                  gaspi_offset_t remote_offset, gaspi_size_t size, gaspi_notification_id_t id,
                                  gaspi_notification_t value, gaspi_queue_id_t queue,
                                  gaspi_timeout_t timeout);
gaspi_return_t gaspi_read_notify(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset,
                                 gaspi_rank_t rank, gaspi_segment_id_t remote_segment,
                                 gaspi_offset_t remote_offset, gaspi_size_t size, gaspi_notification_id_t id,
                                 gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_write_list_notify(gaspi_number_t count, gaspi_segment_id_t* local_segments,
                                       gaspi_offset_t* local_offsets, gaspi_rank_t rank,
                                       gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                                       gaspi_size_t* sizes, gaspi_segment_id_t segment,
                                       gaspi_notification_id_t id, gaspi_notification_t value,
                                       gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_read_list_notify(gaspi_number_t count, gaspi_segment_id_t* local_segments,
                                      gaspi_offset_t* local_offsets, gaspi_rank_t rank,
                                      gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                                      gaspi_size_t* sizes, gaspi_segment_id_t segment,
                                      gaspi_notification_id_t id, gaspi_queue_id_t queue,
                                      gaspi_timeout_t timeout);
gaspi_return_t gaspi_notify(gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_notification_id_t id,
                            gaspi_notification_t value, gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_notify_waitsome(gaspi_segment_id_t segment, gaspi_notification_id_t first,
                                     gaspi_number_t count, gaspi_notification_id_t* id,
                                     gaspi_timeout_t timeout);
gaspi_return_t gaspi_notify_reset(gaspi_segment_id_t segment, gaspi_notification_id_t id,
                                  gaspi_notification_t* old);

/* ---- Queues. A wait frees the local buffers, and does not tell that a write has arrived ---- */

gaspi_return_t gaspi_wait(gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_queue_purge(gaspi_queue_id_t queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_queue_create(gaspi_queue_id_t* queue, gaspi_timeout_t timeout);
gaspi_return_t gaspi_queue_delete(gaspi_queue_id_t queue);
gaspi_return_t gaspi_queue_size(gaspi_queue_id_t queue, gaspi_number_t* count);

/* ---- Passive messages and atomics ---- */

gaspi_return_t gaspi_passive_send(gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                                  gaspi_size_t size, gaspi_timeout_t timeout);
gaspi_return_t gaspi_passive_receive(gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t* sender,
                                     gaspi_size_t size, gaspi_timeout_t timeout);
gaspi_return_t gaspi_passive_queue_purge(gaspi_timeout_t timeout);
gaspi_return_t gaspi_atomic_fetch_add(gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                                      gaspi_atomic_value_t addend, gaspi_atomic_value_t* old,
                                      gaspi_timeout_t timeout);
gaspi_return_t gaspi_atomic_compare_swap(gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                                         gaspi_atomic_value_t expected, gaspi_atomic_value_t desired,
                                         gaspi_atomic_value_t* old, gaspi_timeout_t timeout);

/* ---- Counts and limits ---- */

gaspi_return_t gaspi_group_num(gaspi_number_t* count);
gaspi_return_t gaspi_group_max(gaspi_number_t* count);
gaspi_return_t gaspi_segment_num(gaspi_number_t* count);
gaspi_return_t gaspi_segment_max(gaspi_number_t* count);
gaspi_return_t gaspi_queue_num(gaspi_number_t* count);
gaspi_return_t gaspi_queue_max(gaspi_number_t* count);
gaspi_return_t gaspi_queue_size_max(gaspi_number_t* count);
gaspi_return_t gaspi_notification_num(gaspi_number_t* count);
gaspi_return_t gaspi_allreduce_elem_max(gaspi_number_t* count);
gaspi_return_t gaspi_build_infrastructure(gaspi_number_t* topology);
gaspi_return_t gaspi_transfer_size_min(gaspi_size_t* size);
gaspi_return_t gaspi_transfer_size_max(gaspi_size_t* size);
gaspi_return_t gaspi_passive_transfer_size_min(gaspi_size_t* size);
gaspi_return_t gaspi_passive_transfer_size_max(gaspi_size_t* size);
gaspi_return_t gaspi_allreduce_buf_size(gaspi_size_t* size);
gaspi_return_t gaspi_atomic_max(gaspi_atomic_value_t* value);
gaspi_return_t gaspi_network_type(gaspi_network_t* network);

/* ---- Time, errors and statistics ---- */

gaspi_return_t gaspi_time_ticks(gaspi_cycles_t* ticks);
gaspi_return_t gaspi_time_get(gaspi_time_t* milliseconds);
gaspi_return_t gaspi_print_error(gaspi_return_t code, gaspi_string_t* text);
gaspi_return_t gaspi_statistic_verbosity_level(gaspi_number_t level);
gaspi_return_t gaspi_statistic_counter_max(gaspi_number_t* count);
gaspi_return_t gaspi_statistic_counter_reset(gaspi_statistic_counter_t counter);
gaspi_return_t gaspi_statistic_counter_get(gaspi_statistic_counter_t counter, gaspi_number_t argument,
                                           gaspi_ulong* value);
gaspi_return_t gaspi_statistic_counter_info(gaspi_statistic_counter_t counter,
                                            gaspi_statistic_argument_t* argument, gaspi_string_t* name,
                                            gaspi_string_t* description, gaspi_number_t* level);
gaspi_return_t gaspi_pcontrol(gaspi_pointer_t argument);

#ifdef __cplusplus
}
#endif

#endif
