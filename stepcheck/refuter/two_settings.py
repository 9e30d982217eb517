"""Refuting a step between two sets of optimizers, with a model that has just two settings.

Where the parameters reach the objectives only through undefined functions, those may take one set of values
at the setting 0 and another everywhere else. If the left side prefers 0 and the right side does not, the
sets differ.
"""

from dataclasses import replace

from stepcheck.claim import Claim
from stepcheck.refuter.counterexample import Counterexample
from stepcheck.refuter.rankings import as_loss
from stepcheck.refuter.search import Search
from stepcheck.formula.abbreviations import substitute
from stepcheck.formula.tree import OPTIMIZERS, Formula, Key, difference, number


def differing_optimizers(claim: Claim) -> Counterexample | None:
    """The counterexample's sides are a best setting for each side."""
    left, right = claim.lhs, claim.rhs
    if not {left.op, right.op} <= {*OPTIMIZERS} or left.args[1:] != right.args[1:] or len(left.args) != 2:
        return None
    name = left.args[1].name
    losses = [as_loss(left), as_loss(right)]
    formulas = [*losses, *(given.condition for given in claim.givens)]
    if (
        claim.relation != "="
        or claim.traits.get(("symbol", name, 0), True)
        or not _only_handed(name, formulas)
    ):
        return None

    def at_both(formula: Formula) -> tuple[Formula, ...]:
        return tuple(substitute(formula, {name: number(setting)}) for setting in (0, 1))

    givens = [replace(given, condition=each) for given in claim.givens for each in at_both(given.condition)]
    first, second = at_both(losses[1])
    margin = difference(second, first)
    agreement = Formula("Piecewise", (margin, Formula("<", at_both(losses[0])), number(1), Formula("true")))
    traits = {key: traits for key, traits in claim.traits.items() if key != ("symbol", name, 0)}
    search = Search(Claim(agreement, number(0), ">", tuple(dict.fromkeys(givens)), traits))
    found = search.first_look() or search.keep_looking()
    return replace(found, lhs="0", rhs="1") if found and found.lhs else None


def _only_handed(name: str, formulas: list[Formula]) -> bool:
    """Whether the parameter is only ever an argument, and in the same place in every use of a function."""
    places: dict[Key, list[int]] = {}
    for node in Formula("and", tuple(formulas)).walk():
        here = [place for place, arg in enumerate(node.args) if arg.key == ("symbol", name, 0)]
        if node.op == "Derivative" or (here and node.op != "apply"):
            return False
        if node.op == "apply" and places.setdefault(node.key, here) != here:
            return False
    return True
