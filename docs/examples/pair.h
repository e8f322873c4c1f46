/* What the uGNI programs of the cookbook and the gallery share: two PEs, each with registered memory and an
 * endpoint to the other.
 */
#ifndef PAIR_H
#define PAIR_H

#include <gni_pub.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 1024 };

typedef struct {
  int rank;
  uint32_t nic_address;
  uint64_t* memory;
  gni_mem_handle_t handle;
} side_t;

static side_t own;
static side_t peer;
static gni_cdm_handle_t domain;
static gni_nic_handle_t nic;
static gni_cq_handle_t completions;
static gni_cq_handle_t arrivals;
static gni_ep_handle_t endpoint;

#define CHECK(call) check(call, #call)
static inline void check(gni_return_t code, const char* call) {
  if (code == GNI_RC_SUCCESS) return;
  printf("PE %d: %.*s: %s\n", own.rank, (int)strcspn(call, "("), call, gni_err_str[code]);
  exit(EXIT_FAILURE);
}

/* A job has two credentials, listed with a colon between them. */
static inline uint32_t listed(const char* variable, int which) {
  const char* list = getenv(variable);
  return (uint32_t)strtoul(which == 0 ? list : strchr(list, ':') + 1, NULL, 10);
}

static inline void start_pmi(void) {
  int spawned = 0;
  int pes = 0;
  PMI_Init(&spawned);
  PMI_Get_rank(&own.rank);
  PMI_Get_size(&pes);
  if (pes == 2) return;
  printf("this program needs 2 PEs: gnisim run -n 2\n");
  exit(EXIT_FAILURE);
}

static inline void connect_with(uint32_t ptag, uint32_t cookie) {
  own.memory = calloc(WORDS, sizeof *own.memory);
  CHECK(GNI_CdmCreate(own.rank, ptag, cookie, GNI_CDM_MODE_ERR_NO_KILL, &domain));
  CHECK(GNI_CdmAttach(domain, 0, &own.nic_address, &nic));
  CHECK(GNI_CqCreate(nic, 64, 0, GNI_CQ_BLOCKING, NULL, NULL, &completions));
  CHECK(GNI_CqCreate(nic, 64, 0, GNI_CQ_BLOCKING, NULL, NULL, &arrivals));
  CHECK(GNI_MemRegister(nic, (uintptr_t)own.memory, WORDS * sizeof *own.memory, arrivals, GNI_MEM_READWRITE,
                        -1, &own.handle));
  side_t both[2];
  PMI_Allgather(&own, both, sizeof own);
  peer = both[both[0].rank == own.rank];
  CHECK(GNI_EpCreate(nic, completions, &endpoint));
  CHECK(GNI_EpBind(endpoint, peer.nic_address, peer.rank));
}

static inline void connect_pair(void) {
  start_pmi();
  connect_with(listed("PMI_GNI_PTAG", 0), listed("PMI_GNI_COOKIE", 0));
}

/* Between the same word of both PEs. */
static inline gni_post_descriptor_t describe(gni_post_type_t type, int word) {
  return (gni_post_descriptor_t){.type = type,
                                 .cq_mode = GNI_CQMODE_GLOBAL_EVENT | GNI_CQMODE_REMOTE_EVENT,
                                 .local_addr = (uintptr_t)&own.memory[word],
                                 .local_mem_hndl = own.handle,
                                 .remote_addr = (uintptr_t)&peer.memory[word],
                                 .remote_mem_hndl = peer.handle,
                                 .length = sizeof *own.memory};
}

/* Waits for a post, and says how it went. */
static inline const char* outcome(void) {
  static char text[128];
  gni_cq_entry_t entry = 0;
  gni_post_descriptor_t* completed = NULL;
  uint32_t recoverable = 0;
  GNI_CqWaitEvent(completions, -1, &entry);
  if (GNI_GetCompleted(completions, entry, &completed) == GNI_RC_SUCCESS) return "ok";
  GNI_CqErrorRecoverable(entry, &recoverable);
  GNI_CqErrorStr(entry, text, sizeof text);
  snprintf(text + strlen(text), sizeof text - strlen(text),
           recoverable ? ", recoverable" : ", not recoverable");
  return text;
}

static inline int finish(void) {
  PMI_Barrier();
  GNI_CdmDestroy(domain);
  return PMI_Finalize();
}

#endif
