"""The usual way: Wick-contract, merge equal diagrams, and call opt_einsum once for each connected piece."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import kernels
import numpy as np
import opt_einsum
from basis import Basis, Bilinear, Elemental, Term, spinor
from kernels import Array, Data
from opt_einsum.contract import ContractExpression


class Baryon(NamedTuple):
    chi: tuple[complex, ...]
    elemental: Elemental


class Vertex(NamedTuple):
    at_source: bool
    hadron: tuple[Bilinear, ...] | Baryon


Product = tuple[float, list[tuple[tuple[Bilinear, ...] | Baryon, str]]]  # hadrons and their quarks; "D" is dbar
Slot = tuple[int, int]  # a vertex and one of its quarks
Piece = tuple[tuple[Vertex, ...], tuple[tuple[Slot, Slot], ...]]  # lines join a quark to an antiquark
Diagrams = dict[tuple[int, int, tuple[Piece, ...]], float]


def products(basis: Basis, term: Term) -> list[Product]:
    w = term.weight
    pions = [(Bilinear(1, "5", Elemental(0, p)),) for p in term.momenta]
    if basis.hadrons == ("meson",) * 3:
        return [(w, [(pion, "Du") for pion in pions])]
    if basis.hadrons == ("meson",) * 2:
        return [(s * w / 2**0.5, [(pions[0], "Du"), (pions[1], q)]) for s, q in ((1, "Uu"), (-1, "Dd"))]
    if basis.hadrons == ("baryon", "meson"):
        nucleon = Baryon(tuple(spinor(term)), Elemental(0, term.momenta[0]))
        isospin = ((1, "uud", "Uu"), (-1, "uud", "Dd"), (-2, "ddu", "Du"))
        return [(s * w / 6**0.5, [(nucleon, three), (pions[1], two)]) for s, three, two in isospin]
    return [(w, [(Baryon((1, 0), Elemental(0, p)), q) for p, q in zip(term.momenta, ("uud", "ddu"), strict=True)])]


@cache
def rank(vertex: Vertex) -> str:
    """Sorts sinks before sources and mesons before baryons, so that diagrams of one shape share a path."""
    return repr(vertex)


def pieces(vertices: list[Vertex], lines: list[tuple[Slot, Slot]]) -> tuple[Piece, ...]:
    """The connected parts of a diagram, each in a canonical numbering."""
    parts = [{n} for n in range(len(vertices))]
    for (a, _), (b, _) in lines:
        joined = [part for part in parts if a in part or b in part]
        parts = [part for part in parts if part not in joined] + [set().union(*joined)]
    found = []
    for part in parts:
        alike = itertools.groupby(sorted(part, key=lambda n: rank(vertices[n])), lambda n: vertices[n])
        orders = [sum(o, ()) for o in itertools.product(*[list(itertools.permutations(g)) for _, g in alike])]
        inside = [line for line in lines if line[0][0] in part]
        numbered = min(sorted(((o.index(a), i), (o.index(b), j)) for (a, i), (b, j) in inside) for o in orders)
        found.append((tuple(vertices[n] for n in orders[0]), tuple(numbered)))
    return tuple(sorted(found, key=lambda piece: (*map(rank, piece[0]), str(piece[1]))))


@cache
def pairings(sink: tuple[str, ...], source: tuple[str, ...]) -> list[tuple[int, list[tuple[Slot, Slot]]]]:
    fields = [(q, (n, i)) for n, quarks in enumerate(sink) for i, q in enumerate(quarks)]
    fields += reversed([(q.swapcase(), (n, i)) for n, qs in enumerate(source, len(sink)) for i, q in enumerate(qs)])
    u, d, ubar, dbar = ([n for n, (q, _) in enumerate(fields) if q == name] for name in "udUD")
    found = []
    for us, ds in itertools.product(itertools.permutations(ubar), itertools.permutations(dbar)):
        pairs = list(zip(u + d, us + ds, strict=True))
        swaps = sum(a > b for a, b in itertools.combinations(itertools.chain(*pairs), 2))
        found.append(((-1) ** swaps, [(fields[a][1], fields[b][1]) for a, b in pairs]))
    return found


def wick(basis: Basis) -> Diagrams:
    ops: list[list[Product]] = [[(1, [(tuple(op), "Du")])] for op in basis.mesons]
    ops += [[(1, [(Baryon((1, 0), e), "uud")])] for e in basis.nucleons]
    ops += [[product for term in op for product in products(basis, term)] for op in basis.multis]
    diagrams: Diagrams = defaultdict(float)
    for (a, row), (b, column) in itertools.product(enumerate(ops), repeat=2):
        for (w, sink), (w0, source) in itertools.product(row, column):
            vertices = [Vertex(False, h) for h, _ in sink] + [Vertex(True, h) for h, _ in source]
            for sign, lines in pairings(tuple(q for _, q in sink), tuple(q for _, q in source)):
                diagrams[a, b, pieces(vertices, lines)] += sign * w * w0
    return {key: weight for key, weight in diagrams.items() if abs(weight) > 1e-12}


@cache
def expression(subscripts: str, *shapes: tuple[int, ...]) -> tuple[ContractExpression, int]:
    """The cheapest pairwise order, and its multiply-adds."""
    path, info = opt_einsum.contract_path(subscripts, *shapes, shapes=True, optimize="dp")
    return opt_einsum.contract_expression(subscripts, *shapes, optimize=path), int(info.opt_cost) // 2


class TimePair:
    """Evaluates diagrams. Lines and vertices are kept; nothing that is contracted is shared."""

    def __init__(self, basis: Basis, data: Data, t0: int, t: int) -> None:
        self.basis, self.data, self.times = basis, data, (t, t0)
        self.line, self.vertex = cache(self.make_line), cache(self.make_vertex)

    def make_line(self, to_source: bool, from_source: bool) -> Array:
        if to_source and not from_source:
            g5 = self.basis.gamma("5")
            return opt_einsum.contract("ac,dcji,db->abij", g5, self.line(False, True).conj(), g5)
        return self.data.tau(self.times[to_source], self.times[from_source])

    def make_vertex(self, vertex: Vertex) -> tuple[Array, ...]:
        """A spin tensor and an elemental; for a sum of such products, one tensor."""
        (at_source, hadron), gamma = vertex, self.basis.gamma
        t = self.times[at_source]
        if isinstance(hadron, Baryon):
            spin = np.multiply.outer([*hadron.chi, 0, 0], (gamma("245") + gamma("2454")) / 2)
            parts = [(spin, self.data.elemental("baryon", hadron.elemental, t))]
        else:
            g4 = gamma("4" if at_source else "44")
            parts = [(w * g4 @ gamma(g) @ g4, self.data.elemental("meson", e, t)) for w, g, e in hadron]
        arrays = parts[0] if len(parts) == 1 else (sum(np.multiply.outer(*part) for part in parts),)
        return tuple(x.conj() for x in arrays) if at_source else arrays

    def operands(self, piece: Piece) -> tuple[str, list[Array]]:
        vertices, lines = piece
        spin, vector = ("".join(map(opt_einsum.get_symbol, range(n, n + 18))) for n in (0, 18))
        inputs, arrays = [], []
        for (a, i), (b, j) in lines:
            inputs.append(spin[3 * a + i] + spin[3 * b + j] + vector[3 * a + i] + vector[3 * b + j])
            arrays.append(self.line(vertices[a].at_source, vertices[b].at_source))
        for n, vertex in enumerate(vertices):
            slots = slice(3 * n, 3 * n + 2 + isinstance(vertex.hadron, Baryon))
            tensors = self.vertex(vertex)
            inputs += [spin[slots], vector[slots]] if len(tensors) == 2 else [spin[slots] + vector[slots]]
            arrays += tensors
        return ",".join(inputs) + "->", arrays

    def value(self, piece: Piece) -> complex:
        subscripts, arrays = self.operands(piece)
        contract, cost = expression(subscripts, *(x.shape for x in arrays))
        kernels.count(cost)
        return complex(contract(*arrays))


def matrices(basis: Basis, diagrams: Diagrams, data: Data, t0: int) -> Iterator[Array]:
    size = len(basis.mesons) + len(basis.nucleons) + len(basis.multis)
    for dt in data.separations:
        pair, matrix = TimePair(basis, data, t0, t0 + dt), np.zeros((size, size), complex)
        for (a, b, parts), weight in diagrams.items():
            matrix[a, b] += weight * math.prod(map(pair.value, parts))
        yield matrix


def estimate(basis: Basis, diagrams: Diagrams, data: Data, samples: int) -> tuple[float, int]:
    """The job's seconds and flops, from random samples of each size of contraction; paths and reading are free."""
    pair = TimePair(basis, data, data.sources[0], data.sources[0] + data.separations[0])
    by_cost = defaultdict(list)
    for piece in (piece for _, _, parts in diagrams for piece in parts):
        subscripts, arrays = pair.operands(piece)
        by_cost[expression(subscripts, *(x.shape for x in arrays))[1]].append(piece)
    rng, seconds = np.random.default_rng(0), 0.0
    for alike in by_cost.values():
        start = time.process_time()
        for n in rng.integers(len(alike), size=samples):
            pair.value(alike[n])
        seconds += (time.process_time() - start) * len(alike) / samples
    pairs = len(data.sources) * len(data.separations)
    return pairs * seconds, pairs * sum(8 * cost * len(alike) for cost, alike in by_cost.items())
