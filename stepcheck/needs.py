"""Naming the assumptions that a step lacks. Each suggestion is tested by proving the step with it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from stepcheck.claim import Claim, read_claim
from stepcheck.prover.context import BUDGET
from stepcheck.prover.prove import Attempt, prove
from stepcheck.refuter.search import Search
from stepcheck.formula.tree import BINDERS, UNKNOWNS, Formula, number

MOST_NEEDS = 5
MOST_GUESSES = 24
_ZERO = number(0)


def missing_assumptions(
    lhs: Formula, rhs: Formula, givens: Sequence[Formula], relation: str, earlier: Sequence[Formula]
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

    def follows(condition: Formula, extra: Sequence[Formula]) -> bool:
        (left, right), traits = condition.args, claim_with([*extra, condition]).traits
        return attempt(Claim(left, right, condition.op, claim_with(extra).givens, traits)).proved

    def can_hold(extra: Sequence[Formula]) -> bool:
        search = Search(claim_with(extra))
        return search.first_look() is None and search.has_witness

    needs: list[Formula] = []
    result = attempt(claim_with(needs))
    while result.unmet is not None and len(needs) < MOST_NEEDS:
        simple = [part for part in _simplest(result.unmet) if part not in needs and not follows(part, needs)]
        if not simple and result.unmet in needs:
            return ()
        needs += dict.fromkeys(simple) or [result.unmet]
        result = attempt(claim_with(needs))
    for need in list(needs):
        if need.op in ("<=", ">=") and (apart := Formula("!=", need.args)) in needs:
            needs[needs.index(need)] = Formula(need.op[0], need.args)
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


def _simplest(condition: Formula) -> Iterator[Formula]:
    """Plainer conditions that imply this one: 1 - mu > 0 becomes mu < 1."""
    term, bound = condition.args
    if bound != _ZERO:
        yield condition
    elif term.op in ("*", "/", "Product", "**") or (term.op == "Sum" and condition.op != "!="):
        for part in term.args if term.op in ("*", "/") else term.args[:1]:
            yield from _simplest(condition.with_args(part, bound))
    elif term.op == "+" and len(term.args) == 2 and term.args[1].op == "neg":
        first, second = term.args[0], term.args[1].args[0]
        mirrored = {">": "<", ">=": "<=", "!=": "!="}[condition.op]
        yield (
            Formula(mirrored, (second, first)) if first.op == "number" else condition.with_args(first, second)
        )
    else:
        yield condition


def _guesses(claim: Claim) -> Iterator[tuple[Formula, ...]]:
    """What texts often leave unsaid: an index in range, a sign, a binary label, weights that sum to 1."""
    nodes = [*claim.lhs.walk(), *claim.rhs.walk()]
    sums = [node for node in nodes if node.op in BINDERS]
    free = [use for side in (claim.lhs, claim.rhs) for use in side.free() if use.op == "symbol"]
    places = [place for node in nodes if node.op == "entry" for place in node.args if place in free]
    for node in sums:
        for place in places:
            yield Formula(">=", (place, node.args[2])), Formula("<=", (place, node.args[3]))
    for node in sums:
        for part in node.args[0].walk():
            if node.op == "Sum" and part.op == "entry" and node.args[1] in part.args:
                yield (Formula("=", (node.with_args(part, *node.args[1:]), number(1))),)
    values = [node for node in nodes if node.op in UNKNOWNS and (node.op != "symbol" or node in free)]
    labels = {given.condition.args[0].key for given in claim.givens if given.condition.op == "in"}
    values = [
        value for value in values if "integer" not in claim.traits[value.key] and value.key not in labels
    ]
    for relation in (">=", ">"):
        yield from ((Formula(relation, (value, _ZERO)),) for value in values)
    yield from ((Formula("in", (value, _ZERO, number(1))),) for value in values if value.name in ("t", "y"))
