"""The regular part of the gallery: each kind of access against each other, and each kind of synchronisation.

Each program is written as those of docs/examples/gallery are, with its mended twin behind MENDED.
"""

from collections.abc import Iterator
from dataclasses import dataclass

RMA = "-fsanitize=rma"
NAMED = " /* named */"


def heading(about: str, kind: str, pes: int, flags: str) -> str:
    built = f", built with {flags}" if flags else ""
    return f"/* {about}\n * Found by: {kind}, on {pes} PEs{built}. */"


def program(about: str, kind: str, pes: int, flags: str, body: str, top: str = "") -> str:
    return f"""{heading(about, kind, pes, flags)}
#include <unistd.h>

#include "gallery.h"

int64_t* words;
int64_t buffer[BLOCK], other[BLOCK], old, sink;
{top}
int main(void) {{
{body}
}}
"""


def dmapp_main(body: str) -> str:
    return f"  words = start();\n{body}\n  dmapp_gsync_wait();\n  PMI_Barrier();\n  return dmapp_finalize();"


# ---- Accesses at the target, which is PE 1 ----


@dataclass(frozen=True)
class Access:
    code: str
    writes: bool
    # "cpu" and "atomic" are by the target itself; "word" and "amo" are transfers that are atomic with each other.
    nature: str = "bulk"

    @property
    def is_by_cpu(self) -> bool:
        return self.nature in ("cpu", "atomic")


AT_TARGET = {
    "put": Access("dmapp_put(words, heap, 1, buffer, BLOCK, DMAPP_QW);", True),
    "get": Access("dmapp_get(buffer, words, heap, 1, BLOCK, DMAPP_QW);", False),
    "iput": Access("dmapp_iput(words, heap, 1, buffer, 2, 1, 8, DMAPP_QW);", True),
    "word_put": Access("dmapp_put(&words[2], heap, 1, buffer, 1, DMAPP_QW);", True, "word"),
    "word_get": Access("dmapp_get(buffer, &words[2], heap, 1, 1, DMAPP_QW);", False, "word"),
    "amo": Access("dmapp_afadd_qw(&old, &words[2], heap, 1, 1);", True, "amo"),
    "load": Access("sink = words[2];", False, "cpu"),
    "store": Access("words[2] = 5;", True, "cpu"),
    "memcpy": Access("memcpy(other, words, 24);", False, "cpu"),
    "atomic": Access("__atomic_fetch_add(&words[2], 1, __ATOMIC_SEQ_CST);", True, "atomic"),
}


def kind_at_target(first: Access, second: Access) -> str | None:
    natures = {first.nature, second.nature}
    if not (first.writes or second.writes) or natures <= {"cpu", "atomic"} or natures <= {"word", "amo"}:
        return None
    if not (first.is_by_cpu or second.is_by_cpu):
        return "overlap"
    cpu, transfer = (first, second) if first.is_by_cpu else (second, first)
    if cpu.nature == "atomic" and transfer.nature == "word" and not transfer.writes:
        return None
    return "cpu-write-during-amo" if cpu.writes and transfer.nature == "amo" else "cpu-race"


def at_target() -> Iterator[tuple[str, str]]:
    for first_name, first in AT_TARGET.items():
        for second_name, second in AT_TARGET.items():
            kind = kind_at_target(first, second)
            if kind is None:
                continue
            body = f"""  if (job.pe == {1 if first.is_by_cpu else 0}) {first.code}{NAMED}
  MENDED ? PMI_Barrier() : usleep(1000);
  if (job.pe == {1 if second.is_by_cpu else 2}) {second.code}{NAMED}"""
            flags = RMA if first.is_by_cpu or second.is_by_cpu else ""
            yield f"{first_name}_then_{second_name}", program("Nothing orders two accesses at a target.", kind, 3, flags, dmapp_main(body))


# ---- Accesses to the buffer of a transfer in flight ----

