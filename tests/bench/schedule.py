"""Prints the schedulers' and the partitioner's figures as Markdown tables. Run it by tests/bench/run.sh schedule."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

DAGS = Path(__file__).parent / "dags"
WORK = Path(os.environ["QUARKLOOM_WORK"])
REFERENCE = json.loads((DAGS / "reference.json").read_text())["instances"]
MACHINES = {"the CPU": (40e9, 3e9), "a GPU": (55e12, 20e9)}  # Flop/s and bytes/s of loads, as in lib/ir/machine.c.
PUBLISHED = ["rs-gs", "sibling", "tree"]


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def schedule(name: str, *options: str) -> tuple[dict[str, Any], float]:
    """Returns the report and the CPU time of the whole command."""
    dag, report = WORK / f"{name}.dag", WORK / "report.json"
    if not dag.exists():
        dag.write_bytes(gzip.decompress((DAGS / REFERENCE[name]["file"]).read_bytes()))
    start = children_seconds()
    command = [os.environ["QUARKLOOM"], "schedule", str(dag), "--order", str(WORK / "order"), "--report", str(report)]
    subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=True)
    return json.loads(report.read_text()), children_seconds() - start


class Table:
    """A column for each DAG, and one that sums the row up."""

    def __init__(self, title: str, names: list[str]) -> None:
        print(f"\n| {title} | {' | '.join(names)} | all |\n| --- |{' ---: |' * (len(names) + 1)}")

    def ratios(self, label: str, values: list[float]) -> None:
        self.row(label, [f"{value:.3f}" for value in [*values, geometric_mean(values)]])

    def seconds(self, label: str, values: list[float]) -> None:
        self.row(f"{label}, seconds", [f"{value:.2f}" for value in [*values, max(values)]])

    def row(self, label: str, cells: list[str]) -> None:
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def compare(table: Table, names: list[str], figure: str, under_budget: bool) -> None:
    runs = {
        scheduler: [
            schedule(name, "--scheduler", scheduler, *(["--memory", budget_of(name)] if under_budget else []))
            for name in names
        ]
        for scheduler in [*PUBLISHED, "auto"]
    }
    best = [min(runs[scheduler][i][0][figure] for scheduler in PUBLISHED) for i in range(len(names))]
    table.row("best published, GB", [*(f"{size / 1e9:.1f}" for size in best), ""])
    for scheduler, results in runs.items():
        table.ratios(
            f"`{scheduler}` over that", [run[0][figure] / size for run, size in zip(results, best, strict=True)]
        )
    for device, machine in MACHINES.items():
        moved = best if under_budget else [0] * len(names)
        efforts = [search_seconds(name, *machine, size) for name, size in zip(names, moved, strict=True)]
        results = [
            schedule(name, "--effort", f"{effort:.6f}", *(["--memory", budget_of(name)] if under_budget else []))
            for name, effort in zip(names, efforts, strict=True)
        ]
        ratios = [run[0][figure] / size for run, size in zip(results, best, strict=True)]
        table.ratios(f"`auto` with the search time of a run on {device}", ratios)
        table.seconds("that search time", efforts)
    if not under_budget:
        for scheduler in ["sibling", "tree"]:
            peaks = [REFERENCE[name]["schedulers"][scheduler]["peak"] for name in names]
            ratios = [run[0][figure] / peak for run, peak in zip(runs[scheduler], peaks, strict=True)]
            table.ratios(f"`{scheduler}` over the reference's", ratios)
            table.seconds(f"`{scheduler}`", [seconds for _, seconds in runs[scheduler]])
    table.seconds("`auto`", [seconds for _, seconds in runs["auto"]])


def search_seconds(name: str, flop_rate: float, load_rate: float, bytes_moved: float) -> float:
    """What lib/compile gives the search, if this DAG is one of 16 pairs' and a budget makes it move those bytes."""
    computing, moving = REFERENCE[name]["flops"] / flop_rate, bytes_moved / load_rate
    share = 0.05 * 16 * moving / (computing + moving) if bytes_moved else 0.02
    return share * min(computing, 100)


def budget_of(name: str) -> str:
    return str(REFERENCE[name]["capacities"]["25%"])


def partition(table: Table, names: list[str], ranks: int) -> None:
    runs = [schedule(name, "--ranks", str(ranks)) for name in names]
    flops, peaks = [], []
    for name, (report, _) in zip(names, runs, strict=True):
        flops.append(max(rank["flops"] for rank in report["ranks"]) * ranks / REFERENCE[name]["flops"])
        peaks.append(max(rank["model_peak_bytes"] for rank in report["ranks"]) / report["model_peak_bytes"])
    table.ratios(f"{ranks} ranks: most flops over an even share", flops)
    table.ratios(f"{ranks} ranks: highest peak over one rank's", peaks)
    table.seconds(f"{ranks} ranks", [seconds for _, seconds in runs])


def main(words: list[str]) -> None:
    kinds = ["orders", "partitions"]
    if unknown := [word for word in words if word not in [*kinds, *REFERENCE]]:
        sys.exit(f"unknown argument {unknown[0]}; choose among {', '.join([*kinds, *REFERENCE])}")
    names = [word for word in words if word in REFERENCE] or list(REFERENCE)
    kinds = [word for word in words if word in kinds] or kinds
    print("The last column is the geometric mean of ratios, and the longest of times.")
    if "orders" in kinds:
        compare(Table("peak", names), names, "model_peak_bytes", under_budget=False)
        compare(Table("bytes moved at a quarter of the `rs-gs` peak", names), names, "bytes_moved", under_budget=True)
    if "partitions" in kinds:
        table = Table("partitions", names)
        for ranks in [4, 16, 64]:
            partition(table, names, ranks)


if __name__ == "__main__":
    main(sys.argv[1:])
