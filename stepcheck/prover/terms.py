"""The prover's terms: SymPy's sums, products and whole powers, over atoms that SymPy leaves alone.

Each rule is stated for the points where its term is defined. `translate` proves that these are all.
"""

from collections.abc import Iterable
from functools import cmp_to_key
from typing import Self

from sympy import Add, Basic, Expr, Mul, S, Symbol, cacheit

from stepcheck.formula.tree import Key

INFINITIES = (S.NegativeInfinity, S.Infinity)


class Stuck(Exception):
    """No rule applies."""


class Name(Symbol):
    """One of the step's symbols or whole arrays, or the name in an Unknown."""

    key: Key

    def __new__(cls, key: Key) -> "Name":
        name = super().__new__(cls, f"{key.kind.word} {key.name} {key.arity}")
        name.key = key
        return name


class General(Symbol):
    """What a fact about every entry is stated for."""


class Bound(Symbol):
    """The index inside a Binder. It is named by depth, so equal sums are equal and no name is captured."""

    depth: int

    def __new__(cls, depth: int) -> "Bound":
        name = super().__new__(cls, f"#{depth}")
        name.depth = depth
        return name


# SymPy orders terms by the names of their classes, and proofs are shortest where symbols come first.
Name.__name__ = General.__name__ = Bound.__name__ = Symbol.__name__


class Atom(Expr):
    is_commutative = True
    is_number = False


class Unknown(Atom):
    """An entry or a function value: (name, *arguments)."""


class Partial(Atom):
    """A partial derivative: (Unknown, *Slot)."""


class Slot(Atom):
    """Which argument varies: (position, *subscripts within a whole array)."""


class Index(Atom):
    """Any integer from lower to upper: (serial number, lower, upper)."""


class Point(Atom):
    """Any real strictly between lower and upper: (serial number, lower, upper)."""


class Exp(Atom):
    """exp(u)."""


class Log(Atom):
    """log|u|, which splits over any factors, whatever their signs."""


class LogGamma(Atom):
    """log Γ(u), for u > 0."""


class Power(Atom):
    """base**exponent, where the base may be zero or negative."""


class Parity(Atom):
    """(-1)**n."""


class Special(Atom):
    """A function in specials.py, or a derivative of one: (name, u, order)."""

    @property
    def function(self) -> str:
        return self.args[0].name

    @property
    def argument(self) -> Expr:
        return self.args[1]


class Sign(Atom):
    """The sign of u."""


class Delta(Atom):
    """1 where u = 0, and 0 elsewhere."""


class Cases(Atom):
    """(u, value where u < 0, where u = 0, where u > 0). A value need be defined only where it is taken."""

    def branches(self) -> dict[int, Expr]:
        return {sign: self.args[sign + 2] for sign in (-1, 0, 1) if self.args[sign + 2] != NEVER}


NEVER = Symbol("!never")  # the value in a case that cannot arise


class Binder(Atom):
    """(body, bound name, lower, upper). The body is only ever handled through `at`."""

    @classmethod
    def over(cls, index: Index, body: Expr, *limits: Expr) -> Self:
        depths = [part.args[1].depth for part in parts(body) if isinstance(part, Binder)]
        name = Bound(max(depths, default=0) + 1)
        return cls(substitute(body, index, name), name, *(limits or index.args[1:]))

    def at(self, value: Expr) -> Expr:
        return substitute(self.args[0], self.args[1], value)

    @property
    def limits(self) -> tuple[Expr, Expr]:
        return self.args[2:]


class Counted(Binder):
    """Its range is of integers, and does not run backwards."""


class Sum(Counted): ...


class Product(Counted): ...


class Integral(Binder):
    """An integral over a range that runs forwards. It is assumed to converge absolutely."""


class Table(Binder):
    """A matrix: a list of rows, each of which is a list. It is no number, so it only stands in an atom."""

    @classmethod
    def of(cls, body: Expr, row: Index, column: Index) -> "Table":
        return cls.over(row, cls.over(column, body))

    def entry(self, row: Expr, column: Expr) -> Expr:
        return self.at(row).at(column)


