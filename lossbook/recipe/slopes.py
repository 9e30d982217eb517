"""The chain rule, applied to the formula in log space, so that its slope is as stable as its value.

At a kink it gives the slope on the right. All kinks take that side, so those that cancel do so here too:
Max(z, 0) - Abs(z)/2 has the slope 1 - 1/2 at 0.
"""

from stepcheck.formula.calls import joined
from stepcheck.formula.tree import Formula
from lossbook.recipe.functions import defined
from lossbook.recipe.terms import ONE, ZERO, Term, as_term, as_terms, filled, holds, total

_SLOPES = {
    "exp": "exp(u)",
    "expm1": "exp(u)",
    "log": "1/u",
    "log1p": "1/(1 + u)",
    "softplus": "sigmoid(u)",
    "sigmoid": "sigmoid(u)*sigmoid(-u)",
    "tanh": "4*sigmoid(2*u)*sigmoid(-2*u)",
    "atan": "1/(1 + u^2)",
    "sin": "cos(u)",
    "cos": "-sin(u)",
    "erf": "2*exp(-u^2)/sqrt(pi)",
    "loggamma": "digamma(u)",
    "logfactorial": "digamma(u + 1)",
    "log1mexp": "exp(u)/expm1(u)",
    "loghalferfc": "-exp(-u^2 - loghalferfc(u))/sqrt(pi)",
}
_TWO_SLOPES = {
    "/": ("1/v", "-u/v/v"),
    "logaddexp": ("sigmoid(u - v)", "sigmoid(v - u)"),
    "logerfgap": ("2*exp(-u^2 - logerfgap(u, v))/sqrt(pi)", "-2*exp(-v^2 - logerfgap(u, v))/sqrt(pi)"),
}


def slope(node: Formula, by: Formula) -> Formula:
    if node == by or not holds(node, [by]):
        return ONE if node == by else ZERO
    name, args = node.name or node.op, node.args
    if name == "Piecewise":
        return node.with_args(*(arg if place % 2 else slope(arg, by) for place, arg in enumerate(args)))
    rates = [slope(arg, by) for arg in args]
    match name:
        case "+" | "neg":
            return total(as_terms(node.with_args(*rates)))
        case "Abs":
            return filled("Piecewise((Abs(v), u == 0), (v, u > 0), (-v, True))", *args, *rates)
        case "Max" | "Min":
            first = Formula(">" if name == "Max" else "<", args)
            cases = (node.with_args(*rates), Formula("=", args), rates[0], first, rates[1], filled("True"))
            return Formula("Piecewise", cases)
        case "*":
            partials = [joined("*", args[:place] + args[place + 1 :]) for place in range(len(args))]
        case "**" if args[1].op == "number" and args[1].name in ("2", "3", "4"):
            partials = [filled("2*u" if args[1].name == "2" else f"v*u^{int(args[1].name) - 1}", *args), ZERO]
        case "**":
            # A power of 0 stays 0 as its exponent varies, and as any other factor of its base does.
            fixed = Term(above=as_term(args[0]).above).only(lambda factor: not holds(factor, [by])).formula
            by_base = filled("Piecewise((0, u == 0), (v, True))", fixed, filled("v*u^(v - 1)", *args))
            partials = [by_base, filled("Piecewise((0, u == 0), (u^v*log(u), True))", *args)]
        case _ if name in _TWO_SLOPES:
            partials = [filled(text, *args) for text in _TWO_SLOPES[name]]
        case _ if name in _SLOPES:
            partials = [filled(_SLOPES[name], *args)]
        case _:
            return slope(defined(node), by)
    return total(
        [term for pair in zip(partials, rates, strict=True) for term in as_terms(Formula("*", pair))]
    )
