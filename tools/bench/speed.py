"""DMAPP beside Open MPI's OpenSHMEM, in interleaved pairs of runs"""

import os
import statistics
import subprocess
import sys

from .common import install, print_table

# Each PE gets the core of its own number, under either launcher.
PINNED = ["sh", "-c", 'exec taskset -c "$(echo "$CORES" | cut -d, -f$((${GNISIM_PE:-$OMPI_COMM_WORLD_RANK} + 1)))" "$0"']
PEER_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    "UCX_TLS": "self,sm",
}


def times_of(command, settings):
    # Debian's OpenSHMEM can crash as it finalizes, so go by the output and not by the status.
    run = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True, check=False)
    rows = [line.split() for line in run.stdout.splitlines() if line.startswith(("put_", "get_", "fetch-add_"))]
    if not rows:
        sys.exit(f"benchmark: {command[0]} gave no times:\n{run.stderr}")
    return {name: float(time) for name, time in rows}


def run(workshop, arguments):
    install("libopenmpi-dev", "openmpi-bin")
    cores = {"CORES": ",".join(map(str, (sorted(os.sched_getaffinity(0)) * 2)[:2]))}
    ours = [workshop.gnisim, "run", "-n", "2", *PINNED, workshop.compile("latency.c")]
    peer = ["oshrun", "-n", "2", "--oversubscribe", "--bind-to", "none", *PINNED, workshop.compile("latency.c", "oshcc")]
    runs = [(times_of(ours, cores), times_of(peer, {**cores, **PEER_SETTINGS})) for _ in range(max(1, arguments.pairs))]
    rows = []
    for name in runs[0][0]:
        medians = [f"{statistics.median(run[side][name] for run in runs):.0f}" for side in (0, 1)]
        rows.append([*name.split("_"), *medians, f"{statistics.median(run[0][name] / run[1][name] for run in runs):.2f}"])
    print_table(["Blocking call", "Bytes", "gnisim, ns", "OpenSHMEM, ns", "Ratio"], rows)
    return True
