"""The operators of each channel. They have true isospin and cubic structure, but are not normalised."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from hadrons import (
    AXES,
    CYCLES,
    PAULI,
    REST,
    Job,
    Matrices,
    Operator,
    Orbit,
    Vector,
    dot,
    lowest,
    number,
    orbits,
    scalar_patterns,
    shell,
    structures,
    vector_patterns,
)

ISOSCALAR_PIONS = (("plus", "minus"), ("minus", "plus"), ("zero", "zero"))


def two_mesons(
    job: Job, total: Vector, count: int, flavours: Sequence[tuple[int, str, str]], axis: Vector | None = None
) -> list[Operator]:
    """The lowest levels. `axis` makes them odd along it; flavours that change sign on exchange make them P waves."""
    alike = any((b, a) in [f[1:] for f in flavours] for _, a, b in flavours)
    odd = any((-w, b, a) in flavours for w, a, b in flavours)

    def operator(orbit: Orbit) -> Operator:
        if axis is None and odd and dot(orbit[0][0], orbit[0][0]) == dot(orbit[0][1], orbit[0][1]):
            return []
        weights = [1 if axis is None else dot(axis, p) - dot(axis, q) for p, q in orbit]
        return [
            f"{c * w} {job.mesons(f, ps)}" for c, ps in zip(weights, orbit, strict=False) if c for w, *f in flavours
        ]

    return lowest(job.many(count), map(operator, orbits(total, 2, 2 * alike)))


def rho(job: Job) -> Matrices:
    """I = 1 with P = [001]: six directions, each with A1 and both rows of E2; 26 + 5 pi pi + 2 K Kbar."""
    pions = [(1, "plus", "zero"), (-1, "zero", "plus")]
    kaons = [(1, "kplus", "kzerobar"), (-1, "kzerobar", "kplus")]
    found = {}
    for (d, total), (k, axis) in itertools.product(enumerate(shell(1)), enumerate(AXES, 1)):
        across = None if dot(axis, total) else axis
        rows = [job.single("plus", s, total) for s in structures(vector_patterns(k), 26)]
        rows += two_mesons(job, total, 5, pions, across) + two_mesons(job, total, 2, kaons, across)
        found[f"rho/direction{d}/{'E2' if across else 'A1'}_{k}"] = rows
    return found


def a0(job: Job) -> Matrices:
    """I = 1, G = -1 with P = [111], all eight directions: 16 + 4 pi eta + 2 K Kbar + 2 pi eta'."""
    found = {}
    for d, total in enumerate(shell(3)):
        rows = [job.single("plus", s, total) for s in structures(scalar_patterns(), 16)]
        rows += two_mesons(job, total, 4, [(1, "plus", "eta")])
        rows += two_mesons(job, total, 2, [(1, "kplus", "kzerobar"), (1, "kzerobar", "kplus")])
        found[f"a0/direction{d}"] = rows + two_mesons(job, total, 2, [(1, "plus", "etaprime")])
    return found


def f0(job: Job) -> Matrices:
    """I = 0 at rest, with all annihilations: 8 light + 8 strange + 5 pi pi + 3 K Kbar + 3 eta eta, and their means."""
    scalars = structures(scalar_patterns(), 16)
    rows = [job.single(f, scalars[n], REST) for f in ("light", "strange") for n in (0, 1, 4, 5, 8, 9, 14, 15)]
    kaons = [("kplus", "kminus"), ("kminus", "kplus"), ("kzero", "kzerobar"), ("kzerobar", "kzero")]
    for count, pairs in ((5, ISOSCALAR_PIONS), (3, kaons), (3, [("eta", "eta")])):
        rows += two_mesons(job, REST, count, [(1, *pair) for pair in pairs])
    return {"f0": rows}


