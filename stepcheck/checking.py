"""`check`: is this step true, for every N and K?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from stepcheck.claim import Claim, read_claim
from stepcheck.formula.reading import read_givens, read_term, split_definitions
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Formula, OutOfReach
from stepcheck.needs import missing_assumptions
from stepcheck.prover.prove import prove
from stepcheck.readings import other_readings
from stepcheck.refuter.rankings import rankings_differ
from stepcheck.refuter.search import Search
from stepcheck.refuter.two_settings import differing_optimizers
from stepcheck.verdict import Verdict

_RELATIONS: dict[str, Relation] = {"=": "=", "<=": "<=", ">=": ">=", "<": "<", ">": ">"}
_SPELLINGS: dict[str, Relation] = {**_RELATIONS, "==": "=", "≤": "<=", "≥": ">="}


def check(lhs: Any, rhs: Any, given: Any = (), relation: str = "=") -> Verdict:
    """Prove or refute one step.

    Args:
        lhs: The left side, as text or as a SymPy expression.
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
        given, define = split_definitions(given)
        sides = read_term(lhs, define=define), read_term(rhs, define=define)
        givens = read_givens(given, define=define)
    except OutOfReach as error:
        if isinstance(lhs, str) and isinstance(rhs, str):
            raise
        return Verdict("undecided", None, None, None, reason=str(error))
    return decide(*sides, givens, sign)


def read_relation(relation: str) -> Relation:
    if not isinstance(relation, str) or relation not in _SPELLINGS:
        raise ValueError(
            f"relation must be one of {', '.join(map(repr, _RELATIONS))}, but it is {relation!r}."
        )
    return _SPELLINGS[relation]


def decide(
    lhs: Formula, rhs: Formula, givens: Sequence[Formula], relation: Relation, earlier: Sequence[Formula] = ()
) -> Verdict:
    """Check a step that has been read. In a derivation, `earlier` holds the lines above it."""
    claim = read_claim(lhs, rhs, givens, relation, earlier)
    verdict = _verdict(claim)
    for other, advice in other_readings(claim, verdict.status == "refuted"):
        if other is None or _verdict(other).status != verdict.status:
            return Verdict("undecided", lhs, rhs, claim, reason=advice)
    needs = partial(missing_assumptions, lhs, rhs, givens, relation, earlier)
    return replace(verdict, lhs=lhs, rhs=rhs, find_needs=needs)


def _verdict(claim: Claim) -> Verdict:
    """A proof counts only if some point meets the givens, and a second look finds nothing against it."""
    found = partial(Verdict, lhs=claim.lhs, rhs=claim.rhs, claim=claim)
    search = Search(claim)
    if counterexample := search.first_look():
        return found("refuted", counterexample=counterexample)
    attempt = prove(claim)
    reason, proved = attempt.reason, attempt.proved and search.has_witness
    counterexample = search.second_look() if proved else search.keep_looking()
    if proved and claim.is_about_optimizers and rankings_differ(claim):
        reason = "The two objectives do not rank all settings alike."
    if not search.has_witness:
        reason = "No values were found that meet all the givens. They may contradict one another."
    if counterexample := counterexample or (differing_optimizers(claim) if reason else None):
        return found("refuted", counterexample=counterexample)
    return found("undecided", reason=reason) if reason else found("proved", rules=attempt.rules)
