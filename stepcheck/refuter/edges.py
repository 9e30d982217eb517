"""Where a step is most likely to fail: at the roots of its divisors, its cases and its bounds."""

from collections.abc import Iterator

from stepcheck.claim import Claim
from stepcheck.refuter.evaluation import Scope
from stepcheck.refuter.intervals import ONE, ZERO
from stepcheck.formula.tree import BINDERS, RELATIONS, UNKNOWNS, Formula, difference, number

Edge = tuple[Formula, Scope]  # a part at whose roots something may change


def edges_of(claim: Claim) -> list[Edge]:
    edges = [*_edges(claim.lhs, {}), *_edges(claim.rhs, {})]
    if claim.relation != "=":
        edges.append((difference(claim.lhs, claim.rhs), {}))
    for given in claim.givens:
        if given.condition.op in ("<=", ">="):
            edges.append((difference(*given.condition.args), dict.fromkeys(given.for_all, ONE)))
    return edges


def may_vanish(part: Formula, claim: Claim) -> bool:
    """False if a part is plainly positive, so that a short search need not hunt for its root."""
    for given in claim.givens:
        if given.condition.op in ("<", ">"):
            low, high = given.condition.args[:: 1 if given.condition.op == "<" else -1]
            if part == difference(high, low) or (low == number(0) and part == high):
                return False
    if part.op in UNKNOWNS:
        return "positive" not in claim.traits.get(part.key, ())
    if part.op in ("+", "*", "/", "**", "Sum", "Product"):
        inside = part.args if part.op in ("+", "*", "/") else part.args[:1]
        return any(may_vanish(each, claim) for each in inside)
    return part.op not in ("number", "constant") and part.key != ("call", "exp", 1)


def _edges(node: Formula, scope: dict) -> Iterator[Edge]:
    """Parts at whose roots a formula may change its branch or lose its value, in a sum's first term."""
    if node.op in RELATIONS or node.op == "call" and node.name in ("Max", "Min", "KroneckerDelta"):
        yield from ((difference(node.args[0], other), scope) for other in node.args[1:])
    elif node.op in ("/", "**") or node.op == "call" and node.name != "exp":
        part = node.args[node.op == "/"]
        if any(part.free()):
            yield part, scope
    if node.op in BINDERS:
        scope = scope | {node.args[1].name: ZERO if node.args[2] == number(0) else ONE}
    for arg in node.args:
        yield from _edges(arg, scope)
