"""Jobs that tempt the planner's rewrites: each holds cases where one applies, and near misses where it must not."""

import itertools
from typing import NamedTuple

import numpy as np

from .draft import LABELS, use_text, weighted
from .formulas import Scope, flavours


class Vertex(NamedTuple):
    name: str
    keys: tuple
    indices: tuple
    conjugated: bool = False


def text_of(vertices):
    texts = ((vertex.conjugated, use_text(*vertex[:3])) for vertex in vertices)
    return " ".join(f"conj({text})" if conjugated else text for conjugated, text in texts)


def vertex_of(scope, symbol, indices):
    keys = tuple(scope.label() if kind == "label" else scope.draft.pick(scope.times) for kind in symbol.keys)
    return Vertex(symbol.name, keys, tuple(indices), scope.draft.chance(0.2))


def network(scope, count, open_indices=(), keys=None, length=None):
    """A ring or a chain of tensors with a few more links."""
    draft = scope.draft
    length = length or draft.pick([draft.vectors] * 3 + [draft.spins, None])
    axes = [[] for _ in range(count)]
    links = [(at, (at + 1) % count) for at in range(count - draft.chance(0.3))]
    links += [draft.some(list(range(count)), draft.pick([2, 2, 3])) for _ in range(draft.pick([0, 0, 1, 2]))]
    for link in links:
        index = scope.index(length, reuse=0)
        for at in link:
            axes[at].append(index)
    for index in open_indices:
        draft.pick(axes).append(index)
    return [vertex_of(scope, draft.tensor([scope.lengths[i] for i in own], keys, 0.8), own) for own in axes]


def disguised(scope, vertices, open_indices):
    """The same diagram in other letters and another order."""
    summed = [index for index in scope.lengths if index not in open_indices]
    names = dict(zip(summed, scope.draft.shuffled(summed), strict=True))
    return scope.draft.shuffled([v._replace(indices=[names.get(i, i) for i in v.indices]) for v in vertices])


def altered(scope, vertices, open_indices):
    """A diagram that differs in one small way, which may or may not change its value."""
    draft, vertices = scope.draft, list(vertices)
    at = draft.between(0, len(vertices) - 1)
    vertex = vertices[at]

    def swapped(among, changed):
        pairs = [(x, y) for x, y in itertools.combinations(among, 2) if scope.lengths[x] == scope.lengths[y]]
        x, y = draft.pick(pairs or [(None, None)])
        return [v._replace(indices=[{x: y, y: x}.get(index, index) for index in v.indices]) for v in changed]

    match draft.pick(["nothing", "nothing", "transpose", "conjugate", "conjugate all", "open", "time", "exchange"]):
        case "transpose":
            vertices[at] = swapped(vertex.indices, [vertex])[0]
        case "conjugate":
            vertices[at] = vertex._replace(conjugated=not vertex.conjugated)
        case "conjugate all":
            vertices = [v._replace(conjugated=not v.conjugated) for v in vertices]
        case "open":
            vertices = swapped(open_indices, vertices)
        case "time":
            other = {"t": draft.pick(["t0", "t0+dt", f"t+{draft.extent}"]), "t0": draft.pick(["t", "t-dt"])}
            vertices[at] = vertex._replace(keys=tuple(other.get(key, key) for key in vertex.keys))
        case "exchange":
            twin = draft.pick([place for place, v in enumerate(vertices) if v.name == vertex.name])
            vertices[at] = vertex._replace(keys=vertices[twin].keys)
            vertices[twin] = vertices[twin]._replace(keys=vertex.keys)
    return vertices


def add_variants(scope, vertices, open_indices):
    """Sums of the diagram and its near twins, with coefficients that often cancel, exactly or nearly."""
    draft = scope.draft
    for _ in range(draft.between(2, 4)):
        coefficient, terms = draft.coefficient(), []
        for _ in range(draft.between(1, 5)):
            variant = disguised(scope, altered(scope, vertices, open_indices), open_indices)
            terms.append(f"{coefficient if draft.chance(0.6) else draft.coefficient()} {text_of(variant)}")
        draft.add_correlator(draft.entry_of(terms), draft.shuffled(open_indices))


