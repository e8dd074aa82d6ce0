"""The operator basis of each benchmark, as data. The seed varies it a little."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

Momentum = tuple[int, int, int]
REST: Momentum = (0, 0, 0)


class Elemental(NamedTuple):
    derivative: int  # mesons: 0 is none, i is D_i, 3i + j is D_i D_j
    momentum: Momentum = REST


class Bilinear(NamedTuple):
    weight: float
    gamma: str  # "145" is g1 g4 g5, and "44" the unit matrix
    elemental: Elemental


class Term(NamedTuple):
    weight: float
    momenta: tuple[Momentum, ...]  # one for each hadron


@dataclass
class Basis:
    """A correlator matrix has the single mesons or nucleons first, then the multi-hadron operators."""

    mesons: list[list[Bilinear]] = field(default_factory=list)
    nucleons: list[Elemental] = field(default_factory=list)
    multis: list[list[Term]] = field(default_factory=list)
    hadrons: tuple[str, ...] = ()  # "meson" or "baryon" for each momentum of a Term
    spin: str = "degrand-rossi"

    def momenta(self, kind: str) -> list[Momentum]:
        terms = itertools.chain(*self.multis)
        return sorted({p for term in terms for p, k in zip(term.momenta, self.hadrons, strict=True) if k == kind})

    def elementals(self, kind: str) -> list[Elemental]:
        singles = self.nucleons if kind == "baryon" else [b.elemental for op in self.mesons for b in op]
        return sorted({*singles, *(Elemental(0, p) for p in self.momenta(kind))})

    def gamma(self, digits: str) -> np.ndarray:
        pauli = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
        signs, time = ((1, -1, 1), pauli[0]) if self.spin == "degrand-rossi" else ((-1, -1, -1), pauli[2])
        g = [np.kron(-c * pauli[1], s) for c, s in zip(signs, pauli, strict=True)] + [np.kron(time, np.eye(2))]
        g.append(np.linalg.multi_dot(g))
        return np.linalg.multi_dot([np.eye(4), *(g[int(d) - 1] for d in digits)])


def minus(p: Momentum, *others: Momentum) -> Momentum:
    x, y, z = (a - sum(rest) for a, *rest in zip(p, *others, strict=True))
    return x, y, z


def shell(square: int) -> list[Momentum]:
    return [p for p in itertools.product(range(-2, 3), repeat=3) if np.dot(p, p) == square]


def normalised(terms: list[Term]) -> list[Term]:
    norm = math.hypot(*(term.weight for term in terms))
    return [Term(term.weight / norm, term.momenta) for term in terms if term.weight]


def back_to_back(square: int, weight: Callable[[Momentum], float] = lambda p: 1) -> list[Term]:
    return normalised([Term(weight(p), (p, minus(REST, p))) for p in shell(square)])


def moving(levels: list[tuple[int, ...]], identical: bool = False) -> list[list[Term]]:
    """Operators of total momentum (0, 0, 1): one for each orbit of hadrons with these squared momenta."""
    orbits: dict[tuple, dict[tuple[Momentum, ...], None]] = {}
    for squares in levels:
        for momenta in itertools.product(*map(shell, squares)):
            if minus((0, 0, 1), *momenta) == REST:
                orbit = tuple(sorted((n, p[2]) for n, p in zip(squares, momenta, strict=True)))
                orbits.setdefault((squares, orbit), {})[tuple(sorted(momenta)) if identical else momenta] = None
    return [normalised([Term(1, momenta) for momenta in orbit]) for orbit in orbits.values()]


def spinor(term: Term) -> np.ndarray:
    """The nucleon's spin in a nucleon-pion term: the top row of sigma . (relative momentum)."""
    x, y, z = minus(*term.momenta)
    return np.array([z, x - 1j * y]) / math.hypot(x, y, z)


def vector_mesons(z: int) -> list[list[Bilinear]]:
    """Component z of 28 vector operators with up to two derivatives, the simplest first."""
    x, y = z % 3 + 1, (z + 1) % 3 + 1
    patterns = [  # (weight, the gamma's direction or 0, the derivatives' directions)
        [(1, z, 0, 0)],
        [(1, 0, 0, z)],
        [(1, x, 0, y), (-1, y, 0, x)],
        [(1, z, j, j) for j in (x, y, z)],
        [(1, 0, x, y), (-1, 0, y, x)],
        [(w, j, *d) for j in (x, y) for w, d in ((1, (j, z)), (-1, (z, j)))],
        [(3, j, *d) for j in (x, y) for d in ((j, z), (z, j))] + [(4, z, z, z), (-2, z, x, x), (-2, z, y, y)],
    ]
    return [
        [
            Bilinear(w / math.hypot(*(p[0] for p in pattern)), f"{g or ''}{family}" or "44", Elemental(3 * i + j))
            for w, g, i, j in pattern
        ]
        for pattern in patterns
        for family in ("", "4", "5", "45")
    ]


def pick(rng: random.Random, pool: list, count: int) -> list:
    return [pool[n] for n in sorted(rng.sample(range(len(pool)), count))]


def make_basis(name: str, seed: int) -> Basis:
    rng = random.Random(f"{name} {seed}")
    axis = rng.randrange(3)
    if name == "mesons":
        return Basis(mesons=pick(rng, vector_mesons(axis + 1), 24))
    if name == "two-mesons":
        pairs = [back_to_back(n, lambda p: p[axis]) for n in (1, 2, 3, 4)]
        return Basis(pick(rng, vector_mesons(axis + 1)[:16], 8), multis=pairs, hadrons=("meson",) * 2)
    if name == "three-mesons":
        levels = [(0, 0, 1), (0, 1, 2), (1, 1, 1), (1, 2, 2), rng.choice([(0, 2, 3), (1, 1, 3), (0, 1, 4)])]
        return Basis(multis=moving(levels, identical=True), hadrons=("meson",) * 3)
    if name == "nucleon-pion":
        levels = [(1, 0), (0, 1), (2, 1), (1, 2), rng.choice([(4, 1), (1, 4)]), rng.choice([(3, 2), (2, 3)])]
        nucleons = [Elemental(d, (0, 0, 1)) for d in (0, 1)]
        return Basis([], nucleons, moving(levels), ("baryon", "meson"), "dirac-pauli")
    if name == "two-nucleons":
        pairs = [back_to_back(n) for n in (0, 1, 2, rng.choice([3, 4]))]
        return Basis(multis=pairs, hadrons=("baryon",) * 2, spin="dirac-pauli")
    if name == "three-nucleons":  # `axis` says which of the three stays at rest
        excited = [Term(w, (*ps[:axis], REST, *ps[axis:])) for w, ps in back_to_back(1)]
        return Basis(multis=[[Term(1, (REST,) * 3)], excited], hadrons=("baryon",) * 3, spin="dirac-pauli")
    raise ValueError(f"no benchmark is called {name}")
