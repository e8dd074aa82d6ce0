"""Chroma's .sdb and .sbt files, read by what their tensors mean."""

import itertools
import os
import unittest
from pathlib import Path

import numpy as np
import yaml
from chroma_files import (
    T,
    elemental_records,
    every,
    metadata,
    perambulator_records,
    tags,
    write_elementals,
    write_perambulators,
)
from support import InEmptyFolder, write_filedb, write_job

SAMPLES = Path(os.environ["QUARKLOOM_SHARED"]) / "redstar/sdb"
ENDINGS = ("sdb", "sbt")
REST, UP = (0, 0, 0), (0, 1, -1)
G5 = np.diag([1, 1, -1, -1])
INDICES = {"perambulator": "a,b,i,j", "meson": "i,j", "baryon": "i,j,k"}


def copying(head, entry, uses, extent=T, **time):
    """A job whose correlator cN is the tensor with the Nth of the lists of keys."""
    indices = INDICES[entry["chroma"]]
    return {
        "time": {"extent": extent, "separations": [0], **time},
        "tensors": {f"A({head})": entry},
        "correlators": {f"c{n}[{indices}]": f"A({','.join(map(str, keys))})[{indices}]" for n, keys in enumerate(uses)},
    }


class WithFiles(InEmptyFolder):
    def check(self, head, entry, expected, *options, extent=T):
        """`expected` maps keys to tensors."""
        got = self.run_job(copying(head, entry, expected, extent), *options)
        for n, (keys, tensor) in enumerate(expected.items()):
            np.testing.assert_array_equal(got[f"c{n}"][0, 0], tensor, err_msg=f"{entry} at {keys}")

    def perambulators(self, times, vectors=3):
        return {pair: self.noise(4, 4, vectors, vectors).astype("c8").astype("c16") for pair in times}

    def mesons(self, paths=((), (1,), (2, -3))):
        return {key: self.noise(3, 3) for key in every((REST, UP), paths, range(3))}


