/* BGML, the message layer of Blue Gene/L. Values, layouts and signatures are those of IBM's header.
 * A callback runs exactly once, perhaps within the call that it is given to. NULL stands for none. A wrong
 * argument ends the job. */
#ifndef __bgml_h__
#define __bgml_h__

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Types ---- */

typedef enum {
  BGML_UNDEFINED_OP = -1,
  BGML_NOOP,
  BGML_MAX,
  BGML_MIN,
  BGML_SUM,
  BGML_PROD,
  BGML_LAND,
  BGML_LOR,
  BGML_LXOR,
  BGML_BAND,
  BGML_BOR,
  BGML_BXOR,
  BGML_MAXLOC,
  BGML_MINLOC,
  BGML_OP_COUNT
} BGML_Op;

typedef enum {
  BGML_UNDEFINED_DT = -1,
  BGML_SIGNED_CHAR,
  BGML_UNSIGNED_CHAR,
  BGML_SIGNED_SHORT,
  BGML_UNSIGNED_SHORT,
  BGML_SIGNED_INT,
  BGML_UNSIGNED_INT,
  BGML_SIGNED_LONG,
  BGML_UNSIGNED_LONG,
  BGML_FLOAT,
  BGML_DOUBLE,
  BGML_LONG_DOUBLE,
  BGML_LOGICAL,
  BGML_SINGLE_COMPLEX,
  BGML_DOUBLE_COMPLEX,
  BGML_2INT,
  BGML_SHORT_INT,
  BGML_FLOAT_INT,
  BGML_DOUBLE_INT,
  BGML_2REAL,
  BGML_2DOUBLE_PRECISION,
  BGML_DT_COUNT
} BGML_Dt;

/* The bytes of each BGML_Dt. */
extern unsigned BGML_DatatypeSize[];

typedef struct cmplx64_t {
  float real, imaginary;
} cmplx64_t;
typedef struct cmplx128_t {
  double real, imaginary;
} cmplx128_t;

/* The elements of BGML_2INT to BGML_2DOUBLE_PRECISION, for BGML_MAXLOC and BGML_MINLOC. */
typedef struct int32int32_t {
  int32_t primary;
  int32_t secondary;
} int32int32_t;
typedef struct int16int32_t {
  int16_t primary;
  int32_t secondary;
} int16int32_t;
typedef struct fp32int32_t {
  float primary;
  int32_t secondary;
} fp32int32_t;
typedef struct fp64int32_t {
  double primary;
  int32_t secondary;
} fp64int32_t;
typedef struct fp32fp32_t {
  float primary;
  float secondary;
} fp32fp32_t;
typedef struct fp64fp64_t {
  double primary;
  double secondary;
} fp64fp64_t;

typedef struct {
  unsigned w0, w1, w2, w3;
} BGQuad __attribute__((aligned(16)));

typedef struct BGML_Callback_t {
  void (*function)(void*);
  void* clientdata;
} BGML_Callback_t;

/* Storage for requests. Only BG2S_Create keeps anything there. */
typedef BGQuad BG2S_t[32];
typedef BG2S_t* BG2S_p;
typedef BGQuad BG1S_t[32];
typedef BGQuad BGGI_t[32];
typedef BGQuad BGTsC_Barrier_t[64];
typedef BGQuad BGTsC_Alltoallv_t[1];
typedef BGQuad BGTsRC_Barrier_t[1];
typedef BGQuad BGTsRC_Bcast_t[1];
typedef BGQuad BGTsRC_Allreduce_t[1];

/* ---- The messager ---- */

#define BGML_MESSAGER_VNMODE 0
#define BGML_MESSAGER_SMMODE 1
#define BGML_MESSAGER_CPMODE 2

/* The bits of BGML_Messager_available. */
#define BGML_MESSAGER_2S 1
#define BGML_MESSAGER_1S 2
#define BGML_MESSAGER_TR 4
#define BGML_MESSAGER_TSC 8
#define BGML_MESSAGER_TSRC 16
#define BGML_MESSAGER_GI 32

