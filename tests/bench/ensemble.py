"""Time `run --each` on production jobs with random tensors. Run it through run.sh."""

import json
import os
import sys
from pathlib import Path

import yaml
from timing import WORK, print_table, report_targets, timed

MAKER = Path(__file__).resolve().parent / "production/make_job.py"
JOB, REPORT = WORK / "job.yaml", WORK / "report.json"


def make_job(name, *options):
    timed([sys.executable, MAKER, name, WORK, *map(str, options)])
    job = yaml.safe_load(JOB.read_text())
    job["variables"]["cfg"] = 1
    for number, fields in enumerate(job["tensors"].values()):
        if "random" in fields:
            fields["random"] = f"{{cfg}}{number:02d}"
    JOB.write_text(yaml.safe_dump(job, sort_keys=False))


def quarkloom(command, *words, ranks=1):
    """Wall seconds, the most resident bytes, and the report."""
    launcher = ["mpirun", "-np", str(ranks)] if ranks > 1 else []
    seconds, resident, _ = timed(
        [*launcher, os.environ["QUARKLOOM"], command, JOB, "--report", REPORT, *map(str, words)]
    )
    return seconds, resident, json.loads(REPORT.read_text())


def run_each(count, ranks=1):
    words = ["--each", f"cfg=1..{count}", "-o", WORK / "{cfg}.h5", "--force", "--threads", 1, "--device", "cpu"]
    return quarkloom("run", *words, ranks=ranks)


def one_plan():
    make_job("rho", "--vectors", 4, "--sources", 0, "--separations", 1)
    alone = [
        quarkloom("run", "--set", f"cfg={n}", "-o", WORK / "lone.h5", "--force", "--threads", 1) for n in range(20)
    ]
    launches = sum(seconds for seconds, _, _ in alone)
    seconds, resident, report = run_each(20)
    planning, running = (sum(each[key] for _, _, each in alone) for key in ("plan_seconds", "run_seconds"))
    row = ["rho", *(f"{value:.2f}" for value in (planning / 20, running / 20, launches, seconds))]
    print_table("20 configurations", ["job", "planning, s", "running, s", "20 launches, s", "--each, s"], [row])
    return [
        ("plans", report["plans"], "<=", 1),
        ("time over that of 20 launches", seconds / launches, "<=", 0.25),
        ("memory for 200 over that for 20", run_each(200)[1] / resident, "<=", 1.02),
    ]


def check_model():
    """The model gets the rate that one rank reaches here, and must then predict two."""
    rows = []
    for name, vectors, count in (("rho", 32, 4), ("rho", 32, 3), ("rho", 32, 1), ("deuteron", 8, 3)):
        make_job(name, "--vectors", vectors, "--sources", 0, 16, "--separations", 1, 2, "--matrices", 8)
        one, two = (run_each(count, ranks)[2] for ranks in (1, 2))
        rate = one["flops"] / one["run_seconds"] / 1e9
        model = quarkloom("plan", "--each", f"cfg=1..{count}", "--ranks", 2, "--threads", 1, "--gflops", rate)[2]
        measured = one["run_seconds"] / two["run_seconds"] / 2
        rows.append([name, str(count), str(two["groups"]), f"{model['efficiency']:.0%}", f"{measured:.0%}"])
    print_table("Efficiency on two ranks", ["job", "configurations", "groups", "modelled", "measured"], rows)


def many_ranks():
    figures = []
    for name in ("rho", "deuteron"):
        make_job(name)
        for device in ("cpu", "cuda"):
            report = quarkloom("plan", "--each", "cfg=1..512", "--ranks", 1024, "--device", device)[2]
            figures.append((f"{name} on 1024 {device} ranks, modelled", report["efficiency"], ">=", 0.9))
    return figures


if __name__ == "__main__":
    targets = one_plan()
    check_model()
    sys.exit(0 if report_targets(targets + many_ranks()) else 1)
