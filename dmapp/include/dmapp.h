/* DMAPP: release 3.1, and the later calls that programs are known to use.
 * docs/dmapp.md says what each call does. Valid as C99 and C++. */
#ifndef _DMAPP_H
#define _DMAPP_H

#include <stddef.h>
#include <stdint.h>

#include "dmapp_rev.h"
#include "gni_pub.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum dmapp_return {
  DMAPP_RC_SUCCESS = 0,
  DMAPP_RC_INVALID_PARAM = 1,
  DMAPP_RC_ALIGNMENT_ERROR = 2,
  DMAPP_RC_TRANSACTION_ERROR = 3,
  DMAPP_RC_RESOURCE_ERROR = 4,
  DMAPP_RC_PERMISSION_ERROR = 5,
  DMAPP_RC_NO_SPACE = 6,
  DMAPP_RC_NOT_DONE = 7,
  DMAPP_RC_NOT_SUPPORTED = 8,
  DMAPP_RC_NOT_FOUND = 9,
  DMAPP_RC_BUSY = 10,
  DMAPP_RC_NOT_USED = 11
} dmapp_return_t;

typedef int dmapp_pe_t;

/* Elements of 16, 8, 4 and 1 bytes. */
typedef enum dmapp_type { DMAPP_DQW = 0, DMAPP_QW = 1, DMAPP_DW = 2, DMAPP_BYTE = 3 } dmapp_type_t;

void dmapp_explain_error(dmapp_return_t code, const char** text);

/* ---- Attributes, start and end ---- */

#define DMAPP_OFFLOAD_THRESHOLD 4096
#define DMAPP_MIN_OUTSTANDING_NB 5
#define DMAPP_DEF_OUTSTANDING_NB 512
#define DMAPP_MAX_OUTSTANDING_NB 2048
#define DMAPP_MAX_THREADS_UNLIMITED 255

#define DMAPP_QUEUE_DEFAULT_DEPTH 128
#define DMAPP_QUEUE_DEFAULT_NELEMS 1024
#define DMAPP_QUEUE_MAX_NELEMS 8192
#define DMAPP_QUEUE_ASYNC_PROGRESS 0x1

typedef enum dmapp_routing_type {
  DMAPP_ROUTING_IN_ORDER = 0,
  DMAPP_ROUTING_DETERMINISTIC = 1,
  DMAPP_ROUTING_ADAPTIVE = 2,
  DMAPP_ROUTING_DETERMINISTIC_1 = 3,
  DMAPP_ROUTING_ADAPTIVE_1 = 4,
  DMAPP_ROUTING_ADAPTIVE_2 = 5,
  DMAPP_ROUTING_ADAPTIVE_3 = 6
} dmapp_routing_type_t;

typedef enum dmapp_pi_reg_type {
  DMAPP_PI_ORDERING_STRICT = 0,
  DMAPP_PI_ORDERING_DEFAULT = 1,
  DMAPP_PI_ORDERING_RELAXED = 2
} dmapp_pi_reg_type_t;

typedef struct dmapp_rma_attrs {
  uint32_t max_outstanding_nb;
  uint32_t offload_threshold;
  uint8_t put_relaxed_ordering;
  uint8_t get_relaxed_ordering;
  uint8_t max_concurrency;
} dmapp_rma_attrs_t;

typedef struct dmapp_rma_attrs_ext {
  uint32_t max_outstanding_nb;
  uint32_t offload_threshold;
  uint8_t put_relaxed_ordering;
  uint8_t get_relaxed_ordering;
  uint8_t max_concurrency;
  uint8_t PI_ordering;
  uint8_t unused[32];
  uint32_t queue_depth;
  uint32_t queue_nelems;
  uint64_t queue_flags;
} dmapp_rma_attrs_ext_t;

/* A plain value: send it to peers by any means. */
typedef struct dmapp_seg_desc {
  void* addr;
  size_t len;
  gni_mem_handle_t memhndl;
  uint16_t flags; /* The library's own. */
  void* reserved; /* The library's own. */
} dmapp_seg_desc_t;

typedef struct dmapp_jobinfo {
  int version;
  int hw_version;
  int npes;
  dmapp_pe_t pe;
  dmapp_seg_desc_t data_seg;
  dmapp_seg_desc_t sheap_seg;
} dmapp_jobinfo_t;