def add_look_alikes(draft):
    scope = Scope(draft, ["t", "t0"])
    open_indices = [scope.index(draft.vectors, reuse=0) for _ in range(draft.pick([0, 0, 1, 2, 3]))]
    vertices = network(scope, draft.between(2, 5), open_indices)
    if draft.chance(0.3):
        vertices += network(scope, draft.between(1, 2))
    add_variants(scope, vertices, open_indices)


def low_rank(draft, rows, columns):
    """Coefficients whose rows depend on each other, or all but do."""
    rank = draft.between(1, max(1, min(rows, columns) - 1))

    def part(shape):
        most = draft.pick([1, 1, 2])  # Small integers make zeros, which the rank alone would reach by cancelling.
        return draft.numbers.integers(-most, most + 1, shape) if draft.chance(0.7) else draft.random_array(shape)

    matrix = (part((rows, rank)) @ part((rank, columns))).astype(complex)
    if draft.chance(0.4):
        matrix[draft.between(0, rows - 1), draft.between(0, columns - 1)] *= draft.pick([0, 2, 1 + 1e-9, 1 + 1e-6])
    if draft.extreme and draft.chance(0.5):
        matrix[draft.between(0, rows - 1), draft.between(0, columns - 1)] = draft.scale()
    matrix *= np.array([draft.scale() for _ in range(rows)])[:, None]
    return matrix * np.array([draft.scale() for _ in range(columns)]) if draft.chance(0.4) else matrix


def combinations(draft, texts, rows):
    """Sums of the texts with coefficients of low rank."""
    matrix = low_rank(draft, rows, len(texts))
    sums = [[weighted(value, text) for value, text in zip(row, texts, strict=True) if value] for row in matrix]
    return [" + ".join(terms) or weighted(0, texts[0]) for terms in sums]


def with_labels(vertices, labels):
    """The first vertices take these labels as their first keys."""
    changed = [v._replace(keys=(label, *v.keys[1:])) for v, label in zip(vertices, labels, strict=False)]
    return changed + vertices[len(labels) :]


def add_factoring_sums(draft):
    scope = Scope(draft, ["t", "t0"])
    open_indices = scope.indices(draft.pick([0, 0, 1, 2]))
    vertices = network(scope, draft.between(2, 5), open_indices, draft.pick([("label",), ("label", "time")]))
    slots = draft.between(1, min(3, len(vertices)))
    vertices = draft.shuffled(vertices)
    tuples = draft.some(list(itertools.product(range(LABELS), repeat=slots)), draft.pick([3, 6, 9, 12]))
    texts = [text_of(with_labels(vertices, labels)) for labels in tuples]
    sums = combinations(draft, texts, draft.between(1, 6))
    if not open_indices and draft.chance(0.3):
        draft.add_correlator({"rows": sums, "columns": ["1", text_of(network(Scope(draft), 2))]})
        return
    closed = draft.chance(0.5)
    for text in sums:
        if closed:
            inner = draft.define(["t", "t0"], open_indices, text)
            outer = network(scope.new_term(open_indices), draft.between(1, 2), open_indices)
            draft.add_correlator(f"{use_text(inner, ['t', 't0'], open_indices)} {text_of(outer)}")
        else:
            draft.add_correlator(text, open_indices)


def add_differences(draft):
    """a (x + z), a (y + z), a (x - y) and their like: each sum follows from the others, but only by cancellation."""
    shared = draft.tensor((3, 3), ("time",)).name
    names = [draft.tensor((3, 3), ("time",), reuse=0).name for _ in range(draft.between(3, 5))]
    terms = [weighted(draft.pick([1, 1, -1, 2j, 0.3]), f"{name}(t)[j,k]") for name in names]
    for x, y in draft.shuffled([*itertools.combinations(terms, 2)]):
        draft.add_correlator(f"{shared}(t0)[i,j] ({x} - {y})", "ik")


