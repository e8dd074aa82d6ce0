"""A real job and its data, each time with one mistake. The command must end with status 2 and one message that has the
given words, within 1 GiB, and leave no file behind.

    test_mistakes.py [MPIRUN [--all]]    also tries some mistakes, or all, on three ranks
"""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import h5py
import numpy as np
from support import InEmptyFolder

T, N = 4, 3
JOB = """\
variables: {cfg: 10}
time: {extent: 4, sources: [0, 2]}
tensors:
  tau(to, from):
    file: data/tau.{cfg}.h5
    dataset: /light/source_{from}
  phi(p, t):
    file: data/phi_{p}.npy
  weight(t):
    file: data/weight.bin
    dtype: <c16
    shape: [4]
quarks: {u: tau, d: tau}
define:
  pi(p, t): dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]
correlators:
  pion: weight(t) pi(0,t) adj(pi(1,t0))
"""
TAU, PHI, WEIGHT = "data/tau.10.h5", "data/phi_1.npy", "data/weight.bin"
FORMULA = "weight(t) pi(0,t) adj(pi(1,t0))"


def typed(old, new):
    def edit():
        text = Path("job.yaml").read_text(encoding="utf-8")
        assert old in text, old
        Path("job.yaml").write_text(text.replace(old, new), encoding="utf-8")

    return edit


def saved(path, contents):
    return lambda: Path(path).write_bytes(contents)


def removed(path):
    return lambda: shutil.rmtree(path) if Path(path).is_dir() else Path(path).unlink()


def cut(path, size):
    return lambda: Path(path).write_bytes(Path(path).read_bytes()[:size])


def elementals(change):
    return lambda: np.save(PHI, change(np.load(PHI)))


def second_source(change, **layout):
    def edit():
        with h5py.File(TAU, "a") as file:
            array = change(file["light"].pop("source_2")[()])
            if array is not None:
                file["light"].create_dataset("source_2", data=array, **layout)

    return edit


def last_is(value):
    def change(array):
        array.flat[-1] = value
        return array

    return change


def interrupted_writer():
    with h5py.File(TAU, "a") as file:
        array = file["light"].pop("source_2")[()]
        file["light"].create_dataset("source_2", array.shape, array.dtype, chunks=(1, 4, 4, N, N))[:2] = array[:2]


def later_datatype():
    """Raises the version in the datatype messages of complex numbers: a compound of two members and 16 bytes."""
    data = Path(TAU).read_bytes()
    rest = bytes([2, 0, 0, 16, 0, 0, 0]) + b"r\0"
    assert b"\x16" + rest in data
    Path(TAU).write_bytes(data.replace(b"\x16" + rest, b"\xf6" + rest))


def alias_bomb():
    levels = [f"l{n}: &l{n} [" + ", ".join([f"*l{n - 1}" if n else "x"] * 10) + "]\n" for n in range(12)]
    Path("job.yaml").write_text("".join(levels) + JOB)


def doubling(first):
    """Forty definitions, each the square of the one before."""
    squares = "".join(f"  s{n + 1}(t): s{n}(t) s{n}(t)\n" for n in range(40))
    return [typed("define:\n", f"define:\n  s0(t): {first}\n{squares}"), typed(FORMULA, "s40(t)")]


def binomials(count):
    return " ".join(f"(phi(0,t)[0,{n % N}] + phi(1,t)[{n % N},i{n}] phi(1,t)[i{n},1])" for n in range(count))


def pions(operator):
    return saved(
        "job.yaml",
        b"time: {extent: 4, sources: [0]}\nquarks: {u: tau, d: tau}\n"
        b'tensors: {"tau(to, from)": {random: 1, shape: [4, 4, 2, 2]}, "phi(p, t)": {random: 2, shape: [2, 2]}}\n'
        b'define: {"pi(p, t)": "dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]"}\n'
        + f'correlators: {{c: {{rows: ["{operator}"]}}}}\n'.encode(),
    )


