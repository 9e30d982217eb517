"""The sign of a polynomial, found by replacing one variable after another with its bounds.

The variables are in a fixed order. A fact that is linear in its first variable bounds that variable by the
later ones. A question about a polynomial becomes questions about its coefficients in its first variable.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from sympy.polys.rings import PolyElement

from stepcheck.formula.traits import ANY, NONNEGATIVE, NONPOSITIVE, POSITIVE, Signs
from stepcheck.prover.algebra import MAX_BITS
from stepcheck.prover.context import Context

UNKNOWN, AT_LEAST_ZERO, ABOVE_ZERO = range(3)
MOST_BOUNDS = 6


class End(NamedTuple):
    """The bound above/below, with below > 0; or an infinite one, with below = 0."""

    above: PolyElement | int
    below: PolyElement | int
    strict: bool


_BELOW_ALL, _AT_ZERO, _ABOVE_ALL = End(-1, 0, True), End(0, 1, False), End(1, 0, True)


def _coefficients(polynomial: PolyElement, variable: int, degree: int) -> list[PolyElement]:
    return [polynomial.coeff_wrt(variable, power) for power in range(degree + 1)]


def _first_variable(polynomial: PolyElement) -> tuple[int, int]:
    return next((variable, degree) for variable, degree in enumerate(polynomial.LM) if degree)


class Bounds:
    def __init__(self, context: Context, facts: Iterable[tuple[PolyElement, Signs]]) -> None:
        self.context = context
        self.lower: dict[int, list[End]] = {}
        self.upper: dict[int, list[End]] = {}
        self.curved: list[tuple[PolyElement, bool]] = []
        self.known: dict[PolyElement, int] = {}
        sides = [
            (side * fact, 0 not in signs)
            for fact, signs in facts
            for side, allowed in ((1, NONNEGATIVE), (-1, NONPOSITIVE))
            if signs <= allowed and not fact.is_ground
        ]
        for fact, strict in sorted(sides, key=lambda pair: -_first_variable(pair[0])[0]):
            self._add(fact, strict)
        # A lower bound lies below an upper bound: that is a fact about the later variables.
        for variable in range(sides[0][0].ring.ngens if sides else 0):
            for low, high in product(self.lower.get(variable, ()), self.upper.get(variable, ())):
                self._add(high.above * low.below - low.above * high.below, low.strict or high.strict)

    def _add(self, fact: PolyElement, strict: bool) -> None:
        self.context.spend(1 + len(fact) // 4)
        if fact.is_ground:
            return
        variable, degree = _first_variable(fact)
        offset, *_, slope = _coefficients(fact, variable, degree)
        if degree > 1:
            self.curved.append((fact, strict))
        for side, ends in ((1, self.lower), (-1, self.upper)) if degree == 1 else ():
            if self.context.allows("bounds", self.least(side * slope) == ABOVE_ZERO):
                end, found = End(-side * offset, side * slope, strict), ends.setdefault(variable, [])
                if end not in found and len(found) < MOST_BOUNDS:
                    found.append(end)
        self.known.clear()

    def signs(self, polynomial: PolyElement) -> Signs:
        known = (ANY, NONNEGATIVE, POSITIVE)[self.least(polynomial)]
        if known == POSITIVE:
            return known
        return known & {-sign for sign in (ANY, NONNEGATIVE, POSITIVE)[self.least(-polynomial)]}

    def least(self, polynomial: PolyElement) -> int:
        """The most that can be shown: UNKNOWN, AT_LEAST_ZERO or ABOVE_ZERO."""
        if polynomial.is_ground:
            return ABOVE_ZERO if polynomial.LC > 0 else AT_LEAST_ZERO if polynomial == 0 else UNKNOWN
        if polynomial not in self.known:
            bits = max(
                number.numerator.bit_length() + number.denominator.bit_length()
                for number in polynomial.values()
            )
            if bits > MAX_BITS:  # Squaring would double them at each turn.
                return UNKNOWN
            self.context.spend(1 + len(polynomial) // 4 + bits // 64)
            best = UNKNOWN
            for found in self._attempts(polynomial):
                if (best := max(best, found)) == ABOVE_ZERO:
                    break
            self.known[polynomial] = best
        return self.known[polynomial]

    def _attempts(self, polynomial: PolyElement) -> Iterable[int]:
        """What each method shows of the polynomial in its first variable v, cheapest first."""
        variable, degree = _first_variable(polynomial)
        coefficients = _coefficients(polynomial, variable, degree)
        lowers = [_BELOW_ALL, *self.lower.get(variable, ())]
        uppers = [_ABOVE_ALL, *self.upper.get(variable, ())]
        for low, high in product(lowers, uppers):
            if low.below != 0 or high.below != 0:
                yield self._between(coefficients, variable, low, high)
        # With no bounds, each half of the line is taken by itself.
        if degree % 2 == 0 and (left := self._between(coefficients, variable, _BELOW_ALL, _AT_ZERO)):
            yield min(left, self._between(coefficients, variable, _AT_ZERO, _ABOVE_ALL))
        # a v^2 + b v + c >= 0 if a >= 0, c >= 0 and 4ac >= b^2.
        if degree == 2 and self.least(coefficients[2]) and self.least(coefficients[0]):
            constant, slope, curve = coefficients
            self.context.spend(len(polynomial) ** 2 // 8)
            yield self.least(4 * curve * constant - slope**2)
        # c + b v >= 0 if c >= 0 and c^2 >= b^2 v^2, which a fact such as v^2 <= 1 may show.
        if degree == 1 and any(_first_variable(fact)[0] == variable for fact, _ in self.curved):
            constant = coefficients[0]
            self.context.spend(len(polynomial) ** 2 // 8)
            yield self.least(constant) and self.least(constant**2 - (polynomial - constant) ** 2)
        # A multiple of a fact cancels the leading term: given v^2 - w >= 0, 2 v^2 - w is at least w.
        for fact, strict in self.curved:
            if _first_variable(fact) == (variable, degree):
                leading = fact.coeff_wrt(variable, degree)
                for side in (1, -1):
                    scale = self.least(side * coefficients[-1])
                    if scale and self.least(side * leading) == ABOVE_ZERO:
                        self.context.spend(len(polynomial) * len(fact) // 4)
                        rest = self.least(side * (leading * polynomial - coefficients[-1] * fact))
                        yield max(rest, scale) if rest and strict else rest

    def _between(self, coefficients: list[PolyElement], variable: int, low: End, high: End) -> int:
        """Put v = (low + high*u)/(1 + u), clear the denominator, and look at each power of u.

        As u runs from 0 to infinity, v runs from low to high. So no coefficient may be negative.
        For 0 < v < 1, the polynomial v - v^2 becomes u/(1 + u)^2, with the coefficients 0, 1, 0.
        The first and the last are the values at the ends, which matter only if an end can be reached.
        """
        u = coefficients[0].ring.gens[variable]
        above, below = low.above + high.above * u, low.below + high.below * u
        total, scale = coefficients[-1], u.ring.one
        for coefficient in reversed(coefficients[:-1]):
            self.context.spend(
                1 + (len(total) * len(above) + len(scale) * len(below) * len(coefficient)) // 8
            )
            scale *= below
            total = total * above + coefficient * scale
        found = []
        for coefficient in _coefficients(total, variable, len(coefficients) - 1):
            found.append(self.least(coefficient))
            if found[-1] == UNKNOWN:
                return UNKNOWN
        reached = [least for least, end in ((found[0], low), (found[-1], high)) if not end.strict]
        return min([max(found), *reached])
