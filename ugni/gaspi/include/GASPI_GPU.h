/* The GPU calls of GPI-2 1.1 to 1.4. They answer as on a node that has no GPU. */
#ifndef GASPI_GPU_H
#define GASPI_GPU_H

#include "GASPI.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int gaspi_gpu_t;
typedef int gaspi_gpu_num;
typedef int gaspi_gpu_id_t;

gaspi_return_t gaspi_init_GPUs(void);
gaspi_return_t gaspi_number_of_GPUs(gaspi_gpu_num* count);
gaspi_return_t gaspi_GPU_ids(gaspi_gpu_t* ids);
gaspi_return_t gaspi_gpu_init(void);
gaspi_return_t gaspi_gpu_number(gaspi_number_t* count);
gaspi_return_t gaspi_gpu_ids(gaspi_gpu_id_t* ids);
gaspi_return_t gaspi_gpu_write(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset,
                               gaspi_rank_t rank, gaspi_segment_id_t remote_segment,
                               gaspi_offset_t remote_offset, gaspi_size_t size, gaspi_queue_id_t queue,
                               gaspi_timeout_t timeout);
gaspi_return_t gaspi_gpu_write_notify(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset,
                                      gaspi_rank_t rank, gaspi_segment_id_t remote_segment,
                                      gaspi_offset_t remote_offset, gaspi_size_t size,
                                      gaspi_notification_id_t id, gaspi_notification_t value,
                                      gaspi_queue_id_t queue, gaspi_timeout_t timeout);

#ifdef __cplusplus
}
#endif

#endif
