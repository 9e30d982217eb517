"""A point at which a step fails, written out for a reader."""

import sys
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from mpmath import libmp as mp

from stepcheck.formula import tree
from stepcheck.formula.arrays import Table, is_plain
from stepcheck.formula.tree import Apply, Entry, Formula, Unknown, number
from stepcheck.refuter.evaluation import Cell, written
from stepcheck.refuter.intervals import Interval, Real, near, possible_signs, size, width
from stepcheck.refuter.point import Point


@dataclass(frozen=True)
class Counterexample:
    values: dict[Formula, Formula]  # each unknown that matters and its value, sizes first
    lhs: str | None  # None where the side is undefined
    rhs: str | None
    rounded: frozenset[Formula] = field(default_factory=frozenset)  # irrational roots of a given, as decimals
    setting: tuple[str | Formula, ...] = ()  # the distributions and functions that it takes, in words


@dataclass(frozen=True)
class Failure:
    point: Point
    cells: list[Cell]
    lhs: Real | None
    rhs: Real | None

    @property
    def both_defined(self) -> bool:
        return self.lhs is not None and self.rhs is not None

    def written_out(self) -> Counterexample:
        self.point.arithmetic.work = sys.maxsize  # all that is evaluated here was evaluated before
        values, rounded = {}, set()
        for cell in self.cells:
            unknown, value = self._unknown(cell), self.point.values[cell]
            if isinstance(value, Fraction):
                values[unknown] = written(value)
            elif (definition := self._definition(cell)) and is_plain(definition):
                values[unknown] = definition
            else:
                digits = tree.Number(f"{abs(float(near(value))):.10g}")
                values[unknown] = digits if near(value) >= 0 else tree.Minus(digits)
                rounded.add(unknown)
        for digits_shown in (4, 8, 16, 32, 64, 128, 256, 512, 1024):
            decimals = [_decimal(side, digits_shown, self.point) for side in (self.lhs, self.rhs)]
            if decimals[0] != decimals[1] or self.lhs - self.rhs == 0:  # type: ignore[operator]
                break
        # A fraction is hard to compare with a decimal, so both sides take one form.
        sides = [side for side in (self.lhs, self.rhs) if side is not None]
        plain = all(isinstance(side, Fraction) and size(side) < 24 for side in sides)
        lhs, rhs = (
            str(side) if plain and text else text
            for side, text in zip((self.lhs, self.rhs), decimals, strict=True)
        )
        return Counterexample(values, lhs, rhs, frozenset(rounded))

    def _unknown(self, cell: Cell) -> Formula:
        if cell.kind is not Apply:
            return cell.kind(cell.name, *map(number, cell.args))
        evaluator = self.point.evaluator
        node, scope = evaluator.calls[cell._replace(partials=())]
        exact = cell.args in evaluator.uses[cell.key]
        args: dict[tuple, Formula] = {}  # a table is shown as its entries, one after another
        for place, (value, arg) in enumerate(zip(cell.args, node.args, strict=True)):
            entries: dict[tuple, Any] = {(place,): (value, arg, scope)}
            if isinstance(arg, Table):
                parts = [part for row in evaluator.parts(arg, scope) for part in evaluator.parts(*row)]
                entries = {(place, n): (value[n], *part) for n, part in enumerate(parts)}
            for where, (entry, *part) in entries.items():
                varied = any(each[0] == place for each in cell.partials)
                known = exact and isinstance(entry, Fraction) and not varied
                args[where] = written(entry) if known else evaluator.spell(*part)
        unknown: Formula = node.with_args(*args.values())
        for place, *subscripts in cell.partials:
            by = args.get((place, *subscripts)) or Entry(args[place,].name, *map(number, subscripts))
            unknown = tree.Derivative(unknown, by)
        return unknown

    def _definition(self, cell: Cell) -> Formula | None:
        evaluator = self.point.evaluator
        for instance in self.point.reads:
            if instance in self.point.solved and cell in self.point.solved[instance][0]:
                sides = instance.demand.condition.args
                for side, other in (sides, sides[::-1]):
                    if isinstance(side, Unknown) and evaluator.cell(side, instance.scope) == cell:
                        return evaluator.spell(other, instance.scope)
        return None


def _decimal(value: Real | None, digits: int, point: Point) -> str | None:
    """The value to so many digits, or its bounds if they are too far apart for one number to be fair."""
    if value is None:
        return None
    bounds: Interval = point.arithmetic.enclose(value)
    if 0 in possible_signs(bounds) and width(bounds) < 1e-30:
        return "0"
    for shown in range(digits, 2, -1):
        if (text := mp.to_str(bounds.low, shown)) == mp.to_str(bounds.high, shown):
            return text.removesuffix(".0")
    return _range(bounds)


def _range(bounds: Interval) -> str:
    margin = mp.mpf_shift(mp.mpf_add(mp.mpf_abs(bounds.low), mp.mpf_abs(bounds.high), 20), -10)
    low, high = mp.mpi_add((bounds.low, bounds.high), (mp.mpf_neg(margin), margin), 53)
    return f"between {mp.to_str(low, 4)} and {mp.to_str(high, 4)}"
