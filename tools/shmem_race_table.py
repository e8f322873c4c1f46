"""The regular part of the gallery for SHMEM. race_table.py has that for DMAPP and uGNI, and says how they are written."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from race_table import NAMED, RMA, Access, Synchronisation, collective, heading

Programs = Iterator[tuple[str, str]]


def program(about: str, kind: str, pes: int, flags: str, body: str, top: str = "") -> str:
    return f"""{heading(about, kind, pes, flags)}
#include <pthread.h>
#include <unistd.h>

#include "shmem_gallery.h"

long* words;
long buffer[BLOCK], other[BLOCK], flag, old, sink, work[SHMEM_SYNC_SIZE];
uint64_t signals[3];
shmem_ctx_t ctx;
shmem_team_t team;
{top}
int main(void) {{
  words = start();
{body}
  return finish();
}}
"""


# ---- Accesses at the target, which is PE 1. A collective of that PE alone stands for its part in any. ----

AT_TARGET = {
    "load": Access("sink = words[2];", False, "cpu"),
    "put": Access("shmem_put(words, buffer, BLOCK, 1);", True),
    "p": Access("shmem_p(&words[2], 5, 1);", True),
    "iput": Access("shmem_iput(words, buffer, 2, 1, 8, 1);", True),
    "put_signal": Access("shmem_put_signal_nbi(words, buffer, 8, &signals[me], 1, SHMEM_SIGNAL_SET, 1);", True),
    "broadcast": Access("shmem_broadcast(SHMEM_TEAM_SHARED, words, other, 8, 0);", True, "cpu"),
    "get": Access("shmem_get(buffer, words, BLOCK, 1);", False),
    "g": Access("old = shmem_g(&words[2], 1);", False),
    "reduce": Access("shmem_sum_reduce(SHMEM_TEAM_SHARED, other, words, 8);", False, "cpu"),
    "add": Access("shmem_atomic_add(&words[2], 1, 1);", True, "amo"),
    "fetch": Access("old = shmem_atomic_fetch(&words[2], 1);", False, "amo"),
    "store": Access("words[2] = 5;", True, "cpu"),
}


def kind_at_target(first: Access, second: Access) -> str | None:
    if not (first.writes or second.writes) or first.nature == second.nature != "bulk":
        return None
    if not (first.is_by_cpu or second.is_by_cpu):
        return "overlap"
    return "cpu-write-during-amo" if first.writes and second.writes and "amo" in (first.nature, second.nature) else "cpu-race"


def at_target() -> Programs:
    for (first_name, first), (second_name, second) in combinations_with_replacement(AT_TARGET.items(), 2):
        kind = kind_at_target(first, second)
        if kind is None:
            continue
        body = f"""  if (me == {1 if first.is_by_cpu else 0}) {first.code}{NAMED}
  MENDED ? shmem_barrier_all() : (void)usleep(1000);
  if (me == {1 if second.is_by_cpu else 2}) {second.code}{NAMED}"""
        flags = RMA if first.is_by_cpu or second.is_by_cpu else ""
        yield f"{first_name}_then_{second_name}", program("Nothing orders two accesses at a target.", kind, 3, flags, body)


# ---- One PE's two calls, and what must come between them ----

PUT_NBI = "shmem_put_nbi(words, buffer, BLOCK, 1);"
GET_NBI = "shmem_get_nbi(buffer, words, BLOCK, 1);"
FETCH_NBI = "shmem_atomic_fetch_inc_nbi(&buffer[2], words, 1);"
PUT, IN_CONTEXT = AT_TARGET["put"].code, "shmem_put(ctx, words, buffer, BLOCK, 1);"
# The first call, what is too little, what is enough, the second call, and the finding.
AT_ORIGIN = {
    "source_stored": (PUT_NBI, "shmem_fence()", "shmem_quiet()", "buffer[2] = 0;", "source-changed"),
    "source_fetched": (PUT_NBI, "shmem_fence()", "shmem_quiet()", "shmem_get(buffer, words + BLOCK, BLOCK, 1);", "overlap"),
    "destination_read": (GET_NBI, "shmem_fence()", "shmem_quiet()", "sink = buffer[2];", "destination-read"),
    "destination_stored": (GET_NBI, "shmem_ctx_quiet(ctx)", "shmem_quiet()", "buffer[2] = 0;", "destination-written"),
    "destination_shared": (GET_NBI, "shmem_fence()", "shmem_quiet()", FETCH_NBI.replace("words", "&flag"), "destination-shared"),
    "old_value_read": (FETCH_NBI, "shmem_fence()", "shmem_quiet()", "sink = buffer[2];", "destination-read"),
    "put_over_put": (PUT, "(void)0", "shmem_fence()", "shmem_p(&words[2], 5, 1);", "overlap"),
    "amo_over_put": (PUT, "shmem_ctx_fence(ctx)", "shmem_fence()", AT_TARGET["add"].code, "overlap"),
    "get_after_fence": (PUT, "shmem_fence()", "shmem_quiet()", AT_TARGET["g"].code, "overlap"),
    "put_in_other_context": (IN_CONTEXT, "shmem_ctx_fence(ctx), shmem_quiet()", "shmem_ctx_quiet(ctx)", PUT, "overlap"),
    "put_after_context": (IN_CONTEXT, "shmem_quiet()", "shmem_ctx_destroy(ctx)", PUT, "overlap"),
    "amo_sizes": (AT_TARGET["add"].code, "(void)0", "shmem_quiet()", "shmem_atomic_inc((int*)&words[2], 1);", "mixed-atomics"),
}


def at_origin() -> Programs:
    for name, (first, too_little, enough, second, kind) in AT_ORIGIN.items():
        body = f"""  shmem_ctx_create(0, &ctx);
  if (me == 0) {first}{NAMED}
  MENDED ? ({enough}) : ({too_little});
  if (me == 0) {second}{NAMED}"""
        yield name, program("A call comes while an earlier one may be in flight.", kind, 2, RMA, body)


# ---- Synchronisation between PE 0, which puts to PE 1, and the PE that is SECOND ----


def after_quiet(call: str, prepare: str = "") -> Synchronisation:
    return Synchronisation(f"shmem_quiet(), {call}", call, bystander=call, prepare=prepare)


WORLD = "SHMEM_TEAM_WORLD"
RAISE_FLAG = "shmem_quiet(), shmem_atomic_set(&flag, 1, SECOND);"
TRY_LOCK = "while (shmem_test_lock(&flag)) continue;"
BETWEEN_PES = {
    "barrier_all": collective("shmem_barrier_all();"),
    "barrier": collective("shmem_barrier(0, 0, 3, work);"),
    "malloc": collective("shmem_malloc(8);"),
    "sync_all": after_quiet("shmem_sync_all();"),
    "team_sync": Synchronisation("shmem_quiet(), shmem_sync(team);", "shmem_sync(team);", prepare=f"shmem_team_split_strided({WORLD}, 0, SECOND, 2, NULL, 0, &team);"),
    "broadcast": after_quiet(f"shmem_broadcast({WORLD}, &flag, &old, 1, 0);"),
    "reduction": after_quiet(f"shmem_max_reduce({WORLD}, &flag, &old, 1);"),
    "collect": after_quiet(f"shmem_fcollect({WORLD}, words + BLOCK, &old, 1);"),
    "alltoall": after_quiet("shmem_alltoall64(words + BLOCK, words + 2 * BLOCK, 1, 0, 0, 3, work);"),
    "lock": Synchronisation("shmem_clear_lock(&flag);", "shmem_set_lock(&flag);", "shmem_set_lock(&flag);", "shmem_clear_lock(&flag);"),
    "test_lock": Synchronisation("shmem_clear_lock(&flag);", TRY_LOCK, TRY_LOCK, "shmem_clear_lock(&flag);"),
    "wait": Synchronisation(RAISE_FLAG, "shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);"),
    "test": Synchronisation(RAISE_FLAG, "while (shmem_test_any(&flag, 1, NULL, SHMEM_CMP_GT, 0) != 0) continue;"),
    "put_as_flag": Synchronisation("shmem_quiet(), shmem_p(&flag, 1, SECOND);", "shmem_long_wait(&flag, 0);"),
    "signal": Synchronisation("shmem_quiet(), shmem_putmem_signal(NULL, NULL, 0, signals, 1, SHMEM_SIGNAL_ADD, SECOND);", "while (shmem_signal_fetch(signals) == 0) continue;"),
    "counter": Synchronisation("shmem_quiet(), shmem_atomic_inc(&flag, 0);", "while (shmem_atomic_fetch(&flag, 0) == 0) continue;"),
    "event": Synchronisation("shmem_set_event(&flag);", "shmem_wait_event(&flag);"),
}


def between_pes() -> Programs:
    for name, sync in BETWEEN_PES.items():
        for access, second, kind, flags in (("put", 2, "overlap", ""), ("load", 1, "cpu-race", RMA)):
            body = f"""  {sync.prepare}
  if (me == 0) {{
    if (MENDED) {{ {sync.enter} }}
    {PUT}{NAMED}
    if (MENDED) {{ {sync.signal} }}
  }} else if (me == SECOND) {{
    if (MENDED) {{ {sync.wait} }} else usleep(1000);
    {AT_TARGET[access].code.replace("buffer", "other")}{NAMED}
    if (MENDED) {{ {sync.leave} }}
  }} else if (MENDED) {{
    {sync.bystander}
  }}"""
            yield f"no_{name}_{access}", program("The synchronisation after a put is missing.", kind, 3, flags, body, f"enum {{ SECOND = {second} }};")


# Each pair is a synchronisation that is too weak, and one that is enough. All PEs run it, and PE 1 then loads.
FLAG_TO_1 = "if (me == 0) {}, shmem_atomic_set(&flag, 1, 1); if (me == 1) shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);"
SIGNAL_TO_1 = "if (me == 0) {}, shmem_put_signal(other, buffer, 4, signals, 1, SHMEM_SIGNAL_SET, 1); if (me == 1) shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);"
BROADCAST = f"shmem_quiet(), shmem_broadcast({WORLD}, &flag, &old, 1, {{}});"
TOO_WEAK = {
    "sync_for_barrier": ("shmem_sync_all();", "shmem_barrier_all();"),
    "reduction_for_barrier": (f"shmem_max_reduce({WORLD}, &flag, &old, 1);", f"shmem_quiet(), shmem_max_reduce({WORLD}, &flag, &old, 1);"),
    "broadcast_from_bystander": (BROADCAST.format(2), BROADCAST.format(0)),
    "sync_of_other_team": ("shmem_quiet(); if (me != 1) shmem_sync(team);", f"shmem_quiet(), shmem_sync({WORLD});"),
    "flag_passes_put": (FLAG_TO_1.format("(void)0"), FLAG_TO_1.format("shmem_fence()")),
    "fence_of_other_context": (FLAG_TO_1.format("shmem_ctx_fence(ctx)"), FLAG_TO_1.format("shmem_fence()")),
    "signal_of_other_put": (SIGNAL_TO_1.format("(void)0"), SIGNAL_TO_1.format("shmem_fence()")),
}


def too_weak() -> Programs:
    for name, (weak, enough) in TOO_WEAK.items():
        body = f"""  shmem_ctx_create(0, &ctx), shmem_team_split_strided({WORLD}, 0, 2, 2, NULL, 0, &team);
  if (me == 0) {PUT}{NAMED}
  if (MENDED) {{ {enough} }} else {{ {weak} }}
  if (me == 1) {AT_TARGET["load"].code}{NAMED}"""
        yield name, program("The synchronisation after a put does not cover it.", "cpu-race", 3, RMA, body)


# ---- Two threads of PE 0 ----

JOIN = "pthread_join(thread, NULL), thread = 0;"
LOCK = ("shmem_set_lock(&flag);", "shmem_clear_lock(&flag);")
FILL, SEND = "buffer[2] = 1;", "shmem_put(ctx, words, buffer, BLOCK, 1);"
# The new thread's access, the synchronisation, the main thread's access, and the finding.
BETWEEN_THREADS = {
    "lock": (FILL, Synchronisation(LOCK[1], LOCK[0], *LOCK), SEND, "source-changed"),
    "wait": (FILL, Synchronisation("shmem_atomic_set(&flag, 1, 0);", "shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);"), SEND, "source-changed"),
    "quiet_of_shared_context": ("shmem_get_nbi(ctx, buffer, words, BLOCK, 1);", Synchronisation("", f"{JOIN} shmem_ctx_quiet(ctx);"), "sink = buffer[2];", "destination-read"),
    "fence_of_shared_context": (SEND, Synchronisation("", f"{JOIN} shmem_ctx_fence(ctx);"), SEND.replace("buffer", "other"), "overlap"),
    "quiet_of_own_context": (SEND, Synchronisation("shmem_ctx_quiet(ctx);", JOIN), PUT, "overlap"),
    "collective": (FILL, Synchronisation("shmem_sync(team);", "shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);", bystander="shmem_sync(team), shmem_atomic_set(&flag, 1, 0);"), SEND, "source-changed"),
}


def between_threads() -> Programs:
    for name, (first, sync, second, kind) in BETWEEN_THREADS.items():
        top = f"""pthread_t thread;
void* run(void* unused) {{
  if (MENDED) {{ {sync.enter} }}
  {first}{NAMED}
  if (MENDED) {{ {sync.signal} }}
  return unused;
}}"""
        body = f"""  shmem_ctx_create(0, &ctx), shmem_team_split_strided({WORLD}, 0, 1, 2, NULL, 0, &team);
  if (me == 0) {{
    pthread_create(&thread, NULL, run, NULL);
    if (MENDED) {{ {sync.wait} }} else usleep(1000);
    {second}{NAMED}
    if (MENDED) {{ {sync.leave} }}
    if (thread != 0) pthread_join(thread, NULL);
  }} else if (MENDED) {{
    {sync.bystander}
  }}"""
        yield f"threads_without_{name}", program("Nothing orders the accesses of two threads.", kind, 2, RMA, body, top)


def programs() -> dict[str, str]:
    return {f"shmem_{name}": text for table in (at_target, at_origin, between_pes, too_weak, between_threads) for name, text in table()}
