/* GPI-2's extensions of GASPI. */
#ifndef GASPI_EXT_H
#define GASPI_EXT_H

#include "GASPI.h"

#ifdef __cplusplus
extern "C" {
#endif

gaspi_return_t gaspi_initialized(gaspi_number_t* flag);
gaspi_return_t gaspi_proc_local_rank(gaspi_rank_t* rank);
gaspi_return_t gaspi_proc_local_num(gaspi_rank_t* count);
gaspi_return_t gaspi_proc_ping(gaspi_rank_t rank, gaspi_timeout_t timeout);
gaspi_return_t gaspi_cpu_frequency(float* megahertz);
gaspi_return_t gaspi_numa_socket(gaspi_uchar* socket);
gaspi_return_t gaspi_set_socket_affinity(gaspi_uchar socket);
gaspi_return_t gaspi_segment_avail_local(gaspi_segment_id_t* segment);
gaspi_return_t gaspi_segment_size(gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_size_t* size);
gaspi_return_t gaspi_rw_list_elem_max(gaspi_number_t* count);
/* Writes the name of the processor's architecture, in spite of the const. */
gaspi_return_t gaspi_machine_type(char const name[16]);
gaspi_string_t gaspi_error_str(gaspi_return_t code);
/* Both write to standard output, behind the host, the rank and the local rank. */
void gaspi_printf(const char* format, ...);
void gaspi_printf_to(gaspi_rank_t rank, const char* format, ...);
void gaspi_print_affinity_mask(void);
void gaspi_delay(void);

#ifdef __cplusplus
}
#endif

#endif
