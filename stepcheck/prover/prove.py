"""A claim, from its givens to its proof."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from sympy import Expr, S, Symbol

from stepcheck.claim import Claim, Given
from stepcheck.dependence import varying
from stepcheck.prover.context import BUDGET, Choice, Context, Exhausted, Fact, Ledger
from stepcheck.prover.optimizers import same_minimizers
from stepcheck.prover.signs import plus, times
from stepcheck.prover.strategies import holds
from stepcheck.prover.terms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    ZERO,
    Binder,
    Signs,
    Stuck,
    Unknown,
    parts,
    substitute,
)
from stepcheck.prover.translate import RELATION_SIGNS, Scope, Unmet, as_alternatives, name_of
from stepcheck.formula.tree import OPTIMIZERS, Formula


@dataclass(frozen=True)
class Attempt:
    proved: bool
    rules: tuple[str, ...] = ()
    unmet: Formula | None = None  # the side condition that stopped it
    reason: str = ""
    work: int = 0


def prove(claim: Claim, spent: int = 0) -> Attempt:
    """Try to prove a claim at every point that meets its givens. That such a point exists is not shown."""
    attempt = _attempt(claim, spent)
    # A known total that the step does not need can rewrite it out of shape, so a short try goes without.
    fewer = tuple(given for given in claim.givens if not _states_total(given.condition))
    if (
        not (attempt.proved or attempt.unmet or spent)
        and fewer != claim.givens
        and claim.lhs.op not in OPTIMIZERS
    ):
        second = _attempt(replace(claim, givens=fewer), spent=BUDGET * 2 // 3)
        return second if second.proved else attempt
    return attempt


def _states_total(condition: Formula) -> bool:
    return condition.op == "=" and any(part.op == "Sum" for part in condition.walk())


def _attempt(claim: Claim, spent: int) -> Attempt:
    ledger = Ledger({name_of(key): traits for key, traits in claim.traits.items()}, work=spent)
    unmet, reason = None, "No rule leads from one side to the other in one step."
    try:
        if _proved(claim, _with_givens(Context(ledger), claim)):
            return Attempt(True, tuple(ledger.rules), work=ledger.work)
    except Unmet as error:
        unmet, reason = error.args[0], "A side condition could not be proved."
    except Stuck as error:
        reason = f"The prover stopped: {error}."
    except (Exhausted, RecursionError):
        reason = "The step is too large for the prover's budget. Try it in smaller steps."
    return Attempt(False, unmet=unmet, reason=reason, work=ledger.work)


def _proved(claim: Claim, context: Context) -> bool:
    if context.impossible:
        raise Stuck("the givens contradict one another")
    scope, sides = Scope(context, {}), (claim.lhs, claim.rhs)
    if all(side.op not in OPTIMIZERS for side in sides):
        gap, signs = scope.term(claim.lhs) - scope.term(claim.rhs), RELATION_SIGNS[claim.relation]
        return holds(context, gap, signs) or _by_induction(context, gap, signs)
    if claim.relation != "=" or any(side.op not in OPTIMIZERS for side in sides):
        raise Stuck("a set of optimizers can only equal another; state an optimum as J(m) >= J(best)")
    names, others = ({parameter.name for parameter in side.args[1:]} for side in sides)
    if not context.allows("same parameters", names == others):
        raise Stuck("the two sides optimize over different parameters")
    losses = [scope.term(side.args[0]) * (1 if side.op == "argmin" else -1) for side in sides]
    names = varying(claim, names)
    parameters = {name_of(key) for key in claim.traits if key[1] in names}
    return same_minimizers(
        context, losses[0], losses[1], parameters | {Symbol(f"array {name}") for name in names}
    )


def _by_induction(context: Context, gap: Expr, signs: Signs) -> bool:
    limits = [part.limits[1] for part in parts(gap) if isinstance(part, Binder)]
    stated = [fact.term for choice in context.choices for option in choice.alternatives for fact in option]
    stated += [fact.term for fact in context.assumed]
    for n in dict.fromkeys(part for limit in limits for part in parts(limit) if part.is_Symbol):
        if not context.is_integer(n) or context.declared_signs(n) != {1}:
            continue
        first, following = (substitute(gap, n, value) for value in (S.One, n + 1))
        starts = all(n not in parts(term) for term in stated) and holds(context, first, signs)
        if context.allows("induction", starts) and holds(context.case(gap, signs), following, signs):
            return True
    return False


def _with_givens(context: Context, claim: Claim) -> Context:
    """Assume the givens, the plainest first, since they may show that the others are defined."""

    def is_plain(given: Given) -> bool:
        return all(
            part.op not in ("Sum", "Product", "Integral", "Derivative", "call", "**")
            for part in given.condition.walk()
        )

    groups = [[given for given in claim.givens if is_plain(given) == plain] for plain in (True, False)]
    for group in filter(None, groups):
        facts: list[Fact] = []
        choices: list[Choice] = []
        for given in group:
            # Leaving out a given that cannot be read only makes the proof harder.
            with suppress(Stuck):
                _read_given(context, given, facts, choices)
        context = context.assume(facts, choices)
    return context


def _read_given(context: Context, given: Given, facts: list[Fact], choices: list[Choice]) -> None:
    bound = {name: Symbol(f"?{name}") for name in given.for_all}
    for name, general in bound.items():
        context.ledger.traits[general] = context.ledger.traits[name_of(("symbol", name, 0))]
    names, implied = tuple(bound.values()), list[Fact]()
    options = _alternatives(Scope(context, bound, implied=implied), given.condition, True)
    if len(options) == 1:
        # A branch that holds False gives no option, and what it implies need not hold.
        branches = any(part.op == "true" for part in given.condition.walk())
        found = options[0] if branches else [*implied, *options[0]]
    else:
        choices.append(Choice(tuple(map(tuple, options)), names))
        found = _span(options)
    for fact in found:
        held = tuple(name for name in names if name in parts(fact.term))
        # A statement about every subscript is read as one about the entries, not about the integers.
        if not held or any(isinstance(part, Unknown) for part in parts(fact.term)):
            facts.append(replace(fact, for_all=held))


def _span(options: list[list[Fact]]) -> list[Fact]:
    """What is one of several numbers lies between the least and the greatest."""
    pairs = [
        option[0].term.as_coeff_Add() for option in options if len(option) == 1 and option[0].signs == ZERO
    ]
    if not options or len(pairs) != len(options) or len({rest for _, rest in pairs}) != 1:
        return []
    value, offsets = pairs[0][1], [offset for offset, _ in pairs]
    return [Fact(value + max(offsets), NONNEGATIVE), Fact(-value - min(offsets), NONNEGATIVE)]


def _alternatives(scope: Scope, condition: Formula, truth: bool) -> list[list[Fact]]:
    """The ways in which a condition can have this truth value."""
    match condition.op:
        case "true":
            return [[]] if truth else []
        case "not":
            return _alternatives(scope, condition.args[0], not truth)
        case "in":
            return _alternatives(scope, as_alternatives(condition), truth)
        case "and" | "or":
            each = [_alternatives(scope, part, truth) for part in condition.args]
            if (condition.op == "or") == truth:
                return [option for options in each for option in options]
            found = []
            for options in product(*each):
                scope.context.spend(10)
                found.append([fact for option in options for fact in option])
            return found
    left, right = map(scope.term, condition.args)
    signs = RELATION_SIGNS[condition.op]
    subject = next((side for side in (left, right) if side.is_Symbol or isinstance(side, Unknown)), None)
    signs = signs if truth else ANY - signs
    if subject is not None and scope.implied is not None:
        # A sum of squares or a sigmoid shows its sign as it is written, and hides it once it is expanded.
        value, gap = (right, signs) if subject == left else (left, times(signs, NEGATIVE))
        if value.args and (known := plus(scope.context.signs(value), gap)) not in (ANY, ZERO):
            scope.implied.append(Fact(subject, known))
    return [[Fact(left - right, signs, subject=subject)]]
