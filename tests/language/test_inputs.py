"""The jobs of inputs/ on the sample's free quarks, against what is known of them.

With three vectors every quark is at rest, and falls off as (1 + m)^-dt until its image across the boundary matters.
"""

import os
from pathlib import Path

import h5py
import numpy as np
from jobs import assert_close, correlators, quarkloom, run

INPUTS = Path(os.environ["QUARKLOOM_ROOT"]) / "inputs"
MASS = 0.5
tested = set()


def run_input(name, folder, **variables):
    tested.add(name)
    return run(INPUTS / f"{name}.yaml", data=Path(folder).resolve(), **variables)[0]


def assert_quarks_at_rest(values, quarks, what):
    assert (values.real > 0).all() or (values.real < 0).all(), f"{what}: {values}"
    ratio = values[:, 0] / values[:, 1] / (1 + MASS) ** quarks
    assert np.abs(ratio - 1).max() < 1e-6, f"{what} does not fall off as {quarks} quarks at rest: {ratio}"


def test_quarks_at_rest():
    quarkloom("sample", "rest", "--time", 64, "--vectors", 3, "--mass", MASS)
    times = {"T": 64, "sources": "0, 32", "separations": "1..2"}
    for name, quarks in (("three-mesons", 6), ("two-nucleons", 6)):
        for correlator, values in run_input(name, "rest", **times).items():
            assert_quarks_at_rest(values[:, :, 0, 0], quarks, correlator)
    assert_quarks_at_rest(run_input("three-nucleons", "rest", **times)["triton"], 9, "triton")


def test_mesons(times):
    values, exact = run_input("two-mesons", "free", **times), correlators("free/exact.h5")
    assert len((INPUTS / "two-mesons.yaml").read_text().splitlines()) < 40
    assert_close(values["pion/shell_0"], exact["pion"][:, :2], "pion")
    assert_close(values["two_pions"][:, :, 0, 0], exact["two_pions"][:, :2, 0, 0], "two pions at rest")
    assert_close(values["two_pions"][:, :, 0, 1], exact["two_pions"][:, :2, 0, 1], "two pions, the first shell")


def test_nucleon_pion(times):
    values = run_input("nucleon-pion", "free", **times)["nucleon_pion"]
    assert (np.abs(np.einsum("sdii->sdi", values)) > 0).all()
    assert_close(np.abs(values), np.abs(values.swapaxes(2, 3)), "nucleon and pion, transposed")


def test_channels(times):
    """Free quarks have all the symmetries, so each matrix is Hermitian and positive."""
    for name, matrices in (("rho", 10), ("k-pi", 10), ("isoscalar", 2), ("n-pi", 7), ("n-n", 5)):
        values = run_input(name, "free", **times | {"sources": 0, "separations": 1})
        assert len(values) == matrices, f"{name}: {list(values)}"
        for correlator, ((matrix,),) in values.items():
            assert_close(matrix, matrix.conj().T, correlator)
            assert np.linalg.eigvalsh(matrix).min() > -1e-12 * np.abs(matrix).max(), correlator


def test_three_point():
    """The local charge of a free quark at rest is 1 / (1 + m). A pion has one up quark, and a proton two."""
    values = run_input("three-point", "rest", T=64, sources="0, 32", separations="1..3")
    for hadron, name, quarks in (("pion", "transfer_0", 1), ("proton", "charge", 2)):
        charge = values[f"{hadron}/{name}"] / values[f"{hadron}/two_point"] * (1 + MASS)
        assert np.abs(charge - quarks).max() < 1e-4, f"{hadron}: {charge}"


def test_stochastic(times):
    values = run_input("stochastic", "free", **times)["pion/p1"]
    with h5py.File("free/noise.h5") as noise, h5py.File("free/elementals.h5") as elementals:
        solutions, phi = noise["solution/source_4"][:, 5], elementals["meson/p0_0_1"][()]
        lines = np.einsum("raibe,je,rjb->rabij", solutions, noise["classes"][()], noise["noise"][:, 4].conj())
    pairs = np.einsum("rabil,ij,sabjk,lk->rs", lines.conj(), phi[5], lines, phi[4].conj(), optimize=True)
    assert_close(values[1, 0], (pairs.sum() - pairs.trace()) / 12, "stochastic pion")


test_quarks_at_rest()
test_three_point()
quarkloom("sample", "free", "--time", 8, "--mass", MASS)
for test in (test_channels, test_mesons, test_nucleon_pion, test_stochastic):
    test({"T": 8, "sources": "0, 4", "separations": "1..2"})
assert tested == {path.stem for path in INPUTS.glob("*.yaml")}, "a job of inputs/ has no test"
