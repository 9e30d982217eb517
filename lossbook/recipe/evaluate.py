"""The value of a formula on data. A sample is redone with more digits until its error is small enough.

1. float64, with one bound on the error for a whole block of samples. This settles nearly all data.
2. float64, with a bound for each sample.
3. Long double.
4. mpmath, one sample at a time, with ever more digits.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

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
from lossbook.recipe.bounds import ErrorAnalysis
from lossbook.recipe.program import Program, Values
from lossbook.recipe.templates import fused
from stepcheck.formula.tree import Condition, Formula, Number

Compiled = Callable[[Values], Any]

# A value of more than this size is good to a relative 1e-10, or to an absolute 1e-300.
_LEAST_TRUSTED = "choose(a/(1e-10 - r) - 1e-290, r < 1e-10, oo)"
_TIERS = {"block": WHOLE_BLOCK, "float64": FLOAT64, "long double": LONG_DOUBLE}


def unguarded(formula: Formula) -> Compiled:
    """A formula or a condition in float64, however it rounds."""
    bounds, node = ErrorAnalysis(Program(UNGUARDED)), fused(formula)
    return bounds.program.compiled(
        bounds.condition(node, []) if isinstance(node, Condition) else bounds.of(node).value
    )


class Accurate:
    """Call it where NumPy's warnings are off. `retry` has the last word on a sample that no digits settle."""

    def __init__(self, formula: Formula, retry: Callable[[Values], float] = lambda point: math.nan) -> None:
        self._formula, self._retry = formula, retry
        self._tier = cache(lambda name: self._compiled(_TIERS.get(name) or with_digits(name)))

    def _compiled(self, functions: Functions) -> Compiled:
        program = Program(functions)
        value, relative, absolute = ErrorAnalysis(program).of(self._formula)
        return program.compiled(value, program.write(_LEAST_TRUSTED, r=relative, a=absolute))

    def __call__(self, values: Values, shape: tuple[int, ...]) -> Array:
        result, least = self._quickly(values)
        if result.shape == shape and not least.ndim and result.flat[result.argmin()] > least:
            return result  # most losses are positive, and one pass shows it
        trusted = abs(result) > least
        if result.shape == shape and np.count_nonzero(trusted) == trusted.size:
            return result
        result = np.broadcast_to(result, shape).flatten()
        places = np.flatnonzero(~np.broadcast_to(trusted, shape))
        # A few samples may pass by themselves, where the whole block's bound was too coarse for them.
        for attempt in (self._quickly, self._sample_by_sample, self._in_long_double)[places.size > 100 :]:
            if places.size:
                redone, least = attempt(taken(values, shape, places))
                result[places] = redone
                places = places[~np.broadcast_to(abs(redone) > least, places.shape)]
        if places.size:
            result[places] = one_by_one(self._sample, taken(values, shape, places))
        return result.reshape(shape)

    def _quickly(self, values: Values) -> Any:
        try:
            return _with_flags(self._tier("block"), values)
        except FloatingPointError:
            return self._sample_by_sample(values)

    def _sample_by_sample(self, values: Values) -> Any:
        return self._tier("float64")(values)

    def _in_long_double(self, values: Values) -> Any:
        return self._tier("long double")({name: each.astype(np.longdouble) for name, each in values.items()})

    def _sample(self, point: Values) -> float:
        return self._retry(point) if math.isnan(value := self.precisely(point)) else value

    def precisely(self, point: Values, least_digits: float = 0) -> float:
        """One sample in mpmath, or NaN."""
        for digits in (each for each in DIGITS if each >= least_digits):
            number = with_digits(digits)[Number]
            value, least = self._tier(digits)({name: number(each) for name, each in point.items()})
            if abs(value) > least:
                return float(value)
        return math.nan


@np.errstate(all="raise")
def _with_flags(run: Compiled, values: Values) -> Any:
    return run(values)


def taken(values: Values, shape: tuple[int, ...], places: Any) -> Values:
    """The entries at these places of the flattened block. A lone number stays one."""
    return {
        name: np.broadcast_to(each, shape).flat[places] if each.ndim else each
        for name, each in values.items()
    }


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

    return [sample(*map(float, row)) for row in np.broadcast(*columns.values())]
