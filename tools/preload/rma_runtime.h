/* The runtime of -fsanitize=rma, which is linked into the program. It answers the hooks that the compiler
 * makes for ThreadSanitizer, and tells the checker of loads, stores and the synchronisation of threads.
 *
 * A shared library has a copy too. All that has state is exported, so the first copy serves the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nic_sim/model/note.h"

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* ---- rma_accesses.c ---- */

/* `place` is the address that the hook returns to. */
void gnisim_rma_access(uintptr_t place, int kind, const volatile void* start, size_t bytes);
/* These come before the access itself. */
void gnisim_rma_atomic_load(uintptr_t place, const volatile void* word, size_t bytes);
void gnisim_rma_atomic_store(uintptr_t place, const volatile void* word, size_t bytes);
void gnisim_rma_atomic_update(uintptr_t place, const volatile void* word, size_t bytes);
/* Memory comes from an allocator, or with a place goes back to it. */
void gnisim_rma_recycle(uintptr_t place, const void* start, size_t bytes);

/* For a release, an acquire, and the start and the end of a thread. */
void gnisim_rma_note(int kind, uint64_t object);
void gnisim_rma_end_thread(void);
/* The thread goes on as that one of the checker's, or with 0 as a new one. Gives which it has been. */
uint32_t gnisim_rma_switch_thread(uint32_t number);
/* Lets the process's other threads run. False without --check. */
bool gnisim_rma_yield(void);
/* A signal handler runs below that frame, or with null none does. Gives the frame that held before. */
const void* gnisim_rma_enter_handler(const void* frame);
/* Whether a call of pthreads from there synchronises threads of the program. */
bool gnisim_rma_is_program(uintptr_t place);
/* A second thread is about to run the program's code. */
void gnisim_rma_expect_thread(void);

static inline void release(uint64_t object) { gnisim_rma_note(GNISIM_NOTE_RELEASE, object); }
static inline void acquire(uint64_t object) { gnisim_rma_note(GNISIM_NOTE_ACQUIRE, object); }

/* ---- rma_modules.c and rma_threads.c ---- */

enum module { PROGRAM, OPENMP, FOREIGN };
enum module gnisim_rma_module_at(const void* address);
/* The thread's own variables, and its stack below the frame or with null all of it, are new to whoever uses
 * them next. */
void gnisim_rma_recycle_stack(const void* frame);

/* ---- rma_openmp.c: what the runtimes of GCC and of LLVM have in common ---- */

/* Gives a number by which the region's threads, or the task, follow the caller. */
uint64_t gnisim_rma_fork(void);
uint64_t gnisim_rma_begin_region(void);
void gnisim_rma_enter_region(uint64_t region);
void gnisim_rma_leave_region(void);
void gnisim_rma_join_region(uint64_t region);
/* The number of the innermost region that the thread is in. */
uint64_t gnisim_rma_region(void);
void gnisim_rma_enter_barrier(void);
void gnisim_rma_leave_barrier(void);
/* One that `is_free` could have run on any thread at any time, and so counts as a thread of its own. */
void gnisim_rma_begin_task(uint64_t task, bool has_dependences, bool is_free);
void gnisim_rma_end_task(void);
void gnisim_rma_await_tasks(void);
/* The thread has taken a chunk of a loop or a section. Lets the others of its team take the next ones, since
 * a race between two shows only then. */
void gnisim_rma_share_work(int threads);
/* The program asks which thread it is in, and so may use what belongs to that thread. */
void gnisim_rma_bind_to_thread(void);
