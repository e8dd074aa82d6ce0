"""Single precision holds at every pair, however the tensors fall. The argument is a launcher for several ranks."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from data.support import ROOT, InEmptyFolder, correlators, write_job

LAUNCHER = sys.argv[1:]
T = 12
SINGLE = ("--precision", "single")
RING = "[i,j] {}[j,k] {}[k,i]"
LIGHT, HEAVY, FLAT = "line(0,dt)", "line(1,dt)", "line(2,t)"
JOB = {
    "time": {"extent": T, "sources": [5, 0]},
    "tensors": {"line(f, t)": {"file": "line.npy", "zeros": "allowed"}},
    "define": {"both(n)[i,j]": "line(0,n)[i,j] + 1e40 line(1,n)[i,j]"},
    "correlators": {
        "light": LIGHT + RING.format(LIGHT, LIGHT),
        "heavy": HEAVY + RING.format(HEAVY, FLAT),
        "crossing": "both(dt)" + RING.format("both(dt)", "both(t)"),
        "open[i,k]": f"{HEAVY}[i,j] {HEAVY}[j,k] + 1e-50 {LIGHT}[i,j] line(0,t0)[j,k] + 1e-80 {FLAT}[k,i]",
        "masked[i,j]": f"line(3,t)[i,j] + {HEAVY}[i,j]",
        "empty[i,j]": f"1e99 line(4,t)[i,j] + {HEAVY}[i,j]",
    },
}


class Falloffs(InEmptyFolder):
    def write_lines(self, side=5, dtype=float):
        """Positive, so that nothing cancels: light, heavy, flat, zero at odd times, and zero."""
        falls = np.array([1e-2, 1e-9, 1, 1, 1]).reshape(5, 1) ** np.arange(T)
        falls[3, 1::2] = falls[4] = 0
        np.save("line.npy", (abs(self.noise(5, T, side, side)) * falls[:, :, None, None]).astype(dtype))

    def assert_agree(self, got, expected, tolerance=3e-6):
        for name, values in expected.items():
            np.testing.assert_allclose(got[name], values, rtol=tolerance, err_msg=name)

    def test_sums_of_tensors_that_fall_differently(self):
        for side, dtype in ((1, float), (5, ">c16"), (70, complex)):
            self.write_lines(side, dtype)
            self.assert_agree(self.run_job(JOB, *SINGLE), self.run_job(JOB))

    def test_tensors_that_are_stored_in_single_precision(self):
        for dtype in (np.float32, np.complex64):
            self.write_lines(dtype=dtype)
            self.assert_agree(self.run_job(JOB, *SINGLE), self.run_job(JOB))

    def test_a_sample_that_misses_the_large_elements_is_not_trusted(self):
        self.write_lines(100)
        lines = np.load("line.npy")
        lines[:, :, :99] *= 1e-17
        np.save("line.npy", lines)
        job = JOB | {"correlators": {"c": JOB["correlators"]["light"]}}
        self.assert_agree(self.run_job(job, *SINGLE), self.run_job(job))

    def test_tensors_that_fall_alike_cost_no_flops(self):
        self.write_lines()
        job = JOB | {"correlators": {"c[i,k]": f"{HEAVY}[i,j] ({FLAT}[j,k] + line(2,t0)[k,j]) + {HEAVY}[k,i]"}}
        flops = []
        for options in ((), SINGLE):
            self.run_job(job, "--report", "report.json", *options)
            flops.append(json.loads(Path("report.json").read_text())["flops"])
        self.assertLess(flops[1], 1.2 * flops[0])

    def test_the_triton_in_the_middle_of_a_long_lattice(self):
        self.quarkloom("sample", "free", "--time", 96, "--vectors", 3, "--minimal")
        job = ROOT / "inputs/three-nucleons.yaml"
        settings = [f"--set=data={Path('free').resolve()}", "--set=T=96", "--set=separations=1..45 step 4"]
        self.assert_agree(self.run_job(job, *settings, *SINGLE), self.run_job(job, *settings), 3e-5)

    @unittest.skipUnless(LAUNCHER, "this build has no MPI, or has sanitizers")
    def test_ranks_share_the_exponents(self):
        self.write_lines()
        words = [os.environ["QUARKLOOM"], "run", write_job(JOB), "-o", "ranks.h5", "--device=cpu", "--split=trees"]
        subprocess.run([*LAUNCHER, *words, *SINGLE], check=True)
        self.assert_agree(correlators("ranks.h5"), self.run_job(JOB))


unittest.main(argv=sys.argv[:1])