class Inverse(Atom):
    """An entry of the inverse of an invertible matrix: (Table, row, column)."""


class Determinant(Atom):
    """(Table)."""


class Link(Atom):
    """A factor of a Chain: (source, 1 if it is transposed).

    The source is an Unknown less its row and column, or a Table that is to be inverted.
    """

    @property
    def flipped(self) -> "Link":
        return Link(self.args[0], 1 - self.args[1])


class Chain(Atom):
    """An entry of a product of matrices: (row, column, *Link). See chains.py."""


NO_END, LOOP = Symbol("!none"), Symbol("!loop")


@cacheit
def parts(term: Expr) -> dict[Expr, None]:
    """The term and all that is in it, as an ordered set."""
    found = {term: None}
    for arg in term.args:
        found.update(parts(arg))
    return found


@cacheit
def size(term: Expr) -> int:
    return 1 + sum(map(size, term.args))


@cacheit
def is_open(term: Expr) -> bool:
    """Whether the term holds a name that is bound outside it."""
    names = [part for part in parts(term) if isinstance(part, Bound)]
    return any(substitute(term, name, NEVER) != term for name in names)


def substitute(term: Expr, old: Expr, new: Expr) -> Expr:
    if term == old:
        return new
    if old not in parts(term):
        return term
    kept = 2 if isinstance(term, Binder) and term.args[1] == old else 0
    args = [*term.args[:kept], *(substitute(arg, old, new) for arg in term.args[kept:])]
    if term.is_Pow and args[0] == 0:
        return Power(*args)  # perhaps in a case that is not taken; SymPy would make it zoo
    if term.is_Pow and args[0].is_Number and abs(args[1]) > 100:
        return Power(*args)
    return term.func(*args)


def powers(term: Expr) -> list[tuple[Expr, Expr]]:
    """The bases and exponents of a product, less its rational coefficient."""
    return [
        part.args if part.is_Pow else (part, S.One) for part in Mul.make_args(term) if not part.is_Rational
    ]


def atoms(term: Expr) -> list[Expr]:
    """The atoms that a polynomial or a fraction is built from."""
    if term.is_Add or term.is_Mul or term.is_Pow:
        return list(dict.fromkeys(atom for arg in term.args for atom in atoms(arg)))
    return [] if term.is_Rational else [term]


def collect(term: Expr, variables: Iterable[Expr]) -> dict[Expr, Expr]:
    """Map each product of factors that hold one of `variables` to its coefficient."""
    wanted, groups = set(variables), dict[Expr, list[Expr]]()
    for summand in Add.make_args(term):
        inside = [factor for factor in Mul.make_args(summand) if not wanted.isdisjoint(parts(factor))]
        outside = [factor for factor in Mul.make_args(summand) if factor not in inside]
        groups.setdefault(Mul(*inside), []).append(Mul(*outside))
    return {product: Add(*coefficients) for product, coefficients in groups.items()}


def linear(term: Expr, variable: Expr) -> tuple[Expr, Expr] | None:
    """The slope and offset of a term that is slope*variable + offset."""
    groups = collect(term, [variable])
    if variable in groups and groups.keys() <= {variable, S.One}:
        return groups[variable], groups.get(S.One, S.Zero)
    return None


def subscripts(term: Expr) -> list[Expr]:
    """What the term's unknowns are evaluated at."""
    places = [
        arg for part in parts(term) if isinstance(part, Unknown | Slot | Inverse) for arg in part.args[1:]
    ]
    ends = (end for part in parts(term) if isinstance(part, Chain) for end in part.args[:2])
    places += [end for end in ends if end not in (NO_END, LOOP)]
    return [place for place in dict.fromkeys(places) if not is_open(place)]


order = cmp_to_key(Basic.compare)
