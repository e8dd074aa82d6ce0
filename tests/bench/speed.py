"""Time whole processes, planning and reading included, against the hand-written programs. Run it through run.sh."""

import argparse
import json
import shutil
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import h5py
import numpy as np
from timing import VARIANTS, WORK, print_table, report_targets, time_job, timed, zgemm_rate

JOBS = ["mesons", "two-mesons", "three-mesons", "nucleon-pion", "two-nucleons"]
BASELINES = Path(__file__).resolve().parent / "jobs"
# The job maker has no option for the separations.
WITH_SEPARATIONS = """import sys, make_job
count, name = int(sys.argv.pop(1)), sys.argv[1]
make_job.SIZES[name] = make_job.SIZES[name]._replace(separations=list(range(3, 3 + count)))
make_job.main()"""


class Run(NamedTuple):
    seconds: float
    resident: int
    report: dict
    values: np.ndarray


def correlator(name):
    with h5py.File(WORK / "out.h5") as file:
        return file["correlators"][name][()]


def make_job(name, options, separations=None):
    shutil.rmtree(WORK / "job", ignore_errors=True)
    program = ["-c", WITH_SEPARATIONS, str(separations)] if separations else ["make_job.py"]
    vectors = ["--vectors", str(options.vectors)] if options.vectors else []
    timed([sys.executable, *program, name, WORK / "job", "--seed", str(options.seed), *vectors], BASELINES)


def run_expert(name, blas):
    command = ["env", f"BASELINE_BLAS={blas}", sys.executable, "baseline.py", name, WORK / "job", WORK / "out.h5"]
    seconds, resident, output = timed(command, BASELINES)
    return Run(seconds, resident, json.loads(output), correlator(name))


def run_ours(name, variant):
    seconds, resident = time_job(variant)
    return Run(seconds, resident, json.loads((WORK / "report.json").read_text()), correlator(name))


def measure(name, options):
    """The best of each, over rounds in which they take turns."""
    make_job(name, options)
    rounds = []
    for _ in range(options.rounds):
        runs = {"expert": run_expert(name, "numpy"), "expert 3m": run_expert(name, "numpy3m")}
        runs |= {variant: run_ours(name, variant) for variant in VARIANTS}
        rounds.append((runs, zgemm_rate(1), zgemm_rate(2)))
    best = {key: min((runs[key] for runs, *_ in rounds), key=lambda run: run.seconds) for key in rounds[0][0]}
    one, two = (max(entry[k] for entry in rounds) for k in (1, 2))
    return best, one, two / one


def error_of(run, exact):
    return np.abs(run.values - exact.values).max() / np.abs(exact.values).max()


def wanted_gain():
    return 2.1 if "avx512f" in Path("/proc/cpuinfo").read_text() else 1.55


def one_thread(results):
    rows, gains, best_gains, errors = [], [], [], []
    for name, (runs, zgemm, _) in results.items():
        ours, expert = runs["one"], runs["expert"]
        gains.append(expert.seconds / ours.seconds)
        best_gains.append(min(expert.seconds, runs["expert 3m"].seconds) / ours.seconds)
        errors.append(max(error_of(runs[variant], expert) for variant in ("expert 3m", "one", "threads", "ranks")))
        tasks = ours.report["seconds_by_task"]
        spent = [ours.report["plan_seconds"], tasks["multiply"], tasks["sum"] + tasks["permute"]]
        shares = [f"{seconds / ours.seconds:.0%}" for seconds in [*spent, ours.seconds - sum(spent)]]
        rate = ours.report["flops"] / ours.seconds / 1e9
        figures = (expert.seconds, runs["expert 3m"].seconds, ours.seconds, gains[-1], best_gains[-1])
        times = [f"{figure:.2f}" for figure in figures]
        rows.append(
            [name, *times, f"{ours.report['flops'] / expert.report['flops']:.2f}", f"{rate / zgemm:.0%}", *shares]
        )
    header = ["job", "NumPy s", "with zgemm3m", "ours s", "gain", "over the better", "flops", "of zgemm"]
    header += ["planning", "products", "sums", "rest"]
    print_table(f"One thread; zgemm reaches {max(entry[1] for entry in results.values()):.1f} Gflop/s", header, rows)
    return [
        ("gain over the expert, geometric mean", geometric_mean(gains), ">=", wanted_gain()),
        ("gain over the expert's better form, geometric mean", geometric_mean(best_gains), ">=", 1),
        ("gain over the expert's better form, least", min(best_gains), ">=", 1),
        ("error in double precision", max(errors), "<=", 1e-10),
    ]


def variants(results):
    gains = {
        variant: [runs["one"].seconds / runs[variant].seconds for runs, *_ in results.values()]
        for variant in ("threads", "ranks", "single")
    }
    gains["zgemm"] = [entry[2] for entry in results.values()]
    errors = [error_of(runs["single"], runs["expert"]) for runs, *_ in results.values()]
    rows = [
        [name, *(f"{gains[key][k]:.2f}" for key in ("threads", "ranks", "zgemm", "single")), f"{errors[k]:.0e}"]
        for k, name in enumerate(results)
    ]
    header = ["job", "2 threads", "2 ranks", "2 zgemm loops", "single", "its error"]
    print_table("Gain over one thread in double precision", header, rows)
    on_two_cores = min(1.8, 0.9 * geometric_mean(gains["zgemm"]))
    return [
        ("two threads, geometric mean", geometric_mean(gains["threads"]), ">=", on_two_cores),
        ("two ranks, geometric mean", geometric_mean(gains["ranks"]), ">=", on_two_cores),
        ("single precision, geometric mean", geometric_mean(gains["single"]), ">=", 1.7),
        ("error in single precision", max(errors), "<=", 1e-4),
    ]


def longer_jobs(options):
    rows, times, sizes = [], [], []
    for name in options.jobs:
        runs = []
        for separations in (2, 20):
            make_job(name, options, separations)
            runs.append(run_ours(name, "one"))
        times.append(runs[1].seconds / runs[0].seconds)
        sizes.append(runs[1].resident / runs[0].resident)
        rows.append([name, f"{times[-1]:.2f}", f"{sizes[-1]:.2f}", f"{runs[1].resident / 2**20:.0f}"])
    print_table("20 separations against 2", ["job", "time", "memory", "MiB"], rows)
    return [
        ("time for ten times the separations, most", max(times), "<=", 10.5),
        ("memory for ten times the separations, most", max(sizes), "<=", 1.1),
    ]


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run.sh speed", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--vectors", type=int, help="in place of each job's own number")
    parser.add_argument("--rounds", type=int, default=2, help="each time is the best of this many")
    parser.add_argument("--short", action="store_true", help="leave out the jobs with ten times the separations")
    options = parser.parse_args()

    results = {}
    for name in options.jobs:
        print(f"timing {name}", file=sys.stderr)
        results[name] = measure(name, options)
    figures = one_thread(results) + variants(results) + ([] if options.short else longer_jobs(options))
    sys.exit(0 if report_targets(figures) else 1)


if __name__ == "__main__":
    main()
