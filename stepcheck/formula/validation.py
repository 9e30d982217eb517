"""Refuse a tree that has no meaning, whether it came from text or from SymPy."""

from collections.abc import Callable

from stepcheck.formula import tree
from stepcheck.formula.definitions import as_meant, const_parts
from stepcheck.formula.syntax.calls import DOTS, Group, is_range
from stepcheck.formula.tree import Formula, FormulaError, Symbol

# Makes the error for a faulty part. The parser's own points at the place in the text.
Complaint = Callable[[Formula, str], Exception]


def unplaced(part: Formula, message: str) -> Exception:
    return FormulaError(message.replace("`", ""))


def is_condition(formula: Formula) -> bool:
    return isinstance(as_meant(formula), tree.Condition)


def validate(formula: Formula, error: Complaint = unplaced, is_complete: bool = True) -> None:
    """Unless the formula `is_complete`, its names may have definitions that it does not show."""
    sides = [as_meant(side) for side in (formula.args if tree.relation_of(formula) == "=" else [formula])]
    for node in formula.walk():
        match node:
            case Group() if is_range(node):
                raise error(node, DOTS)
            case Group():
                advice = "Group terms with round brackets, with no comma inside."
                raise error(node, f"One value is needed here. {advice}")
            case tree.Optimizer() if not any(node is side for side in sides):
                raise error(node, f"{node.word} is a set of parameters, so it must be a whole side.")
            case tree.Optimizer():
                _validate_optimizer(node, error, is_complete)
            case tree.Binder(_, index) if not isinstance(index, Symbol):
                raise error(index, f"This {node.word} needs a plain name, as in `Sum(x[i], (i, 1, N))`.")
            case tree.Derivative(_, variable) if not isinstance(variable, tree.Unknown):
                raise error(variable, "Differentiate by a symbol, an entry or an undefined function's value.")
            case tree.Typed(value=value) if not isinstance(value, Symbol | tree.Entry) or node.sizes[2:]:
                raise error(node, "Say this of one name, with at most two sizes, as in `X in R^(N x D)`.")
            case tree.Drawn(variables=variables):
                _validate_variables(node, variables, error)
            case tree.Average(drawn=tree.Drawn() as drawn):
                if isinstance(drawn, tree.Sampled) or not all(isinstance(v, Symbol) for v in drawn.variables):
                    raise error(node, "An average runs over plain names, as in `E(f(z), z ~ q)`.")
            case tree.Independent():
                _validate_variables(node, node.args, error)
        if not isinstance(node, tree.Defined):
            _validate_kinds(node, error)
    _validate_declarations(formula, error)


def _validate_variables(node: Formula, variables: tuple[Formula, ...], error: Complaint) -> None:
    are_names = all(isinstance(each, Symbol | tree.Entry) for each in variables)
    is_counted = not isinstance(node, tree.Independent) or len(variables) == 2
    if not (are_names and is_counted and len(set(variables)) == len(variables)):
        raise error(node, "Say this of different, undefined names: `(X, Y) ~ p` or `independent(X, Y)`.")


def _validate_declarations(formula: Formula, error: Complaint) -> None:
    """A declaration is never one of several cases, and is never denied."""
    if isinstance(formula, tree.And | tree.ForAll):
        for arg in formula.args:
            _validate_declarations(arg, error)
        return
    for node in formula.walk():
        for arg in node.values if isinstance(node, tree.Average) else node.args:
            if isinstance(arg, tree.Declaration):
                raise error(arg, "This can only stand by itself among the givens.")


def _validate_kinds(node: Formula, error: Complaint) -> None:
    logical, by_case = isinstance(node, tree.And | tree.Or | tree.Not), isinstance(node, tree.Piecewise)
    for place, arg in enumerate(node.args):
        wanted = logical or (by_case and place % 2 == 1) or (isinstance(node, tree.ForAll) and place == 0)
        wanted |= isinstance(node, tree.Average) and arg is node.drawn
        if wanted and not is_condition(arg):
            raise error(arg, "A condition is needed here, such as `x > 0`.")
        if not wanted and is_condition(arg):
            advice = "For 1 or 0, write `Piecewise((1, x > 0), (0, True))`."
            raise error(arg, f"A condition is not a number. {advice}")


def _validate_optimizer(node: tree.Optimizer, error: Complaint, is_complete: bool) -> None:
    names, word = [each.name for each in node.parameters if isinstance(each, Symbol)], node.word
    if not names or len(set(names)) < len(node.parameters):
        raise error(node, f"Name each parameter once, with no subscript, as in `{word}(J(w, b), (w, b))`.")

    def held(formula: Formula) -> list[str]:
        return [use.name for use in formula.free() if not isinstance(use, tree.Apply) and use.name in names]

    if is_complete and not held(node.objective):
        advice = f"Show what depends on it, as in `mu(x[i], {names[0]})`."
        raise error(node, f"The objective of {word} does not hold {' or '.join(names)}. {advice}")
    for part in const_parts(node.objective):
        for name in held(part):
            raise error(part, f"This const holds the parameter {name}, so it is not constant.")
