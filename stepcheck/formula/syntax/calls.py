"""What `name(args)` means, in SymPy's syntax."""

from collections.abc import Sequence

from stepcheck.formula import tree
from stepcheck.formula.functions import ALSO_NAMES, ARITY, LACKING, MANY, NAMED_LAWS, SPELLINGS
from stepcheck.formula.limits import MAX_DEPTH, TOO_DEEP
from stepcheck.formula.syntax.tokens import GREEK
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Call, Formula, FormulaError, Number, OutOfReach, combined, number


class Group(tree.Named):
    """A "tuple", "set", "interval" or "range". It is only ever on the way to becoming something else."""


_COMPARISONS: dict[str, Relation] = {"Eq": "=", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}
_BINDERS = {kind.word: kind for kind in (tree.Sum, tree.Product, tree.Integral)}
_OPERATORS = {"Not": tree.Not, "Rational": tree.Quotient, "Pow": tree.Power}

SETS = "Write `t in {0, 1}` for some values, `0 <= t <= 1` for an interval, or `t in Z` for a whole number."
DOTS = "Dots are read only in a range. Write the terms with an index, as in `Sum(x[i], (i, 1, N))`."
ORDER = "The order of a derivative must be a whole number, as in `Derivative(f(x), (x, 2))`."

_ENTROPIES = ("H_rm", "h_rm", "I_rm", "H_bb")
# Names for a model that are one slip away from a known function.
_ORDINARY = frozenset(
    """cost prob pred mae mix sim lin err logp logq logl logf logz logits nll pos bar main mid gain
    gen norm1 norm2 part sub sup dif lag low tau""".split()  # noqa: SIM905
)


def lacking(name: str) -> str:
    return f"The checker does not know {name}. Write it out with sums, exp, log or max, or define it."


def refuse_as_undefined(name: str, is_typed: bool) -> None:
    """Refuse a function that has a usual meaning, or that misses a known one by a slip."""
    stem, *tags = name.split("_")
    if name.lower() in LACKING or name in NAMED_LAWS or name in _ENTROPIES or "KL" in (stem, *tags):
        raise OutOfReach(lacking(name.removesuffix("_rm")))
    if name[1:] in ("log", "ln", "exp", "sqrt"):
        raise FormulaError(f"There is no function {name}. Write `{name[0]}*{name[1:]}(x)` for a product.")
    if (is_typed or stem == name.lower()) and (known := _nearest_function(name)):
        advice = f"Write `{name}*(x)` for a product, or give your own function another name."
        raise FormulaError(f"There is no function {name}. Did you mean {known}? {advice}")


def build(typed: str, args: Sequence[Formula]) -> Formula:
    """The tree for a call of a known function."""
    name = SPELLINGS[typed.lower()]
    if typed == "beta" and (len(args) != 2 or args[1].name == "theta"):
        advice = "Write `beta*(t - y)` for a product, or give your own function another name."
        raise FormulaError(f"`beta(a, b)` is the beta function. {advice}")
    least, most = ARITY[name]
    if typed in ("Beta", "Gamma", "Exp") and len(args) > most:
        raise OutOfReach(lacking(f"the {typed} law"))
    if not least <= len(args) <= most:
        count = f"at least {least}" if most == MANY else " or ".join(map(str, sorted({least, most})))
        raise FormulaError(f"{typed} takes {count} argument{'s' * (count[-1] != '1')}, but has {len(args)}.")
    first, *rest = args
    match name, rest:
        case _ if name in _BINDERS:
            return _binder(_BINDERS[name], first, rest)
        case _ if name in _COMPARISONS:
            return tree.Comparison(_COMPARISONS[name], *args)
        case _ if name in _OPERATORS:
            return _OPERATORS[name](*args)
        case "argmin" | "argmax", [named]:
            return (tree.Argmin if name == "argmin" else tree.Argmax)(first, *(members(named) or rest))
        case "Derivative", _:
            return _derivative(first, rest)
        case "Piecewise", _:
            if any(len(members(arg)) != 2 for arg in args):
                raise FormulaError("Give each case its condition: `Piecewise((x, x > 0), (0, True))`.")
            return tree.Piecewise(*(part for arg in args for part in arg.args))
        case "And" | "Or", _:
            return combined(tree.And if name == "And" else tree.Or, args)
        case "FiniteSet" | "Interval", _:
            return Group("set" if name == "FiniteSet" else "interval", *args)
        case "Contains", [Group("interval", ends)]:
            return between(first, ends, ("<=", "<="))
        case "Contains", [Group("set", options)] if options:
            return tree.Member(first, *options)
        case "Contains", _:
            raise FormulaError(SETS)
        case "log2" | "log10", _:
            return Call("log", first, number(int(name[3:])))
        case "log", [tree.Symbol("e")]:
            return Call("log", first, tree.Constant("E"))
        case "inv", _:
            return tree.Power(first, number(-1))
        case "Covariance", []:
            return tree.Covariance(first, first)
        case "hessian", _:
            return tree.Gradient(tree.Gradient(*args), *rest)
        case "Expectation" | "Variance" | "Covariance", _ if (
            len(args) - isinstance(args[-1], tree.Drawn) != most - 1
        ):
            raise FormulaError("Write an average as `E(X)`, `Var(X)`, `Cov(X, Y)` or `E(f(z), z ~ q)`.")
        case "Expectation" | "Variance" | "Covariance" | "Gradient" | "Transpose" | "Independent", _:
            return getattr(tree, name)(*args)
        case "sqnorm" | "l1norm", [_]:
            term = tree.Power(first, number(2)) if name == "sqnorm" else Call("Abs", first)
            return Call("norm", _binder(tree.Sum, term, rest))
    return Call(name, *args)