POSTS = {
    "put": "dmapp_put_nbi(words, heap, 1, buffer, BLOCK, DMAPP_QW);",
    "get": "dmapp_get_nbi(buffer, words, heap, 1, BLOCK, DMAPP_QW);",
    "amo": "dmapp_afadd_qw_nbi(&buffer[2], words, heap, 1, 1);",
}
AT_ORIGIN = {
    "load": Access("sink = buffer[2];", False, "cpu"),
    "store": Access("buffer[2] = 0;", True, "cpu"),
    "memset": Access("memset(buffer, 0, 24);", True, "cpu"),
    "atomic": Access("__atomic_exchange_n(&buffer[2], 1, __ATOMIC_SEQ_CST);", True, "cpu"),
    "put": Access("dmapp_put(words + BLOCK, heap, 1, buffer, BLOCK, DMAPP_QW);", False),
    "get": Access("dmapp_get(buffer, words + BLOCK, heap, 1, BLOCK, DMAPP_QW);", True),
}


def at_origin() -> Iterator[tuple[str, str]]:
    for post_name, post in POSTS.items():
        for name, access in AT_ORIGIN.items():
            if post_name == "put" and not access.writes:
                continue
            if access.is_by_cpu:
                kind = "source-changed" if post_name == "put" else "destination-written" if access.writes else "destination-read"
            else:
                kind = "destination-shared" if access.writes and post_name != "put" else "overlap"
            body = f"""  if (job.pe == 0) {post}{NAMED}
  MENDED ? dmapp_gsync_wait() : usleep(1000);
  if (job.pe == 0) {access.code}{NAMED}"""
            yield f"buffer_of_{post_name}_{name}", program("A buffer is used while its transfer is in flight.", kind, 2, RMA if access.is_by_cpu else "", dmapp_main(body))


# ---- Synchronisation between PE 0, which goes first, and the PE that is SECOND ----


@dataclass(frozen=True)
class Synchronisation:
    signal: str
    wait: str
    # What PE 0 and the second PE also do, before and after their accesses; what any other PE does; and set-up.
    enter: str = ""
    leave: str = ""
    bystander: str = ""
    prepare: str = ""
    top: str = ""


def collective(call: str, prepare: str = "", top: str = "") -> Synchronisation:
    return Synchronisation(call, call, bystander=call, prepare=prepare, top=top)


FLAG = "&words[4 * BLOCK]"
PSET = """dmapp_c_pset_desc_t all = {.type = DMAPP_C_PSET_DELIMITER_STRIDED, .u.stride_type = {3, 0, 1}};
  dmapp_c_pset_create(&all, 1, 0, NULL, &pset), PMI_Barrier(), dmapp_c_pset_export(pset);"""
LOCK = f"dmapp_lock_acquire((dmapp_lock_desc_t*){FLAG}, heap, 0, 0, &held);"
BETWEEN_PES = {
    "pmi_barrier": collective("PMI_Barrier();"),
    "pmi_allgather": collective("PMI_Allgather(&old, other, sizeof old);"),
    "pset_barrier": collective("dmapp_c_barrier_join(pset), dmapp_c_pset_wait(pset);", PSET, "dmapp_c_pset_handle_t pset;"),
    "reduction": collective("dmapp_c_greduce_start(pset, &old, other, 1, DMAPP_C_INT64, DMAPP_C_SUM), dmapp_c_pset_wait(pset);", PSET, "dmapp_c_pset_handle_t pset;"),
    "lock": Synchronisation("dmapp_lock_release(held, 0);", LOCK, LOCK, "dmapp_lock_release(held, 0);", top="dmapp_lock_handle_t held;"),
    "amo": Synchronisation(f"dmapp_aadd_qw_nbi({FLAG}, heap, 0, 1);", f"while (old == 0) dmapp_afadd_qw(&old, {FLAG}, heap, 0, 0);"),
    "flag": Synchronisation(f"old = 1, dmapp_put({FLAG}, heap, SECOND, &old, 1, DMAPP_QW);", f"while (*(volatile int64_t*){FLAG} == 0) continue;"),
    "put_flag": Synchronisation(f"dmapp_put_flag(words + BLOCK, heap, SECOND, other, 4, DMAPP_QW, {FLAG}, 1);", f"spin_until({FLAG}, 1);"),
    "own_flag": Synchronisation(f"*(volatile int64_t*){FLAG} = 1;", f"while (old == 0) dmapp_get(&old, {FLAG}, heap, 0, 1, DMAPP_QW);"),
    "queue": Synchronisation(
        "dmapp_queue_put(queue, &old, 1, DMAPP_QW, SECOND, 0);",
        "while (old == 0) dmapp_progress();",
        prepare="dmapp_queue_attach(take, NULL, 0, &queue), PMI_Barrier();",
        top="dmapp_queue_handle_t queue;\nint take(void* context, void* data, uint32_t bytes, dmapp_pe_t from) { return old = 1; }",
    ),
}
WORLD = "MPI_COMM_WORLD"
SEND = f"MPI_Send(&old, 8, MPI_BYTE, SECOND, 7, {WORLD});"
BY_MPI = {
    "barrier": collective(f"MPI_Barrier({WORLD});"),
    "bcast": collective(f"MPI_Bcast(&old, 8, MPI_BYTE, 0, {WORLD});"),
    "reduce": collective(f"MPI_Reduce(&old, other, 1, MPI_LONG, MPI_SUM, SECOND, {WORLD});"),
    "iallreduce": collective(f"MPI_Iallreduce(&old, other, 1, MPI_LONG, MPI_SUM, {WORLD}, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);"),
    "recv": Synchronisation(SEND, f"MPI_Recv(&old, 8, MPI_BYTE, 0, 7, {WORLD}, MPI_STATUS_IGNORE);"),
    "any_source": Synchronisation(SEND, f"MPI_Irecv(&old, 8, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, {WORLD}, &request), MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);"),
}


