"""Whether a term that a rule brings in is defined everywhere. For the step itself, see translate.py."""

from sympy import Expr

from stepcheck.formula.traits import NONNEGATIVE, POSITIVE
from stepcheck.prover.context import Context
from stepcheck.prover.specials import SPECIALS
from stepcheck.prover.terms import (
    NEVER,
    Binder,
    Counted,
    Determinant,
    Index,
    Inverse,
    Link,
    Log,
    LogGamma,
    Parity,
    Point,
    Power,
    Special,
    Table,
)


def is_defined(context: Context, *terms: Expr) -> bool:
    return all(_is_defined(context, term) for term in terms)


def _is_defined(context: Context, term: Expr) -> bool:
    context.spend(1)
    inner = term.args
    if isinstance(term, Binder):
        inner = (*term.limits, term.at(context.variable(term, term)))
    if isinstance(term, Index | Point):
        return True
    if term == NEVER or not is_defined(context, *inner):
        return False
    if isinstance(term, Counted):
        return context.signs(inner[1] - inner[0] + 1) <= NONNEGATIVE
    if isinstance(term, Inverse | Link) and isinstance(inner[0], Table):
        return 0 not in context.signs(Determinant(inner[0]))
    if isinstance(term, Log) or (term.is_Pow and term.exp < 0):
        return 0 not in context.signs(inner[0])
    if isinstance(term, Power) and context.is_integer(inner[1]) and context.signs(inner[1]) <= NONNEGATIVE:
        return True
    if isinstance(term, Power | LogGamma):
        return context.signs(inner[0]) <= POSITIVE
    if isinstance(term, Special) and SPECIALS[term.function].needs_positive:
        return context.signs(term.argument) <= POSITIVE
    return not isinstance(term, Parity) or context.is_integer(inner[0])
