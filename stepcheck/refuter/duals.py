"""Numbers that carry a slope, for derivatives. One dual inside another gives a second derivative."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import Any

from stepcheck.refuter.intervals import MOST_EXACT_BITS, ZERO, Arithmetic, Interval, Real, size


@dataclass(eq=False, slots=True)
class Dual:
    """value + slope * h for a small h > 0. Each derivative has its own h, and a deeper one is far smaller."""

    depth: int
    value: Any
    slope: Any
    degree: float = inf  # a bound on its degree in h, if it is a polynomial

    def __add__(self, other: Any) -> Dual:
        depth = max(self.depth, depth_of(other))
        a, b = at_depth(self, depth), at_depth(other, depth)
        return Dual(depth, a.value + b.value, a.slope + b.slope, max(a.degree, b.degree))

    def __mul__(self, other: Any) -> Value:
        if depth_of(other) > self.depth:
            return other * self
        if depth_of(other) == self.depth:
            slope = self.slope * other.value + self.value * other.slope
            return Dual(self.depth, self.value * other.value, slope, self.degree + other.degree)
        return Dual(self.depth, self.value * other, self.slope * other, self.degree) if other else ZERO

    def __neg__(self) -> Dual:
        return Dual(self.depth, -self.value, -self.slope, self.degree)

    def __sub__(self, other: Any) -> Dual:
        return self + -other

    def __rsub__(self, other: Any) -> Dual:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


Value = Fraction | Interval | Dual


def depth_of(x: object) -> int:
    return x.depth if isinstance(x, Dual) else 0


def at_depth(x: Value, depth: int) -> Dual:
    return x if isinstance(x, Dual) and x.depth == depth else Dual(depth, x, ZERO, 0)


def plain(x: Value) -> Real:
    return plain(x.value) if isinstance(x, Dual) else x


def bounded(x: Value, arithmetic: Arithmetic) -> Value:
    """Charge for the length of a fraction, and turn one that is too long into an interval."""
    if isinstance(x, Dual):
        return Dual(x.depth, bounded(x.value, arithmetic), bounded(x.slope, arithmetic), x.degree)
    if isinstance(x, Interval) or (bits := size(x)) < 200:
        return x
    arithmetic.spend(bits // 200)
    return x if bits <= MOST_EXACT_BITS else arithmetic.enclose(x)