def between_pes() -> Iterator[tuple[str, str]]:
    seconds = {"put": (2, "overlap", ""), "load": (1, "cpu-race", RMA)}
    for name, sync in [*BETWEEN_PES.items(), *((f"mpi_{name}", sync) for name, sync in BY_MPI.items())]:
        is_mpi = name.startswith("mpi_")
        for access, (second, kind, flags) in seconds.items():
            body = f"""  {sync.prepare}
  if (job.pe == 0) {{
    if (MENDED) {{ {sync.enter} }}
    {AT_TARGET["put"].code}{NAMED}
    if (MENDED) {{ {sync.signal} }}
  }} else if (job.pe == SECOND) {{
    if (MENDED) {{ {sync.wait} }} else usleep(1000);
    {AT_TARGET[access].code.replace("buffer", "other")}{NAMED}
    if (MENDED) {{ {sync.leave} }}
  }} else if (MENDED) {{
    {sync.bystander}
  }}"""
            top = f"enum {{ SECOND = {second} }};\n{sync.top}" + ("#include <mpi.h>\nMPI_Request request;" if is_mpi else "")
            main = dmapp_main(body)
            if is_mpi:
                main = "  MPI_Init(NULL, NULL);\n" + main.replace("return dmapp_finalize();", "return dmapp_finalize() | MPI_Finalize();")
            yield f"no_{name}_{access}", program("The synchronisation after a put is missing.", kind, 3, flags, main, top)


# ---- The same in uGNI, where PE 0 puts to PE 1, and PE 1 then loads ----

MAILBOXES = """gni_smsg_attr_t ends[2];
  for (int end = 0; end < 2; ++end) {
    const side_t side = end == 0 ? own : peer;
    ends[end] = (gni_smsg_attr_t){GNI_SMSG_TYPE_MBOX, side.memory, 4096, side.handle, 4096, 1, 8};
  }
  CHECK(GNI_SmsgInit(endpoint, &ends[0], &ends[1]));"""
DATAGRAM = "CHECK(GNI_EpPostData(endpoint, &old, 8, other, 8)), CHECK(GNI_EpPostDataWait(endpoint, -1, &state, &address, &address));"
SEND_TWO = "for (int sent = 0; sent < 2;) sent += GNI_SmsgSend(endpoint, &old, 8, NULL, 0, 0) == GNI_RC_SUCCESS;"
TAKE_ONE = "while (GNI_SmsgGetNext(endpoint, &message) != GNI_RC_SUCCESS) continue;"
IN_UGNI = {
    "remote_event": Synchronisation("", "CHECK(GNI_CqWaitEvent(arrivals, -1, &entry));"),
    "message": Synchronisation("CHECK(GNI_SmsgSend(endpoint, &old, 8, NULL, 0, 0));", TAKE_ONE, prepare=MAILBOXES),
    "credit": Synchronisation(TAKE_ONE + " CHECK(GNI_SmsgRelease(endpoint));", SEND_TWO, prepare=MAILBOXES),
    "datagram": Synchronisation(DATAGRAM, DATAGRAM),
    "pmi_key": Synchronisation('PMI_KVS_Put(space, "put", "done");', 'while (PMI_KVS_Get(space, "put", text, 64) != PMI_SUCCESS) usleep(100);', prepare="PMI_KVS_Get_my_name(space, 256);"),
}


