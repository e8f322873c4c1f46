"""the manual's example under --timing, from 4 to 1,024 PEs"""

from argparse import Namespace

from .common import Workshop, draw, print_table

PES = (4, 16, 64, 256, 1024)
COLOURS = {"poll": "#c2570c", "tree": "#1f6fb2"}


def run(workshop: Workshop, arguments: Namespace) -> bool:
    program = workshop.compile("../../docs/examples/spread.c")
    # It prints "spread: 20 steps of 189 us; ...".
    times = {way: [float(workshop.rows_of("-n", str(pes), "--timing", program, way)[0][4]) for pes in PES] for way in COLOURS}
    print_table(["PEs", *(f"A step with `{way}`, µs" for way in times)], ([f"{pes:,}", *(f"{each[row]:.0f}" for each in times.values())] for row, pes in enumerate(PES)))
    if arguments.plot:
        script = [
            "set terminal svg size 640,400 font 'sans,13' background 'white'",
            "set logscale x 2; set logscale y 10; set grid lc rgb '#dddddd'; set key top center; set xtics 4,4; set xrange [3:1400]",
            "set xlabel 'PEs'; set ylabel 'µs for a step'",
            "plot " + ", ".join(f"'-' with linespoints pt 7 ps 0.7 lw 2 lc rgb '{colour}' title '{way}'" for way, colour in COLOURS.items()),
        ]
        for each in times.values():
            script += [*(f"{pes} {time}" for pes, time in zip(PES, each)), "e"]
        draw(arguments.plot, script)
    return times["tree"][-1] < times["poll"][-1]
