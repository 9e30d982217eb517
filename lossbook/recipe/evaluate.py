"""The value of a formula on data. A sample is redone with more digits until its error is small enough."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from lossbook.formula.tree import CONDITIONS, Formula
from lossbook.losses.arrays import Array
from lossbook.recipe.arithmetic import (
    DIGITS,
    FLOAT64,
    LONG_DOUBLE,
    UNGUARDED,
    WHOLE_BLOCK,
    Functions,
    with_digits,
)
from lossbook.recipe.bounds import Bounds
from lossbook.recipe.functions import fused
from lossbook.recipe.program import Program, Values

Compiled = Callable[[Values], Any]

# A value of more than this size is good to a relative 1e-10, or to an absolute 1e-300.
_LEAST_TRUSTED = "a/Max(1e-10 - r, 0) - 1e-290"
_TIERS = {"block": WHOLE_BLOCK, "float64": FLOAT64, "long double": LONG_DOUBLE}


def unguarded(formula: Formula) -> Compiled:
    """A formula or a condition in float64, however it rounds."""
    bounds, node = Bounds(Program(UNGUARDED)), fused(formula)
    return bounds.program.compiled(bounds.condition(node, []) if node.op in CONDITIONS else bounds.of(node).value)


class Evaluator:
    """Call it where NumPy's warnings are off. `retry` has the last word on a sample that no digits settle."""

    def __init__(self, formula: Formula, retry: Callable[[Values], float] = lambda point: math.nan) -> None:
        self._formula, self._retry = formula, retry
        self._tier = cache(lambda name: self._compiled(_TIERS.get(name) or with_digits(name)))

    def _compiled(self, functions: Functions) -> Compiled:
        program = Program(functions)
        value, relative, absolute = Bounds(program).of(self._formula)
        return program.compiled(value, program.write(_LEAST_TRUSTED, r=relative, a=absolute))

    def __call__(self, values: Values, shape: tuple[int, ...]) -> Array:
        try:
            result, least = _with_flags(self._tier("block"), values)
        except FloatingPointError:
            result, least = self._tier("float64")(values)
        trusted = abs(result) > least
        if result.shape == shape and np.count_nonzero(trusted) == trusted.size:
            return result
        result, places = np.full(shape, result).ravel(), np.flatnonzero(~np.broadcast_to(trusted, shape))
        for tier, real in ("float64", np.float64), ("long double", np.longdouble):
            if places.size:
                columns = {name: each.astype(real) for name, each in taken(values, shape, places).items()}
                result[places], least = self._tier(tier)(columns)
                places = places[~(abs(result[places]) > least)]
        if places.size:
            result[places] = one_by_one(self._sample, taken(values, shape, places))
        return result.reshape(shape)

    def _sample(self, point: Values) -> float:
        return self._retry(point) if math.isnan(value := self.precisely(point)) else value

    def precisely(self, point: Values, least_digits: float = 0) -> float:
        """One sample in mpmath, or NaN."""
        for digits in (each for each in DIGITS if each >= least_digits):
            number = with_digits(digits)["number"]
            value, least = self._tier(digits)({name: number(each) for name, each in point.items()})
            if abs(value) > least:
                return float(value)
        return math.nan


@np.errstate(all="raise")
def _with_flags(run: Compiled, values: Values) -> Any:
    return run(values)


def taken(values: Values, shape: tuple[int, ...], places: Any) -> Values:
    return {name: np.broadcast_to(value, shape).flat[places] for name, value in values.items()}


def one_by_one(compute: Callable[[Values], float], columns: Values) -> Sequence[float]:
    """Equal samples, as of counts where every prediction starts at 0, are computed once."""

    @cache
    def sample(*row: float) -> float:
        point = dict(zip(columns, row, strict=True))
        if math.isnan(value := compute(point)):
            raise ValueError(
                f"At {point} the result is undefined, an infinite slope, or beyond {DIGITS[-1]} digits. "
                "Look for a model that diverged."
            )
        return value

    return list(map(sample, *(column.tolist() for column in columns.values())))
