"""What was never written reads as zeros. The argument is a launcher for several ranks, if there is one."""

import os
import subprocess
import sys
import unittest

import numpy as np
from data.support import InEmptyFolder, write_job

LAUNCHER = sys.argv[1:]
T = 6
SHAPES = {"rolled": (T, T, 4, 4, 2, 2), "local": (T, 4, 4, 2, 2), "phi": (2, T, 2, 2), "G": (T, T, 4, 4, 2, 2)}
HEADS = {"rolled": "rolled(from, dt)", "local": "local(t)", "phi": "phi(p, t)", "G": "G(t, from)"}


def job(allowed=None):
    tensors = {
        HEADS[name]: {"file": f"{name}.npy"} | ({"zeros": "allowed"} if name == allowed else {}) for name in HEADS
    }
    return {
        "time": {"extent": T, "sources": [3, 0], "separations": [1, 2]},
        "tensors": tensors,
        "quarks": {"u": {"forward": "tau", "local": "local"}},
        "currents": {"J(x)": {"fields": "ubar u", "forward": "through", "loop": "none"}},
        "define": {
            "tau(to, from)[a,b,i,j]": "rolled(from,to-from)[a,b,i,j]",
            "through(to, x, from)[a,b,i,j]": "G(x,from)[a,b,i,j]",
        },
        "correlators": {
            "line": "u(t)[0,i] ubar(t0)[0,i]",
            "loop": "u(t)[0,i] ubar(t)[0,i]",
            "vertices": "phi(0,t)[i,i] + phi(1,t)[i,j] phi(1,t0)[j,i]",
            "current": "u(t0+3)[0,i] J(t) ubar(t0)[0,i]",
        },
    }


class Zeros(InEmptyFolder):
    def write(self, name=None, where=None, dtype=complex):
        for each, shape in SHAPES.items():
            array = self.noise(*shape) if dtype is complex else self.rng.integers(1, 9, shape).astype(dtype)
            if each == name:
                array[where] = -0.0
            np.save(f"{each}.npy", array)

    def test_unwritten_tensors_are_refused_unless_allowed(self):
        cases = [("rolled", ...), ("rolled", 3), ("rolled", (0, 2)), ("local", ...), ("G", np.s_[:, 3])]
        cases += [("phi", (1, t)) for t in range(T)] + [("phi", np.s_[0, :5]), ("phi", np.s_[1, 1:])]
        for number, (name, where) in enumerate(cases):
            precision = ("--precision", ("double", "single")[number % 2])
            self.write(name, where, (complex, complex, np.float32)[number % 3])
            self.refused_job([f"tensor {name}(", "`zeros: allowed`"], job(), *precision)
            self.run_job(job(name), *precision)

    def test_other_zeros_are_accepted(self):
        always, unread, partly = [("phi", 1), ("G", ...)], [("phi", (0, 3)), ("rolled", 1)], [("rolled", np.s_[..., 0])]
        for name, where in always + unread + partly:
            self.write(name, where)
            self.run_job(job())
        self.write("rolled", 3, np.int32)
        self.run_job(job())

    def test_one_odd_tensor_is_found_however_the_times_overlap(self):
        times = {"extent": T, "sources": [3, 0, 4], "separations": [1, -2, 0]}
        pairs = [(t0, dt) for t0 in times["sources"] for dt in times["separations"]]
        for keys in ["t"], ["t0"], ["dt"], ["t0", "t0+2", "1"], [f"t%{T}//2", "t0"]:
            text = " + ".join(f"a({key})" for key in keys)
            small = {"time": times, "tensors": {"a(t)": {"file": "a.npy"}}, "correlators": {"c": text}}
            read = {eval(key, {"t": t0 + dt, "t0": t0, "dt": dt}) % T for key in keys for t0, dt in pairs}
            for odd in range(T):
                for array in np.eye(T)[odd], 1 - np.eye(T)[odd]:
                    np.save("a.npy", array)
                    if odd in read:
                        self.refused_job(["`zeros: allowed`"], small)
                    else:
                        self.run_job(small)

    def test_accepted_zeros_take_no_time_for_each_two_pairs(self):
        extent, seconds = 128, []
        times = {"extent": extent, "sources": f"0..{extent - 1}"}
        for value in 1.0, 0.0:
            np.save("G.npy", np.full((extent, extent), value))
            before = os.times().children_user
            self.run_job({"time": times, "tensors": {"G(t, from)": {"file": "G.npy"}}, "correlators": {"c": "G(t,t0)"}})
            seconds.append(os.times().children_user - before)
        self.assertLess(seconds[1], 3 * seconds[0] + 1)

    def test_a_tiny_tensor_is_not_zero(self):
        self.write()
        np.save("local.npy", self.noise(*SHAPES["local"]) * 1e-60 ** np.arange(T).reshape(T, 1, 1, 1, 1))
        self.assertTrue(self.run_job(job(), "--precision", "single")["loop"].all())

    @unittest.skipUnless(LAUNCHER, "this build has no MPI, or has sanitizers")
    def test_no_rank_need_read_both_times(self):
        self.write("G", np.s_[:, 3])
        words = [os.environ["QUARKLOOM"], "run", write_job(job()), "-o", "out.h5", "--device=cpu", "--split=pairs"]
        done = subprocess.run([*LAUNCHER, *words], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn("`zeros: allowed`", done.stderr)


unittest.main(argv=sys.argv[:1])
