"""Refuse typed text that probably means something other than it says."""

import re
from collections.abc import Sequence

from stepcheck.formula import tree
from stepcheck.formula.calls import EULER
from stepcheck.formula.tokens import GREEK
from stepcheck.formula.tree import Counted, Entry, Formula, Symbol, find
from stepcheck.formula.validation import Complaint, unplaced

_GLUED = re.compile(r"(log|ln|exp|sqrt)(.+)")


def validate_typing(formula: Formula, error: Complaint) -> None:
    nodes = list(formula.walk())
    operands = [arg for node in nodes if not isinstance(node, tree.Apply) for arg in node.args]
    numbers = {arg.name for arg in operands if isinstance(arg, Symbol)}
    for node in nodes:
        match node:
            case tree.Apply(name, (tree.Plus(),)) | tree.Call(name, (tree.Plus(),)) if name in numbers:
                advice = f"Write {name}*(...) for a product, or give the number another name."
                raise error(node, f"{name} is used both as a number and as a function. {advice}")
            case tree.Times() if tree.Constant("pi") in node.args and Symbol("e") in node.args:
                raise error(node, EULER)
            case Symbol(name) if (glued := _GLUED.fullmatch(name)) and tree.relation_of(formula) != "=":
                if glued[2] in numbers or glued[2].isdigit():
                    raise error(
                        node, f"{name} is one name. Write {glued[1]}({glued[2]}), or use another name."
                    )
            case Entry(name, subscripts) if any(map(_is_fractional, subscripts)):
                raise error(node, f"A subscript is a whole number. Write {name}*(...) for a product.")
    sums = [node for node in nodes if isinstance(node, Counted)]
    for node in sums:
        _validate_summand(node.body, node.index.name, {each.index.name for each in sums}, error)
    validate_subscripts([formula], error)


def validate_subscripts(formulas: Sequence[Formula], error: Complaint = unplaced) -> None:
    """Refuse the typed name x_T where x is an array and T an index: it looks like an entry, but is none."""
    for node in find(Symbol, *formulas):
        base, _, end = node.name.rpartition("_")
        if base and node.traits is None and any(each.name == base for each in find(Entry, *formulas)):
            places = [arg for each in find(Entry, *formulas) for arg in each.args]
            places += [arg for each in find(Counted, *formulas) for arg in (each.index, *each.limits)]
            if end in tree.free_names(places):
                raise error(node, f"{node.name} is one name, and no entry of {base}. Write {base}[{end}].")


def _is_fractional(node: Formula) -> bool:
    if isinstance(node, tree.Plus | tree.Times | tree.Minus):
        return any(map(_is_fractional, node.args))
    if isinstance(node, tree.Number):
        return "." in node.name
    return isinstance(node, tree.Call) and node.name in ("log", "exp", "sqrt", "sigmoid")


def _validate_summand(body: Formula, index: str, counters: set[str], error: Complaint) -> None:
    """Refuse a name that seems to carry the index, as x_t, w_ab, y_i_pred and a lone yi do."""
    uses = list(body.free())
    constant = all(use.name != index for use in uses)
    for use in uses:
        base, *tags = use.name.split("_")
        marked = any(
            tag == index or index in set(tag) and (len(tag) == 2 or set(tag) <= counters) for tag in tags
        )
        stem = use.name.removesuffix(index)
        if constant and stem != use.name and (len(stem) == 1 or stem in GREEK.values()):
            base, marked = stem, True
        if marked:
            advice = f"Write {base}[{index}] for an entry, or use another name."
            raise error(use, f"{use.name} is one name, so it does not vary with {index}. {advice}")
