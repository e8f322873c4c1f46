"""jobs of up to 4,096 PEs, and PEs that spin while they outnumber the cores"""

import os
import resource
from argparse import Namespace
from statistics import median

from .common import Workshop, format_time, print_table, results_of

SECONDS_MAX = 20
BYTES_MAX = 2e6
GROWTH_MAX = 1.5


def judge_growth(workshop: Workshop) -> bool:
    program = workshop.compile("barriers.c", define="BARRIERS=10")
    rows, growths = [], []
    ways: dict[str, list[str]] = {"Plain": [], "`--deterministic`": ["--deterministic", "--seed", "1"]}
    for name, options in ways.items():
        # Each size starts as many PEs in all.
        runs = {pes: [results_of([workshop.gnisim, "run", "-n", str(pes), *options, program]) for _ in range(4096 // pes)] for pes in (512, 4096)}
        times, memories = ([sum(ran[key] for ran in each) / len(each) / (pes if key == "run" else 1) for pes, each in runs.items()] for key in ("run", "memory"))
        growths += [times[1] / times[0], memories[1] / memories[0]]
        rows.append([name, *map(format_time, times), f"{growths[-2]:.2f}", *(f"{memory:.0f} KiB" for memory in memories), f"{growths[-1]:.2f}"])
    print_table(["For each PE", "Time among 512", "Among 4,096", "Growth", "Private memory among 512", "Among 4,096", "Growth"], rows)
    return max(growths) <= GROWTH_MAX


def run(workshop: Workshop, _: Namespace) -> bool:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    launch = [workshop.gnisim, "run", "-n"]
    program = workshop.compile("all_to_all.c")
    runs = {pes: results_of([*launch, str(pes), program]) for pes in (100, 300, 1024)}
    print_table(
        ["PEs", "Start, all-to-all, end", "For each put", "Most private memory of a PE"],
        ([f"{pes:,}", format_time(ran["run"]), format_time(ran["run"] / pes**2), f"{ran['memory'] * 1024 / 1e6:.2f} MB"] for pes, ran in runs.items()),
    )
    print()
    grows_slowly = judge_growth(workshop)
    print()
    program, cores = workshop.compile("hand_over.c"), len(os.sched_getaffinity(0))
    print_table(
        ["Spinning PEs for each core", "One hand-over"],
        ([str(crowd), format_time(median(results_of([*launch, str(crowd * cores), program])["hand-over"] for _ in range(3)))] for crowd in (1, 2, 4)),
    )
    return grows_slowly and runs[1024]["run"] <= SECONDS_MAX * 1e9 and runs[1024]["memory"] * 1024 <= BYTES_MAX
