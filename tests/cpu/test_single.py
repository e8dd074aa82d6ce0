"""Single precision from end to end, at the edges of its range."""

import os
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np

TENSORS = """
tensors:
  A(n): {random: 1, shape: [20, 20]}
  faint: {values: [[1e-50, 2e-50], [3e-50, 5e-50]]}
  S: {random: 2, shape: [2, 2]}
define:
  B[i,j]: 1e-20 A(0)[i,j] + 3e-20 A(1)[j,i]
  C[i,j]: 1e-45 A(2)[i,k] A(3)[k,j] + 2e-45 A(4)[i,j]
  D[i,j]: 1e30 A(5)[i,j] + 2e30 A(6)[i,j]
correlators:
"""
WEIGHTED = """
  closed: B[i,j] B[j,k] C[k,i]
  open[i,k]: B[i,j] B[j,l] C[l,k]
  large[i,k]: D[i,j] D[j,k]
  both[i]: D[i,j] D[j,k] C[k,i]
  constant[a,c]: faint[a,b] S[b,c]
"""


def run(correlators, precision, **environment):
    Path("job.yaml").write_text(TENSORS + correlators)
    command = [os.environ["QUARKLOOM"], "run", "job.yaml", "-o", "out.h5", "--force", "--device", "cpu"]
    done = subprocess.run(
        [*command, "--precision", precision], capture_output=True, text=True, env=os.environ | environment
    )
    if done.returncode:
        return done, None
    with h5py.File("out.h5") as file:
        return done, {name: values[()] for name, values in file["correlators"].items()}


class Range(unittest.TestCase):
    def test_weights_beyond_the_range_are_kept(self):
        exact, single = (run(WEIGHTED, precision)[1] for precision in ("double", "single"))
        for name, values in exact.items():
            with self.subTest(name):
                self.assertLess(np.abs(single[name] - values).max(), 1e-5 * np.abs(values).max())

    def test_a_weight_only_scales(self):
        _, values = run("  plain[i,k]: A(0)[i,j] A(1)[j,k]\n  weighted[i,k]: 1e-60 A(0)[i,j] A(1)[j,k]", "double")
        np.testing.assert_allclose(1e60 * values["weighted"], values["plain"], rtol=1e-12)

    def test_the_environment_chooses_the_kernels(self):
        self.assertEqual(run(WEIGHTED, "double", QUARKLOOM_KERNELS="portable")[0].returncode, 0)
        done, _ = run(WEIGHTED, "double", QUARKLOOM_KERNELS="mmx")
        self.assertEqual(done.returncode, 2)
        self.assertIn("'mmx'", done.stderr)


if __name__ == "__main__":
    unittest.main()
