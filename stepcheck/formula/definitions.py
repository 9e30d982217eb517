"""Write a formula out in primitive functions, and list what that hides."""

from functools import cache
from operator import is_not

from stepcheck.formula.grammar import Parser
from stepcheck.formula.limits import checked_size
from stepcheck.formula.tree import Formula
from stepcheck.formula.functions import DEFINITIONS

_HEADS = {(head.partition("(")[0], head.count(",") + 1): head for head in DEFINITIONS}


def unfold(formula: Formula) -> Formula:
    """Replace each defined function, defined name and mark by what it stands for."""
    unfolded = _unfold(formula)
    if unfolded is not formula:
        checked_size(unfolded)
    return unfolded


def const_parts(formula: Formula) -> list[Formula]:
    """What each "const" in a formula stands for."""
    return [node.args[0] for node in formula.walk() if node.key == ("call", "const", 1)]


def definitions_used(*formulas: Formula) -> list[Formula]:
    """The equation of each defined name in these formulas, or in those equations, in order of use."""
    found = (node.definition for formula in formulas for node in formula.walk())
    return list(dict.fromkeys(definition for definition in found if definition is not None))


def as_named(defined: Formula) -> Formula:
    """A defined name as it is shown: a symbol, an entry or a function value."""
    assert defined.definition is not None
    return defined.definition.args[0].with_args(*defined.args[1:])


def as_shown(formula: Formula) -> Formula:
    """A formula in which each defined name is just a name."""
    node = as_named(formula) if formula.op == "defined" else formula
    return node.with_args(*map(as_shown, node.args))


def _unfold(formula: Formula) -> Formula:
    if formula.op == "defined" or formula.key == ("call", "norm", 1):
        return _unfold(formula.args[0])
    args = [_unfold(arg) for arg in formula.args]
    if formula.op == "call" and (head := _HEADS.get((formula.name, len(args)))):
        parameters, body = _definition(head)
        return _filled(body, dict(zip(parameters, args, strict=True)))
    return formula.with_args(*args) if any(map(is_not, args, formula.args)) else formula


@cache
def _definition(head: str) -> tuple[list[str], Formula]:
    return head[:-1].partition("(")[2].split(", "), Parser(DEFINITIONS[head]).formulas()[0]


def _filled(body: Formula, values: dict[str, Formula]) -> Formula:
    if body.op == "symbol":
        return values[body.name]
    return Formula(body.op, tuple(_filled(arg, values) for arg in body.args), body.name)
