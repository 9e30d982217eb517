"""`check`: is this step true, for every N and K?"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from stepcheck.deciding import decide
from stepcheck.formula import tree
from stepcheck.formula.abbreviations import Names
from stepcheck.formula.printing.lettering import DENSITIES
from stepcheck.formula.printing.text import has_no_limits
from stepcheck.formula.reading import read_step, split_definitions
from stepcheck.formula.syntax.operators import is_number_in
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Apply, Formula, FormulaError, OutOfReach, find
from stepcheck.verdict import Verdict

_RELATIONS: dict[str, Relation] = {"=": "=", "<=": "<=", ">=": ">=", "<": "<", ">": ">"}
_SPELLINGS: dict[str, Relation] = {**_RELATIONS, "==": "=", "≤": "<=", "≥": ">="}
_GLUED = re.compile("(?:[A-Za-z][0-9]*){2,3}")
_USUAL = re.compile(r"(?:Phi|zeta|delta|Gamma|O|St|N_rm|[BCIt](?=.*,))\(.*|(?:[HIPV]|SD|sd)\([A-Zpq ,|]+\)")


def check(lhs: Any, rhs: Any, given: Any = (), relation: str = "=") -> Verdict:
    """Prove or refute one step.

    Args:
        lhs: The left side, as text, LaTeX or a SymPy expression.
        rhs: The right side.
        given: One condition or a list of them, such as ``"0 < mu[i] < 1"``. One of the form
            ``"mu := sigmoid(z)"`` defines a name, which a derivative sees through.
        relation: ``"="``, ``"<="``, ``">="``, ``"<"`` or ``">"``.

    Returns:
        A verdict whose ``status`` is ``"proved"``, ``"refuted"`` or ``"undecided"``.

    Example:
        >>> import lossbook as lb
        >>> lb.check("log(Product(p[i], (i, 1, N)))", "Sum(log(p[i]), (i, 1, N))", given="p[i] > 0").status
        'proved'
        >>> lb.check("sqrt(x^2)", "x").status
        'refuted'
    """
    if isinstance(given, str) and given in _SPELLINGS:
        raise ValueError(f"The third argument holds the givens. Write relation={given!r}.")
    sign = read_relation(relation)
    try:
        conditions, define = split_definitions(given)
        (left, right), givens = read_step([lhs, rhs], conditions, None, define)
    except OutOfReach as error:
        if isinstance(lhs, str) and isinstance(rhs, str):
            raise
        return Verdict("undecided", None, None, None, reason=str(error))
    verdict = decide(left, right, givens, sign)
    doubt = other_meaning(verdict, givens, sign)
    return withheld(verdict, doubt or as_products(verdict, [lhs, rhs], conditions, define, sign))


def withheld(verdict: Verdict, doubt: str) -> Verdict:
    return Verdict("undecided", verdict.lhs, verdict.rhs, verdict.claim, reason=doubt) if doubt else verdict


def other_meaning(verdict: Verdict, givens: Sequence[Formula], sign: Relation) -> str:
    """Why a verdict may not hold for what is meant: Φ(x) and p(x, z) are seldom just any function."""
    sides = [side for side in (verdict.lhs, verdict.rhs) if side]
    for node in find(tree.Sum, *sides) if verdict and sign != "=" else ():
        if node.index.name in ("x", "y", "z") and has_no_limits(node) and is_number_in(node.index, node.body):
            return f"It holds if {node.index} runs from 1 up. Give the sum its limits."
    if verdict.status != "refuted":
        return ""
    equations = [each for each in find(tree.Comparison, *givens) if each.relation == "="]
    uses = [use for use in find(Apply, *sides) if use not in find(Apply, *equations)]
    for use in uses:
        if _USUAL.fullmatch(str(use)):
            return f"It is false if {use} may be any function. Define it with :=, or else call it f."
    kinds = {(use.name, len(use.args)) for use in uses}
    is_total = any(each.body.name in DENSITIES and each.body in uses for each in find(tree.Binder, *sides))
    if is_total or any((p, 1) in kinds and kinds & {(p, 2), (f"{p}_joint", 2)} for p in DENSITIES):
        return "It is false if a density may be any function. Add the sum or product rule as a given."
    return ""


def as_products(verdict: Verdict, sides: Sequence[Any], given: Any, define: Names, sign: Relation) -> str:
    """Why a refuted step may be true: it holds if a typed name such as ax is a product."""
    if verdict.status != "refuted" or not (verdict.lhs and verdict.rhs):
        return ""
    names = sorted(filter(_GLUED.fullmatch, tree.free_names([verdict.lhs, verdict.rhs])))
    if letters := " + ".join(re.findall("[A-Za-z][0-9]*", " ".join(names))):
        with suppress(FormulaError):
            (left, right, _), givens = read_step([*sides, letters], given, None, define)
            cut = [name for name in names if name not in tree.free_names([left, right])]
            if cut and decide(left, right, givens, sign):
                return f"It holds if {cut[0]} is a product, and not if it is one name. Write * for a product."
    return ""


def read_relation(relation: str) -> Relation:
    if not isinstance(relation, str) or relation not in _SPELLINGS:
        raise ValueError(
            f"relation must be one of {', '.join(map(repr, _RELATIONS))}, but it is {relation!r}."
        )
    return _SPELLINGS[relation]
