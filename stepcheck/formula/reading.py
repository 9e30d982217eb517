"""Read whatever a caller has: text, SymPy, a number or a formula."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from stepcheck.formula.abbreviations import Names, abbreviations
from stepcheck.formula.from_sympy import from_sympy
from stepcheck.formula.limits import MAX_NODES, checked_size
from stepcheck.formula.parsing import parse, parse_several
from stepcheck.formula.tokens import tokenize
from stepcheck.formula.tree import Formula, FormulaError, Optimizer, find
from stepcheck.formula.validation import is_condition, validate

MAX_GIVENS = 100
_TOO_MANY = (
    f"There may be at most {MAX_GIVENS} givens, with {MAX_NODES} parts in all. Keep those that are needed."
)


def read(value: Any, let: Names = None, define: Names = None) -> Formula:
    if isinstance(value, str):
        return parse(value, let, define)
    formula = from_sympy(value)
    checked_size(formula)
    formula = abbreviations(let, define).expand(formula)
    validate(formula)
    return formula


def read_term(value: Any, let: Names = None, define: Names = None) -> Formula:
    """Read one side of a step."""
    formula = read(value, let, define)
    if is_condition(formula):
        raise FormulaError(f"{formula} is a condition, but a value is needed. Give each side by itself.")
    return formula


def split_definitions(given: Any, define: Names = None) -> tuple[list[Any], dict[str, str | Formula]]:
    """The givens that are conditions, and `define` with those of the form mu := exp(z) added."""
    conditions, names = [], dict(define or {})
    for item in _listed(given):
        defines = isinstance(item, str) and (":=" in item or "≔" in item)
        for head, *body in _clauses(item) if defines else [[item]]:
            if len(body) > 1 or (body and head in names):
                raise FormulaError(f"{head} is defined twice. Remove one, or put a comma between the two.")
            conditions += [head] * (not body)
            names |= {head: body[0]} if body else {}
    return conditions, names


def _clauses(text: str) -> list[list[str]]:
    """Cut a text at each comma outside brackets, and each piece at its :=."""
    clauses, depth, start = [list[str]()], 0, 0
    for token in tokenize(text):
        depth += (token.kind in ("(", "[", "{", "_{")) - (token.kind in (")", "]", "}"))
        if token.kind == "end" or (token.kind in (",", ":=") and not depth):
            clauses[-1].append(text[start : token.place].strip())
            clauses += [[]] * (token.kind == ",")
            start = token.place + len(token.text)
    return clauses


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        raise TypeError('Give the assumptions as a list of conditions, such as ["beta = 2", "mu[i] > 0"].')
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [] if given is None else [given]
    if len(items := list(islice(given, MAX_GIVENS + 1))) > MAX_GIVENS:
        raise FormulaError(_TOO_MANY)
    return items


def read_givens(given: Any, let: Names = None, define: Names = None) -> list[Formula]:
    """Read one condition or several. Text may hold several, with commas between them."""
    conditions: list[Formula] = []
    for item in _listed(given):
        conditions += parse_several(item, let, define) if isinstance(item, str) else [read(item, let, define)]
        if len(conditions) > MAX_GIVENS or sum(map(checked_size, conditions)) > MAX_NODES:
            raise FormulaError(_TOO_MANY)
    for condition in conditions:
        if not is_condition(condition):
            raise FormulaError(f"The given {condition} is not a condition. Write one such as x > 0 or x = 1.")
        if find(Optimizer, condition):
            raise FormulaError(
                "A given cannot hold argmin or argmax. State it as an inequality: J(m) <= J(w)."
            )
    return conditions
