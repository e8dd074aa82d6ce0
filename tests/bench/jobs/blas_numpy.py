"""The baselines' BLAS calls on the CPU. Matrices are in C order, so BLAS is given their transposes."""

import numpy as np
from scipy.linalg import blas

Array = np.ndarray


def matmul(a: Array, b: Array, out: Array | None) -> Array:
    return np.matmul(a, b, out=out)


def gemm(alpha: complex, a: Array, b: Array, beta: float, out: Array) -> None:
    """out = alpha a b + beta out"""
    blas.zgemm(alpha, b.T, a.T, beta, out.T, overwrite_c=True)


def gram(a: Array, b: Array, conjugate: bool) -> Array:
    """a b^T, or a b^H"""
    return blas.zgemm(1, b.T, a.T, trans_a=1 + conjugate).T


def dots(a: Array, b: Array) -> Array:
    return np.vecdot(a.conj(), b)


def axpy(alpha: complex, x: Array, out: Array) -> None:
    blas.zaxpy(x, out, a=alpha)