def in_ugni() -> Iterator[tuple[str, str]]:
    top = '#include "../pair.h"\ngni_cq_entry_t entry;\ngni_post_state_t state;\nuint32_t address;\nvoid* message;\nchar space[256], text[64];'
    for name, sync in IN_UGNI.items():
        body = f"""  connect_pair();
  {sync.prepare}
  gni_post_descriptor_t put = describe(GNI_POST_FMA_PUT, 0);
  if (own.rank == 0) {{
    CHECK(GNI_PostFma(endpoint, &put));{NAMED}
    outcome();
    if (MENDED) {{ {sync.signal} }}
  }} else {{
    if (MENDED) {{ {sync.wait} }}
    sink = own.memory[0];{NAMED}
  }}
  return finish();"""
        yield f"no_{name}", program("The synchronisation after a put is missing.", "cpu-race", 2, RMA, body, top)


# ---- Threads: one fills a buffer, and another puts it ----

WORK = f"""void produce(void) {{
  for (int word = 0; word < BLOCK; ++word) buffer[word] = word;{NAMED}
}}
void consume(void) {{
  dmapp_put(words, heap, 1, buffer, BLOCK, DMAPP_QW);{NAMED}
}}
"""
MUTEX = ("pthread_mutex_lock(&mutex);", "pthread_mutex_unlock(&mutex);")
BETWEEN_THREADS = {
    "join": Synchronisation("", "pthread_join(thread, NULL), thread = 0;"),
    "mutex": Synchronisation(MUTEX[1], MUTEX[0], *MUTEX),
    "rwlock": Synchronisation("pthread_rwlock_unlock(&rwlock);", "pthread_rwlock_rdlock(&rwlock);", "pthread_rwlock_wrlock(&rwlock);", "pthread_rwlock_unlock(&rwlock);"),
    "condition": Synchronisation(f"{MUTEX[0]} old = 1, pthread_cond_signal(&condition); {MUTEX[1]}", f"{MUTEX[0]} while (old == 0) pthread_cond_wait(&condition, &mutex); {MUTEX[1]}"),
    "barrier": Synchronisation("pthread_barrier_wait(&barrier);", "pthread_barrier_wait(&barrier);"),
    "semaphore": Synchronisation("sem_post(&semaphore);", "sem_wait(&semaphore);"),
    "atomic": Synchronisation("__atomic_store_n(&old, 1, __ATOMIC_RELEASE);", "spin_until(&old, 1);"),
}
# Each is the body of a region of two threads, without and with the synchronisation.
BY_THREAD = "if (omp_get_thread_num() == 0) produce(); else consume();"
TASKS = "#pragma omp single\n{{\n#pragma omp task {}\nproduce();\n{}\n#pragma omp task {}\nconsume();\n}}"
SECTIONS = "#pragma omp sections\n{{\nproduce();\n{}\nconsume();\n}}"
LOOP = "#pragma omp for schedule(static, 1) {}\nfor (int round = 0; round < 2; ++round)"
IN_OPENMP = {
    "region": (BY_THREAD, "if (omp_get_thread_num() == 1) produce();\n}\n{\nconsume();"),
    "barrier": (BY_THREAD, "if (omp_get_thread_num() == 0) produce();\n#pragma omp barrier\nif (omp_get_thread_num() == 1) consume();"),
    "loop": tuple(f"{LOOP.format(clause)} if (round == 0) produce();\nif (omp_get_thread_num() == 1) consume();" for clause in ("nowait", "")),
    "sections": tuple(f"int is_mine = 0;\n#pragma omp sections {clause}\n{{\nproduce(), is_mine = 1;\n}}\nif (!is_mine) consume();" for clause in ("nowait", "")),
    "order_of_sections": (SECTIONS.format("#pragma omp section"), SECTIONS.format("}\n#pragma omp sections\n{")),
    "order_of_chunks": tuple(f"#pragma omp for schedule(dynamic, {size})\nfor (int round = 0; round < 2; ++round) round == 0 ? produce() : consume();" for size in (1, 2)),
    "single": tuple(f"int is_mine = 0;\n#pragma omp single {clause}\nproduce(), is_mine = 1;\nif (!is_mine) consume();" for clause in ("nowait", "")),
    "ordered": (f"{LOOP.format('')} round == 0 ? produce() : consume();", f"{LOOP.format('ordered')} {{\n#pragma omp ordered\nround == 0 ? produce() : consume();\n}}"),
    "critical": (BY_THREAD, f"#pragma omp critical\n{{ {BY_THREAD} }}"),
    "lock": (BY_THREAD, f"omp_set_lock(&lock); {BY_THREAD} omp_unset_lock(&lock);"),
    "taskwait": (TASKS.format("", "", ""), TASKS.format("", "#pragma omp taskwait", "")),
    "depend": (TASKS.format("", "", ""), TASKS.format("depend(out: buffer)", "", "depend(in: buffer)")),
}


