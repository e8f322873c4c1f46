"""jobs of up to 1,024 PEs, and PEs that spin while they outnumber the cores"""

import os
import resource
from statistics import median

from .common import format_time, print_table, results_of

SECONDS_MAX = 20
BYTES_MAX = 2e6


def run(workshop, _):
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    launch = [workshop.gnisim, "run", "-n"]
    program = workshop.compile("all_to_all.c")
    runs = {pes: results_of([*launch, str(pes), program]) for pes in (100, 300, 1024)}
    print_table(
        ["PEs", "Start, all-to-all, end", "For each put", "Most private memory of a PE"],
        ([f"{pes:,}", format_time(ran["run"]), format_time(ran["run"] / pes**2), f"{ran['memory'] * 1024 / 1e6:.2f} MB"] for pes, ran in runs.items()),
    )
    print()
    program, cores = workshop.compile("hand_over.c"), len(os.sched_getaffinity(0))
    print_table(
        ["Spinning PEs for each core", "One hand-over"],
        ([str(crowd), format_time(median(results_of([*launch, str(crowd * cores), program])["hand-over"] for _ in range(3)))] for crowd in (1, 2, 4)),
    )
    return runs[1024]["run"] <= SECONDS_MAX * 1e9 and runs[1024]["memory"] * 1024 <= BYTES_MAX
