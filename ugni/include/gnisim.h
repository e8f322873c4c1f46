/* What gnisim offers a test or a runtime beyond uGNI. The runtimes are built on gni_pub.h, pmi.h and this. */
#ifndef GNISIM_H
#define GNISIM_H

#include <gni_pub.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Faults ----
 * These work before any init. Each says on standard error why it fails, and then gives -1. */

/* Arms a rule, as --fault takes it, for the caller's whole job. It is in force on return, and its
 * counts and times begin then. Gives the rule's id, which is above 0. */
int gnisim_fault_add(const char* rule);

/* How often the rule has hit, on all PEs together. A removed rule keeps its count. */
int64_t gnisim_fault_hits(int id);

/* Takes the rule away, and lets go of the traffic that it holds. Gives 0. */
int gnisim_fault_remove(int id);

/* For a runtime whose calls a rule can refuse: the code that `call` must give at once, or 0. `pe` is its
 * target, or -1. */
int gnisim_refusal(const char* call, int pe, uint64_t bytes);

/* A word that is 0 while no call need ask gnisim_refusal. It is valid until the process forks. */
const volatile uint32_t* gnisim_refusal_word(void);

/* A runtime calls this before it runs a callback of the program, and may as it returns from a call. A
 * simulated run then tells the runtime's work from the program's. It is not needed while that word is 0. */
void gnisim_call_return(void);

/* ---- Memory ---- */

/* Maps zeroed memory that peers can map too, so that transfers to it need no system call. It costs
 * nothing until touched. With `at` it lies exactly there, or the call gives GNI_RC_ERROR_RESOURCE. */
gni_return_t gnisim_mem_map(void* at, size_t length, void** memory);
gni_return_t gnisim_mem_unmap(void* memory);

/* Lets peers map a shared mapping that the caller has made of a file, from `offset`. With `is_private` a
 * forked child gets a copy, the offset must be 0, and the contents go with the mapping. The caller disowns
 * each page, once, before it unmaps it. */
gni_return_t gnisim_mem_adopt(void* memory, size_t length, int fd, uint64_t offset, int is_private);
void gnisim_mem_disown(void* memory, size_t length);

/* The writable parts of the executable's static data, in rising order. Peers can map these too, unless
 * gnisim had to leave them private. Gives their number, which may be above `capacity`. */
uint32_t gnisim_static_data(gni_mem_segment_t* segments, uint32_t capacity);

/* A handle for all of the caller's memory. It is valid only as a post's local_mem_hndl. */
gni_mem_handle_t gnisim_local_handle(void);

/* Registers all of the caller's memory, whatever is mapped where when a transfer comes. It pins nothing, and
 * a transfer to an address that is not mapped fails. Peers reach it by system calls. */
gni_return_t gnisim_mem_register_all(gni_nic_handle_t nic, gni_mem_handle_t* handle);

/* ---- Posts ----
 * Between gnisim_operation_begin and end, an FMA put and an AMO that fetches nothing can have an early
 * GNI_CQMODE_LOCAL_EVENT too, as a BTE put can. If such a post fails before that event, both events say so.
 */

/* A cq_mode bit: complete the post within the call, or give GNI_RC_NOT_DONE; it can then be posted
 * again without the bit. There is no source event, and threads need not serialise such posts. */
#define GNISIM_CQMODE_NOW 0x4000

/* A cq_mode bit for FMA PUT and GET: next_descr points at a gnisim_pieces_t, and the post moves that
 * many pieces of `length` bytes each. The pieces and their offsets are read during the call. */
#define GNISIM_CQMODE_PIECES 0x2000

/* A cq_mode bit: a GET need not be aligned. */
#define GNISIM_CQMODE_ANY_ALIGNMENT 0x1000

/* A cq_mode bit: after a recoverable error the NIC tries again, GNISIM_TRIES_MAX times in all. The post
 * keeps its place in the order, and lands at most once. */
#define GNISIM_CQMODE_RESEND 0x0800
#define GNISIM_TRIES_MAX 10

/* A cq_mode bit: the program's call returns only after this post, so --check need not watch its buffer. */
#define GNISIM_CQMODE_BLOCKING 0x0400

/* A cq_mode bit beside GNISIM_CQMODE_NOW: the caller makes a full memory fence before it tells the program
 * that the post is complete, so a stream of puts needs only one. */
#define GNISIM_CQMODE_LATE_FENCE 0x0200

/* A cq_mode bit: if a rule fails the post, it has had no effect, even with lost=response. */
#define GNISIM_CQMODE_ALL_OR_NOTHING 0x0100

/* A cq_mode bit: no rule hits the post. A runtime needs this to finish or undo a protocol that a fault has
 * stopped half-way, where others would wait for ever. */
#define GNISIM_CQMODE_REPAIR 0x0080

/* A cq_mode bit for a post in a stream: it follows the earlier posts of its own operation. */
#define GNISIM_CQMODE_SIGNAL 0x0040

