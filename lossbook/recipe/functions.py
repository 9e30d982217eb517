"""The functions that are computed and differentiated whole, and how the others are written with them."""

from lossbook.formula.tree import Formula
from lossbook.recipe.logs import written_out
from lossbook.recipe.terms import ONE, TWO, call, filled, is_call

# Any function that is neither here nor whole has the definition that the checker gives it.
_DEFINITIONS = {
    "gamma": "exp(loggamma(u))",
    "factorial": "exp(logfactorial(u))",
    "binomial": "Piecewise((factorial(u)/factorial(v)/factorial(u - v), -1 < v < u + 1), (0, True))",
    "erfc": "2*exp(loghalferfc(u))",
    "sign": "Piecewise((1, u > 0), (-1, u < 0), (0, True))",
    "KroneckerDelta": "Piecewise((1, u == v), (0, True))",
    "Max": "Piecewise((u, u >= v), (v, True))",
    "Min": "Piecewise((u, u <= v), (v, True))",
    "logaddexp": "Max(u, v) + softplus(-Abs(u - v))",
    "log1mexp": "Piecewise((log1p(-exp(u)), u < -1), (log(-expm1(u)), True))",
}


def defined(function: Formula) -> Formula:
    text = _DEFINITIONS.get(function.name)
    return filled(text, *function.args) if text else written_out(function)


def fused(formula: Formula) -> Formula:
    """Name the compositions that keep their digits only as one function. Max and Min get two arguments."""
    node = formula.with_args(*map(fused, formula.args))
    if node.op == "call" and node.name in ("Max", "Min") and node.args[2:]:
        return fused(node.with_args(node.args[0], node.with_args(*node.args[1:])))
    if node.key == ("call", "log", 2):
        return written_out(node)
    if is_call(node, "log") or is_call(node, "loggamma"):
        (u,) = node.args
        if u.op == "+" and len(u.args) == 2 and ONE in u.args:
            return call("log1p" if node.name == "log" else "logfactorial", u.args[1 - u.args.index(ONE)])
        if node.name == "log" and u.op == "neg" and is_call(u.args[0], "expm1"):
            return call("log1mexp", *u.args[0].args)
        if node.name == "log" and u.op == "/" and is_call(u.args[0], "erfc") and u.args[1] == TWO:
            return call("loghalferfc", *u.args[0].args)
    return node
