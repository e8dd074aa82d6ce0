"""A job in the making: its times, its sizes, and the names that it has declared so far."""

import itertools
import random
from typing import NamedTuple

import numpy as np

from .storage import number_text, store

LABELS = 3  # A key that is not a time, such as a momentum, has the values 0 to 2.

PLAIN_NUMBERS = ["2", "3.", ".5", "1E-1", "2i", "0.5j", "(0.5-2i)", "(-1)", "1/3", "sqrt(2)", "sqrt(-4)", "{weight}"]
PLAIN_NUMBERS += ["conj(1+2i)", "adj(3i)", "sqrt(conj(-9))", "sqrt(1-1i)", "1/(1 + 2i)/2", "1", "0"]
EXTREME_NUMBERS = ["1e-20", "3e-20i", "1e20", "(2e18-1e19i)", "1.000000001", "0.9999999", "(1+1e-10i)", "1e-9"]


class Symbol(NamedTuple):
    """A tensor or a definition. Each key is "time" or "label"."""

    name: str
    keys: tuple
    shape: tuple


def use_text(name, keys=(), indices=()):
    keys, indices = ",".join(map(str, keys)), ",".join(map(str, indices))
    return name + (keys and f"({keys})") + (indices and f"[{indices}]")


class Draft:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.folder = folder
        self.serial = itertools.count()
        self.sections = {name: {} for name in ("tensors", "sets", "define", "quarks", "currents", "correlators")}
        self.settings = {}
        self.tensors = []
        self.reads_partners = False  # An `adjoint` is checked against files that no correlator needs.
        self.g5 = None  # Its numbers, once a line is Hermitian with it.
        self.operators = {}  # Definitions that may be used again, by what they hold.

        self.extreme = self.chance(0.35)  # Of the coefficients.
        self.uneven = self.chance(0.5)  # Stored tensors have sizes from 1e-20 to 1e20.
        self.spins = self.pick([4, 4, 4, 2])
        self.vectors = self.pick([1, 2, 2, 3, 3, 3, 4, 5])
        self.choose_variables()
        self.choose_times()
        self.choose_gammas()

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def pick(self, items):
        return self.random.choice(items)

    def some(self, items, count):
        return self.random.sample(items, min(count, len(items)))

    def shuffled(self, items):
        return self.some(list(items), len(items))

    def name(self, stem):
        return f"{stem}{next(self.serial)}"

    def choose_variables(self):
        self.configuration = self.between(0, 2000)
        self.sections["variables"] = {"cfg": self.configuration, "weight": "0.25"}
        if self.chance(0.3):
            self.sections["variables"]["cfg"] = 9999
            self.settings = {"cfg": str(self.configuration), "weight": "(1.5-1i)"}

    def choose_times(self):
        self.extent = extent = self.pick([1, 2, 3, 4, 4, 5, 6])
        if extent == 1 and self.chance(0.5):
            return
        self.sections["variables"]["T"] = extent
        time = self.sections["time"] = {"extent": self.pick([extent, "{T}"])}
        if self.chance(0.85):
            time["sources"] = self.value_set(0, extent - 1)
        if self.chance(0.85):
            time["separations"] = self.value_set(-extent - 1, 2 * extent)
        if self.chance(0.4):
            time["boundary"] = self.pick(["periodic", "antiperiodic"])

    def value_set(self, low, high):
        values = self.some(list(range(low, high + 1)), self.between(1, 3))
        first, step = values[0], self.between(1, 2)
        span = f"{first}..{min(first + 3, high)}" + (f" step {step}" if step > 1 else "")
        return self.pick([values, values, ", ".join(map(str, values)), span, [span, low] if first > low else span])

    def choose_gammas(self):
        if self.chance(0.6):
            self.sections["spin"] = self.pick(["degrand-rossi", "dirac-pauli", "dirac-pauli"])
        self.gammas = ["g1", "g2", "g3", "g4", "g5"] if self.spins == 4 else ["g4", "g5"]
        replaced = self.gammas if self.spins == 2 else self.some(self.gammas[1:], self.pick([0, 0, 0, 1, 2]))
        for gamma in replaced:
            if self.spins == 4 and self.chance(0.4):
                self.sections["define"][f"{gamma}[a,b]"] = self.pick(["2i g1[b,a]", "g1[a,c] g1[c,b] - g1[a,b] / 3"])
            else:
                self.declare(gamma, (), self.constant_array((self.spins,) * 2), "anywhere")

    def spin_matrix(self, label):
        """One of the predefined matrices. `label` is a key to number it by."""
        names = ["unit", "Pplus", "Pminus", "g(4)", "Gamma(8)", "Gamma(0)"]
        if self.spins == 4:
            names += ["C", f"g(1+{label})", "g(5)", f"Gamma({self.between(0, 15)})", f"Gamma(5*({label})+3)"]
        return self.pick(names if self.chance(0.35) else self.gammas)

    def coefficient(self):
        return self.pick(EXTREME_NUMBERS if self.extreme and self.chance(0.5) else PLAIN_NUMBERS)

    def scale(self):
        """A number to multiply whole rows or columns of coefficients by."""
        return self.pick([1, 1, -1, 2, 1j, 1 / 3] + [1e-20, 1e20, 1e-9, 1 + 1e-9] * self.extreme)

    def random_array(self, shape):
        return np.asarray(self.numbers.normal(size=shape) + 1j * self.numbers.normal(size=shape))

    def stored_array(self, keys, shape):
        """Random tensors, one for each value of the keys, each with a size of its own."""
        lengths = self.key_lengths(keys)
        sizes = 10.0 ** self.numbers.uniform(-20, 20, lengths + (1,) * len(shape)) if self.uneven else 1
        return np.asarray(sizes * self.random_array(lengths + tuple(shape)))

    def constant_array(self, shape):
        """Dense, or with the patterns of zeros that a planner looks for, or all but one of those."""
        array = np.round(self.random_array(shape), 2)
        style = self.pick(["dense", "sparse", "sparse", "monomial", "monomial", "identity"])
        if style == "sparse":
            array = array * (self.numbers.random(shape) < 0.4)
        elif style != "dense" and len(shape) == 2:
            unit = np.eye(*shape, dtype=complex)
            phases = self.numbers.choice([1, -1, 1j, -1j], shape)
            array = unit if style == "identity" else self.numbers.permutation(unit) * self.pick([array, phases])
        array = np.array(array)
        if self.extreme and self.chance(0.5):
            array[tuple(self.between(0, length - 1) for length in shape)] += self.pick([1e-9, 1e-20])
        return array

    def declare(self, name, keys, array, place):
        key_names = self.some(["t", "to", "from", "p", "n", "t0"], len(keys))
        self.sections["tensors"][use_text(name, key_names)] = store(self, name, key_names, array, place)
        return Symbol(name, tuple(keys), array.shape[len(keys) :])

    def key_lengths(self, keys):
        return tuple(self.extent if key == "time" else LABELS for key in keys)

    def constant(self, shape, keys=()):
        return self.declare(self.name("c"), keys, self.constant_array((*self.key_lengths(keys), *shape)), "inline")

    def tensor(self, shape, keys=None, reuse=0.6):
        """A stored tensor, which is often one that the job already has."""
        shape = tuple(shape)
        fitting = [known for known in self.tensors if known.shape == shape and keys in (None, known.keys)]
        if fitting and self.chance(reuse):
            return self.pick(fitting)
        if keys is None:
            keys = self.pick([(), (), ("time",), ("time",), ("label",), ("label", "time"), ("time", "time")])
        if shape and len(keys) < 2 and self.chance(0.02):
            symbol = Symbol(self.name("R"), keys, shape)
            fields = {"random": self.between(0, 99), "shape": list(shape)}
            self.sections["tensors"][use_text(symbol.name, ["n"] * len(keys))] = fields
        elif "time" not in keys and len(shape) <= 2 and max(shape, default=0) <= 5 and self.chance(0.3):
            symbol = self.constant(shape, keys)
        else:
            symbol = self.declare(self.name("A"), keys, self.stored_array(keys, shape), "anywhere")
        self.tensors.append(symbol)
        return symbol

    def symmetric_tensor(self, shape, keys, groups):
        """`groups` maps "symmetric" and "antisymmetric" to lists of lists of positions."""
        array = self.stored_array(keys, shape)
        at, signs = np.indices(shape), np.ones(shape)
        for kind, lists in groups.items():
            for group in lists:
                for first, second in itertools.combinations(group, 2):
                    signs *= np.sign(at[second] - at[first]) if kind == "antisymmetric" else 1
                at[group] = np.sort(at[group], axis=0)
        symbol = self.declare(self.name("E"), keys, signs * array[(..., *at)], "anywhere")
        fields = next(reversed(self.sections["tensors"].values()))
        fields |= {kind: lists if len(lists) > 1 else lists[0] for kind, lists in groups.items()}
        self.tensors.append(symbol)
        return symbol

    def define(self, keys, indices, formula, stem="D"):
        name = self.name(stem)
        self.sections["define"][use_text(name, keys, indices)] = formula
        return name

    def add_correlator(self, entry, indices=(), family_keys=()):
        name = self.pick(["", "", "group/", "a b/c=1/"]) + self.member_name(family_keys)
        self.sections["correlators"][use_text(name, (), indices)] = entry

    def member_name(self, family_keys):
        return self.name("n") + "".join("_{" + key + self.pick(["", ":02d"]) + "}" for key in family_keys)

    def label_set(self, width, least):
        """A set of at least so many tuples of labels."""
        tuples = self.some(list(itertools.product(range(LABELS), repeat=width)), self.between(least, 3))
        if width > 1:
            return [list(members) for members in tuples]
        return self.pick([[value for (value,) in tuples], "0..2", "0..2 step 2", "2, 0..1"])

    def bindings(self, labels):
        """The text of one or two bindings, and their new keys, which are labels. A set's key is one of `labels`."""
        width, distinct = self.pick([1, 1, 2, 3]), self.chance(0.2)
        keys = [self.name("k") for _ in range(width * (1 + distinct))]
        source, members = self.name("set"), self.label_set(width, 1 + distinct)
        if isinstance(members, str) and self.chance(0.7):
            source = members
        elif self.chance(0.4):
            self.sections["sets"][f"{source}(n)"] = {n: self.label_set(width, 1 + distinct) for n in range(LABELS)}
            source += f"({self.pick([*labels, *labels, 1])})"
        else:
            self.sections["sets"][source] = members
        text = f"{'distinct ' * distinct}{', '.join(keys)} in {source}"
        if self.chance(0.15):
            more_text, more_keys = self.bindings([*labels, *keys])
            return f"{text}; {more_text}", keys + more_keys
        return text, keys

    def sum_of(self, terms):
        """One text for the sum of terms that start with no sign."""
        text = self.pick(["", "", "", "-", "+"]) + terms[0]
        return text + "".join(self.pick([" + ", " - ", " + -", " - -", "+"]) + term for term in terms[1:])

    def entry_of(self, terms):
        """The same, or a list."""
        if len(terms) > 1 and self.chance(0.4):
            return [self.sum_of([term]) for term in terms]
        return self.sum_of(terms)


def weighted(coefficient, text):
    return f"({number_text(coefficient)}) {text}"
