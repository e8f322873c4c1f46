"""What the benchmark suites share."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent


def install(*packages):
    subprocess.run([TOOLS / "scripts/install-packages", *packages], check=True)


def print_table(heading, rows):
    print("| " + " | ".join(heading) + " |\n|---|" + "--:|" * (len(heading) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def results_of(command, settings=None):
    """Runs a program. Gives what it prints as "result NAME VALUE", and as "run" its whole time in nanoseconds."""
    begin = time.perf_counter_ns()
    run = subprocess.run(command, env={**os.environ, **(settings or {})}, capture_output=True, text=True, check=False)
    elapsed = time.perf_counter_ns() - begin
    results = {words[1]: float(words[2]) for words in map(str.split, run.stdout.splitlines()) if words[:1] == ["result"]}
    # Debian's OpenSHMEM can crash as it finalizes.
    if run.returncode != 0 and not (results and command[0] == "oshrun"):
        sys.exit(f"benchmark: {' '.join(command)} failed:\n{run.stderr}")
    return {**results, "run": elapsed}


def format_time(nanoseconds):
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.0f} ns"


class Workshop(tempfile.TemporaryDirectory):
    """A fresh build of gnisim, and a folder for the programs."""

    def __enter__(self):
        build = subprocess.run([TOOLS / "build"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        self.gnisim = f"{build}/sdk/bin/gnisim"
        return self

    def compile(self, source, compiler=None):
        """With a compiler of its own, the program is the peer's."""
        program = f"{self.name}/{Path(source).stem}{'-peer' if compiler else ''}"
        command = [compiler, "-DPEER"] if compiler else [self.gnisim, "cc"]
        subprocess.run([*command, "-O2", "-g", TOOLS / "bench" / source, "-o", program], check=True)
        return program

    def rows_of(self, *arguments):
        """Runs a job, and gives the words of each line that it prints."""
        job = subprocess.run([self.gnisim, "run", *arguments], capture_output=True, text=True, check=False)
        if job.returncode != 0:
            sys.exit(f"benchmark: the job failed:\n{job.stderr}")
        sys.stderr.writelines(line for line in job.stderr.splitlines(True) if "warning" in line)
        return [line.split() for line in job.stdout.splitlines()]
