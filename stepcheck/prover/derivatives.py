"""Derivatives. They use the givens to show that a derivative exists, and never to find its value."""

from sympy import Add, Expr, Integer, Mul, S

from stepcheck.formula.traits import JUST_ZERO, NONZERO
from stepcheck.formula.tree import Array, Entry, Key
from stepcheck.prover.context import Context, Fact
from stepcheck.prover.search import is_shown
from stepcheck.prover.specials import SPECIALS, special
from stepcheck.prover.terms import (
    NEVER,
    Cases,
    Exp,
    Index,
    Log,
    LogGamma,
    Name,
    Partial,
    Point,
    Power,
    Product,
    Slot,
    Special,
    Stuck,
    Sum,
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
                [Fact(a - b, JUST_ZERO) for a, b in zip(use.args[1:], variable.args[1:], strict=True)]
                for use in uses
            ]
            return all(is_shown(context.assume(same), test, NONZERO) for same in gaps)
    return is_shown(context, test, NONZERO)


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
                        else Partial(value, *slots, Slot(Integer(n))) * slope(arg)
                        for n, arg in enumerate(value.args[1:])
                    )
                )
        case Index() | Point():
            return S.Zero
    raise Stuck("no rule gives this derivative")
