// What the Fortran modules are bound to, where that cannot be the C routine. Fortran programs pass plain
// integers as timeouts, which are widened here with their sign, so that -1 is GASPI_BLOCK.
#include "errors.hpp"

#define GNISIM_WIDENED(name, parameters, arguments) \
  extern "C" gaspi_return_t gaspi_##name##_ parameters { return gaspi_##name arguments; }

GNISIM_WIDENED(proc_init, (int timeout), (timeout))
GNISIM_WIDENED(proc_term, (int timeout), (timeout))
GNISIM_WIDENED(proc_kill, (gaspi_rank_t rank, int timeout), (rank, timeout))
GNISIM_WIDENED(connect, (gaspi_rank_t rank, int timeout), (rank, timeout))
GNISIM_WIDENED(disconnect, (gaspi_rank_t rank, int timeout), (rank, timeout))
GNISIM_WIDENED(group_commit, (gaspi_group_t group, int timeout), (group, timeout))
GNISIM_WIDENED(barrier, (gaspi_group_t group, int timeout), (group, timeout))
GNISIM_WIDENED(allreduce,
               (gaspi_pointer_t send, gaspi_pointer_t receive, gaspi_number_t count,
                gaspi_operation_t operation, gaspi_datatype_t datatype, gaspi_group_t group, int timeout),
               (send, receive, count, operation, datatype, group, timeout))
GNISIM_WIDENED(allreduce_user,
               (gaspi_pointer_t send, gaspi_pointer_t receive, gaspi_number_t count,
                gaspi_size_t element_size, gaspi_reduce_operation_t operation, gaspi_reduce_state_t state,
                gaspi_group_t group, int timeout),
               (send, receive, count, element_size, operation, state, group, timeout))
GNISIM_WIDENED(segment_register, (gaspi_segment_id_t segment, gaspi_rank_t rank, int timeout),
               (segment, rank, timeout))
GNISIM_WIDENED(segment_create,
               (gaspi_segment_id_t segment, gaspi_size_t size, gaspi_group_t group, int timeout,
                gaspi_alloc_t policy),
               (segment, size, group, timeout, policy))
GNISIM_WIDENED(segment_use,
               (gaspi_segment_id_t segment, gaspi_pointer_t memory, gaspi_size_t size, gaspi_group_t group,
                int timeout, gaspi_memory_description_t description),
               (segment, memory, size, group, timeout, description))
GNISIM_WIDENED(write,
               (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                gaspi_queue_id_t queue, int timeout),
               (local_segment, local_offset, rank, remote_segment, remote_offset, size, queue, timeout))
GNISIM_WIDENED(read,
               (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                gaspi_queue_id_t queue, int timeout),
               (local_segment, local_offset, rank, remote_segment, remote_offset, size, queue, timeout))
GNISIM_WIDENED(write_list,
               (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
                gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                gaspi_size_t* sizes, gaspi_queue_id_t queue, int timeout),
               (count, local_segments, local_offsets, rank, remote_segments, remote_offsets, sizes, queue,
                timeout))
GNISIM_WIDENED(read_list,
               (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
                gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                gaspi_size_t* sizes, gaspi_queue_id_t queue, int timeout),
               (count, local_segments, local_offsets, rank, remote_segments, remote_offsets, sizes, queue,
                timeout))
GNISIM_WIDENED(write_notify,
               (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                gaspi_notification_id_t id, gaspi_notification_t value, gaspi_queue_id_t queue, int timeout),
               (local_segment, local_offset, rank, remote_segment, remote_offset, size, id, value, queue,
                timeout))
GNISIM_WIDENED(read_notify,
               (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                gaspi_notification_id_t id, gaspi_queue_id_t queue, int timeout),
               (local_segment, local_offset, rank, remote_segment, remote_offset, size, id, queue, timeout))
GNISIM_WIDENED(write_list_notify,
               (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
                gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                gaspi_size_t* sizes, gaspi_segment_id_t segment, gaspi_notification_id_t id,
                gaspi_notification_t value, gaspi_queue_id_t queue, int timeout),
               (count, local_segments, local_offsets, rank, remote_segments, remote_offsets, sizes, segment,
                id, value, queue, timeout))
GNISIM_WIDENED(read_list_notify,
               (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
                gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
                gaspi_size_t* sizes, gaspi_segment_id_t segment, gaspi_notification_id_t id,
                gaspi_queue_id_t queue, int timeout),
               (count, local_segments, local_offsets, rank, remote_segments, remote_offsets, sizes, segment,
                id, queue, timeout))
GNISIM_WIDENED(notify,
               (gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_notification_id_t id,
                gaspi_notification_t value, gaspi_queue_id_t queue, int timeout),
               (segment, rank, id, value, queue, timeout))
GNISIM_WIDENED(notify_waitsome,
               (gaspi_segment_id_t segment, gaspi_notification_id_t first, gaspi_number_t count,
                gaspi_notification_id_t* id, int timeout),
               (segment, first, count, id, timeout))
GNISIM_WIDENED(wait, (gaspi_queue_id_t queue, int timeout), (queue, timeout))
GNISIM_WIDENED(queue_purge, (gaspi_queue_id_t queue, int timeout), (queue, timeout))
GNISIM_WIDENED(queue_create, (gaspi_queue_id_t * queue, int timeout), (queue, timeout))
GNISIM_WIDENED(passive_send,
               (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank, gaspi_size_t size,
                int timeout),
               (segment, offset, rank, size, timeout))
GNISIM_WIDENED(passive_receive,
               (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t* sender, gaspi_size_t size,
                int timeout),
               (segment, offset, sender, size, timeout))
GNISIM_WIDENED(passive_queue_purge, (int timeout), (timeout))
GNISIM_WIDENED(atomic_fetch_add,
               (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                gaspi_atomic_value_t addend, gaspi_atomic_value_t* old, int timeout),
               (segment, offset, rank, addend, old, timeout))
GNISIM_WIDENED(atomic_compare_swap,
               (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                gaspi_atomic_value_t expected, gaspi_atomic_value_t desired, gaspi_atomic_value_t* old,
                int timeout),
               (segment, offset, rank, expected, desired, old, timeout))
GNISIM_WIDENED(proc_ping, (gaspi_rank_t rank, int timeout), (rank, timeout))

// Fortran's text is no format.
extern "C" void gaspi_printf_(const char* text) { gaspi_printf("%s", text); }
extern "C" void gaspi_printf_to_(gaspi_rank_t rank, const char* text) { gaspi_printf_to(rank, "%s", text); }
