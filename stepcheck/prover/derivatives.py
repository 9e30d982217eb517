"""Derivatives. They use the givens to show that a derivative exists, and never to find its value."""

from collections.abc import Callable, Sequence
from copy import copy

from sympy import Add, Expr, Integer, Mul, S, Tuple

from stepcheck.formula.traits import JUST_ZERO, NONNEGATIVE, NONPOSITIVE, NONZERO
from stepcheck.formula.tree import Array, Entry, Key
from stepcheck.prover.averages import draw_of
from stepcheck.prover.chains import indices, opened, path_of
from stepcheck.prover.context import Context, Fact
from stepcheck.prover.search import is_shown
from stepcheck.prover.specials import SPECIALS, special
from stepcheck.prover.terms import (
    NEVER,
    Cases,
    Chain,
    Delta,
    Determinant,
    Exp,
    Index,
    Integral,
    Inverse,
    Log,
    LogGamma,
    Name,
    Partial,
    Point,
    Power,
    Product,
    Sign,
    Slot,
    Special,
    Stuck,
    Sum,
    Table,
    Unknown,
    is_open,
    parts,
    size,
    substitute,
)


class Kink(Stuck):
    """The derivative may not exist where args[0] is zero."""


def whole_array(entry: Unknown) -> Name:
    return Name(Key(Array, entry.args[0].key.name))


def _is_entry(term: Expr) -> bool:
    return isinstance(term, Unknown) and term.args[0].key.kind is Entry


def varies(term: Expr, variable: Expr) -> bool:
    name = variable.args[0] if isinstance(variable, Unknown) else variable
    return name in parts(term) or (_is_entry(variable) and whole_array(variable) in parts(term))


def steady(context: Context, test: Expr, variable: Expr) -> bool:
    """Whether a continuous term keeps its sign under any small change of the variable."""
    if not varies(test, variable):
        return True
    if _is_entry(variable) and whole_array(variable) not in parts(test):
        uses = [
            part for part in parts(test) if isinstance(part, Unknown) and part.args[0] == variable.args[0]
        ]
        if not any(map(is_open, uses)):
            gaps = [
                [Fact(a - b, JUST_ZERO) for a, b in zip(use.args[1:], variable.args[1:], strict=False)]
                for use in uses
            ]
            return all(is_shown(context.assume(same), test, NONZERO) for same in gaps)
    return is_shown(context, test, NONZERO)


def is_rough(part: Expr) -> bool:
    """Whether it may jump, or has no slope that the rules can find."""
    return isinstance(part, Cases | Sign | Delta | Power | Integral)


def nearby(context: Context, variables: Sequence[Expr]) -> Context:
    """What holds once the variables move a little: a fact without them, or a strict and continuous one."""

    def lasts(fact: Fact) -> bool:
        moving = [part for part in parts(fact.term) if any(varies(part, each) for each in variables)]
        strict = 0 not in fact.signs and not fact.for_all and not any(map(is_rough, moving))
        return context.allows("near the point", not moving or strict)

    for variable in variables:
        closed = "integer" in context.declared(variable) or context.declared_signs(variable) in (
            NONNEGATIVE,
            NONPOSITIVE,
            JUST_ZERO,
        )
        if closed or (isinstance(variable, Unknown) and variable.args[0] in context.symmetric):
            raise Stuck("what is assumed of the variable may not hold around the point")
    bare = copy(context)
    bare.assumed, bare.facts, bare.solved, bare.choices, bare.cuts, bare.memory = (), [], [], (), (), {}
    return bare.assume(filter(lasts, context.assumed))