/* A cq_mode bit for a PUT with gnisim_local_handle(): its source is free when the post returns. */
#define GNISIM_CQMODE_BUFFERED 0x0020

/* Bits of an amo_cmd of the second generation. With the first Gemini takes it too. With both, an integer
 * command of 4 bytes works on 2. */
#define GNISIM_AMO_ANY_CHIP 0x1000
#define GNISIM_AMO_2_BYTES 0x2000

#define GNISIM_PIECES_MAX 2048
#define GNISIM_PIECE_BYTES_MAX 16

typedef struct gnisim_pieces {
  uint32_t count;
  uint64_t local_stride;          /* Bytes from one piece to the next. */
  uint64_t remote_stride;         /* Ignored if there are offsets. */
  const uint64_t* remote_offsets; /* NULL, or each piece's distance in bytes from remote_addr. */
} gnisim_pieces_t;

/* ---- Operations ----
 * Fault rules count operations: calls of the program, however many posts each becomes. A post that
 * a thread makes outside begin and end is an operation of its own. */

typedef struct gnisim_operation {
  uint64_t id;      /* 0 at first; begin fills it in. Begin again with it to continue or retry. */
  uint64_t bytes;   /* The whole payload. The posts give the byte ranges. */
  uint32_t attempt; /* 0 for the first try. */
  uint32_t library; /* Nonzero for a runtime's own traffic, which only op=internal matches. */
} gnisim_operation_t;

void gnisim_operation_begin(gnisim_operation_t* operation);
/* Between begin and end: its posts belong to a stream, which is any number but 0. They follow the posts of
 * the stream's operations whose id is at most `after`: they leave when those have landed, with no further
 * call, and fail if one of those has ever failed. Ids rise. Not for posts with GNISIM_CQMODE_NOW. */
void gnisim_operation_order(uint64_t stream, uint64_t after);
void gnisim_operation_end(void);
/* All of its posts have completed, and no more will come. */
void gnisim_operation_retire(const gnisim_operation_t* operation);
/* Before that: the program has seen the local events of all its posts, and may use their buffers again. */
void gnisim_operation_release(const gnisim_operation_t* operation);

/* ---- Checking ---- */

/* Nonzero under --check. An operation's buffers are then watched until it is retired, so retire it
 * when the program has seen it complete, and no sooner. */
int gnisim_checking(void);

/* Reports a misuse in the current call. `kind` is a name as --check prints it, such as "bounds".
 * `earlier` is NULL, or an unretired operation that has a part in it. */
void gnisim_report(const char* kind, const char* text, const gnisim_operation_t* earlier);

/* The current call, which `text` describes, is one that all PEs must make in the same order. */
void gnisim_symmetric_call(const char* text);

/* A block of a symmetric heap has been allocated, resized or freed: either place may be NULL. The 8 bytes
 * behind a block must be a gap, and blocks start at multiples of 16. Valgrind and AddressSanitizer hear of it
 * too. Under --check the new part of the block is filled with junk. */
void gnisim_heap_changed(void* former, size_t former_bytes, void* block, size_t bytes);
/* The heap is no longer in use, and its memory may be touched freely again. */
void gnisim_heap_ended(void* start, size_t used_bytes);

/* ---- A runtime's own memory model ----
 * Without these, findings follow the promises of DMAPP or uGNI, and name their calls. All do nothing without
 * --check. */

/* The call is done with its local buffer when the call below it is: a blocking put or get. */
#define GNISIM_CALL_BLOCKING 0x1u
/* A put or get of one word is not atomic either. */
#define GNISIM_CALL_NOT_ATOMIC 0x2u
/* The transfers, barriers and locks inside are the runtime's own: they are not checked, and order nothing. */
#define GNISIM_CALL_INTERNAL 0x4u
/* No fence orders the call's transfers. */
#define GNISIM_CALL_UNFENCED 0x8u
/* The call's AMO lands after its other transfers, and so tells of them. */
#define GNISIM_CALL_SIGNAL 0x10u
/* Beside that: it also lands after the puts and AMOs that its context has had for the same PE. */
#define GNISIM_CALL_AFTER_WRITES 0x20u
/* The local buffers of its transfers are the runtime's, and are not checked. */
#define GNISIM_CALL_OWN_BUFFER 0x40u
/* Its puts update their elements atomically, against each other and against AMOs. */
#define GNISIM_CALL_ACCUMULATE 0x80u

/* These enclose a call of the runtime, in the function that the program has called. Findings give it `name`,
 * and the place of its caller. Calls nest; of an inner one only GNISIM_CALL_INTERNAL counts.
 * With a `context` other than 0, its transfers are ordered only by gnisim_fence and complete only by
 * gnisim_complete, whatever the calls below promise. A context is a number of the process's own choice. */
void gnisim_call_begin(const char* name, uint64_t context, uint32_t flags);
void gnisim_call_end(void);

/* Later transfers of the context land after its earlier ones to the same PE. */
void gnisim_fence(uint64_t context);
/* The context's transfers to `pe`, or with -1 to all, are done with their local buffers. With `is_remote`
 * they have landed too. */
