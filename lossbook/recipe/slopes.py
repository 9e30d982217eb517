"""The chain rule, applied to the formula in log space, so that its slope is as stable as its value.

At a kink it gives the slope on the right. All kinks take that side, so those that cancel do so here too:
Max(z, 0) - Abs(z)/2 has the slope 1 - 1/2 at 0.
"""

from lossbook.recipe.functions import defined
from lossbook.recipe.terms import Term, as_term, as_terms, filled, in_each_case, total
from stepcheck.formula.tree import (
    TRUE,
    Call,
    Comparison,
    Formula,
    Minus,
    Number,
    Piecewise,
    Plus,
    Power,
    Quotient,
    Symbol,
    Times,
    combined,
    number,
)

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
    "logaddexp": ("sigmoid(u - v)", "sigmoid(v - u)"),
    "logerfgap": ("2*exp(-u^2 - logerfgap(u, v))/sqrt(pi)", "-2*exp(-v^2 - logerfgap(u, v))/sqrt(pi)"),
}


def slope(node: Formula, by: Symbol) -> Formula:
    if node == by or by not in node.free():
        return number(1) if node == by else number(0)
    if isinstance(node, Piecewise):
        return in_each_case(node, lambda value: slope(value, by))
    name, args = node.name, node.args
    rates = [slope(arg, by) for arg in args]
    match node:
        case Plus() | Minus():
            return total(as_terms(node.with_args(*rates)))
        case Call("Abs"):
            return filled("Piecewise((Abs(v), u == 0), (v, u > 0), (-v, True))", *args, *rates)
        case Call("Max" | "Min"):
            tied, first = Comparison("=", *args), Comparison(">" if name == "Max" else "<", *args)
            return Piecewise(node.with_args(*rates), tied, rates[0], first, rates[1], TRUE)
        case Quotient():
            partials = [filled("1/v", *args), filled("-u/v/v", *args)]
        case Times():
            partials = [combined(Times, args[:place] + args[place + 1 :]) for place in range(len(args))]
        case Power(_, Number("2" | "3" | "4" as n)):
            partials = [filled("2*u" if n == "2" else f"v*u^{int(n) - 1}", *args), number(0)]
        case Power(base):
            # A power of 0 stays 0 as its exponent varies, and as any other factor of its base does.
            fixed = Term(above=as_term(base).above).only(lambda factor: by not in factor.free()).formula
            by_base = filled("Piecewise((0, u == 0), (v, True))", fixed, filled("v*u^(v - 1)", *args))
            partials = [by_base, filled("Piecewise((0, u == 0), (u^v*log(u), True))", *args)]
        case _ if name in _TWO_SLOPES:
            partials = [filled(text, *args) for text in _TWO_SLOPES[name]]
        case _ if name in _SLOPES:
            partials = [filled(_SLOPES[name], *args)]
        case _:
            return slope(defined(node), by)
    return total([term for pair in zip(partials, rates, strict=True) for term in as_terms(Times(*pair))])
