"""The commands of the tutorial and the README run, and print and draw what those say they do."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from support import ROOT, InEmptyFolder


def each_block(language, page):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def blocks(language):
    return "".join(each_block(language, "docs/guide/tutorial.md"))


def circles(path):
    return np.array([[float(c.get("cx")), float(c.get("cy"))] for c in ElementTree.parse(path).findall(".//{*}circle")])


class Tutorial(InEmptyFolder):
    def output_of(self, *command):
        path = f"{Path(os.environ['QUARKLOOM']).parent}:{os.environ['PATH']}"
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path}, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_the_page(self):
        if "LAPACK: none" in self.quarkloom("version").stdout:
            self.skipTest("this build has no LAPACK")
        printed = self.output_of("bash", "-ec", blocks("sh"))
        self.assertIn(blocks("yaml"), printed)
        self.assertIn(blocks("text"), printed)
        np.testing.assert_allclose(circles("levels.svg"), circles(ROOT / "docs" / "guide" / "levels.svg"), atol=0.5)
        shift, error = map(float, self.output_of(sys.executable, "-c", blocks("python")).split()[1::2])
        self.assertLess(abs(shift), 3 * error)
        matrices = json.loads(Path("levels.json").read_text())["matrices"]
        self.assertEqual(len(matrices), 4)
        for matrix in matrices.values():
            self.check_against_free_quarks(matrix)

    def check_against_free_quarks(self, matrix):
        """A pion with p^2 = n has n quarks that move with one unit of momentum."""
        unit = 2 * np.pi / 8
        mass = 1.5 - np.cos(unit)
        quarks = np.log(1.5), np.arccosh(1 + (mass**2 + np.sin(unit) ** 2) / (2 * (1 + mass)))
        for level, free in zip(matrix["levels"], matrix["non_interacting"], strict=True):
            moving = sum(map(int, re.findall(r"\d", free["hadrons"])))
            energy = (4 - moving) * quarks[0] + moving * quarks[1]
            for found in level, free:
                self.assertLess(abs(found["energy"] - energy), 3 * found["error"])
                momentum = unit * np.linalg.norm(matrix["momentum"])
                self.assertAlmostEqual(np.hypot(found["energy_cm"], momentum), found["energy"])
        (threshold,) = matrix["thresholds"]
        self.assertLess(abs(threshold["energy_cm"] - 4 * quarks[0]), 3 * threshold["error_cm"])

    def test_the_job_of_the_readme(self):
        Path("job.yaml").write_text(each_block("yaml", "README.md")[0])
        commands = each_block("sh", "README.md")[1]
        if not shutil.which("mpirun") or "MPI: none" in self.quarkloom("--version").stdout:
            commands = commands.replace("mpirun -np 2 ", "")
        printed = self.output_of("bash", "-ec", commands)
        self.assertIn("rho/P0_1_1/B2", printed)
        self.assertIn(f"{2 * np.log(1.5):.2f}", printed)


if __name__ == "__main__":
    unittest.main()
