"""a job on two hosts beside bare TCP; it needs root"""

from argparse import Namespace

from .common import TOOLS, Workshop, format_time, install, median_pair, print_table, results_of

MIB = 1 << 20
PUTS = {"put": "`_nbi` puts of 1 MiB", "private": "The same from private memory", "blocking": "Blocking puts of 1 MiB"}


def run(workshop: Workshop, arguments: Namespace) -> bool:
    install("libopenmpi-dev", "openmpi-bin", "iproute2", "procps")
    hosts, peer = str(TOOLS / "hosts"), workshop.compile("link.c", "gcc")
    ours = [hosts, "mpirun.openmpi", "--host", "red,green", workshop.compile("link.c")]
    bare = [hosts, "sh", "-c", f"on green {peer} 10.77.0.2 & on red {peer} 10.77.0.2 call; wait"]
    runs = [(results_of(ours), results_of(bare)) for _ in range(max(1, arguments.pairs))]

    trips = median_pair((own["get-8"], other["get-8"]) for own, other in runs)
    slowness = trips[0] / trips[1]
    rows, are_met = [["8-byte get", *map(format_time, trips), f"{slowness:.2f}", "at most 2"]], slowness <= 2
    for name, work in PUTS.items():
        rates = median_pair((MIB / own[f"{name}-{MIB}"], MIB / other[f"put-{MIB}"]) for own, other in runs)
        share = rates[0] / rates[1]
        rows.append([work, *(f"{rate:.2f} GB/s" for rate in rates), f"{share:.2f}", "at least 0.7"])
        are_met &= share >= 0.7
    print_table(["Work", "gnisim", "Bare TCP", "Ratio", "Target"], rows)
    return are_met