def derivative(context: Context, term: Expr, variable: Expr, may_join: bool) -> Expr:
    """`may_join` lets pieces meet at a kink. That shows a derivative at the point, but not around it."""
    if not varies(term, variable):
        return S.Zero
    context.spend(1 + size(term) // 4)
    try:
        return _by_rules(context, term, variable, may_join)
    except Kink as kink:
        test = kink.args[0]
        if not may_join or test not in parts(term):
            raise
        pieces = {sign: _piece(term, test, sign) for sign in (-1, 0, 1)}
        at_kink = context.case(test, JUST_ZERO)
        slopes = {sign: derivative(at_kink, piece, variable, may_join) for sign, piece in pieces.items()}
        gaps = [each[sign] - each[0] for each in (pieces, slopes) for sign in (-1, 1)]
        if not context.allows("smooth join", all(is_shown(at_kink, gap, JUST_ZERO) for gap in gaps)):
            raise
        return _by_case(context, Cases(test, *pieces.values()), variable, may_join)


def _piece(term: Expr, test: Expr, sign: int) -> Expr:
    for part in parts(term):
        if isinstance(part, Cases) and part.args[0] in (test, -test):
            taken = part.args[2 + (sign if part.args[0] == test else -sign)]
            if taken == NEVER:
                raise Kink(test)
            return _piece(substitute(term, part, taken), test, sign)
    return term


def _by_case(context: Context, term: Cases, variable: Expr, may_join: bool) -> Expr:
    test, slopes = term.args[0], {}
    for sign, value in term.branches().items():
        case = context.case(test, frozenset({sign})) if varies(value, variable) else context
        if not case.impossible:
            slopes[sign] = derivative(case, value, variable, may_join)
    return Cases(test, *(slopes.get(sign, NEVER) for sign in (-1, 0, 1)))


def _by_rules(context: Context, term: Expr, variable: Expr, may_join: bool) -> Expr:
    def slope(part: Expr) -> Expr:
        return derivative(context, part, variable, may_join)

    context.use("derivative")
    args = term.args
    match term:
        case _ if term == variable:
            return S.One
        case Add():
            return Add(*map(slope, args))
        case Mul():
            return Add(*(Mul(*args[:n], slope(arg), *args[n + 1 :]) for n, arg in enumerate(args)))
        case _ if term.is_Pow:
            return args[1] * args[0] ** (args[1] - 1) * slope(args[0])
        case Exp():
            return term * slope(args[0])
        case Log():
            return slope(args[0]) / args[0]
        case LogGamma():
            return special("digamma", args[0]) * slope(args[0])
        case Special():
            known, u = SPECIALS[term.function].slope, term.argument
            return (known(u) if known else special(term.function, u, args[2] + 1)) * slope(u)
        case Power() if not varies(args[1], variable) and context.is_integer(args[1]):
            lowered = args[1] * Power(args[0], args[1] - 1)
            return Cases(args[1], lowered, S.Zero, lowered) * slope(args[0])
        case Cases():
            if not context.allows("kink", steady(context, args[0], variable)):
                raise Kink(args[0])
            return _by_case(context, term, variable, may_join)
        case Sum() | Product() if not any(varies(limit, variable) for limit in term.limits):
            index = context.index(Add(term, variable, evaluate=False), *term.limits)
            body = term.at(index)
            if isinstance(term, Sum):
                return Sum.over(index, slope(body))
            if context.allows("product rule", is_shown(context, body, NONZERO)):
                return term * Sum.over(index, slope(body) / body)
        case Chain() if path := path_of(context, term):
            return slope(opened(context, path, 1))
        case Determinant() | Inverse():
            return _of_matrix(context, term, variable, slope)
        case Unknown() if draw_of(context, term) and term.args[0] not in parts(variable):
            return S.Zero  # a sample stays where it is when the parameters of its law move
        case Unknown() if _is_entry(term):
            if not any(varies(place, variable) for place in args[1:]):
                pairs = zip(args[1:], variable.args[1:], strict=True)
                return Mul(*(Cases(a - b, S.Zero, S.One, S.Zero) for a, b in pairs))
        case Unknown() | Partial():
            value, *slots = args if isinstance(term, Partial) else [term]
            # Another value of the function that varies may or may not be the same value.
            if not (isinstance(variable, Unknown) and value.args[0] == variable.args[0]):
                context.use("chain rule")
                return Add(
                    *(
                        Partial(value, *slots, Slot(Integer(n), *variable.args[1:]))
                        if _is_entry(variable) and arg == whole_array(variable)
                        else _through(context, term, variable, n, slope)
                        for n, arg in enumerate(value.args[1:])
                    )
                )
        case Index() | Point():
            return S.Zero
    raise Stuck("no rule gives this derivative")


def _through(context: Context, term: Expr, variable: Expr, place: int, slope: Callable[[Expr], Expr]) -> Expr:
    """What one argument of an unknown function adds to its slope. A matrix adds that of each entry."""
    value, *slots = term.args if isinstance(term, Partial) else [term]
    argument = value.args[place + 1]
    if not isinstance(argument, Table):
        return Partial(value, *slots, Slot(Integer(place))) * slope(argument)
    row = context.variable(argument, Tuple(term, variable))
    column = context.variable(argument.at(row), Tuple(term, variable, row))
    each = Partial(value, *slots, Slot(Integer(place), row, column)) * slope(argument.entry(row, column))
    return Sum.over(row, Sum.over(column, each))


def _of_matrix(context: Context, term: Expr, variable: Expr, slope: Callable[[Expr], Expr]) -> Expr:
    """d det M = det M · tr(M⁻¹ dM), and d M⁻¹ = -M⁻¹ dM M⁻¹."""
    table, *ends = term.args
    invertible = bool(ends) or is_shown(context, term, NONZERO)
    if not context.allows("matrix slopes", invertible) or varies(table.limits[1], variable):
        raise Stuck("the slope of a determinant is known only where it is not 0")
    a, b = indices(context, Tuple(term, variable), table.limits[1])
    outer = -Inverse(table, ends[0], a) * Inverse(table, b, ends[1]) if ends else term * Inverse(table, b, a)
    return Sum.over(a, Sum.over(b, outer * slope(table.entry(a, b))))
