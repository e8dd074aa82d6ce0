"""Holds the naive evaluator to the reference cases, so that the property test measures against something right.

Correlators that would take it long are left out, unless the first argument allows more multiplications.
"""

import os
import sys
from pathlib import Path

import h5py
from naive.evaluate import Evaluator
from naive.expand import OutOfReach
from naive.job import Job


def errors(case, most_work):
    """The relative error of each correlator that is small enough."""
    job = Job(case / "job.yaml", {}, None)
    with h5py.File(case / "expected.h5") as file:
        for head in job.correlators:
            try:
                ((name, (values, _)),) = Evaluator(job, most_work).correlators(head).items()
            except OutOfReach:
                continue
            for group, got in (("correlators", values), ("means", values.mean(axis=0))):
                if f"{group}/{name}" in file:
                    expected = file[group][name][()]
                    assert got.shape == expected.shape, name
                    yield abs(got - expected).max() / (abs(expected).max() or 1)


def main():
    most_work = float(sys.argv[1]) if sys.argv[1:] else 3e6
    cases = sorted(Path(os.environ["QUARKLOOM_ROOT"]).glob("tests/cases/*/job.yaml"))
    found = []
    for job in cases:
        of_case = list(errors(job.parent, most_work))
        print(f"{job.parent.name}: {len(of_case)} correlators, off by {max(of_case, default=0):.1e}", flush=True)
        found += of_case
    return 0 if found and all(error <= 1e-10 for error in found) else 1


if __name__ == "__main__":
    sys.exit(main())
