"""what a program measures under --timing, beside the published figures"""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping

from .common import Workshop, draw, print_table

# By a curve's name, then by its x.
Curves = dict[str, dict[int, float]]
# A name, the published figure and the measured one.
Row = tuple[str, float, float]

TOLERANCE = 0.10
KIB = 1024
# Of UCX on Aries, in MB/s. Only those from 4 KiB were used for fitting.
STREAM = {8: 14.1, 64: 107, 512: 827, KIB: 1553, 2 * KIB: 2302, 4 * KIB: 4439, 8 * KIB: 6129, 16 * KIB: 7506, 64 * KIB: 9229, 128 * KIB: 9517, 1024 * KIB: 8401}
MPI_LATENCY = {8: 1.33, 64: 1.50, KIB: 1.73, 2 * KIB: 2.04, 4 * KIB: 2.62}
BARRIER = {2: 3.4, 16: 9.8, 64: 20.2}
SIZES = (8, 64, 512, KIB, 2 * KIB, 4 * KIB)
FITTED, COMPARED = "with points pt 7 ps 0.9", "with points pt 6 ps 0.9"
PUT, GET, OTHER = "lc rgb '#1f6fb2'", "lc rgb '#c2570c'", "lc rgb '#555555'"


def measure(workshop: Workshop, program: str, chip: str, cpu_scale: str) -> Curves:
    def job(mode: str, *options: str) -> Curves:
        curves: Curves = {}
        for name, x, value in workshop.rows_of("--cpu-scale", cpu_scale, "--chip", chip, *options, program, mode):
            curves.setdefault(name, {})[int(x)] = float(value)
        return curves

    curves = job("pair", "-n", "2")
    # PE 1 shares a router with PE 0. The last PE is three hops along the torus, or one across the chassis.
    pes, hops = (5, 1) if chip == "aries" else (7, 3)
    gets = job("hops", "-n", str(pes))["get-from"]
    curves["hop"] = {hops: (gets[pes - 1] - gets[1]) / (2 * hops) * 1000}
    curves["senders"] = job("funnel", "-n", "9")["sender"]
    curves["barrier"] = {nodes: job("barrier", "-n", str(nodes))["barrier"][nodes] for nodes in BARRIER if chip == "aries"}
    return curves


def fitted(aries: Curves, gemini: Curves) -> Iterator[Row]:
    yield "Aries, 8-byte get, µs (unverified)", 1.6, aries["get"][8]
    yield "Gemini, 8-byte get, µs (1 to 1.5, the upper end unverified)", 1.25, gemini["get"][8]
    yield "Aries, one-way put, µs", 0.8, aries["put"][8]
    yield "Gemini, one-way put, µs", 0.7, gemini["put"][8]
    yield "Aries, a hop, ns", 100, aries["hop"][1]
    yield "Gemini, a hop, ns", 105, gemini["hop"][3]
    for size, rate in STREAM.items():
        if size >= 4 * KIB:
            yield f"Aries, stream of {size // KIB} KiB puts, MB/s", rate, aries["put-stream"][size]
    yield "Gemini, peak, MB/s", 6911, gemini["put-stream"][1024 * KIB]
    for name, curves, rate in (("Aries", aries, 9229), ("Gemini", gemini, 6911)):
        yield f"{name}, eight senders to one node together, MB/s (beside one sender's)", rate, sum(curves["senders"].values())


def not_fitted(aries: Curves, gemini: Curves) -> Iterator[Row]:
    for size in (8, 4 * KIB):
        yield f"Aries, one-way put of {size} B beside Open MPI's message, µs", MPI_LATENCY[size], aries["put"][size]
    for size in (8, 2 * KIB):
        yield f"Aries, stream of {size} B puts beside UCX's, MB/s", STREAM[size], aries["put-stream"][size]
    yield "Aries, stream of 1 MiB gets beside Chapel's, MB/s (8,000 to 8,700)", 8350, aries["get-stream"][1024 * KIB]
    yield "Aries, fetch-add beside SHMEM's, µs", 2.67, aries["fetch-add"][8]
    for nodes, time in BARRIER.items():
        yield f"Aries, barrier of {nodes} nodes beside Chapel's, µs", time, aries["barrier"][nodes]
    yield "Gemini, 8-byte get beside foMPI's, µs (unverified)", 1.9, gemini["get"][8]
    yield "Gemini, fetch-add beside foMPI's, µs (unverified)", 2.4, gemini["fetch-add"][8]


