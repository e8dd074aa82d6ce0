"""Formulas that wander over the whole grammar. Every term of one carries the indices and quark fields asked of it."""

from typing import NamedTuple

from .draft import LABELS, use_text

INDEX_NAMES = ["a", "b", "c", "d", "e", "i", "j", "k", "l", "m", "r", "s", "u", "mu", "nu", "i1", "i2", "_v", "g5"]


class Field(NamedTuple):
    flavour: str
    bar: bool
    time: str


def adjoint(fields):
    return [field._replace(bar=not field.bar) for field in fields]


class Scope:
    """The keys that a formula may use, and the lengths of the indices that its current term has met."""

    def __init__(self, draft, times=("t", "t", "t0", "t0", "dt"), labels=(), lengths=()):
        self.draft, self.times, self.labels, self.lengths = draft, times, labels, dict(lengths)

    def new_term(self, kept):
        return Scope(self.draft, self.times, self.labels, {index: self.lengths[index] for index in kept})

    def with_bindings(self):
        """Their text, their keys, and the scope that has them, which shares this one's indices."""
        text, keys = self.draft.bindings(self.labels)
        inner = Scope(self.draft, self.times, [*self.labels, *keys])
        inner.lengths = self.lengths
        return text, keys, inner

    def index(self, length=None, reuse=0.15):
        draft = self.draft
        length = length or draft.pick([draft.vectors] * 4 + [draft.spins] * 3 + [1, 2, 3])
        known = [index for index, its_length in self.lengths.items() if its_length == length]
        if known and draft.chance(reuse):
            return draft.pick(known)
        index = draft.pick([name for name in INDEX_NAMES if name not in self.lengths] or [draft.name("i")])
        self.lengths[index] = length
        return index

    def indices(self, count):
        return [self.index(reuse=0) for _ in range(count)]

    def time(self):
        draft = self.draft
        x, y, shift = draft.pick(self.times), draft.pick(self.times), draft.between(1, draft.extent + 1)
        unusual = [f"{x}+{shift}", f"{x} - {shift}", f"{x}-{y}", f"2*{x}", f"-{x}+2*{y}-1", f"{shift}+{x}- -{y}"]
        unusual += [f"{x}-{x}-{shift}", f"{x}//2", f"-{x}//3 + {y}", f"({x}+{shift})%3*2", f"{x}+{self.label()}"]
        return x if draft.chance(0.7) else draft.pick([*unusual, f"{x}*({self.label()})"])

    def label(self):
        if self.labels and self.draft.chance(0.7):
            p, q = self.draft.pick(self.labels), self.draft.pick(self.labels)
            return self.draft.pick([p, p, p, p, f"2-{p}", f"-{p}%3", f"({p}*{q}+1)%3", f"-{p}//2+1"])
        return self.draft.between(0, LABELS - 1)

    def coefficient(self):
        if self.labels and self.draft.chance(0.3):
            p = self.draft.pick(self.labels)
            return self.draft.pick([p, f"(1+{p})", f"sqrt({p} - 1)", f"2/({p} + 1i)"])
        return self.draft.coefficient()

    def key(self, kind):
        if kind == "label":
            return self.label()
        return self.time() if self.times and self.draft.chance(0.95) else self.draft.between(0, self.draft.extent - 1)


def with_components(scope, indices):
    """The indices, perhaps with a component among them, and the shape that they need."""
    draft = scope.draft
    axes = [(index, scope.lengths[index]) for index in draft.shuffled(indices)]
    if len(axes) < 4 and draft.chance(0.15):
        length = draft.pick([draft.vectors, draft.spins])
        axes.insert(draft.between(0, len(axes)), (draft.between(0, length - 1), length))
    return [index for index, _ in axes], tuple(length for _, length in axes)


def stored(scope, indices):
    draft = scope.draft
    indices, shape = with_components(scope, indices)
    if shape == (draft.spins, draft.spins) and draft.chance(0.6):
        return use_text(draft.spin_matrix(scope.label()), (), indices)
    symbol = draft.tensor(shape)
    return use_text(symbol.name, [scope.key(kind) for kind in symbol.keys], indices)


def definition(draft, shape, times, labels, fields, depth):
    """Defines a name, or finds one like it. The fields' times are numbers of its time keys, which come first."""
    signature = (shape, times, labels, tuple(sorted(fields)))
    if signature not in draft.operators or draft.chance(0.4):
        keys = draft.some(["t", "t0", "dt", "x", "y", "z", "p", "q", "w", "v"], times + labels)
        scope = Scope(draft, keys[:times], keys[times:])
        indices = [scope.index(length, reuse=0) for length in shape]
        fields = [field._replace(time=keys[field.time]) for field in fields]
        by_cases = times == 0 and labels > 0 and draft.chance(0.3)
        cases = {case: entry(scope, indices, fields, depth) for case in range(LABELS if by_cases else 1)}
        draft.operators[signature] = draft.define(keys, indices, cases if by_cases else cases[0])
    return draft.operators[signature]