dmapp_return_t dmapp_init(dmapp_rma_attrs_t* requested_attrs, dmapp_rma_attrs_t* actual_attrs);
dmapp_return_t dmapp_init_ext(dmapp_rma_attrs_ext_t* requested_attrs, dmapp_rma_attrs_ext_t* actual_attrs);
dmapp_return_t dmapp_initialized(int* flag);
dmapp_return_t dmapp_finalize(void);
dmapp_return_t dmapp_get_jobinfo(dmapp_jobinfo_t* info);
dmapp_return_t dmapp_set_rma_attrs(dmapp_rma_attrs_t* requested_attrs, dmapp_rma_attrs_t* actual_attrs);
dmapp_return_t dmapp_set_rma_attrs_ext(dmapp_rma_attrs_ext_t* requested_attrs,
                                       dmapp_rma_attrs_ext_t* actual_attrs);
dmapp_return_t dmapp_get_rma_attrs(dmapp_rma_attrs_t* attrs);
dmapp_return_t dmapp_get_rma_attrs_ext(dmapp_rma_attrs_ext_t* attrs);
dmapp_return_t dmapp_checkpoint(void);
dmapp_return_t dmapp_restart(uint32_t restart_modes);

/* ---- Memory ---- */

void* dmapp_sheap_malloc(size_t size);
void* dmapp_sheap_realloc(void* ptr, size_t size);
void dmapp_sheap_free(void* ptr);
dmapp_return_t dmapp_mem_register(void* addr, uint64_t length, dmapp_seg_desc_t* seg_desc);
dmapp_return_t dmapp_mem_unregister(dmapp_seg_desc_t* seg_desc);
dmapp_return_t dmapp_segdesc_compare(dmapp_seg_desc_t* seg_desc1, dmapp_seg_desc_t* seg_desc2, int* flag);

/* ---- Completion and progress ---- */

typedef struct dmapp_syncid* dmapp_syncid_handle_t;

dmapp_return_t dmapp_syncid_test(dmapp_syncid_handle_t* syncid, int* flag);
dmapp_return_t dmapp_syncid_wait(dmapp_syncid_handle_t* syncid);
dmapp_return_t dmapp_gsync_test(int* flag);
dmapp_return_t dmapp_gsync_wait(void);
dmapp_return_t dmapp_progress(void);
dmapp_return_t dmapp_register_progress_cb(int (*progress_cb)(void*), void* data);
dmapp_return_t dmapp_deregister_progress_cb(int (*progress_cb)(void*));

/* ---- Transfers and atomics ----
 * Each has three forms. The plain one blocks, _nbi completes at a gsync, _nb at its syncid. */

#define DMAPP_THREE_FORMS_(name, ...)     \
  dmapp_return_t name(__VA_ARGS__);       \
  dmapp_return_t name##_nbi(__VA_ARGS__); \
  dmapp_return_t name##_nb(__VA_ARGS__, dmapp_syncid_handle_t* syncid)

DMAPP_THREE_FORMS_(dmapp_put, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   void* source_addr, uint64_t nelems, dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_put_flag, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   void* source_addr, uint64_t nelems, dmapp_type_t type, void* target_flag,
                   uint64_t flag_value);
DMAPP_THREE_FORMS_(dmapp_get, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, uint64_t nelems, dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_iput, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   void* source_addr, ptrdiff_t tst, ptrdiff_t sst, uint64_t nelems, dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_iget, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, ptrdiff_t tst, ptrdiff_t sst, uint64_t nelems, dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_ixput, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   void* source_addr, ptrdiff_t* tidx, uint64_t nelems, dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_ixget, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, ptrdiff_t* sidx, uint64_t nelems, dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_put_ixpe, void* target_addr, dmapp_seg_desc_t* target_seg,
                   dmapp_pe_t* target_pe_list, uint32_t num_target_pes, void* source_addr, uint64_t nelems,
                   dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_scatter_ixpe, void* target_addr, dmapp_seg_desc_t* target_seg,
                   dmapp_pe_t* target_pe_list, uint32_t num_target_pes, void* source_addr, uint64_t nelems,
                   dmapp_type_t type);
