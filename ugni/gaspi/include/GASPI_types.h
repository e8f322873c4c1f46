/* The types and constants of GASPI, as GPI-2 1.6 has them. */
#ifndef GASPI_TYPES_H
#define GASPI_TYPES_H

#ifdef __cplusplus
extern "C" {
#endif

typedef char gaspi_char;
typedef unsigned char gaspi_uchar;
typedef short gaspi_short;
typedef unsigned short gaspi_ushort;
typedef int gaspi_int;
typedef unsigned int gaspi_uint;
typedef long gaspi_long;
typedef unsigned long gaspi_ulong;
typedef float gaspi_float;
typedef double gaspi_double;

typedef unsigned char gaspi_group_t;
typedef unsigned char gaspi_queue_id_t;
typedef unsigned char gaspi_segment_id_t;
typedef unsigned short gaspi_rank_t;
typedef unsigned int gaspi_number_t;
typedef unsigned int gaspi_notification_id_t;
typedef unsigned int gaspi_notification_t;
typedef unsigned int gaspi_statistic_counter_t;
typedef unsigned long gaspi_timeout_t; /* In milliseconds. */
typedef unsigned long gaspi_size_t;
typedef unsigned long gaspi_offset_t;
typedef unsigned long gaspi_atomic_value_t;
typedef unsigned long gaspi_cycles_t;
typedef void* gaspi_pointer_t;
typedef void* gaspi_reduce_state_t;
typedef float gaspi_time_t;
typedef char* gaspi_string_t;
typedef int gaspi_memory_description_t;

static const gaspi_group_t GASPI_GROUP_ALL = 0;
/* Do what needs no waiting. */
static const gaspi_timeout_t GASPI_TEST = 0;
static const gaspi_timeout_t GASPI_BLOCK = ~0UL;

typedef enum {
  GASPI_ERROR = -1,
  GASPI_SUCCESS = 0,
  GASPI_TIMEOUT = 1, /* No error: the same call continues the operation. */
  GASPI_ERR_EMFILE = 2,
  GASPI_ERR_ENV = 3,
  GASPI_ERR_SN_PORT = 4,
  GASPI_ERR_CONFIG = 5,
  GASPI_ERR_NOINIT = 6,
  GASPI_ERR_INITED = 7,
  GASPI_ERR_NULLPTR = 8,
  GASPI_ERR_INV_SEGSIZE = 9,
  GASPI_ERR_INV_SEG = 10,
  GASPI_ERR_INV_GROUP = 11,
  GASPI_ERR_INV_RANK = 12,
  GASPI_ERR_INV_QUEUE = 13,
  GASPI_ERR_INV_LOC_OFF = 14,
  GASPI_ERR_INV_REM_OFF = 15,
  GASPI_ERR_INV_COMMSIZE = 16,
  GASPI_ERR_INV_NOTIF_VAL = 17,
  GASPI_ERR_INV_NOTIF_ID = 18,
  GASPI_ERR_INV_NUM = 19,
  GASPI_ERR_INV_SIZE = 20,
  GASPI_ERR_MANY_SEG = 21,
  GASPI_ERR_MANY_GRP = 22,
  GASPI_QUEUE_FULL = 23,
  GASPI_ERR_UNALIGN_OFF = 24,
  GASPI_ERR_ACTIVE_COLL = 25,
  GASPI_ERR_DEVICE = 26,
  GASPI_ERR_SN = 27,
  GASPI_ERR_MEMALLOC = 28
} gaspi_return_t;
#define GASPI_ERR_MANY_Q_REQS GASPI_QUEUE_FULL

typedef enum { GASPI_OP_MIN, GASPI_OP_MAX, GASPI_OP_SUM } gaspi_operation_t;

typedef enum {
  GASPI_TYPE_INT,
  GASPI_TYPE_UINT,
  GASPI_TYPE_FLOAT,
  GASPI_TYPE_DOUBLE,
  GASPI_TYPE_LONG,
  GASPI_TYPE_ULONG
} gaspi_datatype_t;

typedef enum { GASPI_IB, GASPI_ROCE, GASPI_ETHERNET, GASPI_GEMINI, GASPI_ARIES, GASPI_OFI } gaspi_network_t;

/* It is an integer, so that C++ too can join its values with |. */
typedef unsigned int gaspi_alloc_t;
enum { GASPI_MEM_UNINITIALIZED = 0, GASPI_MEM_INITIALIZED = 1, GASPI_MEM_GPU = 2, GASPI_ALLOC_DEFAULT = 0 };

/* One byte wide, since many programs allocate one byte for each rank. */
typedef unsigned char gaspi_state_t;
typedef gaspi_state_t* gaspi_state_vector_t;
enum { GASPI_STATE_HEALTHY, GASPI_STATE_CORRUPT };

typedef enum { GASPI_STATISTIC_ARGUMENT_NONE, GASPI_STATISTIC_ARGUMENT_RANK } gaspi_statistic_argument_t;

typedef enum { GASPI_TOPOLOGY_NONE, GASPI_TOPOLOGY_STATIC, GASPI_TOPOLOGY_DYNAMIC } gaspi_topology_t;

typedef gaspi_return_t (*gaspi_reduce_operation_t)(gaspi_pointer_t first, gaspi_pointer_t second,
                                                   gaspi_pointer_t result, gaspi_reduce_state_t state,
                                                   gaspi_number_t count, gaspi_size_t element_size,
                                                   gaspi_timeout_t timeout);

/* These are kept, and mean nothing on Gemini or Aries. */
typedef struct gaspi_dev_config {
  gaspi_network_t network_type;
  struct {
    struct {
      gaspi_int netdev_id;
      gaspi_uint mtu;
      gaspi_uint port_check;
    } ib;
    struct {
      gaspi_uint port;
    } tcp;
    struct {
      gaspi_int use_shm;
      gaspi_int provider_info;
      gaspi_int progress_auto;
    } ofi;
  } params;
} gaspi_dev_config_t;

typedef struct gaspi_config {
  gaspi_uint logger;
  gaspi_uint sn_port;
  gaspi_uint net_info;
  gaspi_uint user_net;
  gaspi_int sn_persistent;
  gaspi_timeout_t sn_timeout;
  gaspi_dev_config_t dev_config;
  gaspi_network_t network;
  gaspi_uint queue_size_max;
  gaspi_uint queue_num;
  gaspi_number_t group_max;
  gaspi_number_t segment_max;
  gaspi_size_t transfer_size_max;
  gaspi_number_t notification_num;
  gaspi_number_t passive_queue_size_max;
  gaspi_number_t passive_transfer_size_max;
  gaspi_size_t allreduce_buf_size;
  gaspi_number_t allreduce_elem_max;
  gaspi_number_t rw_list_elem_max;
  gaspi_topology_t build_infrastructure;
  void* user_defined;
} gaspi_config_t;

#ifdef __cplusplus
}
#endif

#endif
