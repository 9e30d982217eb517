"""`check`: is this step true, for every N and K?"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stepcheck.deciding import decide
from stepcheck.formula import tree
from stepcheck.formula.abbreviations import Names
from stepcheck.formula.reading import read_step, split_definitions
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Apply, Formula, FormulaError, OutOfReach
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
    if verdict.status == "refuted":
        doubt = usual_meaning([left, right], givens) or as_products([lhs, rhs], conditions, define, sign)
        return withheld(verdict, doubt)
    return verdict


def withheld(verdict: Verdict, doubt: str) -> Verdict:
    return replace(verdict, status="undecided", counterexample=None, reason=doubt) if doubt else verdict


def usual_meaning(sides: Sequence[Formula], givens: Sequence[Formula]) -> str:
    """Why a step may hold although it fails for some function: Φ(x) and p(x, z) are seldom just any."""
    equations = [each for each in tree.find(tree.Comparison, *givens) if each.relation == "="]
    uses = [use for use in tree.find(Apply, *sides) if use not in tree.find(Apply, *equations)]
    for use in uses:
        if _USUAL.fullmatch(str(use)):
            return f"It is false if {use} may be any function. Define it with :=, or else call it f."
        for other in uses if use.name in ("p_joint", "q_joint") else ():
            if other.name == use.name[0]:
                return (
                    f"It is false if nothing ties {other} to {use}. Add the sum or product rule as a given."
                )
    return ""


def as_products(sides: Sequence[Any], given: Sequence[Any], define: Names, relation: Relation) -> str:
    """Why a refuted step may be true: it holds if a typed name such as ax is a product."""
    with suppress(FormulaError):
        names = sorted(filter(_GLUED.fullmatch, tree.free_names(read_step(sides, given, None, define)[0])))
        letters = " + ".join(re.findall("[A-Za-z][0-9]*", " ".join(names)))
        (left, right, _), givens = read_step([*sides, letters], given, None, define)
        cut = [name for name in names if name not in tree.free_names([left, right])]
        if cut and decide(left, right, givens, relation):
            return f"It holds if {cut[0]} is a product, and not if it is one name. Write * between factors."
    return ""


def read_relation(relation: str) -> Relation:
    if not isinstance(relation, str) or relation not in _SPELLINGS:
        raise ValueError(
            f"relation must be one of {', '.join(map(repr, _RELATIONS))}, but it is {relation!r}."
        )
    return _SPELLINGS[relation]
