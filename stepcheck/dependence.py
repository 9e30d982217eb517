"""What is no constant: the parameters, and whatever an equation ties to them."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from stepcheck.claim import Claim
from stepcheck.formula.definitions import unfold
from stepcheck.formula.tree import Formula


def varying(claim: Claim, parameters: Iterable[str]) -> set[str]:
    """In t = y(theta) + noise, either t or the noise may be what moves with theta, so both count."""
    names = set(parameters)
    # Under a "not", != is an equation too.
    waiting = [
        (node, frozenset(given.for_all))
        for given in claim.givens
        for node in given.condition.walk()
        if node.op in ("=", "!=", "in")
    ]
    while found := next((each for each in waiting if holds_any(each[0], names)), None):
        waiting.remove(found)
        tie, general = found
        unknowns = [*tie.free(general), *(node for node in tie.walk() if node.op == "array")]
        # A function that receives a parameter moves through that argument, and stays the same function.
        tied = {use.name for use in unknowns if use.op != "apply" or not holds_any(use, names)}
        names |= tied - _lengths(tie, names)
    return names


def holds_any(formula: Formula, names: Collection[str]) -> bool:
    return any(part.name in names for part in formula.walk())


def _lengths(tie: Formula, moving: Collection[str]) -> set[str]:
    """The sizes that only count moving terms, as K does in Sum(w[k], (k, 1, K)) = 1."""
    found = set()
    for node in tie.walk():
        if node.op in ("Sum", "Product") and holds_any(node.args[0], moving):
            body, index, _, upper = node.args
            if upper.op == "symbol" and any(index in use.args for use in body.free()):
                found.add(upper.name)
    return found


def held_fixed(lines: Iterable[Formula], givens: Sequence[Formula]) -> Iterator[Formula]:
    """Each unknown that a given equates to a formula in the variable of a derivative around it."""
    equations = [given for given in givens if given.op == "="]
    if not equations:
        return
    for node in (node for line in lines for node in unfold(line).walk() if node.op == "Derivative"):
        inside, variable = {use.key for use in node.args[0].free()}, node.args[1]
        for given in equations:
            if variable.key in {use.key for use in given.free()}:
                yield from (side for side in given.args if side.key in inside - {variable.key})
