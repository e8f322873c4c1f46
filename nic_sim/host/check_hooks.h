/* What libugni offers under --check to the runtime of -fsanitize=rma and to the stand-ins for MPI, and what
 * it asks of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gnisim_note;

struct gnisim_checker {
  /* Tells of what the calling thread has done, in this order. */
  void (*send)(const struct gnisim_note* notes, size_t count);
  /* One note, with the caller's site, after all that the thread has loaded and stored. */
  void (*note)(int kind, uint64_t subject, uint64_t amount, int flags);
  uint32_t (*site)(void);
  /* The thread is about to read a word that it may be polling. */
  void (*count_poll)(void);
  /* While this stays the same and is not 0, no other thread has run and nothing has landed. */
  uint32_t (*turn)(void);
  /* As gnisim_rma_yield and gnisim_rma_switch_thread. */
  void (*yield)(void);
  uint32_t (*switch_thread)(uint32_t number);
  bool (*is_own_code)(const void* address);
};

/* With null, the process is a forked child that has yet to join. Gives whether the program has plain objects
 * too. */
__attribute__((weak)) bool gnisim_rma_join(const struct gnisim_checker* checker);
/* Sends the loads and stores that the calling thread has gathered. */
__attribute__((weak)) void gnisim_rma_flush(void);
/* Transfers may touch these bytes from now on. Those of peers may if they are `exposed`. */
__attribute__((weak)) void gnisim_rma_watch(uint64_t start, uint64_t bytes, bool is_exposed);

/* Gives whether the process has made a call whose order is not followed. */
__attribute__((weak)) bool gnisim_mpi_edges_join(const struct gnisim_checker* checker);

#ifdef __cplusplus
}
#endif
