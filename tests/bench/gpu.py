"""Runs jobs on the stand-in for CUDA, whose clock models an H100. The host's work is real, and the card's is not."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

WORK = Path(os.environ["QUARKLOOM_WORK"])
PROGRAM = Path(os.environ["QUARKLOOM_BUILD"]) / "tests/gpu/quarkloom_on_stand_in"
LARGE = Path(__file__).parents[1] / "gpu/large"
MAKE_JOB = Path(__file__).parent / "production/make_job.py"
ZGEMM, HOST_CORES = 55e12, 8
EXTENT, ROUNDS = 16, 3


def run(job, *options, slowdown=1, threads=HOST_CORES):
    """The report, with the process's CPU seconds and its blocking waits."""
    settings = {"STAND_IN_SLOWDOWN": str(slowdown), "STAND_IN_MEMORY": str(80 << 30), "STAND_IN_REPORT": "1"}
    files = ["-o", WORK / "out.h5", "--report", WORK / "report.json", "--force"]
    command = [PROGRAM, "run", job, *files, "--quiet", "--device=cuda", f"--threads={threads}", *options]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    said = subprocess.run(command, env=os.environ | settings, check=True, stderr=subprocess.PIPE, text=True).stderr
    return json.loads((WORK / "report.json").read_text()) | {
        "cpu_seconds": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
        "waits": int(re.search(r"(\d+) blocking waits", said)[1]),
    }


def write_feeding_job(name, tensor, sources, **facts):
    """Each pair reads one tensor and takes its norm, so the card has next to nothing to do."""
    with h5py.File(WORK / "data.h5", "w") as file:
        dataset = file.create_dataset("x", (EXTENT, *tensor.shape), tensor.dtype)
        for t in range(EXTENT):
            dataset[t] = tensor
    x = f"x(t+t0)[{','.join('abcd'[: tensor.ndim])}]"
    job = {
        "time": {"extent": EXTENT, "sources": list(range(sources))},
        "tensors": {"x(t)": {"file": "data.h5", "dataset": "x", **facts}},
        "correlators": {name: f"{x} conj({x})"},
    }
    (WORK / "job.yaml").write_text(json.dumps(job))


def plain_read_seconds():
    """For a gigabyte of the file, into memory that is too large for the caches."""
    memory = np.ones(257 << 20, "u1")
    buffer = memoryview(memory)[-memory.ctypes.data % 4096 :][: 256 << 20]  # Unaligned copies can be slow.
    piece, best = 256 << 10, float("inf")
    for _ in range(ROUNDS):
        with (WORK / "data.h5").open("rb", buffering=0) as file:
            start = time.process_time()
            size = sum(file.readinto(buffer[at : at + piece]) for at in range(0, len(buffer), piece))
            best = min(best, (time.process_time() - start) / size * 1e9)
    return best


def feeding():
    rng = np.random.default_rng(1)
    line = rng.random((4, 4, 256, 256, 2)).view("c16")[..., 0]
    block = rng.random((96, 96, 96, 2)).view("c16")[..., 0]
    block = block + block.transpose(1, 2, 0) + block.transpose(2, 0, 1)
    kinds = {
        "perambulators": (line, {}),
        "widened": (line.astype("c8"), {}),
        "baryons": (block - block.swapaxes(0, 1), {"antisymmetric": [0, 1, 2]}),
    }
    print(f"{'in HDF5':<14} {'CPU s/GB':>9} {'plain read':>11} {'GB/s':>6} {'2 threads':>10} {'gain':>6}")
    for name, (tensor, facts) in kinds.items():
        write_feeding_job(name, tensor, EXTENT, **facts)
        one, two = ([run(WORK / "job.yaml", threads=threads) for _ in range(ROUNDS)] for threads in (1, 2))
        gigabytes = one[0]["bytes_moved"] / 1e9
        cpu = min(report["cpu_seconds"] for report in one) / gigabytes
        alone, both = (gigabytes / min(report["run_seconds"] for report in reports) for reports in (one, two))
        print(f"{name:<14} {cpu:9.3f} {plain_read_seconds():11.3f} {alone:6.1f} {both:10.1f} {both / alone:6.2f}")


def model(names, slowdown):
    print(f"\nModelled, with {HOST_CORES} host cores, as shares of {ZGEMM / 1e12:.0f} Tflop/s")
    print(f"{'job':<14} {'Tflop':>8} {'run s':>8} {'whole run':>10} {'kernels':>8} {'waits':>7} {'in 1/4 peak':>12}")
    for name in names:
        job, fewer = LARGE / f"{name}.yaml", "--set=separations=3..6"
        if job.exists():
            peak = run(job, fewer)["peak_bytes"]
            quarter = run(job, fewer, f"--memory={peak // 4}")["waits"]
        else:
            subprocess.run([sys.executable, "-B", MAKE_JOB, name, WORK], check=True)
            job, quarter = WORK / "job.yaml", "-"
        report = run(job, slowdown=slowdown)
        flops, seconds = report["flops"], report["run_seconds"] / slowdown
        whole, kernels = (flops / ZGEMM / s for s in (seconds, report["ranks"][0]["kernel_seconds"] / slowdown))
        row = f"{name:<14} {flops / 1e12:8.1f} {seconds:8.2f} {whole:10.0%} {kernels:8.0%} {report['waits']:7}"
        print(f"{row} {quarter:>12}", flush=True)


if __name__ == "__main__":
    jobs = ["mesons", "two-mesons", "nucleon-pion", "two-nucleons", "rho", "f0", "deuteron"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["feeding", *jobs], help="feeding, or the names of jobs")
    parts = parser.parse_args().parts
    if "feeding" in parts:
        feeding()
    # The host's threads then never need more cores than there are.
    if names := [part for part in parts if part != "feeding"]:
        model(names, -(-HOST_CORES // len(os.sched_getaffinity(0))))
