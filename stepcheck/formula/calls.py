"""What `name(args)` means, in SymPy's syntax."""

from collections.abc import Sequence

from stepcheck.formula.limits import MAX_DEPTH, TOO_DEEP
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, Formula, FormulaError, OutOfReach, number
from stepcheck.formula.functions import ARITY, LACKING, MANY, SPELLINGS, nearest_function

TRUE = Formula("true")
FALSE = Formula("not", (TRUE,))
COMPARISONS = {"Eq": "=", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}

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


def product_or_call(name: str) -> str:
    return (
        f"Write {name}*(...) for a product. If {name} is your own function, give it another name, "
        "and put any index among its arguments, as in y(x[i], k, theta)."
    )


def lacking(name: str) -> str:
    return f"The checker does not know {name}. Write it out with Sum, exp, log, Abs, Max or Piecewise."


def joined(op: str, args: Sequence[Formula]) -> Formula:
    return args[0] if len(args) == 1 else Formula(op, tuple(args))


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
    if name in BINDERS:
        return _binder(name, first, rest)
    if name in OPTIMIZERS:
        return Formula(name, (first, *(rest[0].args if rest[0].op == "tuple" else rest)))
    if name in COMPARISONS:
        return Formula(COMPARISONS[name], tuple(args))
    match name:
        case "Derivative":
            return _derivative(first, rest)
        case "Piecewise":
            if any(arg.key != ("tuple", "", 2) for arg in args):
                raise FormulaError("Write each case as (value, condition): Piecewise((x, x > 0), (0, True)).")
            return Formula(name, tuple(part for arg in args for part in arg.args))
        case "And" | "Or":
            return joined(name.lower(), args)
        case "Not" | "FiniteSet" | "Interval" | "Rational" | "Pow":
            ops = {"Not": "not", "FiniteSet": "set", "Interval": "interval", "Rational": "/", "Pow": "**"}
            return Formula(ops[name], tuple(args))
        case "Contains" if rest[0].op == "interval":
            return between(first, rest[0].args, ("<=", "<="))
        case "Contains":
            if rest[0].op != "set" or not rest[0].args:
                raise FormulaError(SETS)
            return Formula("in", (first, *rest[0].args))
        case "log2" | "log10":
            return Formula("call", (first, number(int(name[3:]))), "log")
        case "log" if any(arg.key == ("symbol", "e", 0) for arg in args):
            raise FormulaError(EULER)
        case "sqnorm" | "l1norm" if rest:
            term = Formula("**", (first, number(2))) if name == "sqnorm" else Formula("call", (first,), "Abs")
            return Formula("call", (_binder("Sum", term, rest),), "norm")
    return Formula("call", tuple(args), name)


def between(value: Formula, ends: Sequence[Formula], signs: Sequence[str]) -> Formula:
    """The condition that `value` lies in an interval. An infinite end bounds nothing."""
    (low, high), (above, below) = ends, signs
    infinity = Formula("constant", name="oo")
    bounds = [Formula(above, (low, value))] * (low != Formula("neg", (infinity,)))
    bounds += [Formula(below, (value, high))] * (high != infinity)
    return joined("and", bounds) if bounds else TRUE


def _undefined(name: str, args: Sequence[Formula]) -> Formula:
    if not args:
        raise FormulaError(f"{name}() has no arguments. Write {name} alone, or say what it depends on.")
    if name.lower() in LACKING:
        raise OutOfReach(lacking(name))
    if name[1:] in ("log", "ln", "exp", "sqrt"):
        raise FormulaError(f"There is no function {name}. Write {name[0]}*{name[1:]}(...) for a product.")
    if known := nearest_function(name):
        raise FormulaError(f"There is no function {name}. Did you mean {known}? {product_or_call(name)}")
    if name == "N" and len(args) > 1:
        raise FormulaError("Write Normal(t, mean, variance) for the Gaussian density.")
    if len(args) == 1:
        if name == "S" and args[0].op == "number":
            return args[0]
        if name == "sigma":
            raise FormulaError(f"Write sigmoid(z) for the sigmoid. {product_or_call(name)}")
        factor = name in _FACTORS or name[-1].isdigit() and "_" in name and name[0] not in "fgh"
        factor |= name in _PROBABILITIES and args[0].args[:1] == (number(1),)
        if name in ("N", "K", "pi") or (factor and args[0].op == "+"):
            raise FormulaError(product_or_call(name))
    return Formula("apply", tuple(args), name)


def _binder(op: str, body: Formula, ranges: Sequence[Formula]) -> Formula:
    if op == "Integral" and any(limits.op == "symbol" for limits in ranges):
        raise OutOfReach("An integral needs its limits, as in Integral(f(x), (x, 0, oo)).")
    if not ranges or any(limits.key != ("tuple", "", 3) for limits in ranges):
        raise FormulaError(f"Give the variable and both of its limits, as in {op}(f(i), (i, 1, N)).")
    for limits in ranges:
        body = Formula(op, (body, *limits.args))
    return body


def _derivative(body: Formula, variables: Sequence[Formula]) -> Formula:
    orders: list[tuple[Formula, Formula]] = []
    for place, variable in enumerate(variables):
        if variable.op == "number" and place and variables[place - 1].op not in ("number", "tuple"):
            orders[-1] = variables[place - 1], variable
        elif variable.key == ("tuple", "", 2):
            orders.append((variable.args[0], variable.args[1]))
        else:
            orders.append((variable, number(1)))
    for variable, order in orders:
        if order.op != "number" or not order.name.isdigit():
            raise OutOfReach(
                "The order of a derivative must be a whole number, as in Derivative(f(x), (x, 2))."
            )
        if int(order.name) > MAX_DEPTH:
            raise FormulaError(TOO_DEEP)
        for _ in range(int(order.name)):
            body = Formula("Derivative", (body, variable))
    return body
