"""Identical hadrons, whose pairings are counted by symmetry, and sums of bilinears, which are fused."""

import itertools
from pathlib import Path

import numpy as np
import yaml
from jobs import assert_close, quarkloom, run

BASE = {
    "time": {"extent": 6, "sources": [4], "separations": [3]},
    "tensors": {
        "tau(to, from)": {"random": 1, "shape": [4, 4, 3, 3]},
        "phi(p, t)": {"random": 2, "shape": [3, 3]},
        "w(p, t)": {"random": 3, "shape": [4, 3]},
    },
    "quarks": {"u": "tau", "d": "tau"},
}
SIZE = 4 * 3
LINES = {"forward[a,i,b,j]": "u(t)[a,i] ubar(t0)[b,j]", "backward[a,i,b,j]": "d(t0)[a,i] dbar(t)[b,j]"}


def write(define, correlators):
    Path("job.yaml").write_text(yaml.safe_dump(BASE | {"define": define, "correlators": correlators}))
    return "job.yaml"


def product(name, momenta, time):
    return " ".join(f"{name}({p},{time})" for p in momenta)


def pions_closed_form(sinks, forward, sources, backward):
    """<exp(dbar X u + ubar Y d)> = det(1 - X F Y B). With X = sum x_a M_a and Y = sum y_b M'_b, n pions are its
    coefficient of x_1 ... x_n y_1 ... y_n, which the mean over all signs x, y = +-1 picks out of its order n."""
    n = len(sinks)
    signs = np.array(list(itertools.product((1, -1), repeat=n)))
    left, right = np.tensordot(signs, sinks, 1) @ forward, np.tensordot(signs, sources, 1) @ backward
    loop = left[:, None] @ right[None, :]
    traces = [np.einsum("...ii", power) for power in itertools.accumulate([loop] * n, np.matmul)]
    orders = [1]  # of the determinant, by Newton's identities
    for k in range(1, n + 1):
        orders.append(-sum(trace * order for trace, order in zip(traces, orders[::-1], strict=False)) / k)
    return signs.prod(1) @ orders[n] @ signs.prod(1) / 4**n


def six_pions():
    levels = [(0,) * 6, (0, 1, 0, 0, 2, 0), (2, 1, 1, 0, 2, 2)]
    define = {
        "M(p, t)[a,i,b,j]": "g5[a,b] phi(p,t)[i,j]",
        "plus(p, t)": "dbar(t)[a,i] M(p,t)[a,i,b,j] u(t)[b,j]",
        "minus(p, t)": "ubar(t)[a,i] M(p,t)[a,i,b,j] d(t)[b,j]",
    }
    matrix = {"rows": [product("plus", m, "t") for m in levels], "columns": [product("minus", m, "t0") for m in levels]}
    vertices = {f"{time}_{p}[a,i,b,j]": f"M({p},{time})[a,i,b,j]" for time in ("t", "t0") for p in range(3)}
    found, _ = run(write(define, {"pions": matrix} | LINES | vertices))
    pions = found.pop("pions").reshape(3, 3)
    m = {name: values.reshape(SIZE, SIZE) for name, values in found.items()}
    for (i, row), (j, column) in itertools.product(enumerate(levels), repeat=2):
        sinks, sources = [m[f"t_{p}"] for p in row], [m[f"t0_{p}"] for p in column]
        assert_close(pions[i, j], pions_closed_form(sinks, m["forward"], sources, m["backward"]), f"{row} x {column}")


def identical_fermions():
    """n smeared quarks give a determinant, whatever the order in which they are written."""
    sinks, sources = (3, 0, 2, 1, 4), (1, 0, 4, 2, 3)
    define = {"q(p, t)": "w(p,t)[a,i] u(t)[a,i]", "qbar(p, t)": "w(p,t)[a,i] ubar(t)[a,i]"}
    single = {"rows": [f"q({p},t)" for p in sinks], "columns": [f"qbar({p},t0)" for p in sources]}
    whole = product("q", sinks, "t") + " " + product("qbar", sources[::-1], "t0")
    found, _ = run(write(define, {"single": single, "whole": whole}))
    assert_close(found["whole"].item(), np.linalg.det(found["single"].reshape(5, 5)), "five quarks")


def fused_bilinears():
    terms = [f"{0.3 + 0.1 * n:.1f} g{1 + n % 5}[a,b] phi({n}+20*p,t)[i,j]" for n in range(17)]
    as_sum = {"pi(p, t)": [f"dbar(t)[a,i] ({term}) u(t)[b,j]" for term in terms]}
    as_vertex = {"V(p, t)[a,b,i,j]": terms, "pi(p, t)": "dbar(t)[a,i] V(p,t)[a,b,i,j] u(t)[b,j]"}
    correlators = {"c": {"rows": [product("pi", m, "t") for m in ((0, 0, 0), (1, 2, 0))]}}
    (values, flops), (expected, vertex_flops) = (run(write(define, correlators)) for define in (as_sum, as_vertex))
    assert_close(values["c"], expected["c"], "a sum of bilinears")
    assert flops <= vertex_flops, f"the sum takes {flops} flops, and the vertex {vertex_flops}"


def same_plan_on_any_threads():
    define = {"pi(p, t)": "dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]"}
    job = write(define, {"c": {"rows": {"for": "n in 0..3", "formula": "sum(p in 1..3) pi(n*p,t) pi(-p,t) pi(0,t)"}}})
    plans = set()
    for threads in (1, 2, 5):
        quarkloom("plan", job, "--threads", threads, "--dag", f"plan{threads}.json")
        plans.add(Path(f"plan{threads}.json").read_bytes())
    assert len(plans) == 1


for check in (six_pions, identical_fermions, fused_bilinears, same_plan_on_any_threads):
    check()
