"""Outputs, merged files and checkpoints of format 1, as version 0.1.0 wrote them, still show, merge and resume."""

import json
import os
import shutil
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import ROOT, InEmptyFolder, correlators

RUN = ("run", "job.yaml", "--device=cpu", "--threads=1")


def data(cfg):
    return cfg + np.arange(8.0).reshape(4, 2)


def expected(cfg, sources=(0, 2)):
    x = data(cfg)
    return np.array([[x[(t0 + dt) % 4] @ x[t0] for dt in range(3)] for t0 in sources])


class Format1(InEmptyFolder):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/data/format-1", ".", dirs_exist_ok=True)
        for cfg in (10, 20, 30):
            np.save(f"x.{cfg}.npy", data(cfg))
            os.utime(f"x.{cfg}.npy", (cfg, cfg))  # Format 1 knows its data by name, size and date.

    def test_show(self):
        for name, values in (("10.h5", expected(10)), ("merged.h5", (expected(10) + expected(20)) / 2)):
            text = self.quarkloom("show", name, "--all").stdout
            for words in ("weight=1", "group/matrix[first,second]", *(f"{x:.9e}" for x in values.mean(axis=0))):
                self.assertIn(words, text)

    def test_merge_with_each_other_and_with_new_outputs(self):
        self.quarkloom(*RUN, "--set=cfg=30", "-o", "30.h5")
        self.quarkloom("merge", "10.h5", "20.h5", "30.h5", "-o", "all.h5")
        np.testing.assert_array_equal(correlators("all.h5")["c"], [expected(cfg) for cfg in (10, 20, 30)])
        with h5py.File("all.h5") as file:
            self.assertEqual(list(file["configurations"]), [10, 20, 30])
            self.assertEqual(list(file["correlators/group/matrix"].dims[3][0].asstr()), ["first", "second"])
            self.assertEqual(file["run/job"][()], Path("job.yaml").read_bytes())

    def test_sources_are_joined_and_a_changed_weight_is_refused(self):
        self.quarkloom("merge", "10.h5", "20.h5", "10-source-1.h5", "-o", "mean.h5", "--average-sources")
        self.assert_close(
            correlators("mean.h5")["c"], np.array([expected(10, (0, 1, 2)).mean(0), expected(20).mean(0)])
        )
        self.refused(["same configuration", "`weight`"], "merge", "10.h5", "10-weight-2.h5", "-o", "never.h5")

    def test_a_finished_output_resumes_until_its_data_change(self):
        self.assertIn("finished already", self.quarkloom(*RUN, "-o", "10.h5", "--resume").stderr)
        np.save("x.10.npy", data(20))
        self.refused(["input files"], *RUN, "-o", "10.h5", "--resume")

    def test_a_checkpoint_resumes_until_its_data_change(self):
        os.utime("x.10.npy", (11, 11))
        self.refused(["input files"], *RUN, "-o", "out.h5", "--resume")
        os.utime("x.10.npy", (10, 10))
        self.quarkloom(*RUN, "-o", "out.h5", "--resume", "--report=report.json")
        report = json.loads(Path("report.json").read_text())
        self.assertEqual((report["pairs_resumed"], report["ranks"][0]["pairs"]), (4, 2))
        np.testing.assert_array_equal(correlators("out.h5")["c"], expected(10))
        os.utime("x.10.npy", (11, 11))  # The new output knows all its data by their numbers.
        self.assertIn("finished already", self.quarkloom(*RUN, "-o", "out.h5", "--resume").stderr)
        with h5py.File("out.h5") as file:
            self.assertEqual(len(file["run/digests"]), 4)


if __name__ == "__main__":
    unittest.main()
