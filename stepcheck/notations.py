"""Notation that has a second meaning. As in readings.py, a verdict stands only if it holds either way."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stepcheck.claim import Claim, claim_of
from stepcheck.formula import tree
from stepcheck.formula.printing.lettering import DENSITIES
from stepcheck.formula.printing.text import has_no_limits
from stepcheck.formula.syntax.operators import is_number_in
from stepcheck.formula.traits import COUNT
from stepcheck.formula.tree import Comparison, Formula, FormulaError, Symbol, find, free_names
from stepcheck.lowering.chance import OUTCOME
from stepcheck.lowering.step import Step
from stepcheck.readings import Reading

_COUNTS = ("N", "n", "K", "M", "m", "D", "T")
_USUAL = re.compile(r"(?:Phi|zeta|delta|Gamma|O|St|N_rm|[BCIt](?=.*,))\(.*|(?:[HIPV]|SD|sd)\([A-Zpq ,|]+\)")


def other_notations(step: Step, claim: Claim, status: str) -> Iterator[Reading]:
    doubts = {"proved": _doubts_of_a_proof, "refuted": _doubts_of_a_refutation}
    yield from (Reading(None, advice) for advice in (doubts[status](step, claim) if status in doubts else ()))
    for other, advice in _meanings(step, claim, status == "refuted"):
        with suppress(FormulaError):  # what has no meaning is no rival
            yield Reading(claim_of(other), advice)


def _doubts_of_a_proof(step: Step, claim: Claim) -> Iterator[str]:
    """A sum over x with no limits is over whatever values x takes, which may be negative."""
    for node in find(tree.Sum, step.lhs, step.rhs) if step.relation != "=" else ():
        if node.index.name in ("x", "y", "z") and has_no_limits(node) and is_number_in(node.index, node.body):
            yield f"It holds if {node.index} runs from 1 up. Give the sum its limits."


def _doubts_of_a_refutation(step: Step, claim: Claim) -> Iterator[str]:
    """Φ(x) and p(x, z) are seldom meant as just any function."""
    equations = [each for each in find(Comparison, *step.givens) if each.relation == "="]
    uses = [use for use in find(tree.Apply, step.lhs, step.rhs) if use not in find(tree.Apply, *equations)]
    for use in (use for use in uses if _USUAL.fullmatch(str(use))):
        yield f"It is false if {use} may be any function. Define it with :=, or else call it f."
    for use in (use for use in find(tree.Apply, claim.lhs, claim.rhs) if use.name[0].isupper()):
        if OUTCOME in use.free():  # as in M[X] or Corr(X, Y), with no expectation around it
            yield f"It is false if {use.name} may be any function. If it is a mean, write it with E(...)."
    kinds = {(use.name, len(use.args)) for use in uses}
    binders = [] if claim.is_about_optimizers else find(tree.Binder, step.lhs, step.rhs)
    bodies = [each.body for each in binders if not isinstance(each, tree.Product)]
    is_total = any(body.name in DENSITIES and body in uses for body in bodies)
    if is_total or any((p, 1) in kinds and kinds & {(p, 2), (f"{p}_joint", 2)} for p in DENSITIES):
        yield "It is false if a density may be any function. Add the sum or product rule as a given."


def _meanings(step: Step, claim: Claim, refuted: bool) -> Iterator[tuple[Step, str]]:
    if _may_be_euler(step, claim):
        ways = "Write E or exp(1) for the number, \\mathrm{e} in LaTeX, or give the variable another name."
        yield (
            step.swapped({Symbol("e"): tree.Constant("E")}),
            f"e may be Euler's number, or a variable. {ways}",
        )
    if claim.wording.layout and step.across:
        ways = "Differentiate one entry by one entry, as in Derivative((A*x)[i], x[j])."
        yield replace(step, across=False), f"Books lay out the derivative of a vector in two ways. {ways}"
    if not refuted:  # each of the rest only assumes more
        return
    if claim.wording.by_letter:
        ways = "If they are one function, give it another name, such as f."
        uses = " and ".join(claim.wording.by_letter)
        advice = f"As in probability, {uses} are read as different functions. {ways}"
        yield replace(step, by_letter=False), advice
    if naturals := [node.value for node in find(tree.Natural, *step.givens) if not node.sizes]:
        positive = tuple(Comparison(">=", value, tree.number(1)) for value in naturals)
        advice = f"The natural numbers may start at 0 or at 1. Add the given {positive[0]}, or say >= 0."
        yield replace(step, givens=(*step.givens, *positive)), advice
    unnamed = [Symbol(key.name) for key, traits in claim.traits.items() if traits == COUNT]
    for size in (
        size for size in unnamed if size in find(Symbol, step.lhs, step.rhs) and size.name[0] == "#"
    ):
        for count in (name for name in _COUNTS if name in free_names([step.lhs, step.rhs], Symbol)):
            advice = f"The sum over {size.name[1:]} has no limits. If it has {count} terms, write them."
            yield step.swapped({size: Symbol(count)}), advice


def _may_be_euler(step: Step, claim: Claim) -> bool:
    """It is a variable if SymPy made it, if a given speaks of it alone, or if anything runs over it."""
    e, parts = Symbol("e"), find(Formula, step.lhs, step.rhs, *step.givens)
    stated = any(free_names([given]) == {"e"} or e in given.args for given in step.givens)
    owners = (part for part in parts if isinstance(part, tree.Derivative | tree.Binder | tree.Optimizer))
    return (
        e.key in claim.traits
        and e in parts
        and not stated
        and not any(e in part.args[1:2] for part in owners)
    )
