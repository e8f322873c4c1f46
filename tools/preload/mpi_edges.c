/* Preloaded under --check: tells the checker what MPI's calls order.
 *
 * A message is a send and a receive on the channel of its communicator, ranks and tag. A collective is an
 * object of its own, which those who give release and those who get acquire. A call that may synchronise in
 * any other way has the checker stop judging between PEs. Each call has its profiling name too, which
 * Fortran's bindings use. */
#include <stdatomic.h>
#include <stdlib.h>

#include "mpi_calls.h"
#include "mpi_groups.h"
#include "nic_sim/host/check_hooks.h"
#include "nic_sim/model/note.h"

enum { SUCCEEDED = 0, ANY_TAG = -1, STATUS_INTS = 8 };

static const struct gnisim_checker* _Atomic checker;
static atomic_bool is_blind;
/* Calls that MPI makes of itself do not count. */
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

bool gnisim_mpi_edges_join(const struct gnisim_checker* its_checker) {
  checker = its_checker;
  return is_blind;
}

static void note(int kind, uint64_t subject, uint64_t amount, int flags) {
  if (checker != NULL) checker->note(kind, subject, amount, flags);
}

static void go_blind(void) {
  if (!atomic_exchange(&is_blind, true)) note(GNISIM_NOTE_GO_BLIND, 0, 0, 0);
}

static int number(word argument) { return (int)(intptr_t)argument; }