class Reading(WithFiles):
    def test_perambulators_by_mass_from_a_list_of_files(self):
        early, late, heavy = (self.perambulators(every(range(T), [source]), 11) for source in (0, 2, 0))
        for ending in ENDINGS:
            write_perambulators(f"heavy.{ending}", heavy, "U0.1")
            write_perambulators(f"0.{ending}", early, "U-0.08", dtype=">c16")
            write_perambulators(f"2.{ending}", late, "U-0.08", dtype="<c8")
        for files in (["heavy.sdb", "0.sbt", "2.sdb"], ["heavy.sbt", "0.sdb", "2.sbt"]):
            entry = {"chroma": "perambulator", "file": files, "mass": "U-0.08"}
            self.check("to, from", entry, early | late, "--precision=single")
            parts = {times[::-1]: tau[:3, :2, :9, :10] for times, tau in (early | late).items()}
            self.check("from, to", entry | {"take": [3, 2, 9, 10]}, parts)
        self.check("to, from", {"chroma": "perambulator", "file": "{from}.sdb"}, early | late)

    def test_a_missing_perambulator_follows_from_the_reversed_one(self):
        stored = self.perambulators([(1, 0), (3, 0), (0, 1)])
        expected = stored | {(0, 3): np.einsum("ac,dcji,db->abij", G5, stored[3, 0].conj(), G5)}
        for ending in ENDINGS:
            write_perambulators(f"all.{ending}", stored, "U0.1")
            write_perambulators(f"0.{ending}", {(3, 0): stored[3, 0]}, "U0.1")
            entry = {"chroma": "perambulator", "file": f"all.{ending}", "reversed": "allowed"}
            self.check("to, from", entry, expected)
            part = {(0, 3): expected[0, 3][:3, :, :2, :1]}
            self.check("to, from", entry | {"file": "{from}." + ending, "take": [3, 4, 2, 1]}, part)

    def test_mesons_by_momentum_and_path(self):
        stored, paths = self.mesons(), [(2, -3), ()]
        for ending in ENDINGS:
            write_elementals(f"a.{ending}", stored)
            entry = {"chroma": "meson", "file": f"a.{ending}"}
            self.check("t", entry, {(2,): stored[REST, (), 2]})
            self.check("t", entry | {"momentum": UP, "path": [1], "take": [1, 2]}, {(1,): stored[UP, (1,), 1][:1, :2]})
            expected = {(*p, d, t): stored[p, paths[d], t] for p, d, t in every((REST, UP), range(2), range(3))}
            self.check("x, y, z, d, t", entry | {"paths": paths}, expected)

    def test_a_baryon_with_its_quarks_in_any_order(self):
        path, tensor = ((), (1,), (3, 2)), self.noise(9, 9, 9)
        orders = list(itertools.permutations(range(3)))
        signs = [round(np.linalg.det(np.eye(3)[list(order)])) for order in orders]
        expected = {(d, 1): signs[d] * tensor.transpose(order)[:9, :8, :2] for d, order in enumerate(orders)}
        paths = [[path[quark] for quark in order] for order in orders]
        for ending in ENDINGS:
            write_elementals(f"a.{ending}", {(UP, path, 1): tensor, (REST, path, 1): 2 * tensor})
            entry = {"chroma": "baryon", "file": f"a.{ending}", "momentum": UP, "paths": paths, "take": [9, 8, 2]}
            self.check("d, t", entry, expected)

    def test_phasings(self):
        stored, one = self.mesons(), (0, 0, 2)
        plain = stored[REST, (), 0]
        write_elementals("a.sbt", stored, phasings=[REST, one])
        entry = {"chroma": "meson", "file": "a.sbt"}
        self.check("t", entry | {"phasing": one}, {(0,): 4 * plain})
        self.check("t", entry | {"phasing": [one, REST]}, {(0,): 3 * plain})
        write_elementals("a.sdb", stored, tags(phase="0 0 0", phases=tags(elem="0 0 2")))
        self.check("t", entry | {"file": "a.sdb", "phasing": one}, {(0,): plain})
        for version, antiquark in ((4, "0 0 2"), (5, "0 0 -2.0")):
            write_elementals("a.sdb", stored, tags(version=version, quarkPhase="0 0 2", aQuarkPhase=antiquark))
            self.check("t", entry | {"file": "a.sdb", "phasing": one}, {(0,): plain})

    def test_every_kind_of_container(self):
        stored = self.mesons()
        for options in ({"order": ">"}, {"version": 5, "page": 1024}, {"stale": True}, {"page": 8192, "buckets": 32}):
            write_filedb("a", elemental_records(stored), metadata("mesonElemOp", "padding " * 200), **options)
            expected = {(*p, t): tensor for (p, path, t), tensor in stored.items() if not path}
            self.check("x, y, z, t", {"chroma": "meson", "file": "a"}, expected)

    def test_long_values_of_a_large_file_are_verified_as_they_are_read(self):
        stored = {(REST, ((), (), ()), t): self.noise(66, 66, 66) for t in range(T)}
        write_filedb("a.sdb", elemental_records(stored), metadata("baryonElemOp"), page=8192)
        damaged = bytearray(Path("a.sdb").read_bytes())
        damaged[len(damaged) // 5] ^= 1
        Path("a.sdb").write_bytes(damaged)
        entry = {"chroma": "baryon", "file": "a.sdb", "take": [60, 2, 66]}
        self.check("t", entry, {(t,): stored[REST, ((), (), ()), t][:60, :2] for t in range(1, T)})
        self.refused_job(["a.sdb", "checksum"], copying("t", entry | {"take": [1, 1, 1]}, [(0,)]))

    def test_more_files_than_stay_open(self):
        stored = {(n, 0): self.noise(2, 2) for n in range(140)}
        for (n, t), tensor in stored.items():
            write_elementals(f"a.{ENDINGS[n % 2]}", {(REST, (), t): tensor})
            Path(f"a.{ENDINGS[n % 2]}").rename(f"part{n}")
        self.check("n, t", {"chroma": "meson", "file": "part{n}"}, stored)

    def test_inspect_prints_entries_that_run(self):
        tau, mesons, baryon = self.perambulators([(1, 0)]), self.mesons(), self.noise(3, 3, 3)
        for ending in ENDINGS:
            write_perambulators(f"p.{ending}", tau, 'U"0.1', tags(Contractions=tags(phase="0 0 1")))
            write_elementals(f"m.{ending}", mesons, tags(use_derivP="false"))
            write_elementals(f"b.{ending}", {(UP, ((), (), ()), 1): baryon})
            tensors = {}
            for name in "pmb":
                tensors |= yaml.safe_load(self.quarkloom("inspect", f"{name}.{ending}").stdout)["tensors"]
            formulas = {
                "p[a,b,i,j]": "perambulator(1,0)[a,b,i,j]",
                "m[i,j]": "meson_derivative(0,1,-1,1,2)[i,j]",
                "b[i,j,k]": "baryon(0,1,-1,1)[i,j,k]",
            }
            tensors["baryon(x, y, z, t)"].pop("antisymmetric")
            got = self.run_job({"time": {"extent": T}, "tensors": tensors, "correlators": formulas})
            for name, tensor in zip("pmb", (tau[1, 0], mesons[UP, (2, -3), 2], baryon), strict=True):
                np.testing.assert_array_equal(got[name][0, 0], tensor)

    def test_inspect_prints_elementals_that_channels_use(self):
        """Against the same numbers in an array, where the lists of derivatives are the paths turned round."""
        paths = [path for length in range(3) for path in every(*[(1, 2, 3)] * length)]
        table, tau = self.noise(len(paths), T, 3, 3), self.noise(T, T, 4, 4, 3, 3)
        np.save("phi.npy", table)
        np.save("tau.npy", tau)
        write_elementals("m.sdb", {(REST, path, t): table[d, t] for d, path in enumerate(paths) for t in range(T)})
        Path("found.yaml").write_text(self.quarkloom("inspect", "m.sdb").stdout)
        job = {
            "time": {"extent": T, "separations": [1]},
            "tensors": {"tau(to, from)": {"file": "tau.npy"}, "phi(d, t)": {"file": "phi.npy"}},
            "quarks": {"u": "tau", "d": "tau"},
            "hadrons": {"rho": {"quarks": "dbar u", "spin": "1-", "derivatives": "0..2"}},
            "channels": {"rho": {"hadrons": ["rho"], "isospin": 1, "irreps": "1-"}},
        }
        meson = {"formula": "phi(d,t)[i,j]", "derivatives": [path[::-1] for path in paths]}
        expected, got = (
            self.run_job(job | {"elementals": {"meson": meson}}),
            self.run_job(job | {"include": "found.yaml"}),
        )
        for name, values in expected.items():
            self.assert_close(got[name], values)


class Refusals(WithFiles):
    def test_what_is_missing_is_listed_with_what_exists(self):
        for ending in ENDINGS:
            write_perambulators(f"p.{ending}", self.perambulators([(0, 0), (1, 0), (3, 0), (2, 2)]), "U0.1")
            write_elementals(f"m.{ending}", self.mesons(), tags(use_derivP="true"))
            tau, phi = {"chroma": "perambulator", "file": f"p.{ending}"}, {"chroma": "meson", "file": f"m.{ending}"}
            for words, entry, keys in (
                (["A(2,0)", "0..1, 3", "reversed"], tau, (2, 0)),
                (["the sources 0, 2"], tau | {"reversed": "allowed"}, (1, 1)),
                (["U0.2", "present: U0.1"], tau | {"mass": "U0.2"}, (0, 0)),
                (["phasing", "[0, 0, 1]", "present: [0, 0, 0]"], tau | {"phasing": [0, 0, 1]}, (0, 0)),
                (["[1, 0, 0]", "[0, 0, 0], [0, 1, -1]"], phi | {"momentum": [1, 0, 0]}, (0,)),
                (["[3]", "[], [1], [2, -3]"], phi | {"path": [3]}, (0,)),
                (["the times 0..2"], phi, (3,)),
                (["`steps: derivatives`"], phi | {"path": [1], "steps": "links"}, (0,)),
                (["`chroma: meson`"], phi | {"chroma": "baryon"}, (0,)),
            ):
                job = copying("t" if len(keys) == 1 else "to, from", entry, [keys])
                self.refused_job([*words, entry["file"]], job)

    def test_metadata_is_held_against_the_job(self):
        tau = self.perambulators([(0, 0)])
        action = tags(Propagator=tags(FermionAction=tags(FermState=tags(FermionBC=tags(boundary="1 1 1 -1")))))
        for ending in ENDINGS:
            entry = {"chroma": "perambulator", "file": f"p.{ending}"}
            write_perambulators(entry["file"], tau, "U0.1", action)
            self.refused_job(["4 time slices", "8"], copying("to, from", entry, tau, extent=8))
            self.refused_job(["antiperiodic"], copying("to, from", entry, tau, boundary="periodic"))
            self.refused_job(["typo.sdb"], copying("to, from", entry | {"file": [entry["file"], "typo.sdb"]}, tau))
            job = write_job(copying("to, from", entry, tau) | {"spin": "dirac-pauli"})
            self.assertIn("DeGrand-Rossi", self.quarkloom("check", job).stderr)
            write_perambulators(entry["file"], tau, "U0.1", tags(Contractions=tags(phase="0 0 2")))
            self.refused_job(["phasing", "[0, 0, 2]"], copying("to, from", entry, tau))
        write_filedb(
            "p.sdb", perambulator_records(tau, "U0.1") | perambulator_records(tau, "U0.2"), metadata("propElemOp")
        )
        self.refused_job(["`mass`", "U0.1", "U0.2"], copying("to, from", entry | {"file": "p.sdb"}, tau))
        write_elementals("m.sdb", self.mesons(), tags(ylm_list=""))
        self.refused_job(["YLM"], copying("t", {"chroma": "meson", "file": "m.sdb"}, [(0,)]))

    def test_mistakes_in_entries(self):
        meson = {"chroma": "meson", "file": "a"}
        for word, head, more in (
            ("the key `t`", "time", {}),
            ("`p`", "p, t", {}),
            ("`paths`", "d, t", {}),
            ("does not apply", "t", {"mass": "U0.1"}),
            ("three integers", "t", {"momentum": [0, 1]}),
            ("cannot have `momentum`", "z, t", {"momentum": [0, 0, 1]}),
            ("each 1, 2 or 3", "t", {"path": [0]}),
            ("three lists", "t", {"chroma": "baryon", "path": [1]}),
            ("empty list", "t", {"file": []}),
            ("cannot have `chroma`", "t", {"dataset": "x"}),
        ):
            self.refused_job([word], copying(head, meson | more, [[0] * len(head.split())]))

    def test_damage(self):
        stored = self.mesons(paths=[()])
        write_elementals("a.sdb", stored)
        sound, job = Path("a.sdb").read_bytes(), copying("t", {"chroma": "meson", "file": "a.sdb"}, [(0,)])
        places = [sound.index(b"lattSize"), 41]
        for key, value in elemental_records(stored).items():
            places += [sound.index(key) + 3, sound.index(value[8:16]) + 5]
        flips = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in places]
        for damaged in [*flips, sound[:-1], sound[:-512], sound[:1024], sound[:100]]:
            Path("a.sdb").write_bytes(damaged)
            self.refused_job(["a.sdb"], job)


