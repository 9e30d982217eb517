"""argmin and argmax: an increasing function of an objective has the same optimizers."""

from collections.abc import Iterator
from itertools import product

from sympy import Add, Expr, Mul, S

from stepcheck.formula.traits import JUST_ZERO, NEGATIVE, NONNEGATIVE, POSITIVE
from stepcheck.prover.context import Context
from stepcheck.prover.definedness import is_defined
from stepcheck.prover.search import is_shown
from stepcheck.prover.terms import Exp, Log, Power, collect, parts


def same_minimizers(context: Context, first: Expr, second: Expr, parameters: set[Expr]) -> bool:
    pairs = list(product(_forms(context, first, parameters), _forms(context, second, parameters)))
    return any(
        _proportional(context, *pair, parameters, search) for search in (False, True) for pair in pairs
    )


def _moving(context: Context, term: Expr, parameters: set[Expr]) -> dict[Expr, Expr]:
    """The normal form, less the terms that hold no parameter."""
    found = collect(context.normal(term), parameters)
    return {part: weight for part, weight in found.items() if part != 1 and weight != 0}


def _proportional(context: Context, first: Expr, second: Expr, parameters: set[Expr], search: bool) -> bool:
    above, below = _moving(context, first, parameters), _moving(context, second, parameters)
    if not search and above.keys() != below.keys():
        return False
    pairs = [(above[part], below[part]) for part in above if part in below]
    pairs = pairs or list(product(list(above.values())[:2], list(below.values())[:2]))
    # Any guess at the scale will do, because the guess is then checked.
    guesses = [a / b for a, b in pairs]
    guesses += [each / Add.make_args(b)[0] for a, b in pairs for each in Add.make_args(a)]
    guesses += [-guess for guess in guesses] * search
    for scale in list(dict.fromkeys(guesses))[:12] or [S.One]:
        if is_defined(context, scale) and context.allows(
            "positive multiple", is_shown(context, scale, POSITIVE, 0)
        ):
            gap = _moving(context, first - scale * second, parameters)
            if is_shown(
                context, Add(*(part * weight for part, weight in gap.items())), JUST_ZERO, 3 * search
            ):
                return True
    return False


def _forms(context: Context, term: Expr, parameters: set[Expr], depth: int = 3) -> Iterator[Expr]:
    """The objective, and strictly increasing functions of it that may be simpler."""
    core, side = _peeled(context, term, parameters)
    yield term
    if side * core != term:
        yield side * core
    moving = _moving(context, side * core, parameters)
    plain = Add(*(part * scale for part, scale in moving.items()))
    if depth and len(moving) == 1 and (again := _peeled(context, plain, parameters))[0] not in moving:
        yield from _forms(context, again[0] * again[1], parameters, depth - 1)
    if core.is_Add:
        return
    for sign, signs in ((1, POSITIVE), (-1, NEGATIVE)):
        if context.allows("increasing map", is_shown(context, core, signs, 0)):
            yield side * sign * Log(core)


def _peeled(context: Context, term: Expr, parameters: set[Expr]) -> tuple[Expr, int]:
    """An inner part of the term, and 1 if the term rises strictly with it or -1 if it falls."""
    moving = [arg for arg in term.args if not parameters.isdisjoint(parts(arg))]
    if len(moving) != 1:
        return term, 1
    (inner,) = moving
    fixed = [arg for arg in term.args if arg != inner]
    if term.is_Add or isinstance(term, Exp):
        slope = S.One
    elif term.is_Mul:
        slope = Mul(*fixed)
    elif isinstance(term, Log):
        slope = inner
    elif (term.is_Pow or isinstance(term, Power)) and inner == term.args[0] and fixed:
        weak = context.signs(fixed[0]) <= POSITIVE
        slope = (
            fixed[0]
            if context.allows(
                "increasing map", is_shown(context, inner, NONNEGATIVE if weak else POSITIVE, 1)
            )
            else S.Zero
        )
    else:
        return term, 1
    for sign, signs in ((1, POSITIVE), (-1, NEGATIVE)):
        if context.allows("increasing map", is_shown(context, slope, signs, 1)):
            core, side = _peeled(context, inner, parameters)
            return core, sign * side
    return term, 1
