"""Jobs with declared symmetries that halve the work: antisymmetric pairs, and loops that are each other's reverse."""

import itertools

import numpy as np
from naive.job import inline_array, predefined

from .draft import LABELS, use_text, weighted
from .storage import number_text


def add_packed_pairs(draft):
    """Tensors of three indices, most of them antisymmetric, with matrices on some indices, summed and contracted."""
    n = draft.pick([5, 6, 7, 8, 9])
    groups = [[0, 1, 2], draft.pick([[0, 1], [1, 2], [0, 2]])]
    cubes = [draft.symmetric_tensor((n,) * 3, ("label", "time"), {"antisymmetric": [group]}) for group in groups]
    cubes += [cubes[0], draft.tensor((n,) * 3, ("label", "time"))]
    matrices = [draft.tensor((n, n), keys) for keys in [("time", "time"), ("label", "time")]]

    def dressed(indices, time, inner):
        """A cube with `indices`, of which some come through a matrix."""
        factors, own = [], list(indices)
        for axis in draft.some([0, 1, 2], draft.pick([0, 1, 1, 2])):
            own[axis] = f"{inner}{axis}"
            matrix = draft.pick(matrices)
            keys = ["t", "t0"] if matrix.keys[0] == "time" else [draft.between(0, LABELS - 1), "t"]
            factors.append(use_text(matrix.name, keys, draft.shuffled([own[axis], indices[axis]])))
        cube = use_text(draft.pick(cubes).name, [draft.between(0, LABELS - 1), time], draft.shuffled(own))
        return " ".join([draft.pick([cube, f"conj({cube})"]), *factors])

    def side(indices, time, inner):
        terms = [f"{draft.coefficient()} {dressed(indices, time, inner)}" for _ in range(draft.pick([1, 1, 2, 3]))]
        return f"({draft.sum_of(terms)})"

    for _ in range(draft.between(1, 2)):
        sinks = [side("ijk", "t", "x") for _ in range(3)]
        sources = [side(draft.pick(["ijk", "ljk"]), "t0", "y") for _ in range(3)]
        for sink, source in draft.some(list(itertools.product(sinks, sources)), 6):
            draft.add_correlator(f"{sink} {source}", "il" if "l," in source or "l]" in source else "")
        draft.add_correlator(draft.pick(sinks), draft.shuffled("ijk"))


def job_g5(draft):
    """The job's g5, which is first made one that a line can be Hermitian with."""
    sigma = draft.pick([[[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[0.6, 0.8], [0.8, -0.6]]])
    tensors = draft.sections["tensors"]
    if draft.g5 is None:
        if draft.sections["define"].pop("g5[a,b]", None) or "g5" in tensors:
            draft.declare("g5", (), np.kron(sigma, np.eye(draft.spins // 2)), "inline")
        basis = draft.sections.get("spin", "degrand-rossi")
        draft.g5 = inline_array(tensors["g5"]["values"]) if "g5" in tensors else predefined(basis)["g5"]
    return draft.g5


def declared(draft, stem, keys, array, claim):
    """`claim` makes the entry's further fields from its name and its keys' names."""
    symbol = draft.declare(draft.name(stem), keys, array, "exact")
    head, fields = next(reversed(draft.sections["tensors"].items()))
    fields |= claim(symbol.name, head.partition("(")[2].rstrip(")").split(","))
    return symbol.name


def hermitian_line(draft, times):
    g5, shape = job_g5(draft), (draft.spins, draft.spins, draft.vectors, draft.vectors)
    array = draft.stored_array(("time",) * times, shape)
    for t in range(draft.extent):
        array[(t,) * times] += np.einsum("ac,dcji,db->abij", g5, array[(t,) * times].conj(), g5)
    return declared(draft, "P", ("time",) * times, array, lambda *_: {"hermitian": "g5"} if draft.chance(0.9) else {})


def elemental(draft):
    """phi(p)^H = c(p) phi(2-p), with a factor that may differ from label to label."""
    draft.reads_partners = True
    outer, middle = draft.pick([1, 1, -1, 1j, 2, 0.6 + 0.8j]), draft.pick([1, 1, -1, 1j])
    factors = [outer, middle, 1 / np.conj(outer)]
    array = draft.stored_array(("label", "time"), (draft.vectors,) * 2)
    array[2] = array[0].conj().swapaxes(1, 2) / outer
    array[1] += np.conj(middle) * array[1].conj().swapaxes(1, 2)

    def claim(name, keys):
        if factors[0] == factors[1] == factors[2]:
            return {"adjoint": f"({number_text(outer)}) {name}(2-{keys[0]},{keys[1]})"}
        cases = {p: weighted(factor, f"{name}({2 - p},x)[i,j]") for p, factor in enumerate(factors)}
        return {"adjoint": use_text(draft.define(["p", "x"], "ij", cases), keys)}

    return declared(draft, "phi", ("label", "time"), array, claim)


def add_reversed_loops(draft):
    """Mesons whose labels come with their partners', so that most quark loops occur both ways round."""
    light = hermitian_line(draft, 2)
    strange = {"forward": hermitian_line(draft, 2)} | ({"local": hermitian_line(draft, 1)} if draft.chance(0.3) else {})
    u, d, s = (draft.name(stem) for stem in "uds")
    draft.sections["quarks"] |= {u: light, d: light, s: strange}
    elementals = [elemental(draft) for _ in range(draft.between(1, 2))]

    def bilinear(antiquark, quark):
        spin = draft.pick(["g5", "g5", "unit", draft.spin_matrix("1")])
        name = draft.pick(elementals)
        phi = draft.pick([f"{name}(p,x)[i,j]"] * 5 + [f"conj({name}(2-p,x)[j,i])", f"{name}(p,x)[j,i]"])
        return f"{antiquark}bar(x)[a,i] {spin}[a,b] {phi} {quark}(x)[b,j]"

    def meson(antiquark, quark):
        count = draft.pick([1, 1, 1, 2])
        terms = [f"{draft.coefficient()} {bilinear(antiquark, quark)}" for _ in range(count)]
        return draft.define(["p", "x"], "", draft.sum_of(terms))

    kinds = [[meson(u, u)], [meson(u, d), meson(d, u)], [meson(u, s), meson(s, u)], [meson(s, s), meson(u, u)]]
    kinds += [[meson(u, d), meson(d, s), meson(s, u)]] * (draft.vectors < 3)
    kinds = draft.some(kinds, 2)
    members = [draft.some(list(itertools.product(range(LABELS), repeat=len(kind))), 2) for kind in kinds]

    def row(kind, tuples):
        return draft.sum_of([" ".join(f"{name}({p},t)" for name, p in zip(kind, ps, strict=True)) for ps in tuples])

    mirrored = [[tuple(2 - p for p in labels) for labels in tuples] for tuples in members]
    if draft.chance(0.5):
        draft.add_correlator({"rows": [row(k, a + b) for k, a, b in zip(kinds, members, mirrored, strict=True)]})
        return
    for labels in (members, mirrored):
        draft.add_correlator({"rows": [row(kind, tuples) for kind, tuples in zip(kinds, labels, strict=True)]})
