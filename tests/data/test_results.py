"""Output files as h5py sees them, merge, and show."""

import json
import unittest
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
from ensemble import CONFIGURATIONS, JOB, ROWS, SEPARATIONS, T, WithEnsemble
from support import ROOT, correlators


def table(text, title):
    lines = text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()[1:]
    return np.array([[np.nan if word == "-" else float(word) for word in line.split()] for line in lines])


class Output(WithEnsemble):
    def test_axes_and_record(self):
        self.make_outputs([100])
        with h5py.File("out.100.h5") as file:
            self.assertEqual(file.attrs["format"], 2)
            matrix = file["correlators/matrix"]
            self.assertEqual(matrix.dtype, np.complex128)
            self.assertEqual([axis.label for axis in matrix.dims], ["source", "separation", "row", "column"])
            self.assertEqual([list(matrix.dims[n][0]) for n in (0, 1)], [[0, 6], SEPARATIONS])
            self.assertEqual(list(matrix.dims[2][0].asstr()), ROWS)
            self.assertEqual(list(file["correlators/other"].dims[2][0]), [0, 1, 2])
            self.assertEqual(file["correlators/group/vector"].dims[2].label, "plain")
            for name in correlators("out.100.h5"):
                dataset = file["correlators"][name]
                self.assertTrue(all(h5py.h5ds.is_attached(dataset.id, x[0].id, n) for n, x in enumerate(dataset.dims)))
            self.assertEqual(json.loads(file["run/job"][()]), JOB)
            self.assertEqual(dict(file["run/variables"].attrs), JOB["variables"] | {"cfg": "100"})

    def test_a_file_of_the_first_version_still_opens(self):
        old = ROOT / "tests" / "data" / "format-1.h5"
        self.assertEqual(list(table(self.quarkloom("show", old).stdout, "decay")[:, 1]), [8, 4, 2])
        with h5py.File(old) as file:
            Path("job.yaml").write_bytes(file["run/job"][()])
        new = self.run_job("job.yaml", "--set=cfg=8")["group/matrix"]
        self.quarkloom("merge", old, "out.h5", "-o", "both.h5")
        np.testing.assert_array_equal(correlators("both.h5")["group/matrix"], [new, new])


class Merge(WithEnsemble):
    def test_stacks_and_averages_in_any_memory(self):
        files, stacked = self.make_outputs()
        for memory in ("1G", "1", "6000"):
            self.quarkloom("merge", *files, "-o", "all.h5", "--force", "--memory", memory)
            self.quarkloom("merge", *files, "-o", "mean.h5", "--force", "--memory", memory, "--average-sources")
            merged, mean = correlators("all.h5"), correlators("mean.h5")
            for name, values in stacked.items():
                np.testing.assert_array_equal(merged[name], values)
                self.assert_close(mean[name], values.mean(axis=1))
        with h5py.File("mean.h5") as file:
            matrix = file["correlators/matrix"]
            self.assertEqual([axis.label for axis in matrix.dims], ["configuration", "separation", "row", "column"])
            self.assertEqual(list(matrix.dims[0][0]), CONFIGURATIONS)
            self.assertEqual(list(matrix.dims[2][0].asstr()), ROWS)
            self.assertEqual(list(file["run/members/files"].asstr()), files)
            self.assertEqual(dict(file["run/variables"].attrs), {"shift": "0", "stream": "a"})
        done = self.quarkloom("merge", *files[::-1], "-o", "some.h5", "--only=group", "--only=p*")
        self.assertIn("130 comes after 140", done.stderr)
        self.assertEqual(set(correlators("some.h5")), {"plain", "group/vector"})
        np.testing.assert_array_equal(correlators("some.h5")["plain"], stacked["plain"][::-1])

    def test_what_does_not_belong_together_is_refused(self):
        (first, second), stacked = self.make_outputs([100, 110])
        shifted = self.run_job(JOB, "--set=cfg=110", "--set=shift=1", output="shifted.h5")
        self.run_job(JOB, "--set=cfg=110", "--set=stream=b", output="stream.h5")
        self.run_job(JOB | {"correlators": JOB["correlators"] | {"plain": "2"}}, "--set=cfg=110", output="other.h5")
        self.quarkloom("merge", first, second, "-o", "both.h5")
        h5py.File("empty.h5", "w").close()
        Path("cut.h5").write_bytes(Path(second).read_bytes()[:5000])
        Path("lacking.h5").write_bytes(Path(second).read_bytes())
        with h5py.File("lacking.h5", "a") as file:
            del file["correlators/other"]
        for words, *more in (
            ("different jobs", "other.h5"),
            ("same configuration", second, first),
            ("different sources", "shifted.h5"),
            ("more than one variable", "stream.h5"),
            ("more than one variable", second, "--vary=stream"),
            ("no variable `cgf`", second, "--vary=cgf"),
            ("did you mean `plain`", second, "--only=plan"),
            ("out.100.h5 in both.h5 are the same configuration", "both.h5"),
            ("does not exist", "gone.h5"),
            ("not an output", "empty.h5"),
            ("truncated", "cut.h5"),
            ("not an HDF5 file", "x.100.npy"),
            ("no correlator `other`", "lacking.h5"),
        ):
            self.refused([words], "merge", first, *more, "-o", "never.h5")
        self.assertEqual(list(Path().glob("*never*")), [])
        self.refused(["already exists"], "merge", first, second, "-o", "both.h5")
        self.refused(["which this command reads"], "merge", first, second, "-o", f"./{second}", "--force")

        self.quarkloom("merge", first, "shifted.h5", "-o", "ok.h5", "--average-sources", "--vary=cfg", "--vary=shift")
        self.assert_close(correlators("ok.h5")["plain"], np.mean([stacked["plain"][0], shifted["plain"]], axis=1))

    def test_a_variable_that_chooses_no_data_makes_no_configuration(self):
        files, _ = self.make_outputs([100, 110])
        self.assertEqual(self.quarkloom("merge", *files, "-o", "both.h5").stderr, "")
        self.run_job(JOB, "--set=cfg=100", "--set=stream=b", output="twin.h5")
        self.refused(["same configuration", "`stream`"], "merge", files[0], "twin.h5", "-o", "twins.h5")


