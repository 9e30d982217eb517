"""The second look at a step between optimizers: do both objectives rank a few settings alike?

Every rule for optimizers keeps the ranking. So if they do not, no proof of the step is right, although the
two sets may still be equal.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from stepcheck.claim import Claim
from stepcheck.dependence import compared_optimizers
from stepcheck.formula import tree
from stepcheck.formula.tree import Formula, Symbol, Unknown
from stepcheck.refuter.counterexample import Failure
from stepcheck.refuter.drawing import Draw
from stepcheck.refuter.intervals import Arithmetic, Undefined, near, possible_signs
from stepcheck.refuter.point import Point
from stepcheck.refuter.search import COARSE, FIRST_LOOK
from stepcheck.refuter.trials import Trials

SETTINGS = 7
# For each point: the style of the fixed symbols, that of all else, and the size.
POINTS = [("unit", "unit", 2), ("negative", "mixed", 3), ("zero", "mixed", 1)]


def rankings_differ(claim: Claim, rounds: int = 1) -> bool:
    if not (compared := compared_optimizers(claim)):
        return True
    *losses, moving = compared
    trials = _Rankings(_side_by_side(claim, losses, moving))
    scalars = {key.name for key in claim.traits if key.kind is Symbol} - moving

    def draw(scalar_style: str, style: str, size: int) -> Draw:
        fixed, other = (trials.urn.style(each, (size,)) for each in (scalar_style, style))
        return lambda cell: fixed(cell) if cell.name in scalars else other(cell)

    styles = POINTS if scalars - trials.urn.sizes else POINTS[:2]
    return any(trials.run(draw(*each), Arithmetic(COARSE, FIRST_LOOK // 2)) for each in styles * rounds)


def _side_by_side(claim: Claim, losses: list[Formula], moving: set[str]) -> Claim:
    """One point for all the settings: each has its own copy of what moves, and of the givens about that."""
    marks = ["'" * setting for setting in range(SETTINGS)]
    lhs, rhs = (tree.Plus(*(_marked(loss, moving, mark) for mark in marks)) for loss in losses)
    givens = (
        replace(given, condition=_marked(given.condition, moving - {*given.for_all}, mark))
        for given in claim.givens
        for mark in marks
    )
    traits = {
        key._replace(name=key.name + mark): each for key, each in claim.traits.items() for mark in marks
    }
    return replace(claim, lhs=lhs, rhs=rhs, givens=tuple(dict.fromkeys(givens)), traits=traits)


def _marked(formula: Formula, names: set[str], mark: str) -> Formula:
    formula = formula.mapped(lambda arg: _marked(arg, names, mark))
    if isinstance(formula, Unknown | tree.Array) and formula.name in names:
        return type(formula)(formula.name + mark, *formula.args)
    return formula


class _Rankings(Trials):
    def _test(self, point: Point) -> Failure | None:
        in_use, failure = point.count_uses(), Failure(point, [], None, None)
        try:
            losses: list[Any] = [
                [point.evaluator.value(each, {}) for each in side.args] for side in self.sides
            ]
        except Undefined:
            return failure if in_use == point.count_uses() else None
        ranked = sorted(zip(*losses, strict=True), key=lambda pair: near(pair[0]))
        gaps = ((possible_signs(c - a), possible_signs(d - b)) for (a, b), (c, d) in pairwise(ranked))
        differ = any(set(left).isdisjoint(right) for left, right in gaps)
        return failure if differ and in_use == point.count_uses() else None
