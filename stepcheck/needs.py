"""Naming the assumptions that a step lacks. Each suggestion is tested by proving the step with it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from stepcheck.claim import Claim, read_claim
from stepcheck.formula import tree
from stepcheck.formula.traits import MIRRORED, Relation
from stepcheck.formula.tree import Comparison, Formula, Symbol, find, number
from stepcheck.prover.budget import BUDGET
from stepcheck.prover.prove import Attempt, prove
from stepcheck.refuter.models import Refuter

MOST_NEEDS = 5
MOST_GUESSES = 24
_ZERO = number(0)


def missing_assumptions(
    lhs: Formula, rhs: Formula, givens: Sequence[Formula], relation: Relation, earlier: Sequence[Formula]
) -> tuple[Formula, ...]:
    """Conditions that can hold and that make the step provable; none if no such are found."""
    spent = BUDGET // 2

    def claim_with(extra: Sequence[Formula]) -> Claim:
        return read_claim(lhs, rhs, [*givens, *extra], relation, earlier)

    def attempt(claim: Claim) -> Attempt:
        nonlocal spent
        result = prove(claim, spent)
        spent = result.work
        return result

    def follows(need: Comparison, extra: Sequence[Formula]) -> bool:
        known, traits = claim_with(extra).givens, claim_with([*extra, need]).traits
        return attempt(Claim(need.left, need.right, need.relation, known, traits)).proved

    def can_hold(extra: Sequence[Formula]) -> bool:
        search = Refuter(claim_with(extra))
        return search.first_look() is None and search.has_witness

    needs: list[Comparison] = []
    result = attempt(claim_with(needs))
    while result.unmet is not None and len(needs) < MOST_NEEDS:
        simple = [part for part in _simplest(result.unmet) if part not in needs and not follows(part, needs)]
        if not simple and result.unmet in needs:
            return ()
        needs += dict.fromkeys(simple) or [result.unmet]
        result = attempt(claim_with(needs))
    for need in list(needs):
        if need.relation in ("<=", ">=") and (apart := Comparison("!=", *need.args)) in needs:
            needs[needs.index(need)] = Comparison("<" if need.relation == "<=" else ">", *need.args)
            needs.remove(apart)
    for need in list(needs):
        if follows(need, [other for other in needs if other != need]):
            needs.remove(need)
    if result.proved:
        return tuple(needs) if needs and can_hold(needs) else ()
    for guess in islice(dict.fromkeys(_guesses(claim_with(needs))), MOST_GUESSES):
        if spent < BUDGET and attempt(claim_with([*needs, *guess])).proved and can_hold([*needs, *guess]):
            return (*needs, *guess)
    return ()


def _simplest(condition: Comparison) -> Iterator[Comparison]:
    """Plainer conditions that imply this one: 1 - mu > 0 becomes mu < 1."""
    match condition.left if condition.right == _ZERO else None:
        case tree.Times(args=parts) | tree.Quotient(args=parts):
            yield from (each for part in parts for each in _simplest(condition.with_args(part, _ZERO)))
        case tree.Product(part) | tree.Power(part):
            yield from _simplest(condition.with_args(part, _ZERO))
        case tree.Sum(part) if condition.relation != "!=":
            yield from _simplest(condition.with_args(part, _ZERO))
        case tree.Plus(args=(tree.Number() as first, tree.Minus(second))):
            yield Comparison(MIRRORED[condition.relation], second, first)
        case tree.Plus(args=(minuend, tree.Minus(second))):
            yield condition.with_args(minuend, second)
        case _:
            yield condition


def _guesses(claim: Claim) -> Iterator[tuple[Formula, ...]]:
    """What texts often leave unsaid: an index in range, a sign, a binary label, weights that sum to 1."""
    sides = claim.lhs, claim.rhs
    free = [use for side in sides for use in side.free() if isinstance(use, Symbol)]
    places = [place for node in find(tree.Entry, *sides) for place in node.args if place in free]
    for node in find(tree.Binder, *sides):
        yield from ((Comparison(">=", j, node.lower), Comparison("<=", j, node.upper)) for j in places)
    for total in find(tree.Sum, *sides):
        weights = (part for part in find(tree.Entry, total.body) if total.index in part.args)
        yield from ((Comparison("=", total.with_body(weight), number(1)),) for weight in weights)
    labels = {given.condition.value.key for given in claim.givens if isinstance(given.condition, tree.Member)}
    values = [node for node in find(tree.Unknown, *sides) if node.args or node in free]
    values = [each for each in values if "integer" not in claim.traits[each.key] and each.key not in labels]
    yield from ((Comparison(">=", value, _ZERO),) for value in values)
    yield from ((Comparison(">", value, _ZERO),) for value in values)
    yield from ((tree.Member(value, _ZERO, number(1)),) for value in values if value.name in ("t", "y"))
