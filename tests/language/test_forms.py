"""Each short form against the same job written out: equal values, and no more flops."""

import itertools
from pathlib import Path

import numpy as np
import yaml
from jobs import assert_close, run

BASE = {
    "time": {"extent": 6, "sources": [4, 1], "separations": "-2..3"},
    "tensors": {
        "tau(to, from)": {"random": 1, "shape": [4, 4, 3, 3]},
        "phi(p, q, t)": {"random": 2, "shape": [3, 3]},
        "noisy(r, to, from)": {"random": 3, "shape": [4, 3, 4, 3]},
        "G(to, p, x, from)": {"random": 4, "shape": [4, 4, 3, 3]},
        "H(to, p, x, from)": {"random": 5, "shape": [4, 4, 3, 3]},
        "block(k)": {"values": [2, 3, 5]},
    },
    "quarks": {"u": "tau", "d": "tau"},
    "define": {
        "pi(p, q, t)": "dbar(t)[a,i] g5[a,b] phi(p,q,t)[i,j] u(t)[b,j]",
        "trace(r, s, t, z)": "noisy(r,t,z)[a,i,b,j] conj(noisy(s,t,z)[a,i,b,j])",
    },
}
SHELLS = {1: [[1, 0], [-1, 0], [0, 1], [0, -1]], 2: [[1, 1], [-1, -1]]}


def bilinear(matrix, time="t"):
    return f"dbar({time})[a,i] {matrix} phi(0,0,{time})[i,j] u({time})[b,j]"


def chain(numbers):
    names = ["a", *"cef"[: len(numbers) - 1], "b"]
    return " ".join(f"g{n}[{names[k]},{names[k + 1]}]" for k, n in enumerate(numbers))


def matrix(rows, **more):
    return {"correlators": {"m": {"rows": rows, **more}}}


def table(values):
    return {"values": [int(value) for value in values]}


