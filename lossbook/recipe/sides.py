"""A slope on data. Where cases meet, it is the limit from one side, since neither case's formula need hold.

Piecewise((1, z == 0), (z/(exp(z) - 1), True)) has the slope -1/2 at 0, where its first case gives 0 and its
second gives 0/0. So the second is computed at 1e-20, at 1e-30 and so on, until two results agree.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from lossbook.losses.arrays import Array
from lossbook.recipe.arithmetic import DIGITS, with_digits
from lossbook.recipe.evaluate import Accurate, one_by_one, taken
from lossbook.recipe.model import Model
from lossbook.recipe.program import Values
from lossbook.recipe.slopes import slope
from lossbook.recipe.terms import compared
from stepcheck.formula.tree import TRUE, And, Comparison, Formula, Number, Or, Piecewise, Symbol, number

_STEPS = (20, 30, 320, 640)  # as powers of 1/10, times the smallest input


class Slope:
    def __init__(self, loss: Formula, by: Symbol, model: Model) -> None:
        self._name, self._loss = by.name, Accurate(loss)
        self._slope = Accurate(slope(loss, by), retry=self._limit)
        givens = [given for given in model.givens if by in given.free()]
        self._allowed = Accurate(_indicator(And, givens))
        # A kink at the end of a prediction's range has only one side, which may be the left.
        has_kink = compared([model.density], by) != compared([model.density], by, kinks=False)
        ties = [
            Comparison("=", *pair) for pair in compared([model.density, *givens * has_kink], by, kinks=False)
        ]
        self._tied = Accurate(_indicator(Or, ties)) if ties else None

    def __call__(self, values: Values, shape: tuple[int, ...]) -> Array:
        if self._tied is None or not (tied := self._tied(values, shape).ravel() == 1).any():
            return self._slope(values, shape)
        slopes = np.empty(tied.size)
        slopes[tied] = one_by_one(self._limit, taken(values, shape, np.flatnonzero(tied)))
        if (rest := np.flatnonzero(~tied)).size:
            slopes[rest] = self._slope(taken(values, shape, rest), rest.shape)
        return slopes.reshape(shape)

    def _limit(self, point: Values) -> float:
        """The slope on the right. If the loss jumps there, or a given ends, that on the left. Or else NaN."""
        here = self._loss.precisely(point)
        for side in 1, -1:
            for (wider, _), (rate, loss) in pairwise(self._approach(point, side)):
                if _agree(wider, rate) and _agree(loss, here, 1e-12):
                    return rate
        return math.nan

    def _approach(self, point: Values, side: int) -> Iterator[tuple[float, float]]:
        """The slope and the loss, ever nearer to the point."""
        sizes = [1, *(abs(each) for each in point.values() if each)]
        for power in _STEPS:
            step = with_digits(DIGITS[-1])[Number](min(sizes)) / 10**power
            near = {**point, self._name: point[self._name] + side * step}
            digits = power + 15 + math.log10(max(sizes)) - math.log10(min(sizes))
            if self._allowed.precisely(near, digits) == 1:
                yield self._slope.precisely(near, digits), self._loss.precisely(near, digits)


def _agree(a: float, b: float, floor: float = 1e-300) -> bool:
    return math.isclose(a, b, rel_tol=1e-10, abs_tol=floor)


def _indicator(kind: type[And | Or], conditions: Sequence[Formula]) -> Formula:
    return Piecewise(number(1), kind(*conditions) if conditions else TRUE, number(0), TRUE)
