"""The strategies that compare sums, integrals and expectations."""

from collections.abc import Iterator
from contextlib import suppress

from sympy import Add, Expr, Mul, S

from stepcheck.formula.traits import JUST_ZERO, NONNEGATIVE, NONZERO, POSITIVE
from stepcheck.prover.chains import as_sums
from stepcheck.prover.context import Context
from stepcheck.prover.definedness import is_defined
from stepcheck.prover.goals import Goal, Ways
from stepcheck.prover.lookup import applies, instances
from stepcheck.prover.strategies import tangent_gap, tangents
from stepcheck.prover.sums import count, openings
from stepcheck.prover.terms import (
    INFINITIES,
    Exp,
    Index,
    Integral,
    Log,
    Point,
    Stuck,
    Sum,
    Unknown,
    atoms,
    is_open,
    parts,
    powers,
    size,
    subscripts,
    substitute,
)


def termwise(goal: Goal) -> Ways:
    """Gather the sums or the integrals over one range into a single one, and look at one term of it.

    What stands outside may be spread over the terms first. Given Sum(p[k]) = 1, the goal 1 - Sum(p[k]^2) >= 0
    becomes p[k] - p[k]^2 >= 0.
    """
    context, term, signs = goal
    weak = signs | JUST_ZERO
    named = [place for fact in context.solved if not fact.for_all for place in subscripts(fact.subject)]
    summands = Add.make_args(as_sums(context, term))
    used = context.ledger.used
    ways = [[*openings(context, each, term), *_integrands(context, each, term)] for each in summands]
    if not any(each[1:] for each in ways):  # with one sum in each term, none changes places
        context.ledger.used = used
    for span in dict.fromkeys(_span(index) for each in ways for index, _ in each) if signs != NONZERO else ():
        *limits, kind = span
        index, gathered = context.index(term, *span), Sum if kind is Index else Integral
        inside, rest = list[Expr](), list[Expr]()
        for summand, each in zip(summands, ways, strict=True):
            opened = [substitute(body, own, index) for own, body in each if _span(own) == span]
            (inside if opened else rest).append(opened[0] if opened else summand)
        body, other = Add(*inside), Add(*rest)
        nonempty = kind is Point or context.signs(count(index)) <= POSITIVE
        yield "termwise", [Goal(context, other, signs), Goal(context, body, weak)]
        if signs == POSITIVE and context.allows("termwise", nonempty):
            yield "termwise", [Goal(context, other, weak), Goal(context, body, signs)]
        spread = [body + weight * other for weight in _weights(context, index, body)] if other != 0 else []
        for whole in spread:
            yield "spread", [Goal(context, whole, signs)]
        if signs == JUST_ZERO:
            continue
        for place in dict.fromkeys([*subscripts(other), *limits, *named]):
            if context.is_integer(place) and is_defined(context, place) and not {*limits} & {*INFINITIES}:
                within = all(
                    context.signs(gap) <= NONNEGATIVE for gap in (place - limits[0], limits[1] - place)
                )
                if context.allows("one term", within) and context.allows("counted", kind is Index):
                    one = substitute(body, index, place) + other
                    yield "one term", [Goal(context, body, weak), Goal(context, one, signs)]
        for whole in spread if kind is Point else ():
            for line in _tangent_lines(context, whole, term, index):
                yield "tangent line", [Goal(context, whole - line, signs)]
        for whole, left in [(body, other), *((each, S.Zero) for each in spread)]:
            for scale, u in tangents(context, context.normal(whole)):
                if whole is not body:
                    context.use("spread")
                yield (
                    "tangent",
                    [Goal(context, gathered.over(index, whole - tangent_gap(scale, u)) + left, signs)],
                )


def _span(index: Index | Point) -> tuple[Expr, Expr, type]:
    return index.args[1], index.args[2], type(index)


def _integrands(context: Context, product: Expr, around: Expr) -> Iterator[tuple[Point, Expr]]:
    for base, exponent in sorted(powers(product), key=lambda pair: -size(pair[0])):
        if isinstance(base, Integral) and exponent > 0:
            x = context.variable(base, around)
            yield x, product / base * base.at(x)


def _weights(context: Context, index: Index | Point, body: Expr) -> Iterator[Expr]:
    """Terms that sum or integrate to 1 over a range, which is then not empty."""
    kind = Sum if isinstance(index, Index) else Integral
    for equation in context.solved:
        for put in instances(context, equation.for_all, body) if isinstance(equation.subject, kind) else ():
            total, value = put(equation.subject), put(equation.term)
            fits = (
                total.limits == index.args[1:]
                and index not in parts(total)
                and applies(context, equation, put)
            )
            if fits and context.allows("spread", 0 not in context.signs(value)):
                yield total.at(index) / value
    if not {*index.args} & {*INFINITIES}:
        length = count(index) - int(kind is Integral)
        if context.allows("spread", context.signs(length) <= POSITIVE):
            yield 1 / length


def _tangent_lines(context: Context, body: Expr, term: Expr, x: Point) -> Iterator[Expr]:
    """c*(X - E[X]) has the mean 0 for any c. For Jensen's inequality, c is the slope of the powers of X."""
    for mean in (
        part for part in parts(term) if isinstance(part, Integral) and part.limits == (0, 1) == x.args[1:]
    ):
        if isinstance(value := mean.at(x), Unknown) and not is_open(mean) and 0 not in context.signs(mean):
            slope = S.Zero
            for summand in Add.make_args(context.normal(body)):
                power = sum(k for base, k in powers(summand) if base in (value, Exp(Log(value))))
                slope += power * substitute(summand, value, mean) / mean
            if context.allows("tangent line", x not in parts(slope) and is_defined(context, slope)):
                yield slope * (value - mean)


def by_cauchy_schwarz(goal: Goal) -> Ways:
    context, term, signs = goal
    written = as_sums(context, term)
    for total in atoms(written) if signs != JUST_ZERO else ():
        if isinstance(total, Sum | Integral) and len(pair := Mul.make_args(total.args[0])) <= 2:
            a, b = (*pair, S.One)[:2]
            squared = total**2 in parts(written)
            options = [(a**2, b**2)] * (not (a.is_Pow or b.is_Pow) or (squared and b == 1))
            index = context.variable(total, total)
            for weight, value in ((a, b), (b, a)) if options and squared else ():
                if context.allows(
                    "weighted squares", context.signs(substitute(weight, total.args[1], index)) <= NONNEGATIVE
                ):
                    options.append((weight, weight * value**2))
            for bodies in options:
                first, second = (total.func(body, *total.args[1:]) for body in bodies)
                with suppress(Stuck):  # one of these integrals may not converge
                    bounded = context.case(first * second - total**2, NONNEGATIVE)
                    yield "Cauchy-Schwarz", [Goal(bounded, term, signs)]
