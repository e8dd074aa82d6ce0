"""Hand-written meson contractions. Each function yields the matrices of one source, a separation at a time.

F is the forward perambulator, L an equal-time one, and ' the Hermitian conjugate. No backward line
g5 F' g5 is ever formed: its g5 go into the vertices, and F' into the conjugation of a Gram matrix.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from basis import REST, Basis, Elemental, Momentum, Term, minus
from kernels import Array, Data, axpy, count, flat, gram, mm, right, xp

Mixture = tuple[tuple[Elemental, float], ...]


class SingleMesons:
    """Blocks with C[a, b] = sink[a] . conj(source[b]), as [operator, spin, spin, vector, vector]."""

    def __init__(self, basis: Basis, data: Data) -> None:
        self.data, self.elementals = data, {b.elemental for op in basis.mesons for b in op}
        self.g5, self.g4 = basis.gamma("5"), basis.gamma("4")
        # Elementals that multiply the same gamma are summed first, and equal sums are shared.
        self.uses: dict[Mixture, list[tuple[int, Array]]] = defaultdict(list)
        for row, op in enumerate(basis.mesons):
            for gamma in sorted({b.gamma for b in op}):
                parts = sorted((b.elemental, b.weight) for b in op if b.gamma == gamma)
                scale = parts[0][1]
                mixture = tuple((e, round(w / scale, 14)) for e, w in parts)
                self.uses[mixture].append((row, scale * basis.gamma(gamma)))

    def mixtures(self, t: int) -> list[Array]:
        phi = {e: self.data.elemental("meson", e, t) for e in self.elementals}
        count(sum(phi[e].size for mixture in self.uses for e, _ in mixture[1:]))
        return [sum((w * phi[e] for e, w in rest), phi[first]) for (first, _), *rest in self.uses]

    def fill(self, tau: Array, at_sink: list[Array], at_source: list[Array], sink: Array, source: Array) -> None:
        sink[:], source[:], block = 0, 0, xp.empty_like(tau)
        for uses, phi, phi0 in zip(self.uses.values(), at_sink, at_source, strict=True):
            mm(phi, tau, block)
            for row, gamma in uses:  # a gamma has four entries
                spin = -self.g5 @ gamma
                for a, b in zip(*spin.nonzero(), strict=True):
                    axpy(spin[a, b], block[b], sink[row, a])
            right(tau, phi0, block)
            for row, gamma in uses:
                spin = self.g5 @ self.g4 @ gamma @ self.g4
                for a, (b, c) in itertools.product(range(4), zip(*spin.nonzero(), strict=True)):
                    axpy(spin[b, c], block[a, b], source[row, a, c])


def mesons(basis: Basis, data: Data, t0: int) -> Iterator[Array]:
    singles = SingleMesons(basis, data)
    at_source = singles.mixtures(t0)
    sink, source = xp.empty((2, len(basis.mesons), 4, 4, *at_source[0].shape), complex)
    for t in (t0 + dt for dt in data.separations):
        singles.fill(data.tau(t, t0), singles.mixtures(t), at_source, sink, source)
        yield gram(sink, source, conjugate=True)


def pions(basis: Basis, data: Data, t: int) -> dict[Momentum, Array]:
    return {p: data.elemental("meson", Elemental(0, p), t) for p in basis.momenta("meson")}


def fused(op: list[Term], phi: dict[Momentum, Array], line: Array) -> Array:
    """A two-pion operator with an equal-time line inside is one bilinear: sqrt(2) sum of c phi(p) line phi(-p)."""
    n = len(line) // 4
    total = xp.zeros_like(line)
    for weight, (p, q) in op:
        right(mm(phi[p], line.reshape(4, n, -1)), phi[q], total, 2**0.5 * weight, keep=True)
    return total


def two_mesons(basis: Basis, data: Data, t0: int) -> Iterator[Array]:
    """Tadpoles and crossed diagrams cancel. Boxes and triangles are elements of a single-meson matrix."""
    singles, k, momenta = SingleMesons(basis, data), len(basis.mesons), basis.momenta("meson")
    at_source, phi0 = singles.mixtures(t0), pions(basis, data, t0)
    n = len(at_source[0])
    g5 = xp.asarray(basis.gamma("5").diagonal().repeat(n))
    local = flat(data.tau(t0, t0)).conj().T.copy() * g5
    fused0 = [fused(op, phi0, local) for op in basis.multis]
    weights = xp.array([[sum(w for w, ps in op if ps[0] == p) for p in momenta] for op in basis.multis])
    opposite = [momenta.index(minus(REST, p)) for p in momenta]
    sink, source = xp.empty((2, k + len(basis.multis), 4, 4, n, n), complex)
    pion_sink, pion_source = xp.empty((2, len(momenta), 4, n, 4 * n), complex)
    for t in (t0 + dt for dt in data.separations):
        tau, phi, local = data.tau(t, t0), pions(basis, data, t), flat(data.tau(t, t)) * -g5
        forward = flat(tau)
        singles.fill(tau, singles.mixtures(t), at_source, sink[:k], source[:k])
        for row, (op, vertex0) in enumerate(zip(basis.multis, fused0, strict=True), k):
            sink[row] = mm(fused(op, phi, local), forward).reshape(4, n, 4, n).swapaxes(1, 2)
            source[row] = mm(forward, vertex0).reshape(4, n, 4, n).swapaxes(1, 2)
        for row, p in enumerate(momenta):
            mm(phi[p], forward.reshape(4, n, -1), pion_sink[row])
            right(forward, phi0[p], pion_source[row])
        matrix, pion = gram(sink, source, conjugate=True), gram(pion_sink, pion_source, conjugate=True)
        matrix[k:, k:] += weights @ (pion * pion[opposite][:, opposite]) @ weights.T
        yield matrix


def three_mesons(basis: Basis, data: Data, t0: int) -> Iterator[Array]:
    """With K(p,q) = phi(p) F phi0(q)' F', the 36 pairings are Tr K Tr K Tr K - Tr KK Tr K + Tr KKK."""
    momenta, size = basis.momenta("meson"), len(basis.multis)
    terms = [(a, w, tuple(map(momenta.index, ps))) for a, op in enumerate(basis.multis) for w, ps in op]
    ordered: dict[tuple[int, ...], float] = defaultdict(float)
    for a, w, ps in terms:
        for order in itertools.permutations(ps):
            ordered[(a, *order)] += w
    rows, q1, q2, q3 = np.array(list(ordered)).T
    to_columns = np.array(list(ordered.values()))[:, None] * (rows[:, None] == np.arange(size))
    # A trace is cyclic, so each sink term may be rotated to end in one of a few pivot momenta.
    pivots: dict[int, list[tuple[int, float, int, int]]] = {}
    left = terms
    while left:
        pivot = Counter(p for _, _, ps in left for p in sorted(set(ps))).most_common(1)[0][0]
        pivots[pivot] = [(a, w, ps[i - 1], ps[i - 2]) for a, w, ps in left if pivot in ps for i in [ps.index(pivot)]]
        left = [term for term in left if pivot not in term[2]]
    tails = sorted({key[:2] for key in ordered}, key=lambda tail: tail[::-1])  # (column, q1)
    bar = [np.ascontiguousarray(phi0.conj().T) for phi0 in pions(basis, data, t0).values()]
    m, n = len(momenta), len(bar[0])
    g, g_transposed = np.empty((2, m, 4 * n, 4 * n), complex)
    k = np.empty((m, m, 4 * n, 4 * n), complex)

    for t in (t0 + dt for dt in data.separations):
        f, phi = flat(data.tau(t, t0)), list(pions(basis, data, t).values())
        dagger = np.ascontiguousarray(f.conj().T)
        for q in range(m):
            right(right(f, bar[q]), dagger, g[q])
        for p in range(m):
            mm(phi[p], g.reshape(-1, n, 4 * n), k[p].reshape(-1, n, 4 * n))
        one = np.trace(k, axis1=2, axis2=3)

        by_source_term = np.zeros((size, len(ordered)), complex)
        two: dict[tuple[int, int], Array] = {}
        pairs = sorted({pair for _, _, ps in terms for pair in itertools.combinations(ps, 2)})
        for p1, group in itertools.groupby(pairs, lambda pair: pair[0]):
            g_transposed[:] = k[p1].swapaxes(1, 2)
            two |= {pair: gram(g_transposed, k[pair[1]])[q1, q2] for pair in group}
        for a, w, (x, y, z) in terms:
            by_source_term[a] += w * (one[x, q1] * one[y, q2] * one[z, q3] - two[x, y] * one[z, q3])
            by_source_term[a] -= w * (two[x, z] * one[y, q3] + two[y, z] * one[x, q3])
        matrix = by_source_term @ to_columns

        # Tr KKK = Tr[(K(p1,q1) phi(p2)) F (phi0(q2)' F' phi(p3) F phi0(q3)') F']: each bracket sums its own terms.
        for p3, members in pivots.items():
            ops = sorted({a for a, *_ in members})
            heads = np.zeros((len(ops), m, 4 * n, 4 * n), complex)
            for a, w, x, y in members:
                for (p1, p2), times in Counter([(x, y), (y, x)]).items():
                    right(k[p1], phi[p2], heads[ops.index(a)], w * times, keep=True)
            h = mm(right(dagger, phi[p3]).reshape(f.shape), f).reshape(4, n, -1)
            started = {q: mm(bar[q], h) for q in set(q2)}
            ends = np.zeros((len(tails), 4 * n, 4 * n), complex)
            for (b, x, y, z), w in ordered.items():
                right(started[y], bar[z], ends[tails.index((b, x))], w, keep=True)
            if len(tails) <= len(ops) * m:  # F and F' go to the side with fewer blocks, which is also transposed
                ends = mm(right(ends, dagger).reshape(ends.shape).swapaxes(1, 2), f.T)
            else:
                heads = mm(right(heads, f).reshape(heads.shape).swapaxes(2, 3), dagger.T)
            for (b, q), end in zip(tails, ends, strict=True):
                matrix[ops, b] += mm(heads[:, q].reshape(len(ops), -1), end.ravel())
        yield matrix