def spin_matrix(draft):
    """The name of a gamma matrix, a projector, a product of gammas or another constant."""
    first, second = draft.pick(draft.gammas), draft.pick(draft.gammas)
    formulas = [
        f"({first}[a,c] {first}[c,b] {draft.pick('+-')} {second}[a,b]) / 2",
        f"{first}[a,c] {second}[c,b] {draft.pick('+-')} {second}[a,c] {first}[c,b]",
        f"{draft.coefficient()} {first}[a,c] {second}[b,c]",
    ]
    if draft.chance(0.4):
        return draft.spin_matrix(1)
    return (
        draft.define((), "ab", draft.pick(formulas)) if draft.chance(0.5) else draft.constant((draft.spins,) * 2).name
    )


def add_spin_algebra(draft):
    spins, vectors = draft.spins, draft.vectors
    matrices = [spin_matrix(draft) for _ in range(3)]
    for _ in range(draft.between(2, 4)):
        scope = Scope(draft, ["t", "t0"])
        lines = draft.between(0, 3)
        ring = [scope.index(vectors, reuse=0) for _ in range(lines)]
        chain = draft.shuffled([*range(lines), *[None] * draft.between(1, 4)])
        joints = [scope.index(spins, reuse=0.05) for _ in range(len(chain) + 1)]
        ends = draft.pick(["trace", "trace", "open", "spinors", "components", "diagonal"])
        open_indices, vertices = [], []
        if ends in ("trace", "diagonal"):
            joints[-1] = joints[0]
        if ends in ("open", "diagonal"):
            open_indices = list(dict.fromkeys([joints[0], joints[-1]]))
        if ends == "components":
            joints[0], joints[-1] = draft.between(0, spins - 1), draft.between(0, spins - 1)
        if ends == "spinors":
            vertices = [vertex_of(scope, draft.constant((spins,)), [joint]) for joint in (joints[0], joints[-1])]
        for at, line in enumerate(chain):
            sides = draft.shuffled(joints[at : at + 2])
            if line is None:
                vertices.append(Vertex(draft.pick(matrices), (), sides, draft.chance(0.2)))
            else:
                symbol = draft.tensor((spins, spins, vectors, vectors), ("time", "time"), 0.8)
                vertices.append(vertex_of(scope, symbol, [*sides, ring[line - 1], ring[line]]))
        terms = [text_of(vertices)]
        for _ in range(draft.between(0, 3)):
            others = [v._replace(name=draft.pick(matrices)) if v.name in matrices else v for v in vertices]
            terms.append(f"{draft.coefficient()} {text_of(others)}")
        draft.add_correlator(draft.entry_of(terms), open_indices)


def add_dressed(draft, sink, source):
    """Two tensors joined by a matrix on every axis, summed over orders of the axes and of the matrices."""
    rank, length, scope = len(sink.shape), sink.shape[0], Scope(draft, ["t"])
    left, right = "ijkl"[:rank], "mnrs"[:rank]
    spin = (draft.spins,) * 2 if draft.chance(0.4) else ()
    symbol = draft.tensor((*spin, length, length), ("label", "time", "time"))
    lines = [(scope.label(), [draft.between(0, size - 1) for size in spin]) for _ in range(draft.between(1, rank))]
    open_indices = [right[0]] * draft.chance(0.15)
    texts = []
    for _ in range(draft.between(2, 9)):
        vertices = [vertex_of(scope, sink, draft.shuffled(left))._replace(conjugated=False)]
        for pair in zip(left, right, strict=True):
            label, components = draft.pick(lines)
            vertices.append(
                Vertex(symbol.name, (label, "t", "t0"), [*components, *pair[:: draft.pick([1] * 9 + [-1])]])
            )
        vertices.append(vertex_of(Scope(draft, ["t0"]), source, draft.shuffled(right))._replace(conjugated=True))
        texts.append(text_of(vertices))
    for text in combinations(draft, texts, draft.between(1, 4)):
        draft.add_correlator(text, open_indices)


