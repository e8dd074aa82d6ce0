"""The jobs of inputs/layouts, on random tensors stored as each program stores them, against traces in NumPy."""

import itertools
import unittest
from pathlib import Path

import h5py
import numpy as np
from chroma_files import elements
from chroma_files import metadata as chroma_metadata
from support import ROOT, InEmptyFolder, write_sbt

T, N, SOURCES = 8, 6, (0, 5)
G2 = np.fliplr(np.diag([-1, 1, 1, -1]))
G4 = np.kron([[0, 1], [1, 0]], np.eye(2))
G5 = np.diag([1, 1, -1, -1])


def over_pairs(value, separations=T):
    return np.array([[value((t0 + dt) % T, t0) for dt in range(separations)] for t0 in SOURCES])


def pion_matrix(forward, other, phi, separations=T):
    """`forward` and `other` are the two quarks' perambulators [to, from, spin, spin, vector, vector]."""
    sink = np.array([G5, G4 @ G5])
    source = G4 @ sink.conj().swapaxes(1, 2) @ G4

    def value(t, t0):
        line = np.einsum("ij,abjk,lk->abil", phi[t], forward[t, t0], phi[t0].conj())
        back = np.einsum("ac,dcji,db->abij", G5, other[t, t0].conj(), G5)
        return -np.einsum("mab,bcil,ncd,dali->mn", sink, line, source, back, optimize=True)

    return over_pairs(value, separations)


def nucleon(tau, eps, separations):
    cg5 = G2 @ G4 @ G5

    def value(t, t0):
        q = np.einsum("acij,cb->abij", tau[t, t0], G4) * (-1 if t < t0 else 1)
        ends = (eps[t], cg5, q, q, q, cg5.conj(), eps[t0].conj())
        order = ("greedy", 10**6)
        return np.einsum("ijk,ab,sSiI,aAjJ,bBkK,AB,IJK->sS", *ends, optimize=order) - np.einsum(
            "ijk,ab,sAiJ,aSjI,bBkK,AB,IJK->sS", *ends, optimize=order
        )

    return over_pairs(value, separations)


def create(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path)


def grid_complex(array, part):
    return np.ascontiguousarray(array, f"c{2 * part}").view([("re", f"f{part}"), ("im", f"f{part}")])


class Layouts(InEmptyFolder):
    def setUp(self):
        super().setUp()
        self.tau, self.phi = self.noise(T, T, 4, 4, N, N), self.noise(T, N, N)

    def run_layout(self, name):
        return self.run_job(ROOT / "inputs" / "layouts" / f"{name}.yaml", f"--set=data={Path.cwd()}")

    def test_easydistillation(self):
        np.save("light.1000.npy", [np.roll(self.tau[:, t0], -t0, axis=0) for t0 in range(T)])
        elementals = self.noise(4, 3, T, N, N)
        elementals[0, 1] = self.phi
        np.save("elemental.1000.npy", elementals)
        self.assert_close(self.run_layout("easydistillation")["pion"], pion_matrix(self.tau, self.tau, self.phi), 1e-12)

    def test_chroma(self):
        def metadata(kind, order, **lists):
            return chroma_metadata(kind, extent=T, tensorOrder=order, phasings=elements([(0, 0, 0)]), **lists)

        stored = self.tau.transpose(0, 1, 4, 5, 2, 3)[None, None]
        for part, t0 in enumerate(SOURCES):
            blocks = [((0, 0, t0, t0, 0, 0, 0, spin), (1, 1, 5, 1, N, N, 4, 1)) for spin in range(4)]
            write_sbt(
                f"peram.1000.sbt.part_{part}",
                stored,
                blocks,
                metadata=metadata("propElemOp", "sqnNpPhH", mass_label="U0.05"),
            )
        mesons, eps = self.noise(1, 1, 3, 2, T, N, N), self.noise(T, N, N, N)
        mesons[0, 0, 1, 0] = self.phi
        momenta = elements([(0, 0, 0), (0, 0, 1), (0, 0, -1)])
        plain = {"moms": elements([(0, 0, 0)]), "displacements_left_middle_right": elements([((), (), ())])}
        for name, array, text in (
            ("meson", mesons, metadata("mesonElemOp", "ijtdmhH", moms=momenta, displacements=elements([(), (3,)]))),
            ("baryon", eps.transpose(0, 3, 2, 1)[None, None, None], metadata("baryonElemOpSuperb", "ijktdmh", **plain)),
        ):
            write_sbt(f"{name}.1000.sbt", array, [((0,) * array.ndim, array.shape)], metadata=text)
        got = self.run_layout("chroma")
        self.assert_close(got["pion"], pion_matrix(self.tau, self.tau, self.phi, 5), 1e-12)
        self.assert_close(got["nucleon"], nucleon(self.tau, eps, 5), 1e-12)

    def test_hadrons(self):
        for t0 in SOURCES:
            with h5py.File(create(f"light.1000/iDT_{t0}.1000.h5"), "w") as file:
                data = grid_complex(self.tau[:, t0].transpose(0, 3, 4, 2, 1)[:, :, :, None], 8)
                file.create_dataset("Perambulator", data=data, chunks=data.shape, fletcher32=True)
        with (
            h5py.File(create("phi-phi.1000/Identity_p0_0_1.h5"), "w") as solutions,
            h5py.File(create("rho-rho.1000/Identity_p0_0_1.h5"), "w") as sources,
        ):
            for t0 in SOURCES:
                sources[f"DistilMesonField/{t0}/{t0}-{t0}"] = grid_complex(np.kron(self.phi[t0], np.eye(4)), 4)
                for t in range(T):
                    field = np.einsum("abik,ij,acjl->kblc", self.tau[t, t0].conj(), self.phi[t], self.tau[t, t0])
                    solutions[f"DistilMesonField/{t}/{t0}-{t0}"] = grid_complex(field.reshape(4 * N, 4 * N), 4)
        got = self.run_layout("hadrons")
        self.assert_close(got["pion"], pion_matrix(self.tau, self.tau, [np.eye(N)] * T), 1e-12)
        self.assert_close(got["moving"], pion_matrix(self.tau, self.tau, self.phi)[..., 0, 0], 1e-6)

    def test_slaph(self):
        estimates = []
        for r in range(4):
            solution, noise = self.noise(T, N, 4, T // 2, 2, 4), self.noise(T, N, 4)
            folder = f"cnfg1000/rnd_vec_{r:02d}"
            solution.tofile(create(f"{folder}/perambulator.rndvecnb{r:02d}.u.TsoB0004.VsoI0002.DsoF4.01000"))
            noise.tofile(f"{folder}/randomvector.rndvecnb{r:02d}.u.nbev0006.1000")
            spread = solution[:, :, :, np.arange(T) // 2][:, :, :, :, np.arange(N) % 2]
            estimates.append(np.einsum("tiasjb,sjb->tsabij", spread, noise.conj()))
        for t in range(T):
            self.phi[t].T.tofile(f"operators.1000.p_001.d_000.t_{t:03d}")
        got = self.run_layout("slaph")
        for name, phi in (("pion", [np.eye(N)] * T), ("moving", self.phi)):
            expected = np.mean([pion_matrix(a, b, phi) for a, b in itertools.permutations(estimates, 2)], axis=0)
            self.assert_close(got[name], expected[..., 0, 0], 1e-12)


if __name__ == "__main__":
    unittest.main()
