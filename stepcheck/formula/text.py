"""Print a formula as text that `parse` reads back."""

from collections.abc import Sequence
from itertools import pairwise

from stepcheck.formula import tree
from stepcheck.formula.tree import Comparison, Formula, relation_of

_OR, _AND, _NOT, _COMPARISON, _SUM, _NEGATIVE, _PRODUCT, _POWER, _ATOM = range(9)
_BINDING = {tree.Or: _OR, tree.And: _AND, tree.Not: _NOT, Comparison: _COMPARISON, tree.Member: _COMPARISON}
_BINDING |= {tree.Plus: _SUM, tree.Minus: _NEGATIVE, tree.Times: _PRODUCT, tree.Quotient: _PRODUCT}
_BINDING |= {tree.Power: _POWER}


def chain_of(formula: Formula) -> list[Comparison]:
    """The links of a condition that reads as 0 < mu < 1 or as x = 1. Any other formula has none."""
    if not isinstance(formula, tree.And):
        return [formula] if isinstance(formula, Comparison) else []
    links = [link for link in formula.args if isinstance(link, Comparison)]
    one_way = any(
        all(relation_of(link) in way for link in formula.args) for way in (("<", "<="), (">", ">="))
    )
    return links if one_way and all(first.right == second.left for first, second in pairwise(links)) else []


def to_text(formula: Formula) -> str:
    args = formula.args
    if links := chain_of(formula):
        sides = (f" {link.relation} {_inside(link.right, _SUM)}" for link in links)
        return _inside(links[0].left, _SUM) + "".join(sides)
    match formula:
        case tree.Defined():
            return to_text(formula.shown)
        case tree.Named(name, ()):
            return name
        case tree.Entry(name):
            return f"{name}[{_listed(args)}]"
        case tree.Call("norm", (tree.Sum(term, index, lower, upper),)):
            name = "sqnorm" if isinstance(term, tree.Power) else "l1norm"
            return f"{name}({term.args[0]}, ({_listed([index, lower, upper])}))"
        case tree.Binder() | tree.Optimizer() if len(args) > 2:
            return f"{formula.word}({to_text(args[0])}, ({_listed(args[1:])}))"
        case tree.Plus():
            return _inside(args[0], _NEGATIVE) + "".join(map(_signed, args[1:]))
        case tree.Minus(operand):
            return "-" + _inside(operand, _PRODUCT)
        case tree.Times() | tree.Quotient():
            first = _inside(args[0], _POWER if type(args[0]) is type(formula) is tree.Times else _PRODUCT)
            return formula.word.join([first, *(_inside(arg, _POWER) for arg in args[1:])])
        case tree.Power():
            return "**".join(_inside(arg, _ATOM) for arg in args)
        case tree.Piecewise():
            return f"Piecewise({', '.join(f'({_listed(case)})' for case in formula.cases)})"
        case tree.Truth():
            return "True"
        case tree.Member():
            return f"{to_text(formula.value)} in {{{_listed(formula.options)}}}"
        case tree.And() | tree.Or():
            return f" {formula.word} ".join(_inside(arg, _NOT) for arg in args)
        case tree.Not(operand):
            return "False" if formula == tree.FALSE else f"not {_inside(operand, _ATOM)}"
    return f"{formula.name or formula.word}({_listed(args)})"


def _signed(term: Formula) -> str:
    sign, size = ("-", term.operand) if isinstance(term, tree.Minus) else ("+", term)
    return f" {sign} {_inside(size, _PRODUCT)}"


def _listed(args: Sequence[Formula]) -> str:
    return ", ".join(map(to_text, args))


def _inside(formula: Formula, least: int) -> str:
    return to_text(formula) if _BINDING.get(type(formula), _ATOM) >= least else f"({to_text(formula)})"