# Each is a name, the words of the message, and what was done. Those with a * are also tried on three ranks.
MISTAKES = [
    ("*a misspelt key", ["job.yaml:2:19", "did you mean `sources`?"], typed("sources", "source")),
    ("a misspelt name", ["job.yaml:15:34", "did you mean `phi`?"], typed("phi(p,t)", "phy(p,t)")),
    ("a misspelt group", ["job.yaml:4:3", TAU, "did you mean `light`"], typed("/light", "/ligth")),
    (
        "a misspelt folder",
        ["job.yaml:7:3", "there is no folder dtaa", "did you mean `data`?"],
        typed("data/p", "dtaa/p"),
    ),
    ("a misspelt file", ["job.yaml:9:3", "did you mean `weight.bin`?"], typed("weight.bin", "Weight.bin")),
    ("a tab", ["job.yaml:17:1", "tabs"], typed("  pion:", "\tpion:")),
    ("a bare >", ["job.yaml:11:", "quotes"], typed("<c16", ">c16")),
    ("a bare {", ["job.yaml:5:", "quotes"], typed("data/tau.{cfg}", "{cfg}/tau")),
    ("a minus from a paper", ["job.yaml:17:", "U+2212", "`-`"], typed("pi(0,t)", "pi(\u22121,t)")),
    ("a dash in a path", ["data/phi\u20130.npy", "U+2013"], typed("phi_{p}", "phi\u2013{p}")),
    ("curly quotes round a path", ["job.yaml:9:3", "U+201C"], typed(WEIGHT, f"\u201c{WEIGHT}\u201d")),
    ("curly quotes round a type", ["job.yaml:11:12", "U+2018"], typed("<c16", "\u2018<c16\u2019")),
    ("a no-break space in a dataset", ["tau(0,0)", "U+00A0"], typed("_{from}", "_{from}\u00a0")),
    ("a type by its name", ["job.yaml:11:12", "`complex128`", "`c16`"], typed("<c16", "complex128")),
    ("a home folder", ["~/weight.bin", "`~`", "not expanded"], typed(WEIGHT, "~/weight.bin")),
    ("a shell variable", ["$DATA/weight.bin", "not expanded"], typed(WEIGHT, "$DATA/weight.bin")),
    ("a shell variable in braces", ["job.yaml:10:", "environment", "--set"], typed(WEIGHT, "${DATA}/weight.bin")),
    ("a wildcard", ["data/phi_*.npy", "`{key}`"], typed("phi_{p}", "phi_*")),
    ("a path from Windows", ["data\\weight.bin", "`/`"], typed(WEIGHT, "data\\weight.bin")),
    ("a job in UTF-16", ["job.yaml:1:1", "UTF-16", "UTF-8"], saved("job.yaml", JOB.encode("utf-16"))),
    ("a job in Windows-1252", ["job.yaml:1:", "UTF-8"], saved("job.yaml", f"# caf\xe9\n{JOB}".encode("cp1252"))),
    ("data for a job", ["job.yaml:1:1", "HDF5"], lambda: shutil.copy(TAU, "job.yaml")),
    ("no job", ["`job.yaml`", "No such file"], removed("job.yaml")),
    ("a cycle", ["job.yaml:15:", "cycle pi -> pi"], typed("phi(p,t)[i,j]", "phi(p,t)[i,j] pi(p,t)")),
    ("an include of itself", ["job.yaml:1:10", "cycle"], typed("variables:", "include: job.yaml\nvariables:")),
    ("deep parentheses", ["job.yaml:17:", "too deeply"], typed(FORMULA, "(" * 10**5 + "1" + ")" * 10**5)),
    ("deep lists", ["job.yaml:12:", "too deeply"], typed("[4]", "[" * 10**5 + "]" * 10**5)),
    ("an alias bomb", ["job.yaml:7:", "alias", "limit"], alias_bomb),
    ("a size that overflows", ["job.yaml:12:12", "overflows"], typed("[4]", "[4, 4294967296, 4294967296]")),
    (
        "a lone sum too long to plan",
        ["job.yaml:2:15", "`c`", "within one tensor", "limit"],
        saved("job.yaml", b"tensors: {a: {random: 1, shape: [1000000000]}}\ncorrelators: {c: 'a[i]'}"),
    ),
    (
        "*too many pairings",
        ["job.yaml:17:3", "`pion`", "20,000,000"],
        typed(FORMULA, " ".join(f"pi(0,t+{n}) adj(pi(0,t0+{n}))" for n in range(12))),
    ),
    (
        "too many orders of momenta",
        ["job.yaml:5:", "`c`", "500,000,000 Wick pairings"],
        pions(" ".join(f"pi({p},t)" for p in range(9))),
    ),
    ("too many pairs of terms", ["job.yaml:5:", "`c`", "100,000,000 products"], pions("sum(p in 0..10000) pi(p,t)")),
    (
        "too many diagrams",
        ["job.yaml:5:", "`c`", "60,000,000 diagrams"],
        pions("sum(p in 3..1000) pi(p,t) pi(0,t) pi(1,t) pi(2,t)"),
    ),
    ("too many terms", ["job.yaml:17:3", "`pion`", "20,000,000"], typed(FORMULA, binomials(40))),
    (
        "terms and pairings that are too many together",
        ["job.yaml:17:3", "`pion`", "limit"],
        typed(FORMULA, binomials(23) + " pi(0,t) pi(0,t) adj(pi(0,t0) pi(0,t0))"),
    ),
    ("operators that double", ["`pion`", "64 quark fields"], *doubling("pi(0,t)")),
    (
        "a sum without end",
        ["job.yaml:17:3", "`pion`", "limit"],
        typed(FORMULA, "sum(a in 0..9999; b in 0..9999; c in 0..9999) weight(t+a+b+c)"),
    ),
    (
        "nested sums without end",
        ["job.yaml:17:3", "`pion`", "20,000,000 terms"],
        typed(FORMULA, "sum(a in 0..3000) sum(b in 0..3000) sum(c in 0..3000) a b c"),
    ),
    ("a message of a later HDF5", ["job.yaml:4:3", TAU, "this build's HDF5"], later_datatype),
    (
        "an output too large to hold",
        ["the correlators take 128 TiB"],
        typed("sources: [0, 2]", "sources: [0, 2], separations: 0..1023"),
        typed(
            f"pion: {FORMULA}",
            f"pion[{','.join('abcdefghijklmnop')}]: tau(t,t0)[a,b,0,0] "
            + " ".join(f"g5[{pair}]" for pair in ("c,d", "e,f", "g,h", "i,j", "k,l", "m,n", "o,p")),
        ),
    ),
    ("fewer vectors", ["job.yaml:7:3", "phi(1,0)", PHI, "[2, 2]", "[3, 3]"], elementals(lambda x: x[:, :2, :2])),
    ("axes in another order", ["tau(2,2)", "source_2", "[4, 3, 4, 3]"], second_source(lambda x: x.swapaxes(2, 3))),
    ("a take for one tensor only", ["job.yaml:16:", "`i`", "2 in `phi`"], typed(".npy\n", ".npy\n    take: [2, 2]\n")),
    ("a smaller extent", ["tau(0,0)", TAU, "longer than the time extent"], typed("extent: 4", "extent: 3")),
    ("a larger extent", ["tau(4,0)", "phi(0,4)", "weight(4)", "0..3"], typed("extent: 4", "extent: 6")),
    ("another configuration", ["job.yaml:4:3", "data/tau.20.h5 does not exist"], typed("cfg: 10", "cfg: 20")),
    ("no data at all", [TAU, "phi_0.npy", PHI, WEIGHT], removed("data")),
    ("a missing source", ["tau(2,2)", "/light/source_2", "holds source_0"], second_source(lambda _: None)),
    ("missing time slices", ["tau(2,2), tau(3,2)", TAU, "0..1"], second_source(lambda x: x[:2])),
    ("an interrupted writer", ["tau(2,2)", "tau(3,2)", TAU, "never written"], interrupted_writer),
    (
        "*many things missing at once",
        ["source_2", "weight.bin", *(f"phi({p},0)" for p in range(2, 100)), *(f"phi_{p}.npy" for p in range(2, 100))],
        second_source(lambda _: None),
        removed(WEIGHT),
        typed("pi(0,t)", "(sum(p in 0..99) pi(p,t))"),
    ),
    ("a truncated HDF5 file", ["job.yaml:4:3", TAU, "truncated"], cut(TAU, -100)),
    ("an HDF5 file cut in its header", ["job.yaml:4:3", TAU, "truncated"], cut(TAU, 40)),
    ("a truncated .npy file", ["job.yaml:7:3", PHI, "truncated"], cut(PHI, -1)),
    ("a truncated raw file", ["job.yaml:9:3", WEIGHT, "truncated"], cut(WEIGHT, -16)),
    ("an empty file", ["job.yaml:7:3", PHI, "is empty"], cut(PHI, 0)),
    (
        "a truncated external file",
        ["tau(2,2)", "outside.bin"],
        second_source(lambda x: x, external="outside.bin"),
        cut("outside.bin", 100),
    ),
    (
        "a link to nowhere",
        ["job.yaml:7:3", PHI, "link", "gone.npy"],
        removed(PHI),
        lambda: Path(PHI).symlink_to("gone.npy"),
    ),
    ("*a NaN in the last source", ["job.yaml:4:3", "tau(3,2)", TAU, "NaN"], second_source(last_is(np.nan))),
    ("an infinity", ["job.yaml:7:3", "phi(1,2)", PHI, "infinity"], elementals(lambda x: last_is(np.inf)(x[:3]))),
    (
        "numbers that overflow",
        ["`pion`", "overflow"],
        elementals(lambda x: 1e300 * x),
        typed(FORMULA, f"1e100 {FORMULA}"),
    ),
]
LAUNCHER, ON_RANKS_ALL = sys.argv[1:2], "--all" in sys.argv


