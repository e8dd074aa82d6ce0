"""merge counts each configuration once, under its own number."""

import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder, correlators

JOB = {
    "variables": {"cfg": "10", "stream": "a", "first": "0", "last": "0", "mass": "0.4", "weight": "1"},
    "time": {"extent": 6, "sources": "{first}..{last}", "separations": "0..2"},
    "tensors": {
        "light(t)": {"file": "light.{stream}.{cfg}.npy"},
        "strange(t)": {"file": "strange.{stream}.{cfg}.{mass}.npy"},
        "table": {"file": "table.npy"},
        "ones(t)": {"file": "ones.npy"},
    },
    "correlators": {"c": "({weight}) light(t)[i] table[i] ones(t)[i,j] strange(t0)[j]"},
}


class Configurations(InEmptyFolder):
    def setUp(self):
        super().setUp()
        np.save("table.npy", [1.0, 2.0])
        np.save("ones.npy", np.broadcast_to(3 * np.eye(2), (6, 2, 2)))

    def make(self, *options, job=JOB, **variables):
        v = JOB["variables"] | variables
        for name in "light.{stream}.{cfg}.npy", "strange.{stream}.{cfg}.{mass}.npy":
            if not Path(name.format(**v)).exists():
                np.save(name.format(**v), self.noise(6, 2).real)
        output = f"run{len(list(Path().glob('run*.h5')))}.h5"
        self.run_job(job, *options, *(f"--set={name}={value}" for name, value in variables.items()), output=output)
        return output

    def merged(self, *words):
        self.said = self.quarkloom("merge", *words, "-o", "all.h5", "--force").stderr
        with h5py.File("all.h5") as file:
            return list(file["configurations"]), file["correlators/c"][()]

    def not_merged(self, words, *files):
        self.refused(words, "merge", *files, "-o", "never.h5")

    def test_runs_with_other_sources_are_joined(self):
        whole = [correlators(self.make(cfg=cfg, last=3))["c"] for cfg in (10, 20)]
        late, early, overlapping = self.make(first=3, last=3), self.make(last=2), self.make(first=2, last=3)
        other, short = self.make(cfg=20, last=3), self.make(cfg=20, first=1, last=1)
        for files in (late, other, early), (early, other, overlapping, "--memory=1"):
            numbers, values = self.merged(*files)
            self.assertEqual((numbers, self.said), ([10, 20], ""))
            np.testing.assert_array_equal(values, whole)
        self.assertEqual(self.merged(late, early)[0], [10])

        self.not_merged(["--average-sources"], late, early, short)
        numbers, values = self.merged(late, short, early, "--average-sources")
        self.assertEqual(numbers, [10, 20])
        self.assert_close(values, np.array([whole[0].mean(axis=0), whole[1][1]]))
        self.assertIn("2 configurations, 1 to 4 sources", self.quarkloom("show", "all.h5").stdout)
        with h5py.File("all.h5") as file:
            self.assertEqual(list(file["run/members/positions"]), [0, 1, 0])
            self.assertEqual(file["run/members/source_times"][()].tolist(), [[3, -1, -1], [1, -1, -1], [0, 1, 2]])
        self.not_merged(["same configuration"], late, other, self.make(first=3, last=3))

    def test_streams_keep_their_names_and_numbers(self):
        members = [("a/1", 10), ("a/1", 20), ("b", 10)]
        Path("light.a").mkdir()
        Path("strange.a").mkdir()
        files = [self.make(stream=stream, cfg=cfg) for stream, cfg in members]
        self.not_merged(["more than one variable"], *files)
        self.assertEqual(self.merged(*files, "--vary=stream", "--vary=cfg")[0], [10, 20, 10])
        with h5py.File("all.h5") as file:
            self.assertEqual(list(file["streams"].asstr()), ["a/1", "a/1", "b"])
        export = ("--vary=cfg", "--vary=stream", "--format=pyerrors", "-o", "pe", "--force")
        self.quarkloom("merge", *files, *export)
        self.assertEqual(sorted(map(str, Path().glob("pe.*"))), ["pe.a_1.10.h5", "pe.a_1.20.h5", "pe.b.10.h5"])
        self.quarkloom("merge", *files[:2], *export)
        self.assertEqual(sorted(map(str, Path().glob("pe.*"))), ["pe.10.h5", "pe.20.h5"])

    def test_numbers_are_never_made_up_in_silence(self):
        self.assertEqual(self.merged(self.make(cfg="x"), self.make(cfg="y"))[0], [0, 1])
        self.assertIn("count from 0", self.said)
        self.not_merged(["same number"], self.make(cfg="10"), self.make(cfg="010"))
        self.not_merged(["`cfg`", "--vary cfg"], self.make(cfg="0.1"), self.make(cfg="0.2"))

    def test_runs_that_share_data_are_no_ensemble(self):
        first = self.make()
        self.not_merged(["`light`", "`mass` (0.4 in run0.h5, 5 in run1.h5)"], first, self.make(mass=5))
        self.not_merged(["read the same numbers", "`weight`"], first, self.make(weight=2), "--vary=weight")
        np.save("strange.a.20.0.4.npy", np.load("strange.a.10.0.4.npy").astype(">c16"))
        copied = self.make(cfg=20)
        self.not_merged(["`strange`", "--shared strange"], first, copied)
        self.assertEqual(self.merged(first, copied, "--shared=strange")[0], [10, 20])
        self.not_merged(["no tensor `odd`"], first, copied, "--shared=odd")
        np.save("light.a.10.npy", self.noise(6, 2))
        self.not_merged(["other numbers for `light`"], first, self.make(first=1, last=1), "--vary=cfg")

    def test_a_parameter_is_no_configuration_even_if_no_tensor_is_shared(self):
        self.not_merged(
            ["`weight`", "--vary weight"], self.make(), self.make(weight=2, first=3, last=3), "--average-sources"
        )
        cut = {"tensors": {"light(t)": {"file": "light.a.10.npy", "take": ["{weight}"]}}}
        cut = JOB | cut | {"correlators": {"c": "light(t)[i] light(t0)[i]"}}
        self.not_merged(["`weight`", "--vary weight"], self.make(job=cut), self.make(job=cut, weight=2))

        np.save("both.npy", self.noise(3, 6))
        for formula, is_key in ("a((0) + {weight}, t)", True), ("a(0,t) 2 ({weight}) sqrt({weight})", False):
            job = JOB | {"tensors": {"a(n, t)": {"file": "both.npy"}}, "correlators": {"c": formula}}
            files = self.make(job=job, weight=2), self.make(job=job, first=3, last=3), "--average-sources"
            if is_key:
                self.assertEqual(self.merged(*files)[0], [2, 1])
            else:
                self.not_merged(["--vary weight"], *files)

    def test_a_run_of_one_unsolved_source_is_found_beside_the_others(self):
        allowed = JOB | {
            "tensors": JOB["tensors"] | {"strange(t)": JOB["tensors"]["strange(t)"] | {"zeros": "allowed"}}
        }
        for dtype, job, is_refused in (float, JOB, True), (float, allowed, False), (int, JOB, False):
            np.save("strange.a.10.0.4.npy", np.outer([1, 2, 3, 0, 5, 6], [1, 2]).astype(dtype))
            files = self.make(job=job), self.make(job=job, first=3, last=3)
            if is_refused:
                self.not_merged([f"{files[1]} read only zeros for `strange`"], *files)
            else:
                self.assertEqual(self.merged(*files)[0], [10])

    def test_a_staging_folder_makes_no_configuration(self):
        whole, files = self.merged(*(self.make(cfg=cfg, last=3) for cfg in (10, 20)))[1], []
        for cfg, source in (10, 0), (10, 3), (20, 0), (20, 3):
            folder = f"job{len(files)}"
            for path in Path().glob(f"*.a.{cfg}.*"):
                Path(path.name.replace(".a.", f".{folder}.")).write_bytes(path.read_bytes())
            files.append(self.make(cfg=cfg, stream=folder, first=source, last=source))
        self.not_merged(["--staging"], *files)
        self.not_merged(["--staging", "`stream`"], *files, "--vary=cfg", "--vary=stream", "--average-sources")
        self.not_merged(["`weight`"], *files, "--staging=weight")
        numbers, values = self.merged(*files, "--staging=stream")
        self.assertEqual((numbers, self.said), ([10, 20], ""))
        np.testing.assert_array_equal(values, whole[:, ::3])
        self.assertEqual(self.merged(*files[:2], "--staging=stream")[0], [10])

    def test_the_data_tell_runs_apart_where_no_variable_does(self):
        files = []
        for _ in range(2):
            files += [self.make(first=n, last=n) for n in range(2)]
            for path in Path().glob("*.a.10*"):
                path.unlink()
        _, values = self.merged(files[0], files[3], files[1], files[2])
        self.assertIn("count from 0", self.said)
        np.testing.assert_array_equal(values.reshape(4, 1, 3), [correlators(file)["c"] for file in files])

    def test_a_variable_may_choose_a_source_and_its_file(self):
        job = JOB | {"tensors": JOB["tensors"] | {"light(t)": {"file": "from.{first}.npy"}}}
        files = []
        for source in range(2):
            np.save(f"from.{source}.npy", self.noise(6, 2))
            files.append(self.make(job=job, first=source, last=source))
        self.not_merged(["one configuration or two"], *files)
        numbers, values = self.merged(*files, "--vary=cfg")
        self.assertEqual((numbers, values.shape), ([10], (1, 2, 3)))

    def test_precisions_do_not_mix(self):
        self.not_merged(["precision"], self.make(), self.make("--precision=single", cfg=20))


if __name__ == "__main__":
    unittest.main()
