"""Outputs know their quarks and one-point functions, and `show` and the exports use them."""

import unittest

import h5py
import numpy as np
from support import InEmptyFolder, correlators

# With the operator `s` for O each is a singlet. With `c`, which has two flavours, it is the connected part of that.
FORMS = {
    "plain": "O(0,t) adj(O(0,t0))",
    "reversed": "-2 adj(O(1,t0)) (O(0,t) - 3 O(2,t))",
    "mean": "3 mean(p in 0..2; q in 0..1) (p + 1) O(p,t) adj(O(q,t0))",
    "terms": "O(0,t) adj(O(0,t0)) - 2i (O(1,t) adj(O(2,t0)) + pi(t) adj(pi(t0)))",
    "weighted": "w(t) O(0,t) w(t0) adj(O(1,t0))",
    "open[a,b,i]": "Oopen(t)[a,b] adj(Oopen(t0)[0,i])",
    "matrix": {"rows": {"first": "O(0,t)", "second": "O(1,t)", "charged": "pi(t)"}},
    "columns": {"rows[a]": ["Oopen(t)[a,1]"], "columns": ["adj(O(0,t0))", "2 adj(O(2,t0))"]},
    "copies": {"mean": "p in 0..1", "rows": ["O(p,t)", "O(p+1,t)"]},
    "own": {"formula": "O(0,t) adj(O(0,t0))", "separations": [5, 2]},
}


def written_for(form, operator):
    if isinstance(form, dict):
        return {key: written_for(value, operator) for key, value in form.items()}
    if isinstance(form, list):
        return [written_for(value, operator) for value in form]
    return form.replace("O", operator) if isinstance(form, str) else form


def job_with(wanted, sources=(0, 3)):
    return {
        "variables": {"cfg": 1},
        "time": {"extent": 8, "sources": list(sources), "separations": [2, 1, 3, 4]},
        "tensors": {
            "tau(to, from)": {"random": "{cfg}", "shape": [4, 4, 2, 2]},
            "phi(p, t)": {"random": 1000, "shape": [2, 2]},
            "w(t)": {"random": 1001, "shape": []},
        },
        "quarks": {"u": "tau", "d": "tau", "v": "tau"},
        "define": {
            "s(p, t)": "ubar(t)[a,i] phi(p,t)[i,j] u(t)[a,j]",
            "c(p, t)": "vbar(t)[a,i] phi(p,t)[i,j] u(t)[a,j]",
            "sopen(t)[a,b]": "ubar(t)[a,i] u(t)[b,i]",
            "copen(t)[a,b]": "vbar(t)[a,i] u(t)[b,i]",
            "pi(t)": "dbar(t)[a,i] g5[a,b] u(t)[b,i]",
            "proton(t)[s]": "u(t)[s,0] u(t)[a,1] g5[a,b] d(t)[b,0]",
            "both(t, from)": "s(0,t) adj(s(0,from))",
        },
        "correlators": wanted,
    }


def exported(path):
    with h5py.File(path) as file:
        return {name: file[name][()] + 1j * file["[extra]/imaginary"][name][()] for name in file if name != "[extra]"}


