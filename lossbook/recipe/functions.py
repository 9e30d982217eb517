"""The functions that are computed and differentiated whole, and how the others are written with them."""

from lossbook.recipe.logs import written_out
from lossbook.recipe.terms import filled, template
from stepcheck.formula.tree import Call, Formula, Symbol, is_call

_FUSED = {
    **dict.fromkeys(["log(1 + u)", "log(u + 1)"], "log1p"),
    **dict.fromkeys(["loggamma(1 + u)", "loggamma(u + 1)"], "logfactorial"),
    **dict.fromkeys(["exp(u) - 1", "-1 + exp(u)"], "expm1"),
    "log(-expm1(u))": "log1mexp",
    "log(erfc(u)/2)": "loghalferfc",
    "log(erf(u) - erf(v))": "logerfgap",
}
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
    # log(erf(u) - erf(v)), from whichever two tails are the smaller.
    "logerfgap": "log(2) + Piecewise((logtailgap(v, u), u + v > 0), (logtailgap(-u, -v), True))",
    "logtailgap": "loghalferfc(u) + log1mexp(loghalferfc(v) - loghalferfc(u))",
}


def defined(function: Formula) -> Formula:
    text = _DEFINITIONS.get(function.name)
    return filled(text, *function.args) if text else written_out(function)


def fused(formula: Formula) -> Formula:
    """Name the compositions that keep their digits only as one function. Max and Min get two arguments."""
    node = formula.mapped(fused)
    if isinstance(node, Call) and node.name in ("Max", "Min") and node.args[2:]:
        return fused(node.with_args(node.args[0], node.with_args(*node.args[1:])))
    for pattern, name in _FUSED.items():
        found: dict[str, Formula] = {}
        if _matches(template(pattern), node, found):
            return Call(name, *found.values())
    return written_out(node) if is_call(node, "log", 2) else node


def _matches(pattern: Formula, node: Formula, found: dict[str, Formula]) -> bool:
    if isinstance(pattern, Symbol):
        return found.setdefault(pattern.name, node) == node
    parts = zip(pattern.args, node.args, strict=False)
    return pattern.key == node.key and all(_matches(*pair, found) for pair in parts)
