"""The regular part of the gallery for GASPI. race_table.py has that for DMAPP and uGNI, and says how they are written."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from race_table import NAMED, RMA, Access, Synchronisation, collective, heading
from shmem_race_table import kind_at_target

Programs = Iterator[tuple[str, str]]


def program(about: str, kind: str, pes: int, flags: str, body: str, top: str = "") -> str:
    uses_mpi = "MPI_" in body
    return f"""{heading(about, kind, pes, flags)}
#include <GASPI_Threads.h>
#include <{"mpi" if uses_mpi else "pthread"}.h>
#include <unistd.h>

#include "gaspi_gallery.h"

#define T GASPI_BLOCK
#define ALL GASPI_GROUP_ALL
/* Transfers go between a rank's block 1 and block 0 of rank 1. Block 2 is for flags and messages. */
long *words, *buffer, sink, sum;
gaspi_atomic_value_t old;
gaspi_rank_t sender;
gaspi_notification_t value;
gaspi_group_t group;
gaspi_segment_id_t segments[2];
gaspi_offset_t here[2] = {{BYTES, BYTES + 16}}, there[2] = {{0, 16}};
gaspi_size_t sizes[2] = {{8, 8}};
{top}
int main(void) {{
  {"MPI_Init(NULL, NULL);" if uses_mpi else ""}
  words = start(), buffer = words + BLOCK;
{body}
  const int status = finish();
  return status{" | MPI_Finalize()" if uses_mpi else ""};
}}
"""


def write(queue: int = 0, rank: int | str = 1) -> str:
    return f"gaspi_write(0, BYTES, {rank}, 0, 0, BYTES, {queue}, T);"


def notify(rank: int | str, queue: int = 0, number: int = 0) -> str:
    return f"gaspi_notify(0, {rank}, {number}, 1, {queue}, T);"


WRITE, READ, WAIT = write(), "gaspi_read(0, BYTES, 1, 0, 0, BYTES, 0, T);", "gaspi_wait(0, T);"
LOAD, BARRIER = "sink = words[2];", "gaspi_barrier(ALL, T);"
LIST = "2, segments, here, 1, segments, there, sizes"

# ---- Accesses at the target, which is rank 1 ----

AT_TARGET = {
    "load": Access(LOAD, False, "cpu"),
    "write": Access(WRITE, True),
    "write_list": Access(f"gaspi_write_list({LIST}, 0, T);", True),
    "write_notify": Access("gaspi_write_notify(0, BYTES, 1, 0, 16, WORD, 8 + me, 1, 0, T);", True),
    "read": Access(READ, False),
    "read_list": Access(f"gaspi_read_list_notify({LIST}, 0, 9, 0, T);", False),
    "fetch_add": Access("gaspi_atomic_fetch_add(0, 16, 1, 1, &old, T);", True, "amo"),
    "compare_swap": Access("gaspi_atomic_compare_swap(0, 16, 1, old, 5, &old, T);", True, "amo"),
    "allreduce": Access("gaspi_allreduce(words + 2, &sum, 1, GASPI_OP_SUM, GASPI_TYPE_LONG, group, T);", False, "cpu"),
    "store": Access("words[2] = 5;", True, "cpu"),
}
GROUP_OF_1 = "if (me == 1) gaspi_group_create(&group), gaspi_group_add(group, 1), gaspi_group_commit(group, T);"
# Only its target can tell that a write has arrived.
SETTLE = f"if (me == 0) {notify(1)} {WAIT} if (me == 1) take(0); {BARRIER}"


def at_target() -> Programs:
    for (first_name, first), (second_name, second) in combinations_with_replacement(AT_TARGET.items(), 2):
        kind = kind_at_target(first, second)
        if kind is None:
            continue
        body = f"""  {GROUP_OF_1}
  if (me == {1 if first.is_by_cpu else 0}) {first.code}{NAMED}
  if (MENDED) {{ {SETTLE} }} else usleep(1000);
  if (me == {1 if second.is_by_cpu else 2}) {second.code}{NAMED}"""
        flags = RMA if first.is_by_cpu or second.is_by_cpu else ""
        yield f"{first_name}_then_{second_name}", program("Nothing orders two accesses at a target.", kind, 3, flags, body)


# ---- One rank's two calls, and what must come between them ----

READ_NOTIFY = "gaspi_read_notify(0, BYTES, 1, 0, 0, BYTES, 0, 0, T);"
OTHER_WAIT = "gaspi_wait(1, T);"
# The first call, what is too little, what is enough, the second call, and the finding.
AT_ORIGIN = {
    "source_stored": (WRITE, OTHER_WAIT, WAIT, "buffer[2] = 0;", "source-changed"),
    "source_of_list": (AT_TARGET["write_list"].code, notify(1), WAIT, "buffer[2] = 0;", "source-changed"),
    "source_fetched": (WRITE, OTHER_WAIT, WAIT, "gaspi_read(0, BYTES, 1, 0, 2 * BYTES, BYTES, 0, T);", "overlap"),
    "destination_read": (READ, OTHER_WAIT, WAIT, "sink = buffer[2];", "destination-read"),
    "destination_stored": (READ, f"{notify(0)} take(0);", WAIT, "buffer[2] = 0;", "destination-written"),
    "destination_shared": (READ, "", WAIT, READ, "destination-shared"),
    "destination_notified": (READ_NOTIFY, "", "take(0);", "sink = buffer[2];", "destination-read"),
    "read_before_read_notify": (READ, "gaspi_read_notify(0, 2 * BYTES, 1, 0, 0, 8, 0, 0, T), take(0);", WAIT, "sink = buffer[2];", "destination-read"),
    "write_to_self": (write(rank=0), WAIT, f"{notify(0)} take(0);", LOAD, "cpu-race"),
    "write_over_write": (write(rank=0), WAIT, f"{notify(0)} take(0);", write(rank=0), "overlap"),
    "atomic_over_write": (write(rank=0), WAIT, f"{notify(0)} take(0);", "gaspi_atomic_fetch_add(0, 16, 0, 1, &old, T);", "overlap"),
}


def at_origin() -> Programs:
    for name, (first, too_little, enough, second, kind) in AT_ORIGIN.items():
        body = f"""  if (me != 0) return finish();
  {first}{NAMED}
  if (MENDED) {{ {enough} }} else {{ {too_little} }}
  {second}{NAMED}"""
        yield name, program("A call comes while an earlier one may be in flight.", kind, 2, RMA, body)


# ---- Synchronisation between rank 0, which reads from rank 1, and the rank that is SECOND, which then writes there ----

SEND = "gaspi_passive_send(0, 2 * BYTES, SECOND, 8, T);"
ACQUIRE = "do gaspi_atomic_compare_swap(0, 2 * BYTES, 1, 0, 1, &old, T); while (old != 0);"
RELEASE = "gaspi_atomic_compare_swap(0, 2 * BYTES, 1, 1, 0, &old, T);"
OWN_GROUP = "gaspi_group_create(&group), gaspi_group_add(group, 0), gaspi_group_add(group, SECOND); if (me == 0 || me == SECOND) gaspi_group_commit(group, T);"
ADD = """gaspi_return_t add(void* a, void* b, void* to, void* state, gaspi_number_t count, gaspi_size_t size, gaspi_timeout_t timeout) {
  return *(long*)to = *(long*)a + *(long*)b, GASPI_SUCCESS;
}"""
BETWEEN_RANKS = {
    "notify": Synchronisation(notify("SECOND"), "take(0);"),
    "polled_reset": Synchronisation(notify("SECOND"), "while (gaspi_notify_reset(0, 0, &value), value == 0) continue;"),
    "write_notify": Synchronisation("gaspi_write_notify(0, 2 * BYTES, SECOND, 0, 2 * BYTES, 8, 0, 1, 1, T);", "take(0);"),
    "barrier": collective(BARRIER),
    "tested_barrier": collective("while (gaspi_barrier(ALL, GASPI_TEST) == GASPI_TIMEOUT) continue;"),
    "group_barrier": Synchronisation("gaspi_barrier(group, T);", "gaspi_barrier(group, T);", prepare=OWN_GROUP),
    "allreduce": collective("gaspi_allreduce(&old, &sum, 1, GASPI_OP_MAX, GASPI_TYPE_LONG, ALL, T);"),
    "allreduce_user": collective("gaspi_allreduce_user(&old, &sum, 1, 8, add, NULL, ALL, T);"),
    "segment_create": collective("gaspi_segment_create(1, 8, ALL, T, GASPI_ALLOC_DEFAULT);"),
    "passive": Synchronisation(SEND, "gaspi_passive_receive(0, 2 * BYTES, &sender, 8, T);"),
    "counter": Synchronisation("gaspi_atomic_fetch_add(0, 2 * BYTES, 0, 1, &old, T);", "do gaspi_atomic_fetch_add(0, 2 * BYTES, 0, 0, &old, T); while (old == 0);"),
    "lock": Synchronisation(RELEASE, f"usleep(1000); {ACQUIRE}", prepare=f"if (me == 0) {{ {ACQUIRE} }} {BARRIER}"),
    "mpi_barrier": collective("MPI_Barrier(MPI_COMM_WORLD);"),
    "mpi_recv": Synchronisation("MPI_Send(NULL, 0, MPI_BYTE, SECOND, 0, MPI_COMM_WORLD);", "MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);"),
}


def between_ranks() -> Programs:
    for name, sync in BETWEEN_RANKS.items():
        for access, second, kind, flags in (("write", 2, "overlap", ""), ("store", 1, "cpu-race", RMA)):
            body = f"""  {sync.prepare}
  if (me == 0) {{
    {READ}{NAMED}
    {WAIT}
    if (MENDED) {{ {sync.signal} }}
  }} else if (me == SECOND) {{
    if (MENDED) {{ {sync.wait} }} else usleep(1000);
    {AT_TARGET[access].code}{NAMED}
  }} else if (MENDED) {{
    {sync.bystander}
  }}"""
            yield f"no_{name}_{access}", program("The synchronisation after a read is missing.", kind, 3, flags, body, f"enum {{ SECOND = {second} }};\n{ADD}")


# After rank 0's write, all ranks run a synchronisation that does not cover it, or a notification that does. Rank 1 then loads.
def from_0_to_1(signal: str, wait: str = "take(0);") -> str:
    return f"if (me == 0) {{ {signal} }} if (me == 1) {{ {wait} }}"


TOO_WEAK = {
    "wait_and_barrier": f"{WAIT} {BARRIER}",
    "wait_and_allreduce": f"{WAIT} {BETWEEN_RANKS['allreduce'].signal}",
    "wait_and_mpi": f"{WAIT} MPI_Barrier(MPI_COMM_WORLD);",
    "wait_and_passive": from_0_to_1(f"{WAIT} {SEND}", BETWEEN_RANKS["passive"].wait),
    "wait_and_atomic": from_0_to_1(f"{WAIT} {BETWEEN_RANKS['counter'].signal}", BETWEEN_RANKS["counter"].wait),
    "notify_of_other_queue": from_0_to_1(f"{WAIT} {notify(1, queue=1)}"),
    "notify_by_other_rank": f"if (me == 0) {notify(2)} if (me == 2) {{ take(0); {notify(1)} }} if (me == 1) take(0);",
}


def too_weak() -> Programs:
    for name, weak in TOO_WEAK.items():
        body = f"""  if (me == 0) {WRITE}{NAMED}
  if (MENDED) {{ {from_0_to_1(notify(1))} }} else {{ {weak} }}
  if (me == 1) {LOAD}{NAMED}"""
        yield name, program("The synchronisation after a write does not cover it.", "cpu-race", 3, RMA, body, "enum { SECOND = 1 };")


# ---- Two threads of rank 0 ----

JOIN = "pthread_join(thread, NULL), thread = 0;"
FILL = "buffer[2] = 1;"
REGISTER = "gaspi_threads_register(&(int){0});"
# The new thread's access, the synchronisation, the main thread's access, and the finding.
BETWEEN_THREADS = {
    "notify": (FILL, Synchronisation(notify(0, queue=1), "take(0);"), WRITE, "source-changed"),
    "threads_sync": (FILL, Synchronisation(f"{REGISTER} gaspi_threads_sync();", f"{REGISTER} gaspi_threads_sync();"), WRITE, "source-changed"),
    "passive": (FILL, Synchronisation("gaspi_passive_send(0, 3 * BYTES, 0, 8, T);", BETWEEN_RANKS["passive"].wait), WRITE, "source-changed"),
    "wait_of_shared_queue": (READ, Synchronisation("", f"{JOIN} {WAIT}"), "sink = buffer[2];", "destination-read"),
    "wait_of_own_queue": (WRITE, Synchronisation(WAIT, JOIN), FILL, "source-changed"),
    "notify_of_shared_queue": (write(rank=0), Synchronisation("", f"{JOIN} {notify(0)} take(0);"), LOAD, "cpu-race"),
}


def between_threads() -> Programs:
    for name, (first, sync, second, kind) in BETWEEN_THREADS.items():
        top = f"""pthread_t thread;
void* run(void* unused) {{
  {first}{NAMED}
  if (MENDED) {{ {sync.signal} }}
  return unused;
}}"""
        body = f"""  if (me != 0) return finish();
  gaspi_threads_init_user(2);
  pthread_create(&thread, NULL, run, NULL);
  if (MENDED) {{ {sync.wait} }} else usleep(1000);
  {second}{NAMED}
  if (thread != 0) pthread_join(thread, NULL);"""
        yield f"threads_without_{name}", program("Nothing orders the accesses of two threads.", kind, 2, RMA, body, top)


def programs() -> dict[str, str]:
    return {f"gaspi_{name}": text for table in (at_target, at_origin, between_ranks, too_weak, between_threads) for name, text in table()}