/* Both give 1, or 0 if there was nothing to do. */
unsigned BGML_Messager_Init(void);
unsigned BGML_Messager_Finalize(void);
/* Runs the callbacks and handlers that are due, and gives their number. */
unsigned BGML_Messager_advance(void);
unsigned BGML_Messager_rank(void);
unsigned BGML_Messager_size(void);
int BGML_Messager_mode(void);
unsigned long long BGML_Messager_available(void);
/* The extents of the machine. */
void BGML_Messager_geometry(unsigned* x, unsigned* y, unsigned* z);
/* t counts the ranks at one place. Both give -1 for what is not in the job. */
int BGML_Messager_torus2rank(int x, int y, int z, int t);
int BGML_Messager_rank2torus(int rank, int* x, int* y, int* z, int* t);
/* In between, no other thread runs a callback or makes a call. They nest. */
void BGML_CriticalSection_enter(void);
void BGML_CriticalSection_exit(void);
/* In seconds. */
double BGML_Timer(void);

/* ---- Two-sided messages ---- */

typedef void (*cb_BG2S_RecvShort)(const BGQuad* msginfo, unsigned sender, const char* data, unsigned length);
typedef BG2S_t* (*cb_BG2S_Recv)(const BGQuad* msginfo, unsigned sender, unsigned length, unsigned* rcvlen,
                                char** rcvbuf, BGML_Callback_t* done);
typedef void (*cb_BG2S_Control)(unsigned sender, const char* data, unsigned length);

void BG2S_Configure(cb_BG2S_RecvShort on_short, cb_BG2S_Recv on_long, cb_BG2S_Control on_control);
void BG2S_Send(BG2S_t* request, const BGML_Callback_t* done, const BGQuad* msginfo, const char* data,
               unsigned length, unsigned rank);
void BG2S_Create(BG2S_t* request, const BGML_Callback_t* done, const BGQuad* msginfo, const char* data,
                 unsigned length, unsigned rank);
void BG2S_Start(BG2S_t* request);
void BG2S_Reset(BG2S_t* request);
/* The length is below 200. */
void BG2S_Control(BG2S_t* request, const BGML_Callback_t* done, const char* data, unsigned length,
                  unsigned rank);

/* ---- One-sided transfers ----
 * They reach any address, and the target makes no call. The callback of a put or an accumulate tells only
 * that its source is free. */

typedef enum {
  BG1S_ConsistencyModel_Relaxed,
  BG1S_ConsistencyModel_Weak,      /* Calls to one rank keep their order. */
  BG1S_ConsistencyModel_Sequential /* All calls do. */
} BG1S_ConsistencyModel;

typedef struct {
  void* (*cb_alloc)(unsigned bytes, void* clientdata);
  void* cb_alloc_clientdata;
  void (*cb_free)(void* memory, void* clientdata);
  void* cb_free_clientdata;
  void* (*cb_map)(void* address, unsigned base, void* clientdata);
  void* cb_map_clientdata;
  void (*cb_notify)(void* address, unsigned bytes, unsigned origin, unsigned id, unsigned complete,
                    void* clientdata);
  void* cb_notify_clientdata;
  unsigned (*cb_lock)(BGQuad* lockinfo, void* clientdata, BGQuad* out);
  void* cb_lock_clientdata;
  BGQuad (*cb_unlock)(BGQuad* key, void* clientdata);
  void* cb_unlock_clientdata;
  BG1S_ConsistencyModel consistency;
} BG1S_Configuration_t;

typedef struct {
  void** src_ptr_ar;
  void** dst_ptr_ar;
  int ptr_ar_len;
  int bytes;
} BGML_giov_t;

/* With NULL it changes nothing. It gives the configuration that is in force. */
BG1S_Configuration_t BG1S_Configure(BG1S_Configuration_t* wanted);
/* Both give 0 if all has landed, and then never run the callback. */
int BG1S_WaitProc(unsigned rank, const BGML_Callback_t* done);
int BG1S_WaitAll(const BGML_Callback_t* done);

