"""The normal form: equal terms are rewritten, where the rules can, into the very same term."""

from collections.abc import Callable

from sympy import Add, Expr, Integer, Mul, Rational, S, factorint, pi

from stepcheck.formula.traits import NONNEGATIVE, NONPOSITIVE, POSITIVE
from stepcheck.prover.algebra import expand, factors, raised, ratio
from stepcheck.prover.averages import normal_integral, standardized
from stepcheck.prover.chains import opened, path_of
from stepcheck.prover.context import Context
from stepcheck.prover.definedness import is_defined
from stepcheck.prover.lookup import rewritten
from stepcheck.prover.matrices import normal_determinant, normal_inverse
from stepcheck.prover.specials import SPECIALS
from stepcheck.prover.sums import normal_product, normal_sum
from stepcheck.prover.terms import (
    NEVER,
    Cases,
    Chain,
    Delta,
    Determinant,
    Exp,
    Integral,
    Inverse,
    Log,
    LogGamma,
    Parity,
    Partial,
    Power,
    Product,
    Sign,
    Special,
    Stuck,
    Sum,
    Table,
    Unknown,
    order,
)


def normal_form(context: Context, term: Expr) -> Expr:
    normal = context.normal
    match term:
        case Add():
            return Add(*map(normal, term.args))
        case Mul():
            return expand(context, Mul(*map(normal, term.args)))
        case _ if term.is_Pow:
            return _rational_power(context, *term.args)
        case Unknown():
            args = [*map(normal, term.args[1:])]
            if term.args[0] in context.symmetric:
                context.use("symmetric")
                args[-2:] = sorted(args[-2:], key=order)
            return standardized(context, Unknown(term.args[0], *args))
        case Partial():
            # A given about a function's value says nothing of its slope, so only the arguments are rewritten.
            value, *slots = (part.func(part.args[0], *map(normal, part.args[1:])) for part in term.args)
            return rewritten(context, Partial(value, *sorted(slots, key=order)))
        case Sum():
            return normal_sum(context, term)
        case Product():
            return normal_product(context, term)
        case Integral():
            return normal_integral(context, term)
        case Table():
            index = context.index(term, *map(normal, term.limits))
            return Table.over(index, normal(term.at(index)))
        case Chain() if path := path_of(context, term):
            return normal(opened(context, path, max(len(path.links) - 1, 1)))
        case Cases():
            return _cases(context, term)
    rule = _RULES.get(type(term))
    return rule(context, *term.args) if rule else rewritten(context, term)


def _rational_power(context: Context, base: Expr, exponent: Rational) -> Expr:
    if isinstance(base, Exp):
        return _exp(context, base.args[0] * exponent)
    if exponent > 0:
        return expand(context, raised(context.normal(base), exponent))
    number, found = factors(context, context.normal(base))
    return expand(context, Mul(raised(number, exponent), *(f ** (k * exponent) for f, k in found.items())))


def _exp(context: Context, exponent: Expr) -> Expr:
    context.use("exponential")
    pairs = (summand.as_coeff_Mul() for summand in Add.make_args(context.normal(exponent)))
    return expand(context, Mul(*(Exp(rest) ** number for number, rest in pairs)))


