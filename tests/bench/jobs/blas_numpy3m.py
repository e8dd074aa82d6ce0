"""The functions of blas_numpy.py by OpenBLAS's zgemm3m, which makes a complex product from three real ones.

NumPy and SciPy do not offer it. It is slower than zgemm on small matrices, so those stay as they were.
"""

import ctypes
import ctypes.util

import blas_numpy
import numpy as np
from blas_numpy import Array, axpy, dots

__all__ = ["axpy", "dots", "gemm", "gram", "matmul"]

ZGEMM3M = ctypes.CDLL(ctypes.util.find_library("openblas")).cblas_zgemm3m
ROW_MAJOR, AS_STORED, TRANSPOSED = 101, 111, 112
SHORTEST_SIDE = 96


def gains(a: Array, b: Array) -> bool:
    return min(*a.shape[-2:], *b.shape[-2:]) >= SHORTEST_SIDE and a.dtype == b.dtype == complex


def address(x: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(x.ctypes.data)


def stored(x: Array) -> tuple[Array, int]:
    """A matrix in C order, and how to read it as x."""
    return (x.T, TRANSPOSED) if x.flags.f_contiguous else (np.ascontiguousarray(x), AS_STORED)


def gemm(alpha: complex, a: Array, b: Array, beta: float, out: Array) -> None:
    if not gains(a, b):
        blas_numpy.gemm(alpha, a, b, beta, out)
        return
    depth, factors = a.shape[1], np.array([alpha, beta], complex)
    (a, read_a), (b, read_b) = stored(a), stored(b)
    operands = (address(factors), address(a), a.shape[1], address(b), b.shape[1], address(factors[1:]))
    ZGEMM3M(ROW_MAJOR, read_a, read_b, *out.shape, depth, *operands, address(out), out.shape[1])


def matmul(a: Array, b: Array, out: Array | None) -> Array:
    if b.ndim < 2 or not gains(a, b) or (out is not None and not out.flags.c_contiguous):
        return blas_numpy.matmul(a, b, out)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
    if out is None:
        out = np.empty((*batch, a.shape[-2], b.shape[-1]), complex)
    for index in np.ndindex(batch):
        gemm(1, a[index], b[index], 0, out[index])
    return out


gram = blas_numpy.gram  # Its results have a few dozen rows.