# A name, the short job, and the one written out.
FORMS = [
    (
        "a sum over a key",
        {"correlators": {"c": "(sum(p in -1..1) pi(p,0,t) pi(-p,0,t)) adj(pi(0,0,t0) pi(0,0,t0))"}},
        {
            "correlators": {
                "c": "(pi(-1,0,t) pi(1,0,t) + pi(0,0,t) pi(0,0,t) + pi(1,0,t) pi(-1,0,t)) adj(pi(0,0,t0) pi(0,0,t0))"
            }
        },
    ),
    (
        "a sum over times",
        {"correlators": {"c": "sum(k in 1..3 step 2) pi(0,0,t+k) adj(pi(0,0,t0))"}},
        {"correlators": {"c": ["pi(0,0,t+1) adj(pi(0,0,t0))", "pi(0,0,t+3) adj(pi(0,0,t0))"]}},
    ),
    (
        "weighted shells in a family of rows",
        {"sets": {"shell(n)": SHELLS}}
        | matrix([{"for": "n in 1..2", "formula": "mean(x, y in shell(n)) (x + 2i y) / sqrt(n) pi(x,y,t) pi(-x,0,t)"}]),
        matrix(
            [
                [f"({x} + {2 * y}i) / sqrt({n}) / {len(shell)} pi({x},{y},t) pi({-x},0,t)" for x, y in shell]
                for n, shell in SHELLS.items()
            ]
        ),
    ),
    (
        "a mean over distinct values",
        {"correlators": {"c": "mean(distinct a, b, c, e in 0..3) trace(a,b,t,t0) trace(c,e,t,t0)"}},
        {
            "correlators": {
                "c": ["trace({},{},t,t0) trace({},{},t,t0) / 24".format(*p) for p in itertools.permutations(range(4))]
            }
        },
    ),
    (
        "a sum over distinct tuples",
        {"sets": {"s": SHELLS[2]}, "correlators": {"c": "sum(distinct x, y, v, w in s) pi(x,y,t) adj(pi(v,w,t0))"}},
        {"correlators": {"c": "pi(1,1,t) adj(pi(-1,-1,t0)) + pi(-1,-1,t) adj(pi(1,1,t0))"}},
    ),
    (
        "families of correlators and of matrices",
        {
            "sets": {"shell(n)": SHELLS},
            "correlators": {
                "c/{n}/{x}_{y:02d}[i]": {"for": "n in 1..2; x, y in shell(n)", "formula": "phi(x,y,t)[i,i]"},
                "m{n}": {
                    "for": "n in 1..2",
                    "rows": {"rest": "pi(0,0,t)", "p{x}_{y}": {"for": "x, y in shell(n)", "formula": "pi(x,y,t)"}},
                },
            },
        },
        {
            "correlators": {f"c/{n}/{x}_{y:02d}[i]": f"phi({x},{y},t)[i,i]" for n in SHELLS for x, y in SHELLS[n]}
            | {f"m{n}": {"rows": [f"pi({x},{y},t)" for x, y in [[0, 0], *SHELLS[n]]]} for n in SHELLS}
        },
    ),
    (
        "a definition by cases",
        {"define": {"op(n, t)": {3: "pi(0,0,t)", -1: ["pi(1,0,t)", "2 pi(0,1,t)"]}}} | matrix(["op(-1,t)", "op(3,t)"]),
        matrix(["pi(1,0,t) + 2 pi(0,1,t)", "pi(0,0,t)"]),
    ),
    (
        "gamma matrices by number",
        matrix(
            [
                {"for": "n in 1..15", "formula": bilinear("Gamma(n)[a,b]")},
                {"for": "mu in 1..5", "formula": bilinear("g(mu)[a,b]")},
            ],
            columns=["adj(pi(0,0,t0))"],
        ),
        matrix(
            [bilinear(chain([k + 1 for k in range(4) if n >> k & 1])) for n in range(1, 16)]
            + [bilinear(chain([mu])) for mu in range(1, 6)],
            columns=["adj(pi(0,0,t0))"],
        ),
    ),
    (
        "the other spin matrices",
        matrix([bilinear(f"{name}[a,b]") for name in ("unit", "C", "Pplus", "Pminus")]),
        {"define": {"plus[a,b]": "(g5[a,c] g5[c,b] + g4[a,b]) / 2", "minus[a,b]": "(g5[a,c] g5[c,b] - g4[a,b]) / 2"}}
        | matrix([bilinear(name) for name in (chain([5, 5]), chain([2, 4]), "plus[a,b]", "minus[a,b]")]),
    ),
    (
        "// and %",
        {"correlators": {"c": "block(t%6//2) block((t0-dt)%3) phi(-7//2,-7%2,t)[i,i]"}},
        {
            "tensors": {
                "by_half(t)": table([2, 3, 5][t // 2] for t in range(6)),
                "by_third(t)": table([2, 3, 5][t % 3] for t in range(6)),
            },
            "correlators": {"c": "by_half(t) by_third(t0-dt) phi(-4,1,t)[i,i]"},
        },
    ),
    (
        "currents on forward and backward lines",
        {
            "currents": {
                "up(p, x)": {"fields": "ubar u", "forward": "G", "loop": "none"},
                "down(p, x)": {"fields": "dbar d", "forward": "G", "backward": "H", "loop": "none"},
                "weak(p, x)": {"fields": "ubar d", "forward": "G"},
            },
            "correlators": {
                "up": "pi(0,0,t0+3) up(1,t) adj(pi(0,0,t0))",
                "down": "pi(0,0,t0+3) down(1,t) adj(pi(0,0,t0))",
                "weak[a,b]": "dbar(t0)[b,i] weak(2,t) u(t0+3)[a,i]",
                "exchange": "u(t)[0,0] u(t)[1,1] up(1,t0+2) ubar(t0)[2,0] ubar(t0)[3,1]",
            },
        },
        {
            "correlators": {
                "up": "phi(0,0,t0+3)[i,j] G(t0+3,1,t,t0)[a,b,j,k] conj(phi(0,0,t0)[l,k] tau(t0+3,t0)[a,b,i,l])",
                "down": "g5[a,b] phi(0,0,t0+3)[i,j] tau(t0+3,t0)[b,c,j,k] g5[c,e] conj(phi(0,0,t0)[l,k]) "
                "H(t0,1,t,t0+3)[e,a,l,i]",
                "weak[a,b]": "-boundary(t0+3) G(t0+3,2,t,t0)[a,b,i,i]",
                "exchange": [
                    "G(t,1,t0+2,t0)[0,3,0,1] tau(t,t0)[1,2,1,0]",
                    "tau(t,t0)[0,3,0,1] G(t,1,t0+2,t0)[1,2,1,0]",
                    "-G(t,1,t0+2,t0)[0,2,0,0] tau(t,t0)[1,3,1,1]",
                    "-tau(t,t0)[0,2,0,0] G(t,1,t0+2,t0)[1,3,1,1]",
                ],
            },
        },
    ),
]


def run_job(job, base=BASE):
    merged = base | {name: base.get(name, {}) | part if isinstance(part, dict) else part for name, part in job.items()}
    Path("job.yaml").write_text(yaml.safe_dump(merged, sort_keys=False))
    return run("job.yaml")


def compare(name, short, written_out):
    (values, flops), (expected, most_flops) = short, written_out
    assert values.keys() == expected.keys(), f"{name}: {list(values)} are not {list(expected)}"
    for correlator in expected:
        assert_close(values[correlator], expected[correlator], f"{name}: {correlator}")
    assert flops <= most_flops, f"{name}: {flops} flops, but {most_flops} when written out"
    print(f"{name}: {flops:.0f} flops, and {most_flops:.0f} written out")


def test_include():
    Path("operators").mkdir()
    Path("operators/pions.yaml").write_text(yaml.safe_dump({"include": "data.yaml", "define": BASE["define"]}))
    Path("operators/data.yaml").write_text(yaml.safe_dump({key: BASE[key] for key in ("time", "tensors", "quarks")}))
    job = matrix(["pi(0,0,t)", "pi(1,0,t)"])
    compare("include", run_job(job | {"include": "operators/pions.yaml"}, base={}), run_job(job))


def test_open_indices_on_a_matrix():
    rows = ["phi(0,0,t)[k,i] u(t)[a,i] phi(1,0,t)[k,k]", "2i u(t+1)[a,1]"]
    columns = ["phi(0,0,t0)[l,j] u(t0)[b,j] phi(1,0,t0)[l,l]", "2i u(t0+1)[b,1]"]
    short = run_job({"correlators": {"m": {"rows[a]": rows}}})
    elements = {f"{r}{c}[a,b]": f"{rows[r]} adj({columns[c]})" for r in range(2) for c in range(2)}
    values, flops = run_job({"correlators": elements})
    stacked = np.stack([np.stack([values[f"{r}{c}"] for c in range(2)], axis=2) for r in range(2)], axis=2)
    compare("open indices on a matrix", short, ({"m": stacked}, flops))


for form, short_job, long_job in FORMS:
    compare(form, run_job(short_job), run_job(long_job))
test_include()
test_open_indices_on_a_matrix()
