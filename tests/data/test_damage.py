"""A damaged output is refused at once, and never read as other numbers."""

import os
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import ROOT, InEmptyFolder, correlators

os.environ["LSAN_OPTIONS"] = "detect_leaks=0"  # HDF5 itself leaks a header whose checksum is wrong.
JOB = {
    "variables": {"cfg": "20"},
    "time": {"extent": 4, "sources": "0, 1"},
    "tensors": {"x(t)": {"file": "x.{cfg}.npy"}},
    "correlators": {"small": {"rows": {"name": "x(t)[0]"}}, "large[i,j]": "x(t)[i] x(t0)[j]"},
}
RESUME = ("run", "job.json", "-o", "out.h5", "--resume", "--device=cpu", "--threads=1")


def flipped(sound, at):
    return sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :]


def zeroed(sound, start, end):
    return sound[:start] + bytes(end - start) + sound[end:]


class Damage(InEmptyFolder):
    def test_any_reader_notices_other_numbers(self):
        np.save("x.20.npy", self.noise(4, 70))
        expected = self.run_job(JOB)
        sound = Path("out.h5").read_bytes()
        with h5py.File("out.h5") as file:
            last = file["correlators/large"].id.get_chunk_info(1)
        small = sound.index(expected["small"].tobytes())
        for damaged in (
            flipped(sound, small + 3),
            flipped(sound, last.byte_offset + 1000),
            zeroed(sound, last.byte_offset, last.byte_offset + last.size),
            zeroed(sound, last.byte_offset + 4096, len(sound)),
        ):
            Path("out.h5").write_bytes(damaged)
            self.assertRaises((OSError, KeyError, RuntimeError), correlators, "out.h5")
            for words in (RESUME, ("merge", "out.h5", "-o", "never.h5"), ("show", "out.h5")):
                self.refused(["damaged"], *words)
        self.assertEqual(list(Path().glob("*never*")), [])

    def test_damage_anywhere_changes_nothing_that_is_shown(self):
        np.save("x.20.npy", self.noise(4, 2))
        self.run_job(JOB)
        sound, table = Path("out.h5").read_bytes(), self.quarkloom("show", "out.h5").stdout
        heap = sound.index(b"GCOL")
        places = [
            *range(50, len(sound), len(sound) // 20),
            heap + 24,
            *(sound.index(x, heap) for x in (b"20", b"name")),
        ]
        refusals = 0
        for damaged in (*(flipped(sound, at) for at in places), *(zeroed(sound, at, len(sound)) for at in places)):
            Path("out.h5").write_bytes(damaged)
            done = self.attempt("show", "out.h5")
            self.assertIn((done.returncode, done.stdout), ((2, ""), (0, table)))
            refusals += done.returncode == 2
        self.assertGreater(refusals, len(places))

    def test_a_damaged_heap_of_format_1_hangs_nothing(self):
        sound = (ROOT / "tests/data/format-1/10.h5").read_bytes()
        heap = sound.index(b"GCOL")
        for damaged in (
            zeroed(sound, heap + 16, heap + 4096),
            zeroed(sound, heap + 200, heap + 4096),
            flipped(sound, heap + 27),
        ):
            Path("out.h5").write_bytes(damaged)
            self.refused(["damaged"], "show", "out.h5")


if __name__ == "__main__":
    unittest.main()