DMAPP_THREE_FORMS_(dmapp_gather_ixpe, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t* source_pe_list, uint32_t num_source_pes, uint64_t nelems, dmapp_type_t type);

DMAPP_THREE_FORMS_(dmapp_aadd_qw, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   int64_t operand);
DMAPP_THREE_FORMS_(dmapp_aand_qw, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   int64_t operand);
DMAPP_THREE_FORMS_(dmapp_aor_qw, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   int64_t operand);
DMAPP_THREE_FORMS_(dmapp_axor_qw, void* target_addr, dmapp_seg_desc_t* target_seg, dmapp_pe_t target_pe,
                   int64_t operand);
DMAPP_THREE_FORMS_(dmapp_afadd_qw, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, int64_t operand);
DMAPP_THREE_FORMS_(dmapp_afand_qw, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, int64_t operand);
DMAPP_THREE_FORMS_(dmapp_afor_qw, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, int64_t operand);
DMAPP_THREE_FORMS_(dmapp_afxor_qw, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, int64_t operand);
DMAPP_THREE_FORMS_(dmapp_afax_qw, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, int64_t andMask, int64_t xorMask);
DMAPP_THREE_FORMS_(dmapp_acswap_qw, void* target_addr, void* source_addr, dmapp_seg_desc_t* source_seg,
                   dmapp_pe_t source_pe, int64_t comperand, int64_t swaperand);

#undef DMAPP_THREE_FORMS_

/* ---- Locks ---- */

/* All zero is unlocked. */
typedef uint64_t dmapp_lock_desc_t;
typedef struct dmapp_lock* dmapp_lock_handle_t;

dmapp_return_t dmapp_lock_acquire(dmapp_lock_desc_t* lock_addr, dmapp_seg_desc_t* lock_seg,
                                  dmapp_pe_t lock_host, uint64_t flags, dmapp_lock_handle_t* handle);
dmapp_return_t dmapp_lock_try(dmapp_lock_desc_t* lock_addr, dmapp_seg_desc_t* lock_seg, dmapp_pe_t lock_host,
                              uint64_t flags, dmapp_lock_handle_t* handle);
dmapp_return_t dmapp_lock_release(dmapp_lock_handle_t handle, uint64_t flags);
dmapp_return_t dmapp_lock_release_addr(dmapp_lock_desc_t* lock_addr, dmapp_pe_t lock_host, uint64_t flags);

/* ---- Queues ---- */

typedef struct dmapp_queue* dmapp_queue_handle_t;

dmapp_return_t dmapp_queue_attach(int (*queue_cb)(void* context, void* data, uint32_t len, dmapp_pe_t rank),
                                  void* context, uint64_t flags, dmapp_queue_handle_t* queue_hndl);
dmapp_return_t dmapp_queue_detach(dmapp_queue_handle_t queue_hndl, uint64_t flags);
dmapp_return_t dmapp_queue_put(dmapp_queue_handle_t queue_hndl, void* source, uint64_t nelems,
                               dmapp_type_t type, dmapp_pe_t target_pe, uint64_t flags);

/* ---- Process sets and collectives ---- */

#define DMAPP_C_PSET_MODE_CONCAT 0x1
#define DMAPP_C_PSET_MODE_FAULT_TOLERANT 0x2
#define DMAPP_C_PSET_MODE_HW_OFFLOAD 0x4

typedef struct dmapp_c_pset* dmapp_c_pset_handle_t;

typedef enum dmapp_c_pset_delimiter_type {
  DMAPP_C_PSET_DELIMITER_VEC = 1,
  DMAPP_C_PSET_DELIMITER_STRIDED = 2,
  DMAPP_C_PSET_DELIMITER_LAST = 3
} dmapp_c_pset_delimiter_type_t;

typedef struct {
  uint32_t n_pes;
  uint32_t* vec_pes;
} dmapp_c_pset_delimiter_vec_t;

typedef struct {
  uint32_t n_pes;
  uint32_t base_pe;
  uint32_t stride_pe;
} dmapp_c_pset_delimiter_strided_t;

