"""Naming the assumptions that a step lacks. Each suggestion is tested by proving the step with it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice

from stepcheck.claim import Claim, claim_of
from stepcheck.formula import tree
from stepcheck.formula.arrays import is_plain
from stepcheck.formula.shapes import rank_of
from stepcheck.formula.traits import MIRRORED
from stepcheck.formula.tree import Comparison, Formula, FormulaError, Symbol, find, number
from stepcheck.lowering.step import Step
from stepcheck.prover.budget import BUDGET
from stepcheck.prover.prove import Attempt, prove
from stepcheck.refuter.models import Refuter

MOST_NEEDS = 5
MOST_GUESSES = 24
_ZERO = number(0)


def missing_assumptions(step: Step) -> tuple[Formula, ...]:
    """Conditions that can hold and that make the step provable; none if no such are found."""
    spent = BUDGET // 2

    def claim_with(extra: Sequence[Formula]) -> Claim:
        return claim_of(replace(step, givens=[*step.givens, *extra]))

    def attempt(claim: Claim) -> Attempt:
        nonlocal spent
        result = prove(claim, spent)
        spent = result.work
        return result

    def follows(need: Comparison, extra: Sequence[Formula]) -> bool:
        known, traits = claim_with(extra), claim_with([*extra, need]).traits
        goal = replace(known, lhs=need.left, rhs=need.right, relation=need.relation, traits=traits, entry=())
        return attempt(goal).proved

    def can_hold(extra: Sequence[Formula]) -> bool:
        search = Refuter(claim_with(extra))
        return search.first_look() is None and search.has_witness

    def mends(extra: Sequence[Formula]) -> bool:
        with suppress(FormulaError):  # a guess may clash with what was declared
            return spent < BUDGET and attempt(claim_with(extra)).proved and can_hold(extra)
        return False

    if declared := next(filter(mends, _declarations(step, claim_with([]))), None):
        return declared
    spent, needs = BUDGET // 2, list[Comparison]()
    result = attempt(claim_with(needs))
    while result.unmet is not None and is_plain(result.unmet) and len(needs) < MOST_NEEDS:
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
    guesses = dict.fromkeys(guess for guess in _guesses(claim_with(needs)) if all(map(is_plain, guess)))
    return next(filter(mends, ((*needs, *guess) for guess in islice(guesses, MOST_GUESSES))), ())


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


def _declarations(step: Step, claim: Claim) -> Iterator[tuple[Formula, ...]]:
    """That each inverse exists, that a matrix is symmetric, or that random variables are independent."""
    powers = find(tree.Power, step.lhs, step.rhs)
    inverted = [node.base for node in powers if isinstance(node.exponent, tree.Minus)]
    matrices = dict.fromkeys(base for base in inverted if rank_of(base, claim.shapes) == 2)
    yield from [tuple(Comparison("!=", tree.Call("det", each), _ZERO) for each in matrices)] * bool(matrices)
    for name, shape in claim.shapes.items():
        if shape.rows == shape.columns != number(1) and Symbol(name) in find(Symbol, step.lhs, step.rhs):
            yield (Comparison("=", Symbol(name), tree.Transpose(Symbol(name))),)
    laws = [given for given in step.givens if isinstance(given, tree.Drawn) and len(given.variables) == 1]
    values = [law.variables[0] for law in laws]
    yield from (
        (tree.Independent(*pair),) for pair in combinations(values, 2) if not pair[0].args + pair[1].args
    )
    for value in (value for value in values if len(value.args) == 1):
        other = Symbol("j" if value.args[0].name != "j" else "i")
        yield (tree.Independent(value, value.with_args(other)),)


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
