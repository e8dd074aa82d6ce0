"""Time whole runs of production jobs on one thread, two threads and two ranks. Run it through run.sh."""

import argparse
import json
import shutil
import sys
from pathlib import Path
from statistics import geometric_mean

import h5py
import numpy as np
from timing import WORK, print_table, report_targets, time_job, timed, zgemm_rate

VECTORS = {"rho": 64, "f0": 60, "a0": 64, "pions4": 36}  # Each makes about 1.3 Tflop: half a minute with AVX2.
MAKER = Path(__file__).resolve().parent / "production/make_job.py"


def make_job(name, options):
    shutil.rmtree(WORK / "job", ignore_errors=True)
    separations = map(str, range(1, options.separations + 1))
    sizes = ["--vectors", str(VECTORS[name]), "--sources", "0", "16", "--separations", *separations]
    timed([sys.executable, MAKER, name, WORK / "job", "--data", "--seed", str(options.seed), *sizes])


def correlators():
    with h5py.File(WORK / "out.h5") as file:
        group, names = file["correlators"], []
        group.visit(names.append)
        return {name: group[name][()] for name in names if isinstance(group[name], h5py.Dataset)}


def measure(name, options):
    """The best seconds of each variant, the planner's among them, and the largest difference between the answers."""
    make_job(name, options)
    seconds = dict.fromkeys(["one", "threads", "ranks", "planning"], np.inf)
    first, differences = None, []
    for variant in ["one", "threads", "ranks"] * options.rounds:
        seconds[variant] = min(seconds[variant], time_job(variant)[0])
        seconds["planning"] = min(seconds["planning"], json.loads((WORK / "report.json").read_text())["plan_seconds"])
        found = correlators()
        first = first or found
        differences += [np.abs(found[key] - values).max() / np.abs(values).max() for key, values in first.items()]
    return seconds, np.max(differences)


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run.sh scaling", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=VECTORS, default=list(VECTORS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--separations", type=int, default=8, help="for each of two sources; raise it on a faster core")
    parser.add_argument("--rounds", type=int, default=1, help="each time is the best of this many")
    options = parser.parse_args()

    rows, gains, differences = [], {"threads": [], "ranks": []}, []
    for name in options.jobs:
        print(f"timing {name}", file=sys.stderr)
        seconds, difference = measure(name, options)
        differences.append(difference)
        for variant, found in gains.items():
            found.append(seconds["one"] / seconds[variant])
        ratios = [gains["threads"][-1], gains["ranks"][-1], zgemm_rate(2) / zgemm_rate(1)]
        times = [f"{seconds['one']:.1f}", f"{seconds['planning']:.1f}"]
        rows.append([name, str(VECTORS[name]), *times, *(f"{ratio:.2f}" for ratio in ratios)])
    header = ["job", "vectors", "one thread, s", "planning, s", "2 threads", "2 ranks", "2 zgemm loops"]
    print_table("Gain over one thread", header, rows)
    figures = [(f"two {variant}, geometric mean", geometric_mean(found), ">=", 1.8) for variant, found in gains.items()]
    figures.append(("difference between the answers", np.max(differences), "<=", 1e-10))
    sys.exit(0 if report_targets(figures) else 1)


if __name__ == "__main__":
    main()
