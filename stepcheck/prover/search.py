"""Showing that a term has a sign, by trying the strategies to a growing depth."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from operator import or_

from sympy import Add, Expr

from stepcheck.formula.traits import JUST_ZERO, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, Signs
from stepcheck.prover import strategies
from stepcheck.prover.algebra import fraction, polynomials, remainder
from stepcheck.prover.budget import BITS
from stepcheck.prover.context import Context
from stepcheck.prover.goals import Goal, Ways
from stepcheck.prover.lookup import facts_about
from stepcheck.prover.shapes import times
from stepcheck.prover.strategies import splits
from stepcheck.prover.terms import Binder, Product, Stuck, parts
from stepcheck.prover.termwise import by_cauchy_schwarz, termwise

DEEPEST_SEARCH = 4


def is_shown(context: Context, term: Expr, signs: Signs, depth: int = DEEPEST_SEARCH) -> bool:
    """Whether the term is shown to have one of these signs, at every point of the context."""
    # Short proofs are looked for first.
    return any(_within(Goal(context, term, signs), each) for each in range(min(depth, 1), depth + 1))


def _within(goal: Goal, depth: int) -> bool:
    context, term, signs = goal
    if signs in (NEGATIVE, NONPOSITIVE):
        term, signs = -term, times(signs, NEGATIVE)
    if context.impossible:
        return True
    ledger, before = context.ledger, context.ledger.used
    tried, used = context.memory.get(key := ("goal", term, signs), (-1, None))
    if used is None and tried < depth:
        context.memory[key], ledger.used = (depth, None), 0
        with suppress(Stuck):
            if _search(context, term, signs, depth):
                context.memory[key] = depth, (used := ledger.used)
    ledger.used = before | (used or 0)
    return used is not None


def _search(context: Context, term: Expr, signs: Signs, depth: int) -> bool:
    """Try each method in turn. One that fails takes back the rules that it recorded."""
    ledger = context.ledger
    if signs != JUST_ZERO and context.signs(term) <= signs:
        context.use("signs")
        return True
    ledger.used = 0
    if isinstance(term, Product) and signs in (POSITIVE, NONNEGATIVE, NONZERO):
        factor = term.at(context.index(term, *term.limits))
        if _within(Goal(context, factor, signs), depth):
            return True
    if signs == JUST_ZERO and (test := strategies.first_of_list(context, term)) is not None:
        context.spend(20)
        context.use("cases")
        return all(_within(Goal(context.case(test, side), term, signs), depth) for side in (signs, NONZERO))
    goal = Goal(context, context.normal(term), signs)
    numerator = fraction(context, goal.term)[0]
    if numerator == 0 or goal.term.is_Rational:
        return context.signs(numerator) <= signs
    used, may_vanish = ledger.used, context.facts or context.solved or numerator.is_Add
    if signs == JUST_ZERO and may_vanish and _vanishes(context, numerator):
        return True
    # Splitting into cases loses nothing, so the first split is final.
    for rule, cases in splits(goal):
        context.spend(20)
        ledger.used = used
        context.use(rule)
        ledger.depth += 1
        try:
            return all(_within(Goal(case, term, signs), depth) for case in cases)
        finally:
            ledger.depth -= 1
    # Multiplied out, a covariance no longer shows its two factors.
    squared = any(part.is_Pow and isinstance(part.base, Binder) and part.exp == 2 for part in parts(term))
    as_written = [(by_cauchy_schwarz, goal._replace(term=term))] * (squared and term != goal.term)
    for strategy, aim in [*as_written, *((each, goal) for each in STRATEGIES)] if depth else ():
        ledger.used = used
        with suppress(Stuck):
            for rule, goals in strategy(aim):
                context.spend(10)
                prepared = ledger.used
                if all(_within(each, depth - 1) for each in goals):
                    context.use(rule)
                    return True
                ledger.used = used | (prepared & ~BITS[rule])
    return False


def _vanishes(context: Context, numerator: Expr) -> bool:
    """Divide by the equations that could not be solved for one atom."""
    facts = facts_about(context, numerator).items()
    equations = {term: used for (term, signs), used in facts if signs == JUST_ZERO}
    if equations and len(Add.make_args(numerator)) < 60:
        _, (goal, *divisors) = polynomials(context, [numerator, *equations])
        if remainder(context, goal, divisors) == 0:
            context.ledger.used |= reduce(or_, equations.values(), BITS["givens"])
            return True
    return bool(context.facts) and not numerator.is_Rational and context.signs(numerator) == JUST_ZERO


STRATEGIES: tuple[Callable[[Goal], Ways], ...] = (
    strategies.at_cuts,
    termwise,
    partial(strategies.by_one_hot, quickly=partial(_within, depth=1)),
    strategies.by_scale,
    strategies.by_factor,
    strategies.by_monotone_map,
    strategies.by_tangent,
    by_cauchy_schwarz,
    strategies.by_squaring,
    strategies.few_values,
)
