"""Compute a benchmark job's correlators with NumPy, and print the CPU seconds and flops as JSON."""

import argparse
import ctypes
import json
import sys
import time
from pathlib import Path

import expert_baryons
import expert_mesons
import h5py
import kernels
import numpy as np
import per_diagram
from basis import make_basis

EXPERTS = {
    "mesons": expert_mesons.mesons,
    "two-mesons": expert_mesons.two_mesons,
    "three-mesons": expert_mesons.three_mesons,
    "nucleon-pion": expert_baryons.nucleon_pion,
    "two-nucleons": expert_baryons.two_nucleons,
}


def reuse_freed_memory() -> None:
    """Keep glibc from returning large temporaries to the kernel, which would fault them in again."""
    if sys.platform == "linux":
        m_trim_threshold, m_mmap_max, mallopt = -1, -4, ctypes.CDLL(None).mallopt
        mallopt(m_trim_threshold, -1)
        mallopt(m_mmap_max, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPERTS)
    parser.add_argument("dir", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--style", choices=["expert", "einsum"], default="expert")
    parser.add_argument("--sample", type=int, metavar="K", help="einsum: extrapolate from K of each size; no OUT")
    args = parser.parse_args()
    if args.sample is not None and (args.style != "einsum" or args.sample < 1):
        parser.error("--sample takes a positive number, and needs --style einsum")
    reuse_freed_memory()
    data = kernels.Data(args.dir)
    basis = make_basis(args.name, data.seed)
    diagrams = per_diagram.wick(basis) if args.style == "einsum" else {}
    report: dict[str, float] = {"diagrams": len(diagrams)} if diagrams else {}
    if args.sample:
        seconds, flops = per_diagram.estimate(basis, diagrams, data, args.sample)
        print(json.dumps({"seconds": round(seconds, 3), "flops": flops, **report, "extrapolated": True}))
        return
    start = time.process_time()
    sources = (
        per_diagram.matrices(basis, diagrams, data, t0) if diagrams else EXPERTS[args.name](basis, data, t0)
        for t0 in data.sources
    )
    result = np.array([[matrix.tolist() for matrix in matrices] for matrices in sources])
    with h5py.File(args.out, "w") as f:
        f.attrs["format"] = 1
        f["sources"], f["separations"] = data.sources, data.separations
        f["correlators/" + args.name] = result
    print(json.dumps({"seconds": round(time.process_time() - start, 3), "flops": kernels.flops, **report}))


if __name__ == "__main__":
    main()
