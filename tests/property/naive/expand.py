"""Formulas multiplied out into terms, and terms into diagrams."""

import itertools
from typing import NamedTuple

import numpy as np

from .syntax import InvalidJob, constant, parse, split_head

# Keys are compared as formulas by comparing them at these (t0, dt). The first DT_PROBES differ in dt alone.
DT_PROBES = 4
PROBES = [(1009, 100003 + 7001 * step) for step in range(DT_PROBES)] + [(5002, -230003), (-704, 31)]

ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "//": np.floor_divide, "%": np.mod}


class OutOfReach(Exception):
    """The correlator is beyond this evaluator, or the work that its caller allows."""


class Key(NamedTuple):
    values: np.ndarray  # At each probe, then at each (source, separation) pair.
    is_time: bool

    def same(self, other):
        return (self.values == other.values).all()

    def depends_on_dt(self):
        return np.ptp(self.values[:DT_PROBES]) > 0

    def integer(self):
        if np.ptp(self.values) > 0:
            raise InvalidJob("a key that must be fixed changes with time")
        return int(self.values[0])


class Use(NamedTuple):
    """A stored tensor, a quark field or `boundary`. An index is an integer for a component, else a name."""

    name: str
    keys: tuple
    indices: tuple
    conjugated: bool = False
    current: str = ""  # Of a current's two fields, which have its keys, and one index that tells them from others.


class Term(NamedTuple):
    coefficient: complex = 1
    tensors: tuple = ()
    fields: tuple = ()


def renamed(terms, rename):
    def each(uses):
        return tuple(
            use._replace(indices=tuple(i if isinstance(i, int) else rename(i) for i in use.indices)) for use in uses
        )

    return [Term(term.coefficient, each(term.tensors), each(term.fields)) for term in terms]


def conjugate(term):
    tensors = tuple(use._replace(conjugated=not use.conjugated) for use in term.tensors)
    return Term(term.coefficient.conjugate(), tensors, term.fields)


def without_fields(terms):
    if any(term.fields for term in terms):
        raise InvalidJob("quark fields where none may be")
    return terms


