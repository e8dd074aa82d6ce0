"""Time a hand-written baseline in CuPy on a job of tests/gpu/large, and print the seconds for one pair.

The data are random and already on the GPU, which favours the baseline: quarkloom's times include its uploads.
"""

import argparse
import os
import time

os.environ.setdefault("BASELINE_BLAS", "cupy")

from baseline import EXPERTS
from basis import Elemental, make_basis
from kernels import Array, Data, xp

SEPARATIONS = 16  # Of each source in those jobs.


class RandomData(Data):
    def __init__(self, vectors: int, separations: int) -> None:
        self.separations = list(range(1, separations + 1))
        shapes = {"tau": [4, 4, vectors, vectors], "meson": [vectors] * 2, "baryon": [min(vectors, 128)] * 3}
        self.noise = {kind: xp.random.normal(0, 1 / vectors, [*shape, 2]) for kind, shape in shapes.items()}

    def tau(self, to: int, start: int) -> Array:
        return self.noise["tau"].view(complex)[..., 0]

    def elemental(self, kind: str, which: Elemental, t: int) -> Array:
        return self.noise[kind].view(complex)[..., 0]


def seconds_for_a_source(name: str, data: Data) -> float:
    start = time.perf_counter()
    matrices = list(EXPERTS[name](make_basis(name, 1), data, 0))
    complex(matrices[-1].sum())  # Waits for the GPU.
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[name for name in EXPERTS if name != "three-mesons"])
    parser.add_argument("vectors", type=int)
    args = parser.parse_args()
    seconds_for_a_source(args.name, RandomData(args.vectors, 2))  # Compiles CuPy's kernels and fills its pool.
    print(seconds_for_a_source(args.name, RandomData(args.vectors, SEPARATIONS)) / SEPARATIONS)


if __name__ == "__main__":
    main()
