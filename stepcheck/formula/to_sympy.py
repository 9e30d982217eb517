"""Turn a tree into ordinary SymPy, which reorders and cancels as it always does."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from stepcheck.formula import optimizers
from stepcheck.formula.calls import COMPARISONS
from stepcheck.formula.definitions import unfold
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, Formula, FormulaError, Key, OutOfReach
from stepcheck.formula.functions import COUNTS

_LARGEST = 100_000  # SymPy works out a power or a factorial of numbers in full, however long it takes
_MOST_COMPARED = 12  # it also compares every two arguments of Max and Min
_BUILDERS: dict[str, Callable[..., Any]] = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "neg": lambda value: -value,
    "/": lambda top, bottom: top / bottom,
    "**": sympy.Pow,
    "Derivative": sympy.Derivative,
    "Piecewise": lambda *args: sympy.Piecewise(*zip(args[::2], args[1::2], strict=True)),
    "in": lambda value, *values: sympy.Contains(value, sympy.FiniteSet(*values)),
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "true": lambda: sympy.true,
} | {sign: getattr(sympy, name) for name, sign in COMPARISONS.items()}


def to_sympy(formula: Formula) -> Any:
    """Unknowns keep what they declared. Those from text are real, or are the book's own symbols."""
    formula = unfold(formula)
    nodes = list(formula.walk())
    arrays = {node.name: node for node in nodes if node.op == "entry"}
    # As in a check, a counter and a bare subscript are integers, and so is an upper limit.
    places = [arg for node in nodes if node.op == "entry" for arg in node.args]
    places += [arg for node in nodes if node.op in ("Sum", "Product") for arg in node.args[1:]]
    integers = {"i", "j", "k"} | {place.name for place in places if place.op == "symbol"}
    traits: dict[Key, frozenset[str]] = {("symbol", name, 0): frozenset({"integer"}) for name in integers}
    traits |= {("symbol", name, 0): frozenset({"integer", "positive"}) for name in COUNTS}
    traits |= {node.key: node.traits for node in nodes if node.traits is not None}

    def assumptions(node: Formula) -> dict[str, bool]:
        declared = traits.get(node.key) if node.traits is None else node.traits
        return dict.fromkeys(declared or ["real"], True)

    def convert(node: Formula, whole: bool = False) -> Any:
        op, name = node.op, node.name
        if op in ("symbol", "array"):
            if whole and name in arrays:
                return sympy.IndexedBase(name, **assumptions(arrays[name]))
            return sympy.Symbol(name, **assumptions(node))
        args = [convert(arg, op == "apply" or op in OPTIMIZERS) for arg in node.args]
        if op == "number":
            return sympy.Rational(Fraction(name))
        if op == "entry":
            return sympy.IndexedBase(name, **assumptions(node))[tuple(args)]
        if op == "apply":
            return sympy.Function(name, **assumptions(node))(*args)
        if op in BINDERS:
            return getattr(sympy, op)(args[0], tuple(args[1:]))
        if op in OPTIMIZERS:
            return getattr(optimizers, op)(args[0], args[1:])
        if op == "constant":
            return getattr(sympy, name)
        if name in ("Max", "Min") and len(args) > _MOST_COMPARED:
            return getattr(sympy, name)(*args, evaluate=False)
        if _is_huge(name or op, args):
            raise OutOfReach(f"{node} is too large a number to work out. Use a symbol for it.")
        try:
            return (getattr(sympy, name) if op == "call" else _BUILDERS[op])(*args)
        except (TypeError, ValueError, NotImplementedError) as error:
            raise FormulaError(f"SymPy cannot hold {node}. Look for a part that is not defined.") from error

    return convert(formula)


def _is_huge(function: str, args: list[Any]) -> bool:
    """Whether SymPy might come to write out a number of more than _LARGEST bits."""
    if function in ("**", "exp"):
        *base, exponent = args
        # SymPy turns exp(n*log(2)) and (2**x)**(n/x) into 2**n.
        bits = sum(map(_bits, [*base, *exponent.atoms(sympy.log)]))
        sizes = [*exponent.atoms(sympy.Rational), _size(exponent)]
        return bool(max(bits, int(args[0].is_number)) * max(map(abs, sizes)) > _LARGEST)
    if function == "binomial" and args[0].is_number and not args[0].is_Rational:
        return _size(args[1]) > 20  # it multiplies out the product
    if function in ("factorial", "gamma", "loggamma", "digamma", "binomial"):
        return max(20, _bits(args[0])) * _size(args[-1]) > _LARGEST
    return False


def _bits(expr: Any) -> int:
    return sum(max(abs(part.p), part.q).bit_length() - 1 for part in expr.atoms(sympy.Rational))


def _size(expr: Any) -> float:
    """The size of a plain number, or 0 for anything else."""
    if not expr.is_number or expr.has(sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative):
        return 0
    size = abs(expr.evalf(5))
    return float(size) if size.is_Float else 0
