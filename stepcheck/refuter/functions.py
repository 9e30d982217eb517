"""What the refuter knows of each primitive function: sure bounds on its value, and its slope."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple

from mpmath import libmp as mp
from sympy import factorint, integer_nthroot

from stepcheck.refuter.duals import Dual, Value, plain
from stepcheck.refuter.intervals import (
    BY_SIZE,
    MOST_EXACT_BITS,
    ONE,
    ZERO,
    Arithmetic,
    CannotTell,
    Interval,
    Real,
    Undefined,
    hull,
    possible_signs,
    sign,
    size,
    spanning,
    whole,
)

HUGE = mp.from_int(2**30)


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
    return spanning(bounds[0], bounds[1], bits)


def _exp(x: tuple, bits: int) -> tuple:
    clipped = tuple(sorted((mp.mpf_neg(HUGE), end, HUGE), key=BY_SIZE)[1] for end in x)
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


class Numeric(NamedTuple):
    bounds: Callable  # from the ends of an interval and a precision, to the ends of its image
    work: int
    exact: dict[Any, Fraction]
    slope: Callable[[Any, Arithmetic], Value] | None = None


def _erf_slope(u: Any, a: Arithmetic) -> Value:
    return function("exp", -u * u, a) * power(pi(a) * Fraction(1, 4), Fraction(-1, 2), a)


_FUNCTIONS = {
    "exp": Numeric(_exp, 25, {0: ONE}, lambda u, a: function("exp", u, a)),
    "log": Numeric(_log, 25, {1: ZERO}, lambda u, a: power(u, -ONE, a)),
    "sin": Numeric(_moderate(mp.mpi_sin), 40, {0: ZERO}, lambda u, a: function("cos", u, a)),
    "cos": Numeric(_moderate(mp.mpi_cos), 40, {0: ONE}, lambda u, a: -function("sin", u, a)),
    "atan": Numeric(partial(_rising, mp.mpf_atan), 40, {0: ZERO}, lambda u, a: power(u * u + ONE, -ONE, a)),
    "erf": Numeric(_special(mp.mpf_erf), 150, {0: ZERO}, _erf_slope),
    "loggamma": Numeric(_special(mp.mpf_loggamma), 100, {}, lambda u, a: function("digamma", u, a)),
    "digamma": Numeric(_special(mp.mpf_psi0), 500, {}, lambda u, a: function("trigamma", u, a)),
    "trigamma": Numeric(_special(partial(mp.mpf_psi, 1)), 3000, {}),
}


def _pi(bits: int) -> tuple:
    return mp.mpf_pi(bits, "f"), mp.mpf_pi(bits, "c")


def pi(arithmetic: Arithmetic) -> Interval:
    return arithmetic.compute(_pi)


def function(name: str, x: Value, arithmetic: Arithmetic) -> Any:
    if not isinstance(x, Dual):
        return _real_function(name, x, arithmetic)
    value = function(name, x.value, arithmetic)
    if name == "gamma":
        return Dual(x.depth, value, value * function("digamma", x.value, arithmetic) * x.slope)
    if not (slope := _FUNCTIONS[name].slope):
        raise CannotTell
    return Dual(x.depth, value, slope(x.value, arithmetic) * x.slope)


def power(base: Value, exponent: Value, arithmetic: Arithmetic) -> Any:
    if isinstance(exponent, Dual):
        return function("exp", exponent * function("log", base, arithmetic), arithmetic)
    if not isinstance(base, Dual):
        return _real_power(base, exponent, arithmetic)
    if exponent in (0, 1):
        return base if exponent else ONE
    if 0 in possible_signs(plain(base)) and sign(exponent) > 0:
        whole(exponent)  # any other power may end at 0
    slope = exponent * power(base.value, exponent - ONE, arithmetic) * base.slope
    degree = 2 * base.degree if exponent == 2 else math.inf
    return Dual(base.depth, power(base.value, exponent, arithmetic), slope, degree)


def _real_function(name: str, x: Real, arithmetic: Arithmetic) -> Real:
    if name == "Abs":
        signs = possible_signs(x)
        return x if -1 not in signs else -x if 1 not in signs else arithmetic.compute(mp.mpi_abs, x)
    if name in ("log", "loggamma") and sign(x) <= 0:
        raise Undefined
    if "gamma" in name:
        return _gamma_family(name, x, arithmetic)
    if name == "log" and isinstance(x, Fraction) and size(x) < 12:
        # Written in primes, log(4) is exactly 2*log(2).
        return sum((arithmetic.compute(_log, prime, work=25) * count for prime, count in _primes(x)), ZERO)
    bounds, work, exact, _ = _FUNCTIONS[name]
    return exact[x] if x in exact else arithmetic.compute(bounds, x, work=work)


@cache
def _primes(x: Fraction) -> list[tuple[Fraction, Fraction]]:
    counts = factorint(x.numerator) | {prime: -count for prime, count in factorint(x.denominator).items()}
    return [(Fraction(prime), Fraction(count)) for prime, count in counts.items()]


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
    bounds, work, *_ = _FUNCTIONS[name]
    if name != "loggamma":
        return arithmetic.compute(bounds, x, work=work)
    # loggamma only rises from 2 on.
    return arithmetic.compute(bounds, x + 2 * ONE, work=work) - function("log", x * (x + ONE), arithmetic)


def _real_power(base: Real, exponent: Real, arithmetic: Arithmetic) -> Real:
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
