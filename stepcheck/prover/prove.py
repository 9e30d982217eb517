"""A claim, from its givens to its proof."""

from dataclasses import dataclass, replace

from sympy import Expr, S

from stepcheck.claim import Claim
from stepcheck.dependence import moving_with
from stepcheck.formula import tree
from stepcheck.formula.traits import SIGNS, Signs
from stepcheck.formula.tree import Array, Formula, Key
from stepcheck.prover.budget import BUDGET, Exhausted, Ledger
from stepcheck.prover.context import Context
from stepcheck.prover.givens import with_givens
from stepcheck.prover.matrix_givens import factored, learn_shapes, multiplied
from stepcheck.prover.optimizers import same_minimizers
from stepcheck.prover.reasoner import Reasoner
from stepcheck.prover.search import is_shown
from stepcheck.prover.terms import Counted, Name, Stuck, parts, substitute
from stepcheck.prover.translate import Scope, Unmet


@dataclass(frozen=True)
class Attempt:
    proved: bool
    rules: tuple[str, ...] = ()
    unmet: tree.Comparison | None = None  # the side condition that stopped it
    reason: str = ""
    work: int = 0


def prove(claim: Claim, spent: int = 0) -> Attempt:
    """Try to prove a claim at every point that meets its givens. That such a point exists is not shown."""
    claim = factored(claim)
    attempt = _attempt(claim, spent)
    work = 0  # these further tries share one budget
    for other in multiplied(claim) if not (attempt.proved or attempt.unmet or spent) else ():
        if (second := _attempt(other, work, is_multiplied=True)).proved:
            return second
        work = second.work
    # A known total that the step does not need can rewrite it out of shape, so a short try goes without.
    fewer = tuple(given for given in claim.givens if not _states_total(given.condition))
    if not (attempt.proved or attempt.unmet or spent or claim.is_about_optimizers) and fewer != claim.givens:
        second = _attempt(replace(claim, givens=fewer), spent=BUDGET * 2 // 3)
        return second if second.proved else attempt
    return attempt


def _states_total(condition: Formula) -> bool:
    return tree.relation_of(condition) == "=" and any(
        isinstance(part, tree.Sum | tree.Integral) for part in condition.walk()
    )


def _attempt(claim: Claim, spent: int, is_multiplied: bool = False) -> Attempt:
    ledger = Ledger(work=spent)
    context = Reasoner({Name(key): traits for key, traits in claim.traits.items()}, ledger)
    unmet, reason = None, "No rule leads from one side to the other in one step."
    try:
        context.chance = claim.chance
        if _proved(claim, with_givens(context, learn_shapes(context, claim))):
            ledger.allows("multiply through", is_multiplied)
            return Attempt(True, ledger.rules, work=ledger.work)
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
    scope = Scope(context, {})
    if not claim.is_about_optimizers:
        gap, signs = scope.term(claim.lhs) - scope.term(claim.rhs), SIGNS[claim.relation]
        return is_shown(context, gap, signs) or _by_induction(context, gap, signs)
    left, right = claim.lhs, claim.rhs
    if not (claim.relation == "=" and isinstance(left, tree.Optimizer) and isinstance(right, tree.Optimizer)):
        raise Stuck("a set of optimizers can only equal another; state an optimum as J(m) >= J(best)")
    names, others = ({parameter.name for parameter in side.parameters} for side in (left, right))
    if not context.allows("same parameters", names == others):
        raise Stuck("the two sides optimize over different parameters")
    names = moving_with(claim, names)
    keys = [*(key for key in claim.traits if key.name in names), *(Key(Array, name) for name in names)]
    if _array_sizes(context) & set(map(Name, keys)) or names & claim.chance.draws.keys():
        raise Stuck("no rule lets the size of an array, or an unknown law, move with the parameters")
    return same_minimizers(context, scope.term(left.loss), scope.term(right.loss), set(map(Name, keys)))


def _array_sizes(context: Context) -> set[Expr]:
    """A product of matrices depends on these, although it does not show them."""
    return {part for sizes in context.sizes.values() for size in sizes for part in parts(size)}


def _by_induction(context: Context, gap: Expr, signs: Signs) -> bool:
    limits = [part.limits[1] for part in parts(gap) if isinstance(part, Counted)]
    stated = [fact.term for choice in context.choices for option in choice.alternatives for fact in option]
    stated += [fact.term for fact in context.assumed]
    stated += [gap for gaps in context.ranges.values() for gap in gaps]
    for n in dict.fromkeys(part for limit in limits for part in parts(limit) if isinstance(part, Name)):
        if (
            n.key.kind is not tree.Symbol
            or n in _array_sizes(context)
            or not context.is_integer(n)
            or -1 in context.declared_signs(n)
        ):
            continue
        first, following = (substitute(gap, n, value) for value in (S(min(context.declared_signs(n))), n + 1))
        starts = all(n not in parts(term) for term in stated) and is_shown(context, first, signs)
        if context.allows("induction", starts) and is_shown(context.case(gap, signs), following, signs):
            return True
    return False