def _log(context: Context, inside: Expr) -> Expr:
    context.use("logarithm")
    if inside.is_Mul or inside.is_Pow:
        pairs = (part.args if part.is_Pow else (part, 1) for part in Mul.make_args(inside))
        return Add(*(exponent * context.normal(Log(base)) for base, exponent in pairs))
    if isinstance(inside, Exp):
        return context.normal(inside.args[0])
    if isinstance(inside, Product):
        return context.normal(Sum(Log(inside.args[0]), *inside.args[1:]))
    if isinstance(inside, Cases) and all(0 not in context.signs(value) for value in inside.args[1:]):
        return context.normal(Cases(inside.args[0], *map(Log, inside.args[1:])))
    number, found = factors(context, context.normal(inside))
    if number == 0:
        raise Stuck("a logarithm of zero")
    logs = []
    for whole, side in ((abs(number.p), 1), (number.q, -1)):
        context.spend(whole.bit_length() // 4)
        primes = factorint(whole, limit=1000, use_rho=False, use_pm1=False, use_ecm=False)
        logs += [side * count * Log(Integer(prime)) for prime, count in primes.items()]
    for base, exponent in found.items():
        if isinstance(base, Exp | Product):
            logs.append(exponent * context.normal(Log(base)))
        elif not isinstance(base, Sign | Parity):
            logs.append(exponent * Log(base))
    return Add(*logs)


def _power(context: Context, base: Expr, exponent: Expr) -> Expr:
    exponent = context.normal(exponent)
    if exponent.is_Integer:
        return _rational_power(context, base, exponent) if exponent else S.One
    size = Exp(exponent * Log(base))
    if context.allows("power", context.signs(base) <= POSITIVE):
        return context.normal(size)
    negative = NEVER if exponent.is_Rational else Parity(exponent) * size
    zero = NEVER if context.signs(exponent) == {-1} else Delta(exponent)
    return context.normal(Cases(base, negative, zero, size))


def _parity(context: Context, exponent: Expr) -> Expr:
    exponent = context.normal(exponent)
    pairs = [summand.as_coeff_Mul() for summand in Add.make_args(exponent)]
    if not context.allows("parity", context.is_integer(exponent)):
        return Parity(exponent)
    return Mul(*(-1 if rest == 1 else Parity(rest) for number, rest in pairs if number % 2))


def _log_gamma(context: Context, inside: Expr) -> Expr:
    inside = context.normal(inside)
    offset, logs = inside.as_coeff_Add()[0], []
    if inside.is_Rational and inside <= 0:
        raise Stuck("the gamma function at a pole")
    while -100 < offset < 1:
        logs.append(-Log(inside))
        inside, offset = inside + 1, offset + 1
    while 2 <= offset < 100 and context.allows("gamma", context.signs(inside - 1) <= POSITIVE):
        inside, offset = inside - 1, offset - 1
        logs.append(Log(inside))
    known = {S.One: S.Zero, Rational(3, 2): Log(pi) / 2 - Log(Integer(2))}
    return known.get(inside, LogGamma(inside)) + context.normal(Add(*logs))


def _special(context: Context, name: Expr, inside: Expr, order: Expr) -> Expr:
    inside, symmetry = context.normal(inside), SPECIALS[name.name].symmetry * (-1) ** int(order)
    if symmetry and order == 0 and inside == 0:
        context.use("symmetry")
        return Integer(symmetry > 0)
    if symmetry and factors(context, inside)[0] < 0:
        context.use("symmetry")
        return symmetry * rewritten(context, Special(name, -inside, order))
    return rewritten(context, Special(name, inside, order))


def _sign(context: Context, inside: Expr) -> Expr:
    if len(known := context.signs(inside)) == 1:
        return Integer(*known)
    number, found = factors(context, context.normal(inside))
    result = [Integer(1 if number > 0 else -1 if number < 0 else 0)]
    for base, exponent in found.items():
        known = context.signs(base) - {0} if exponent < 0 else context.signs(base)
        if isinstance(base, Exp):
            continue
        if len(known) == 1:
            sign = Integer(*known)
        elif known in (NONNEGATIVE, NONPOSITIVE):
            sign = sum(known) * (1 - context.normal(Delta(base)))
        elif isinstance(base, Product):
            sign = context.normal(Product(Sign(base.args[0]), *base.args[1:]))
        else:
            sign = base if isinstance(base, Sign | Parity) else Sign(base)
        result.append(sign ** (2 - exponent % 2))
    return expand(context, Mul(*result))


def _delta(context: Context, inside: Expr) -> Expr:
    known = context.signs(inside)
    if 0 not in known or known == {0}:
        return Integer(0 in known)
    number, found = factors(context, context.normal(inside))
    roots = [base for base, exponent in found.items() if exponent > 0 and 0 in context.signs(base)]
    return 1 - expand(context, Mul(Integer(number != 0), *(1 - Delta(base) for base in roots)))


def _excludes(product: Expr, test: Expr) -> bool:
    """Whether a product is 0 wherever the test is, since it has the factor Delta(test + c)."""
    others = [factor.args[0] for factor in Mul.make_args(product) if isinstance(factor, Delta)]
    return any(gap.is_Rational and gap != 0 for other in others for gap in (other - test, other + test))


def _cases(context: Context, term: Cases) -> Expr:
    test = term.args[0]
    values = {sign: value for sign, value in term.branches().items() if sign in context.signs(test)}
    if not values:
        raise Stuck("no case applies")
    if len(set(values.values())) == 1:
        return context.normal(values.popitem()[1])
    if not context.allows("indicators", is_defined(context, *values.values())):
        return Cases(context.normal(test), *(values.get(sign, NEVER) for sign in (-1, 0, 1)))
    values = {sign: context.normal(value) for sign, value in values.items()}
    sides = [value for sign, value in values.items() if sign]
    mean = Add(*sides) / len(sides)
    # Without this, a list of the cases t = 0, t = 1, ... would double in length with each.
    at_zero = Add(*(part for part in Add.make_args(mean) if not _excludes(part, context.normal(test))))
    jump = values[0] - at_zero if 0 in values else S.Zero
    if ratio(jump, context.normal(test)) is not None:
        jump = S.Zero
    return context.normal(mean + (sides[-1] - sides[0]) / 2 * Sign(test) + jump * Delta(test))


_RULES: dict[type, Callable[..., Expr]] = {
    Exp: _exp,
    Log: _log,
    Power: _power,
    Parity: _parity,
    LogGamma: _log_gamma,
    Special: _special,
    Sign: _sign,
    Delta: _delta,
    Inverse: normal_inverse,
    Determinant: normal_determinant,
}
