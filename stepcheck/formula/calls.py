"""What `name(args)` means, in SymPy's syntax."""

from collections.abc import Sequence

from stepcheck.formula import tree
from stepcheck.formula.functions import ARITY, LACKING, MANY, SPELLINGS
from stepcheck.formula.limits import MAX_DEPTH, TOO_DEEP
from stepcheck.formula.tokens import GREEK
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Call, Formula, FormulaError, Number, OutOfReach, combined, number


class Group(tree.Named):
    """A "tuple", "set" or "interval". It is only ever an argument on the way to becoming something else."""


_COMPARISONS: dict[str, Relation] = {"Eq": "=", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}
_BINDERS = {kind.word: kind for kind in (tree.Sum, tree.Product, tree.Integral)}
_OPERATORS = {"Not": tree.Not, "Rational": tree.Quotient, "Pow": tree.Power}

BAR = "Write Abs(x) for |x|, and p(t, x) for p(t | x). Give a joint density another name."
SETS = (
    "Write `t in {0, 1}` for a set of values, or `0 <= t <= 1` for an interval. "
    'For any whole number, use SymPy: Symbol("t", integer=True).'
)
LOOP = "Write a sum as Sum(x[i], (i, 1, N)), and cases as Piecewise((x, x > 0), (0, True))."
EULER = "Write exp(x) for a power of Euler's number, and E for the number. Give a variable another name."

# Before a bracketed sum, these are factors far more often than functions.
_FACTORS = ("a", "b", "c", "k", "m", "n", "t", "w", "x", "D", "alpha", "eta", "lambda", "lam")
# So are these before (1 - ...).
_PROBABILITIES = ("y", "p", "q", "mu", "theta", "y_hat")
# Names for a model that are one slip away from a known function.
_ORDINARY = frozenset(
    """cost prob pred mae mix sim lin err logp logq logl logf logz logits nll pos bar main mid gain
    gen norm1 norm2 part sub sup dif lag low tau""".split()  # noqa: SIM905
)


def product_or_call(name: str) -> str:
    return (
        f"Write {name}*(...) for a product. If {name} is your own function, give it another name, "
        "and put any index among its arguments, as in y(x[i], k, theta)."
    )


def lacking(name: str) -> str:
    return f"The checker does not know {name}. Write it out with Sum, exp, log, Abs, Max or Piecewise."


def build(typed: str, args: Sequence[Formula]) -> Formula:
    """The tree for a call of a known function, or else of an undefined one."""
    name = "KroneckerDelta" if typed == "delta" and len(args) == 2 else SPELLINGS.get(typed.lower())
    if name is None:
        return _undefined(typed, args)
    if typed == "beta" and (len(args) != 2 or args[1].name == "theta"):
        raise FormulaError(f"beta(a, b) is the beta function. {product_or_call(typed)}")
    least, most = ARITY[name]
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
            return (tree.Argmin if name == "argmin" else tree.Argmax)(first, *(_members(named) or rest))
        case "Derivative", _:
            return _derivative(first, rest)
        case "Piecewise", _:
            if any(len(_members(arg)) != 2 for arg in args):
                raise FormulaError("Write each case as (value, condition): Piecewise((x, x > 0), (0, True)).")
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
        case "log", _ if any(isinstance(arg, tree.Symbol) and arg.name == "e" for arg in args):
            raise FormulaError(EULER)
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


def _members(formula: Formula) -> tuple[Formula, ...]:
    return formula.args if isinstance(formula, Group) and formula.name == "tuple" else ()


def _undefined(name: str, args: Sequence[Formula]) -> Formula:
    if not args:
        raise FormulaError(f"{name}() has no arguments. Write {name} alone, or say what it depends on.")
    if name.lower() in LACKING:
        raise OutOfReach(lacking(name))
    if name[1:] in ("log", "ln", "exp", "sqrt"):
        raise FormulaError(f"There is no function {name}. Write {name[0]}*{name[1:]}(...) for a product.")
    if known := _nearest_function(name):
        raise FormulaError(f"There is no function {name}. Did you mean {known}? {product_or_call(name)}")
    if name == "N" and len(args) > 1:
        raise FormulaError("Write Normal(t, mean, variance) for the Gaussian density.")
    if len(args) == 1:
        if name == "S" and isinstance(args[0], Number):
            return args[0]
        if name == "sigma":
            raise FormulaError(f"Write sigmoid(z) for the sigmoid. {product_or_call(name)}")
        factor = name in _FACTORS or name[-1].isdigit() and "_" in name and name[0] not in "fgh"
        factor |= name in _PROBABILITIES and args[0].args[:1] == (number(1),)
        if name in ("N", "K", "pi") or (factor and isinstance(args[0], tree.Plus)):
            raise FormulaError(product_or_call(name))
    return tree.Apply(name, *args)


def _nearest_function(name: str) -> str | None:
    """The known function that `name` misses by one letter, or by two that changed places."""
    typed = name.lower()
    if len(typed) < 3 or typed in _ORDINARY or name in GREEK.values():
        return None
    near = (known for known in SPELLINGS if len(known) > 2 and _shortened(known) & _shortened(typed))
    best = min(near, key=lambda known: sorted(known) != sorted(typed), default=None)
    return SPELLINGS[best] if best else None


def _shortened(word: str) -> set[str]:
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}


def _binder(kind: type[tree.Binder], body: Formula, ranges: Sequence[Formula]) -> Formula:
    if kind is tree.Integral and any(isinstance(limits, tree.Symbol) for limits in ranges):
        raise OutOfReach("An integral needs its limits, as in Integral(f(x), (x, 0, oo)).")
    if not ranges or any(len(_members(limits)) != 3 for limits in ranges):
        raise FormulaError(f"Give the variable and both of its limits, as in {kind.word}(f(i), (i, 1, N)).")
    for limits in ranges:
        body = kind(body, *limits.args)
    return body


def _derivative(body: Formula, variables: Sequence[Formula]) -> Formula:
    orders: list[tuple[Formula, ...]] = []
    for place, variable in enumerate(variables):
        if isinstance(variable, Number) and place and not isinstance(variables[place - 1], Number | Group):
            orders[-1] = variables[place - 1], variable
        else:
            orders.append(variable.args if len(_members(variable)) == 2 else (variable, number(1)))
    for variable, order in orders:
        if not (isinstance(order, Number) and order.name.isdigit()):
            example = "Derivative(f(x), (x, 2))"
            raise OutOfReach(f"The order of a derivative must be a whole number, as in {example}.")
        if int(order.name) > MAX_DEPTH:
            raise FormulaError(TOO_DEEP)
        for _ in range(int(order.name)):
            body = tree.Derivative(body, variable)
    return body
