"""The second look at a step between optimizers: do both objectives rank a few settings alike?

Every rule for optimizers keeps the ranking. So if they do not, no proof of the step is right, although the
two sets may still be equal.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from stepcheck.claim import Claim
from stepcheck.dependence import varying
from stepcheck.refuter.counterexample import Failure
from stepcheck.refuter.drawing import Draw
from stepcheck.refuter.intervals import Arithmetic, Undefined, near, possible_signs
from stepcheck.refuter.point import Point
from stepcheck.refuter.search import COARSE, FIRST_LOOK
from stepcheck.refuter.trials import Trials
from stepcheck.formula.tree import OPTIMIZERS, UNKNOWNS, Formula, negative

SETTINGS = 7
# For each point: the style of the fixed symbols, that of all else, and the size.
STYLES = [("unit", "unit", 2), ("negative", "mixed", 3), ("zero", "mixed", 1)]


def rankings_differ(claim: Claim, rounds: int = 1) -> bool:
    sides = claim.lhs, claim.rhs
    parameters, others = ({each.name for each in side.args[1:]} for side in sides)
    if claim.relation != "=" or any(side.op not in OPTIMIZERS for side in sides) or parameters != others:
        return True
    moving = varying(claim, parameters)
    trials = _Rankings(_side_by_side(claim, moving))
    scalars = {name for op, name, _ in claim.traits if op == "symbol"} - moving

    def draw(scalar_style: str, style: str, size: int) -> Draw:
        fixed, other = (trials.urn.style(each, (size,)) for each in (scalar_style, style))
        return lambda cell: fixed(cell) if cell.name in scalars else other(cell)

    styles = STYLES if scalars - trials.urn.sizes else STYLES[:2]
    return any(trials.run(draw(*each), Arithmetic(COARSE, FIRST_LOOK // 2)) for each in styles * rounds)


def as_loss(optimizer: Formula) -> Formula:
    return optimizer.args[0] if optimizer.op == "argmin" else negative(optimizer.args[0])


def _side_by_side(claim: Claim, moving: set[str]) -> Claim:
    """One point for all the settings: each has its own copy of what moves, and of the givens about that."""
    marks = ["'" * setting for setting in range(SETTINGS)]
    lhs, rhs = (
        Formula("+", tuple(_marked(as_loss(side), moving, mark) for mark in marks))
        for side in (claim.lhs, claim.rhs)
    )
    givens = (
        replace(given, condition=_marked(given.condition, moving - {*given.for_all}, mark))
        for given in claim.givens
        for mark in marks
    )
    traits = {(op, name + mark, n): each for (op, name, n), each in claim.traits.items() for mark in marks}
    return Claim(lhs, rhs, "=", tuple(dict.fromkeys(givens)), traits)


def _marked(formula: Formula, names: set[str], mark: str) -> Formula:
    name = formula.name + mark * (formula.op in (*UNKNOWNS, "array") and formula.name in names)
    return Formula(formula.op, tuple(_marked(arg, names, mark) for arg in formula.args), name)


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
