"""run --extend and --only: an extended output equals a fresh one, costs only the new part, and keeps nothing stale."""

from pathlib import Path

import numpy as np
from runs import assert_same, correlators, quarkloom, refused, report, run_tests, write_job

JOB = """\
variables: {sources: "0, 4", separations: 0..3, last: 9}
time: {extent: 8, sources: "{sources}", separations: "{separations}"}
tensors:
  tau(to, from): {file: tau.npy}
  phi(p, t): {file: phi.npy}
  weight: {file: weight.npy}
  mix: {values: [1, 2]}
quarks: {u: tau, d: tau}
define:
  pion(p, t): dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]
  basis(n, t):
    0: pion(0,t)
    1: mix[1] pion(1,t)
correlators:
  pions:
    rows:
      op{n}: {for: "n in 0..{last}", formula: "pion(n,t) pion(n+1,t)"}
  cases:
    rows: ["basis(0,t)", "basis(1,t)"]
  weighted[k]: weight[k] pion(0,t) adj(pion(0,t0))
"""


def write_data():
    random = np.random.default_rng(1)
    for name, shape in (("tau", (8, 8, 4, 4, 6, 6)), ("phi", (12, 8, 6, 6)), ("weight", (2,))):
        np.save(f"{name}.npy", random.normal(size=shape) + 1j * random.normal(size=shape))


def flops(job, output, *options):
    quarkloom("run", write_job(job), "-o", output, "--report", "report.json", *options)
    return report()["flops"]


def begin():
    write_data()
    return flops(JOB, "out.h5")


def extended(job, *options):
    """The flops of extending out.h5, which must then equal a fresh run."""
    flops(job, "fresh.h5", "--force", *options)
    cost = flops(job, "out.h5", "--extend", *options)
    assert_same("out.h5", correlators("fresh.h5"), tolerance=1e-13)
    return cost


def backups():
    return sorted(path.name for path in Path().glob("out.h5.*"))


def test_a_new_row_costs_its_row_and_its_column():
    begin()
    new = "pion(10,t) pion(11,t)"
    only_new = JOB[: JOB.index("correlators:")] + (
        "correlators:\n"
        f"  row: {{rows: ['{new}'], columns: {{for: n in 0..10, formula: 'adj(pion(n,t0) pion(n+1,t0))'}}}}\n"
        "  column: {rows: {for: n in 0..9, formula: 'pion(n,t) pion(n+1,t)'}, "
        "columns: ['adj(pion(10,t0) pion(11,t0))']}\n"
    )
    assert 0 < extended(JOB, "--set", "last=10") <= 1.2 * flops(only_new, "new.h5")
    assert not backups()


def test_new_sources_and_separations_cost_only_themselves():
    begin()
    assert 0 < extended(JOB, "--set", "sources=0..6 step 2") <= 1.2 * flops(JOB, "new.h5", "--set", "sources=2,6")
    extended(JOB, "--set", "sources=7,0..6 step 2", "--set", "separations=-1..5", "--set", "last=10")
    assert not backups()


def test_names_and_order_do_not_matter():
    begin()
    job = JOB.replace("pion(", "meson(").replace("pions:", "renamed:").replace("op{n}", "row{n}")
    job = job.replace('["basis(0,t)", "basis(1,t)"]', '["basis(1,t)", "basis(0,t)"]')
    job = job.replace("    1: mix", "    2: meson(2,t)\n    1: mix").replace("[a,i] g5[a,b]", "[c,i] g5[c,b]")
    assert extended(job) == 0
    assert not backups()
    before = Path("out.h5").read_bytes()
    assert "finished already" in quarkloom("run", "job.yaml", "-o", "out.h5", "--extend").stderr
    assert Path("out.h5").read_bytes() == before