void gnisim_complete(uint64_t context, int pe, int is_remote);

typedef enum gnisim_access_kind {
  GNISIM_ACCESS_LOAD,
  GNISIM_ACCESS_STORE,
  /* An atomic load of one word, which learns what its writers knew. Tell of it afterwards. */
  GNISIM_ACCESS_POLL
} gnisim_access_kind_t;

/* The current call touches the caller's memory, by the CPU or by transfers that are the runtime's own. */
void gnisim_access(const void* address, size_t bytes, gnisim_access_kind_t kind);

typedef struct gnisim_collective {
  const char* text; /* The call, with the arguments that its members must share. */
  uint64_t group;   /* Names the members, alike on all of them. */
  int first;        /* They are the PEs first + i * stride, for i below count. */
  int stride;
  int count;
  uint64_t work;  /* 0, or a name for work space that is free again when all members have left. */
  int may_repeat; /* The group's next such call may use it at once. */
} gnisim_collective_t;

/* These enclose a call that the members of a group make in the same order. They order nothing. */
void gnisim_collective_begin(const gnisim_collective_t* collective);
void gnisim_collective_end(const gnisim_collective_t* collective);

/* The object is known only within the process. */
#define GNISIM_SYNC_THREADS 0x1u
/* The release is a part of a barrier or another collective, and so does not tell that a put has landed. */
#define GNISIM_SYNC_COLLECTIVE 0x2u

/* Names a lock, a round of a barrier or the like, alike on all PEs. */
uint64_t gnisim_sync_object(const char* family, uint64_t first, uint64_t second);
/* What a thread has done before a release happens before what any does after a later acquire of the object.
 * Release before the real synchronisation, and acquire after it. */
void gnisim_release(uint64_t object, uint32_t flags);
void gnisim_acquire(uint64_t object, uint32_t flags);

/* ---- Waiting and explaining ---- */

typedef struct gnisim_wait {
  const char* what; /* Follows "waiting for". With a PE, that follows in turn. */
  int pe;           /* Or -1. */
  int is_endless;   /* Nothing but traffic from a PE can end it, so it may be part of a deadlock. */
  /* For a wait that several PEs must all come to: a nonzero id that they share, and the PEs. */
  uint64_t group;
  const int* members;
  uint32_t member_count;
} gnisim_wait_t;

/* Tell gnisim status what the thread waits for in between. Waits nest, and the outermost counts. Its
 * text and its list must last until the end. */
void gnisim_wait_begin(const gnisim_wait_t* wait);
void gnisim_wait_end(void);

/* Call after each fruitless poll of memory: gives up the core when others need it. */
void gnisim_relax(void);

/* A barrier of all PEs that does not cross the network. Unless NULL, `meanwhile` is called every so
 * often. Gives 0. If a PE has ended without arriving, the job ends with a message that names `call`; under
 * --keep-going this barrier and all later ones give -1 at once instead. */
int gnisim_barrier(const char* call, void (*meanwhile)(void*), void* context);

/* A barrier of the PEs that have not ended. It is slow, and meant for after gnisim_barrier has failed. */
void gnisim_meet_survivors(void (*meanwhile)(void*), void* context);

/* Gathers `bytes` from each PE, in their order, into a read-only table that the PEs of a host share. So it
 * costs a PE no more in a large job than in a small one. Says why it fails, and then gives NULL. */
const void* gnisim_gather(const char* call, const void* own, size_t bytes);
/* Takes the same `bytes`. */
void gnisim_gather_free(const void* table, size_t bytes);

#define GNISIM_PE_EXITED 1
/* It has failed, been killed or lost its host. */
#define GNISIM_PE_DIED 2

/* 0, or one of those once that PE has ended and all that it sent has landed. */
int gnisim_pe_ended(int pe);

/* Under --keep-going, how many PEs have ended. A wait for one of those should then give an error. Without the
 * option it is 0, and such a wait calls gnisim_stranded. */
int gnisim_losses(void);

/* Makes another PE exit with that status, whatever it is doing. Under --keep-going that is no failure of the
 * job. It returns before the PE has ended. Gives 0, or says why it fails and gives -1. */
int gnisim_kill(int pe, int status);

/* Ends the job because `call` waits for a PE that has ended. Does not return. */
void gnisim_stranded(const char* call, int pe);

/* Flushes the C streams and ends all PEs, with that status. It says `reason` first, unless that is NULL. */
void gnisim_abort(int status, const char* reason) __attribute__((noreturn));
/* The same with status 1, for a call that the program has got wrong. explore and sweep take it for a crash.
 */
void gnisim_abort_for_misuse(const char* reason) __attribute__((noreturn));

/* Nonzero if the user asked for refused calls to be explained (--explain). */
int gnisim_explaining(void);

/* Writes `text` to standard error as one line that names the PE. After a few repeats it only counts them. */
void gnisim_say(const char* text);

#ifdef __cplusplus
}
#endif

#endif
