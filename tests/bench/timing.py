"""What the benchmarks of whole processes share: running them, and printing the figures beside their targets."""

import os
import subprocess
import sys
import time
from pathlib import Path

WORK = Path(os.environ["QUARKLOOM_WORK"])
ZGEMM = [Path(os.environ["QUARKLOOM_BUILD"]) / "tests/cpu/bench_kernels", "zgemm", "1"]
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
VARIANTS = {  # What goes before and after the command.
    "one": ([], ["--threads", "1"]),
    "threads": ([], ["--threads", "2"]),
    "ranks": (["mpirun", "-np", "2"], ["--threads", "1"]),
    "single": ([], ["--threads", "1", "--precision", "single"]),
}


def timed(command, folder=None):
    """Wall seconds, the most resident bytes, and standard output."""
    with (WORK / "errors").open("w+") as errors, (WORK / "output").open("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=ENVIRONMENT, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{(WORK / 'errors').read_text()}")
    return seconds, usage.ru_maxrss * 1024, (WORK / "output").read_text()


def time_job(variant):
    """Runs job/job.yaml into out.h5 and report.json. Returns the wall seconds and the most resident bytes."""
    before, after = VARIANTS[variant]
    files = [WORK / "job/job.yaml", "-o", WORK / "out.h5", "--force", "--report", WORK / "report.json"]
    return timed([*before, os.environ["QUARKLOOM"], "run", *files, "--device", "cpu", *after])[:2]


def zgemm_rate(loops):
    processes = [subprocess.Popen(ZGEMM, stdout=subprocess.PIPE, env=ENVIRONMENT) for _ in range(loops)]
    return sum(float(process.communicate()[0]) for process in processes)


def print_table(title, header, rows):
    print(f"\n{title}\n")
    widths = [max(len(row[k]) for row in [header, *rows]) for k in range(len(header))]
    for row in [header, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])], *rows]:
        cells = [row[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))]
        print(f"| {' | '.join(cells)} |", flush=True)


def report_targets(figures):
    """Takes (name, value, ">=" or "<=", target) for each figure, and returns whether all are met."""
    met = [value >= target if relation == ">=" else value <= target for _, value, relation, target in figures]
    rows = [
        [name, f"{value:.3g}", f"{relation} {target:.3g}", "met" if is_met else "MISSED"]
        for (name, value, relation, target), is_met in zip(figures, met, strict=True)
    ]
    print_table("Targets", ["figure", "measured", "target", "verdict"], rows)
    return all(met)
