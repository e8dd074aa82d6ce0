"""No command replaces an input, nor a file of another kind without --force."""

import itertools
import os
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder

JOB = """\
include: "in[1]/more.yaml"
time: {extent: 4, sources: 0, separations: 0..1}
tensors:
  a(t): {file: "a{t:02d}.npy"}
  b(t): {file: links.h5, dataset: "/group/t{t}"}
correlators:
  c: a(t)[i] b(t)[i]
"""
RUN = ("run", "job.yaml", "--device=cpu", "--threads=1", "-q")
SAMPLE = ("--vectors=3", "--time=4", "--length=2")
WRITERS = [
    *((*RUN, "-o", "new.h5", "--resume", option) for option in ("--report", "--trace")),
    *(("plan", "job.yaml", option) for option in ("--report", "--dag", "--dot", "--plot")),
    *(("schedule", "x.dag", "--ranks=2", option) for option in ("--order", "--parts", "--report", "--plot")),
    ("show", "out.h5", "--plot"),
]


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


class Overwriting(InEmptyFolder):
    def setUp(self):
        super().setUp()
        Path("job.yaml").write_text(JOB)
        Path("in[1]").mkdir()
        Path("in[1]/more.yaml").write_text("tensors: {unused: {file: table.npy}}\n")
        Path("x.dag").write_text("a 1 0\nb 1 0\nc 1 1 a b\n")
        for name in ("in[1]/table", "a00", "a01", "a03"):
            np.save(name, self.noise(2))
        with h5py.File("links.h5", "w") as links, h5py.File("middle.h5", "w") as middle:
            links["group"] = h5py.SoftLink("/other")
            for t in range(2):
                links[f"other/t{t}"] = h5py.ExternalLink("middle.h5", f"t{t}")
                middle[f"t{t}"] = h5py.ExternalLink(f"end{t}.h5", "x")
                with h5py.File(f"end{t}.h5", "w") as end:
                    end["x"] = self.noise(2)
        self.quarkloom(*RUN, "-o", "out.h5")

    def test_no_input_is_replaced_through_any_link(self):
        Path("soft").symlink_to("a01.npy")
        os.link("a00.npy", "hard")
        Path("linked.h5.checkpoint").symlink_to("end0.h5")
        before = everything()
        data = ("job.yaml", "in[1]/more.yaml", "in[1]/table.npy", "a03.npy", "soft", "hard", "middle.h5", "end1.h5")
        for writer, kept in itertools.product([(*RUN, "-o"), WRITERS[0], WRITERS[3]], data):
            self.refused(["no option allows"], *writer, kept, "--force")
        for words in (
            (*RUN, "-o", "linked.h5"),
            ("schedule", "x.dag", "--order", "./x.dag"),
            ("schedule", "x.dag", "--given", "hard", "--order", "a00.npy"),
            ("show", "out.h5", "--compare", "end0.h5", "--plot", "end0.h5"),
            ("merge", "out.h5", "-o", "./out.h5"),
        ):
            self.refused(["no option allows"], *words, "--force")
        self.assertEqual(everything(), before)
        for name in ("a.npy", "a1x.npy"):  # No key gives these names.
            Path(name).write_text("other")
            self.quarkloom(*RUN, "-o", name, "--force")

    def test_a_file_replaces_one_of_its_kind_and_others_by_force(self):
        Path("notes.json").write_text('{\n  "mass": 0.1\n}\n')
        Path("notes.yaml").write_text("cfg: 10\n")
        for number, writer in enumerate(WRITERS):
            Path(f"made{number}").touch()
            for _ in range(2):
                self.quarkloom(*writer, f"made{number}")
        before = everything()
        for number, writer in enumerate(WRITERS):
            for kept in ("notes.json", "notes.yaml", "new.h5", f"made{0 if number == 1 else 1}"):
                self.refused(["is the output" if kept in writer else "--force"], *writer, kept)
        Path("notes.yaml").rename("other.h5.checkpoint")
        self.refused(["not an older checkpoint"], *RUN, "-o", "other.h5")
        Path("other.h5.checkpoint").rename("notes.yaml")
        self.assertEqual(everything(), before)
        self.quarkloom("plan", "job.yaml", "--dag", "notes.json", "--force")
        self.assertIn("# ID SIZE", Path("notes.json").read_text())

    def test_a_script_or_a_table_is_no_older_order(self):
        for text in "#!/bin/sh\n./go\n", "t,mass\n1,0.5\n":
            Path("kept").write_text(text)
            self.refused(["--force"], "schedule", "x.dag", "--order", "kept")

    def test_one_file_does_not_serve_twice(self):
        Path("dangling").symlink_to("new.h5")
        self.refused(["is the output"], *RUN, "-o", "new.h5", "--report", "dangling")
        self.refused(["is the checkpoint"], *RUN, "-o", "new.h5", "--trace", "new.h5.checkpoint")
        self.refused(["is the DAG"], "plan", "job.yaml", "--dag", "both", "--dot", "./both")

    def test_a_log_on_standard_output_is_added_to(self):
        Path("log").write_text("earlier\n")
        with Path("log").open("a") as log:
            subprocess.run([os.environ["QUARKLOOM"], "plan", "job.yaml", "--dag=/dev/stdout"], stdout=log, check=True)
        self.assertTrue(Path("log").read_text().startswith("earlier\n# ID SIZE"))

    def test_sample_replaces_only_an_unchanged_sample(self):
        self.refused(["job.yaml already exists"], "sample", ".", *SAMPLE)
        self.assertFalse(Path("perambulators.h5").exists())
        self.quarkloom("sample", "free", *SAMPLE)
        with h5py.File("free/noise.h5", "a") as file:
            file["noise"][0] = 1
        self.refused(["noise.h5 already exists"], "sample", "free", *SAMPLE)
        self.quarkloom("sample", "free", *SAMPLE, "--minimal", "--mass=0.3")
        self.assertEqual((Path("free/noise.h5").exists(), Path("free/generalised.h5").exists()), (True, False))
        with Path("free/job.yaml").open("a") as job:
            job.write("  mine: 1\n")
        self.refused(["job.yaml already exists"], "sample", "free", *SAMPLE, "--minimal")
        self.quarkloom("sample", "free", *SAMPLE, "--force")
        self.assertNotIn("mine", Path("free/job.yaml").read_text())

    def test_what_a_killed_writer_left_goes_with_the_next(self):
        for name, words in (
            ("out.h5", (*RUN, "-o", "out.h5", "--resume")),
            ("all.h5", ("merge", "out.h5", "-o", "all.h5")),
            ("noise.h5", ("sample", ".", *SAMPLE, "--force")),
        ):
            stray, another = Path(f".{name}.0123abcd.tmp"), Path(f".{name}.1.0123abcd.tmp")
            stray.touch()
            another.touch()
            self.quarkloom(*words)
            self.assertEqual((stray.exists(), another.exists()), (False, True))


if __name__ == "__main__":
    unittest.main()