typedef struct {
  void* concat_buf;
  uint64_t concat_buf_size;
  dmapp_c_pset_delimiter_type_t type;
  union {
    dmapp_c_pset_delimiter_vec_t vec_type;
    dmapp_c_pset_delimiter_strided_t stride_type;
  } u;
} dmapp_c_pset_desc_t;

typedef enum dmapp_c_pset_attrs_type {
  DMAPP_C_PSET_ATTRS_VER1 = 1,
  DMAPP_C_PSET_ATTRS_LAST = 2
} dmapp_c_pset_attrs_type_t;

typedef struct {
  uint32_t radix;
} dmapp_c_pset_attrs_ver1_t;

typedef struct {
  dmapp_c_pset_attrs_type_t type;
  union {
    dmapp_c_pset_attrs_ver1_t type1;
  } u;
} dmapp_c_pset_attrs_t;

typedef enum dmapp_c_type {
  DMAPP_C_INT32 = 101,
  DMAPP_C_UINT32 = 102,
  DMAPP_C_INT64 = 103,
  DMAPP_C_UINT64 = 104,
  DMAPP_C_FLOAT = 105,
  DMAPP_C_DOUBLE = 106,
  DMAPP_C_COMPLEX8 = 107,
  DMAPP_C_COMPLEX16 = 108,
  DMAPP_C_FLOAT_UINT64 = 109,
  DMAPP_C_DOUBLE_UINT64 = 110,
  DMAPP_C_INT32_UINT64 = 111,
  DMAPP_C_INT64_UINT64 = 112,
  DMAPP_C_TYPE_LAST = 113
} dmapp_c_type_t;

typedef enum dmapp_c_op {
  DMAPP_C_SUM = 201,
  DMAPP_C_MAX = 202,
  DMAPP_C_MIN = 203,
  DMAPP_C_PROD = 204,
  DMAPP_C_LAND = 205,
  DMAPP_C_BAND = 206,
  DMAPP_C_LOR = 207,
  DMAPP_C_BOR = 208,
  DMAPP_C_LXOR = 209,
  DMAPP_C_BXOR = 210,
  DMAPP_C_MINLOC = 211,
  DMAPP_C_MAXLOC = 212,
  DMAPP_C_OP_LAST = 213
} dmapp_c_op_t;

typedef struct dmapp_c_float_uint64 {
  float value;
  uint64_t loc;
} dmapp_c_float_uint64_t;

typedef struct dmapp_c_double_uint64 {
  double value;
  uint64_t loc;
} dmapp_c_double_uint64_t;

typedef struct dmapp_c_int_uint64 {
  int value;
  uint64_t loc;
} dmapp_c_int_uint64_t;

typedef struct dmapp_c_int64_uint64 {
  int64_t value;
  uint64_t loc;
} dmapp_c_int64_uint64_t;

typedef struct dmapp_c_complex8 {
  float re;
  float im;
} dmapp_c_complex8_t;

typedef struct dmapp_c_complex16 {
  double re;
  double im;
} dmapp_c_complex16_t;

dmapp_return_t dmapp_c_pset_create(dmapp_c_pset_desc_t* pdesc, uint64_t identifier, uint64_t modes,
                                   dmapp_c_pset_attrs_t* attrs, dmapp_c_pset_handle_t* pset_hndl);
dmapp_return_t dmapp_c_pset_export(dmapp_c_pset_handle_t pset_hndl);
dmapp_return_t dmapp_c_pset_destroy(dmapp_c_pset_handle_t pset_hndl);
dmapp_return_t dmapp_c_pset_test(dmapp_c_pset_handle_t pset_hndl);
dmapp_return_t dmapp_c_pset_wait(dmapp_c_pset_handle_t pset_hndl);
dmapp_return_t dmapp_c_pset_cancel_op(dmapp_c_pset_handle_t pset_hndl);
dmapp_return_t dmapp_c_barrier_join(dmapp_c_pset_handle_t pset_hndl);
dmapp_return_t dmapp_c_greduce_start(dmapp_c_pset_handle_t pset, void* in, void* out, uint32_t nelems,
                                     dmapp_c_type_t type, dmapp_c_op_t op);
dmapp_return_t dmapp_c_greduce_nelems_max(dmapp_c_type_t type, uint32_t* nelems_max);

#ifdef __cplusplus
}
#endif

#endif
