"""Rewrite a formula so that floating point can follow it: in log space, with no large value on the way."""

from functools import reduce

import sympy

from lossbook.recipe.logs import Logs, split
from lossbook.recipe.model import Model
from lossbook.recipe.terms import Term, as_term, as_terms, collected, filled, negated, total
from stepcheck.formula.reading import read_term
from stepcheck.formula.tree import (
    Call,
    Formula,
    Minus,
    Plus,
    Power,
    is_call,
    number,
)


def stable(formula: Formula, model: Model) -> Formula:
    """An equal formula, in which each logarithm has taken in what it can."""
    if not is_call(formula, "log"):
        return formula.mapped(lambda arg: stable(arg, model))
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
    if isinstance(u, Plus):
        return _log_of_sum(_cancelled(as_terms(u)), model)
    u = stable(u, model)
    if is_call(u, "gamma") and model.knows(u.args[0], ">"):
        return Call("loggamma", *u.args)
    if is_call(u, "erfc"):  # the evaluator knows log(erfc(x)/2) as one function
        return filled("log(u/2) + log(2)", u)
    if is_call(u, "factorial"):
        return _log_factorial(u.args[0])
    if is_call(u, "binomial", 2):
        n, k = u.args
        rest = total(as_terms(n) + negated(as_terms(k)))
        return Plus(_log_factorial(n), Minus(_log_factorial(k)), Minus(_log_factorial(rest)))
    return Call("log", u)


def _log_factorial(n: Formula) -> Formula:
    return Call("loggamma", total(_cancelled([*as_terms(n), Term()])))


def _cancelled(terms: list[Term]) -> list[Term]:
    """Opposite terms go first: (t + r - 1 - t) + 1 would lose the digits of a small r."""
    kept: list[Term] = []
    for term in terms:
        if -term in kept:
            kept.remove(-term)
        else:
            kept.append(term)
    return kept


def _gap(u: Formula, v: Formula) -> Formula:
    """u - v. For the edges of a bin, (t + 1 - z)/s and (t - z)/s, that is 1/s."""
    written = total(_cancelled(as_terms(u) + negated(as_terms(v))))
    opened = sympy.factor_terms(sympy.expand_mul(written.expr))
    return read_term(opened) if len(opened.free_symbols) < len(written.expr.free_symbols) else written


def _log_of_sum(terms: list[Term], model: Model) -> Formula:
    def log_of(term: Term) -> Formula:
        return stable(Call("log", term.formula), model)

    def plain(terms: list[Term]) -> Formula:
        return stable(total(terms), model)

    others = [term for term in terms if term != Term()]
    one_plus = len(others) == len(terms) - 1
    grows = any(is_call(node, "exp") or _is_exponential(node) for node in total(terms).walk())
    if grows and all(term.scale > 0 and model.knows(term.formula, ">") for term in terms):
        if not one_plus:
            return reduce(lambda u, v: Call("logaddexp", u, v), map(log_of, terms))
        if others[1:]:
            return Call("softplus", _log_of_sum(others, model))
        return Call("softplus", log_of(others[0]))
    if len(terms) == 2:
        small, large = sorted(terms, key=lambda term: (term.scale > 0, term == Term()))
        small_call, large_call = (
            _bare(term) if abs(term.scale) == 1 else number(0) for term in (small, large)
        )
        if is_call(small_call, "erf"):
            lower = total(as_terms(small_call.args[0], Term(-small.scale)))
            if large == Term():
                return _log(Call("erfc", lower), model)
            if is_call(large_call, "erf") and large.scale > 0:
                return filled("log(erf(u) - erf(v))", large_call.args[0], lower)  # one function, likewise
        if (
            small.scale < 0 < large.scale
            and is_call(small_call, "sigmoid")
            and is_call(large_call, "sigmoid")
        ):
            u, v = large_call.args[0], small_call.args[0]
            ends = filled("-softplus(-u) - softplus(v)", u, v)
            return filled("u + log(-expm1(v))", ends, _gap(v, u))
        if grows and small.scale < 0 and model.knows(small.formula, "<"):
            # a - b = a (1 - exp(log b - log a)), and the evaluator knows log(-expm1(x)) as one function.
            return filled("u + log(-expm1(v))", log_of(large), _gap(log_of(-small), log_of(large)))
    return Call("log1p", plain(others)) if one_plus else Call("log", plain(terms))


def _bare(term: Term) -> Formula:
    return Term(above=term.above, below=term.below).formula


def _is_exponential(node: Formula) -> bool:
    """A power such as a**t can overflow where a square would not."""
    if isinstance(node, Call):
        return node.name in ("Normal", "sigmoid", "gamma", "factorial")
    return isinstance(node, Power) and any(node.exponent.free())
