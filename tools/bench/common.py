"""What the benchmark suites share."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent


def install(*packages: str) -> None:
    subprocess.run([TOOLS / "scripts/install-packages", *packages], check=True)


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("| " + " | ".join(heading) + " |\n|---|" + "--:|" * (len(heading) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def draw(path: str, script: Iterable[str]) -> None:
    """Runs gnuplot's script, and keeps its output."""
    install("gnuplot-nox")
    with open(path, "w", encoding="utf-8") as picture:
        subprocess.run(["gnuplot"], input="\n".join(script) + "\n", stdout=picture, encoding="utf-8", check=True)


def results_of(command: Sequence[str], settings: Mapping[str, str] | None = None) -> dict[str, float]:
    """Runs a program. Gives what it prints as "result NAME VALUE", and as "run" its whole time in nanoseconds."""
    begin = time.perf_counter_ns()
    run = subprocess.run(command, env={**os.environ, **(settings or {})}, capture_output=True, text=True, check=False)
    elapsed = time.perf_counter_ns() - begin
    results = {words[1]: float(words[2]) for words in map(str.split, run.stdout.splitlines()) if words[:1] == ["result"]}
    # Debian's OpenSHMEM can crash as it finalizes.
    if run.returncode != 0 and not (results and command[0] == "oshrun"):
        sys.exit(f"benchmark: {' '.join(command)} failed:\n{run.stderr}")
    return {**results, "run": elapsed}


def median_pair(pairs: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """The pair whose ratio is the median, so that a table's ratio follows from the two figures beside it."""
    ordered = sorted(pairs, key=lambda pair: pair[0] / pair[1])
    return ordered[len(ordered) // 2]


def format_time(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.0f} ns"


class Workshop:
    """A fresh build of gnisim, and a folder for the programs."""

    def __init__(self, folder: str) -> None:
        build = subprocess.run([TOOLS / "build"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        self.gnisim = f"{build}/sdk/bin/gnisim"
        self.name = folder

    def compile(self, source: str, compiler: str | None = None, define: str | None = None, flags: Sequence[str] = ()) -> str:
        """With a compiler of its own, the program is the peer's."""
        program = f"{self.name}/{Path(source).stem}{'-peer' if compiler else ''}{'-variant' if define or flags else ''}"
        command = [compiler, "-DPEER"] if compiler else [self.gnisim, "cc"]
        subprocess.run([*command, *([f"-D{define}"] if define else []), *flags, "-O2", "-g", TOOLS / "bench" / source, "-o", program], check=True)
        return program

    def rows_of(self, *arguments: str) -> list[list[str]]:
        """Runs a job, and gives the words of each line that it prints."""
        job = subprocess.run([self.gnisim, "run", *arguments], capture_output=True, text=True, check=False)
        if job.returncode != 0:
            sys.exit(f"benchmark: the job failed:\n{job.stderr}")
        sys.stderr.writelines(line for line in job.stderr.splitlines(True) if "warning" in line)
        return [line.split() for line in job.stdout.splitlines()]
