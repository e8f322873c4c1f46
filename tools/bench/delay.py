"""how late a delay rule lets a put return"""

from .common import print_table

LATE_MAX_US = 100


def run(workshop, _):
    rows = [[float(word) for word in row] for row in workshop.rows_of("-n", "2", workshop.compile("delay.c"))]
    print_table(
        ["Delay, ms", "Puts", "Least late, µs", "Median, µs", "Latest, µs"],
        ([f"{delay / 1000:g}", *(f"{value:.0f}" for value in rest)] for delay, *rest in rows),
    )
    return all(earliest >= 0 and middle <= LATE_MAX_US for _, _, earliest, middle, _ in rows)
