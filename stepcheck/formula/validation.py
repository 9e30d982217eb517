"""Refuse a tree that has no meaning, whether it came from text or from SymPy."""

import re
from collections.abc import Callable, Sequence

from stepcheck.formula.calls import EULER
from stepcheck.formula.definitions import const_parts
from stepcheck.formula.tree import BINDERS, CONDITIONS, OPTIMIZERS, UNKNOWNS, Formula, FormulaError
from stepcheck.formula.functions import GREEK

# Makes the error for a faulty part. The parser's own points at the place in the text.
Complaint = Callable[[Formula, str], Exception]

_GLUED = re.compile(r"(log|ln|exp|sqrt)(.+)")


def _unplaced(part: Formula, message: str) -> Exception:
    return FormulaError(message)


def meaning(formula: Formula) -> Formula:
    """A formula, or what it stands for if it is a defined name."""
    while formula.op == "defined":
        formula = formula.args[0]
    return formula


def is_condition(formula: Formula) -> bool:
    return meaning(formula).op in CONDITIONS


def validate(formula: Formula, error: Complaint = _unplaced) -> None:
    sides = [meaning(side) for side in (formula.args if formula.op == "=" else [formula])]
    for node in formula.walk():
        if node.op in ("tuple", "set", "interval"):
            raise error(
                node, "One value is needed here. Group terms with round brackets, with no comma inside."
            )
        if node.op in OPTIMIZERS:
            if not any(node is side for side in sides):
                raise error(node, f"{node.op} is a set of parameters, so it must be a whole side of a step.")
            _validate_optimizer(node, error)
        elif node.op in BINDERS and node.args[1].op != "symbol":
            raise error(node.args[1], f"The variable of a {node.op} must be a plain name, as in (i, 1, N).")
        elif node.op == "Derivative" and node.args[1].op not in UNKNOWNS:
            raise error(
                node.args[1], "Differentiate by a symbol, an entry or a value of an undefined function."
            )
        if node.op != "defined":
            _validate_kinds(node, error)


def validate_typing(formula: Formula, error: Complaint) -> None:
    """Refuse typed text that probably means something other than it says."""
    nodes = list(formula.walk())
    numbers = {arg.name for node in nodes if node.op != "apply" for arg in node.args if arg.op == "symbol"}
    for node in nodes:
        if node.op in ("apply", "call") and node.name in numbers and [arg.op for arg in node.args] == ["+"]:
            advice = f"Write {node.name}*(...) for a product, or give the number another name."
            raise error(node, f"{node.name} is used both as a number and as a function. {advice}")
        if node.op == "*" and {("constant", "pi", 0), ("symbol", "e", 0)} <= {arg.key for arg in node.args}:
            raise error(node, EULER)
        glued = _GLUED.fullmatch(node.name) if node.op == "symbol" and formula.op != "=" else None
        if glued and (glued[2] in numbers or glued[2].isdigit()):
            raise error(node, f"{node.name} is one name. Write {glued[1]}({glued[2]}), or use another name.")
        if node.op == "entry" and any(map(_is_fractional, node.args)):
            raise error(node, f"A subscript is a whole number. Write {node.name}*(...) for a product.")
    counters = {node.args[1].name for node in nodes if node.op in ("Sum", "Product")}
    for node in nodes:
        if node.op in ("Sum", "Product"):
            _validate_summand(node.args[0], node.args[1].name, counters, error)
    validate_subscripts([formula], error)


def validate_subscripts(formulas: Sequence[Formula], error: Complaint = _unplaced) -> None:
    """Refuse the typed name x_T where x is an array and T an index: it looks like an entry, but is none."""
    nodes = [node for formula in formulas for node in formula.walk()]
    arrays = {node.name for node in nodes if node.op == "entry"}
    places = [arg for node in nodes if node.op == "entry" for arg in node.args]
    places += [arg for node in nodes if node.op in ("Sum", "Product") for arg in node.args[1:]]
    indices = {use.name for place in places for use in place.free()}
    for node in nodes:
        base, _, end = node.name.rpartition("_")
        if node.op == "symbol" and node.traits is None and base in arrays and end in indices:
            raise error(node, f"{node.name} is one name, and no entry of {base}. Write {base}[{end}].")


def _is_fractional(node: Formula) -> bool:
    if node.op in ("+", "*", "neg"):
        return any(map(_is_fractional, node.args))
    if node.op == "number":
        return "." in node.name
    return node.op == "call" and node.name in ("log", "exp", "sqrt", "sigmoid")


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


def _validate_kinds(node: Formula, error: Complaint) -> None:
    for place, arg in enumerate(node.args):
        wanted = node.op in ("and", "or", "not") or (node.op == "Piecewise" and place % 2 == 1)
        if wanted and not is_condition(arg):
            raise error(arg, "A condition is needed here, such as x > 0.")
        if not wanted and is_condition(arg):
            raise error(
                arg, "A condition is not a number. For 1 or 0, write Piecewise((1, x > 0), (0, True))."
            )


def _validate_optimizer(node: Formula, error: Complaint) -> None:
    objective, *parameters = node.args
    names = [parameter.name for parameter in parameters]
    if not names or any(parameter.op != "symbol" for parameter in parameters) or len(set(names)) < len(names):
        raise error(node, f"Name each parameter once, with no subscript, as in {node.op}(J(w, b), (w, b)).")

    def held(formula: Formula) -> list[str]:
        return [use.name for use in formula.free() if use.op != "apply" and use.name in names]

    if not held(objective):
        advice = f"Show what depends on it, as in mu(x[i], {names[0]})."
        raise error(node, f"The objective of {node.op} does not hold {' or '.join(names)}. {advice}")
    for part in const_parts(objective):
        for name in held(part):
            raise error(part, f"This const holds the parameter {name}, so it is not constant.")
