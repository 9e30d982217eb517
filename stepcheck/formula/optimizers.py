"""The sets of minimizers and maximizers, as SymPy objects."""

import re
from contextlib import suppress
from typing import Any

import sympy

from stepcheck.formula.parsing import parse, parse_several
from stepcheck.formula.tree import Formula, FormulaError, OutOfReach


class Written(sympy.AtomicExpr):
    """A formula inside a SymPy object, kept as written so that SymPy cancels nothing in it."""

    is_commutative = True
    formula: Formula

    def __new__(cls, formula: Formula) -> Any:
        written = super().__new__(cls)
        written.formula = formula
        return written

    def __getnewargs__(self) -> tuple[Formula]:
        return (self.formula,)

    def _hashable_content(self) -> tuple[Any, ...]:
        return str(self.formula), self.formula

    def _sympystr(self, printer: Any) -> str:
        return str(self.formula)


class Optimizer(sympy.Expr):
    is_commutative = True
    is_number = False

    def __new__(cls, objective: Any, parameters: Any) -> Any:
        from stepcheck.formula.reading import read  # it imports this module

        if isinstance(parameters, str):
            parameters = parse_several(re.sub(r"^\s*[(\[](.*)[)\]]\s*$", r"\1", parameters))
        several = parameters if isinstance(parameters, tuple | list | sympy.Tuple) else [parameters]
        optimizer = super().__new__(cls, _held(objective), sympy.Tuple(*map(_held, several)))
        with suppress(OutOfReach):  # it has a meaning, and a check will say that it is out of reach
            read(optimizer)
        return optimizer

    def _latex(self, printer: Any) -> str:
        from stepcheck.formula.reading import read

        return read(self).latex


class argmin(Optimizer):
    """`argmin(objective, parameters)`: the set of parameters at which the objective is least.

    The objective is SymPy or text. The parameters are a symbol, an array, or a tuple of them.

    >>> argmin("(t - w*x - b)^2", "w, b")
    argmin((t - w*x - b)**2, (w, b))
    """


class argmax(Optimizer):
    """`argmax(objective, parameters)`: the set of parameters at which the objective is greatest."""


def _held(value: Any) -> Any:
    if isinstance(value, str | Formula):
        return Written(parse(value) if isinstance(value, str) else value)
    if not isinstance(value, sympy.Basic):
        raise FormulaError(f"An objective and its parameters are text or SymPy, not {type(value).__name__}.")
    return value
