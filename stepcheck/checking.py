"""`check`: is this step true, for every N and K?"""

from typing import Any

from stepcheck.deciding import decide
from stepcheck.formula.reading import read_step
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import OutOfReach
from stepcheck.verdict import Verdict

_RELATIONS: dict[str, Relation] = {"=": "=", "<=": "<=", ">=": ">=", "<": "<", ">": ">"}
_SPELLINGS: dict[str, Relation] = {**_RELATIONS, "==": "=", "≤": "<=", "≥": ">="}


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
        (left, right), givens = read_step([lhs, rhs], given)
    except OutOfReach as error:
        if isinstance(lhs, str) and isinstance(rhs, str):
            raise
        return Verdict("undecided", None, None, None, reason=str(error))
    return decide(left, right, givens, sign)


def read_relation(relation: str) -> Relation:
    if not isinstance(relation, str) or relation not in _SPELLINGS:
        raise ValueError(
            f"relation must be one of {', '.join(map(repr, _RELATIONS))}, but it is {relation!r}."
        )
    return _SPELLINGS[relation]