int BG1S_Memput(BG1S_t* request, unsigned rank, const char* src, unsigned base, char* dst, unsigned bytes,
                const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_Memget(BG1S_t* request, unsigned rank, char* dst, unsigned base, const char* src, unsigned bytes,
                const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_MemputV(BG1S_t* request, unsigned rank, unsigned giov_count, BGML_giov_t* giov, unsigned base,
                 const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_MemgetV(BG1S_t* request, unsigned rank, unsigned giov_count, BGML_giov_t* giov, unsigned base,
                 const BGML_Callback_t* done, unsigned is_consistent);
/* counts[0] is a run's bytes, and the next `levels` counts are its repeats. Strides are in bytes. */
int BG1S_MemputS(BG1S_t* request, unsigned rank, void* src, int* src_strides, void* dst, int* dst_strides,
                 int* counts, int levels, unsigned base, const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_MemgetS(BG1S_t* request, unsigned rank, void* src, int* src_strides, void* dst, int* dst_strides,
                 int* counts, int levels, unsigned base, const BGML_Callback_t* done, unsigned is_consistent);
/* Each element becomes (src scaling operand) op dst. Only the first form counts elements. */
int BG1S_Accumulate(BG1S_t* request, unsigned rank, const char* src, const char* operand, unsigned base,
                    char* dst, unsigned count, BGML_Dt type, BGML_Op scaling, BGML_Op op,
                    const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_AccumulateV(BG1S_t* request, unsigned rank, unsigned giov_count, BGML_giov_t* giov,
                     const char* operand, unsigned base, BGML_Dt type, BGML_Op scaling, BGML_Op op,
                     const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_AccumulateS(BG1S_t* request, unsigned rank, void* src, int* src_strides, void* dst, int* dst_strides,
                     int* counts, int levels, const char* operand, unsigned base, BGML_Dt type,
                     BGML_Op scaling, BGML_Op op, const BGML_Callback_t* done, unsigned is_consistent);
/* BGML_NOOP swaps. */
int BG1S_rmw(BG1S_t* request, unsigned rank, unsigned base, void* remote, const void* input, void* output,
             BGML_Op op, BGML_Dt type, const BGML_Callback_t* done, unsigned is_consistent);
/* It writes the key, in spite of the const. */
int BG1S_Lock(BG1S_t* request, unsigned rank, const BGQuad* lockinfo, const BGQuad* key,
              const BGML_Callback_t* done, unsigned is_consistent);
int BG1S_Unlock(BG1S_t* request, unsigned rank, const BGQuad* key, const BGML_Callback_t* done,
                unsigned is_consistent);

/* ---- Collectives ----
 * None completes a one-sided transfer. `pclass` has no effect. */

typedef struct BGTsRC_Geometry_t {
  unsigned x0, y0, z0, t0; /* The lowest corner. */
  unsigned xs, ys, zs, ts; /* The extents. */
  unsigned xr, yr, zr, tr; /* Not read: the broadcast has its root as a parameter. */
} BGTsRC_Geometry_t;

void BGGI_Barrier(void);
void BGTr_Configure(unsigned use_coprocessor, unsigned threshold, unsigned high_precision);
void BGTr_Barrier(int pclass);
void BGTr_Barrier_start(const BGML_Callback_t* done, int pclass);
void BGTr_Bcast(int root, void* buffer, int bytes, int pclass);
/* The root is rank 0. */
void BGTr_Bcast_start(const BGML_Callback_t* done, void* buffer, int bytes, int pclass);
/* With a root of -1, all ranks get the result. */
void BGTr_Allreduce(const void* in, void* out, unsigned count, BGML_Dt type, BGML_Op op, int root,
                    unsigned pclass);
void BGTr_Allreduce_start(const BGML_Callback_t* done, const void* in, void* out, unsigned count,
                          BGML_Dt type, BGML_Op op, int root, unsigned pclass);
void BGTsC_Barrier_Init(BGTsC_Barrier_t* request, unsigned comm, unsigned count, unsigned* ranks);
void BGTsC_Barrier_Start(unsigned comm, const BGML_Callback_t* done);
void BGTsC_Barrier(unsigned comm);
/* It writes rcvbuf, in spite of the const. Lengths and offsets are in bytes. */
void BGTsC_Alltoallv_start(BGTsC_Alltoallv_t* request, const BGML_Callback_t* done, unsigned comm,
                           unsigned count, const unsigned* ranks, const char* sndbuf, const unsigned* sndlens,
                           const unsigned* sdispls, const char* rcvbuf, const unsigned* rcvlens,
                           const unsigned* rdispls, unsigned* sndcounters, unsigned* rcvcounters);
void BGTsRC_Barrier_start(BGTsRC_Barrier_t* request, const BGML_Callback_t* done, unsigned comm,
                          const BGTsRC_Geometry_t* geometry);
void BGTsRC_Bcast_start(BGTsRC_Bcast_t* request, const BGML_Callback_t* done, unsigned comm,
                        const BGTsRC_Geometry_t* geometry, unsigned root, char* buffer, unsigned bytes);
void BGTsRC_Allreduce_start(BGTsRC_Allreduce_t* request, const BGML_Callback_t* done, unsigned comm,
                            const BGTsRC_Geometry_t* geometry, const void* in, void* out, unsigned count,
                            BGML_Dt type, BGML_Op op);

#ifdef __cplusplus
}
#endif

#endif