class Vacuum(InEmptyFolder):
    def export(self, *words):
        self.quarkloom("merge", *words, "--format=gvar", "--part=real", "-o", "gvar.h5", "--force")
        return exported("gvar.h5")

    def test_one_source_leaves_the_connected_part(self):
        self.run_job(job_with(written_for(FORMS, "c"), [3]), output="connected.h5")
        whole = self.run_job(job_with(written_for(FORMS, "s"), [3]))
        self.assertEqual(len(whole), len(FORMS))
        connected, subtracted = self.export("connected.h5"), self.export("out.h5")
        self.assertEqual(subtracted.keys(), connected.keys())
        for name, values in connected.items():
            np.testing.assert_allclose(subtracted[name], values, atol=1e-10, err_msg=name)
        self.assertGreater(np.abs(whole["plain"] - connected["plain"]).min(), 1e-3)
        self.assert_close(self.export("out.h5", "--keep-vacuum")["plain"], whole["plain"])

    def test_an_ensemble_has_the_mean_and_the_error_of_the_difference(self):
        job = job_with({"sigma": "s(0,t) adj(s(1,t0))", "a": "s(0,t)", "b": "adj(s(1,t0))"})
        job["define"]["s(p, t)"] += " + 30"
        self.run_job(job)
        self.quarkloom("run", "job.json", "--each=cfg=1..40", "-o", "out/{cfg}.h5", "--threads=1")
        self.quarkloom("merge", *(f"out/{cfg}.h5" for cfg in range(1, 41)), "-o", "all.h5")
        c, a, b = (correlators("all.h5")[name].mean(axis=1) for name in ("sigma", "a", "b"))
        left_out = [(x.sum(axis=0) - x) / 39 for x in (c, a, b)]
        mean = c.mean(axis=0) - a.mean(axis=0) * b.mean(axis=0)
        error = (left_out[0] - left_out[1] * left_out[2]).real.std(axis=0) * np.sqrt(39)
        values = self.export("all.h5", "--only=sigma")["sigma"]
        self.assert_close(values.mean(axis=0), mean, 1e-10)
        np.testing.assert_allclose(values.real.std(axis=0) / np.sqrt(39), error, rtol=0.04)
        text = self.quarkloom("show", "all.h5", "sig*").stdout
        rows = [line.split() for line in text.partition("sigma (the vacuum is subtracted)")[2].splitlines()[2:6]]
        np.testing.assert_allclose([float(row[1]) for row in rows], mean.real[[1, 0, 2, 3]], rtol=1e-8)
        np.testing.assert_allclose([float(row[2]) for row in rows], error[[1, 0, 2, 3]], rtol=0.05)
        self.assertNotIn("subtracted", self.quarkloom("show", "all.h5", "--keep-vacuum").stdout)

    def test_only_what_has_a_vacuum_part_and_splits_gets_them(self):
        wanted = {
            "sigma": "s(0,t) adj(s(0,t0))",
            "pion": "pi(t) adj(pi(t0))",
            "joined": "sopen(t)[a,b] adj(sopen(t0)[a,b])",
            "hidden": "both(t, t0)",
            "by_hand": "s(0,t) adj(s(0,t0)) - w(t) w(t0)",
            "numbers": "w(t) w(t0)",
        }
        self.run_job(job_with(wanted))
        with h5py.File("out.h5") as file:
            self.assertEqual(list(file["vacuum"]), ["sigma"])
            self.assertEqual(list(file["run/correlators"].asstr()), list(wanted))

    def test_they_follow_only_and_extend(self):
        wanted = {"pion": "pi(t) adj(pi(t0))", "matrix": {"rows": ["s(0,t)"]}}
        self.run_job(job_with(wanted), "--only=pion")
        wanted["matrix"]["rows"].append("s(1,t)")
        self.run_job(job_with(wanted), output="whole.h5")
        self.run_job(job_with(wanted | {"matrix": {"rows": ["s(1,t)"]}}), "--only=matrix", "--extend")
        self.run_job(job_with(wanted), "--extend")
        whole, extended = self.export("whole.h5"), self.export("out.h5")
        for name, values in whole.items():
            self.assert_close(extended[name], values, 1e-11)

    def test_the_effective_mass_follows_the_quarks(self):
        wanted = {"pion": "pi(t) adj(pi(t0))", "proton": "proton(t)[s] adj(proton(t0)[s])"}
        self.run_job(job_with(wanted | {"two": {"rows": ["pi(t) pi(t)"]}}))
        with h5py.File("out.h5") as file:
            self.assertEqual([file["correlators"][name].attrs["quarks"] for name in (*wanted, "two")], [2, 3, 4])
        for words, kind in (["pion"], "cosh"), (["proton"], "log"), (["proton", "--mass=cosh"], "cosh"):
            self.assertIn(f"{kind} mass", self.quarkloom("show", "out.h5", "--brief", *words).stdout)


if __name__ == "__main__":
    unittest.main()