def between_threads() -> Iterator[tuple[str, str]]:
    about = "One thread puts what another may still be writing."
    for name, sync in BETWEEN_THREADS.items():
        top = f"""#include <pthread.h>
#include <semaphore.h>
pthread_t thread;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
pthread_barrier_t barrier;
sem_t semaphore;
{WORK}void* run(void* unused) {{
  if (MENDED) {{ {sync.enter} }}
  produce();
  if (MENDED) {{ {sync.signal} }}
  return unused;
}}"""
        body = f"""  pthread_barrier_init(&barrier, NULL, 2), sem_init(&semaphore, 0, 0);
  if (job.pe == 0) {{
    pthread_create(&thread, NULL, run, NULL);
    if (MENDED) {{ {sync.wait} }} else usleep(1000);
    consume();
    if (MENDED) {{ {sync.leave} }}
    if (thread != 0) pthread_join(thread, NULL);
  }}"""
        yield f"no_pthread_{name}", program(about, "source-changed", 2, RMA, dmapp_main(body), top)
    for name, (racing, mended) in IN_OPENMP.items():
        body = f"  omp_init_lock(&lock);\n  if (job.pe == 0) {{\n#pragma omp parallel num_threads(2)\n{{\n#if MENDED\n{mended}\n#else\n{racing}\n#endif\n}}\n  }}"
        yield f"no_omp_{name}", program(about, "source-changed", 2, f"{RMA} -fopenmp", dmapp_main(body), f"#include <omp.h>\nomp_lock_t lock;\n{WORK}")


# ---- Ways to reach the memory and the call ----

STORE = f"__attribute__((noinline)) void store(int64_t* to) {{\n  *to = 1;{NAMED}\n}}\n"
INDIRECT = {
    "alias": ("struct { char* bytes; } view = {(char*)words};\n  store((int64_t*)(view.bytes + 16));", STORE),
    "function_pointer": ("void (*volatile call)(int64_t*) = store;\n  call(&words[2]);", STORE),
    "deep_call": ("descend(40);", STORE + "void descend(int depth) { depth == 0 ? store(&words[2]) : descend(depth - 1); }"),
    "struct_copy": (f"((struct part*)words)[0] = ((struct part*)other)[job.pe];{NAMED}", "struct part { int64_t words[5]; };"),
}


def indirect() -> Iterator[tuple[str, str]]:
    for name, (code, top) in INDIRECT.items():
        body = f"""  if (job.pe == 0) {AT_TARGET["get"].code}{NAMED}
  if (MENDED) PMI_Barrier();
  if (job.pe == 1) {{
  {code}
  }}"""
        yield f"store_by_{name}", program("The target stores to what a peer gets.", "cpu-race", 2, RMA, dmapp_main(body), top)


def programs() -> dict[str, str]:
    return {name: text for table in (at_target, at_origin, between_pes, in_ugni, between_threads, indirect) for name, text in table()}
