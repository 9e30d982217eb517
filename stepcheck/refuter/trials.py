"""Testing a step at one point after another, within an allowance of work."""

import sys
from fractions import Fraction

from stepcheck.claim import Claim
from stepcheck.formula import tree
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Apply, Entry, number
from stepcheck.refuter.counterexample import Failure
from stepcheck.refuter.drawing import Draw, Urn
from stepcheck.refuter.edges import SIDES, Edge
from stepcheck.refuter.evaluation import Cell
from stepcheck.refuter.instances import Demand, Demands, Instance
from stepcheck.refuter.intervals import Arithmetic, CannotTell, OutOfWork, Undefined, is_finite, near
from stepcheck.refuter.point import Move, Point


class Trials:
    def __init__(self, claim: Claim, is_partial: bool = False):
        """A partial claim is defined only for sizes up to 2, and a side that is undefined is no failure."""
        self.claim, self.demands, self.is_partial = claim, Demands(claim), is_partial
        self.urn = Urn(claim, 2 if is_partial else sys.maxsize)
        self.sides = () if claim.is_about_optimizers else (claim.lhs, claim.rhs)
        self.work = 0
        self.has_witness = False  # whether some point has met the givens
        self.closest: tuple[Fraction, Point] | None = None  # where an inequality held by the least margin

    def run(
        self,
        draw: Draw,
        arithmetic: Arithmetic,
        *,
        givens_only: bool = False,
        edge: Edge | None = None,
        side: Relation | None = None,
        start: Point | None = None,
        change: Move | None = None,
    ) -> Failure | None:
        """Build one point, at or beside `edge` or with `change` made to `start`, and test the step there."""
        point, work = Point(self.claim, self.demands, draw, self.urn.random, arithmetic), arithmetic.work
        if start and change:
            point.values = {cell: near(value) for cell, value in start.values.items()} | change
            point.kept = change
        wishes = []
        if edge:
            side = side or self.urn.random.choice((SIDES[0], *SIDES))
            demand = Demand(tree.Comparison(side, edge[0], number(0)), tuple(edge[1]))
            wishes.append(Instance(demand, tuple(edge[1].values())))
        # Any entry can meet a given that treats all alike. But x[i] = 1/i is not met where x[0] is in use.
        in_use = () if givens_only and not self.demands.continued else self.sides
        try:
            if point.settle(in_use, wishes):
                self.has_witness = True
                if edge and side == "=":
                    point.evaluator.zero = *edge, point.reads[wishes[0]]
                return None if givens_only else self._test(point)
        except (CannotTell, Undefined, OutOfWork):
            pass
        finally:
            self.work -= work - arithmetic.work + 40 + len(point.values)
        return None

    def _test(self, point: Point) -> Failure | None:
        evaluator, in_use = point.evaluator, point.count_uses()
        evaluator.reads = {}
        values: list = []
        for side in self.sides:
            try:
                values.append(evaluator.value(side, {}))
            except Undefined:
                values.append(None)
        lhs, rhs = values
        # An entry that came into use only now has not been held to the givens.
        if values.count(None) > (not self.is_partial) or in_use != point.count_uses():
            return None
        if lhs is not None and rhs is not None and evaluator.compare(self.claim.relation, lhs - rhs):
            margin = abs(near(lhs - rhs))
            if margin and (self.closest is None or margin < self.closest[0]):
                self.closest = margin, point
            return None
        if not all(is_finite(value) for value in values):
            return None  # a number past all bounds cannot be shown
        cells = dict(evaluator.reads)
        for _ in range(2):
            for instance, reads in point.reads.items():
                if not instance.values or any(cell in cells and cell.args for cell in reads):
                    cells |= reads
        return Failure(point, sorted(cells, key=self._order), lhs, rhs)

    def _order(self, cell: Cell) -> tuple:
        return not self.urn.is_size(cell), cell.kind is Apply, cell.name, cell.args * (cell.kind is Entry)
