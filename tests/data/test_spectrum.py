"""`spectrum` on ensembles with known levels, made by `run` and `merge`, and on the free-field sample.

tests/analysis/coverage.c measures how often its errors cover the truth."""

import json
import unittest
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
from spectra import ENERGIES, EXTENT, OVERLAPS, SEPARATIONS, WithSpectra, correlated_noise, noisy_matrices, write_merged
from support import write_job

QUARK, MOVING_QUARK = np.log(1.5), np.arccosh(1.65)  # Of the sample: cosh E = (2 + M^2) / 2M, with M = 2.5.


def singlet_ensemble(rng, configurations):
    """Data for operators ubar M u with the overlaps OVERLAPS, whose vacuum part is 10^4 times the rest."""
    states = np.eye(len(ENERGIES))
    decays = np.exp(-np.outer(np.arange(EXTENT), ENERGIES) / 2) / 2
    lines = decays * (1 + 0.02 * correlated_noise(rng, configurations, EXTENT, len(ENERGIES)))
    loops = 25 + 0.002 * rng.normal(size=lines.shape)
    lines[:, 0] = loops[:, 0]
    for name, values in ("tau", lines), ("loop", loops):
        np.save(f"{name}.npy", np.einsum("ctn,ab,nm->ctabnm", values, np.eye(4), states))
    np.save("m.npy", OVERLAPS[:, :, None] * states)
    return {
        "variables": {"cfg": 0},
        "time": {"extent": EXTENT, "sources": [0], "separations": "1..12"},
        "tensors": {"lines(c, t)": {"file": "tau.npy"}, "loops(c, t)": {"file": "loop.npy"}, "m(n)": {"file": "m.npy"}},
        "quarks": {"u": {"forward": "tau", "local": "loop"}},
        "define": {"tau(to, from)[a,b,i,j]": "lines({cfg},to)[a,b,i,j]", "loop(t)[a,b,i,j]": "loops({cfg},t)[a,b,i,j]"},
        "correlators": {"sigma": {"rows": {"for": "n in 0..2", "formula": "ubar(t)[a,i] m(n)[i,j] u(t)[a,j]"}}},
    }


