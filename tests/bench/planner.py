"""The planner's figures. `tests/bench/run.sh planner` runs this."""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml

PROGRAM = os.environ["QUARKLOOM"]
BENCH = Path(__file__).resolve().parent / "jobs"
WORK = Path(os.environ["QUARKLOOM_WORK"])
JOBS = ["mesons", "two-mesons", "three-mesons", "nucleon-pion", "two-nucleons"]
PRODUCTION = ["rho", "a0", "f0", "a1", "roper", "deuteron", "hexaquark", "dibaryon", "triton"]
PRODUCTION += ["pions4", "pions5", "pions6"]
Job = dict[str, Any]


def script(name: str, *arguments: object) -> str:
    words = [sys.executable, "-B", str(BENCH / name), *map(str, arguments)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def measure(command: str, job: Path, *arguments: object) -> dict[str, float]:
    """The command's report, with its peak resident memory in MiB."""
    report = WORK / "report.json"
    words = [PROGRAM, command, str(job), "--report", str(report), *map(str, arguments)]
    with (WORK / "log").open("w") as log, subprocess.Popen(words, stdout=log, stderr=log) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(words)} failed:\n{(WORK / 'log').read_text()}")
    return {**json.loads(report.read_text()), "resident": usage.ru_maxrss / 1024}


def plan(job: Job, repeats: int = 1) -> dict[str, float]:
    path = WORK / "job.json"
    path.write_text(json.dumps(job, indent=1))
    return min((measure("plan", path) for _ in range(repeats)), key=lambda report: report["plan_seconds"])


def on_random_data(name: str) -> Job:
    """A benchmark job at full size whose tensors exist at every time."""
    folder = WORK / "source"
    script("make_job.py", name, folder)
    job: Job = yaml.safe_load((folder / "job.yaml").read_text())
    for seed, entry in enumerate(job["tensors"].values()):
        if "file" in entry:
            with h5py.File(folder / entry.pop("file").replace("{cfg}", "1")) as file:
                item = file
                while isinstance(item, h5py.Group):
                    item = next(iter(item.values()))
                del entry["dataset"]
                entry.update(random=seed, shape=item.shape)
    shutil.rmtree(folder)
    return job


def against_expert(name: str, seed: int) -> float:
    folder = WORK / name
    script("make_job.py", name, folder, "--seed", seed)
    expert = json.loads(script("baseline.py", name, folder, folder / "expert.h5"))
    planned = measure("plan", folder / "job.yaml")
    run = measure("run", folder / "job.yaml", "-o", folder / "ours.h5")
    with h5py.File(folder / "ours.h5") as ours, h5py.File(folder / "expert.h5") as theirs:
        expected = theirs["correlators"][name][()]
        error = np.abs(ours["correlators"][name][()] - expected).max() / np.abs(expected).max()
    shutil.rmtree(folder)
    ratio = float(run["flops"] / expert["flops"])
    print(
        f"{name:14}{seed:5}{planned['diagrams']:10}{run['flops'] / 1e9:9.1f}{expert['flops'] / 1e9:9.1f}"
        f"{ratio:8.3f}{planned['plan_seconds']:9.2f}{error:12.1e}",
        flush=True,
    )
    return ratio


