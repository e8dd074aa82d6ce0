"""The functions of blas_numpy.py on a GPU, through CuPy and cuBLAS."""

import cupy as cp
from cupy import cublas

Array = cp.ndarray


def matmul(a: Array, b: Array, out: Array | None) -> Array:
    return cp.matmul(a, b, out=out)


def gemm(alpha: complex, a: Array, b: Array, beta: float, out: Array) -> None:
    cublas.gemm("N", "N", a.astype(complex, copy=False), b.astype(complex, copy=False), out, alpha, beta)


def gram(a: Array, b: Array, conjugate: bool) -> Array:
    return cublas.gemm("H" if conjugate else "T", "N", b.T, a.T).T


def dots(a: Array, b: Array) -> Array:
    return (a * b).sum(-1)


def axpy(alpha: complex, x: Array, out: Array) -> None:
    cublas.axpy(complex(alpha), x, out)
