"""Runs each benchmark job without a limit, and then in a quarter of that peak or the smallest budget that works.

Fails if a correlator differs, the resident memory passes the budget by 200 MiB, or `plan` predicts other traffic than
the run reports. Times are only printed.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

PROGRAM = os.environ["QUARKLOOM"]
MAKE_JOB = Path(__file__).parent / "jobs/make_job.py"
WORK = Path(os.environ["QUARKLOOM_WORK"])
JOBS = ["mesons", "two-mesons", "three-mesons", "nucleon-pion", "two-nucleons"]
SCHEDULERS = ["auto", "rs-gs", "sibling", "tree"]
PREDICTED = ["flops", "contractions", "peak_bytes", "evictions", "transfers", "bytes_moved"]
MIB = 2**20
HEADING = (
    f"{'job':14}{'scheduler':10}{'eviction':9}{'MiB':>7}{'resident':>9}{'evictions':>10}{'GiB moved':>10}"
    f"{'Gflop':>7}{'seconds':>8}{'ratio':>6}{'difference':>11}"
)


@dataclass
class Run:
    report: dict[str, float]
    seconds: float
    resident_bytes: int
    values: NDArray[np.complex128]


def run(folder: Path, name: str, options: list[str]) -> Run:
    report, output = WORK / "run.json", WORK / "out.h5"
    words = [PROGRAM, "run", str(folder / "job.yaml"), "-o", str(output), "--force", "--report", str(report), *options]
    start = time.perf_counter()
    with (WORK / "log").open("w") as log, subprocess.Popen(words, stdout=log, stderr=log) as child:
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit((WORK / "log").read_text())
    with h5py.File(output) as file:
        return Run(json.loads(report.read_text()), seconds, 1024 * usage.ru_maxrss, file["correlators"][name][()])


def fastest(folder: Path, name: str, options: list[str], rounds: int) -> Run:
    return min((run(folder, name, options) for _ in range(rounds)), key=lambda case: case.seconds)


def plan(folder: Path, options: list[str]) -> subprocess.CompletedProcess[str]:
    words = [PROGRAM, "plan", str(folder / "job.yaml"), "--report", str(WORK / "plan.json"), *options]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def workable(folder: Path, budget: int) -> int:
    refusal = re.search(r"the smallest that will do is (\d+)", plan(folder, ["--memory", str(budget)]).stderr)
    return int(refusal[1]) if refusal else budget


def show(name: str, scheduler: str, eviction: str, case: Run, free: Run) -> float:
    """Prints a row, and returns the difference in it."""
    difference = float(np.abs(case.values - free.values).max() / np.abs(free.values).max())
    report = case.report
    print(
        f"{name:14}{scheduler:10}{eviction:9}{report['peak_bytes'] / MIB:7.0f}{case.resident_bytes / MIB:9.0f}"
        f"{report['evictions']:10}{report['bytes_moved'] / 2**30:10.2f}{report['flops'] / 1e9:7.0f}"
        f"{case.seconds:8.2f}{case.seconds / free.seconds:6.2f}{difference:11.0e}",
        flush=True,
    )
    return difference


def check_job(name: str, choices: argparse.Namespace) -> list[str]:
    """Returns what it found wrong."""
    folder = WORK / name
    subprocess.run([sys.executable, "-B", MAKE_JOB, name, folder], check=True, stdout=subprocess.DEVNULL)
    machine = ["--device", "cpu", "--threads", str(choices.threads)]
    free = fastest(folder, name, machine, choices.rounds)
    show(name, "auto", "none", free, free)
    budget = workable(folder, int(free.report["peak_bytes"]) // 4)
    faults = []
    for scheduler, eviction in itertools.product(choices.schedulers, ["planned", "lru"]):
        options = ["--memory", str(budget), "--scheduler", scheduler, "--eviction", eviction]
        plan(folder, options).check_returncode()
        predicted = json.loads((WORK / "plan.json").read_text())
        case = fastest(folder, name, machine + options, choices.rounds)
        checks = {
            "the correlators differ": show(name, scheduler, eviction, case, free) <= 1e-12,
            "the peak is over the budget": case.report["peak_bytes"] <= budget,
            "too much memory is resident": case.resident_bytes <= budget + 200 * MIB,
            "the prediction is wrong": all(predicted[key] == case.report[key] for key in PREDICTED),
        }
        faults += [f"{name}, {scheduler}, {eviction}: {fault}" for fault, holds in checks.items() if not holds]
    shutil.rmtree(folder)
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--schedulers", nargs="+", choices=SCHEDULERS, default=SCHEDULERS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1, help="each time is the best of this many")
    choices = parser.parse_args()
    print(HEADING)
    faults = [fault for name in choices.jobs for fault in check_job(name, choices)]
    if faults:
        sys.exit("\n".join(faults))
    print("all runs agree at 1e-12, stay within the budget plus 200 MiB, and move what `plan` predicted")


if __name__ == "__main__":
    main()
