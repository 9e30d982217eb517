"""Sure bounds for integrals and infinite sums: intervals over narrow strips, and a bound on each tail."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from stepcheck.refuter.duals import Dual, at_depth
from stepcheck.refuter.intervals import (
    ONE,
    ZERO,
    CannotTell,
    Real,
    Undefined,
    beyond,
    hull,
    is_finite,
    near,
    sign,
    whole,
    width,
)
from stepcheck.formula.tree import Formula, symbol

if TYPE_CHECKING:
    from stepcheck.refuter.evaluation import Evaluator, Scope

REACHES = (2, 4, 8, 16, 32, 64)  # how far out a tail may start
THIN = Fraction(1, 200)  # the most that a tail may hold


def infinity(node: Formula) -> int:
    """1 for oo, -1 for -oo, and otherwise 0."""
    return -infinity(node.args[0]) if node.op == "neg" else int(node.key == ("constant", "oo", 0))


def enclose(node: Formula, scope: Scope, evaluator: Evaluator) -> Real:
    """Bounds that hold the value. They are found only where it surely exists."""
    body, variable, *limits = node.args
    curve = _Curve(body, variable.name, scope, evaluator)
    below, above = map(infinity, limits)
    unknown = any(use.op == "apply" and curve.moves(use) for use in body.walk())
    if not evaluator.arithmetic.strips or unknown or node.op == "Product" or below > 0 or above < 0:
        raise CannotTell
    try:
        low, high = (None if infinity(end) else _real(evaluator.value(end, scope)) for end in limits)
        centre = Fraction(round(near(next((end for end in (low, high) if end is not None), ZERO))))
        low, left = curve.tail(centre, -1) if low is None else (low, ZERO)
        high, right = curve.tail(centre, 1) if high is None else (high, ZERO)
        if node.op == "Integral":
            return left + curve.area(low, high) + right
        terms = [curve.at(Fraction(i)) for i in range(whole(low), whole(high) + 1)]
        return _real(evaluator.combine("+", [left, *terms, right]))
    except Undefined:
        raise CannotTell from None  # an integral does not mind a gap at one point


def _real(value: Any) -> Any:
    if isinstance(value, Dual):
        raise CannotTell
    return value


class _Curve:
    """A formula as a function of one variable. On an interval, its bounds hold at every point of it."""

    def __init__(self, body: Formula, name: str, scope: Scope, evaluator: Evaluator):
        self.body, self.name, self.scope, self.evaluator = body, name, scope, evaluator

    def moves(self, part: Formula) -> bool:
        return symbol(self.name) in part.free()

    def at(self, x: Real, part: Formula | None = None) -> Any:
        return _real(self.evaluator.value(part or self.body, self.scope | {self.name: x}))

    def area(self, low: Any, high: Any) -> Real:
        """Halve the strip whose area is least certain, again and again."""
        arithmetic = self.evaluator.arithmetic

        def strip(a: Any, b: Any) -> tuple[float, Any, Any, Real]:
            area = self.at(hull(a, b, arithmetic)) * (b - a)
            return width(area), a, b, area

        if sign(high - low) <= 0:
            raise CannotTell
        cuts = [low + (high - low) * Fraction(i, 8) for i in range(9)]
        strips = list(map(strip, cuts, cuts[1:]))
        while len(strips) < arithmetic.strips and max(each[0] for each in strips):
            strips.sort(key=lambda each: each[0])
            _, a, b, _ = strips.pop()
            middle = (a + b) * Fraction(1, 2)
            strips += [strip(a, middle), strip(middle, b)]
        total = _real(self.evaluator.combine("+", [each[-1] for each in strips]))
        if not is_finite(total):
            raise CannotTell  # with no finite bounds it may not converge
        return total

    def tail(self, centre: Fraction, way: int) -> tuple[Fraction, Real]:
        """Where a thin tail starts, and its area. If log|f| falls at rate c, that is at most f(start)/c."""
        arithmetic = self.evaluator.arithmetic
        for reach in REACHES:
            start = centre + way * reach
            with suppress(CannotTell, Undefined):
                rate = self._growth(self.body, beyond(start, way, arithmetic)) * Fraction(-way)
                if sign(rate) > 0:
                    most = self.evaluator.call("/", self.at(start), rate)
                    if width(area := hull(ZERO, _real(most), arithmetic)) < THIN:
                        return start, area
        raise CannotTell

    def _slope(self, part: Formula, x: Real) -> Any:
        with self.evaluator.nudging({}) as depth:
            moved = self.evaluator.value(part, self.scope | {self.name: Dual(depth, x, ONE, True)})
            return _real(at_depth(moved, depth).slope)

    def _growth(self, part: Formula, x: Real) -> Any:
        """The slope of log|part|. It is found only if the part keeps one sign."""
        call, args = self.evaluator.call, part.args
        if not self.moves(part):
            return ZERO
        match part.name if part.op == "call" else part.op:
            case "*" | "neg" | "Abs":
                return sum((self._growth(arg, x) for arg in args), ZERO)
            case "/":
                return self._growth(args[0], x) - self._growth(args[1], x)
            case "exp":
                return self._slope(args[0], x)
            case "**" if not self.moves(args[1]):
                return self._growth(args[0], x) * self.at(x, args[1])
            case "**" if not self.moves(args[0]):
                return self._slope(args[1], x) * call("log", self.at(x, args[0]))
            case "factorial":
                # The slope of log u! lies between log u and log(u + 1).
                ends = (_real(call("log", self.at(x, args[0]) + more)) for more in (ZERO, ONE))
                return self._slope(args[0], x) * hull(next(ends), next(ends), self.evaluator.arithmetic)
        return call("/", self._slope(part, x), self.at(x, part))
