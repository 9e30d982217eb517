"""Expansion, common denominators and factors of terms in normal form. SymPy's polynomials do the work.

A normal form is a sum of products of powers of atoms. A sum stands in a product only as an
irreducible denominator, and only exp has fractional powers.
"""

from collections.abc import Sequence
from math import lcm

from sympy import QQ, Add, Expr, Mul, Rational, S, cacheit, symbols
from sympy.polys.rings import PolyElement, PolyRing

from stepcheck.prover.context import Context
from stepcheck.prover.terms import Delta, Exp, Log, Parity, Sign, Stuck, atoms, order, powers, size

MAX_BITS = 4000
MAX_DEGREE = 64


def raised(base: Expr, exponent: Expr) -> Expr:
    """A whole power, refused where it is undefined or its digits would run away."""
    content = base.as_coeff_Mul()[0]
    if (
        base == 0
        and exponent < 0
        or abs(exponent) * (max(abs(content.p), content.q).bit_length() - 1) > MAX_BITS
    ):
        raise Stuck("a number is too large, or is divided by zero")
    return base**exponent


def expand(context: Context, term: Expr) -> Expr:
    """Multiply out sums, products and positive powers of normal forms."""
    if term.is_Add:
        return Add(*(expand(context, summand) for summand in term.args))
    coefficient = term.as_coeff_Mul()[0]
    context.spend(1 + len(term.args) + (coefficient.p.bit_length() + coefficient.q.bit_length()) // 64)
    kept, pending = [coefficient], []
    for base, exponent in powers(term):
        if base.is_Add and exponent > 0:
            context.spend(int(exponent))
            pending += [base] * exponent
        elif isinstance(base, Exp) and isinstance(base.args[0], Log) and not 0 < exponent < 1:
            whole, inside = exponent // 1, base.args[0].args[0]
            kept.append(base ** (exponent - whole))
            pending.append(context.normal(raised(inside, whole) * Sign(inside) ** (whole % 2)))
        elif isinstance(base, Sign) and exponent % 2 == 0:
            pending.append(1 - context.normal(Delta(*base.args)))
        elif isinstance(base, Sign | Parity | Delta):
            kept.append(base if isinstance(base, Delta) else base ** (exponent % 2))
        else:
            kept.append(base**exponent)
    result = Mul(*kept)
    for factor in pending:
        pairs = ((a, b) for a in Add.make_args(result) for b in Add.make_args(factor))
        result = Add(*(expand(context, a * b) for a, b in pairs))
    return result


def fraction(context: Context, term: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """A normal form's numerator, and the powers in its common denominator."""
    below: dict[Expr, Expr] = {}
    for summand in Add.make_args(term):
        for base, exponent in powers(summand):
            if exponent < 0:
                below[base] = max(below.get(base, S.Zero), -exponent)
    if not below:
        return term, below
    common = [base**exponent for base, exponent in below.items()]
    return Add(*(expand(context, Mul(summand, *common)) for summand in Add.make_args(term))), below


def factors(context: Context, term: Expr) -> tuple[Rational, dict[Expr, Expr]]:
    """A normal form as a number times powers of atoms and of polynomials, irreducible where affordable."""
    if not term.is_Add:
        return term.as_coeff_Mul()[0], dict(powers(term))
    numerator, below = fraction(context, term)
    if numerator == 0:
        return S.Zero, {}
    summands = [dict(powers(summand)) for summand in Add.make_args(numerator)]
    found = {base: min(each.get(base, S.Zero) for each in summands) for base in summands[0]}
    shared = Mul(*(base**-exponent for base, exponent in found.items()))
    rest = Add(*(summand * shared for summand in Add.make_args(numerator)))
    number = rest if rest.is_Rational else S.One
    for factor, exponent in [] if rest.is_Rational else _irreducibles(context, rest):
        content, factor = factor.primitive() if factor.is_Add else (factor, S.One)
        if factor != 1:
            leading = min(factor.args, key=lambda summand: order(summand.as_coeff_Mul()[1]))
            if leading.as_coeff_Mul()[0] < 0:
                content, factor = -content, -factor
            found[factor] = found.get(factor, S.Zero) + exponent
        number *= content**exponent
    for base, exponent in below.items():
        found[base] = found.get(base, S.Zero) - exponent
    return number, {base: exponent for base, exponent in found.items() if exponent != 0}


def _irreducibles(context: Context, term: Expr) -> list[tuple[Expr, int]]:
    """Factor a polynomial whose terms share no atom. A numerical factor comes as a factor of its own."""
    uses: dict[Expr, list[Expr]] = {}
    for summand in term.args:
        for base, exponent in powers(summand):
            uses.setdefault(base, []).append(exponent)
    # An atom that stands once, and to the first power, shows that there is just one factor.
    if len(term.args) > 40 or len(uses) > 8 or any(each == [1] for each in uses.values()):
        return [(term, 1)]
    try:
        generators, (polynomial,) = polynomials(context, [term])
    except Stuck:
        return [(term, 1)]
    degree = max(map(sum, polynomial.monoms()))
    if degree > 12 or max(abs(c.numerator) * c.denominator for c in polynomial.coeffs()) > 10**12:
        return [(term, 1)]
    context.spend(len(polynomial) * len(generators) * degree * (1 + len(generators) * degree // 8))
    content, found = polynomial.factor_list()
    return [(QQ.to_sympy(content), 1), *((factor.as_expr(*generators), power) for factor, power in found)]


@cacheit
def _ring(count: int) -> PolyRing:
    return PolyRing(symbols(f"v:{count}"), QQ)


def polynomials(context: Context, terms: Sequence[Expr]) -> tuple[list[Expr], list[PolyElement]]:
    """Numerators as SymPy polynomials, and what the variables stand for: the most involved comes first."""
    roots = {atom: 1 for term in terms for atom in atoms(term)}
    rows = [[(s.as_coeff_Mul()[0], dict(powers(s))) for s in Add.make_args(term)] for term in terms]
    pairs = [pair for row in rows for _, exponents in row for pair in exponents.items()]
    for base, exponent in pairs:
        roots[base] = lcm(roots[base], exponent.q)
    if len(roots) > 24 or not all(0 < exponent * roots[base] <= MAX_DEGREE for base, exponent in pairs):
        raise Stuck("a polynomial is too large")
    context.spend(1 + len(pairs))
    bases = sorted(roots, key=lambda atom: (-size(atom), order(atom)))
    ring = _ring(max(len(bases), 1))
    monomials = [
        {
            tuple(int(each.get(base, 0) * roots[base]) for base in bases) or (0,): QQ(c.p, c.q)
            for c, each in row
        }
        for row in rows
    ]
    return [base ** Rational(1, roots[base]) for base in bases], [ring.from_dict(each) for each in monomials]


def remainder(context: Context, polynomial: PolyElement, zeros: list[PolyElement]) -> PolyElement:
    """The polynomial, less multiples of some that are zero."""
    degree = max(map(sum, polynomial.monoms()), default=0)
    context.spend(len(polynomial) * sum(map(len, zeros)) ** 2 * degree**2 // 8)
    return polynomial.rem(zeros)


def ratio(term: Expr, other: Expr) -> Rational | None:
    """The number that turns one normal form into another, if there is one."""
    above, below = term.as_coefficients_dict(), other.as_coefficients_dict()
    if other == 0 or term == 0 or above.keys() != below.keys():
        return S.Zero if term == 0 else None
    found = {above[product] / below[product] for product in above}
    return found.pop() if len(found) == 1 else None
