"""Finding the facts that bear on a term, with each fact about every entry taken at the term's own."""

from collections.abc import Callable, Iterator
from itertools import product

from sympy import Add, Expr, S, Symbol

from stepcheck.formula.traits import ANY, JUST_ZERO, NONNEGATIVE, Signs
from stepcheck.prover.algebra import fraction
from stepcheck.prover.context import Choice, Context, Fact
from stepcheck.prover.shapes import lemmas
from stepcheck.prover.terms import Unknown, atoms, parts, subscripts, substitute

_FIRST_ENTRY = Unknown(Symbol("any"), S.One)


def instances(context: Context, names: tuple[Symbol, ...], about: Expr) -> Iterator[Callable[[Expr], Expr]]:
    """Each way to put subscripts of a term for the names in a statement about every entry."""
    places = subscripts(about) if names else []
    options = [[place for place in places if _may_stand_for(context, name, place)] for name in names]
    for values in product(*options):
        context.spend(1 + 2 * len(names))
        # Through spare names, because a value may itself be one of the names.
        spare = [Symbol(f"!{place}") for place in range(len(names))]
        pairs = [*zip(names, spare, strict=True), *zip(spare, values, strict=True)]

        def put(term: Expr, pairs: list[tuple[Expr, Expr]] = pairs) -> Expr:
            for old, new in pairs:
                term = substitute(term, old, new)
            return term

        yield put


def _may_stand_for(context: Context, name: Symbol, place: Expr) -> bool:
    signs = context.declared_signs(name)
    whole = context.is_integer(place) or not context.is_integer(name)
    return whole and (signs == ANY or context.allows("instance", context.signs(place) <= signs))


def applies(context: Context, fact: Fact | Choice, put: Callable[[Expr], Expr]) -> bool:
    return all(context.allows("instance", context.signs(put(gap)) <= NONNEGATIVE) for gap in fact.provided)


def rewritten(context: Context, atom: Expr) -> Expr:
    """What the givens say that this atom equals, or else the atom."""
    for equation in context.solved:
        if type(equation.subject) is type(atom) and names_in(equation.subject) <= names_in(atom):
            for put in instances(context, equation.for_all, atom):
                if put(equation.subject) == atom and applies(context, equation, put):
                    context.ledger.used |= equation.used
                    return context.normal(put(equation.term))
    return atom


def facts_about(context: Context, polynomial: Expr) -> dict[tuple[Expr, Signs], int]:
    """Polynomials of known sign that share an atom with this one, or with such a polynomial.

    Each comes with the rules that it rests on, for the caller to record if it makes use of the fact.
    """
    found: dict[tuple[Expr, Signs], int] = {}
    queue, ledger, before = atoms(polynomial), context.ledger, context.ledger.used
    for atom in queue:
        for term, signs, used in list(_stated(context, atom, polynomial)):
            ledger.used = used
            context.spend(len(term.args) // 8)
            term, below = fraction(context, context.normal(term)) if signs != ANY else (S.Zero, {})
            if below or term.is_Rational or len(queue) > 16:
                continue
            if 0 not in signs and len(signs) == 1 and context.is_integer(term):
                found[term - sum(signs), signs | JUST_ZERO] = ledger.used
            found[term, signs] = ledger.used
            queue += [each for each in atoms(term) if each not in queue]
    ledger.used = before
    return found


def _stated(context: Context, atom: Expr, polynomial: Expr) -> Iterator[tuple[Expr, Signs, int]]:
    context.spend(len(context.facts) // 4)
    context.ledger.used = 0
    for term, signs in context.recall(lemmas, atom, meanwhile=[]):
        yield term, signs, context.ledger.used
    for fact in context.facts:
        context.ledger.used = fact.used
        if not fact.for_all:
            yield from [(fact.term, fact.signs, fact.used)] * (atom in atoms(fact.term))
        elif not names_in(fact.term).isdisjoint(names_in(atom)) or _is_bound(atom, fact):
            about = Add(atom, polynomial, evaluate=False)
            for put in instances(context, fact.for_all, about if subscripts(about) else _FIRST_ENTRY):
                if atom in atoms(put(fact.term)) and applies(context, fact, put):
                    yield put(fact.term), fact.signs, context.ledger.used


def names_in(term: Expr) -> set[Expr]:
    return {part.args[0] for part in parts(term) if isinstance(part, Unknown)}


def _is_bound(atom: Expr, fact: Fact) -> bool:
    """That t[i] <= n for all i says something of n alone, and any one entry shows it."""
    return fact.signs != JUST_ZERO and any(
        term.as_coeff_Mul()[1] == atom for term in Add.make_args(fact.term)
    )
