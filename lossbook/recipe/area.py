"""A numerical test, which proves nothing: does the area under a density change with a prediction?

A formula does not say how its area is meant. `t >= 0` may stand for counts or for durations, and the case of
`t == 0` may hold a mass. So a density is refused only if its area changes under every reading.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import integrate, optimize

from lossbook.formula.definitions import unfold
from lossbook.formula.tree import Formula, FormulaError, difference
from lossbook.losses.arrays import Array
from lossbook.recipe.evaluate import Compiled, unguarded
from lossbook.recipe.model import Model
from lossbook.recipe.program import Values
from lossbook.recipe.terms import compared, holds

_TOLERANCE = 1e-5
_MARGIN, _LONGEST_SUM = 2000, 100_000  # whole numbers: summed beyond the outermost edges, and in all
_SIZES = np.geomspace(1e-12, 1e12, 961)
# Values to try, the best first. A size such as a binomial's n must be whole, and 0, 1 and 2 hide mistakes.
_FIXED = [3, 4, 5, 7, 0.375, 0.75, 0.125, 1.5, -3, -0.75, 2, 1, 0, 12, 150, 3000]
_PREDICTED = [0.375, 0.75, 0.625, 1.25, 1.75, 0.125, 2.5, -0.375, -0.875, 3.5, 6, -2.5, 14, 170, 4000]


@np.errstate(all="ignore")
def refuse_unnormalized(model: Model, loss: Formula) -> None:
    density = _Density(model, loss)
    for name in (each.name for each in model.predictions):
        first, second = density.two_settings(name) or ({}, {})
        pairs = zip(density.areas(first), density.areas(second), strict=True) if first else ()
        # An area of 0 or infinity rules a reading out. NaN leaves it open, and so counts as no change.
        changes = [(a, b) for a, b in pairs if not {a, b} & {0, np.inf}]
        if changes and all(abs(a - b) > _TOLERANCE * a for a, b in changes):
            (a, b), t = changes[0], model.target
            fixed = ", ".join(f"{other} = {value:g}" for other, value in first.items() if other != name)
            raise FormulaError(
                f"The area under this density changes with the prediction {name}: it is {a:.6g} at "
                f"{name} = {first[name]:g} and {b:.6g} at {name} = {second[name]:g}{fixed and f', with {fixed}'}. "
                "A model would lower the loss by inflating the area, and not by fitting the data. "
                f"Divide the density by its sum or integral over {t}, and check that `given` states the whole "
                f"range of {t}. A discrete {t} must be a whole number or be listed, as in `{t} in {{0, 0.5}}`; "
                "so must an indicator of censoring."
            )


class _Density:
    def __init__(self, model: Model, loss: Formula) -> None:
        self.model, self.target, self.loss = model, model.target.name, unguarded(loss)
        self.givens = [unguarded(given) for given in model.conditions]
        # The density has its edges and peaks where these are 0. Inner ones come first, to locate the outer.
        parts = [node for formula in (model.density, *model.conditions) for node in unfold(formula).walk()]
        tests = [difference(*pair) for pair in compared([model.density, *model.conditions])]
        tests = [node for node in reversed(parts) if node.op == "+"] + tests
        self.tests = [unguarded(test) for test in dict.fromkeys(tests) if holds(test, [model.target])]

    def allowed(self, values: Values) -> Array:
        met = np.ones(np.shape(values[self.target]), bool)
        for given in self.givens:
            met &= given(values)
        return met

    def two_settings(self, name: str) -> tuple[Values, Values] | None:
        """Values for every symbol but the target, that meet the givens and differ only in this prediction."""
        rng, model = np.random.default_rng(0), self.model
        pools = {each.name: _PREDICTED if each in model.predictions else _FIXED for each in model.symbols}
        ranks = {key: rng.integers(rng.integers(len(pool), size=20_000) + 1) for key, pool in pools.items()}
        draws = {key: np.array(pools[key], float)[rank] for key, rank in ranks.items()}
        draws |= {each.name: rng.choice(listed, 20_000) for each in model.symbols if (listed := model.listed(each))}
        moved = {**draws, name: np.roll(draws[name], 1)}
        fit = self.allowed(draws) & self.allowed(moved) & (abs(draws[name]) != abs(moved[name]))
        # Equal values hide mistakes too, as in a mixture of two equal parts.
        repeats = sum(a == b for a, b in product(draws.values(), repeat=2))
        best = np.where(fit, sum(ranks.values()) + np.roll(ranks[name], 1) + 4 * repeats, np.inf).argmin()
        first = {key: column[best] for key, column in draws.items() if key != self.target}
        return (first, {**first, name: moved[name][best]}) if fit[best] else None

    def areas(self, setting: Values) -> list[float]:
        """Under each reading: at each value of the indicators, and then summed over them."""
        others = self.model.symbols[1 + len(self.model.predictions) :]
        listed = {each.name: np.array(values) for each in others if (values := self.model.listed(each))}
        cases = [{**setting, **dict(zip(listed, each, strict=True))} for each in product(*listed.values())]
        table = np.array([list(self._readings(case)) for case in cases])
        return [*table.ravel(), *table.sum(axis=0)]

    def _at(self, t: Array, setting: Values) -> Array:
        values = {**setting, self.target: np.asarray(t, float)}
        return np.where(self.allowed(values), np.exp(-self.loss(values)), 0.0)

    def _edges(self, setting: Values) -> Array:
        edges = {0.0, *self.model.listed(self.model.target)}
        for test in self.tests:
            grid = np.unique([*-_SIZES, *_SIZES, *edges, *setting.values()])
            signs = np.sign(test({**setting, self.target: grid}))

            def gap(t: float, test: Compiled = test) -> float:
                return test({**setting, self.target: np.float64(t)})

            edges |= set(grid[1:-1][(signs[1:-1] == 0) & ((signs[:-2] != 0) | (signs[2:] != 0))])
            for place in np.flatnonzero(signs[:-1] * signs[1:] < 0)[:20]:
                root = optimize.brentq(gap, grid[place], grid[place + 1], xtol=1e-300, disp=False)
                edges.add(short if gap(short := float(f"{root:.12g}")) == 0 else root)
        grid = np.unique([*-_SIZES, *_SIZES, *edges])
        peak = grid[np.nan_to_num(np.where(self.allowed(values := {**setting, self.target: grid}), self.loss(values), np.inf), nan=np.inf).argmin()]
        return np.unique([*edges, peak] if 1 < abs(peak) < _SIZES[-1] else [*edges])

    def _integral(self, edges: Array, setting: Values) -> float:
        """NaN if it cannot be trusted."""
        found = integrate.tanhsinh(lambda t: self._at(t, setting), edges[:-1], edges[1:], rtol=1e-9, atol=1e-300, maxlevel=8, minlevel=4)
        return found.integral.sum() if found.error.sum() <= 1e-7 * found.integral.sum() else np.nan

    def _readings(self, setting: Values) -> Iterator[float]:
        """The integral, the integral with masses at the edges, and the sum over whole numbers."""
        far = self._at(np.array([-1e12, -1e6, 1e6, 1e12]), setting)
        if far[0] + far[3] > 1e-12 and (far[0] >= far[1] > 0 or far[3] >= far[2] > 0):
            # It does not fall. If it is level, it is the chance that the target went unobserved.
            yield from [far[3] if far[3] == far[2] else np.inf] * 3
            return
        edges = self._edges(setting)
        step = 4 * np.spacing(np.maximum(abs(edges), 1e-280))
        below, at, above = (self._at(edges + side * step, setting) for side in (-1, 0, 1))
        area = self._integral(np.r_[-np.inf, edges, np.inf], setting)
        if ((below + above) * step).sum() > 1e-8 * area > 0:
            area = np.nan  # much of it lies closer to a pole than floats can come
        whole = "integer" in (self.model.target.traits or ())
        yield 0 if whole else area
        yield 0 if whole else area + at[~np.isclose(at, below, atol=0) & ~np.isclose(at, above, atol=0)].sum()
        low, high = np.floor(edges[0]) - _MARGIN, np.ceil(edges[-1]) + _MARGIN
        if high - low > _LONGEST_SUM:
            yield np.nan if whole else 0
        elif np.count_nonzero(self.allowed({**setting, self.target: (t := np.arange(low, high + 1))})) < 2:
            yield 0
        else:
            tails = [np.array([-np.inf, low - 0.5]), np.array([high + 0.5, np.inf])]
            yield self._at(t, setting).sum() + sum(self._integral(tail, setting) for tail in tails)
