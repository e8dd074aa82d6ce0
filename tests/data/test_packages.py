"""xarray, gvar and pyerrors load what merge writes, and pyerrors finds the levels that `spectrum` does."""

import sys
import unittest

import numpy as np
from ensemble import CONFIGURATIONS, ROWS, SEPARATIONS, WithEnsemble
from spectra import SEPARATIONS as TIMES
from spectra import WithSpectra, noisy_matrices, write_merged

try:
    import autograd.numpy
    import gvar
    import pyerrors
    import xarray
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)


class Packages(WithEnsemble):
    def test_xarray(self):
        files, stacked = self.make_outputs(CONFIGURATIONS[:2])
        self.quarkloom("merge", *files, "-o", "all.h5")
        with xarray.open_datatree("all.h5", engine="h5netcdf", phony_dims="sort") as tree:
            matrix = tree["correlators"]["matrix"]
            self.assertEqual(matrix.dims, ("configurations", "sources", "separations", "row", "column"))
            chosen = matrix.sel(configurations=110, sources=6, separations=0, row=ROWS[1], column=1)
            self.assertEqual(chosen.item(), stacked["matrix"][1, 1, SEPARATIONS.index(0), 1, 1])
            np.testing.assert_array_equal(tree["correlators/group"]["vector"], stacked["group/vector"])
        with xarray.open_dataset(files[0], group="correlators", engine="h5netcdf") as one:
            self.assert_close(one["plain"].mean("sources").values, stacked["plain"][0].mean(axis=0))

    def test_gvar(self):
        files, stacked = self.make_outputs()
        done = self.quarkloom("merge", *files, "-o", "g.h5", "--format=gvar", "--part=real", "--memory=3000")
        self.assertIn("position 0 of `plain` is the separation 3", done.stderr)
        real, imaginary = gvar.dataset.Dataset("g.h5"), gvar.dataset.Dataset("g.h5", h5group="[extra]/imaginary")
        self.assertEqual(len(real), 1 + 3 + 4 + 3)
        for key, values in (
            ("plain", stacked["plain"]),
            ("group.vector[2]", stacked["group/vector"][..., 2]),
            ("matrix[0,1]", stacked["matrix"][..., 0, 1]),
        ):
            self.assert_close(np.array(real[key]) + 1j * np.array(imaginary[key]), values.mean(axis=1))
        self.assert_close(gvar.mean(gvar.dataset.avg_data(real)["plain"]), stacked["plain"].real.mean(axis=(0, 1)))

    def test_pyerrors(self):
        files, stacked = self.make_outputs()
        self.quarkloom("merge", *files, "-o", "pe", "--format=pyerrors", "--part=real")
        self.refused(["pe.100.h5 already exists"], "merge", *files, "-o", "pe.h5", "--format=pyerrors")
        self.refused(["which this command reads"], "merge", *files, "-o", "out", "--format=pyerrors", "--force")
        for group, attrs, part, values in (
            ("plain", {}, "real", stacked["plain"].real),
            ("group.vector", 2, "real", stacked["group/vector"][..., 2].real),
            ("matrix", {"row": ROWS[0], "column": "1"}, "imag", stacked["matrix"][..., 0, 1].imag),
        ):
            corr = pyerrors.input.hadrons.read_hd5("./pe", "ensemble", group, attrs, part=part)
            corr.gamma_method(S=0)
            samples = values.mean(axis=1)
            self.assertEqual(list(corr[0].idl["ensemble"]), CONFIGURATIONS)
            self.assert_close(np.array([x.value for x in corr]), samples.mean(axis=0))
            self.assert_close(np.array([x.dvalue for x in corr]), samples.std(axis=0, ddof=1) / np.sqrt(5), 1e-9)


class Levels(WithSpectra):
    def test_a_given_t0_and_window_give_the_energies_and_errors_of_pyerrors(self):
        c = noisy_matrices(self.rng, 200)
        write_merged("old.h5", {"c": c})
        ours = self.spectrum("old.h5", "--t0=2", "--fit=4..10")[0]["matrices"]["c"]["levels"]
        elements = [[[pyerrors.Obs([c[:, t, i, j]], ["a"]) for j in range(3)] for i in range(3)] for t in TIMES]
        matrix = pyerrors.Corr(list(np.array(elements))).matrix_symmetric()
        for state, level in enumerate(ours):
            principal = matrix.Eigenvalue(t0=2, ts=4, state=state, sort="Eigenvector")
            principal.gamma_method(S=0)
            fit = principal.fit(
                lambda p, t: p[0] * autograd.numpy.exp(-p[1] * (t - 2)),
                [4, 10],
                initial_guess=[1, level["energy"]],
                correlated_fit=True,
                silent=True,
            )
            fit.gamma_method(S=0)
            self.assertAlmostEqual(level["energy"], fit[1].value, delta=0.02 * level["error"])
            self.assertAlmostEqual(level["error"], fit[1].dvalue, delta=0.02 * level["error"])


if __name__ == "__main__":
    unittest.main()
