"""The commands of the tutorial and the README run, and print and draw what those say they do."""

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
        printed = self.output_of("bash", "-ec", blocks("sh"))
        self.assertIn(blocks("yaml"), printed)
        self.assertIn(blocks("text"), printed)
        np.testing.assert_allclose(circles("ensemble.svg"), circles(ROOT / "docs" / "guide" / "tutorial.svg"), atol=0.11)
        lowest = float(re.search(r"energies: \[(\S+)", self.output_of(sys.executable, "-c", blocks("python")))[1])
        self.assertAlmostEqual(lowest, 4 * np.log(1.5), delta=0.05)

    def test_the_job_of_the_readme(self):
        Path("job.yaml").write_text(each_block("yaml", "README.md")[0])
        commands = each_block("sh", "README.md")[1]
        if not shutil.which("mpirun") or "MPI: none" in self.quarkloom("--version").stdout:
            commands = commands.replace("mpirun -np 2 ", "")
        printed = self.output_of("bash", "-ec", commands)
        self.assertIn("two_pions", printed)
        self.assertIn(f"{2 * np.log(1.5):.2f}", printed)


if __name__ == "__main__":
    unittest.main()
