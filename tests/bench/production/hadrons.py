"""Momenta, gamma x derivative structures, and single hadrons as the text of a job."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Vector = tuple[int, ...]
Orbit = list[tuple[Vector, ...]]  # each member has a momentum for each hadron
Operator = list[str]  # the terms of a sum
Matrices = dict[str, list[Operator]]

REST: Vector = (0, 0, 0)
AXES: list[Vector] = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
CUBIC = [(order, signs) for order in itertools.permutations(range(3)) for signs in itertools.product((1, -1), repeat=3)]
CYCLES = ((1, 2, 3), (2, 3, 1), (3, 1, 2))
FLAVOURS: dict[str, list[tuple[float, str]]] = {  # (weight, antiquark and quark)
    "plus": [(1, "du")],
    "minus": [(1, "ud")],
    "zero": [(0.5**0.5, "uu"), (-(0.5**0.5), "dd")],
    "light": [(0.5**0.5, "uu"), (0.5**0.5, "dd")],
    "strange": [(1, "ss")],
    "eta": [(0.5, "uu"), (0.5, "dd"), (-0.7, "ss")],
    "etaprime": [(0.49, "uu"), (0.49, "dd"), (0.71, "ss")],
    "kplus": [(1, "su")],
    "kzero": [(1, "sd")],
    "kzerobar": [(1, "ds")],
    "kminus": [(1, "us")],
}
OCTET: dict[str, list[tuple[float, str]]] = {  # (weight, the lone quark and the diquark)
    "proton": [(1, "uud")],
    "neutron": [(1, "dud")],
    "lambda": [(2, "sud"), (1, "dus"), (-1, "uds")],
    "sigmaplus": [(1, "uus")],
    "sigmazero": [(0.5**0.5, "uds"), (0.5**0.5, "dus")],
    "sigmaminus": [(1, "dds")],
    "xizero": [(1, "sus")],
    "ximinus": [(1, "sds")],
}


class Bilinear(NamedTuple):
    weight: float
    gamma: str  # "145" is g1 g4 g5
    derivative: int  # 0 is none, i is D_i, 3i + j is D_i D_j


Structure = list[Bilinear]


# Momenta


def dot(p: Vector, q: Vector) -> int:
    return sum(a * b for a, b in zip(p, q, strict=False))


def images(momenta: Sequence[Vector]) -> Iterator[tuple[Vector, ...]]:
    for order, signs in CUBIC:
        yield tuple(tuple(s * p[i] for i, s in zip(order, signs, strict=False)) for p in momenta)


def shell(square: int) -> list[Vector]:
    reach = int(square**0.5)
    return [p for p in itertools.product(range(-reach, reach + 1), repeat=3) if dot(p, p) == square]


def momenta_with(total: Vector, count: int, energy: int) -> Iterator[tuple[Vector, ...]]:
    """All `count` momenta with this sum, whose squares add up to `energy`."""
    if count == 1:
        yield from [(total,)] * (dot(total, total) == energy)
        return
    for square in range(energy + 1):
        for p in shell(square):
            left = tuple(a - b for a, b in zip(total, p, strict=False))
            yield from ((p, *rest) for rest in momenta_with(left, count - 1, energy - square))


def orbits(total: Vector, count: int, alike: int = 0) -> Iterator[Orbit]:
    """Orbits of the little group, lowest first. The order of the first `alike` hadrons makes no new orbit."""
    for energy in itertools.count():
        found: dict[tuple[Vector, ...], Orbit] = {}
        names: dict[tuple[Vector, ...], tuple[Vector, ...]] = {}
        for momenta in momenta_with(total, count, energy):
            head = list(momenta[:alike])
            if head != sorted(head, key=lambda p: (dot(p, p), p)):
                continue
            names[momenta] = min((x[0], *sorted(x[1 : alike + 1]), *x[alike + 1 :]) for x in images((total, *momenta)))
            found.setdefault(names[momenta], []).append(momenta)
        yield from (found[name] for name in sorted(found))


def lowest(count: int, operators: Iterable[Operator]) -> list[Operator]:
    return list(itertools.islice(filter(None, operators), count))


# Gamma x derivative structures


def vector_patterns(z: int) -> list[list[tuple[float, str, int, int]]]:
    """Component z of J = 1 from a scalar or vector gamma and up to two derivatives: (weight, gamma, D, D)."""
    x, y, _ = CYCLES[z % 3]
    return [
        [(1, f"{z}", 0, 0)],
        [(1, "", 0, z)],
        [(1, f"{x}", 0, y), (-1, f"{y}", 0, x)],
        [(1, f"{z}", j, j) for j in (x, y, z)],
        [(1, "", x, y), (-1, "", y, x)],
        [(w, f"{j}", *d) for j in (x, y) for w, d in ((1, (j, z)), (-1, (z, j)))],
        [(3, f"{j}", *d) for j in (x, y) for d in ((j, z), (z, j))]
        + [(4, f"{z}", z, z), (-2, f"{z}", x, x), (-2, f"{z}", y, y)],
    ]


def scalar_patterns() -> list[list[tuple[float, str, int, int]]]:
    return [
        [(1, "", 0, 0)],
        [(1, f"{i}", 0, i) for i in (1, 2, 3)],
        [(1, "", i, i) for i in (1, 2, 3)],
        [(w, f"{i}", *d) for i, j, k in CYCLES for w, d in ((1, (j, k)), (-1, (k, j)))],
    ]


def structures(patterns: list[list[tuple[float, str, int, int]]], count: int) -> list[Structure]:
    """Each pattern times 1, g4, g5 and g4 g5. In flight the parities mix, so none is left out."""
    return [
        [Bilinear(w, gamma + family, 3 * i + j) for w, gamma, i, j in pattern]
        for pattern in patterns
        for family in ("", "4", "5", "45")
    ][:count]


def reversed_derivative(n: int) -> int:
    first, second = divmod(n - 1, 3)
    return 3 * (second + 1) + first if first > 0 else n


def adjoint_keys(n: int, *p: int) -> Vector:
    """phi(p)^H = phi(-p) holds for left-right derivatives times i, in reverse order."""
    return (reversed_derivative(n), *(-x for x in p))


def optimised_pseudoscalar(rng: random.Random) -> Structure:
    """A variational combination of six operators, as in HadSpec's two-meson operators: 17 bilinears."""
    pool = structures(scalar_patterns(), 16)
    weights = [(n, round(rng.uniform(0.1, 1), 6)) for n in (2, 3, 7, 10, 11, 12)]
    return [b._replace(weight=w * b.weight) for n, w in weights for b in pool[n]]


