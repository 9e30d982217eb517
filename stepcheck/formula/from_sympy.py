"""Read a SymPy object or a Python number into a tree, losing nothing that it declares."""

import numbers
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.facts import InconsistentAssumptions
from sympy.core.function import AppliedUndef

from stepcheck.formula import calls
from stepcheck.formula.calls import joined
from stepcheck.formula.limits import MAX_DEPTH, MAX_DIGITS, MAX_NODES, TOO_DEEP, TOO_LARGE, TOO_MANY_DIGITS
from stepcheck.formula.optimizers import Optimizer, Written
from stepcheck.formula.tree import BINDERS, Formula, FormulaError, OutOfReach, number
from stepcheck.formula.functions import ARITY

_SIGNS = ("positive", "negative", "nonnegative", "nonpositive", "nonzero")
_ONE = number(1)
_ATOMS = {
    sympy.pi: Formula("constant", name="pi"),
    sympy.E: Formula("constant", name="E"),
    sympy.oo: Formula("constant", name="oo"),
    -sympy.oo: Formula("neg", (Formula("constant", name="oo"),)),
    sympy.true: calls.TRUE,
    sympy.false: calls.FALSE,
}
_FUNCTIONS = {getattr(sympy, name): name for name in ARITY if hasattr(sympy, name)}
_FACTOR_ORDER = {"number": 0, "constant": 1, "symbol": 2, "call": 4, "Derivative": 5} | dict.fromkeys(
    BINDERS, 6
)
_TOO_BIG = 10**MAX_DIGITS


def from_sympy(value: Any) -> Formula:
    if isinstance(value, Formula):
        return value
    if not isinstance(value, sympy.Basic):
        # NumPy's booleans are no kind of number, so they are known by their dtype.
        if isinstance(value, bool) or (getattr(value, "dtype", None) == "bool" and value.shape == ()):
            return calls.TRUE if value else calls.FALSE
        if isinstance(value, Decimal):
            if abs(value.adjusted()) > MAX_DIGITS:
                raise FormulaError(TOO_MANY_DIGITS)
            value = Fraction(value) if value.is_finite() else float(value)
        if isinstance(value, complex | sympy.MatrixBase):
            raise OutOfReach("The checker knows only real numbers. Write the step for one real entry.")
        if not isinstance(value, numbers.Real):
            raise TypeError(f"A formula is text, a SymPy expression or a number, not {type(value).__name__}.")
        value = sympy.sympify(value, strict=True)
    return _Reader().read(value, {}, 0)


class _Reader:
    def __init__(self) -> None:
        self.size = 0

    def read(self, expr: Any, bound: dict[str, Formula], depth: int) -> Formula:
        self.size += 1
        if depth > MAX_DEPTH or self.size > MAX_NODES:
            raise FormulaError(TOO_DEEP if depth > MAX_DEPTH else TOO_LARGE)

        def each(parts: Iterable[Any], scope: dict[str, Formula] = bound) -> list[Formula]:
            return [self.read(part, scope, depth + 1) for part in parts]

        match expr:
            case sympy.Symbol() | sympy.IndexedBase() | sympy.Idx():
                return _symbol(expr, bound)
            case sympy.Indexed():
                base = _symbol(expr.base, {})
                return Formula("entry", tuple(each(expr.indices)), base.name, base.traits)
            case sympy.Rational():
                return _rational(expr.p, expr.q)
            case sympy.Float():
                return _decimal(expr)
            case sympy.MatrixExpr():
                raise OutOfReach("The checker does not know matrices. Write the entries, with IndexedBase.")
            case sympy.Add():
                terms = sorted(each(expr.args), key=lambda term: (term.op == "neg", _is_number(term)))
                return Formula("+", tuple(terms))
            case sympy.Mul():
                return _product(each(expr.args))
            case sympy.Pow():
                return _power(*each(expr.args))
            case AppliedUndef() if expr.args:
                name = expr.func.__name__
                return Formula(
                    "apply", tuple(each(expr.args)), name, _traits(name, expr.func.default_assumptions)
                )
            case sympy.Sum() | sympy.Product() | sympy.Integral():
                ranges = []
                for variable, *limits in reversed(expr.limits):
                    if len(limits) != 2 or not isinstance(variable, sympy.Symbol | sympy.Idx):
                        raise OutOfReach(
                            "A sum or an integral needs a plain variable and both of its limits."
                        )
                    index = _symbol(variable, {}, binding=True)
                    ranges.append(Formula("tuple", (index, *each(limits, bound))))
                    bound = bound | {index.name: index}
                return calls.build(type(expr).__name__, [*each([expr.function], bound), *ranges[::-1]])
            case sympy.Derivative():
                orders = [Formula("tuple", tuple(each(pair))) for pair in expr.variable_count]
                return calls.build("Derivative", [*each([expr.expr]), *orders])
            case sympy.Piecewise():
                return Formula("Piecewise", tuple(each(part for case in expr.args for part in case.args)))
            case sympy.Contains(args=(value, sympy.Interval() as span)):
                signs = ["<" if is_open else "<=" for is_open in (span.left_open, span.right_open)]
                return calls.between(each([value])[0], each([span.start, span.end]), signs)
            case sympy.Contains(args=(value, sympy.FiniteSet() as values)):
                return Formula("in", tuple(each([value, *values.args])))
            case sympy.Contains():
                raise OutOfReach(
                    "A set must be a FiniteSet or an Interval. Declare an integer on its symbol."
                )
            case sympy.polygamma(args=(0, value)):
                return Formula("call", tuple(each([value])), "digamma")
            case Optimizer():
                return Formula(type(expr).__name__, tuple(each([expr.args[0], *expr.args[1]])))
            case Written():
                return expr.formula
        if type(expr) in _FUNCTIONS:
            name = _FUNCTIONS[type(expr)]
            plain = isinstance(expr, sympy.Function) and len(expr.args) <= ARITY[name][1]
            return (
                Formula("call", tuple(each(expr.args)), name) if plain else calls.build(name, each(expr.args))
            )
        if not expr.args and expr in _ATOMS:
            return _ATOMS[expr]
        if expr in (sympy.nan, sympy.zoo):
            raise FormulaError(f"The formula holds {expr}, which is no number. Look for a division by zero.")
        raise OutOfReach(calls.lacking(type(expr).__name__))


