"""What is taken for granted of a size. Whatever the writer says of it comes first."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from stepcheck.formula.tree import BINDERS, RELATIONS, UNKNOWNS, Formula
from stepcheck.formula.functions import COUNTS

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def presumed_traits(name: str, givens: Sequence[Formula]) -> frozenset[str]:
    """A size is a positive integer, unless a given sets its range.

    n >= 0 and n = m - 1 do, while n <= 10 and 1/n < x do not. N and K yield only to a given about them alone,
    since 0 <= h <= N is written to bound h.
    """
    size, traits = Formula("symbol", name=name).key, {"integer", "positive"}
    for given in givens:
        for relation in given.walk():
            if relation.op not in (*RELATIONS, "in"):
                continue
            op, (subject, *bounds) = relation.op, relation.args
            if bounds[0].key == size and op != "in" and (op != "=" or subject.op not in UNKNOWNS):
                op, subject, bounds = _MIRRORED.get(op, op), bounds[0], [subject]
            if {use.key for use in relation.free()} == {size} and any(outermost(relation)):
                numbers = [_literal(bound) for bound in bounds]
                plain = relation is given and subject.key == size
                if not (plain and all(each is not None and _fits_a_count(op, each) for each in numbers)):
                    traits.discard("positive")
                if plain and any(each is not None and each.denominator > 1 for each in numbers):
                    traits.discard("integer")
            elif subject.key == size and op in (">", ">=", "=", "in") and name not in COUNTS:
                traits.discard("positive")
    return frozenset(traits)


def outermost(formula: Formula) -> Iterator[Formula]:
    """The unknowns that are no subscript, argument or summand."""
    if formula.op in UNKNOWNS:
        yield formula
    elif formula.op not in BINDERS:
        for arg in formula.args:
            yield from outermost(arg)


def _fits_a_count(op: str, bound: Fraction) -> bool:
    """Whether `size op bound` keeps the size above 0, or is an upper bound that leaves room for 1."""
    return {"!=": True, ">": bound >= 0, "<=": bound >= 1, "<": bound > 1}.get(op, bound > 0)


def _literal(formula: Formula) -> Fraction | None:
    if formula.op == "number":
        return Fraction(formula.name)
    parts = [_literal(arg) for arg in formula.args] if formula.op in ("neg", "/") else []
    match parts:
        case [Fraction() as size]:
            return -size
        case [Fraction() as top, Fraction() as bottom] if bottom:
            return top / bottom
    return None