def add_dressed_tensors(draft):
    shape = (max(draft.vectors, 2),) * draft.pick([3, 3, 3, 4])
    add_dressed(draft, *(draft.tensor(shape, draft.pick([("time",), ("label", "time")])) for _ in range(2)))


def symmetric_tensor(draft, rank, length):
    kind, other = (
        draft.pick(["antisymmetric", "antisymmetric", "symmetric"]),
        draft.pick(["antisymmetric", "symmetric"]),
    )
    positions = draft.shuffled(range(rank))
    groups = {kind: [positions[: draft.pick([rank, rank, draft.between(2, rank)])]]}
    if rank == 4 and len(groups[kind][0]) == 2:
        groups.setdefault(other, []).append(positions[2:])
    return draft.symmetric_tensor((length,) * rank, draft.pick([(), ("time",), ("label", "time")]), groups)


def add_symmetric_tensors(draft):
    rank, length = draft.pick([2, 3, 3, 3, 4]), draft.between(2, 5)
    first = symmetric_tensor(draft, rank, length)
    second = draft.pick([first, symmetric_tensor(draft, rank, length), draft.tensor(first.shape)])
    if draft.chance(0.5):
        add_dressed(draft, first, second)
        return
    scope = Scope(draft, ["t", "t0"])
    indices = [scope.index(length, reuse=0) for _ in range(rank + 1)]
    own = [draft.pick(indices) if draft.chance(0.1) else index for index in indices[:rank]]
    vertices = [vertex_of(scope, first, own), vertex_of(scope, second, draft.some(indices, rank))]
    vector = draft.tensor((length,))
    vertices[1:] = draft.pick([vertices[1:], vertices[1:], [vertex_of(scope, vector, [index]) for index in own]])
    add_variants(scope, vertices, draft.some(list(dict.fromkeys(own)), draft.pick([0, 0, 1, 2])))
    components = [draft.between(0, length - 1) if draft.chance(0.6) else index for index in indices[:rank]]
    twins = [text_of([vertices[0]._replace(indices=draft.shuffled(components))]) for _ in range(3)]
    draft.add_correlator(draft.entry_of(twins), [index for index in components if isinstance(index, str)])


def add_hoisting(draft):
    """Many pairs that share sinks, and stretches of a diagram that depend on one time or none."""
    extent = draft.extent
    first = draft.between(-2, 1)
    draft.sections["variables"]["T"] = extent
    draft.sections["time"] = draft.sections.get("time", {"extent": extent}) | {
        "sources": draft.shuffled(range(extent))[: draft.between(2, 6)],
        "separations": draft.shuffled(range(first, first + draft.between(2, extent + 3))),
    }
    stretches = [["t"], ["t"], ["t0"], ["t", "t+1"], ["t0", "t0-1"], ["dt"], ["t", "t0"], ["t+t0"], ["2*t"], [0]]
    pieces = []
    for times in draft.some(stretches, draft.between(2, 5)):
        scope = Scope(draft, times, lengths={"i": draft.vectors, "j": draft.vectors})
        body = text_of(network(scope, draft.between(2, 3), "ij", ("time",), draft.vectors))
        sign = f" boundary({draft.pick(times)})" * draft.chance(0.3)
        pieces.append(draft.define(["t", "t0", "dt"], "ij", body + sign) + "(t,t0,dt)")
    for _ in range(draft.between(2, 4)):
        rings = [[draft.pick(pieces) for _ in range(draft.between(1, 3))] for _ in range(draft.between(1, 3))]
        terms = [" ".join(f"{p}[i{at},i{(at + 1) % len(ring)}]" for at, p in enumerate(ring)) for ring in rings]
        draft.add_correlator(draft.entry_of([f"{draft.coefficient()} {term}" for term in terms]))


