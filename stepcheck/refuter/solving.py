"""Moves that make an equation hold."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from stepcheck.formula import tree
from stepcheck.formula.tree import Formula
from stepcheck.refuter.duals import Dual, at_depth
from stepcheck.refuter.evaluation import Bindings, Cell, Evaluator
from stepcheck.refuter.functions import function, power
from stepcheck.refuter.intervals import ONE, ZERO, CannotTell, Real, near, sign

_UNDONE = (tree.Plus, tree.Times, tree.Counted, tree.Minus, tree.Quotient, tree.Power)
Equation = tuple[Formula, Bindings]  # a formula that is to be 0


def solve(equation: Equation, slopes: dict[Cell, Real], evaluator: Evaluator, root: int) -> Real:
    """The h for which moving each cell by slope * h meets the equation exactly, if it is then defined.

    This undoes one operation after another until what is left is a line or a parabola in h. For
    exp(2*x) - 5 = 0 it undoes the sum and the exp, and is left with 2*x = log(5). `root` is the sign to give
    to a square root.
    """
    (node, scope), arithmetic = equation, evaluator.arithmetic
    target: Any = ZERO
    with evaluator.nudging(slopes) as depth:
        while True:
            evaluator.branched.clear()
            whole = at_depth(evaluator.value(node, scope), depth)
            if whole.degree <= 1 and depth not in evaluator.branched:
                return (target - whole.value) * power(whole.slope, -ONE, arithmetic)
            if whole.degree == 2 and depth not in evaluator.branched:
                bend = evaluator.moved(node, scope, slopes) - whole.value - whole.slope
                return _root(bend, whole.slope, whole.value - target, root, evaluator)
            if not (isinstance(node, _UNDONE) or any(tree.is_call(node, f) for f in ("exp", "log", "Abs"))):
                raise CannotTell
            parts, moving, others = evaluator.parts(node, scope), [], []
            for place, part in enumerate(parts):
                evaluator.branched.clear()
                value = evaluator.value(*part)
                if isinstance(value, Dual) or depth in evaluator.branched:
                    moving.append(place)
                else:
                    others.append(value)
            if len(moving) != 1:
                raise CannotTell
            target = _undo(node, moving[0], target, others, evaluator, root)
            node, scope = parts[moving[0]]


def _root(a: Any, b: Any, c: Any, side: int, evaluator: Evaluator) -> Real:
    """A root of a*h^2 + b*h + c."""
    call: Any = evaluator.call
    if a == 0:
        return call("/", -c, b)
    return call("/", call("**", b * b - a * c * Fraction(4), Fraction(1, 2)) * Fraction(side) - b, a + a)


def _undo(node: Formula, place: int, target: Any, others: list, evaluator: Evaluator, root: int) -> Any:
    """What the argument at `place` must be for the operation to give `target`."""
    call, arithmetic = evaluator.call, evaluator.arithmetic
    match node, place:
        case tree.Plus() | tree.Sum(), _:
            return target - evaluator.combine(type(node), others)
        case tree.Times() | tree.Product(), _:
            return call("/", target, evaluator.combine(type(node), others))
        case tree.Minus(), _:
            return -target
        case tree.Quotient(), _:
            return call("/", others[0], target) if place else target * others[0]
        case tree.Call("exp" | "log"), _:
            return function("log" if node.name == "exp" else "exp", target, arithmetic)
        case tree.Power(), 1:
            return call("/", call("log", target), call("log", others[0]))
        case tree.Power(), 0 if others[0] == -1:
            return power(target, -ONE, arithmetic)
    if sign(target) < 0:
        raise CannotTell
    if node.name == "Abs":
        return target * Fraction(root)
    even = isinstance(others[0], Fraction) and others[0] % 2 == 0
    return power(target, power(others[0], -ONE, arithmetic), arithmetic) * Fraction(root if even else 1)


def solve_together(
    equations: Sequence[Equation], cells: Sequence[Cell], evaluator: Evaluator
) -> dict[Cell, Real]:
    """One step of Newton's method, which is exact for linear equations. The caller checks the result."""
    columns = []
    for cell in cells:
        with evaluator.nudging({cell: ONE}) as depth:
            columns.append([near(at_depth(evaluator.value(*each), depth).slope) for each in equations])
    residuals: list[Any] = [evaluator.value(*each) for each in equations]
    rows = [list(row) for row in zip(*columns, map(near, residuals), strict=True)]
    pivots = {}
    for index in range(len(rows)):
        row = rows[index]
        pivot = next((place for place in range(len(cells)) if row[place]), None)
        if pivot is not None:
            evaluator.arithmetic.spend(len(rows) * sum(3 + x.numerator.bit_length() // 50 for x in row))
            pivots[pivot], row = index, [x / row[pivot] for x in row]
            rows = [[x - other[pivot] * y for x, y in zip(other, row, strict=True)] for other in rows]
            rows[index] = row
    return {
        cells[place]: evaluator.look_up(cells[place]) - rows[index][-1] for place, index in pivots.items()
    }
