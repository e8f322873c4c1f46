"""gnisim beside native shared-memory libraries, in interleaved pairs of runs"""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from .common import Workshop, format_time, install, median_pair, print_table, results_of

# Each PE gets the core of its own number, under either launcher.
PINNED = ["sh", "-c", 'exec taskset -c "$(echo "$CORES" | cut -d, -f$((${GNISIM_PE:-${OMPI_COMM_WORLD_RANK:-0}} + 1)))" "$0" "$@"']
SETTINGS = {
    "CORES": ",".join(map(str, (sorted(os.sched_getaffinity(0)) * 2)[:2])),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    "UCX_TLS": "self,sm",
}
OPEN_MPI = ["--oversubscribe", "--bind-to", "none"]
SIZES = {8: "8 bytes", 4096: "4 KiB", 65536: "64 KiB", 1048576: "1 MiB"}
DAEMON_PUTS_MIN = 2e6
ARRAYS_NS_MAX = 1e8


class Row(NamedTuple):
    work: str
    result: str
    # The most that the ratio may be.
    target: float | None
    peer_result: str | None = None
    scale: float = 1


class Contest(NamedTuple):
    ours: list[str]
    peer_name: str
    peer: list[str]
    rows: list[Row]


# Whether a row has met its target, and its cells.
Judged = tuple[bool, list[str]]
MakeContest = Callable[[Workshop, list[str]], Contest]


def on_heap(workshop: Workshop, launch: list[str]) -> Contest:
    rows = [Row(f"Blocking {call}, 8 bytes", f"{call}-8", 1) for call in ("put", "get", "fetch-add")]
    rows += [Row("Stream of 8-byte `_nbi` puts", "stream-8", 1.15)]
    rows += [Row(f"Blocking {call}, {SIZES[size]}", f"{call}-{size}", 1.15) for size in list(SIZES)[1:] for call in ("put", "get")]
    rows += [Row("Strided put of 1,024 quadwords", "strided-8192", 0.5)]
    peer = ["oshrun", "-n", "2", *OPEN_MPI, *PINNED, workshop.compile("heap.c", "oshcc")]
    return Contest([*launch, "2", *PINNED, workshop.compile("heap.c")], "OpenSHMEM", peer, rows)


def on_static_data(workshop: Workshop, launch: list[str]) -> Contest:
    rows = [Row(f"Static data: {call}, 8 bytes", f"{call}-8", 1.2) for call in ("put", "get", "fetch-add")]
    ours, peer = ([*launch, "2", *PINNED, workshop.compile("heap.c", define=define)] for define in ("STATIC_DATA", None))
    return Contest(ours, "the heap", peer, rows)


def with_shmem(is_static: bool) -> MakeContest:
    def contest(workshop: Workshop, launch: list[str]) -> Contest:
        place, target, flags = ("static data", None, ["-DSTATIC_DATA"]) if is_static else ("heap", 1, [])
        rows = [Row(f"SHMEM, {place}: {work}, 8 bytes", f"{call}-8", target) for call, work in (("put", "put and quiet"), ("get", "get"), ("fetch-add", "fetch-add"))]
        rows += [] if is_static else [Row("SHMEM: barrier of 2", "barrier-0", 1)]
        peer = ["oshrun", "-n", "2", *OPEN_MPI, *PINNED, workshop.compile("heap.c", "oshcc", flags=flags)]
        return Contest([*launch, "2", *PINNED, workshop.compile("heap.c", define="SHMEM", flags=flags)], "OpenSHMEM", peer, rows)

    return contest


def on_private_memory(workshop: Workshop, launch: list[str]) -> Contest:
    rows = [Row(f"Private memory: {call}, {name}", f"{call}-{size}", 1.15) for size, name in SIZES.items() for call in ("put", "get")]
    return Contest([*launch, "2", *PINNED, workshop.compile("private.c")], "the system call", [*PINNED, workshop.compile("private.c", "gcc")], rows)


def with_messages(workshop: Workshop, launch: list[str]) -> Contest:
    kinds = (("polled", "mapped mailbox", 1), ("events", "mapped mailbox with a queue", 1), ("private", "private mailbox with a queue", None))
    rows = [Row(f"8-byte message, one way: {text}", f"{name}-8", target, "mpi-8", 0.5) for name, text, target in kinds]
    peer = ["mpirun.openmpi", "-n", "2", *OPEN_MPI, *PINNED, workshop.compile("ping_pong.c", "mpicc.openmpi")]
    return Contest([*launch, "2", *PINNED, workshop.compile("ping_pong.c")], "Open MPI", peer, rows)


