"""The exports for gvar and pyerrors drop no signal, and leave no older files."""

import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder

T, COUNT = 6, 8
DECAY = np.exp(-np.outer(np.arange(T), [0.3, 0.5, 0.9, 1.2]))
OVERLAPS = np.array([[1, 0.5, 0, 0], [0.3, -1, 0.4, 0], [0, 0, 1, 0.6], [0, 0, -0.5, 1]])  # 0 and 2 do not mix.
REAL = np.einsum("in,tn,jn->tij", OVERLAPS, DECAY, OVERLAPS)


class Export(InEmptyFolder):
    def make(self, mean, noise=0.0, formula="m[i,j]: x(dt)[i,j]", count=COUNT):
        """Runs of a correlator with this mean. Returns the files and the values."""
        scale = np.abs(mean).reshape(T, -1).max(axis=1).reshape(T, *[1] * (mean.ndim - 1))
        values = mean * (1 + 0.05 * self.noise(count, *[1] * mean.ndim).real) + noise * scale * self.noise(
            count, *mean.shape
        )
        name, text = formula.split(": ")
        job = {"variables": {"cfg": 0}, "time": {"extent": T}, "tensors": {"x(n)": {"file": "x{cfg}.npy"}}}
        for cfg, array in enumerate(values):
            np.save(f"x{cfg}.npy", array)
            self.run_job(job | {"correlators": {name: text}}, f"--set=cfg={cfg}", output=f"{cfg}.h5")
        return [f"{cfg}.h5" for cfg in range(count)], values

    def exported(self, files, *options):
        """What both packages load, as [configuration, separation, element], and the phases."""
        for layout, name in ("gvar", "g.h5"), ("pyerrors", "pe"):
            self.quarkloom("merge", *files, "--format", layout, "-o", name, "--force", *options)
        with h5py.File("g.h5") as file, h5py.File("pe.1.h5") as second:
            values = np.stack([file[name][()] for name in sorted(file) if name[0] == "m"], axis=-1)
            elements = [second[f"m/m_{n}/corr"][()].real for n in range(values.shape[-1])]
            np.testing.assert_array_equal(np.stack(elements, axis=-1), values[1])
            phases = file["[extra]/phases/m"][()] if "[extra]/phases/m" in file else None
            np.testing.assert_array_equal(second["m"].attrs.get("phases"), phases)
        return values, phases

    def test_any_phases_are_turned_away(self):
        turn = np.exp(1j * np.array([0.4, 0.42, 2.0, -1.1]))
        files, values = self.make(REAL * np.outer(turn, turn.conj()))
        got, phases = self.exported(files)
        got = got.reshape(values.shape)
        self.assert_close(np.linalg.eigvalsh(got), np.linalg.eigvalsh(values), 1e-12)
        self.assert_close(got, values * np.outer(phases, phases.conj()), 1e-12)

    def test_rows_with_open_indices_are_operators_too(self):
        job = {
            "variables": {"cfg": 0},
            "time": {"extent": 1},
            "tensors": {"x(n, t)": {"random": "{cfg}", "shape": [2]}},
        }
        matrix = {"m": {"rows[i]": ["x(0,t)[i]", "x(1,t)[i]", "x(2,t)[i]"]}}
        values = self.run_job(job | {"correlators": matrix})["m"][0, 0]
        self.quarkloom("merge", "out.h5", "--format=gvar", "-o", "g.h5")
        with h5py.File("g.h5") as file:
            got = np.array([file[name][0, 0] for name in sorted(file) if name[0] == "m"]).reshape(values.shape)
            phases = file["[extra]/phases/m"][()].reshape(3, 2)
        self.assert_close(got, np.einsum("ra,rcab,cb->rcab", phases, values, phases.conj()))

    def test_noise_does_not_move_phases_of_1_and_i(self):
        turn = np.array([1, 1, 1j, 1j])
        files, values = self.make(REAL * np.outer(turn, turn.conj()), noise=0.02)
        got, phases = self.exported(files)
        self.assertEqual(list(phases), list(turn))
        np.testing.assert_array_equal(got.reshape(values.shape), (values * np.outer(turn, turn.conj())).real)

    def test_a_matrix_that_no_phases_make_real_is_refused(self):
        flux = np.eye(3) + 0.3 * np.exp(0.2j * np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]))
        files, _ = self.make(DECAY[:, 0, None, None] * flux, noise=1e-3)
        self.refused(["stays complex", "--part"], "merge", *files, "--format=gvar", "-o", "never.h5")

    def test_an_imaginary_signal_needs_a_chosen_part(self):
        signal = DECAY[:, :2] * [1, 0.1 + 1j]
        signal[0, 1] = 100  # A real contact term does not hide it.
        files, values = self.make(signal, noise=1e-2, formula="m[i]: x(dt)[i]")
        for layout in "gvar", "pyerrors":
            self.refused(["`m[1]` is mostly imaginary", "--part"], "merge", *files, "--format", layout, "-o", "never")
        self.assertEqual(list(Path().glob("*never*")), [])
        np.testing.assert_array_equal(self.exported(files, "--part=imaginary")[0], values.imag)
        np.testing.assert_array_equal(self.exported(files, "--part=real")[0], values.real)
        self.refused(["--part is for"], "merge", *files, "--part=real", "-o", "never.h5")

    def test_noise_is_no_imaginary_signal(self):
        files, values = self.make(DECAY * [1, 0, 0, 0], noise=0.1, formula="m[i]: x(dt)[i]")
        np.testing.assert_array_equal(self.exported(files)[0], values.real)

    def test_an_older_export_goes_whole_or_stays_whole(self):
        files, _ = self.make(DECAY[:, 0], formula="m: x(dt)", count=4)
        export = ("--format=pyerrors", "-o")
        self.quarkloom("merge", *files[:2], *export, "pe")
        self.quarkloom("merge", *files[:2], *export, "pe.more")
        Path(".pe.7.h5.0123abcd.tmp").touch()
        self.refused(["already exists"], "merge", *files[2:], *export, "pe")
        Path("pe.9.h5").write_text("someone's")
        self.refused(["pe.9.h5", "another stem"], "merge", *files[2:], *export, "pe", "--force")
        Path("pe.9.h5").unlink()
        self.assertEqual(len(list(Path().glob("pe.?.h5"))), 2)
        self.quarkloom("merge", *files[2:], *export, "pe", "--force")
        self.assertEqual(sorted(map(str, Path().glob("*pe.*"))), ["pe.2.h5", "pe.3.h5", "pe.more.0.h5", "pe.more.1.h5"])


if __name__ == "__main__":
    unittest.main()