def a1(job: Job) -> Matrices:
    """I = 1, T1+ at rest, three rows: 4 single mesons, 2 rho pi, sigma pi, K* Kbar and 3 pi pi pi."""

    def rho_pi(k: int, orbit: Orbit) -> Operator:
        flavours = ((1, "plus", "zero"), (-1, "zero", "plus"))
        return [f"{w} {job.meson(a, p, str(k))} {job.meson(b, q)}" for p, q in orbit for w, a, b in flavours]

    def sigma_pi(k: int, orbit: Orbit) -> Operator:
        return [f"{q[k - 1]} {job.meson('light', p, '')} {job.meson('plus', q)}" for p, q in orbit if q[k - 1]]

    def kstar_k(k: int, orbit: Orbit) -> Operator:
        flavours = ((1, "kplus", "kzerobar"), (-1, "kzerobar", "kplus"))
        return [f"{w} {job.meson(a, p, str(k))} {job.meson(b, q)}" for p, q in orbit for w, a, b in flavours]

    def three_pions(k: int, orbit: Orbit) -> Operator:
        """An isoscalar pair and a pi+. Over all orders of the momenta these span I = 1."""
        weights = [ps[2][k - 1] or ps[1][k - 1] * (dot(ps[0], ps[0]) != dot(ps[1], ps[1])) for ps in orbit]
        return [
            f"{w} {job.mesons((*pair, 'plus'), ps)}"
            for w, ps in zip(weights, orbit, strict=False)
            if w
            for pair in ISOSCALAR_PIONS
        ]

    found = {}
    for k in (1, 2, 3):
        pool = structures(vector_patterns(k), 28)
        rows = [job.single("plus", pool[n], REST) for n in (2, 8, 14, 26)]
        for count, build in ((2, rho_pi), (1, sigma_pi), (1, kstar_k)):
            rows += lowest(job.many(count), map(partial(build, k), orbits(REST, 2)))
        found[f"a1/row{k}"] = rows + lowest(job.many(3), map(partial(three_pions, k), orbits(REST, 3, 2)))
    return found


def roper(job: Job) -> Matrices:
    """I = 1/2, G1g at rest, two rows: 5 nucleons, 3 N pi in a P wave, N sigma and 2 N (pi pi) with I = 0."""

    def nucleon_pion(spin: int, orbit: Orbit) -> Operator:
        return [
            f"{number(w * c)} {job.baryon(nucleon, p, s)} {job.meson(pion, q)}"
            for p, q in orbit
            for s, c in enumerate(np.tensordot(p, PAULI, 1)[spin])
            for w, nucleon, pion in ((1, "proton", "zero"), (2**0.5, "neutron", "plus"))
            if c
        ]

    def nucleon_sigma(spin: int, orbit: Orbit) -> Operator:
        return [f"{job.baryon('proton', p, spin)} {job.meson('light', q, '')}" for p, q in orbit]

    def nucleon_pions(spin: int, orbit: Orbit) -> Operator:
        return [f"{job.baryon('proton', p, spin)} {job.mesons(f, qs)}" for *qs, p in orbit for f in ISOSCALAR_PIONS]

    found = {}
    for spin in (0, 1):
        rows = [[job.baryon("proton", REST, spin)]]
        for lone in (True, False):  # D^2, and sigma . B
            rows.append([job.baryon("proton", REST, spin, 4 * i, lone) for i in (1, 2, 3)])
            rows.append(
                [
                    f"{number(w * c)} {job.baryon('proton', REST, s, derivative, lone)}"
                    for i, j, k in CYCLES
                    for w, derivative in ((1, 3 * j + k), (-1, 3 * k + j))
                    for s, c in enumerate(PAULI[i - 1, spin])
                    if c
                ]
            )
        rows += lowest(job.many(3), map(partial(nucleon_pion, spin), orbits(REST, 2)))
        rows += lowest(job.many(1), map(partial(nucleon_sigma, spin), orbits(REST, 2)))
        found[f"roper/row{spin}"] = rows + lowest(job.many(2), map(partial(nucleon_pions, spin), orbits(REST, 3, 2)))
    return found


