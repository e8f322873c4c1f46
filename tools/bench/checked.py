"""the time and the memory that --check takes"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from .common import Workshop, format_time, median_pair, print_table, results_of

PAIRS = 3
RATIO_MAX = 150
GROWTH_MAX = 1.1
BYTES_MAX = 4e9


def memory_under(pid: int) -> int:
    """The proportional set size of a process and all its descendants, so that shared pages count once."""
    try:
        own = re.search(r"^Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
        children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    except OSError:
        return 0
    return (int(own[1]) * 1024 if own else 0) + sum(map(memory_under, children))


def peak_memory(command: list[str]) -> int:
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            peak = max(peak, memory_under(job.pid))
            time.sleep(0.05)
    if job.returncode != os.EX_OK:
        sys.exit(f"benchmark: {' '.join(command)} failed")
    return peak


def run(workshop: Workshop, _: argparse.Namespace) -> bool:
    def launch(pes: int, *words: str) -> list[str]:
        return [workshop.gnisim, "run", "-n", str(pes), *words]

    loop, short_loop = workshop.compile("contention.c"), workshop.compile("contention.c", define="ROUNDS=100000")
    pairs = [(results_of(launch(4, "--check", loop))["run"], results_of(launch(4, loop))["run"]) for _ in range(PAIRS)]
    checked, plain = median_pair(pairs)
    more, fewer = (peak_memory(launch(4, "--check", program)) for program in (loop, short_loop))
    stencil = workshop.compile("../../docs/examples/stencil.c", flags=["-fsanitize=rma"])
    many = peak_memory(launch(256, "--check", stencil))
    operations = 4 * 2 * 1_000_000
    rows = [
        (checked / plain <= RATIO_MAX, ["A blocking 8-byte put or fetch-add, on 4 PEs", format_time(checked / operations), f"{format_time(plain / operations)} unchecked", f"{checked / plain:.1f}", str(RATIO_MAX)]),
        (more / fewer <= GROWTH_MAX, ["Memory for 8 million of those", f"{more / 1e6:.1f} MB", f"{fewer / 1e6:.1f} MB for a tenth", f"{more / fewer:.2f}", str(GROWTH_MAX)]),
        (many <= BYTES_MAX, ["Memory for the stencil on 256 PEs, with `-fsanitize=rma`", f"{many / 1e6:.0f} MB", "", "", f"{BYTES_MAX / 1e9:g} GB"]),
    ]
    print_table(["Work", "Checked", "Beside", "Ratio", "Target"], ([*cells[:-1], cells[-1] + ("" if is_met else ", missed")] for is_met, cells in rows))
    return all(is_met for is_met, _ in rows)
