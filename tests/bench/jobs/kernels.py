"""What the baselines share: the job's data, and BLAS calls that count their flops.

BASELINE_BLAS in the environment chooses the calls: numpy (the default), numpy3m, or cupy on a GPU.
"""

import importlib
import os
from pathlib import Path

import h5py
import numpy as np
import yaml
from basis import Elemental
from make_job import ELEMENTAL, PERAMBULATOR

BLAS = os.environ.get("BASELINE_BLAS", "numpy")
xp = importlib.import_module(BLAS.removesuffix("3m"))
blas = importlib.import_module(f"blas_{BLAS}")
Array = np.ndarray
flops = 0  # 8 for each complex multiply-add; copies and plain sums are free


class Data:
    def __init__(self, folder: Path) -> None:
        job = yaml.safe_load((folder / "job.yaml").read_text())
        self.seed: int = job["variables"]["cfg"]
        self.extent: int = job["time"]["extent"]
        self.sources: list[int] = job["time"]["sources"]
        self.separations: list[int] = job["time"]["separations"]
        self.files = {path.name.split(".")[0]: h5py.File(path) for path in folder.glob(f"*.{self.seed}.h5")}

    def tau(self, to: int, start: int) -> Array:
        """[spin, spin, vector, vector], with the boundary's sign."""
        path = PERAMBULATOR.format_map({"to": to % self.extent, "from": start % self.extent})
        array = xp.asarray(self.files["perambulators"][path][()])
        return xp.negative(array, out=array) if (to // self.extent + start // self.extent) % 2 else array

    def elemental(self, kind: str, which: Elemental, t: int) -> Array:
        n, (x, y, z) = which
        return xp.asarray(self.files[kind + "s"][ELEMENTAL.format(t=t % self.extent, n=n, x=x, y=y, z=z)][()])


def count(multiply_adds: int) -> None:
    global flops
    flops += 8 * multiply_adds


def mm(a: Array, b: Array, out: Array | None = None) -> Array:
    out = blas.matmul(a, b, out)
    count(out.size * a.shape[-1])
    return out


def right(x: Array, matrix: Array, out: Array | None = None, weight: complex = 1, keep: bool = False) -> Array:
    """Multiply the last len(matrix) elements of `x` by `matrix`, in one zgemm; `keep` adds to `out`."""
    rows = x.reshape(-1, len(matrix))
    if out is None:
        out = xp.empty((len(rows), matrix.shape[1]), complex)
    assert out.flags.c_contiguous
    blas.gemm(weight, rows, matrix, float(keep), out.reshape(len(rows), -1))
    count(out.size * len(matrix))
    return out


def gram(a: Array, b: Array, conjugate: bool = False) -> Array:
    """The dot product of each a[m] with each b[n], or with its conjugate."""
    count(a.size * len(b))
    return blas.gram(a.reshape(len(a), -1), b.reshape(len(b), -1), conjugate)


def dots(a: Array, b: Array) -> Array:
    """sum_i a[..., i] b[..., i]"""
    count(a.size)
    return blas.dots(a, b)


def axpy(weight: complex, x: Array, out: Array) -> None:
    assert out.flags.c_contiguous
    blas.axpy(weight, x.ravel(), out.ravel())
    count(x.size)


def flat(tau: Array) -> Array:
    """[spin, spin, vector, vector] as a matrix in (spin, vector)."""
    return tau.swapaxes(1, 2).reshape(4 * tau.shape[-1], -1)
