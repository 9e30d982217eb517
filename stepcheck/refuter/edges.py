"""Where a step is most likely to fail: at the roots of its divisors, its cases and its bounds."""

from collections.abc import Iterator

from stepcheck.claim import Claim
from stepcheck.formula import arrays, tree
from stepcheck.formula.traits import REAL, Relation
from stepcheck.formula.tree import Formula, Unknown, difference, number
from stepcheck.refuter.evaluation import Bindings
from stepcheck.refuter.intervals import ONE, ZERO

Edge = tuple[Formula, Bindings]  # a part at whose roots something may change
SIDES: tuple[Relation, ...] = ("=", "<", ">")  # at an edge, and beside it


def edges_of(claim: Claim) -> list[Edge]:
    edges = [*_edges(claim.lhs, {}), *_edges(claim.rhs, {})]
    if claim.relation != "=":
        edges.append((difference(claim.lhs, claim.rhs), {}))
    for given in claim.givens:
        if tree.relation_of(given.condition) in ("<=", ">="):
            edges.append((difference(*given.condition.args), dict.fromkeys(given.for_all, ONE)))
    return edges


def may_vanish(part: Formula, claim: Claim) -> bool:
    """False if a part is plainly positive, so that a short search need not hunt for its root."""
    for given in claim.givens:
        if tree.relation_of(given.condition) in ("<", ">"):
            low, high = given.condition.args[:: 1 if tree.relation_of(given.condition) == "<" else -1]
            if part == difference(high, low) or (low == number(0) and part == high):
                return False
    match part:
        case Unknown():
            return "positive" not in claim.traits.get(part.key, REAL)
        case tree.Plus() | tree.Times() | tree.Quotient():
            return any(may_vanish(each, claim) for each in part.args)
        case tree.Power(inside) | tree.Counted(inside):
            return may_vanish(inside, claim)
    return not (isinstance(part, tree.Number | tree.Constant) or tree.is_call(part, "exp"))


def _edges(node: Formula, scope: Bindings) -> Iterator[Edge]:
    """Parts at whose roots a formula may change its branch or lose its value, in a sum's first term."""
    match node:
        case tree.Comparison() | tree.Call("Max" | "Min" | "KroneckerDelta"):
            yield from ((difference(node.args[0], other), scope) for other in node.args[1:])
        case tree.Quotient(_, part) | tree.Power(part) | tree.Call(_, (part, *_)):
            if node.name != "exp" and any(part.free()):
                yield part, scope
        case arrays.InverseEntry():
            yield arrays.Determinant(node.args[0]), scope
        case tree.Binder(_, index, lower):
            scope = scope | {index.name: ZERO if lower == number(0) else ONE}
    for arg in node.args:
        yield from _edges(arg, scope)