class Expander:
    def __init__(self, job, most_terms):
        self.job = job
        self.most_terms = most_terms
        self.serial = itertools.count()
        t0, dt = np.array(PROBES + list(itertools.product(job.sources, job.separations))).T
        self.times = {"t0": Key(t0, True), "dt": Key(dt, True), "t": Key(t0 + dt, True)}
        self.times_at_source = {"t0": Key(t0, True), "dt": Key(0 * dt, True), "t": Key(t0, True)}

    def fresh(self):
        return f"#{next(self.serial)}"

    def private(self, terms, bound):
        """Renames the indices in `bound` as it says, and every other one apart."""
        suffix = self.fresh()
        for term in terms:
            if set(bound) - {index for use in term.tensors + term.fields for index in use.indices}:
                raise InvalidJob("a term lacks an index of the left-hand side")
        return renamed(terms, lambda index: bound.get(index, index + suffix))

    def product(self, *factors):
        terms = [Term()]
        for factor in factors:
            if len(terms) * len(factor) > self.most_terms:
                raise OutOfReach
            terms = [
                Term(a.coefficient * b.coefficient, a.tensors + b.tensors, a.fields + b.fields)
                for a in terms
                for b in factor
            ]
        return terms

    def fixed_key(self, value):
        return Key(np.full_like(self.times["t"].values, value), False)

    def key(self, tree, scope):
        match tree:
            case ("integer", value):
                return self.fixed_key(value)
            case ("name", name):
                return scope[name]
        a, b = self.key(tree[1], scope), self.key(tree[2], scope)
        return Key(ARITHMETIC[tree[0]](a.values, b.values), a.is_time or b.is_time)

    def scopes(self, bindings, scope):
        """The scope with each choice of values for the new keys."""
        if not bindings:
            return [scope]
        distinct, new_keys, source, key = bindings[0]
        members = self.job.members(source, key and self.key(key, scope).integer())
        if distinct:
            members = [sum(choice, ()) for choice in itertools.permutations(members, len(new_keys) // len(members[0]))]
        choices = (dict(zip(new_keys, map(self.fixed_key, member), strict=True)) for member in members)
        return [inner for choice in choices for inner in self.scopes(bindings[1:], scope | choice)]

    def formula(self, text, scope):
        return self.terms(parse(text, self.job.keyed), scope)

    def terms(self, tree, scope):
        match tree:
            case ("sum", parts):
                return [t for sign, part in parts for t in self.product([Term(sign)], self.terms(part, scope))]
            case ("product", factors):
                return self.product(*(self.terms(factor, scope) for factor in factors))
            case ("conj", inside):
                return [conjugate(term) for term in without_fields(self.terms(inside, scope))]
            case ("adj", inside):
                return self.adjoint(self.terms(inside, scope))
            case ("boundary", key):
                return [Term(tensors=(Use("boundary", (self.key(key, scope),), ()),))]
            case ("over", kind, bindings, inside):
                scopes = self.scopes(bindings, scope)
                copies = [term for inner in scopes for term in self.terms(inside, inner)]
                return self.product([Term(1 / len(scopes) if kind == "mean" else 1)], copies)
            case ("use", name, keys, indices) if keys or indices or name not in scope:
                return self.use(name, [self.key(key, scope) for key in keys], *indices)
        return [Term(constant(tree, scope))]

    def use(self, name, keys, *indices):
        if name in self.job.definitions:
            head, body = self.job.definitions[name]
            _, key_names, index_names = split_head(head)
            formula = body[str(keys[0].integer())] if isinstance(body, dict) else body
            terms = self.formula(formula, dict(zip(key_names, keys, strict=True)))
            return self.private(terms, dict(zip(index_names, indices, strict=True)))
        if name in self.job.tensors or name in self.job.predefined:
            return [Term(tensors=(Use(name, tuple(keys), indices),))]
        if name in self.job.currents:
            mark, current = self.fresh(), self.job.currents[name][1]
            fields = tuple(Use(field, tuple(keys), (mark,), current=name) for field in current["fields"].split())
            loop = current.get("loop", "none")
            return [Term(fields=fields), *([] if loop == "none" else self.product([Term(-1)], self.use(loop, keys)))]
        if name.removesuffix("bar") not in self.job.quarks:
            raise InvalidJob(f"{name} is not declared")
        return [Term(fields=(Use(name, (Key(keys[0].values, True),), indices),))]

    def adjoint(self, terms):
        return [
            adjoint
            for term in terms
            for adjoint in self.product(
                [conjugate(term)._replace(fields=())], *map(self.adjoint_field, reversed(term.fields))
            )
        ]

    def adjoint_field(self, field):
        if field.current:
            raise InvalidJob("a current has no adjoint")
        (a, i), c = field.indices, self.fresh()
        if field.name in self.job.quarks:
            return self.product(self.use(field.name + "bar", field.keys, c, i), self.use("g4", [], c, a))
        return self.product(self.use("g4", [], a, c), self.use(field.name.removesuffix("bar"), field.keys, c, i))

    def line(self, quark, antiquark, insertion=None):
        """< quark antiquark >, perhaps through the current that has the field `insertion`."""
        lines, t0 = self.job.quarks[quark.name], self.times["t0"]
        (x,), (a, i) = quark.keys, quark.indices
        (y,), (b, j) = antiquark.keys, antiquark.indices
        signs = [Term(tensors=(Use("boundary", (x,), ()), Use("boundary", (y,), ())))]
        backward = (x.same(t0) and not y.same(t0)) or (y.depends_on_dt() and not x.depends_on_dt())
        if insertion:
            lines = self.job.currents[insertion.current][1]
            name = lines.get("backward" if backward else "forward", lines["forward"])
            return self.product(signs, self.use(name, [x, *insertion.keys, y], a, b, i, j))
        if "local" in lines and x.same(y) and not x.same(t0):
            return self.product(signs, self.use(lines["local"], [x], a, b, i, j))
        if not backward or "backward" in lines:
            return self.product(signs, self.use(lines["backward" if backward else "forward"], [x, y], a, b, i, j))
        c, d = self.fresh(), self.fresh()
        mirrored = [conjugate(term) for term in self.use(lines["forward"], [y, x], d, c, j, i)]
        return self.product(signs, self.use("g5", [], a, c), mirrored, self.use("g5", [], d, b))

    def pairings(self, fields):
        """Wick's theorem: the first field pairs with each other one in turn, and passes those between them."""
        if not fields:
            yield 1, []
            return
        first = fields[0]
        for at, other in enumerate(fields[1:]):
            if first.name + "bar" == other.name:
                sign, pair = (-1) ** at, (first, other)
            elif first.name == other.name + "bar":
                sign, pair = -((-1) ** at), (other, first)
            else:
                continue
            for rest_sign, rest in self.pairings(fields[1 : at + 1] + fields[at + 2 :]):
                yield sign * rest_sign, [pair, *rest]

    def lines(self, pairs):
        """The two pairs that meet at a current make one line."""
        after = {quark.indices: antiquark for quark, antiquark in pairs if quark.current}
        for quark, antiquark in pairs:
            if quark.current and antiquark.current:
                raise InvalidJob("a line joins two currents")
            if antiquark.current:
                yield quark, after[antiquark.indices], antiquark
            elif not quark.current:
                yield quark, antiquark

    def diagrams(self, term):
        for sign, pairs in self.pairings(term.fields):
            if not any(quark.current and quark.indices == antiquark.indices for quark, antiquark in pairs):
                lines = [self.line(*ends) for ends in list(self.lines(pairs))]
                yield from self.product([Term(sign * term.coefficient, term.tensors)], *lines)
