"""The benchmark jobs must agree with the programs that were written by hand for them.

The arguments go to make_job.py, and choose the size.
"""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from cluster.runs import assert_same, correlators, quarkloom

BENCH = Path(os.environ["QUARKLOOM_ROOT"], "tests/bench/jobs")
JOBS = ["mesons", "two-mesons", "three-mesons", "nucleon-pion", "two-nucleons"]

if not all(map(importlib.util.find_spec, ["scipy", "opt_einsum"])):
    print("skipped: this needs SciPy and opt_einsum")
    sys.exit(77)

os.environ["OMP_NUM_THREADS"] = "1"
for name in JOBS:
    subprocess.run([sys.executable, BENCH / "make_job.py", name, name, *sys.argv[1:]], check=True)
    subprocess.run([sys.executable, BENCH / "baseline.py", name, name, f"{name}/expert.h5"], check=True)
    quarkloom("run", f"{name}/job.yaml", "-o", f"{name}/ours.h5")
    assert_same(f"{name}/ours.h5", correlators(f"{name}/expert.h5"), 1e-10)
    print(f"{name}: ok", flush=True)
