"""Rewrite a formula so that floating point can follow it: in log space, with no large value on the way."""

from functools import reduce

from lossbook.formula.tree import Formula, negative
from lossbook.recipe.logs import Logs, split
from lossbook.recipe.model import Model
from lossbook.recipe.terms import (
    TWO,
    Term,
    as_term,
    as_terms,
    call,
    collected,
    is_call,
    negated,
    total,
)


def stable(formula: Formula, model: Model) -> Formula:
    """An equal formula, in which each logarithm has taken in what it can."""
    if not is_call(formula, "log"):
        return formula.with_args(*(stable(arg, model) for arg in formula.args))
    terms = []
    for term in Logs(model, lambda u: True).expanded(formula.args[0]):
        times, u = split(term)
        factor = as_term(stable(times.formula, model))
        terms += [factor * part for part in as_terms(_log(u, model))] if u else as_terms(factor.formula)
    terms = collected(terms, lambda factor: is_call(factor, "log") or is_call(factor, "log1p"))
    # Large terms that cancel do so before a small one is added.
    return total(sorted(terms, key=lambda term: any(is_call(factor, "log1p") for factor in term.above)))


def _log(u: Formula, model: Model) -> Formula:
    """log(u), for a u that the laws of logarithms cannot take apart."""
    if u.op == "+":
        return _log_of_sum(as_terms(u), model)
    u = stable(u, model)
    if is_call(u, "gamma") and model.knows(u.args[0], ">"):
        return call("loggamma", *u.args)
    if is_call(u, "erfc"):  # the evaluator knows log(erfc(x)/2) as one function
        return Formula("+", (call("log", Formula("/", (u, TWO))), call("log", TWO)))
    if is_call(u, "factorial"):
        return _log_factorial(u.args[0])
    if u.key == ("call", "binomial", 2):
        n, k = u.args
        rest = total(as_terms(n) + negated(as_terms(k)))
        return Formula("+", (_log_factorial(n), *(negative(_log_factorial(m)) for m in (k, rest))))
    return call("log", u)


def _log_factorial(n: Formula) -> Formula:
    """Opposite terms go first: (t + r - 1 - t) + 1 would lose the digits of a small r."""
    terms: list[Term] = []
    for term in [*as_terms(n), Term()]:
        if -term in terms:
            terms.remove(-term)
        else:
            terms.append(term)
    return call("loggamma", total(terms))


def _log_of_sum(terms: list[Term], model: Model) -> Formula:
    def log_of(term: Term) -> Formula:
        return stable(call("log", term.formula), model)

    def plain(terms: list[Term]) -> Formula:
        return stable(total(terms), model)

    others = [term for term in terms if term != Term()]
    one_plus = len(others) == len(terms) - 1
    grows = any(is_call(node, "exp") or _is_exponential(node) for node in total(terms).walk())
    if grows and all(term.scale > 0 and model.knows(term.formula, ">") for term in terms):
        if not one_plus:
            return reduce(lambda u, v: call("logaddexp", u, v), map(log_of, terms))
        if others[1:]:
            return call("softplus", _log_of_sum(others, model))
        return call("softplus", log_of(others[0]))
    if len(terms) == 2:
        small_term, large = sorted(terms, key=lambda term: (term.scale > 0, term == Term()))
        if large == Term() and abs(small_term.scale) == 1 and is_call(small := _bare(small_term), "erf"):
            return _log(call("erfc", total(as_terms(small.args[0], Term(-small_term.scale)))), model)
        if grows and small_term.scale < 0 and model.knows(small_term.formula, "<"):
            # a - b = a (1 - exp(log b - log a)), and the evaluator knows log(-expm1(x)) as one function.
            gap = total(as_terms(log_of(-small_term)) + negated(as_terms(log_of(large))))
            return Formula("+", (log_of(large), call("log", negative(call("expm1", gap)))))
    return call("log1p", plain(others)) if one_plus else call("log", plain(terms))


def _bare(term: Term) -> Formula:
    return Term(above=term.above, below=term.below).formula


def _is_exponential(node: Formula) -> bool:
    """A power such as a**t can overflow where a square would not."""
    if node.op == "call":
        return node.name in ("Normal", "sigmoid", "gamma", "factorial")
    return node.op == "**" and any(True for _ in node.args[1].free())
