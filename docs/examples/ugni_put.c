/* Plain uGNI: each PE puts a greeting into the next one's memory, with a remote event to announce it.
 *
 *   gnisim cc ugni_put.c -o ugni_put && gnisim run -n 4 ./ugni_put */
#include <gni_pub.h>
#include <pmi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 64, WAIT_MS = 60000 };

/* What a peer needs to write to us. */
typedef struct {
  int rank;
  uint32_t nic_address;
  uint64_t inbox;
  gni_mem_handle_t handle;
} card_t;

static void check(gni_return_t code, const char* what) {
  if (code == GNI_RC_SUCCESS) return;
  fprintf(stderr, "ugni_put: %s failed with %s\n", what, gni_err_str[code]);
  exit(EXIT_FAILURE);
}

/* The variables are lists with colons; the first entry will do. */
static uint32_t first_number_in(const char* variable) {
  const char* text = getenv(variable);
  return text != NULL ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static card_t card_of(int rank, card_t own, int size) {
  card_t* cards = calloc(size, sizeof own);
  if (cards == NULL || PMI_Allgather(&own, cards, sizeof own) != PMI_SUCCESS) exit(EXIT_FAILURE);
  for (int index = 0; index < size; ++index) {
    if (cards[index].rank == rank) own = cards[index];
  }
  free(cards);
  return own;
}

int main(void) {
  int spawned = 0;
  int size = 0;
  card_t own = {0};
  PMI_Init(&spawned);
  PMI_Get_rank(&own.rank);
  PMI_Get_size(&size);

  gni_cdm_handle_t domain;
  gni_nic_handle_t nic;
  gni_cq_handle_t sent;
  gni_cq_handle_t arrived;
  char inbox[TEXT_BYTES] = "";
  own.inbox = (uintptr_t)inbox;
  check(
      GNI_CdmCreate(own.rank, first_number_in("PMI_GNI_PTAG"), first_number_in("PMI_GNI_COOKIE"), 0, &domain),
      "GNI_CdmCreate");
  check(GNI_CdmAttach(domain, 0, &own.nic_address, &nic), "GNI_CdmAttach");
  check(GNI_CqCreate(nic, 8, 0, GNI_CQ_BLOCKING, NULL, NULL, &sent), "GNI_CqCreate");
  check(GNI_CqCreate(nic, 8, 0, GNI_CQ_BLOCKING, NULL, NULL, &arrived), "GNI_CqCreate");
  check(GNI_MemRegister(nic, own.inbox, sizeof inbox, arrived, GNI_MEM_READWRITE, -1, &own.handle),
        "GNI_MemRegister");

  const card_t next = card_of((own.rank + 1) % size, own, size);
  gni_ep_handle_t endpoint;
  check(GNI_EpCreate(nic, sent, &endpoint), "GNI_EpCreate");
  check(GNI_EpBind(endpoint, next.nic_address, next.rank), "GNI_EpBind");

  char text[TEXT_BYTES] = "";
  snprintf(text, sizeof text, "hello from %d", own.rank);
  gni_post_descriptor_t put = {.type = GNI_POST_FMA_PUT,
                               .cq_mode = GNI_CQMODE_GLOBAL_EVENT | GNI_CQMODE_REMOTE_EVENT,
                               .local_addr = (uintptr_t)text,
                               .remote_addr = next.inbox,
                               .remote_mem_hndl = next.handle,
                               .length = sizeof text};
  check(GNI_PostFma(endpoint, &put), "GNI_PostFma");
  gni_cq_entry_t event;
  gni_post_descriptor_t* completed;
  check(GNI_CqWaitEvent(sent, WAIT_MS, &event), "the put");
  check(GNI_GetCompleted(sent, event, &completed), "GNI_GetCompleted");

  /* The remote event carries the sender's instance id, and comes after the data. */
  check(GNI_CqWaitEvent(arrived, WAIT_MS, &event), "the wait for a greeting");
  const int sender = (int)GNI_CQ_GET_REM_INST_ID(event);
  snprintf(text, sizeof text, "hello from %d", sender);
  if (completed != &put || sender != (own.rank + size - 1) % size || strcmp(inbox, text) != 0) {
    fprintf(stderr, "ugni_put: PE %d got '%s' from %d\n", own.rank, inbox, sender);
    return EXIT_FAILURE;
  }

  PMI_Barrier();
  if (own.rank == 0) printf("ugni_put: all %d greetings arrived\n", size);
  check(GNI_CdmDestroy(domain), "GNI_CdmDestroy");
  PMI_Finalize();
  return EXIT_SUCCESS;
}