def plot(path: str, aries: Curves, gemini: Curves) -> None:
    def stream(keep: Callable[[int], bool]) -> dict[int, float]:
        return {size: rate for size, rate in STREAM.items() if keep(size)}

    panels: list[tuple[str, str, str, list[tuple[str, Mapping[int, float] | list[tuple[int, float]], str]]]] = [
        ("Aries, latency", "µs", "[0:3.5]", [
            ("model, put", aries["put"], f"with lines {PUT}"), ("model, get", aries["get"], f"with lines {GET}"),
            ("put", {8: 0.8}, f"{FITTED} {PUT}"), ("get (unverified)", {8: 1.6}, f"{FITTED} {GET}"),
            ("Open MPI, one way", MPI_LATENCY, f"{COMPARED} {OTHER}")]),
        ("Aries, stream of puts", "MB/s", "[0:12000]", [
            ("model", aries["put-stream"], f"with lines {PUT}"), ("UCX", stream(lambda size: size >= 4 * KIB), f"{FITTED} {PUT}"),
            ("UCX, small", stream(lambda size: size < 4 * KIB), f"{COMPARED} {OTHER}")]),
        ("Gemini, latency", "µs", "[0:4.5]", [
            ("model, put", gemini["put"], f"with lines {PUT}"), ("model, get", gemini["get"], f"with lines {GET}"),
            ("put", {8: 0.7}, f"{FITTED} {PUT}"), ("get, 1 and 1.5 (unverified)", [(8, 1), (8, 1.5)], f"{FITTED} {GET}"),
            ("foMPI put (unverified)", {size: 1 + 0.00016 * size for size in SIZES}, f"{COMPARED} {PUT}"),
            ("foMPI get (unverified)", {size: 1.9 + 0.00017 * size for size in SIZES}, f"{COMPARED} {GET}")]),
        ("Gemini, stream of puts", "MB/s", "[0:12000]", [
            ("model", gemini["put-stream"], f"with lines {PUT}"), ("DMAPP's peak", {1024 * KIB: 6911}, f"{FITTED} {PUT}"),
            ("foMPI (unverified)", {8: 8000 / 416, 1024 * KIB: 6250}, f"{COMPARED} {OTHER}")]),
    ]
    script = [
        "set terminal svg size 900,680 font 'sans,12' background 'white'",
        "set multiplot layout 2,2 title 'Lines: measured under --timing. Filled points: published and fitted. Open points: published, not fitted.'",
        "set logscale x 2; set key top left reverse Left samplen 2; set grid lc rgb '#dddddd'; set xlabel 'Bytes'",
        "set xtics ('8' 8, '64' 64, '512' 512, '4Ki' 4096, '32Ki' 32768, '256Ki' 262144, '1Mi' 1048576)",
    ]
    for title, unit, extent, curves in panels:
        script.append(f"set title '{title}'; set ylabel '{unit}'; set yrange {extent}; set xrange [6:{5500 if unit == 'µs' else 1400000}]")
        script.append("plot " + ", ".join(f"'-' {style} lw 1.5 title \"{name}\"" for name, _, style in curves))
        for _, points, _ in curves:
            script += [f"{x} {y}" for x, y in (points.items() if isinstance(points, Mapping) else points)] + ["e"]
    draw(path, [*script, "unset multiplot"])


def print_rows(heading: str, rows: Iterable[Row]) -> None:
    print_table(
        [heading, "Published", "Measured", "Difference"],
        ([name, f"{published:g}", f"{measured:.{2 if published < 100 else 0}f}", f"{round(100 * (measured / published - 1)):+}%"] for name, published, measured in rows),
    )


def run(workshop: Workshop, arguments: Namespace) -> bool:
    program = workshop.compile("calibration.c")
    aries, gemini = (measure(workshop, program, chip, arguments.cpu_scale) for chip in ("aries", "gemini"))
    print_rows("Fitted figure", fitted(aries, gemini))
    for name, curves in (("Aries", aries), ("Gemini", gemini)):
        print(f"\nOn {name} each of the eight senders gets {min(curves['senders'].values()):.0f} to {max(curves['senders'].values()):.0f} MB/s.", end="")
    print("\n")
    print_rows("Not fitted", not_fitted(aries, gemini))
    if arguments.plot:
        plot(arguments.plot, aries, gemini)
    return all(abs(measured / published - 1) <= TOLERANCE for _, published, measured in fitted(aries, gemini))
