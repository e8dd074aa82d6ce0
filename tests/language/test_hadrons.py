"""The spins and isospins of inputs/ are what its comments say. Isospin holds on any data, so the data are random."""

import re
import unittest

import numpy as np
import yaml
from data.support import ROOT, InEmptyFolder

HADRONS = ROOT / "inputs/common/hadrons.yaml"
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
TENSORS = {
    "baryon(x, y, z, t)": {"random": 1, "shape": [3, 3, 3], "antisymmetric": [0, 1, 2]},
    "meson(x, y, z, t)": {"random": 2, "shape": [3, 3]},
    "tau_local(t)": {"random": 3, "shape": [4, 4, 3, 3]},
    "one": {"values": np.eye(3).tolist()},
}
BASE = {"include": str(HADRONS), "time": {"extent": 4, "separations": 1}, "tensors": TENSORS}


class Hadrons(InEmptyFolder):
    def matrix(self, rows, **sections):
        return self.run_job(BASE | sections | {"correlators": {"m": {"rows": rows}}})["m"][0, 0]

    def test_spins(self):
        """A line with a small part of Sigma_k = -i g_l g_m gives the nucleon just as much of the Pauli matrix k."""
        named = re.findall(r"spin: (\S+).* up is (\S+), down is (\S+)", HADRONS.read_text())
        self.assertEqual([basis for basis, *_ in named], ["degrand-rossi", "dirac-pauli"])
        for basis, *spins in named:
            for k, (first, second) in enumerate(("23", "31", "12")):
                line = f"(unit[a,b] - 1e-6i g{first}[a,c] g{second}[c,b]) one[i,j]"
                rows = [spin.replace("[", "(0,0,0,t)[") for spin in spins]
                got = self.matrix(rows, spin=basis, define={"tau(to, from)[a,b,i,j]": line})
                self.assert_close((2 * got / got.trace() - np.eye(2)) / 1e-6, PAULI[k], 1e-4)

    def test_isospins(self):
        example = yaml.safe_load((ROOT / "inputs/nucleon-pion.yaml").read_text())["define"]
        rows = [
            "pi_plus(0,0,1,t) proton(0,0,0,t)[0]",
            "sqrt(1/3) pi_plus(0,0,1,t) neutron(0,0,0,t)[0] + sqrt(2/3) pi_zero(0,0,1,t) proton(0,0,0,t)[0]",
            "npi(0,t)[0]",
            "proton(0,0,1,t)[0]",
        ]
        tensors = TENSORS | {"tau(to, from)": {"random": 4, "shape": [4, 4, 3, 3]}}
        got = self.matrix(rows, tensors=tensors, define=example)
        sizes = np.sqrt(abs(np.outer(got.diagonal(), got.diagonal())))
        self.assert_close(got[1, 1], got[0, 0], 1e-11)  # Two members of isospin 3/2,
        self.assertLess((abs(got) / sizes)[1, 2:].max(), 1e-11)  # which does not mix with 1/2.
        self.assertGreater((abs(got) / sizes)[2, 3], 1e-3)


unittest.main()