def test_a_changed_formula_is_computed_again():
    whole = begin()
    for old, new, is_everywhere in [
        ("[1, 2]", "[1, 3]", False),
        ("0: pion(0,t)", "0: -pion(0,t)", False),
        ("g5[a,b]", "g4[a,b]", True),
        ("  mix:", "  g5: {values: [[0,0,1,0], [0,0,0,1], [1,0,0,0], [0,1,0,0]]}\n  mix:", True),
        ("extent: 8,", "extent: 8, boundary: periodic,", True),
        ("{u: tau,", "{u: {forward: tau, backward: tau},", True),
    ]:
        flops(JOB, "out.h5", "--force")
        before = Path("out.h5").read_bytes()
        cost = extended(JOB.replace(old, new))
        assert cost > whole / 2 if is_everywhere else 0 < cost < whole / 2, new
        assert Path(backups()[-1]).read_bytes() == before


def test_changed_data_are_computed_again():
    whole = begin()
    tau = np.load("tau.npy")
    tau[5, 4] *= 2
    np.save("tau.npy", tau)
    assert 0.4 * whole < extended(JOB) < 0.6 * whole
    np.save("weight.npy", np.array([1.0, 5.0]))
    assert 0 < extended(JOB) < whole / 10
    assert backups() == ["out.h5.~1~", "out.h5.~2~"]


def test_a_failure_leaves_the_old_file():
    begin()
    before = Path("out.h5").read_bytes()
    phi = np.load("phi.npy")
    phi[11] = np.nan
    np.save("phi.npy", phi)
    refused("run", "job.yaml", "-o", "out.h5", "--extend", "--set", "last=10", saying="phi(11")
    refused("run", "job.yaml", "-o", "out.h5", "--extend", "--precision", "single", saying="another precision")
    assert Path("out.h5").read_bytes() == before
    assert not backups()


def test_only_some_correlators():
    begin()
    whole = correlators("out.h5")
    flops(JOB, "some.h5", "--only", "case*")
    assert_same("some.h5", {"cases": whole["cases"]})
    refused("run", "job.yaml", "-o", "some.h5", "--resume", saying="lacks `pions`; --extend adds it")
    refused("run", "job.yaml", "-o", "new.h5", "--only", "poins", saying="did you mean `pions`")
    refused("merge", "some.h5", "out.h5", "-o", "merged.h5", saying="different correlators")
    flops(JOB, "some.h5", "--only", "weighted", "--extend")
    assert_same("some.h5", {name: whole[name] for name in ("cases", "weighted")})
    flops(JOB, "some.h5", "--extend")
    assert_same("some.h5", whole)


def test_correlators_that_cost_nothing_are_added_too():
    write_data()
    job = JOB + "  corner:\n    separations: 1..2\n    rows: ['basis(0,t)']\n"
    flops(job, "out.h5", "--only", "cases")
    assert flops(job, "out.h5", "--only", "corner", "--extend") == 0
    flops(job.replace("cases:", "renamed:"), "out.h5", "--only", "weighted", "--extend")
    assert list(correlators("out.h5")) == ["renamed", "weighted", "corner"]
    assert not backups()


def test_the_unit_matrix_has_the_size_of_g4():
    job = "correlators:\n  c: unit[a,a]\n"
    flops(job, "out.h5")
    extended(job + "tensors:\n  g4: {values: [[1, 0], [0, 1]]}\n")


def test_an_ensemble_grows_with_one_plan():
    write_data()
    job = JOB.replace("last: 9", "last: 2, cfg: 1").replace("file: tau.npy", 'random: "{cfg}", shape: [4, 4, 6, 6]')
    flops(job, "{cfg}.h5", "--each", "cfg=1..3")
    flops(job, "{cfg}.h5", "--each", "cfg=1..3", "--extend", "--set", "last=3")
    assert report()["plans"] == 1
    flops(job, "fresh.h5", "--set", "cfg=2", "--set", "last=3")
    assert_same("2.h5", correlators("fresh.h5"), tolerance=1e-13)


run_tests(globals())
