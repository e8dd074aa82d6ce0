"""`adjoint` and `hermitian`: true ones change no value, false ones are refused, and random tensors have them."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from data.support import InEmptyFolder, write_job

MAKE_JOB = Path(__file__).resolve().parents[1] / "bench/production/make_job.py"
T, N = 4, 3
G5 = np.diag([1, 1, -1, -1])
TIME = {"extent": T, "sources": [0, 1], "separations": [0, 2]}
MATRIX = {"random": 1, "shape": [N, N]}
LINE = {"random": 2, "shape": [4, 4, N, N]}
PIONS = {
    "time": TIME,
    "quarks": {"u": "tau", "d": "tau"},
    "define": {"meson(p,t)": "ubar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]"},
    "correlators": {"c": {"rows": ["meson(0,t)", "meson(2,t)", "meson(1,t) meson(0,t)", "meson(1,t) meson(2,t)"]}},
}


def dagger(x):
    return x.conj().swapaxes(-1, -2)


def mirrored(line, g5=G5):
    return np.einsum("ac,...dcji,db->...abij", g5, line.conj(), g5)


def pions(phi=None, tau=None):
    tensors = {"phi(p,t)": {"file": "phi.npy"} | (phi or {}), "tau(to,from)": {"file": "tau.npy"} | (tau or {})}
    return PIONS | {"tensors": tensors}


DECLARED = pions({"adjoint": "phi(2-p,t)"}, {"hermitian": "g5"})


class Stored(InEmptyFolder):
    def setUp(self):
        super().setUp()
        self.phi, self.tau = self.noise(3, T, N, N), self.noise(T, T, 4, 4, N, N)
        self.phi += dagger(self.phi[::-1])
        for t in range(T):
            self.tau[t, t] += mirrored(self.tau[t, t])
        self.save()

    def save(self, dtype=complex):
        np.save("phi.npy", self.phi.astype(dtype))
        np.save("tau.npy", self.tau.astype(dtype))

    def test_true_claims_change_no_value(self):
        expected = self.run_job(pions())["c"]
        self.assert_close(self.run_job(DECLARED)["c"], expected)
        self.assert_close(self.run_job(DECLARED, "--precision", "single")["c"], expected, 1e-5)
        self.phi *= 1 + 1e-7 * self.noise(*self.phi.shape)
        self.save(np.complex64)
        self.assert_close(self.run_job(DECLARED)["c"], expected, 1e-5)

    def test_one_wrong_element_of_any_matrix_is_refused(self):
        true = self.phi
        for p in range(3):
            self.phi = true.copy()
            self.phi[p, 3, 0, 2] += 1e-9
            self.save()
            self.refused_job(["phi(", ",3)", "`adjoint`", "1e-11 is allowed"], DECLARED)
        self.phi[2, 3, 0, 2] += 1e-2
        self.save()
        self.refused_job(["phi(", ",3)", "2e-05 is allowed"], DECLARED, "--precision", "single")

    def test_a_wrong_factor_or_partner_is_refused(self):
        for adjoint in ["-phi(2-p,t)", "phi(p,t)", "phi(2-p,t+1)", "conj(phi(2-p,t))"]:
            self.refused_job(["conjugate transpose is not"], pions({"adjoint": adjoint}))

    def test_a_line_is_checked_at_equal_times_to_a_solver_s_accuracy(self):
        self.tau[3, 3, 0, 2, 1, 0] += 1e-9
        self.save()
        self.run_job(DECLARED)
        self.tau[3, 3, 0, 2, 1, 0] += 1e-6
        self.save()
        self.refused_job(["tau(3,3)", "not g5-Hermitian", "1e-08 is allowed"], DECLARED)

    def test_a_missing_partner_or_case_is_listed_by_check(self):
        self.refused(["phi(3,", "outside its axis"], "check", write_job(pions({"adjoint": "phi(3-p,t)"})))
        job = pions({"adjoint": "other(p,t)"})
        job["define"] = job["define"] | {"other(p,t)[i,j]": {0: "phi(2,t)[i,j]", 2: "phi(0,t)[i,j]"}}
        self.refused(["phi(1,", "no case"], "check", write_job(job))


class Savings(InEmptyFolder):
    def flops(self, job):
        self.quarkloom("plan", write_job(job), "--report", "plan.json", "--force")
        return json.loads(Path("plan.json").read_text())["flops"]

    def test_a_frame_is_the_conjugate_of_its_opposite(self):
        def job(frames, phi=None, tau=None):
            tensors = {
                "phi(p,t)": MATRIX | {"shape": [64, 64]} | (phi or {}),
                "tau(to,from)": LINE | {"shape": [4, 4, 64, 64]} | (tau or {}),
            }
            rows = {
                s: [f"meson({3 * s},t)", *(f"meson({p * s},t) meson({(3 - p) * s},t)" for p in (1, 4))] for s in frames
            }
            return PIONS | {"tensors": tensors, "correlators": {f"c{s + 1}": {"rows": rows[s]} for s in frames}}

        declared = self.flops(job([1, -1], {"adjoint": "phi(-p,t)"}, {"hermitian": "g5"}))
        self.assertLess(declared, 0.65 * self.flops(job([1, -1])))

    def test_more_sources_and_true_facts_make_no_pair_dearer(self):
        def flops(options, sources):
            words = [
                sys.executable,
                "-B",
                MAKE_JOB,
                *options,
                ".",
                "--vectors=96",
                "--scale=0.5",
                "--sources",
                *sources,
            ]
            subprocess.run(list(map(str, words)), check=True)
            self.quarkloom("plan", "job.yaml", "--threads=1", "--memory=2G", "--report=plan.json", "--force")
            report = json.loads(Path("plan.json").read_text())
            return report["flops"] / report["pairs"]

        few, more, most = (flops(["rho", "--matrices=2"], range(0, 128, step)) for step in (128, 16, 4))
        self.assertLess(more, 1.03 * few)
        self.assertLess(most, 1.03 * more)
        self.assertLess(flops(["pions4", "--hermitian", "--identity"], [0]), 1.03 * flops(["pions4"], [0]))

    def test_a_product_over_an_antisymmetric_pair_is_nearly_halved(self):
        def job(**claims):
            tensors = {"b(p,t)": {"random": 1, "shape": [64] * 3} | claims}
            return {"time": TIME, "tensors": tensors, "correlators": {"c[i,l]": "b(0,t)[i,j,k] b(1,t0)[l,j,k]"}}

        self.assertLess(self.flops(job(antisymmetric=[1, 2])), 0.55 * self.flops(job()))

    def test_the_bytes_of_a_sum_are_reported(self):
        job = {"time": TIME, "tensors": {"m(p,to,from)": MATRIX | {"shape": [64, 64]}}}
        self.flops(job | {"correlators": {"c[i,j]": "m(0,t,t0)[i,j] + m(1,t,t0)[j,i]"}})
        self.assertEqual(json.loads(Path("plan.json").read_text())["sum_bytes"], 4 * 3 * 64 * 64 * 16)


class Random(InEmptyFolder):
    def values(self, tensors, correlators, *options, **sections):
        return self.run_job({"time": TIME, "tensors": tensors, "correlators": correlators} | sections, *options)

    def test_matrices_have_their_adjoints(self):
        define = {
            "sign(n)": {0: "1", 1: "-1"},
            "turned(n,p,t)[i,j]": {0: "a(0,-p,t)[i,j]", 1: "-a(1,-p,t)[i,j]"},
            "mixed(n,p,t)[j,i]": "2 b(p,t)[i,j] + n conj(b(-p,t)[j,i])",
        }
        for adjoint in [
            "a(n,-p,t)",
            "1i a(n,-p,t)",
            "a(1-n,p,t)",
            "sign(n) a(n,-p,t)",
            "turned(n,p,t)",
            "b(p,t)/3e20",
            "mixed(n,p,t)",
            "conj(a(n,p,t))",
        ]:
            stated = adjoint.replace("t)", "t)[i,j]")
            family = {"for": "n in 0..1; p in -1..1"}
            correlators = {
                "left/{n}_{p}[i,j]": family | {"formula": "conj(a(n,p,t)[j,i])"},
                "right/{n}_{p}[i,j]": family | {"formula": stated},
            }
            tensors = {"a(n,p,t)": MATRIX | {"adjoint": adjoint}, "b(p,t)": MATRIX | {"random": 5}}
            for precision, tolerance in [("double", 1e-15), ("single", 1e-6)][: 1 + ("/" in adjoint)]:
                with self.subTest(adjoint=adjoint):
                    got = self.values(tensors, correlators, "--precision", precision, define=define)
                    for name in [name for name in got if name.startswith("left")]:
                        self.assertGreater(np.abs(got[name]).min(), 0)
                        self.assert_close(got[name], got[name.replace("left", "right")], tolerance)

    def test_lines_are_hermitian_with_the_job_s_own_g5_at_equal_times_only(self):
        sigma = np.array([[0, -1j], [1j, 0]])
        line = {"random": 3, "shape": [2, 2, N, N], "hermitian": "g5"}
        tensors = {"tau(to,from)": line, "x": {"values": [[0, 1], [1, 0]]}, "z": {"values": [[1, 0], [0, -1]]}}
        got = self.values(tensors, {"c[a,b,i,j]": "tau(t,t0)[a,b,i,j]"}, define={"g5[a,b]": "1i x[a,c] z[c,b]"})["c"]
        self.assert_close(got[:, 0], mirrored(got[:, 0], sigma), 1e-15)
        self.assertGreater(np.abs(got[:, 1] - mirrored(got[:, 1], sigma)).max(), 0.1)

    def test_what_cannot_be_meant_is_refused(self):
        define = {"square(t)[i,j]": "a(t)[i,k] a(t)[k,j]", "loop(t)[i,j]": "loop(t)[j,i]"}
        for entry, words in [
            (MATRIX | {"adjoint": "2 a(t)"}, "conjugate transpose is not"),
            (MATRIX | {"adjoint": "2 a(3-t)"}, "does not undo it"),
            (MATRIX | {"adjoint": "a(t)[i,i]"}, "it has indices"),
            (MATRIX | {"adjoint": "a(t) a(t)"}, "multiplies two tensors"),
            (MATRIX | {"adjoint": "square(t)"}, "this use of `a`"),
            (MATRIX | {"adjoint": "loop(t)"}, "cycle"),
            (MATRIX | {"adjoint": "2"}, "without a tensor"),
            (MATRIX | {"adjoint": "a(t0)"}, "t0"),
            (MATRIX | {"adjoint": "a(t//0)"}, "divisor"),
            (MATRIX | {"adjoint": "a(t)", "shape": [2, 3]}, "cannot be a("),
            (MATRIX | {"hermitian": "g5"}, "[S, S, N, N]"),
            (LINE | {"hermitian": "true"}, "must be `g5`"),
            (LINE | {"adjoint": "a(t)"}, "is for a matrix"),
            (LINE | {"hermitian": "g5", "take": [2, 2, N, N]}, "as many spins"),
        ]:
            with self.subTest(entry=entry):
                formula = f"a(t)[{','.join('0' * len(entry['shape']))}]"
                job = {"time": TIME, "tensors": {"a(t)": entry}, "correlators": {"c": formula}}
                used = {head: body for head, body in define.items() if head[:4] in entry.get("adjoint", "")}
                self.refused_job([words], job | ({"define": used} if used else {}))


unittest.main()