def defined(scope, indices, fields, depth):
    draft = scope.draft
    indices, shape = with_components(scope, indices)
    times = list(dict.fromkeys(field.time for field in fields))
    times += [scope.time() for _ in range(draft.between(0, 2) if scope.times and not times else 0)]
    labels = [scope.label() for _ in range(draft.between(0, 1))]
    fields = [field._replace(time=times.index(field.time)) for field in fields]
    return use_text(definition(draft, shape, len(times), len(labels), fields, depth), times + labels, indices)


def factor(scope, indices, fields, depth):
    draft = scope.draft
    if not fields and len(indices) <= 4 and (depth <= 0 or draft.chance(0.6)):
        return draft.pick(["{}", "{}", "{}", "conj({})"]).format(stored(scope, indices))
    if not fields and depth <= 0:
        return f"{factor(scope, indices[:3], [], 0)} {factor(scope, indices[3:], [], 0)}"
    # A constant is a time only in the field itself, so it cannot pass through a definition's key.
    if draft.chance(0.4) and not any(field.time.lstrip("-").isdigit() for field in fields):
        return defined(scope, indices, fields, depth - 1)
    head = draft.pick(["", "", "adj"] + ["conj"] * (not fields))
    inside = adjoint(fields) if head == "adj" else fields
    terms = [term(scope, indices, inside, depth - 1) for _ in range(draft.pick([1, 1, 2, 2, 3]))]
    return f"{head}({draft.sum_of(terms)})"


def with_other_flavours(draft, fields):
    """Now and then renames a quark and its antiquark, or spoils the balance so that the term cannot pair."""
    pairs = [(x, y) for x in fields for y in fields if x.flavour == y.flavour and x.bar < y.bar]
    fields = list(fields)
    if pairs and draft.chance(0.3):
        flavour = draft.pick(flavours(draft))
        for field in draft.pick(pairs):
            fields.remove(field)
            fields.append(field._replace(flavour=flavour))
    return draft.shuffled(fields[draft.chance(0.02) :])


def field_text(scope, field, loose):
    """Each index of the field is a component, one of the `loose` ones, or a new one that it leaves loose."""
    draft, indices = scope.draft, []
    for length in (draft.spins, draft.vectors):
        fitting = [index for index in loose if scope.lengths[index] == length]
        if draft.chance(0.1):
            indices.append(draft.between(0, length - 1))
        elif fitting and draft.chance(0.5):
            indices.append(draft.pick(fitting))
            loose.remove(indices[-1])
        else:
            indices.append(scope.index(length, reuse=0.03))
            loose.append(indices[-1])
    return use_text(field.flavour + "bar" * field.bar, [field.time], indices)


