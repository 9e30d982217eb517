"""Real numbers: exact fractions where possible, and otherwise intervals that are sure to hold them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cmp_to_key, partial
from typing import Any

from mpmath import libmp as mp
from sympy import factorint, integer_nthroot

ZERO, ONE = Fraction(0), Fraction(1)
_MINUS_ONE = -ONE
MOST_EXACT_BITS = 4000
MOST_TERMS = 6
HUGE = mp.from_int(2**30)
_ORDER = cmp_to_key(mp.mpf_cmp)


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
    return x.numerator.bit_length() + x.denominator.bit_length()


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


def _either(a: tuple, b: tuple, bits: int) -> tuple:
    return min(a[0], b[0], key=_ORDER), max(a[1], b[1], key=_ORDER)


def hull(a: Real, b: Real, arithmetic: Arithmetic) -> Interval:
    """Some number from a to b."""
    arithmetic.spend(5)
    ends = ((x.low, x.high) for x in map(arithmetic.enclose, (a, b)))
    low, high = _either(next(ends), next(ends), arithmetic.bits)
    return Interval(low, high, arithmetic)


def _rising(function: Callable, x: tuple, bits: int, slack: tuple = mp.fzero, most_bits: int = 9999) -> tuple:
    """Bound a monotone function. mpmath's last digits are not trusted, so 30 bits are given away."""
    bits, bounds = min(bits, most_bits), []
    for end in x:
        value = function(end, bits + 30)
        error = mp.mpf_shift(mp.mpf_add(mp.mpf_abs(value), slack, 10, "c"), -bits)
        infinite = value in (mp.finf, mp.fninf)
        bounds.append(
            (value, value) if infinite else mp.mpi_add((value, value), (mp.mpf_neg(error), error), bits)
        )
    return _either(bounds[0], bounds[1], bits)


def _exp(x: tuple, bits: int) -> tuple:
    clipped = tuple(sorted((mp.mpf_neg(HUGE), end, HUGE), key=_ORDER)[1] for end in x)
    low, high = _rising(mp.mpf_exp, clipped, bits)
    return mp.fzero if mp.mpf_lt(x[0], clipped[0]) else low, mp.finf if mp.mpf_gt(x[1], clipped[1]) else high


def _moderate(operation: Callable) -> Callable:
    def guarded(x: tuple, bits: int) -> tuple:
        if any(mp.mpf_gt(mp.mpf_abs(end), HUGE) or end[2] + end[3] < -MOST_EXACT_BITS for end in x):
            raise CannotTell
        return operation(x, bits)

    return guarded


def _special(function: Callable) -> Callable:
    return _moderate(partial(_rising, function, slack=mp.fone, most_bits=200))


_log = partial(_rising, mp.mpf_log)
# For each function: its bounds, its work, and its one exact value.
_FUNCTIONS: dict[str, tuple[Callable, int, dict]] = {
    "exp": (_exp, 25, {0: ONE}),
    "log": (_log, 25, {1: ZERO}),
    "sin": (_moderate(mp.mpi_sin), 40, {0: ZERO}),
    "cos": (_moderate(mp.mpi_cos), 40, {0: ONE}),
    "atan": (partial(_rising, mp.mpf_atan), 40, {0: ZERO}),
    "erf": (_special(mp.mpf_erf), 150, {0: ZERO}),
    "loggamma": (_special(mp.mpf_loggamma), 100, {}),
    "digamma": (_special(mp.mpf_psi0), 500, {}),
    "trigamma": (_special(partial(mp.mpf_psi, 1)), 3000, {}),
}


def _pi(bits: int) -> tuple:
    return mp.mpf_pi(bits, "f"), mp.mpf_pi(bits, "c")


def pi(arithmetic: Arithmetic) -> Interval:
    return arithmetic.compute(_pi)


def function(name: str, x: Real, arithmetic: Arithmetic) -> Real:
    if name == "Abs":
        signs = possible_signs(x)
        return x if -1 not in signs else -x if 1 not in signs else arithmetic.compute(mp.mpi_abs, x)
    if name in ("log", "loggamma") and sign(x) <= 0:
        raise Undefined
    if "gamma" in name:
        return _gamma_family(name, x, arithmetic)
    if name == "log" and isinstance(x, Fraction) and size(x) < 12:
        # Written in primes, log(4) is exactly 2*log(2).
        primes = factorint(x.numerator) | {prime: -count for prime, count in factorint(x.denominator).items()}
        logs = {arithmetic.compute(_log, Fraction(prime), work=25): count for prime, count in primes.items()}
        return sum((log * Fraction(count) for log, count in logs.items()), ZERO)
    bounds, work, exact = _FUNCTIONS[name]
    return exact[x] if x in exact else arithmetic.compute(bounds, x, work=work)


def _gamma_family(name: str, x: Real, arithmetic: Arithmetic) -> Real:
    if isinstance(x, Fraction) and x.denominator == 1 and x < 400:
        if x <= 0:
            raise Undefined
        if name in ("gamma", "loggamma"):
            exact = Fraction(math.factorial(x.numerator - 1))
            return exact if name == "gamma" else function("log", exact, arithmetic)
    if name == "gamma":
        if sign(x) > 0:
            return function("exp", function("loggamma", x, arithmetic), arithmetic)
        sine = function("sin", pi(arithmetic) * x, arithmetic)
        return pi(arithmetic) * power(sine * function("gamma", ONE - x, arithmetic), -ONE, arithmetic)
    if sign(x) <= 0 or name not in _FUNCTIONS:
        raise CannotTell
    bounds, work, _ = _FUNCTIONS[name]
    if name != "loggamma":
        return arithmetic.compute(bounds, x, work=work)
    # loggamma only rises from 2 on.
    return arithmetic.compute(bounds, x + 2 * ONE, work=work) - function("log", x * (x + ONE), arithmetic)


def power(base: Real, exponent: Real, arithmetic: Arithmetic) -> Real:
    if exponent == 0 or base == 1:
        return ONE
    if exponent == 1:
        return base
    if base == 0:
        if sign(exponent) < 0:
            raise Undefined
        return ZERO
    if isinstance(exponent, Fraction):
        if exponent.denominator == 1:
            if isinstance(base, Fraction) and size(base) * abs(exponent.numerator) <= MOST_EXACT_BITS:
                return base**exponent.numerator
            if exponent < 0 and not sign(base):
                raise Undefined
            if size(exponent) < 12:
                return arithmetic.compute(mp.mpi_pow, base, exponent, work=9)
            if sign(base) < 0:
                return power(-base, exponent, arithmetic) * Fraction(-1 if exponent % 2 else 1)
        elif possible_signs(base)[-1] < 0:
            raise Undefined
        elif isinstance(base, Fraction) and exponent.denominator < 10:
            top, bottom = (integer_nthroot(part, exponent.denominator) for part in base.as_integer_ratio())
            if top[1] and bottom[1]:
                return power(Fraction(top[0], bottom[0]), Fraction(exponent.numerator), arithmetic)
    if isinstance(base, Interval) and possible_signs(base) == range(2) and sign(exponent) > 0:
        return hull(ZERO, power(Interval(base.high, base.high, arithmetic), exponent, arithmetic), arithmetic)
    if sign(base) <= 0:
        raise CannotTell
    return function("exp", exponent * function("log", base, arithmetic), arithmetic)