def hand_written(count: int) -> Job:
    """Random boxes of four elementals, a hundred to a correlator."""
    rng = random.Random(1)
    box = (
        "{:.4f} phi({},t)[i,j] local(t)[j,k] phi({},t)[k,l] line(t,t0)[l,m] "
        "conj(phi({},t0)[n,m]) local(t0)[n,o] conj(phi({},t0)[p,o]) conj(line(t,t0)[i,p])"
    )
    heads = ["phi(p,t)", "local(t)", "line(to,from)"]
    return {
        "time": {"extent": 64, "sources": [0, 32], "separations": "1..4"},
        "tensors": {head: {"random": seed, "shape": [64, 64]} for seed, head in enumerate(heads)},
        "correlators": {
            f"c{n}": [box.format(rng.random(), *rng.choices(range(57), k=4)) for _ in range(100)]
            for n in range(count // 100)
        },
    }


def show_scaling() -> None:
    large = plan(on_random_data("three-nucleons"))
    print(f"three-nucleons: {large['diagrams']} diagrams in {large['plan_seconds']:.1f} s, {large['resident']:.0f} MiB")
    few, many = (plan(hand_written(count))["plan_seconds"] for count in (100_000, 1_000_000))
    print(f"hand-written diagrams: 100,000 in {few:.2f} s, 1,000,000 in {many:.1f} s ({many / few:.1f} times)")


def show_pairs(job: Job) -> None:
    few = plan(job | {"time": {"extent": 64, "sources": [0, 32], "separations": "3..4"}}, 3)
    many = plan(job | {"time": {"extent": 64, "sources": "0..60 step 4", "separations": "3..18"}}, 3)
    print(
        f"64 times the pairs: {many['plan_seconds'] / few['plan_seconds']:.2f} times the planning time, "
        f"{many['resident'] / few['resident']:.2f} times the memory"
    )


def show_hoisting() -> None:
    job: Job = {
        "time": {"extent": 64, "sources": "0..7", "separations": "1..8"},
        "tensors": {
            "phi(p,t)": {"random": 1, "shape": [256, 256]},
            "line(to,from)": {"random": 2, "shape": [256, 256]},
        },
        "correlators": {"c": "phi(0,t)[i,j] phi(1,t)[j,k] line(t,t0)[k,i]"},
    }
    products = (plan(job)["flops"] / 8 - 64 * 256**2) / 256**3
    print(f"8 sources, 8 separations: a sink-only product is paid {products:g} times, for 15 distinct sinks")


def show_symmetry(job: Job) -> None:
    plain = plan(job)["flops"]
    job["tensors"]["baryon(n,x,y,z,t)"]["antisymmetric"] = [0, 1, 2]
    print(f"two-nucleons with antisymmetric elementals: {plan(job)['flops'] / plain:.3f} of the flops")


def plan_production(name: str, options: list[str], *arguments: object) -> dict[str, float]:
    """As for one H100, with the flops and bytes of one pair."""
    script("../production/make_job.py", name, WORK / name, *options)
    report = measure("plan", WORK / name / "job.yaml", "--threads=1", "--device=cuda", "--memory=70G", *arguments)
    return report | {key: report[key] / report["pairs"] for key in ("flops", "sum_bytes")}


def show_production(names: list[str]) -> None:
    print(f"{'job':12}{'diagrams':>10}" + f"{'Tflop':>9}{'sums, GB':>10}{'plan s':>8}{'MiB':>6}" * 2 + "  (--declared)")
    for name in names:
        reports = [plan_production(name, options) for options in ([], ["--declared"])]
        cells = (
            f"{r['flops'] / 1e12:9.3f}{r['sum_bytes'] / 1e9:10.1f}{r['plan_seconds']:8.1f}{r['resident']:6.0f}"
            for r in reports
        )
        print(f"{name:12}{reports[0]['diagrams']:10}{''.join(cells)}", flush=True)


def show_stability() -> None:
    steps = [128, 16, 8, 4, 1]
    flops = [plan_production("rho", [], f"--set=sources=0..127 step {step}")["flops"] for step in steps]
    print("rho, Tflop a pair: " + ", ".join(f"{x / 1e12:.2f} ({128 // k})" for x, k in zip(flops, steps, strict=True)))
    for name in ("rho", "a0", "f0", "a1", "pions4"):
        plain, written = (plan_production(name, options)["flops"] for options in ([], ["--hermitian", "--identity"]))
        print(f"{name} with true facts written in: {written / plain:.3f} of the flops")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--production", nargs="*", choices=PRODUCTION, default=PRODUCTION, metavar="JOB")
    args = parser.parse_args()
    seeds = args.seeds
    if seeds:
        print(
            f"{'job':14}{'seed':>5}{'diagrams':>10}{'Gflop':>9}{'expert':>9}{'ratio':>8}{'plan s':>9}{'difference':>12}"
        )
        ratios = [against_expert(name, seed) for name in JOBS for seed in seeds]
        print(
            f"flops over the expert's: geometric mean {statistics.geometric_mean(ratios):.3f}, most {max(ratios):.3f}"
        )
    if args.production:
        show_production(args.production)
        show_stability()
    show_scaling()
    two_nucleons = on_random_data("two-nucleons")
    show_pairs(two_nucleons)
    show_hoisting()
    show_symmetry(two_nucleons)


if __name__ == "__main__":
    main()