def deuterons(job: Job, k: int, count: int) -> list[Operator]:
    """I = 0, row k of T1+: on each shell, the independent ones of the S wave and two D waves."""

    def operators() -> Iterator[Operator]:
        for orbit in orbits(REST, 2):
            p, e = np.array([first for first, _ in orbit]), np.eye(3)[k]
            along = p[:, k : k + 1]
            waves = [np.tile(e, (len(p), 1)), along**2 * e, along * (p - along * e)]
            ranks = [0] + [np.linalg.matrix_rank([w.ravel() for w in waves[:n]]) for n in (1, 2, 3)]
            for wave in (w for n, w in enumerate(waves) if ranks[n + 1] > ranks[n]):
                yield [
                    f"{number(c)} {job.baryon('proton', first, s)} {job.baryon('neutron', second, r)}"
                    for (first, second), v in zip(orbit, wave, strict=False)
                    for (s, r), c in np.ndenumerate(PAULI[1] @ np.tensordot(v, PAULI, 1))
                    if c
                ]

    return lowest(job.many(count), operators())


def deuteron(job: Job) -> Matrices:
    """Three rows of 16 two-nucleon operators, with p^2 up to 6."""
    return {f"deuteron/row{k}": deuterons(job, k, 16) for k in range(3)}


def hexaquark(job: Job) -> Matrices:
    """One row of 6 two-nucleon operators, and a local hexaquark that is sampled on a few sites."""
    job.elementals["eigenvectors"] = set()
    job.define["local(t)[x,i,j,k]"] = "epsilon[a,b,c] " + " ".join(
        f"eigenvectors(t)[x,{c},{i}]" for c, i in zip("abc", "ijk", strict=False)
    )
    for name, q in (("local_proton", "u"), ("local_neutron", "d")):
        job.define[f"{name}(t)[x,s]"] = f"local(t)[x,i,j,k] Pplus[s,r] {q}(t)[r,i] u(t)[a,j] diquark[a,b] d(t)[b,k]"
    local = [f"local_proton(t)[x,{s}] local_neutron(t)[x,{1 - s}]" for s in (0, 1)]
    return {"hexaquark": [local, *deuterons(job, 2, 6)]}


def dibaryon(job: Job) -> Matrices:
    """The H: I = 0, S = -2, 1S0 at rest; Lambda Lambda, N Xi and Sigma Sigma on four shells."""
    channels = [
        [(1, "lambda", "lambda")],
        [(1, "proton", "ximinus"), (-1, "neutron", "xizero")],
        [(2, "sigmaplus", "sigmaminus"), (-1, "sigmazero", "sigmazero")],
    ]
    rows = [
        [
            f"{w * (-1) ** s} {job.baryon(a, p, s)} {job.baryon(b, q, 1 - s)}"
            for p, q in orbit
            for w, a, b in channel
            for s in (0, 1)
        ]
        for orbit in itertools.islice(orbits(REST, 2), job.many(4))
        for channel in channels
    ]
    return {"dibaryon": rows}


def triton(job: Job) -> Matrices:
    """A proton and a spin-singlet pair of neutrons at rest: the three lowest levels."""
    rows = [
        [
            f"{(-1) ** s} {job.baryon('neutron', p, s)} {job.baryon('neutron', q, 1 - s)} {job.baryon('proton', r, 0)}"
            for p, q, r in orbit
            for s in (0, 1)
        ]
        for orbit in itertools.islice(orbits(REST, 3, 2), job.many(3))
    ]
    return {"triton": rows}


def pions(count: int, job: Job) -> Matrices:
    """Maximal isospin at rest: the four lowest levels."""
    levels = itertools.islice(orbits(REST, count, count), job.many(4))
    return {"pions": [[job.mesons(["plus"] * count, momenta) for momenta in orbit] for orbit in levels]}


class Channel(NamedTuple):
    build: Callable[[Job], Matrices]
    vectors: int
    last_separation: int


CHANNELS = {
    "rho": Channel(rho, 256, 32),
    "a0": Channel(a0, 256, 32),
    "f0": Channel(f0, 256, 32),
    "a1": Channel(a1, 128, 32),
    "roper": Channel(roper, 96, 16),
    "deuteron": Channel(deuteron, 64, 16),
    "hexaquark": Channel(hexaquark, 32, 16),
    "dibaryon": Channel(dibaryon, 64, 16),
    "triton": Channel(triton, 32, 16),
    **{f"pions{n}": Channel(partial(pions, n), 128, 32) for n in (4, 5, 6)},
}
