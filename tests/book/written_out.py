"""A claim in ordinary SymPy, with its sums and products written out and its derivatives taken.

SymPy goes wrong on sums whose length is a symbol, so it is shown none.
"""

from dataclasses import dataclass
from itertools import product

import sympy
from sympy.core.function import AppliedUndef

SIZES = (1, 2, 3)
OPERATIONS = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "neg": lambda value: -value,
    "/": lambda top, bottom: top / bottom,
    "**": sympy.Pow,
    "factorial": lambda value: sympy.gamma(value + 1),  # SymPy knows its sign only in this form
    "in": lambda value, *values: sympy.Or(*(sympy.Eq(value, each) for each in values)),
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "true": lambda: sympy.true,
} | {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge}


class Varying(sympy.Dummy):
    """A number that may change with the parameters of an argmin."""


class Beyond(Exception):
    """The claim cannot be put to SymPy soundly."""


class Unchosen(Exception):
    """This size or index needs a value."""


@dataclass(frozen=True)
class Instance:
    """A claim at one value of each size and index."""

    sides: sympy.Tuple
    givens: sympy.Tuple
    domain: sympy.Tuple  # where both sides are defined. It is noted before SymPy cancels a/a
    directions: tuple[int, ...]  # for each side, 1 for argmin and -1 for argmax; empty between numbers


def instances(claim, chosen=None):
    """Each instance that the givens allow, with the smallest first."""
    writer = Writer(claim, chosen or {})
    try:
        instance = writer.instance()
    except Unchosen as error:
        (name,) = error.args
        for value in SIZES if name in writer.sizes else writer.indices():
            yield from instances(claim, writer.chosen | {name: value})
    else:
        if sympy.false not in instance.givens:
            yield instance


