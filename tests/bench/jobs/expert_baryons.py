"""Hand-written baryon contractions. Each function yields the matrices of one source, a separation at a time.

A nucleon is v[a,b,c] = chi eps B on its quarks (like, like, odd), and psi = v[a,b,c] - v[b,a,c]. Only
the two upper spins occur, so a quark index is (spin, vector) of length 2N. B has no symmetry.
"""

import itertools
from collections.abc import Iterator

from basis import REST, Basis, Elemental, minus, spinor
from kernels import Array, Data, count, dots, flat, gram, mm, right, xp

EPS = xp.array([[0, 1], [-1, 0]])
K0, K1 = 6**-0.5, -((2 / 3) ** 0.5)  # the weights of p (ubar u - dbar d) and of n dbar u


def first(x: Array, line: Array) -> Array:
    """Carry the first quark of x[a,b,c] along line[a, a']."""
    return mm(line.T, x.reshape(len(line), -1)).reshape(-1, *x.shape[1:])


def eps_line(f: Array) -> Array:
    """eps times the line f[(spin, vector), x], as [vector, (spin, x)]."""
    return xp.hstack([f[len(f) // 2 :], -f[: len(f) // 2]])


def diquark(b: Array, f: Array) -> Array:
    """[i, b', c']: both quarks of the diquark carried to the source."""
    n = len(b)
    by_vector = f.reshape(2, n, -1).swapaxes(0, 1).reshape(2 * n, -1)
    return mm(by_vector.T, right(b, eps_line(f)).reshape(n, 2 * n, 2 * n))


def source_layouts(b: Array) -> list[Array]:
    """conj(B)[q,i,j,k] as three matrices [(two summed vectors), (q, the open vector)]."""
    n = b.shape[-1]
    return [xp.ascontiguousarray(xp.moveaxis(b, (0, x), (2, 3))).conj().reshape(n * n, -1) for x in (1, 2, 3)]


def two_nucleons(basis: Basis, data: Data, t0: int) -> Iterator[Array]:
    """The 36 pairings are three traces of one-line-open products of a sink and a source nucleon."""
    momenta = basis.momenta("baryon")
    weights = xp.array([[sum(w for w, ps in op if ps[0] == p) for p in momenta] for op in basis.multis])
    opposite = [momenta.index(minus(REST, p)) for p in momenta]
    bar = source_layouts(xp.array([data.elemental("baryon", Elemental(0, p), t0) for p in momenta]))
    m = len(momenta)
    n = bar[0].shape[1] // m
    # [p, kind, source spin, a, (q, source vector)]; kinds: like quark open, the same with p and n exchanged, odd open
    opened = xp.empty((m, 3, 2, 2 * n, m * n), complex)
    rows, closed = xp.empty((3, 2, 2 * n, n, n), complex), xp.empty((2, 2 * n, n, n), complex)
    for t in (t0 + dt for dt in data.separations):
        f = flat(data.tau(t, t0))[: 2 * n, : 2 * n].copy()
        for out, p in zip(opened, momenta, strict=True):
            v = first(diquark(data.elemental("baryon", Elemental(0, p), t), f), f[:n])
            psi = (v - v.swapaxes(0, 1)).reshape(2 * n, 2, n, 2, n)
            odd = psi.reshape(2, n, 2, n, 2 * n)[0].transpose(3, 0, 1, 2)
            for kind, x in enumerate((psi[:, 0], psi[:, :, :, 0].transpose(0, 3, 1, 2), odd)):
                xp.negative(x[:, :, 1], out=rows[kind, 0])
                rows[kind, 1] = x[:, :, 0]
            xp.subtract(psi[:, 0, :, 1], psi[:, 1, :, 0], out=closed[0])
            xp.negative(closed[0].swapaxes(1, 2), out=closed[1])
            right(rows[:2], bar[1], out[:2])
            right(rows[2], bar[2], out[2])
            out[:2, 0] += right(closed, bar[0]).reshape(2, 2 * n, -1)
        r = opened.reshape(m, 3, 2, 2 * n, m, n)
        nucleon = xp.einsum("pssiqi->pq", r[:, 2].reshape(m, 2, 2, n, m, n))
        pairs = nucleon * nucleon[opposite][:, opposite]
        for p in range(m):
            here = r[p, :2].transpose(3, 0, 2, 1, 4).reshape(m, 2, -1)
            there = r[opposite[p], :0:-1].transpose(3, 0, 1, 4, 2)[opposite].reshape(m, 2, -1)
            pairs[p] += dots(here, there) @ xp.array([-2, 1])
        yield weights @ pairs @ weights.T


def lone(b: Array, chi: Array, lines: Array) -> Array:
    """v[a*,b,c] summed over terms, where lines[term, a, a*] carry the quark outside the diquark."""
    n = b.shape[-1]
    spins = xp.einsum("ps,psix->pix", chi, lines.reshape(len(b), 2, n, -1)).reshape(len(b) * n, -1)
    carried = first(b.reshape(-1, n, n), spins)
    v = xp.zeros((len(carried), 2, n, 2, n), complex)
    v[:, 0, :, 1], v[:, 1, :, 0] = carried, -carried
    return v.reshape(-1, 2 * n, 2 * n)


def fused(b: Array, chi: Array, lines: Array) -> tuple[Array, Array]:
    """A nucleon-pion operator with an equal-time line inside is a three-quark vertex.

    lines[term, a, a*] join a nucleon's quark to its pion. The vertex is like[a*,b,c] + odd[c*,a,b] / 2.
    """
    n = b.shape[-1]
    spins = xp.einsum("ps,gh,phix->pixsg", chi, EPS, lines.reshape(len(b), 2, n, -1)).reshape(len(b) * n, -1)
    carried = (first(xp.moveaxis(b, slot, 1).reshape(-1, n, n), spins) for slot in (2, 3))
    second, third = (x.reshape(-1, 2, 2, n, n).swapaxes(2, 3).reshape(-1, 2 * n, 2 * n) for x in carried)
    second += lone(b, chi, lines)
    return K0 * second - K1 * second.swapaxes(1, 2), K0 * (third.swapaxes(1, 2) - third)


def nucleon_pion(basis: Basis, data: Data, t0: int) -> Iterator[Array]:
    """Tadpoles cancel. Lines within a time slice are fused into the vertices; the rest goes by momentum pairs."""
    terms = [term for op in basis.multis for term in op]
    chi = xp.array([term.weight * spinor(term) for term in terms])
    edges = list(itertools.accumulate(map(len, basis.multis), initial=0))
    groups, k, m = list(map(slice, edges, edges[1:])), len(basis.nucleons), len(terms)
    up = xp.array([[1, 0]])
    operator_of = xp.array([[float(group.start <= p < group.stop) for p in range(m)] for group in groups])

    def load(t: int) -> tuple[Array, Array, Array]:
        return (
            xp.array([data.elemental("baryon", e, t) for e in basis.nucleons]),
            xp.array([data.elemental("baryon", Elemental(0, term.momenta[0]), t) for term in terms]),
            xp.array([data.elemental("meson", Elemental(0, term.momenta[1]), t) for term in terms]),
        )

    def vertices(singles: Array, line: Array, b: Array, chi: Array, lines: Array) -> tuple[Array, Array]:
        like, odd = zip(*(fused(b[group], chi[group], lines[group]) for group in groups), strict=True)
        return xp.array([*(lone(x[None], up, line) for x in singles), *like]), xp.array(odd)

    singles0, b0, phi0 = load(t0)
    n = phi0.shape[-1]
    u = 2 * n
    g5 = xp.kron(xp.asarray(basis.gamma("5")), xp.eye(n))
    phi_bar = phi0.conj().swapaxes(1, 2)
    lines0 = mm(phi_bar[:, None], (-g5 @ flat(data.tau(t0, t0))[:, :u]).reshape(4, n, u)).reshape(m, 4 * n, u)
    like0, odd0 = vertices(singles0.conj(), xp.eye(u, 4 * n), b0.conj(), chi.conj(), lines0.swapaxes(1, 2))
    bar = source_layouts(b0)
    bar_diquark = xp.vstack(bar[1:])
    rows = xp.empty((u, 2, 2, 2, n, n), complex)  # [open quark, spin, spin, like or odd one open, vector, vector]
    odd_rows = rows.reshape(2, n, 2, 2, 2, n, n)[:, :, :, :, 1]

    for t in (t0 + dt for dt in data.separations):
        (singles, b, phi), forward = load(t), flat(data.tau(t, t0))
        f = forward[:u, :u].copy()
        phi_f = mm(phi[:, None], forward.reshape(4, n, -1)).reshape(m, 4 * n, -1)
        pion = gram(phi_f, xp.array([right(forward, x) for x in phi0]), conjugate=True)

        # Equal-time lines at both ends: on the same quark, then on different quarks.
        like, odd = vertices(singles, forward[:u], b, chi, mm(flat(data.tau(t, t))[:u] @ g5, phi_f))
        like_c, odd_b = right(like, f).reshape(like.shape), right(odd, f).reshape(odd.shape)
        matrix = gram(mm(f.T, like_c), like0)
        matrix[k:, k:] += gram(mm(f.T, odd_b), odd0) / 2
        crossed = xp.ascontiguousarray(like_c[:, :u].swapaxes(1, 2))
        crossed[k:] -= odd_b[:, :u].transpose(0, 2, 3, 1)
        matrix -= gram(crossed, mm(forward[:u], like0.reshape(len(like0), 4 * n, -1)))
        like_b = mm(f.T, like[:, :u]).transpose(0, 3, 1, 2)
        matrix[:, k:] += gram(like_b, mm(forward[:u], odd0.reshape(len(odd0), 4 * n, -1)))

        # The pion goes from source to sink: in a loop of its own, or as part of one quark's line.
        f_phi_bar = mm(forward[:u].reshape(-1, n), phi_bar).reshape(m, u, 4 * n)
        pairs = xp.empty((m, m), complex)
        for p in range(m):
            started = first(b[p], xp.tensordot(chi[p], f.reshape(2, n, u), 1))
            second, third = (right(x, eps_line(f)).reshape(u, n, 2, u) for x in (started, started.swapaxes(1, 2)))
            psi = chi[p][:, None, None, None] * diquark(b[p], f) - second.transpose(2, 1, 0, 3)
            psi = psi.reshape(u, 2, n, 2, n)
            rows[:, :, :, 0] = K0**2 * psi.swapaxes(2, 3) + 2 * K0 * K1 * psi.transpose(0, 3, 1, 4, 2)
            third = (K0**2 + K1**2) * third.reshape(2, n, n, 2, 2, n)
            xp.subtract(third.transpose(3, 2, 4, 0, 5, 1), third.transpose(3, 2, 0, 4, 1, 5), out=odd_rows)
            on_lone = right(rows[:, 0, 1, 0] - rows[:, 1, 0, 0], bar[0]).reshape(u, m, n)
            on_diquark = right(rows, bar_diquark).reshape(u, 2, 2, m, n)
            closed = mm(f.T, (psi[:, 0, :, 1] - psi[:, 1, :, 0]).reshape(u, -1)).reshape(2, 1, -1)
            nucleon = (gram(closed, b0, conjugate=True) * chi.T.conj()).sum(0)
            line = -right(f_phi_bar, mm(forward.conj().T, phi_f[p, :, :u])).reshape(m, u, 2, n)
            pairs[p] = nucleon * pion[p] + xp.einsum("aqi,qasi,qs->q", on_lone, line, chi.conj(), optimize=True)
            pairs[p] -= xp.einsum("abgqi,qb,sg,qasi->q", on_diquark, chi.conj(), EPS, line, optimize=True)
            count(line.size + on_diquark.size)
        matrix[k:, k:] += operator_of @ pairs @ operator_of.T
        yield matrix