def _symbol(expr: Any, bound: dict[str, Formula], binding: bool = False) -> Formula:
    label = expr if isinstance(expr, sympy.Symbol) else expr.label
    if not isinstance(label, sympy.Symbol):
        raise OutOfReach("An array or an index must be named by a symbol.")
    name = f"{label.name}_dummy{label.dummy_index}" if isinstance(label, sympy.Dummy) else label.name
    facts = label.assumptions0 | expr.assumptions0
    if isinstance(expr, sympy.Idx):
        if len(expr.args) > 1 and not binding and name not in bound:
            raise OutOfReach(f"The range of Idx {name} cannot be read. Use a Symbol, and give its bounds.")
        facts |= {"integer": True}
    found = Formula("symbol", name=name, traits=_traits(name, facts))
    if bound.get(name, found) != found:
        raise FormulaError(
            f"Two different SymPy symbols are named {name}, and one is bound. Use one of them."
        )
    return found


def _traits(name: str, facts: dict[str, bool | None]) -> frozenset[str]:
    traits = _traits_of(frozenset(fact for fact in facts.items() if fact[1] is not None))
    if traits is None:
        raise OutOfReach(f"{name} assumes more than the checker knows: only real, integer and a sign.")
    return traits


@lru_cache(maxsize=256)
def _traits_of(facts: frozenset[tuple[str, bool]]) -> frozenset[str] | None:
    """The traits that say just what these assumptions say of a real number, if there are any."""
    declared = dict(facts)
    if declared.get("real") is False or (declared.get("complex") and not declared.get("real")):
        return None
    try:
        known = sympy.Symbol("x", **declared | {"real": True}).assumptions0
    except InconsistentAssumptions:
        return None
    signs = [sign for sign in _SIGNS if known.get(sign)]
    traits = signs[:1] if known.get("nonzero") else signs
    traits += ["integer"] * bool(known.get("integer"))
    implied = sympy.Symbol("x", real=True, **dict.fromkeys(traits, True)).assumptions0
    return frozenset(traits) if known.items() <= implied.items() else None


def _rational(top: int, bottom: int) -> Formula:
    if max(abs(top), bottom) >= _TOO_BIG:
        raise FormulaError(TOO_MANY_DIGITS)
    size = number(abs(top)) if bottom == 1 else Formula("/", (number(abs(top)), number(bottom)))
    return Formula("neg", (size,)) if top < 0 else size


def _decimal(value: Any) -> Formula:
    """The short decimal that a float is, to within four units in its last place."""
    if not value.is_zero and not 1e-308 < abs(float(value)) < 1e308:
        raise FormulaError("A float must lie between 1e-308 and 1e308 in size. Use Rational for others.")
    exact = abs(Fraction(sympy.Rational(value)))
    bits = value._prec
    short = Context(prec=min(12, max(bits * 3 // 10 - 3, 1))).divide(exact.numerator, exact.denominator)
    # 0.1 + 0.2 has picked up rounding errors, but the half in 1e15 + 0.5 is meant.
    slack = Fraction(81, 10) if exact.denominator > 1024 else 1
    if abs(Fraction(short) - exact) > exact * slack / 2**bits:
        raise FormulaError(
            f"The float {float(value)!r} is a rounded number, and a proof needs an exact one. "
            'Write Rational(1, 3) for 1/3 and sqrt(2) for 2**0.5, or give the formula as text: "1/3".'
        )
    short = short.normalize(Context())
    size = Formula("number", name=format(short, "f" if -7 < short.adjusted() < 12 else "e").replace("+", ""))
    return Formula("neg", (size,)) if value < 0 else size


def _is_number(term: Formula) -> bool:
    return term.op in ("number", "neg", "/") and (term.op == "number" or all(map(_is_number, term.args)))


def _power(base: Formula, exponent: Formula) -> Formula:
    if exponent.op == "neg" and _is_number(exponent):
        return Formula("/", (_ONE, _power(base, exponent.args[0])))
    if exponent == _rational(1, 2):
        return Formula("call", (base,), "sqrt")
    return base if exponent == _ONE else Formula("**", (base, exponent))


def _product(factors: list[Formula]) -> Formula:
    """Gather the sign and the divisors. A sum stays beside the fraction, as in (1/N) Σ."""
    negative, above, below = False, [], []
    for factor in factors:
        if factor.op == "neg":
            negative, factor = not negative, factor.args[0]
        top, *bottom = factor.args if factor.op == "/" else [factor]
        above += [top] * (top != _ONE)
        below += bottom
    for side in (above, below):
        side.sort(key=lambda factor: _FACTOR_ORDER.get(factor.op, 3))
    if below:
        beside = [
            factor for factor in above if factor.op in BINDERS and all(f.op not in BINDERS for f in below)
        ]
        over = above[: len(above) - len(beside)] or [_ONE]
        above = [Formula("/", (joined("*", over), joined("*", below))), *beside]
    product = joined("*", above or [_ONE])
    return Formula("neg", (product,)) if negative else product