class Writer:
    def __init__(self, claim, chosen):
        self.claim, self.chosen = claim, chosen
        self.sizes = {key[1] for key, traits in claim.traits.items() if {"integer", "positive"} <= traits}
        self.parameters, self.symbols = set(), {}
        self.subscripts, self.varied_entries, self.domain = {1}, {}, []

    def indices(self):
        """The values of a free index: from -1 to just past every size and number that could bound it."""
        formulas = [self.claim.lhs, self.claim.rhs, *(given.condition for given in self.claim.givens)]
        ranges = [node for formula in formulas for node in formula.walk() if node.op in ("Sum", "Product")]
        bounds = [*(node.args[3] for node in ranges), *formulas[2:]]
        numbers = [int(node.name) for bound in bounds for node in bound.walk() if node.name.isdigit()]
        return range(-1, max([*SIZES, *numbers]) + 2)

    def instance(self):
        sides, directions = [self.claim.lhs, self.claim.rhs], ()
        if sides[0].op in ("argmin", "argmax"):
            self.parameters, others = ({name.name for name in side.args[1:]} for side in sides)
            if self.parameters != others:
                raise Beyond
            directions = tuple(1 if side.op == "argmin" else -1 for side in sides)
            sides = [side.args[0] for side in sides]
        parts = self.parts(sides)
        if self.varied_entries:  # only now is it known which entries a function must be seen to hold
            parts = self.parts(sides)
        return Instance(*without_functions(parts), directions)

    def parts(self, sides):
        self.domain = []
        written = [self.write(side, {}) for side in sides]
        domain, subscripts = dict.fromkeys(self.domain), list(map(sympy.Integer, sorted(self.subscripts)))
        givens = [
            self.write(given.condition, dict(zip(given.for_all, values, strict=True)))
            for given in self.claim.givens
            for values in product(subscripts, repeat=len(given.for_all))
        ]
        return sympy.Tuple(*(sympy.Tuple(*part) for part in (written, givens, domain)))

    def write(self, node, scope):
        if node.op == "number":
            return sympy.Rational(node.name)
        if node.op == "constant":
            return getattr(sympy, node.name)
        if node.op == "symbol" and node.name in scope:
            return scope[node.name]
        if node.op in ("symbol", "entry", "array"):
            return self.unknown(node, [self.whole(arg, scope) for arg in node.args])
        if node.op in ("Sum", "Product"):
            body, index, *limits = node.args
            low, high = (self.whole(limit, scope) for limit in limits)
            self.domain.append(sympy.Ge(high, low - 1))
            terms = [self.write(body, scope | {index.name: sympy.Integer(at)}) for at in range(low, high + 1)]
            return sympy.Add(*terms) if node.op == "Sum" else sympy.Mul(*terms)
        if node.op == "Integral":
            body, index, *limits = node.args
            variable = sympy.Dummy(index.name, real=True)
            integrand = self.write(body, scope | {index.name: variable})
            if integrand.has(AppliedUndef):  # its values cannot become one symbol
                raise Beyond
            return sympy.Integral(integrand, (variable, *(self.write(limit, scope) for limit in limits)))
        args = [self.write(arg, scope) for arg in node.args]
        if node.op == "apply":
            arrays = {arg.name for arg in node.args if arg.op == "array"}
            entries = [entry for entry, array in self.varied_entries.items() if array in arrays]
            return sympy.Function(node.name, **self.assumptions(node))(*args, *entries)
        if node.op == "Derivative":
            if node.args[1].op == "entry":
                self.varied_entries[args[1]] = node.args[1].name
            return self.derivative(*args)
        if node.op == "Piecewise" and sympy.true in args[1::2]:
            return sympy.Piecewise(*zip(args[::2], args[1::2], strict=True))
        name = node.name or node.op
        if node.op != "call" and name not in OPERATIONS:
            raise Beyond
        self.domain += side_conditions(name, *args)
        return (OPERATIONS.get(name) or getattr(sympy, name))(*args)

    def assumptions(self, node):
        return dict.fromkeys(["real", *self.claim.traits.get(node.key, ())], True)

    def unknown(self, node, subscripts):
        self.subscripts.update(subscripts)
        name = f"{node.name}{subscripts or ''}"
        if name in self.chosen:
            return sympy.Integer(self.chosen[name])
        if name in self.sizes - self.parameters:
            raise Unchosen(name)
        if name not in self.symbols:
            kind = Varying if node.name in self.parameters else sympy.Symbol
            self.symbols[name] = kind(name, **self.assumptions(node))
        return self.symbols[name]

    def whole(self, node, scope):
        value = self.write(node, scope)
        if value.is_Integer:
            return int(value)
        names = [each.name for each in value.free_symbols if each.is_integer and not each.is_Dummy]
        raise Unchosen(min(names)) if names else Beyond

    def derivative(self, body, variable):
        # SymPy gives a slope at a kink or a jump too, where there is none.
        if variable.is_number or body.has(sympy.Piecewise, sympy.Max, sympy.Min, sympy.KroneckerDelta):
            raise Beyond
        self.domain += [sympy.Ne(kink.args[0], 0) for kink in body.atoms(sympy.Abs, sympy.sign)]
        return body.diff(variable)


def side_conditions(operation, *args):
    """Conditions that are enough for an operation to have a real value."""
    match operation, args:
        case "/", (_, bottom):
            return [sympy.Ne(bottom, 0)]
        case "**", (base, exponent) if exponent.is_integer:
            return [] if exponent.is_nonnegative else [sympy.Ne(base, 0)]
        case "**" | "log" | "gamma" | "loggamma" | "digamma", (value, *_):
            return [sympy.Gt(value, 0, evaluate=False)]
        case "factorial" | "binomial", (value, *_):
            return [sympy.Ge(value, 0, evaluate=False)]
    return []


def without_functions(written):
    """Put a symbol for each value and slope of an unknown function, which only widens the claim."""
    symbols = {}
    for value in sympy.ordered(written.atoms(AppliedUndef, sympy.Derivative, sympy.Subs)):
        kind = Varying if value.has(Varying) else sympy.Dummy
        declared = value.func.default_assumptions if isinstance(value, AppliedUndef) else {"real": True}
        symbols[value] = kind("value", **declared)
    return written.xreplace(symbols)
