"""A run knows its data by the numbers that it reads: the same ones resume from anywhere, and other ones never mix."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder, correlators, write_job, write_sbt

LAUNCHER = [sys.argv.pop(), "-np"] if sys.argv[1:] == ["mpirun"] else []
T = 8
JOB = {
    "variables": {"folder": ".", "name": "a.npy", "weight": 1},
    "time": {"extent": T, "sources": f"0..{T - 1}", "separations": "0, 1"},
    "tensors": {"a(t)": {"file": "{folder}/{name}"}, "b(t)": {"file": "{folder}/links.h5", "dataset": "b"}},
    "correlators": {"c": "({weight}) a(t0)[i,j] b(t)[j,i]"},
}
RUN = ("run", "job.json", "-o", "out.h5", "--device=cpu", "--threads=2", "--report=report.json")


def write_b(b, name="end.h5"):
    with h5py.File(name, "w") as file:
        file["b"] = b


def link(name, target):
    with h5py.File(name, "w") as file:
        file["b"] = h5py.ExternalLink(target, "b")


def report():
    return json.loads(Path("report.json").read_text())


class Resume(InEmptyFolder):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.noise(2, T, 3, 3)
        np.save("a.npy", self.a)
        write_b(self.b)
        link("links.h5", "middle.h5")
        link("middle.h5", "end.h5")
        write_job(JOB)

    def stop_at_last_source(self, *options):
        """Leaves a checkpoint of the first sources, and sound data."""
        damaged = self.a.copy()
        damaged[-1, 1, 1] = np.nan
        np.save("a.npy", damaged)
        self.refused(["NaN"], *RUN, *options)
        np.save("a.npy", self.a)

    def resumed(self, *options, tolerance=1e-13):
        """Resumes, checks the result, and gives the number of pairs that were taken up."""
        self.said = self.quarkloom(*RUN, "--resume", *options).stderr
        expected = np.stack([np.einsum("tij,tji->t", self.a, np.roll(self.b, -dt, 0)) for dt in (0, 1)], axis=1)
        self.assert_close(correlators("out.h5")["c"], expected, tolerance)
        return report()["pairs_resumed"]

    def test_the_same_numbers_resume_from_any_path_date_and_format(self):
        self.stop_at_last_source()
        Path("staged").mkdir()
        write_b(self.b, "staged/links.h5")
        write_sbt("staged/a.sbt", self.a.astype(">c16"), [((0, 0, 0), self.a.shape)])
        elsewhere = ("--set=folder=staged", "--set=name=a.sbt")
        self.refused(["other variables"], *RUN, "--resume", *elsewhere, "--set=weight=2")
        self.assertGreaterEqual(self.resumed(*elsewhere), 2 * T - 6)
        self.assertNotIn("warning: ", self.said.replace("warning: the 2 threads", ""))
        np.save("a.npy", np.asfortranarray(self.a))
        self.assertEqual(self.resumed(), 2 * T)

    def test_only_the_pairs_of_changed_tensors_are_computed_again(self):
        for precision, tolerance in ("--precision=double", 1e-13), ("--precision=single", 1e-5):
            self.stop_at_last_source(precision)
            self.b[2, 2, 2] += 1e-3
            write_b(self.b)
            self.stop_at_last_source(precision, "--resume")
            self.b[2, 2, 2] += 1e-3  # Neither version in the checkpoint will do.
            dated = Path("end.h5").stat()
            write_b(self.b)
            os.utime("end.h5", ns=(dated.st_atime_ns, dated.st_mtime_ns))
            self.assertIn(self.resumed(precision, tolerance=tolerance), range(2 * T - 8, 2 * T - 3))
            self.assertRegex(self.said, r"2 of the pairs .* again, .*tensor b\(2\)")
            Path("out.h5").unlink()

    def test_wholly_other_numbers_are_refused_and_lose_nothing(self):
        self.stop_at_last_source()
        saved = Path("out.h5.checkpoint").read_bytes()
        self.b = 2 * self.b
        write_b(self.b, "other.h5")
        link("middle.h5", "other.h5")
        self.refused(["other input files", "tensor b("], *RUN, "--resume")
        self.assertEqual(Path("out.h5.checkpoint").read_bytes(), saved)
        self.assertEqual(self.resumed("--force"), 0)
        link("middle.h5", "end.h5")
        self.refused(["out.h5 was made from other input files"], *RUN, "--resume")

    def change_during_run(self, change, launcher=()):
        """Calls `change` while a run waits, some way in. Gives its status and its messages."""
        length = 64 if os.environ.get("QUARKLOOM_SANITIZE") else 320  # Either takes some tenths of a second.
        slow = {"x(t, n)": {"random": 1, "shape": [length, length]}}
        busy = {"busy": "x(t,0)[i,j] x(t0,1)[j,k] x(t,2)[k,l] x(t0,3)[l,i]"}
        times = {"extent": T, "sources": f"0..{T - 1}"}
        write_job(JOB | {"time": times, "tensors": JOB["tensors"] | slow, "correlators": JOB["correlators"] | busy})
        command = [*launcher, os.environ["QUARKLOOM"], *RUN, "--force", "--threads=1"]
        checkpoint = Path("out.h5.checkpoint")
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            while run.poll() is None and not (checkpoint.exists() and checkpoint.stat().st_size > 100):
                time.sleep(0.001)
            run.send_signal(signal.SIGSTOP)
            self.assertFalse(Path("out.h5").exists(), "the run was not caught half-way")
            change()
            run.send_signal(signal.SIGCONT)
            said = run.communicate(timeout=200)[1]
        checkpoint.unlink(missing_ok=True)
        return run.returncode, said

    def test_a_file_that_changes_during_a_run_fails_it(self):
        write_b(2 * self.b, "other.h5")
        link("next.h5", "other.h5")
        for change in (
            lambda: np.load("a.npy", mmap_mode="r+").fill(1),
            lambda: Path("next.h5").replace("middle.h5"),
        ):
            status, said = self.change_during_run(change)
            self.assertEqual((status, Path("out.h5").exists()), (2, False), said)
            self.assertIn("changed during the run", said)
        status, said = self.change_during_run(lambda: Path(shutil.copyfile("a.npy", "copy")).replace("a.npy"))
        self.assertEqual(status, 0, said)

    @unittest.skipUnless(LAUNCHER, "this build has no MPI")
    def test_ranks_with_different_copies_fail(self):
        Path("second").mkdir()
        np.save("second/a.npy", self.a)
        write_b(self.b, "second/links.h5")
        write_job(JOB | {"time": {"extent": T, "sources": f"0..{T - 1}"}})
        rank = [os.environ["QUARKLOOM"], *RUN, "--force", "--threads=1", "--split=pairs"]
        command = [*LAUNCHER, "1", *rank, ":", "-np", "1", "-wdir", "second", *rank]
        subprocess.run(command, check=True, capture_output=True, timeout=200)
        with h5py.File("out.h5") as file:
            self.assertEqual(len(file["run/digests"]), 2 * T)
        np.save("second/a.npy", 2 * self.a)
        write_b(2 * self.b, "second/links.h5")
        done = subprocess.run(command, check=False, capture_output=True, text=True, timeout=200)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("different copies", done.stderr)


if __name__ == "__main__":
    unittest.main()
