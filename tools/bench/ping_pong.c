/* Times a round trip of two short messages. With -DPEER they are MPI's, and with -DGASPI notified writes. */
#include <string.h>

#include "bench.h"

enum { MAILBOX_BYTES = 1 << 16 };

static int rank;
static long word;

#ifdef PEER
#include <mpi.h>

static void send_word(void) { MPI_Send(&word, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD); }
static void receive_word(void) {
  MPI_Recv(&word, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

#elif defined GASPI
#include <GASPI.h>

/* The first word of the segment is sent, and the second received. */
static long* words;

static void send_word(void) {
  words[0] = word;
  check(gaspi_write_notify(0, 0, 1 - rank, 0, sizeof word, sizeof word, 0, 1, 0, GASPI_BLOCK));
  check(gaspi_wait(0, GASPI_BLOCK));
}

static void receive_word(void) {
  gaspi_notification_id_t id;
  gaspi_notification_t value;
  check(gaspi_notify_waitsome(0, 0, 1, &id, GASPI_BLOCK));
  check(gaspi_notify_reset(0, id, &value));
  word = words[1];
}

#else
#include <gnisim.h>

static gni_nic_handle_t nic;
static uint32_t nic_address;
static gni_cq_handle_t completions;
static gni_cq_handle_t arrivals;
static gni_ep_handle_t endpoint;

static void attach(void) {
  gni_cdm_handle_t domain;
  check(PMI_Get_rank(&rank));
  check(GNI_CdmCreate(rank, strtoul(getenv("PMI_GNI_PTAG"), NULL, 10),
                      strtoul(getenv("PMI_GNI_COOKIE"), NULL, 10), 0, &domain));
  check(GNI_CdmAttach(domain, 0, &nic_address, &nic));
  check(GNI_CqCreate(nic, 64, 0, GNI_CQ_NOBLOCK, NULL, NULL, &completions));
}

static void open_mailbox(int is_mapped, int has_events) {
  void* memory = calloc(1, MAILBOX_BYTES);
  if (is_mapped) check(gnisim_mem_map(NULL, MAILBOX_BYTES, &memory));
  arrivals = NULL;
  if (has_events) check(GNI_CqCreate(nic, 64, 0, GNI_CQ_NOBLOCK, NULL, NULL, &arrivals));
  struct {
    uint32_t nic_address;
    gni_smsg_attr_t mailbox;
  } both[2], own = {nic_address,
                    {.msg_type = GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT,
                     .msg_buffer = memory,
                     .buff_size = MAILBOX_BYTES,
                     .mbox_maxcredit = 64,
                     .msg_maxsize = 64}};
  check(GNI_MemRegister(nic, (uintptr_t)memory, MAILBOX_BYTES, arrivals, 0, -1, &own.mailbox.mem_hndl));
  check(PMI_Allgather(&own, both, sizeof own));
  check(GNI_EpCreate(nic, completions, &endpoint));
  check(GNI_EpBind(endpoint, both[1 - rank].nic_address, 1 - rank));
  check(GNI_SmsgInit(endpoint, &own.mailbox, &both[1 - rank].mailbox));
}

static void await_event(gni_cq_handle_t queue) {
  gni_cq_entry_t entry;
  gni_return_t code;
  while ((code = GNI_CqGetEvent(queue, &entry)) == GNI_RC_NOT_DONE) continue;
  check(code);
}

static void send_word(void) {
  while (GNI_SmsgSend(endpoint, &word, sizeof word, NULL, 0, 0) != GNI_RC_SUCCESS) continue;
  await_event(completions);
}

static void receive_word(void) {
  if (arrivals != NULL) await_event(arrivals);
  void* message;
  while (GNI_SmsgGetNext(endpoint, &message) != GNI_RC_SUCCESS) continue;
  memcpy(&word, message, sizeof word);
  check(GNI_SmsgRelease(endpoint));
}
#endif

static void round_trip(size_t bytes) {
  (void)bytes;
  if (rank == 0) send_word();
  receive_word();
  if (rank == 1) send_word();
}

static void play(const char* name, size_t repeats) {
  measure(rank == 0 ? name : NULL, round_trip, sizeof word, repeats, NULL);
}

int main(void) {
#ifdef PEER
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  play("mpi", 10000);
  return MPI_Finalize();
#elif defined GASPI
  gaspi_pointer_t segment;
  check(gaspi_proc_init(GASPI_BLOCK));
  check(PMI_Get_rank(&rank));
  check(gaspi_segment_create(0, 2 * sizeof word, GASPI_GROUP_ALL, GASPI_BLOCK, GASPI_ALLOC_DEFAULT));
  check(gaspi_segment_ptr(0, &segment));
  words = segment;
  play("notified", 10000);
  return gaspi_proc_term(GASPI_BLOCK);
#else
  attach();
  open_mailbox(1, 0);
  play("polled", 10000);
  open_mailbox(1, 1);
  play("events", 10000);
  open_mailbox(0, 1);
  play("private", 1000);
  return PMI_Barrier();
#endif
}