def term(scope, indices, fields, depth):
    draft = scope.draft
    if depth >= 0 and draft.chance(0.1):
        text, _, inner = scope.with_bindings()
        before = draft.pick(["", "", scope.coefficient() + " "])
        return f"{before}{draft.pick(['sum', 'mean'])}({text}) {term(inner, indices, fields, depth - 1)}"
    loose, fields, factors = list(indices), with_other_flavours(draft, fields), []
    while fields:
        if depth > 0 and draft.chance(0.35):
            count = draft.between(1, len(fields))
            loose += scope.indices(draft.between(0, 1)) * 2
            shared = [loose.pop(draft.between(0, len(loose) - 1)) for _ in range(min(draft.between(0, 2), len(loose)))]
            factors.append(factor(scope, shared, fields[:count], depth))
            del fields[:count]
        else:
            factors.append(field_text(scope, fields.pop(), loose))

    shares = [[] for _ in range((len(loose) + 1) // 2 if factors else draft.between(1, 3))]
    for at, index in enumerate(draft.shuffled(loose)):
        shares[at % len(shares)].append(index)
    for _ in range(draft.between(0, 1 if factors else len(shares) + 1) if shares else 0):
        index = scope.index()
        for _ in range(draft.pick([2] * 6 + [1, 3, 4])):
            draft.pick(shares).append(index)
    extras = [factor(scope, share, [], depth - bool(factors)) for share in shares]
    extras += [scope.coefficient()] * draft.chance(0.5)
    extras += [f"boundary({scope.key('time')})"] * draft.chance(0.1)
    for extra in extras:
        factors.insert(draft.between(0, len(factors)), extra)
    text = factors[0] + "".join(draft.pick([" ", " ", " ", " * ", "*"]) + text for text in factors[1:])
    return text + draft.pick([""] * 8 + [" / 4", "/sqrt(3)", " / (1-2i)"])


def entry(scope, indices, fields, depth):
    count = scope.draft.pick([1, 1, 2, 3])
    return scope.draft.entry_of([term(scope.new_term(indices), indices, fields, depth) for _ in range(count)])


def line(draft, times):
    """The name of a perambulator: stored, stored another way, or any formula of the right shape."""
    shape = (draft.spins, draft.spins, draft.vectors, draft.vectors)
    if draft.chance(0.1):
        return definition(draft, shape, times, 0, [], 0)
    if times == 2 and draft.chance(0.15):
        rolled = draft.tensor((draft.spins, draft.vectors) * 2, ("time", "time"))
        return draft.define(["to", "from"], "abij", f"{rolled.name}(from, to-from)[a,i,b,j]")
    return draft.tensor(shape, ("time",) * times, reuse=0.4).name


def flavours(draft):
    quarks = draft.sections["quarks"]
    if not quarks:
        for flavour in ["u", "d", "strange"][: draft.between(2, 3)]:
            lines = {"forward": line(draft, 2)}
            lines |= {"backward": line(draft, 2)} if draft.chance(0.25) else {}
            lines |= {"local": line(draft, 1)} if draft.chance(0.3) else {}
            simplest = lines["forward"] if len(lines) == 1 else lines
            quarks[flavour] = quarks["u"] if quarks and draft.chance(0.5) else draft.pick([lines, simplest])
    return list(quarks)


def perhaps_family(scope, make_entry):
    """What `make_entry` makes of a scope, now and then under `for`; and the keys that its name must then have."""
    if scope.draft.chance(0.8):
        return make_entry(scope), []
    text, keys, inner = scope.with_bindings()
    made = make_entry(inner)
    return {"for": text} | (made if isinstance(made, dict) else {"formula": made}), keys


def add_formula(scope, indices, fields):
    made, keys = perhaps_family(scope, lambda inner: entry(inner, indices, fields, scope.draft.between(0, 2)))
    scope.draft.add_correlator(made, indices, keys)


def add_tensor_correlators(draft):
    for _ in range(draft.between(2, 4)):
        scope = Scope(draft)
        add_formula(scope, scope.indices(draft.pick([0, 0, 1, 2, 3])), [])


def add_quark_correlators(draft):
    for _ in range(draft.between(2, 3)):
        scope = Scope(draft)
        times = ["t", "t", "t0", "t0", scope.time(), draft.pick(["t0+1", "t0+dt", "t-dt", "0", "-1", "t0+{cfg}"])]
        quarks = [draft.pick(flavours(draft)) for _ in range(draft.pick([1, 1, 2, 2, 3]))]
        fields = [Field(flavour, bar, draft.pick(times)) for flavour in quarks for bar in (False, True)]
        add_formula(scope, scope.indices(draft.pick([0, 0, 0, 1, 2])), fields)


def side(scope, word, content, time):
    """The rows or the columns of a matrix."""
    draft, scope = scope.draft, scope.new_term([])
    indices = scope.indices(draft.pick([0, 0, 0, 1, 1, 2]))

    def operator(inner):
        flavour = draft.pick(flavours(draft))
        fields = content + [Field(flavour, False, ""), Field(flavour, True, "")] * draft.chance(0.2)
        fields = [field._replace(time=time + draft.pick([""] * 6 + ["+1", "-dt"])) for field in fields]
        return entry(inner, indices, fields, draft.between(0, 1))

    members = [perhaps_family(scope, operator) for _ in range(draft.between(1, 3))]
    named = {draft.member_name(keys): made for made, keys in members}
    return {use_text(word, (), indices): named if draft.chance(0.3) else list(named.values())}


def add_matrix(draft):
    content = [Field(draft.pick(flavours(draft)), draft.chance(0.5), "t") for _ in range(draft.between(0, 2))]

    def matrix(scope):
        columns = side(scope, "columns", adjoint(content), "t0") if draft.chance(0.4) else {}
        return side(scope, "rows", content, "t") | columns

    made, keys = perhaps_family(Scope(draft), matrix)
    draft.add_correlator(made, (), keys)


def add_three_point(draft):
    """A current between two operators, with spectators that may have its flavours."""
    antiquark, quark = draft.pick(flavours(draft)), draft.pick(flavours(draft))
    keys = draft.pick([("time",), ("label", "time"), ()]) if draft.extent < 5 else ()
    shape, name = (draft.spins, draft.spins, draft.vectors, draft.vectors), draft.name("J")
    current = {"fields": f"{antiquark}bar {quark}"}
    for direction in ["forward", "backward"][: draft.between(1, 2)]:
        current[direction] = draft.tensor(shape, ("time", *keys, "time"), reuse=0).name
    if antiquark == quark:
        current["loop"] = draft.tensor((), keys).name if draft.chance(0.6) else "none"
    draft.sections["currents"][use_text(name, ["p", "x"][: len(keys)])] = current
    for _ in range(draft.between(1, 3)):
        scope = Scope(draft)
        times = ["t", "t0", "t0", "t0+2", scope.time()]
        spectators = [draft.pick([antiquark, quark, *flavours(draft)]) for _ in range(draft.between(0, 2))]
        fields = [Field(flavour, bar, draft.pick(times)) for flavour in spectators for bar in (False, True)]
        fields += [Field(antiquark, False, draft.pick(times)), Field(quark, True, draft.pick(times))]
        fields, cut = draft.shuffled(fields), draft.between(0, len(fields))
        left, right = (term(scope, [], part, 0) for part in (fields[:cut], fields[cut:]))
        draft.add_correlator(f"({left}) {use_text(name, map(scope.key, keys))} ({right})")