class Show(WithEnsemble):
    def test_masses_and_jackknife_errors(self):
        files, stacked = self.make_outputs()
        self.quarkloom("merge", *files, "-o", "all.h5")
        c = stacked["plain"].mean(axis=1)[:, np.argsort(SEPARATIONS)]
        left_out = np.array([np.delete(c.real, n, axis=0).mean(axis=0) for n in range(len(c))])
        for kind, at, mass in (
            ("log", slice(0, -1), lambda x: np.log(x[..., :-1] / x[..., 1:])),
            ("cosh", slice(1, -1), lambda x: np.arccosh((x[..., :-2] + x[..., 2:]) / (2 * x[..., 1:-1]))),
        ):
            rows = table(self.quarkloom("show", "all.h5", "--mass", kind).stdout, "plain")
            self.assertEqual(list(rows[:, 0]), list(range(T)))
            self.assert_close(rows[:, 1] + 1j * rows[:, 3], c.mean(axis=0), 1e-9)
            np.testing.assert_allclose(rows[:, 2], c.real.std(axis=0, ddof=1) / np.sqrt(len(c)), rtol=6e-3)
            self.assert_close(rows[at, 5], mass(c.real.mean(axis=0)), 1e-8)
            np.testing.assert_allclose(rows[at, 6], mass(left_out).std(axis=0) * np.sqrt(len(c) - 1), rtol=6e-3)
            self.assertTrue(np.isnan(rows[-1, 5]))

        self.quarkloom("show", "all.h5", "matrix", "--plot", "a.svg", "--compare", files[0], "--all")
        picture = ElementTree.parse("a.svg")
        self.assertIn(f"[{ROWS[0]},1]", [text.text for text in picture.findall(".//{*}text")])
        self.assertEqual(len(picture.findall(".//{*}circle")), 4 * (T - 2) + 4)

    def test_rounding_error_gets_no_mass_and_a_small_value_does(self):
        decay = np.exp(-0.5 * np.arange(T))[:, None]
        formulas = {
            "noise": "x(t)[i] y[i]",
            "noisy_product": "x(t)[i] y[i] x(t)[j] z[j]",
            "faint": "1e-30 x(t)[i] z[i]",
            "nearly_cancelled": "x(t)[i] (y[i] + 1e-3 z[i])",
            "small_element": "w(t)[0]",
        }
        tensors = {head: {"file": f"{head[0]}.{{cfg}}.npy"} for head in ("x(t)", "w(t)", "y", "z")}
        job = {"variables": {"cfg": 0}, "time": {"extent": T}, "tensors": tensors, "correlators": formulas}
        for stored, precision in ("c16", "double"), ("c8", "double"), ("c16", "single"):
            for cfg in range(2):
                x, y = self.noise(2, 40)
                y -= x.conj() * (x @ y) / (x @ x.conj())
                for name, array in ("x", decay * x), ("y", y), ("z", x.conj()), ("w", decay * [1e-15, 1 + cfg]):
                    np.save(f"{name}.{cfg}.npy", array.astype(stored))
                self.run_job(job, f"--precision={precision}", f"--set=cfg={cfg}", output=f"{cfg}.h5")
            self.quarkloom("merge", "0.h5", "1.h5", "-o", "all.h5", "--force", "--only=[fns]*")
            for name in "0.h5", "all.h5":
                lines = self.quarkloom("show", name, "--brief", "--mass=log").stdout.splitlines()[-len(formulas) :]
                masses = {words[0]: words[2] for words in map(str.split, lines)}
                self.assertEqual((masses.pop("noise"), masses.pop("noisy_product")), ("-", "-"))
                np.testing.assert_allclose(list(map(float, masses.values())), [0.5] * 3, rtol=1e-3)

    def test_no_control_character_reaches_the_terminal(self):
        odd = "a\x1b[2J\x07\x9b\u202e\rb"
        with h5py.File(f"{odd}.h5", "w") as file:
            file[odd] = [1.0]
        job = {"variables": {"note": odd}, "tensors": {"x": {"file": f"{odd}.h5", "dataset": odd}}}
        job["correlators"] = {"c\x1bc": "x[0]", "m": {"rows": {f"{odd}\nforged": "1"}}}
        Path(f"{odd}.json").write_text(json.dumps(job))
        for words in (
            ("run", f"{odd}.json", "-o", f"{odd}.out", "--device=cpu"),
            ("show", f"{odd}.out", "--plot=/dev/stdout"),
            ("show", f"{odd}.out", f"{odd}?"),
            ("check", f"{odd}.json"),
            ("inspect", f"{odd}.h5"),
            ("sample", odd, "--minimal", "--time=4", "--vectors=3"),
        ):
            done = self.attempt(*words)
            self.assertIn(r"a\x1b[2J\x07\x9b\u202e\x0db", done.stdout + done.stderr)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x07\x9b]|\nforged")

    def test_uneven_separations_the_profile_and_mistakes(self):
        np.save("x.npy", 1j * np.exp(-0.25 * np.arange(12)))
        job = {"time": {"extent": 12, "separations": "0..6 step 2, 9"}, "tensors": {"x(t)": {"file": "x.npy"}}}
        self.run_job(job | {"correlators": {"c": "x(t)", **{f"more/{n}": "0" for n in range(30)}}})
        title = "c (the mass is that of the imaginary part)"
        text = self.quarkloom("show", "out.h5", "--plot=a.svg").stdout
        np.testing.assert_allclose(table(text, title)[:, 3], [np.nan, 0.25, 0.25, np.nan, np.nan])
        for words in ("Where the time went", "run_seconds", "Only the first 24"):
            self.assertIn(words, text)
        self.assertNotIn("nan", Path("a.svg").read_text())
        text = self.quarkloom("show", "out.h5", "c", "--mass=log").stdout
        np.testing.assert_allclose(table(text, title)[:, 3], [0.25, 0.25, 0.25, 0.25, np.nan])

        self.run_job(job | {"time": {"extent": 12}, "correlators": {"c": "x(t)"}}, output="all.h5")
        self.refused(["different separations"], "show", "out.h5", "c", "--compare=all.h5")
        self.refused(["no correlator `pion`"], "show", "out.h5", "pion")
        self.refused(["all.h5 already exists"], "show", "out.h5", "--plot", "all.h5")
        self.refused(["cannot write nowhere/a.svg"], "show", "out.h5", "--plot=nowhere/a.svg")


if __name__ == "__main__":
    unittest.main()