def between(value: Formula, ends: Sequence[Formula], signs: Sequence[Relation]) -> Formula:
    """The condition that `value` lies in an interval. An infinite end bounds nothing."""
    (low, high), (above, below) = ends, signs
    bounds = [tree.Comparison(above, low, value)] * (low != tree.Minus(tree.INFINITY))
    bounds += [tree.Comparison(below, value, high)] * (high != tree.INFINITY)
    return combined(tree.And, bounds) if bounds else tree.TRUE


def members(formula: Formula) -> tuple[Formula, ...]:
    return formula.args if isinstance(formula, Group) and formula.name == "tuple" else ()


def has_loose_factor(body: Formula, indices: Sequence[Formula]) -> bool:
    """Whether the last factor after a product sign lacks its index, so that it may stand outside."""
    if not isinstance(body, tree.Times | tree.Quotient):
        return False
    *others, last = (any(use in indices for use in factor.free()) for factor in body.args)
    return any(others) and not last


def is_range(formula: Formula) -> bool:
    return isinstance(formula, Group) and formula.name == "range"


def span(condition: Formula) -> tuple[Formula, ...]:
    """The index and the two ends in i = 1..N or 1 <= i <= N. Any other formula has none."""
    match condition:
        case tree.Comparison("=", index, ends) if is_range(ends):
            return index, *ends.args
        case tree.And(args=(tree.Comparison("<=", lower, index), tree.Comparison("<=", same, upper))):
            return (index, lower, upper) if index is same else ()
    return ()


def _nearest_function(name: str) -> str | None:
    """The known function that `name` misses by one letter, or by two that changed places."""
    typed = name.lower()
    if len(typed) < 3 or typed in _ORDINARY or name in GREEK.values():
        return None
    words = (known for known in SPELLINGS if len(known) > 2 and known not in ALSO_NAMES)
    near = (known for known in words if _shortened(known) & _shortened(typed))
    best = min(near, key=lambda known: sorted(known) != sorted(typed), default=None)
    return SPELLINGS[best] if best else None


def _shortened(word: str) -> set[str]:
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}


def _binder(kind: type[tree.Binder], body: Formula, ranges: Sequence[Formula]) -> Formula:
    if kind is tree.Integral and any(isinstance(limits, tree.Symbol) for limits in ranges):
        raise OutOfReach("An integral needs its limits, as in `Integral(f(x), (x, 0, oo))`.")
    for each in ranges or [Group("tuple")]:
        unlimited = (each, number(1), tree.unnamed_size(each)) if isinstance(each, tree.Symbol) else ()
        if len(limits := unlimited or span(each) or members(each)) != 3:
            raise FormulaError(f"Give the variable and both limits, as in `{kind.word}(f(i), (i, 1, N))`.")
        body = kind(body, *limits)
    return body


def _derivative(body: Formula, variables: Sequence[Formula]) -> Formula:
    orders: list[tuple[Formula, ...]] = []
    for place, variable in enumerate(variables):
        if isinstance(variable, Number) and place and not isinstance(variables[place - 1], Number | Group):
            orders[-1] = variables[place - 1], variable
        else:
            orders.append(variable.args if len(members(variable)) == 2 else (variable, number(1)))
    for variable, order in orders:
        if not (isinstance(order, Number) and order.name.isdigit()):
            raise OutOfReach(ORDER)
        if int(order.name) > MAX_DEPTH:
            raise FormulaError(TOO_DEEP)
        for _ in range(int(order.name)):
            body = tree.Derivative(body, variable)
    return body
