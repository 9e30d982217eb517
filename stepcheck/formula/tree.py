"""A formula as it was written. The page prints this tree, and the checker proves it.

=====================  ===========================================================================
op                     name and args
=====================  ===========================================================================
number                 name is an exact literal with no sign: "2", "0.5", "1e-3"
constant               name is "pi", "E" or "oo"
symbol                 name
entry                  name[args], one entry of an array
apply                  name(args), a value of an undefined function
array                  name, a whole array handed to an undefined function
``+ *``                two or more args; a - b is a + neg(b)
``neg / **``           one, two and two args
call                   name(args), a known function: see vocabulary.py
defined                a name that the author defined: what it stands for, then its own args
Sum Product Integral   body, bound symbol, lower limit, upper limit
Derivative             body, and the symbol, entry or function value that varies
Piecewise              value, condition, value, condition, ...; undefined where none holds
argmin argmax          objective, then a symbol for each parameter or array of parameters
``= != < <= > >=``     two args
in                     a value, then the values that it may take
and or not true        conditions
=====================  ===========================================================================
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

BINDERS = ("Sum", "Product", "Integral")
OPTIMIZERS = ("argmin", "argmax")
RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
CONDITIONS = (*RELATIONS, "in", "and", "or", "not", "true")
UNKNOWNS = ("symbol", "entry", "apply")

# An unknown is known by its op, its name and its number of subscripts or arguments.
Key = tuple[str, str, int]


class FormulaError(ValueError):
    """A formula cannot be read, or has no meaning."""


class OutOfReach(FormulaError):
    """A formula has a meaning, but uses mathematics that the checker does not know."""


@dataclass(frozen=True)
class Formula:
    """A formula in its written order and form, with nothing cancelled."""

    op: str
    args: tuple[Formula, ...] = ()
    name: str = ""
    # What a SymPy unknown declares: "integer", "positive", "nonnegative", "negative", "nonpositive"
    # or "nonzero". Text declares nothing, and has None.
    traits: frozenset[str] | None = None
    # For a defined name, the equation that defines it.
    definition: Formula | None = field(default=None, compare=False)

    @property
    def key(self) -> Key:
        return self.op, self.name, len(self.args)

    def with_args(self, *args: Formula) -> Formula:
        return replace(self, args=args)

    def swapped(self, swaps: Mapping[Formula, Formula]) -> Formula:
        """Put formulas in place of others, wherever they stand, bound or not."""
        return swaps.get(self) or self.with_args(*(arg.swapped(swaps) for arg in self.args))

    def walk(self) -> Iterator[Formula]:
        """Yield this formula and everything in it, in written order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.args))

    def free(self, bound: frozenset[str] = frozenset()) -> Iterator[Formula]:
        """Yield each use of an unknown, less the symbols that a sum, product or integral binds."""
        if self.op in BINDERS:
            body, index, *limits = self.args
            yield from body.free(bound | {index.name})
            inside = limits
        elif self.op == "defined":
            inside = [self.args[0]]
        else:
            if self.op in UNKNOWNS and not (self.op == "symbol" and self.name in bound):
                yield self
            inside = list(self.args)
        for arg in inside:
            yield from arg.free(bound)

    # The printers and SymPy load late, because they import this module.

    @property
    def latex(self) -> str:
        """The formula as LaTeX, in its written order and form."""
        from stepcheck.formula.latex import to_latex

        return to_latex(self)

    @property
    def expr(self) -> Any:
        """The formula as an ordinary SymPy expression."""
        from stepcheck.formula.to_sympy import to_sympy

        return to_sympy(self)

    def __str__(self) -> str:
        from stepcheck.formula.text import to_text

        return to_text(self)

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    def _sympy_(self) -> Any:
        return self.expr

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


def number(value: int) -> Formula:
    digits = Formula("number", name=str(abs(value)))
    return digits if value >= 0 else Formula("neg", (digits,))


def symbol(name: str) -> Formula:
    return Formula("symbol", name=name)


def negative(formula: Formula) -> Formula:
    return Formula("neg", (formula,))


def difference(first: Formula, second: Formula) -> Formula:
    return Formula("+", (first, negative(second)))