/* `body` may use `next`, and gives the result. */
#define STAND_IN_AS(symbol, count, body)                   \
  int symbol(TAKES_##count) {                              \
    static mpi_call _Atomic known;                         \
    const mpi_call next = remember(&known, #symbol);       \
    if (!is_inside && mpi_abi() == NULL) go_blind();       \
    if (is_inside || is_blind) return next(WORDS_##count); \
    is_inside = true;                                      \
    const int outcome = __extension__({ body; });          \
    is_inside = false;                                     \
    return outcome;                                        \
  }
#define STAND_IN(name, count, body) STAND_IN_AS(MPI_##name, count, body) STAND_IN_AS(PMPI_##name, count, body)

/* ---- What a call or a request learns when it completes ---- */

struct pending {
  word request;
  /* It acquires this, unless that is 0. */
  uint64_t object;
  /* For a receive. */
  const struct group* group;
  int source;
  int tag;
  struct pending* next;
};

/* Oldest first. */
static struct pending* pendings;
static atomic_flag are_pendings_in_use = ATOMIC_FLAG_INIT;

static void lock_pendings(void) {
  while (atomic_flag_test_and_set(&are_pendings_in_use)) continue;
}
static void unlock_pendings(void) { atomic_flag_clear(&are_pendings_in_use); }

static uint64_t channel_of(const struct group* group, int source, int target, int tag) {
  return gnisim_mix(gnisim_mix(gnisim_mix(group->name, (uint64_t)source), (uint64_t)target), (uint64_t)tag);
}

/* A synchronous send ends only when its receive has begun. */
static uint64_t readiness_of(const struct group* group, int rank) {
  return gnisim_mix(~group->name, (uint64_t)rank);
}

/* Receives that began before this one have taken the earlier messages, although they may not have said so. */
static uint64_t receives_before(const struct pending* receive, int source, int tag) {
  uint64_t count = 0;
  lock_pendings();
  for (const struct pending* other = pendings; other != NULL && other != receive; other = other->next) {
    count += other->group == receive->group &&
             (other->source == source || other->source == mpi_abi()->any_source) &&
             (other->tag == tag || other->tag == ANY_TAG);
  }
  unlock_pendings();
  return count;
}

static void learn(const struct pending* ended, const int* status, int kind) {
  if (ended->object != 0) note(GNISIM_NOTE_ACQUIRE, ended->object, 0, 0);
  if (ended->group == NULL || ended->source == mpi_abi()->no_process) return;
  const int source = status[mpi_abi()->source_index];
  const int tag = status[mpi_abi()->source_index + 1];
  note(kind, channel_of(ended->group, source, ended->group->rank, tag), receives_before(ended, source, tag),
       0);
}

static int finish(struct pending ended, int result, const int* status) {
  if (result == SUCCEEDED) learn(&ended, status, GNISIM_NOTE_RECEIVE);
  return result;
}

static int defer(struct pending begun, int result, word request) {
  if (result != SUCCEEDED ||
      (begun.object == 0 && (begun.group == NULL || begun.source == mpi_abi()->no_process)))
    return result;
  struct pending* added = malloc(sizeof *added);
  if (added == NULL) return go_blind(), result;
  *added = begun;
  added->request = handle_at(request, 0);
  lock_pendings();
  struct pending** last = &pendings;
  while (*last != NULL) last = &(*last)->next;
  *last = added;
  unlock_pendings();
  return result;
}

/* Without a status the request has been freed or cancelled, and tells nothing. */
static void end_request(word request, const int* status) {
  lock_pendings();
  struct pending* ended = pendings;
  while (ended != NULL && ended->request != request) ended = ended->next;
  unlock_pendings();
  if (ended == NULL) return;
  if (status != NULL) learn(ended, status, GNISIM_NOTE_RECEIVE);
  lock_pendings();
  struct pending** place = &pendings;
  while (*place != ended) place = &(*place)->next;
  *place = ended->next;
  unlock_pendings();
  free(ended);
}

/* ---- Messages ---- */

static struct pending begin_send(word target, word tag, word communicator, bool is_synchronous) {
  const struct group* group = group_of(communicator);
  if (group == NULL || number(target) < 0) return (struct pending){0};
  note(GNISIM_NOTE_SEND, channel_of(group, group->rank, number(target), number(tag)), 0, 0);
  return (struct pending){.object = is_synchronous ? readiness_of(group, number(target)) : 0};
}

static struct pending begin_receive(word source, word tag, word communicator) {
  const struct group* group = group_of(communicator);
  if (group != NULL) note(GNISIM_NOTE_RELEASE, readiness_of(group, group->rank), 0, 0);
  return (struct pending){.group = group, .source = number(source), .tag = number(tag)};
}

/* Has the argument point at a status, also if the program wants none. */
#define WITH_STATUS(argument)  \
  int own_status[STATUS_INTS]; \
  if ((argument) == mpi_abi()->no_status) (argument) = own_status

#define SEND(name, twin, is_synchronous)                                             \
  STAND_IN(name, 6, const struct pending send = begin_send(d, e, f, is_synchronous); \
           finish(send, next(WORDS_6), NULL))                                        \
  STAND_IN(twin, 7, const struct pending send = begin_send(d, e, f, is_synchronous); \
           defer(send, next(WORDS_7), g))

SEND(Send, Isend, false)
SEND(Bsend, Ibsend, false)
SEND(Rsend, Irsend, false)
SEND(Ssend, Issend, true)
STAND_IN(Recv, 7, WITH_STATUS(g); const struct pending receive = begin_receive(d, e, f);
         finish(receive, next(WORDS_7), g))
STAND_IN(Irecv, 7, const struct pending receive = begin_receive(d, e, f); defer(receive, next(WORDS_7), g))
STAND_IN(Sendrecv, 12, WITH_STATUS(l); begin_send(d, e, k, false);
         const struct pending receive = begin_receive(i, j, k); finish(receive, next(WORDS_12), l))
STAND_IN(Sendrecv_replace, 9, WITH_STATUS(i); begin_send(d, e, h, false);
         const struct pending receive = begin_receive(f, g, h); finish(receive, next(WORDS_9), i))

static int end_probe(int result, const int* is_found, word source, word communicator, const int* status) {
  const struct pending probe = {.group = group_of(communicator), .source = number(source)};
  if (result == SUCCEEDED && (is_found == NULL || *is_found != 0)) learn(&probe, status, GNISIM_NOTE_PROBE);
  return result;
}

STAND_IN(Probe, 4, WITH_STATUS(d); end_probe(next(WORDS_4), NULL, a, c, d))
STAND_IN(Iprobe, 5, WITH_STATUS(e); end_probe(next(WORDS_5), d, a, c, e))

/* ---- Waits and tests ---- */

/* Which status belongs to a request that has ended. */
enum statuses { ONE_STATUS, STATUS_FOR_EACH, STATUS_FOR_LISTED };

struct requests {
  size_t count;
  word* before;
  char* statuses;
};

static struct requests begin_wait(int count, word requests, word* statuses) {
  const size_t all = count > 0 ? (size_t)count : 0;
  word* before = calloc(all + 1, sizeof(word) + mpi_abi()->status_bytes);
  if (before == NULL) return go_blind(), (struct requests){0};
  for (size_t index = 0; index < all; ++index) before[index] = handle_at(requests, index);
  if (*statuses == mpi_abi()->no_status) *statuses = before + all;
  return (struct requests){all, before, *statuses};
}

/* MPI nulls the handle of each request that has ended. */
static int end_wait(int result, struct requests begun, word requests, enum statuses kind, const int* listed) {
  for (size_t index = 0; index < begun.count; ++index) {
    if (handle_at(requests, index) == begun.before[index]) continue;
    size_t place = kind == STATUS_FOR_EACH ? index : 0;
    while (kind == STATUS_FOR_LISTED && place + 1 < begun.count && listed[place] != (int)index) ++place;
    end_request(begun.before[index], (const int*)(begun.statuses + place * mpi_abi()->status_bytes));
  }
  free(begun.before);
  return result;
}

#define WAIT(name, arguments, count, handles, statuses, kind, listed)                              \
  STAND_IN(name, arguments, const struct requests begun = begin_wait(count, handles, &(statuses)); \
           end_wait(next(WORDS_##arguments), begun, handles, kind, listed))

WAIT(Wait, 2, 1, a, b, ONE_STATUS, NULL)
WAIT(Test, 3, 1, a, c, ONE_STATUS, NULL)
WAIT(Waitany, 4, number(a), b, d, ONE_STATUS, NULL)
WAIT(Testany, 5, number(a), b, e, ONE_STATUS, NULL)
WAIT(Waitall, 3, number(a), b, c, STATUS_FOR_EACH, NULL)
WAIT(Testall, 4, number(a), b, d, STATUS_FOR_EACH, NULL)
WAIT(Waitsome, 5, number(a), b, e, STATUS_FOR_LISTED, d)
WAIT(Testsome, 5, number(a), b, e, STATUS_FOR_LISTED, d)
STAND_IN(Request_free, 1, end_request(handle_at(a, 0), NULL); next(a))

/* ---- Collectives ---- */

enum flow { AMONG_ALL, FROM_ROOT, TO_ROOT };

static struct pending begin_collective(struct group* group, enum flow flow, word root) {
  if (group == NULL) return (struct pending){0};
  const uint64_t object = gnisim_mix(group->name, ++group->collectives);
  const bool is_root = group->rank == number(root);
  if (flow != FROM_ROOT || is_root) note(GNISIM_NOTE_RELEASE, object, 0, GNISIM_NOTE_COLLECTIVE);
  return (struct pending){.object = flow != TO_ROOT || is_root ? object : 0};
}

/* The communicator is the last argument, and any root the one before. */
#define COLLECTIVE(name, twin, count, twin_count, flow, root)                                              \
  STAND_IN(name, count, const struct pending begun = begin_collective(group_of(LAST_##count), flow, root); \
           finish(begun, next(WORDS_##count), NULL))                                                       \
  STAND_IN(twin, twin_count,                                                                               \
           const struct pending begun = begin_collective(group_of(LAST_##count), flow, root);              \
           defer(begun, next(WORDS_##twin_count), LAST_##twin_count))

COLLECTIVE(Barrier, Ibarrier, 1, 2, AMONG_ALL, NULL)
COLLECTIVE(Bcast, Ibcast, 5, 6, FROM_ROOT, d)
COLLECTIVE(Scatter, Iscatter, 8, 9, FROM_ROOT, g)
COLLECTIVE(Scatterv, Iscatterv, 9, 10, FROM_ROOT, h)
COLLECTIVE(Reduce, Ireduce, 7, 8, TO_ROOT, f)
COLLECTIVE(Gather, Igather, 8, 9, TO_ROOT, g)
COLLECTIVE(Gatherv, Igatherv, 9, 10, TO_ROOT, h)
COLLECTIVE(Allreduce, Iallreduce, 6, 7, AMONG_ALL, NULL)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, 7, AMONG_ALL, NULL)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, 7, AMONG_ALL, NULL)
COLLECTIVE(Scan, Iscan, 6, 7, AMONG_ALL, NULL)
COLLECTIVE(Exscan, Iexscan, 6, 7, AMONG_ALL, NULL)
COLLECTIVE(Allgather, Iallgather, 7, 8, AMONG_ALL, NULL)
COLLECTIVE(Allgatherv, Iallgatherv, 8, 9, AMONG_ALL, NULL)
COLLECTIVE(Alltoall, Ialltoall, 7, 8, AMONG_ALL, NULL)
COLLECTIVE(Alltoallv, Ialltoallv, 9, 10, AMONG_ALL, NULL)
COLLECTIVE(Alltoallw, Ialltoallw, 9, 10, AMONG_ALL, NULL)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, 8, AMONG_ALL, NULL)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, AMONG_ALL, NULL)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, 8, AMONG_ALL, NULL)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, AMONG_ALL, NULL)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, AMONG_ALL, NULL)

/* The standard does not promise that these are barriers, but programs count on it. */
#define MEETING(name, count, handle, afterwards)                                  \
  STAND_IN(name, count, struct group* group = group_of(handle);                   \
           const struct pending begun = begin_collective(group, AMONG_ALL, NULL); \
           const int result = finish(begun, next(WORDS_##count), NULL);           \
           if (result == SUCCEEDED)(afterwards); result)
#define NEW_COMMUNICATOR(name, count) MEETING(name, count, a, add_communicator(handle_at(LAST_##count, 0)))
#define NEW_WINDOW(name, count, parent) \
  MEETING(name, count, parent, add_window(handle_at(LAST_##count, 0), group))

NEW_COMMUNICATOR(Comm_dup, 2)
NEW_COMMUNICATOR(Comm_dup_with_info, 3)
NEW_COMMUNICATOR(Comm_create, 3)
NEW_COMMUNICATOR(Comm_split, 4)
NEW_COMMUNICATOR(Comm_split_type, 5)
NEW_COMMUNICATOR(Cart_create, 6)
NEW_COMMUNICATOR(Cart_sub, 3)
NEW_COMMUNICATOR(Graph_create, 6)
NEW_COMMUNICATOR(Dist_graph_create, 9)
NEW_COMMUNICATOR(Dist_graph_create_adjacent, 10)
NEW_WINDOW(Win_create, 6, e)
NEW_WINDOW(Win_allocate, 6, d)
NEW_WINDOW(Win_create_dynamic, 3, b)
MEETING(Win_fence, 2, b, (void)0)
MEETING(Win_free, 1, handle_at(a, 0), (void)0)
MEETING(Finalize, 1, mpi_abi()->world, (void)0)
STAND_IN(Comm_create_group, 4, const int result = next(WORDS_4);
         if (result == SUCCEEDED) add_communicator(handle_at(d, 0)); result)

/* ---- Calls whose order is not followed ---- */

#define UNFOLLOWED(name, count) STAND_IN(name, count, go_blind(); next(WORDS_##count))

UNFOLLOWED(Start, 1)
UNFOLLOWED(Startall, 2)
UNFOLLOWED(Mprobe, 5)
UNFOLLOWED(Improbe, 6)
UNFOLLOWED(Request_get_status, 3)
UNFOLLOWED(Comm_idup, 3)
UNFOLLOWED(Intercomm_create, 6)
UNFOLLOWED(Win_allocate_shared, 6)
UNFOLLOWED(Win_lock, 4)
UNFOLLOWED(Win_lock_all, 2)
UNFOLLOWED(Win_post, 3)
UNFOLLOWED(Win_start, 3)
