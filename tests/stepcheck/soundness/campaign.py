"""Put random steps to the prover alone and to the refuter alone, and have the referee judge each answer."""

from dataclasses import replace
from random import Random
from unittest.mock import patch

from stepcheck.claim import read_claim
from stepcheck.formula.tree import Comparison, FormulaError, Optimizer, Symbol, number
from stepcheck.prover.budget import BUDGET
from stepcheck.prover.prove import prove
from stepcheck.refuter import search as searching
from stepcheck.refuter.rankings import rankings_differ

from .generate import random_step
from .referee import fault_in, random_points
from .unrolled import Unsure

POINTS = 6  # for each proof
# Most of a budget goes on giving up, so a share of it tests far more proofs and refutations in the same time.
PROVER_WORK = 3000
REFUTER_WORK = {"FIRST_LOOK": 8000, "WITNESS": 2000, "FULL_SEARCH": 4000, "DESCENT": 1500, "SHRINKING": 2000}


def as_stated(claim):
    """The claim, with no sign presumed for a symbol that a given lets be 0."""
    stated = {given.condition for given in claim.givens}
    loose = {key for key in claim.traits if Comparison(">=", Symbol(key.name), number(0)) in stated}
    return replace(claim, traits=claim.traits | {key: claim.traits[key] - {"positive"} for key in loose})


def judge(step, thorough=True):
    """What became of a step, and the fault if any. If `thorough`, the refuter also attacks a proved step."""
    try:
        claim = read_claim(step.lhs, step.rhs, step.givens, step.relation)
    except FormulaError:
        return "refused", None
    search = searching.Search(claim)
    proved = prove(claim, spent=BUDGET - PROVER_WORK).proved
    with patch.multiple(searching, **REFUTER_WORK):
        found = search.first_look()
        if not found and (thorough or not (proved and search.has_witness)):
            found = search.keep_looking()
    if proved and found:
        return "proved and refuted", f"proved, yet refuted by {found}"
    if proved and search.has_witness and isinstance(claim.lhs, Optimizer) and rankings_differ(claim):
        return "proved and refuted", "proved, yet two settings are ranked differently"
    if proved:
        judged, point = random_points(as_stated(claim), POINTS)
        outcome = "proved" if search.has_witness else "proved, with givens that were never met"
        if point is not None:
            return outcome, f"proved, yet false at {point}"
        return outcome if judged else f"{outcome}; not judged", None
    if found:
        try:
            fault = fault_in(claim, found)
        except Unsure:
            return "refuted; not judged", None
        return "refuted", fault and f"refuted by {found}, but {fault}"
    return "undecided", None


def campaign(count):
    """Yield `count` different steps, each with its outcome and its fault."""
    seen = set()
    for seed in range(count):
        random = Random(seed)
        while (step := random_step(random)) in seen:
            pass
        seen.add(step)
        try:
            outcome, fault = judge(step, thorough=seed % 5 == 0)
        except Exception as error:  # one crash must not hide what the later steps would show
            outcome, fault = "crashed", repr(error)
        yield step, outcome, fault
