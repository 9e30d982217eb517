"""Matrices as lists of numbers: multiplied row by column, and inverted by cofactors."""

from typing import Any

from stepcheck.formula import arrays, tree
from stepcheck.formula.tree import Formula
from stepcheck.refuter.duals import Value
from stepcheck.refuter.evaluation import Bindings, Evaluator
from stepcheck.refuter.intervals import ONE, CannotTell, whole

Rows = list[list[Any]]
LARGEST_INVERTED = 4


class MatrixEvaluator(Evaluator):
    # The tables met inside one outermost product. Without them, n factors would take 4^n times as long.
    known: dict[tuple, Any] | None = None

    def of_matrices(self, node: Formula, scope: Bindings) -> Any:
        if self.known is None:
            self.known = {}
            try:
                return self.of_matrices(node, scope)
            finally:
                self.known = None
        if isinstance(node, arrays.Table):
            return tuple(value for row in self._rows(node, scope) for value in row)
        tables = [self._rows(arg, scope) for arg in node.args if isinstance(arg, arrays.Table)]
        if isinstance(node, arrays.Determinant):
            return self._determinant(tables[0])
        row, column = (whole(self.value(arg, scope)) - 1 for arg in node.args[-2:])
        if not (0 <= row < len(tables[0]) and 0 <= column < len(tables[-1][0])):
            raise CannotTell
        if isinstance(node, arrays.ProductEntry):
            self.arithmetic.spend(len(tables[1]) * 3**self.depth)
            pairs = zip(tables[0][row], (each[column] for each in tables[1]), strict=True)
            return self.combine(tree.Plus, [left * right for left, right in pairs])
        if (key := id(tables[0]),) not in self.known:
            self.known[key,] = self._determinant(tables[0])
        return self.call("/", self._cofactor(tables[0], column, row), self.known[key,])

    def _rows(self, table: arrays.Table, scope: Bindings) -> Rows:
        assert self.known is not None
        key = (id(table), *(scope.get(name) for name in table.names), *(each.step for each in self.nudges))
        if key not in self.known:
            rows = [[self.value(*part) for part in self.parts(*row)] for row in self.parts(table, scope)]
            if not (rows and rows[0]):
                raise CannotTell
            self.known[key] = rows
        return self.known[key]

    def _determinant(self, rows: Rows) -> Value:
        if len(rows) > LARGEST_INVERTED:
            raise CannotTell
        self.arithmetic.spend(len(rows) * 3**self.depth)
        terms = [value * self._cofactor(rows, 0, column) for column, value in enumerate(rows[0])]
        return self.combine(tree.Plus, terms)

    def _cofactor(self, rows: Rows, row: int, column: int) -> Any:
        minor = [each[:column] + each[column + 1 :] for each in rows[:row] + rows[row + 1 :]]
        size = self._determinant(minor) if minor else ONE
        return -size if (row + column) % 2 else size