# The job under construction


def keys(*values: int) -> str:
    return ",".join(map(str, values))


def number(z: complex) -> str:
    z = complex(z)
    return f"({z.real:.15g}{z.imag:+.15g}i)" if z.imag else f"{z.real:.15g}"


@dataclass
class Job:
    """Hands out hadrons as text, and keeps the definitions and elementals that they need."""

    seed: int
    scale: float
    optimised: str
    hermitian: bool
    identity: bool
    define: dict[str, Any] = field(default_factory=dict)
    elementals: dict[str, set[Vector]] = field(default_factory=dict)
    quarks: set[str] = field(default_factory=set)

    def many(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def elemental(self, kind: str, n: int, p: Vector) -> str:
        self.elementals.setdefault(kind, set()).add((n, *p))
        return f"{kind}({keys(n, *p)},t)"

    def meson_elemental(self, n: int, p: Vector) -> str:
        if self.identity and n == 0 and p == REST:
            return "one[i,j]"
        if self.hermitian and p < REST:
            turned, *q = adjoint_keys(n, *p)
            return f"conj({self.elemental('meson', turned, tuple(q))}[j,i])"
        return f"{self.elemental('meson', n, p)}[i,j]"

    def gamma(self, digits: str) -> str:
        if len(digits) > 1:
            path = "a" + "ce"[: len(digits) - 1] + "b"
            self.define[f"g{digits}[a,b]"] = " ".join(f"g{d}[{path[n]},{path[n + 1]}]" for n, d in enumerate(digits))
        return f"g{digits}[a,b]" if digits else "unit[a,b]"

    def vertex(self, structure: Structure, p: Vector) -> Operator:
        return [f"{number(b.weight)} {self.gamma(b.gamma)} {self.meson_elemental(b.derivative, p)}" for b in structure]

    def dress(self, flavour: str, vertex: Operator) -> Operator:
        self.quarks.update(*(pair for _, pair in FLAVOURS[flavour]))
        return [f"{number(w)} {a}bar(t)[a,i] ({v}) {q}(t)[b,j]" for w, (a, q) in FLAVOURS[flavour] for v in vertex]

    def single(self, flavour: str, structure: Structure, p: Vector) -> Operator:
        return self.dress(flavour, self.vertex(structure, p))

    def meson(self, flavour: str, p: Vector, gamma: str = "5") -> str:
        tag = "_".join(map(str, p)).replace("-", "m")
        name = f"{flavour}_g{gamma}_{tag}(t)"
        if name in self.define:
            return name
        if gamma == "5" and self.optimised != "no":
            vertex = self.vertex(optimised_pseudoscalar(random.Random(f"{self.seed} {dot(p, p)}")), p)
            if self.optimised == "vertex":
                self.define[f"vertex_{tag}(t)[a,b,i,j]"] = vertex
                vertex = [f"vertex_{tag}(t)[a,b,i,j]"]
        else:
            vertex = self.vertex([Bilinear(1, gamma, 0)], p)
        self.define[name] = self.dress(flavour, vertex)
        return name

    def mesons(self, flavours: Sequence[str], momenta: Sequence[Vector]) -> str:
        return " ".join(map(self.meson, flavours, momenta))

    def baryon(self, name: str, p: Vector, spin: int, derivative: int = 0, on_lone_quark: bool = True) -> str:
        """A derivative acts on the elemental's last index, so only its first two are antisymmetric."""
        kind = "dbaryon" if derivative else "baryon"
        head, order = (f"{name}_{kind}", "j,k,i") if on_lone_quark else (f"{name}_inner", "i,j,k")
        self.elemental(kind, derivative, p)
        self.quarks.update(*(content for _, content in OCTET[name]))
        self.define["diquark[a,b]"] = "C[a,c] g5[c,e] Pplus[e,b]"
        self.define[f"{head}(n,x,y,z,t)[s]"] = [
            f"{number(w)} {kind}(n,x,y,z,t)[{order}] Pplus[s,r] {a}(t)[r,i] {b}(t)[a,j] diquark[a,b] {c}(t)[b,k]"
            for w, (a, b, c) in OCTET[name]
        ]
        return f"{head}({keys(derivative, *p)},t)[{spin}]"
