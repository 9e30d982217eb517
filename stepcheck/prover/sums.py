"""The normal form of sums and products over a range of any length."""

from collections.abc import Iterator

from sympy import Add, Expr, Mul, S, Symbol, bernoulli

from stepcheck.formula.traits import JUST_ZERO, NONNEGATIVE, POSITIVE
from stepcheck.prover.algebra import expand, factors
from stepcheck.prover.chains import joined
from stepcheck.prover.context import Context
from stepcheck.prover.definedness import is_defined
from stepcheck.prover.integrals import series
from stepcheck.prover.lookup import rewritten
from stepcheck.prover.matrices import normal_path
from stepcheck.prover.terms import (
    Binder,
    Cases,
    Chain,
    Delta,
    Exp,
    Index,
    Log,
    LogGamma,
    Parity,
    Power,
    Product,
    Stuck,
    Sum,
    collect,
    linear,
    order,
    parts,
    powers,
    size,
    subscripts,
    substitute,
)

LONGEST_UNROLLED = 12


def count(index: Index) -> Expr:
    return index.args[2] - index.args[1] + 1


def normal_sum(context: Context, term: Sum) -> Expr:
    index = context.index(term, *map(context.normal, term.limits))
    if (values := _unrolled(context, term, index)) is not None:
        return Add(*values)
    return _sum(context, context.normal(term.at(index)), index, may_swap=True)


def normal_product(context: Context, term: Product) -> Expr:
    index = context.index(term, *map(context.normal, term.limits))
    if (values := _unrolled(context, term, index)) is not None:
        return expand(context, Mul(*values))
    number, found = factors(context, context.normal(term.at(index)))
    result = [context.normal(Power(number, count(index)))]
    for base, exponent in found.items():
        signs = context.signs(base)
        if context.allows("product", len(signs) == 1 and 0 not in signs):
            total = Exp(Sum.over(index, exponent * Log(base)))
            result.append(context.normal(total * (Parity(exponent * count(index)) if -1 in signs else 1)))
        elif index not in parts(base):
            _require_defined(context, base**exponent, index)
            result.append(context.normal(Power(base**exponent, count(index))))
        else:
            moved = _moved(context, Product, base, index)
            whole = rewritten(context, Product.over(index, base)) if moved is None else moved
            result.append(whole**exponent if exponent > 0 else context.normal(Power(whole, exponent)))
    return expand(context, Mul(*result))


def _unrolled(context: Context, term: Binder, index: Index) -> list[Expr] | None:
    length = S.Zero if context.signs(count(index)) == JUST_ZERO else count(index)
    if not (length.is_Integer and length <= LONGEST_UNROLLED):
        return None
    context.use("unroll")
    return [context.normal(term.at(index.args[1] + step)) for step in range(length)]


def _require_defined(context: Context, constant: Expr, index: Index) -> None:
    if not context.allows(
        "linearity", context.signs(count(index)) <= POSITIVE or is_defined(context, constant)
    ):
        raise Stuck("a factor may be undefined when its range is empty")


def _sum(context: Context, body: Expr, index: Index, may_swap: bool) -> Expr:
    totals = []
    for product, constant in collect(body, [index]).items():
        _require_defined(context, constant, index)
        total = unswapped = _sum_of_product(context, product, index)
        used = context.ledger.used
        if may_swap:
            swapped = (
                _sum(context, context.normal(Sum.over(index, inner)), outer, may_swap=False)
                for outer, inner in openings(context, product, index)
            )
            total = min([total, *swapped], key=_complexity)
        if total is unswapped:
            context.ledger.used = used
        totals.append(expand(context, constant * total))
    return Add(*totals)


def _complexity(term: Expr) -> tuple:
    """A product of matrices counts as simpler than any sum."""
    return (
        -sum(len(part.args) - 3 for part in parts(term) if isinstance(part, Chain)),
        size(term),
        order(term),
    )


def _sum_of_product(context: Context, product: Expr, index: Index) -> Expr:
    _, lower, upper = index.args
    found = dict(powers(product))
    if found.keys() <= {index} and 0 <= (degree := found.get(index, 0)) < 10:
        context.use("power sums")
        primitive = bernoulli(degree + 1, end := Symbol("end")) / (degree + 1)
        return context.normal(substitute(primitive, end, upper + 1) - substitute(primitive, end, lower))
    for base in found:
        if isinstance(base, Delta) and (root := solution(context, base.args[0], index)) is not None:
            value = substitute(product / base, index, root)
            inside = Cases(upper - root, S.Zero, value, value)
            context.use("sifting")
            return context.normal(Cases(root - lower, S.Zero, inside, inside))
    if isinstance(product, Log) and (line := linear(product.args[0], index)) and line[0] == 1:
        first, beyond = line[1] + lower, line[1] + upper + 1
        if context.allows("gamma", context.signs(first) <= POSITIVE):
            return context.normal(LogGamma(beyond) - LogGamma(first))
    has_factorial = any(isinstance(part, LogGamma) for part in parts(product))
    if has_factorial and (total := series(context, product, index)) is not None:
        return total
    if (moved := _moved(context, Sum, product, index)) is not None:
        return moved
    if path := joined(context, product, index):
        return normal_path(context, path)
    return rewritten(context, Sum.over(index, product))


def solution(context: Context, term: Expr, index: Expr) -> Expr | None:
    """The one whole value of the index at which the term is zero."""
    slope, offset = linear(term, index) or (S.Zero, S.Zero)
    if slope in (1, -1) and context.allows("sifting", context.is_integer(offset)):
        return -offset * slope
    return None


def _moved(context: Context, kind: type[Binder], body: Expr, index: Index) -> Expr | None:
    """Shift or reverse a range until its lowest subscript is the index itself, or split it at a cut."""
    _, lower, upper = index.args
    places = [line for place in subscripts(body) if (line := linear(place, index)) and line[0] in (1, -1)]
    places = [(slope, offset) for slope, offset in places if context.is_integer(offset)]
    slope, offset = min(
        places,
        key=lambda line: (-line[0], order(line[1].as_coeff_Add()[1]), line[1].as_coeff_Add()[0]),
        default=(1, 0),
    )
    if (slope, offset) != (1, 0):
        context.use("shift")
        ends = [slope * end + offset for end in (lower, upper)][::slope]
        return context.normal(kind.over(index, substitute(body, index, slope * (index - offset)), *ends))
    for cut in context.cuts:
        lengths = [context.signs(length) for length in (cut - lower + 1, upper - cut)]
        if all(1 in each for each in lengths) and context.allows(
            "split", all(each <= NONNEGATIVE for each in lengths)
        ):
            halves = kind.over(index, body, lower, cut), kind.over(index, body, cut + 1, upper)
            return context.normal(Add(*halves) if kind is Sum else Mul(*halves))
    return None


def openings(context: Context, product: Expr, around: Expr) -> Iterator[tuple[Index, Expr]]:
    """Each way to write a product as one sum: the index, and the summand. `around` is in scope."""
    for base, exponent in sorted(powers(product), key=lambda pair: -size(pair[0])):
        if not isinstance(base, Sum) or exponent < 0:
            continue
        index = context.index(Mul(product, around, evaluate=False), *base.limits)
        fixed = around not in parts(index) and context.signs(count(index)) <= NONNEGATIVE
        if context.allows("exchange", fixed):
            context.spend(size(product))
            yield index, product / base * base.at(index)
            for inner, body in openings(context, base.at(index), Mul(around, index, product, evaluate=False)):
                if {around, index}.isdisjoint(parts(inner)):
                    yield inner, product / base * Sum.over(index, body)