@unittest.skipUnless(SAMPLES.is_dir(), f"there is no folder {SAMPLES}")
class Samples(WithFiles):
    """Containers that the FILEDB library wrote, against their twins in .npy files."""

    def test_perambulators(self):
        for mass, twin in zip(("U0.05", "U0.1"), np.load(SAMPLES / "prop.npy"), strict=True):
            expected = {(3 * n + step, 3 * n): twin[n, step] for n, step in np.ndindex(2, 2)}
            entry = {"chroma": "perambulator", "file": str(SAMPLES / "prop.sdb"), "mass": mass}
            self.check("to, from", entry, expected, extent=16)

    def test_elementals(self):
        for name, kind, momenta, paths, times in (
            ("meson", "meson", [REST, (0, 1, 0), (0, -1, 0)], [[], [1], [2, 1]], (0, 1, 3, 4)),
            ("many", "meson", every(*[(-1, 0, 1)] * 3), [[], [1], [2, 1]], range(12)),
            ("baryon", "baryon", [REST, (1, 0, 0)], [[[], [], []], [[], [], [3]]], range(2)),
        ):
            twin = np.load(SAMPLES / f"{name}.npy")
            expected = {(*momenta[p], d, times[t]): twin[p, d, t] for p, d, t in np.ndindex(twin.shape[:3])}
            entry = {"chroma": kind, "file": str(SAMPLES / f"{name}.sdb"), "paths": paths}
            self.check("x, y, z, d, t", entry, expected, extent=16)


if __name__ == "__main__":
    unittest.main()