class Mistakes(InEmptyFolder):
    def write_job_and_data(self):
        shutil.rmtree("data", ignore_errors=True)
        Path("data").mkdir()
        Path("job.yaml").write_text(JOB)
        with h5py.File(TAU, "w") as file:
            for source in (0, 2):
                file[f"light/source_{source}"] = self.noise(T, 4, 4, N, N)
        for p in (0, 1):
            np.save(f"data/phi_{p}.npy", self.noise(T, N, N))
        self.noise(T).tofile(WEIGHT)

    def check(self, name, words, launcher):
        before = set(Path().iterdir())
        command = [*launcher, os.environ["QUARKLOOM"], "run", "job.yaml", "-o", "out.h5", "--device=cpu", "--threads=1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
            message = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        left = set(Path().iterdir()) - before
        for path in left:
            path.unlink()
        print(f"{name}: {usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss >> 10} MiB\n{message[:600]}")
        self.assertEqual(os.waitstatus_to_exitcode(status), 2)
        self.assertEqual(message.count("error:"), 1)
        self.assertEqual([word for word in words if word not in message], [])
        self.assertNotIn("HDF5-DIAG", message)
        # A fault in the numbers may show only after some pairs are done, and those are kept.
        is_in_numbers = any(fault in name for fault in ("NaN", "infinity"))
        self.assertLessEqual(left, {Path("out.h5.checkpoint")} if is_in_numbers else set())
        self.assertLess(usage.ru_maxrss, 1 << 20)

    def test_the_job_is_sound(self):
        self.write_job_and_data()
        self.assertGreater(np.abs(self.run_job("job.yaml")["pion"]).min(), 0)

    def test_each_mistake(self):
        for name, words, *steps in MISTAKES:
            with self.subTest(name):
                self.write_job_and_data()
                for step in steps:
                    step()
                self.check(name, words, [])
                if LAUNCHER and (ON_RANKS_ALL or name.startswith("*")):
                    self.check(f"{name}, on three ranks", words, [*LAUNCHER, "-np", "3"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