class Spectrum(WithSpectra):
    def run_and_merge(self, job, configurations):
        self.quarkloom("run", write_job(job), f"--each=cfg=0..{configurations - 1}", "-o", "{cfg}.h5", "--threads=1")
        outputs = sorted(f"{cfg}.h5" for cfg in range(configurations))  # As a shell would: 10 before 2.
        self.quarkloom("merge", *outputs, "--vary=cfg", "-o", "all.h5")

    def assert_true_levels(self, levels):
        self.assertEqual(len(levels), len(OVERLAPS))
        for level, energy in zip(levels, ENERGIES, strict=False):
            self.assertLess(abs(level["energy"] - energy), 3.5 * level["error"], level)
            self.assertLess(level["error"], 0.1 * energy)

    def test_phases_duplicates_and_autocorrelation_through_run_and_merge(self):
        plain = noisy_matrices(self.rng, 150, time=3)
        phases = np.exp(1j * self.rng.uniform(0, 6, size=3))
        np.save("plain.npy", plain)
        np.save("turned.npy", phases[:, None] * plain * phases.conj())
        np.save("twice.npy", plain[:, :, [0, 1, 2, 1]][:, :, :, [0, 1, 2, 1]])
        names = ("plain", "turned", "twice")
        job = {
            "variables": {"cfg": 0},
            "time": {"extent": EXTENT, "separations": list(SEPARATIONS[::-1])},
            "tensors": {f"{name}_data(c, t)": {"file": f"{name}.npy"} for name in names},
            "correlators": {f"{name}[i,j]": f"{name}_data({{cfg}},dt)[i,j]" for name in names},
        }
        self.run_and_merge(job, 150)
        report, table = self.spectrum("all.h5")
        self.assertGreater(report["bin_size"], 4)
        matrices = report["matrices"]
        self.assertAlmostEqual(matrices["plain"]["autocorrelation_time"], 3, delta=1)
        for name in names:
            self.assert_true_levels(matrices[name]["levels"])
            np.testing.assert_allclose(self.energies(matrices[name]), self.energies(matrices["plain"]), rtol=1e-5)
        self.assertEqual([matrices[name]["null_directions"] for name in names], [0, 0, 1])
        self.assertEqual(table.count("Dropped 1 null direction"), 1)
        for overlap, size in zip(matrices["turned"]["levels"][0]["overlaps"], np.abs(OVERLAPS[:, 0]), strict=True):
            self.assertLess(abs(overlap["size"] - size), 4 * overlap["error"])
        unbinned = self.spectrum("all.h5", "plain", "--bin=1")[0]["matrices"]["plain"]["levels"][0]
        self.assertLess(unbinned["jackknife_error"], 0.7 * matrices["plain"]["levels"][0]["jackknife_error"])

    def test_a_large_vacuum_part_through_run_and_merge(self):
        self.run_and_merge(singlet_ensemble(self.rng, 60), 60)
        report, table = self.spectrum("all.h5", "--backward=none")
        self.assert_true_levels(report["matrices"]["sigma"]["levels"])
        self.assertIn("The vacuum's part is subtracted", table)
        kept = self.energies(self.spectrum("all.h5", "--keep-vacuum")[0]["matrices"]["sigma"])
        self.assertTrue(np.isnan(kept[0]))

    def test_the_sample_gives_sums_of_free_energies_without_errors(self):
        self.quarkloom("sample", "free", "--minimal")
        self.run_job("free/job.yaml")
        report, _ = self.spectrum("out.h5", "--plot=levels.svg", "-o", "levels.h5")
        known = {
            "pion": [2 * QUARK],
            "nucleon": [3 * QUARK],
            "two_pions": [4 * QUARK, 2 * QUARK + 2 * MOVING_QUARK],
        }
        for name, energies in known.items():
            np.testing.assert_allclose(self.energies(report["matrices"][name]), energies, rtol=5e-5)
            self.assertIsNone(report["matrices"][name]["levels"][0]["error"])
        self.assertIn("exp", report["matrices"]["nucleon"]["levels"][0]["model"])

    def test_a_backward_wave_is_found_in_a_file_that_does_not_record_quarks(self):
        t = np.arange(EXTENT)
        noise = 1 + 0.01 * correlated_noise(self.rng, 100, EXTENT)
        forward, backward = np.exp(-0.1 * t) * noise, np.exp(-0.1 * (EXTENT - t)) * noise
        write_merged("old.h5", {"exp": forward, "cosh": forward + backward, "sinh": 1j * (forward - backward)}, t)
        for name, matrix in self.spectrum("old.h5")[0]["matrices"].items():
            (level,) = matrix["levels"]
            self.assertIn(name, level["model"])
            self.assertLess(abs(level["energy"] - 0.1), 3.5 * level["error"])
            self.assertEqual(matrix["folded"], name == "cosh")

    def test_what_the_data_do_not_determine_is_never_a_number(self):
        matrices = noisy_matrices(self.rng, 80)
        noise = self.rng.normal(size=matrices.shape)
        mixed = matrices.copy()
        mixed[:, :, 2], mixed[:, :, :, 2] = noise[:, :, 2], noise[:, :, :, 2]
        cases = {"noise": noise, "zero": 0 * noise, "mixed": mixed, "wide": matrices[:, :, :2], "lost": noise * np.nan}
        write_merged("old.h5", cases | {f"single_{i}": noise[:, :, i // 3, i % 3] for i in range(9)})
        report, table = self.spectrum("old.h5", "--plot=levels.svg", "-o", "levels.h5")
        self.assertEqual(list(report["left_out"]), ["wide", "lost"])
        for name, matrix in report["matrices"].items():
            self.assertEqual(np.isfinite(self.energies(matrix)).sum(), 2 if name == "mixed" else 0, name)
            self.assertTrue(matrix["levels"][-1]["reason"])
        self.assertIn("not determined", table)
        self.assertNotIn("nan", Path("levels.svg").read_text() + table)

    def test_the_file_has_the_solutions_and_their_samples(self):
        matrices = noisy_matrices(self.rng, 60)
        write_merged("old.h5", {"a<b/c": matrices})
        options = ("--t0=2", "--fit=4..9", "--bin=3", "--backward=none", "--plot=levels.svg", "-o", "levels.h5")
        levels = self.spectrum("old.h5", *options)[0]["matrices"]["a<b/c"]["levels"]
        self.assertEqual(levels[0]["window"], [4, 9])
        self.assertIn("a<b/c", [text.text for text in ElementTree.parse("levels.svg").findall(".//{*}text")])
        with h5py.File("levels.h5") as file:
            stored = {name: values[()] for name, values in file["matrices/a<b/c"].items()}
        bins = (matrices + matrices.swapaxes(2, 3)).reshape(20, 3, -1, 3, 3).mean(axis=1) / 2
        c = bins.mean(axis=0)
        for vector, value in zip(stored["eigenvectors"][:, 5], stored["principal"][:, 5], strict=True):
            self.assert_close(c[5] @ vector, value * c[2] @ vector, 1e-10)
            self.assertAlmostEqual(vector.conj() @ c[2] @ vector, 1)
        left_out = (bins.sum(axis=0) - bins) / 19
        samples = -np.sort(-np.linalg.eigvals(np.linalg.solve(left_out[:, 2], left_out[:, 5])).real)
        self.assertLess((np.abs(stored["principal_samples"][:, :, 5] - samples) / samples.std(axis=0)).max(), 0.1)
        errors = np.sqrt(19) * stored["energy_samples"].std(axis=0)
        np.testing.assert_allclose(errors, [level["error"] for level in levels], rtol=1e-8)

    def test_few_configurations_and_odd_separations_give_no_wrong_level(self):
        matrices = noisy_matrices(self.rng, 40)
        for count, separations in (2, range(16)), (3, range(16)), (40, [0, 1]), (40, [4, 2, 6, 8, 12]), (1, [1, 2, 3]):
            chosen = matrices[:count, separations]
            write_merged("old.h5", {"matrix": chosen, "single": chosen[..., 0, 0]}, separations)
            for options in [], ["--fit=0..8"]:
                report = self.spectrum("old.h5", "--plot=levels.svg", "-o", "levels.h5", "--force", *options)[0]
                lowest = report["matrices"]["matrix"]["levels"][0]["energy"]
                self.assertTrue(lowest is None or abs(lowest - ENERGIES[0]) < 0.1, (count, separations, lowest))
                self.assertNotIn("nan", Path("levels.svg").read_text())

    def test_rows_with_open_indices_are_operators_each(self):
        np.save("v.npy", np.linalg.qr(self.rng.normal(size=(4, 4)))[0].reshape(4, 2, 2))
        np.save("w.npy", np.exp(-np.outer(ENERGIES, SEPARATIONS)))
        job = {
            "time": {"extent": EXTENT, "separations": "0..15"},
            "tensors": {"v(n)": {"file": "v.npy"}, "w(n, t)": {"file": "w.npy"}},
            "correlators": {"c[row,column,a,b]": "sum(n in 0..3) w(n,dt) v(n)[row,a] v(n)[column,b]"},
        }
        self.run_job(job)
        matrix = self.spectrum("out.h5")[0]["matrices"]["c"]
        np.testing.assert_allclose(self.energies(matrix), ENERGIES, rtol=1e-8)
        overlaps = matrix["levels"][2]["overlaps"]
        self.assertEqual([overlap["operator"] for overlap in overlaps], ["0,0", "0,1", "1,0", "1,1"])
        np.testing.assert_allclose(
            [overlap["size"] for overlap in overlaps], abs(np.load("v.npy")[2].ravel()), rtol=1e-6
        )

    def test_options_and_refusals(self):
        write_merged("old.h5", {"a": noisy_matrices(self.rng, 40), "b": noisy_matrices(self.rng, 40)})
        alone, shared = (self.spectrum("old.h5", f"--threads={threads}") for threads in (1, 2))
        self.assertEqual(alone, shared)
        self.assertEqual(json.loads(self.quarkloom("spectrum", "old.h5", "--report=/dev/stdout").stdout), alone[0])
        for prune, count in ("2", 2), ("0.999", 1), ("0", 3):
            self.assertEqual(len(self.spectrum("old.h5", "a", "--prune", prune)[0]["matrices"]["a"]["levels"]), count)
        for option, words in (
            ("--t0=99", "`a`: t0 = 99 is not among"),
            ("--fit=9..4", "as in 5..12"),
            ("--fit=40..50", "fewer than two"),
            ("--bin=30", "40 configurations"),
            ("--prune=2.5", "--prune takes"),
            ("--report=old.h5", "which this command reads"),
            ("c", "no correlator `c`"),
        ):
            self.refused([words], "spectrum", "old.h5", option)


if __name__ == "__main__":
    unittest.main()