def meson(draft, antiquark, quark):
    elemental = draft.tensor((draft.vectors,) * 2, ("label", "time"), 0.8).name
    body = f"{antiquark}bar(t)[a,i] {spin_matrix(draft)}[a,b] {elemental}(p,t)[i,j] {quark}(t)[b,j]"
    return draft.define(["p", "t"], (), body, "meson")


def add_operator_basis(draft, kinds):
    """A matrix of sums over momenta. Each kind is a list of operators that take a label and a time."""
    rows = []
    for operators in kinds:
        tuples = draft.some(list(itertools.product(range(LABELS), repeat=len(operators))), draft.between(1, 3))
        texts = [" ".join(f"{name}({p},t)" for name, p in zip(operators, labels, strict=True)) for labels in tuples]
        rows += combinations(draft, texts, draft.between(1, 2))
    draft.add_correlator({"rows": rows})


def add_mesons(draft):
    up, down = flavours(draft)[:2]
    charged, neutral = meson(draft, down, up), meson(draft, up, up)
    bases = [[[charged], [meson(draft, down, up)]], [[charged, charged]], [[charged], [charged, neutral]]]
    add_operator_basis(draft, draft.pick([*bases, [[neutral], [meson(draft, down, down)]]]))


def add_baryons(draft):
    up, down = flavours(draft)[:2]
    shape, keys = (draft.vectors,) * 3, ("label", "time")
    antisymmetric = draft.vectors >= 3 and draft.chance(0.5)
    symbol = (
        draft.symmetric_tensor(shape, keys, {"antisymmetric": [[0, 1, 2]]})
        if antisymmetric
        else draft.tensor(shape, keys)
    )
    quarks = draft.pick([(up, up, down), (up, down, up), (up, up, up)])

    def baryon():
        fields = " ".join(f"{quark}(t)[{a},{i}]" for quark, a, i in zip(quarks, "abc", "ijk", strict=True))
        spin = f"{draft.constant((draft.spins,)).name}[a] {spin_matrix(draft)}[b,c]"
        if draft.chance(0.3):
            spin = f"{draft.constant((draft.spins,) * 3).name}[a,b,c]"
        return draft.define(["p", "t"], (), f"{symbol.name}(p,t)[i,j,k] {spin} {fields}", "baryon")

    if draft.chance(0.25):
        draft.add_correlator({"rows": [f"{baryon()}(0,t) {meson(draft, down, down)}(1,t)"]})
    else:
        add_operator_basis(draft, [[baryon()] for _ in range(draft.between(1, 2))])


def add_large_products(draft):
    """Sizes that reach the vector kernels' edges, and tables of traces that are fused."""
    sizes = [draft.pick([7, 8, 9, 16, 17, 31, 33, 40]) for _ in range(draft.between(1, 2))]
    scope = Scope(draft, ["t", "t0"])
    open_indices = [scope.index(draft.pick([*sizes, 2, 3]), reuse=0) for _ in range(draft.pick([0, 0, 1, 2]))]
    count = draft.between(2, 4)
    ring = [scope.index(draft.pick(sizes), reuse=0) for _ in range(count)]
    axes = [[ring[at - 1], ring[at]] for at in range(count)]
    for index in [scope.index(draft.between(2, 4), reuse=0)] * draft.pick([0, 2, 3]) + open_indices:
        min(draft.shuffled(axes), key=lambda own: (index in own, len(own))).append(index)
    axes = [draft.shuffled(own) for own in axes]
    symbols = [draft.tensor([scope.lengths[index] for index in own], ("label", "time")) for own in axes]
    vertices = [vertex_of(scope, symbol, own) for symbol, own in zip(symbols, axes, strict=True)]
    for labels in draft.some(list(itertools.product(range(LABELS), repeat=count)), draft.pick([2, 9, 20])):
        draft.add_correlator(text_of(with_labels(vertices, labels)), open_indices)
