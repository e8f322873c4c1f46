"""--deterministic beside real time, and how long --timing takes"""

import argparse
from statistics import median

from .common import Workshop, format_time, median_pair, print_table, results_of

PAIRS = 3


def judge_timing(workshop: Workshop) -> bool:
    rows, is_met = [], True
    for work, pes, command, runs, target in (
        ("8,000 blocking 8-byte operations on 4 PEs", 4, [workshop.compile("contention.c", define="ROUNDS=1000")], 15, 0.16e9),
        ("The stencil, 100 steps on 1,024 PEs", 1024, [workshop.compile("../../docs/examples/stencil.c"), "100"], 1, 60e9),
    ):
        time = median(results_of([workshop.gnisim, "run", "-n", str(pes), "--timing", *command])["run"] for _ in range(runs))
        is_met &= time <= target
        rows.append([work, format_time(time), format_time(target) + ("" if time <= target else ", missed")])
    print_table(["Under `--timing`", "Real time", "Target"], rows)
    return is_met


def run(workshop: Workshop, _: argparse.Namespace) -> bool:
    def time_of(program: str, pes: int, *options: str) -> float:
        return results_of([workshop.gnisim, "run", "-n", str(pes), *options, program])["run"]

    rows, is_met = [], True
    for work, source, define, pes, steps, target in (
        ("A blocking 8-byte put or fetch-add, on 4 PEs", "contention.c", None, 4, 4 * 2 * 1_000_000, 100),
        ("A hand-over among 32 PEs that spin on plain memory", "hand_over.c", "LAPS=20", 32, 32 * 20, 0.1),
    ):
        program = workshop.compile(source, define=define)
        pairs = [(time_of(program, pes, "--deterministic", "--seed", str(seed)), time_of(program, pes)) for seed in range(PAIRS)]
        simulated, real = median_pair(pairs)
        ratio = simulated / real
        is_met &= ratio <= target
        rows.append([work, format_time(simulated / steps), format_time(real / steps), f"{ratio:.2f}", f"{target}{'' if ratio <= target else ', missed'}"])
    print_table(["Work", "Simulated", "Real time", "Ratio", "Target"], rows)
    print()
    return judge_timing(workshop) and is_met
