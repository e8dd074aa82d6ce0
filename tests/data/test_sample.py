"""The sample's job agrees with the closed forms, and both with what is known of free quarks."""

import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder, correlators


class Sample(InEmptyFolder):
    def sample(self, *options):
        self.quarkloom("sample", "new/folder", "--minimal", *options)
        return self.run_job("new/folder/job.yaml"), correlators("new/folder/exact.h5")

    def test_the_job_agrees_with_the_closed_forms(self):
        # Whole shells; a part of one, on odd extents; and momenta that are their own opposites, or zero.
        for options in ("-T4", "-L5 -T7 -N12 -m0.1 --seed=3", "-L2 -T5 -N15 -m2", "-L1 -T4"):
            with self.subTest(options):
                got, exact = self.sample(*options.split())
                self.assertEqual(set(got), {"pion", "rho", "two_pions", "nucleon"})
                for name, values in exact.items():
                    self.assert_close(got[name], values, 1e-10)

    def test_three_vectors_give_the_pion_its_exact_mass(self):
        c = self.sample("--vectors=3", "--mass=0.25", "--time=12")[0]["pion"][1].real
        np.testing.assert_allclose(np.arccosh((c[:-2] + c[2:]) / (2 * c[1:-1])), 2 * np.log(1.25), rtol=1e-10)
        summary = self.quarkloom("show", "out.h5", "pion", "--brief", "--compare=new/folder/exact.h5").stdout
        self.assertEqual(summary.split()[-6:-1], ["pion", "3", *["0.446287103"] * 3])

    def test_more_vectors_approach_the_known_energies(self):
        self.quarkloom("sample", ".", "--minimal")
        exact = correlators("exact.h5")
        for c, quarks in (
            (exact["pion"], 2),
            (exact["rho"], 2),
            (exact["two_pions"][..., 0, 0], 4),
            (exact["nucleon"], 3),
        ):
            self.assertAlmostEqual(np.log(c[0, 7].real / c[0, 8].real), quarks * np.log(1.5), delta=1e-3)

    def test_the_other_tensors_are_what_they_are_said_to_be(self):
        """With all 24 vectors of a 2^3 lattice the basis is complete, so tensors can be built from each other."""
        self.quarkloom("sample", ".", "-L2", "-T4", "-N24")
        g4 = np.kron([[0, 1], [1, 0]], np.eye(2))
        with h5py.File("perambulators.h5") as file:
            tau, local = {t: file[f"light/source_{t}"][()] for t in (0, 2)}, file["local"][()]
        self.assert_close(local[2], tau[2][2])
        self.assertGreater(np.abs(tau[0][1, 0, 0]).min(), 1e-6)
        with h5py.File("elementals.h5") as elementals, h5py.File("generalised.h5") as generalised:
            expected = np.einsum(
                "abij,bc,jk,cdkl->adil", tau[2][1], g4, elementals["meson/p0_0_1"][2], tau[0][2], optimize=True
            )
            self.assert_close(generalised["vector/p0_0_1/source_0/sink_1"][2], expected)
            moving = np.einsum("ljk,li->ijk", elementals["baryon/p0_0_0"][3], elementals["meson/p0_1_0"][3])
            self.assert_close(elementals["baryon/p0_1_0"][3], moving)
        with h5py.File("noise.h5") as file:
            noise = file["noise"][()]
            expected = np.einsum("tabij,je,rjb->rtaibe", tau[2], file["classes"], noise[:, 2])
            self.assert_close(file["solution/source_2"][()], expected)
            self.assertEqual(set(noise.flat), {1, 1j, -1, -1j})

    def test_bad_options(self):
        for option, words in (("-N4", "multiple of 3"), ("-m0", "mass"), ("-T3", "time extent"), ("-L99", "length")):
            self.refused([words], "sample", "x", option)
        self.quarkloom("sample", ".", "-L1", "-T4")
        self.refused(["cannot make the folder job.yaml"], "sample", "job.yaml/x")

    def test_an_ensemble_is_replaced_only_by_force(self):
        words = ("sample", "noisy", "--configurations=2", "-N3", "-T4")
        self.quarkloom(*words)
        self.assertEqual(len(list(Path("noisy").iterdir())), 4)
        self.refused(["perambulators.1.h5", "--force"], *words)
        self.quarkloom(*words, "--force")


if __name__ == "__main__":
    unittest.main()
