"""Numbers that carry a slope, for derivatives. One dual inside another gives a second derivative."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from stepcheck.refuter import intervals
from stepcheck.refuter.intervals import ONE, ZERO, Arithmetic, CannotTell, Interval, Real


@dataclass(eq=False, slots=True)
class Dual:
    """value + slope * h for a small h > 0. Each derivative has its own h, and a deeper one is far smaller."""

    depth: int
    value: Any
    slope: Any
    straight: bool = False  # whether this is exact for every h

    def __add__(self, other: Any) -> Dual:
        depth = max(self.depth, depth_of(other))
        a, b = at_depth(self, depth), at_depth(other, depth)
        return Dual(depth, a.value + b.value, a.slope + b.slope, a.straight and b.straight)

    def __mul__(self, other: Any) -> Number:
        if depth_of(other) > self.depth:
            return other * self
        if depth_of(other) == self.depth:
            slope = self.slope * other.value + self.value * other.slope
            return Dual(self.depth, self.value * other.value, slope)
        return Dual(self.depth, self.value * other, self.slope * other, self.straight) if other else ZERO

    def __neg__(self) -> Dual:
        return Dual(self.depth, -self.value, -self.slope, self.straight)

    def __sub__(self, other: Any) -> Dual:
        return self + -other

    def __rsub__(self, other: Any) -> Dual:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


Number = Fraction | Interval | Dual


def depth_of(x: object) -> int:
    return x.depth if isinstance(x, Dual) else 0


def at_depth(x: Number, depth: int) -> Dual:
    return x if isinstance(x, Dual) and x.depth == depth else Dual(depth, x, ZERO, True)


def plain(x: Number) -> Real:
    return plain(x.value) if isinstance(x, Dual) else x


def bounded(x: Number, arithmetic: Arithmetic) -> Number:
    """Charge for the length of a fraction, and turn one that is too long into an interval."""
    if isinstance(x, Dual):
        return Dual(x.depth, bounded(x.value, arithmetic), bounded(x.slope, arithmetic), x.straight)
    if isinstance(x, Interval) or (size := intervals.size(x)) < 200:
        return x
    arithmetic.spend(size // 200)
    return x if size <= intervals.MOST_EXACT_BITS else arithmetic.enclose(x)


def function(name: str, x: Number, arithmetic: Arithmetic) -> Number:
    if not isinstance(x, Dual):
        return intervals.function(name, x, arithmetic)
    u, value = x.value, function(name, x.value, arithmetic)
    match name:
        case "exp":
            slope = value
        case "log":
            slope = power(u, -ONE, arithmetic)
        case "sin":
            slope = function("cos", u, arithmetic)
        case "cos":
            slope = -function("sin", u, arithmetic)
        case "atan":
            slope = power(u * u + ONE, -ONE, arithmetic)
        case "erf":
            scale = power(intervals.pi(arithmetic) * Fraction(1, 4), Fraction(-1, 2), arithmetic)
            slope = function("exp", -u * u, arithmetic) * scale
        case "gamma":
            slope = value * function("digamma", u, arithmetic)
        case "loggamma" | "digamma":
            slope = function("digamma" if name == "loggamma" else "trigamma", u, arithmetic)
        case _:
            raise CannotTell
    return Dual(x.depth, value, slope * x.slope)


def power(base: Number, exponent: Number, arithmetic: Arithmetic) -> Number:
    if isinstance(exponent, Dual):
        return function("exp", exponent * function("log", base, arithmetic), arithmetic)
    if not isinstance(base, Dual):
        return intervals.power(base, exponent, arithmetic)
    if exponent in (0, 1):
        return base if exponent else ONE
    if 0 in intervals.possible_signs(plain(base)) and intervals.sign(exponent) > 0:
        intervals.whole(exponent)  # any other power may end at 0
    slope = exponent * power(base.value, exponent - ONE, arithmetic) * base.slope
    return Dual(base.depth, power(base.value, exponent, arithmetic), slope)
