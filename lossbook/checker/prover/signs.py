"""Which signs a term can take: from its shape, from its factors, and from the facts about its atoms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from math import lcm
from typing import TYPE_CHECKING

from mpmath.ctx_iv import MPIntervalContext
from mpmath.libmp import to_rational
from sympy import Add, Expr, Mul, Rational, S, Symbol, pi

from lossbook.checker.prover.algebra import factors, polynomials, ratio, remainder
from lossbook.checker.prover.bounds import Bounds
from lossbook.checker.prover.terms import (
    ANY,
    INFINITIES,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Binder,
    Cases,
    Delta,
    Exp,
    Index,
    Log,
    Parity,
    Point,
    Power,
    Product,
    Sign,
    Signs,
    Special,
    Stuck,
    Sum,
    Unknown,
    atoms,
    powers,
)

if TYPE_CHECKING:
    from lossbook.checker.prover.context import Context

_INTERVALS = MPIntervalContext()
_INTERVALS.prec = 60


def times(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


def to_the(signs: Signs, exponent: Rational) -> Signs:
    return frozenset(sign ** (2 - exponent.p % 2) for sign in signs if sign or exponent > 0)


def plus(first: Signs, second: Signs) -> Signs:
    return frozenset().union(*(ANY if a * b < 0 else {a or b} for a in first for b in second))


def signs_of(context: Context, term: Expr) -> Signs:
    known = _by_shape(context, term)
    if len(known) <= 1 or term.is_Pow:
        return known
    number, found = factors(context, context.normal(term))
    each = [to_the(_by_facts(context, base), exponent) for base, exponent in found.items()]
    by_factors = reduce(times, each, _by_shape(context, number))
    if len(known & by_factors) > 1 and len(found) > 1:
        # A given such as a*b > 0 speaks of several factors at once.
        numerator = Mul(*(base**k for base, k in found.items() if k > 0))
        below = [signs for signs, k in zip(each, found.values(), strict=True) if k < 0]
        above = _by_facts(context, context.normal(number * numerator))
        by_factors &= reduce(times, below, above)
    return known & by_factors


def _by_shape(context: Context, term: Expr) -> Signs:
    signs = context.signs
    match term:
        case Rational():
            return frozenset({(term.p > 0) - (term.p < 0)})
        case Add():
            known = ZERO
            for summand in term.args:
                if (known := plus(known, signs(summand))) == ANY:
                    break
            if known == ANY and len(term.args) == 2:
                return _rise(context, term.args[0], -term.args[1])
            return known
        case Mul():
            return reduce(times, map(signs, term.args))
        case _ if term.is_Pow:
            return to_the(signs(term.base), term.exp)
        case Symbol() | Unknown():
            return context.declared_signs(term)
        case Log():
            inside = term.args[0]
            side = signs(inside) - ZERO
            return signs(sum(side) * inside - 1 if len(side) == 1 else inside**2 - 1)
        case Power():
            base = signs(term.args[0])
            return base | (NONZERO if -1 in base else POSITIVE)
        case Binder():
            lower, upper = term.limits
            body = signs(term.at(context.index(term, lower, upper)))
            nonempty = context.allows("termwise", signs(upper - lower + 1) <= POSITIVE)
            if isinstance(term, Product):
                return body | times(body, body) | (body if nonempty else POSITIVE)
            if body == NONNEGATIVE and term.args[0].is_Mul:
                # Positive factors do not change which terms are zero.
                index = context.index(term, lower, upper)
                weights = Mul(*(f for f in Mul.make_args(term.at(index)) if signs(f) != POSITIVE))
                if weights != term.at(index) and signs(Sum.over(index, weights)) == POSITIVE:
                    return POSITIVE
            return plus(body, body) | (body if nonempty else ZERO)
        case Cases():
            test = term.args[0]
            taken = [
                (frozenset({sign}), value) for sign, value in term.branches().items() if sign in signs(test)
            ]
            each = (
                (context if value.is_Rational else context.case(test, s)).signs(value) for s, value in taken
            )
            return frozenset().union(*each)
        case Sign():
            return signs(term.args[0])
        case Special() if term.args[0].name in ("atan", "erf"):
            return signs(term.args[1])
    return (
        POSITIVE if term == pi else {Exp: POSITIVE, Delta: NONNEGATIVE, Parity: NONZERO}.get(type(term), ANY)
    )


def _rise(context: Context, first: Expr, second: Expr) -> Signs:
    """The signs of f(u) - f(v), from those of u - v. Multiplied out, it might be too large to follow."""
    context.spend(1)
    if first.is_Mul and second.is_Mul and (shared := set(first.args) & set(second.args)):
        rests = (Mul(*(arg for arg in side.args if arg not in shared)) for side in (first, second))
        return times(context.signs(Mul(*shared)), _rise(context, *rests))
    if first.is_Pow and second.is_Pow and first.exp == second.exp:
        if context.allows("rising", context.signs(first.base) | context.signs(second.base) <= POSITIVE):
            return times(context.signs(first.exp), context.signs(first.base - second.base))
    elif isinstance(first, Exp) and isinstance(second, Exp):
        return context.signs(first.args[0] - second.args[0])
    return ANY


def _by_facts(context: Context, polynomial: Expr) -> Signs:
    known = ANY if polynomial.is_Add else _by_shape(context, polynomial)
    if len(known) <= 1:
        return known
    facts = [*context.facts_about(polynomial), *_rising(context, polynomial)]
    for term, signs in facts:
        if scale := ratio(polynomial, term):
            known &= times(signs, _by_shape(context, scale))
    if len(known) <= 1 or not facts and not polynomial.is_Add:
        return known
    try:
        _, (goal, *others) = polynomials(context, [polynomial, *(term for term, _ in facts)])
    except Stuck:
        return known
    stated = list(zip(others, (signs for _, signs in facts), strict=True))
    bounds = Bounds(context, stated)
    known &= bounds.signs(goal)
    if len(known) > 1 and (equations := [other for other, signs in stated if signs == ZERO]):
        known &= bounds.signs(remainder(context, goal, equations))
    if len(known) > 1 and (twin := same_sign(context, polynomial, simpler=True)) is not None:
        known &= context.signs(twin)
    return known


def _rising(context: Context, polynomial: Expr) -> Iterator[tuple[Expr, Signs]]:
    """f(u) - f(v) has the sign of u - v. These functions are odd, so f(u) + f(v) has that of u + v."""
    values = [atom for atom in atoms(polynomial) if isinstance(atom, Special)]
    for first, second in combinations(values, 2):
        context.spend(1)
        (name, u, *_), (other, v, *_) = first.args, second.args
        if name == other and context.allows("rising", name.name in ("erf", "atan")):
            for side in 1, -1:
                if (signs := context.signs(u + side * v)) != ANY:
                    yield first + side * second, signs


def same_sign(context: Context, term: Expr, simpler: bool = False) -> Expr | None:
    """Take exp or log of both sides. With `simpler`, only where that removes the other."""
    summands = Add.make_args(term)
    pairs = [summand.as_coeff_Mul() for summand in summands]
    logs = [number for number, rest in pairs if isinstance(rest, Log)]
    if logs and (not simpler or all(isinstance(rest, Log) or rest == 1 for _, rest in pairs)):
        scale = lcm(*(number.q for number in logs))
        small = max(map(abs, logs)) * scale <= 12 and term.is_Add
        return Exp(scale * term) - 1 if small else None
    if not any(isinstance(base, Exp) for summand in summands for base, _ in powers(summand)):
        return None
    if simpler and not (len(pairs) == 2 and all(isinstance(atom, Exp) for atom in atoms(term))):
        return None
    below = -Add(*(summand for summand in summands if context.signs(summand) <= NEGATIVE | ZERO))
    above = term + below
    if context.allows("monotone", context.signs(above) | context.signs(below) <= POSITIVE):
        return Log(above) - Log(below)
    return None


def lemmas(context: Context, atom: Expr) -> Iterator[tuple[Expr, Signs]]:
    """What is true of an atom wherever it stands."""
    yield atom, _by_shape(context, atom)
    if isinstance(atom, Index | Point):
        inside = NONNEGATIVE if isinstance(atom, Index) else POSITIVE
        ends = zip(atom.args[1:], (1, -1), strict=True)
        yield from ((side * (atom - end), inside) for end, side in ends if end not in INFINITIES)
    elif bounds := _enclosure(atom):
        context.use("constants")
        yield from ((gap, NONNEGATIVE) for gap in (atom - bounds[0], bounds[1] - atom))
    elif isinstance(atom, Special) and atom.args[0].name == "atan":
        yield from ((pi + side * atom, POSITIVE) for side in (2, -2))
    elif isinstance(atom, Exp):
        yield atom - 1, context.signs(atom.args[0])
    elif (
        isinstance(atom, Sign | Delta | Parity) or isinstance(atom, Special) and atom.args[0].name in _BOUNDED
    ):
        inside = POSITIVE if atom.args[0] == Symbol("erf") and isinstance(atom, Special) else NONNEGATIVE
        yield from ((gap, inside) for gap in (1 - atom, 1 + atom))
        if isinstance(atom, Special) and atom.args[0].name == "cos":
            yield atom**2 + Special(Symbol("sin"), atom.args[1]) ** 2 - 1, ZERO


_BOUNDED = ("sin", "cos", "erf")


def _enclosure(atom: Expr) -> list[Rational] | None:
    """Rational bounds on pi, on e, and on the log of a number."""
    if atom == pi:
        value = +_INTERVALS.pi
    elif isinstance(atom, Log) and (atom.args[0].is_Integer or atom.args[0] == pi):
        value = _INTERVALS.log(_INTERVALS.pi if atom.args[0] == pi else abs(int(atom.args[0])))
    elif atom == Exp(S.One):
        value = +_INTERVALS.e
    else:
        return None
    return [Rational(*to_rational(end)) for end in value._mpi_]
