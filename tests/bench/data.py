"""Times whole runs of the program against the same work inside this process. Files are in the page cache."""

import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

CORRELATORS, CONFIGURATIONS, SOURCES, SEPARATIONS = 50_000, 5, 2, 16
SHARE = 10  # h5py merges one correlator in this many, and its time is scaled up.
SHAPE = (64, 4, 4, 128, 128)


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall time, and CPU time with that of child processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def compare(what: str, ours: Callable[[], object], peer: Callable[[], object], repeats: int, share: int = 1) -> None:
    (wall, cpu), (_, theirs) = (min(seconds(work) for _ in range(repeats)) for work in (ours, peer))
    print(f"{what:<44} {wall:7.2f} {cpu:7.2f} {share * theirs:9.2f} {share * theirs / cpu:7.1f}", flush=True)


def quarkloom(*words: str) -> None:
    subprocess.run([os.environ["QUARKLOOM"], *words, "--force"], check=True, stderr=subprocess.DEVNULL)


def run(output: str, *options: str) -> None:
    quarkloom("run", "job.json", "-o", output, "--threads=1", "--device=cpu", *options)


def norms(array: Any) -> None:
    for t in range(SHAPE[0]):
        tensor = np.asarray(array[t], dtype="c16", order="C")
        assert np.isfinite(tensor.view("f8")).all()
        np.vdot(tensor, tensor)


def norms_of_file(path: str) -> None:
    if path.endswith(".npy"):
        norms(np.load(path, mmap_mode="r"))
    else:
        with h5py.File(path) as file:
            norms(file["x"])


def reading() -> None:
    array = np.random.default_rng(1).random((*SHAPE, 2)).view("c16")[..., 0]
    for path, dtype in (("a.h5", "<c16"), ("a.h5", "<c8"), ("a.npy", ">c16")):
        entry = {"file": path}
        if path.endswith(".npy"):
            np.save(path, array.astype(dtype))
        else:
            entry["dataset"] = "x"
            with h5py.File(path, "w") as file:
                file["x"] = array.astype(dtype)
        job = {"tensors": {"x(t)": entry}, "correlators": {"c": "x(t)[a,b,i,j] conj(x(t)[a,b,i,j])"}}
        Path("job.json").write_text(json.dumps(job | {"time": {"extent": SHAPE[0]}}))
        what = f"norms of {Path(path).stat().st_size >> 20} MiB of {dtype} in {Path(path).suffix}"
        compare(what, partial(run, "out.h5"), partial(norms_of_file, path), 3)


def databases() -> None:
    """The peer is our own reading of the same perambulators from HDF5. A run that reads one is taken off both."""
    sys.path.append(str(Path(__file__).parents[1] / "data"))
    chroma, support = importlib.import_module("chroma_files"), importlib.import_module("support")

    def norms_run(entry: dict[str, str], extent: int, count: int, use: str) -> tuple[float, float]:
        head = "x(t, x, y, z)" if entry.get("chroma") == "meson" else "x(to, from)"
        times = {"extent": extent, "separations": f"0..{count - 1}"}
        job = {"time": times, "tensors": {head: entry}, "correlators": {"c": f"{use} conj({use})"}}
        Path("job.json").write_text(json.dumps(job))
        return min(seconds(partial(run, "out.h5")) for _ in range(7))

    value = chroma.words(10, 2) + np.ones(4, ">c16").tobytes()
    records = {chroma.words(t, 0, 3, *p): value for t, *p in np.ndindex(125, 20, 20, 20)}
    support.write_filedb("a.sdb", records, chroma.metadata("mesonElemOp", extent=125), page=8192, buckets=8192)
    wall, cpu = norms_run({"chroma": "meson", "file": "a.sdb"}, 125, 1, "x(t,0,0,0)[i,j]")
    print(f"{f'a run on an .sdb of {len(records):,} records':<44} {wall:7.2f} {cpu:7.2f}")
    for extent, vectors in ((1024, 32), (64, 128)):
        tau = np.random.default_rng(1).random((extent, 4, 4, vectors, vectors, 2)).view("c16")[..., 0]
        records = chroma.perambulator_records({(t, 0): tau[t] for t in range(extent)}, "U0.1")
        support.write_filedb("a.sdb", records, chroma.metadata("propElemOp", extent=extent), page=8192, buckets=128)
        with h5py.File("a.h5", "w") as file:
            file["0"] = tau
        (wall, cpu), (_, theirs) = (
            np.subtract(*(norms_run(entry, extent, count, "x(t,t0)[a,b,i,j]") for count in (extent, 1)))
            for entry in ({"chroma": "perambulator", "file": "a.sdb"}, {"file": "a.h5", "dataset": "{from}"})
        )
        what = f"norms of {tau.nbytes >> 20} MiB in an .sdb, {vectors} vectors"
        print(f"{what:<44} {wall:7.2f} {cpu:7.2f} {theirs:9.2f} {theirs / cpu:7.1f}", flush=True)


def write_with_h5py() -> None:
    values = np.ones((SOURCES, SEPARATIONS), "c16")
    with h5py.File("peer.h5", "w") as file:
        for n in range(CORRELATORS):
            file[f"correlators/c{n}"] = values


def merge_with_h5py(paths: list[str]) -> None:
    groups = [h5py.File(path)["correlators"] for path in paths]
    with h5py.File("peer.h5", "w") as file:
        for name in list(groups[0])[::SHARE]:
            file[f"correlators/{name}"] = np.array([group[name][()] for group in groups])


def results() -> None:
    job = {
        "variables": {"cfg": 0},
        "time": {"extent": SEPARATIONS, "sources": list(range(SOURCES))},
        "tensors": {"x(to, from)": {"random": "{cfg}", "shape": [2]}},
        "correlators": {f"c{n}": f"{n + 1} x(t,t0)[i] x(t0,t0)[i]" for n in range(CORRELATORS)},
    }
    Path("job.json").write_text(json.dumps(job))
    paths = [f"out.{cfg}.h5" for cfg in range(CONFIGURATIONS)]
    compare(f"a run with {CORRELATORS:,} correlators", partial(run, paths[0]), write_with_h5py, 1)
    for cfg in range(1, CONFIGURATIONS):
        run(paths[cfg], f"--set=cfg={cfg}")
    merge = partial(quarkloom, "merge", *paths, "-o", "all.h5")
    compare(f"merging {CONFIGURATIONS} of those", merge, partial(merge_with_h5py, paths), 1, SHARE)


if __name__ == "__main__":
    print(f"{'':<44} {'wall s':>7} {'CPU s':>7} {'peer CPU':>9} {'ratio':>7}")
    reading()
    databases()
    results()
