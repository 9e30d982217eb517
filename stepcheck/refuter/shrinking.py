"""Making a failure small and simple enough to redo by hand."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

from stepcheck.formula.tree import Apply
from stepcheck.refuter.counterexample import Failure
from stepcheck.refuter.drawing import ORDINARY, SIMPLE, Draw
from stepcheck.refuter.evaluation import Cell
from stepcheck.refuter.intervals import ZERO, Arithmetic, near
from stepcheck.refuter.point import Move, Point
from stepcheck.refuter.trials import Trials


def shrunk(failure: Failure, trials: Trials) -> Failure:
    # Small sizes may fail only at other numbers, and two values teach more than one.
    for sizes, style in product([(1,), (1, 2), (2,)], ORDINARY):
        counts = [near(failure.point.values[cell]) for cell in failure.cells if trials.urn.is_size(cell)]
        if not failure.both_defined or max(counts, default=0) > min(sizes):
            other = trials.run(trials.urn.style(style, sizes), _like(failure, trials.work // 8))
            failure = min(failure, other or failure, key=lambda each: _cost(each, trials))
    for _ in range(3):
        before = failure
        for cells in _groups(before, trials):
            failure = _simplified(failure, cells, trials)
        if failure is before:
            break
    return failure


def _groups(failure: Failure, trials: Trials) -> list[tuple[Cell, ...]]:
    """Cells to change together: each array, then those that are equal, then each by itself."""
    arrays, equals = defaultdict(list), defaultdict(list)
    for cell in failure.cells:
        arrays[cell.key].append(cell)
        if not trials.urn.is_size(cell):
            equals[failure.point.values[cell]].append(cell)
    groups = [*arrays.values(), *equals.values(), *([cell] for cell in failure.cells)]
    return list(dict.fromkeys(map(tuple, groups)))


def _like(failure: Failure, work: int) -> Arithmetic:
    return replace(failure.point.arithmetic, work=work, results={})


def _simplified(failure: Failure, cells: tuple[Cell, ...], trials: Trials) -> Failure:
    """The failure with the simplest value for these cells that keeps it one."""
    point, complexity = failure.point, partial(trials.urn.complexity, cells[0])
    if trials.work < 200 or not all(cell in point.values for cell in cells):
        return failure
    now = max((point.values[cell] for cell in cells), key=complexity)
    rounded = [Fraction(round(near(now) * parts), parts) for parts in (1, 2, 10, 100)]
    for value in dict.fromkeys([*SIMPLE[: 5 if cells[1:] else None], *rounded, near(now) - 1]):
        simpler = complexity(value) < complexity(now) and all(point.allows(cell, value) for cell in cells)
        if simpler and trials.work > 200:
            change: Move = dict.fromkeys(cells, value)
            draw, arithmetic = _inherit(point, trials), _like(failure, trials.work // (8 if cells[1:] else 3))
            other = trials.run(draw, arithmetic, start=point, change=change)
            if other and _cost(other, trials) < _cost(failure, trials):
                return other
    return failure


def _inherit(point: Point, trials: Trials) -> Draw:
    """Draws simple values. A function whose argument has moved first gets the value that it had."""
    old = {(cell.key, cell.partials): value for cell, value in point.values.items() if cell.kind is Apply}
    small = trials.urn.style("small", (1, 2))
    return lambda cell: near(old.pop((cell.key, cell.partials), ZERO) or small(cell))


def _cost(failure: Failure, trials: Trials) -> tuple:
    values = {cell: failure.point.values[cell] for cell in failure.cells}
    sizes = sum(near(value) for cell, value in values.items() if trials.urn.is_size(cell))
    return not failure.both_defined, sizes, sum(map(trials.urn.complexity, values, values.values()))