def with_gaspi(workshop: Workshop, launch: list[str]) -> Contest:
    rows = [Row("8-byte `gaspi_write_notify`, one way", "notified-8", 1.5, "mpi-8", 0.5)]
    return with_messages(workshop, launch)._replace(ours=[*launch, "2", *PINNED, workshop.compile("ping_pong.c", define="GASPI")], rows=rows)


def with_many_pes(workshop: Workshop, launch: list[str]) -> Contest:
    peer = ["mpirun.openmpi", "-n", "64", *OPEN_MPI, workshop.compile("barriers.c", "mpicc.openmpi")]
    return Contest([*launch, "64", workshop.compile("barriers.c")], "Open MPI", peer, [Row("64 PEs: start, 200 barriers, end", "run", 0.1)])


def under_check(steps: int, options: str, target: float | None, *flags: str) -> MakeContest:
    def contest(workshop: Workshop, launch: list[str]) -> Contest:
        plain, checked = (workshop.compile("../../docs/examples/stencil.c", flags=each) for each in ((), flags))
        work = f"`{' '.join([options, *flags])}`: the stencil, {steps:,} steps on 4 PEs"
        return Contest([*launch, "4", *options.split(), checked, str(steps)], "unchecked", [*launch, "4", plain, str(steps)], [Row(work, "run", target)])

    return contest


CONTESTS: dict[str, MakeContest] = {
    "heap": on_heap,
    "static": on_static_data,
    "shmem": with_shmem(False),
    "shmem-static": with_shmem(True),
    "private": on_private_memory,
    "messages": with_messages,
    "gaspi": with_gaspi,
    "start": with_many_pes,
    "check": under_check(50, "--check", 3),
    "long-check": under_check(2000, "--check", 3),
    "real-check": under_check(2000, "--check --real-time", 3),
    "rma": under_check(50, "--check", 10, "-fsanitize=rma"),
    "long-rma": under_check(2000, "--check", 10, "-fsanitize=rma"),
}


def judge(contest: Contest, pairs: int) -> Iterator[Judged]:
    runs = [(results_of(contest.ours, SETTINGS), results_of(contest.peer, SETTINGS)) for _ in range(pairs)]
    for row in contest.rows:
        times = [(ours[row.result] * row.scale, peer[row.peer_result or row.result] * row.scale) for ours, peer in runs]
        ours, peer = median_pair(times)
        ratio = ours / peer
        yield row.target is None or ratio <= row.target, [row.work, format_time(ours), contest.peer_name, format_time(peer), f"{ratio:.2f}", f"{row.target or 'none'}"]


def judge_arrays(workshop: Workshop, launch: list[str], pairs: int) -> Judged:
    commands = [[*launch, "2", workshop.compile("start.c", define=define)] for define in (f"ARRAY_BYTES={1 << 30}", None)]
    runs = [[results_of(command)["run"] for command in commands] for _ in range(pairs)]
    large, small = median_pair((large, small) for large, small in runs)
    more = large - small
    return more < ARRAYS_NS_MAX, ["Start and end with 1 GiB of static arrays", format_time(large), "none of those", format_time(small), f"{more / 1e6:.0f} ms more", f"{format_time(ARRAYS_NS_MAX)} more"]


def judge_daemon(workshop: Workshop, launch: list[str], runs: int) -> Judged:
    command = [*launch, "2", "--no-bypass", workshop.compile("heap.c"), "stream"]
    each = median(results_of(command)["stream-8"] for _ in range(runs))
    return 1e9 / each >= DAEMON_PUTS_MIN, ["Stream of `_nbi` puts through the daemon", format_time(each), "none", "", f"{1e3 / each:.1f} million/s", f"{DAEMON_PUTS_MIN / 1e6:g} million/s"]


def run(workshop: Workshop, arguments: Namespace) -> bool:
    # In a shell that gnisim env has prepared, oshcc and oshrun would be gnisim's own.
    os.environ["PATH"] = os.pathsep.join(folder for folder in os.get_exec_path() if not folder.endswith("gnisim/bin"))
    install("libopenmpi-dev", "openmpi-bin")
    launch, pairs = [workshop.gnisim, "run", "-n"], max(1, arguments.pairs)
    judged = [row for name, make in CONTESTS.items() if name in arguments.only for row in judge(make(workshop, launch), pairs)]
    if "arrays" in arguments.only:
        judged.append(judge_arrays(workshop, launch, pairs))
    if "daemon" in arguments.only:
        judged.append(judge_daemon(workshop, launch, pairs))
    print_table(["Work", "gnisim", "Peer", "Its time", "Ratio", "Target"], ([*cells[:-1], cells[-1] + ("" if is_met else ", missed")] for is_met, cells in judged))
    return all(is_met for is_met, _ in judged)
