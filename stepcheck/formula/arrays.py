"""Vectors and matrices inside a claim, where every formula stands for one number.

A matrix is the formula for its entry (ROW, COLUMN). A vector has one column, and a number one row too.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

from stepcheck.formula import tree
from stepcheck.formula.substitution import substitute
from stepcheck.formula.tree import Formula, Symbol, number

ROW, COLUMN, ONE = Symbol("#ROW"), Symbol("#COLUMN"), number(1)


class Table(tree.Counted):
    """A list of rows, each of which is a list of numbers. Only the kinds below, and a function, take one."""

    @cached_property
    def names(self) -> set[str]:
        return tree.free_names([self], Symbol)

    @property
    def grid(self) -> Grid:
        row: Any = self.body
        return Grid(row.body, self.upper, row.upper)


class ProductEntry(Formula):
    """Two tables, a row and a column."""


class InverseEntry(Formula):
    """A table, a row and a column."""


class Determinant(Formula):
    """A table."""


class Grid(NamedTuple):
    body: Formula
    rows: Any = ONE  # both are None for a multiple of an identity whose size is not known yet
    columns: Any = ONE

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.rows, self.columns

    @property
    def sizes(self) -> list[Any]:
        return [size for size in self.shape if size != ONE]

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def places(self) -> list[Symbol]:
        return [place for place, size in zip((ROW, COLUMN), self.shape, strict=True) if size != ONE]

    @property
    def transposed(self) -> Grid:
        return Grid(self.at(COLUMN, ROW), self.columns, self.rows)

    @property
    def table(self) -> Table:
        return Table(Table(self.body, COLUMN, ONE, self.columns), ROW, ONE, self.rows)

    @property
    def described(self) -> str:
        if self.rows is None:
            return "a square matrix"
        return f"{self.rows} × {self.columns}" if self.rank else "a number"

    def at(self, row: Formula, column: Formula = ONE) -> Formula:
        return substitute(self.body, {ROW.name: row, COLUMN.name: column})

    def holding(self, body: Formula) -> Grid:
        return self._replace(body=body)

    def sized(self, size: Formula | None) -> Grid:
        return grid_of(self.body, size, size) if self.rows is None else self

    def times(self, other: Grid) -> Grid:
        entry = ProductEntry(self.table, other.table, ROW, COLUMN)
        return grid_of(entry, self.rows, other.columns)

    def total(self) -> Formula:
        """The sum of all entries."""
        body = self.body
        for place, size in zip(self.places, self.sizes, strict=True):
            body = tree.Sum(body, place, ONE, size)
        return body


def grid_of(body: Formula, rows: Formula | None, columns: Formula | None) -> Grid:
    lone = {place.name: ONE for place, size in ((ROW, rows), (COLUMN, columns)) if size == ONE}
    return Grid(substitute(body, lone), rows, columns)


def identity(size: Formula | None) -> Grid:
    return grid_of(tree.Call("KroneckerDelta", ROW, COLUMN), size, size)


def named(value: Formula, rows: Formula, columns: Formula) -> Grid:
    """The entries of x, x[i] or f(t) take further subscripts."""
    shape, kind = Grid(value, rows, columns), tree.Apply if isinstance(value, tree.Apply) else tree.Entry
    return shape.holding(kind(value.name, *value.args, *shape.places)) if shape.rank else shape


def is_plain(formula: Formula) -> bool:
    """Whether it holds nothing that only a claim has, so that a reader could have written it."""
    return not any(part.name.startswith("#") or isinstance(part, Table) for part in formula.walk())
