"""Real numbers: exact fractions where possible, and otherwise intervals that are sure to hold them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cmp_to_key, lru_cache
from typing import Any

from mpmath import libmp as mp

ZERO, ONE = Fraction(0), Fraction(1)
_MINUS_ONE = -ONE
small_fraction = lru_cache(maxsize=200)(Fraction)  # the same few are made again and again
MOST_EXACT_BITS = 4000
MOST_TERMS = 6
BY_SIZE = cmp_to_key(mp.mpf_cmp)


class Undefined(Exception):
    """A formula is confirmed to have no real value at this point."""


class CannotTell(Exception):
    """Nothing can be confirmed at this point."""


class OutOfWork(Exception):
    """The work allowed for this point is spent."""


@dataclass
class Arithmetic:
    """A precision and an allowance of work. One unit is about one operation on small fractions."""

    bits: int
    work: int
    strips: int = 0  # for each integral; with none, integrals and infinite sums are not attempted
    results: dict[tuple, Interval] = field(default_factory=dict)

    def spend(self, work: int) -> None:
        if work > self.work:
            raise OutOfWork
        self.work -= work

    def enclose(self, x: Real) -> Interval:
        if isinstance(x, Interval):
            return x
        low, high = (mp.from_rational(x.numerator, x.denominator, self.bits, way) for way in "fc")
        return Interval(low, high, self)

    def compute(self, operation: Callable, *args: Real, work: int = 5) -> Interval:
        """The same operation on the same numbers gives the same object, so that x - x is exactly 0."""
        key = (operation, *args)
        if key not in self.results:
            self.spend(work * (1 + self.bits // 700) ** (1 if work < 10 else 2))
            ends = operation(*((x.low, x.high) for x in map(self.enclose, args)), self.bits)
            if mp.fnan in ends or any(abs(end[2]) > 2**40 for end in ends):
                raise CannotTell
            self.results[key] = Interval(ends[0], ends[1], self)
        return self.results[key]


@dataclass(eq=False, slots=True)
class Interval:
    """One real number, of which only bounds are known.

    `terms` says how it was made from others, as a sum of multiples, so that log(2)/2 + log(2)/2 - log(2)
    is exactly 0. The key None stands for 1.
    """

    low: tuple
    high: tuple
    arithmetic: Arithmetic
    terms: dict[Interval | None, Fraction] | None = None

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, Interval | Fraction):
            return NotImplemented
        if not other:
            return self
        terms = dict(_terms(self))
        for part, multiple in _terms(other).items():
            terms[part] = terms[part] + multiple if part in terms else multiple
        return self._made({part: each for part, each in terms.items() if each}, mp.mpi_add, other)

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Interval):
            return self.arithmetic.compute(mp.mpi_mul, *sorted((self, other), key=lambda x: x.low))
        if not isinstance(other, Fraction):
            return NotImplemented
        if other in (0, 1):
            return self if other else ZERO
        return self._made({part: each * other for part, each in _terms(self).items()}, mp.mpi_mul, other)

    def _made(self, terms: dict[Interval | None, Fraction], operation: Callable, other: Real) -> Real:
        if terms.keys() <= {None}:
            return terms.get(None, ZERO)
        if len(terms) == 1 and ONE in terms.values():
            return next(filter(None, terms))
        self.arithmetic.spend(len(terms))
        result = self.arithmetic.compute(operation, self, other)
        if len(terms) <= MOST_TERMS and max(map(size, terms.values())) < 200:
            result.terms = terms
        return result

    def __neg__(self) -> Interval:
        return self * _MINUS_ONE

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


Real = Fraction | Interval


def _terms(x: Real) -> dict[Interval | None, Fraction]:
    return (x.terms or {x: ONE}) if isinstance(x, Interval) else {None: x}


def sign(x: Real) -> int:
    if not isinstance(x, Interval):
        return (x.numerator > 0) - (x.numerator < 0)
    if mp.mpf_sign(x.low) != mp.mpf_sign(x.high):
        raise CannotTell
    return mp.mpf_sign(x.low)


def possible_signs(x: Real) -> range:
    low, high = map(mp.mpf_sign, (x.low, x.high)) if isinstance(x, Interval) else (sign(x),) * 2
    return range(low, high + 1)


def whole(x: object) -> int:
    if isinstance(x, Fraction) and x.denominator == 1:
        return x.numerator
    raise CannotTell


def size(x: Fraction) -> int:
    top, bottom = x.as_integer_ratio()
    return top.bit_length() + bottom.bit_length()


def near(x: Real) -> Fraction:
    """A fraction close to x. It guides the search, and confirms nothing."""
    if not isinstance(x, Interval):
        return x
    middle = (mp.to_float(x.low) + mp.to_float(x.high)) / 2
    return Fraction(f"{middle:.12g}") if math.isfinite(middle) else ONE


def is_finite(x: Real) -> bool:
    return not isinstance(x, Interval) or (x.low != mp.fninf and x.high != mp.finf)


def width(x: Real) -> float:
    return mp.to_float(mp.mpf_sub(x.high, x.low, 53)) if isinstance(x, Interval) else 0


def beyond(start: Fraction, way: int, arithmetic: Arithmetic) -> Interval:
    """Some number from `start` upward, or downward if `way` is -1."""
    edge = arithmetic.enclose(start)
    return Interval(edge.low, mp.finf, arithmetic) if way > 0 else Interval(mp.fninf, edge.high, arithmetic)


def spanning(a: tuple, b: tuple, bits: int) -> tuple:
    return min(a[0], b[0], key=BY_SIZE), max(a[1], b[1], key=BY_SIZE)


def hull(a: Real, b: Real, arithmetic: Arithmetic) -> Interval:
    """Some number from a to b."""
    arithmetic.spend(5)
    ends = ((x.low, x.high) for x in map(arithmetic.enclose, (a, b)))
    low, high = spanning(next(ends), next(ends), arithmetic.bits)
    return Interval(low, high, arithmetic)
