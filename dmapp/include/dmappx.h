/* What gnisim's DMAPP offers a runtime beyond Cray's. libsma is built on dmapp.h, gnisim.h and this.
 * `call` is the name of the runtime's function, for messages. No rule refuses these calls. */
#ifndef DMAPPX_H
#define DMAPPX_H

#include <dmapp.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Start and end ---- */

/* dmapp_init with the default attributes. The heap has `heap_bytes`, unless that is NULL or DMAPP runs
 * already. */
dmapp_return_t dmappx_init(const char* call, const size_t* heap_bytes);
dmapp_return_t dmappx_finalize(const char* call);

/* PEs of one node have the same number. */
uint32_t dmappx_node_of(dmapp_pe_t pe);

/* ---- The symmetric heap ----
 * These are local, and say nothing when there is no room. */

/* `alignment` is a power of two. */
void* dmappx_sheap_allocate(size_t bytes, size_t alignment);
void* dmappx_sheap_resize(void* block, size_t bytes);
void dmappx_sheap_release(void* block);
/* The start of the block that holds the address, or NULL. */
void* dmappx_sheap_find(const void* address);
size_t dmappx_sheap_free_bytes(void);

/* ---- Streams ----
 * A stream is a set of transfers that complete together, and that a fence can order. Threads may share it. */

typedef struct dmappx_stream* dmappx_stream_t;

/* Its transfers are the runtime's own, which only op=internal matches and --check does not see. */
#define DMAPPX_STREAM_INTERNAL 0x1u

/* Called by whichever thread finds that a transfer has failed. It must end the process. */
typedef void (*dmappx_failure_handler_t)(const char* call, const char* cause);

dmapp_return_t dmappx_stream_create(uint32_t flags, dmappx_failure_handler_t on_failure,
                                    dmappx_stream_t* stream);
/* Waits for it first. */
dmapp_return_t dmappx_stream_destroy(const char* call, dmappx_stream_t stream);
/* Its later puts and AMOs land after its earlier ones to the same PE. This does not wait. */
dmapp_return_t dmappx_stream_fence(const char* call, dmappx_stream_t stream);
/* Completes its transfers so far. */
dmapp_return_t dmappx_stream_wait(const char* call, dmappx_stream_t stream);

typedef enum dmappx_form {
  DMAPPX_BLOCKING, /* The call returns when the transfer is complete. */
  DMAPPX_BUFFERED, /* For a put, or an AMO that fetches nothing: it returns when its source is free. */
  DMAPPX_NON_BLOCKING
} dmappx_form_t;

/* The far end of a transfer, and how it goes there. No address need be aligned but an AMO's. */
typedef struct dmappx_transfer {
  const char* call;
  dmappx_stream_t stream;
  const void* address;
  const dmapp_seg_desc_t* segment;
  dmapp_pe_t pe;
  dmappx_form_t form;
} dmappx_transfer_t;

dmapp_return_t dmappx_put(const dmappx_transfer_t* transfer, const void* source, uint64_t bytes);
dmapp_return_t dmappx_get(const dmappx_transfer_t* transfer, void* target, uint64_t bytes);

/* Strides count elements, of 1 to 16 bytes. */
typedef struct dmappx_strides {
  uint64_t nelems;
  uint64_t element_bytes;
  ptrdiff_t local;
  ptrdiff_t remote;
} dmappx_strides_t;

dmapp_return_t dmappx_iput(const dmappx_transfer_t* transfer, const void* source,
                           const dmappx_strides_t* strides);
dmapp_return_t dmappx_iget(const dmappx_transfer_t* transfer, void* target, const dmappx_strides_t* strides);

typedef enum dmappx_operator {
  DMAPPX_ADD,
  DMAPPX_AND,
  DMAPPX_OR,
  DMAPPX_XOR,
  DMAPPX_SWAP,
  DMAPPX_AND_XOR,     /* With `first`, then with `second`. */
  DMAPPX_COMPARE_SWAP /* If the word is `first`, it becomes `second`. */
} dmappx_operator_t;

/* It touches just its own 2, 4 or 8 bytes, on either chip. */
typedef struct dmappx_amo_operands {
  dmappx_operator_t op;
  uint32_t bytes;
  uint64_t first;
  uint64_t second;
} dmappx_amo_t;

/* Unless NULL, `old` gets the word's former value. */
dmapp_return_t dmappx_amo(const dmappx_transfer_t* transfer, void* old, const dmappx_amo_t* amo);

/* A put, and an AMO on another word of that PE once the data has landed. They are one operation. */
dmapp_return_t dmappx_put_signal(const dmappx_transfer_t* transfer, const void* source, uint64_t bytes,
                                 const void* word, const dmapp_seg_desc_t* word_segment,
                                 const dmappx_amo_t* amo);

/* ---- Waiting ----
 * All of these make progress. `what` follows "waiting for" in a report, and then the PE unless that is -1. */

/* For a condition on the caller's own memory, which peers or other threads change. */
dmapp_return_t dmappx_wait_until(const char* call, const char* what, dmapp_pe_t pe, int (*holds)(void*),
                                 void* data);
/* Call after each look at such a condition that the runtime does not wait for. */
dmapp_return_t dmappx_note_poll(const char* call, int has_held);

/* A barrier of all PEs that completes nothing. It fails if a PE has ended in a job that keeps going. */
dmapp_return_t dmappx_barrier(const char* call);

#define DMAPPX_MESSAGE_BYTES_MAX 112

/* Sends a message to one PE, and waits for the next with the same tag from another. They need no setup, and
 * order nothing for --check. */
typedef struct dmappx_exchange_ends {
  const char* call;
  const char* what;
  uint64_t tag;
  dmapp_pe_t to;
  dmapp_pe_t from;
} dmappx_exchange_t;

dmapp_return_t dmappx_exchange(const dmappx_exchange_t* exchange, const void* sent, void* received,
                               size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
