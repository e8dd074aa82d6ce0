"""Data in another spin basis than the job's stop the run, and data that show no basis do not."""

import unittest
from pathlib import Path

import h5py
import numpy as np
from data.support import InEmptyFolder

G5 = {"degrand-rossi": np.diag([1, 1, -1, -1]), "dirac-pauli": -np.kron([[0, 1], [1, 0]], np.eye(2))}
OTHER = dict(zip(G5, reversed(G5), strict=True))
U = [[0, 1, 0, -1], [-1, 0, 1, 0], [0, 1, 0, 1], [-1, 0, -1, 0]]  # U^T P U / 2 takes DeGrand-Rossi to Dirac-Pauli.
STORED = {"stored(from, to)": {"file": "stored.npy"}, "local(t)": {"file": "local.npy"}, "U": {"values": U}}
LINES = {
    "static(to, from)[a,b,i,j]": "Pplus[a,b] unit[i,j]",
    "plain(to, from)[a,b,i,j]": "stored(from,to)[a,b,i,j]",
    "rotated(to, from)[a,b,i,j]": "U[c,a] stored(from,to)[c,d,i,j] U[d,b] / 2",
    "summed(to, from)[a,b,i,j]": "3 stored(from,to)[a,b,i,j] - plain(to,from)[a,b,i,j]",
}


def job(spin, quark="plain", **tensors):
    return {
        "spin": spin,
        "time": {"extent": 4, "sources": [2, 0], "separations": [1]},
        "tensors": STORED | tensors,
        "quarks": {"u": quark, "unused": "rotated"},
        "define": LINES,
        "correlators": {"c": "u(t)[0,i] ubar(t0)[0,i]"},
    }


class SpinBasis(InEmptyFolder):
    def write(self, basis=None, local=None, blur=0, vectors=11):
        """Random lines, of which the equal-time ones may be g5-Hermitian."""

        def equal_time(named):
            line = self.noise(4, 4, 4, vectors, vectors)
            mirror = np.einsum("ac,tdcji,db->tabij", G5[named], line.conj(), G5[named]) if named else 0
            return line + mirror + blur * self.noise(*line.shape)

        stored = self.noise(4, 4, 4, 4, vectors, vectors)
        stored[range(4), range(4)] = equal_time(basis)
        np.save("stored.npy", stored)
        np.save("local.npy", equal_time(local))
        return stored

    def test_the_basis_of_an_equal_time_line_is_named(self):
        for basis in G5:
            self.write(basis, blur=1e-7)
            for line in ("plain", "summed"):
                self.run_job(job(basis, line))
                self.refused_job([f"`spin: {basis}`", "`u`"], job(OTHER[basis], line))

    def test_a_line_is_judged_after_its_rotation(self):
        self.write("degrand-rossi", vectors=2)
        self.run_job(job("dirac-pauli", "rotated"))
        self.refused_job(["`spin: dirac-pauli`"], job("degrand-rossi", "rotated"))

    def test_a_local_line_counts(self):
        self.write(local="dirac-pauli")
        self.refused_job(["`spin: dirac-pauli`"], job("degrand-rossi", {"forward": "plain", "local": "local"}))

    def test_a_later_source_stands_in_for_an_empty_one(self):
        stored = self.write("dirac-pauli")
        stored[2, 2] = 0
        np.save("stored.npy", stored)
        self.refused_job(["`spin: dirac-pauli`"], job("degrand-rossi"))

    def test_what_shows_no_other_basis_runs(self):
        self.write("dirac-pauli")
        self.run_job(job("degrand-rossi", {"forward": "plain", "backward": "plain"}))
        self.run_job(job("degrand-rossi", g5={"values": G5["dirac-pauli"].tolist()}))
        self.run_job(job("degrand-rossi", "static"))
        self.write("dirac-pauli", blur=1e-3)
        self.run_job(job("degrand-rossi"))
        stored = self.write()
        stored[range(4), range(4)] = np.nan  # No pair needs them.
        np.save("stored.npy", stored)
        self.run_job(job("degrand-rossi"))

    def test_a_static_quark_runs_in_its_own_basis(self):
        self.write()
        for basis in G5:
            g4 = np.abs(G5["dirac-pauli"]) if basis == "degrand-rossi" else G5["degrand-rossi"]
            for sign in 1, -1:
                line = np.einsum("ab,ij->abij", (np.eye(4) + sign * g4) / 2, np.eye(3))
                np.save("stored.npy", np.broadcast_to(line, (4, 4, *line.shape)))
                self.run_job(job(basis))

    def test_free_quarks_are_told_apart_by_their_forward_line(self):
        self.quarkloom("sample", "free", "--time", 4, "--minimal")
        with h5py.File(Path("free/perambulators.h5")) as file:
            np.save("stored.npy", [file[f"light/source_{source // 2 * 2}"] for source in range(4)])
        for line, basis in (("plain", "degrand-rossi"), ("rotated", "dirac-pauli")):
            self.run_job(job(basis, line))
            self.refused_job([f"`spin: {basis}`", "free"], job(OTHER[basis], line))


unittest.main()
