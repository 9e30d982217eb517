"""Notation that has a second meaning. As in readings.py, a verdict stands only if it holds either way."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stepcheck.claim import Claim, claim_of
from stepcheck.formula import tree
from stepcheck.formula.traits import COUNT
from stepcheck.formula.tree import Comparison, Formula, FormulaError, Symbol, find, free_names
from stepcheck.lowering.step import Step
from stepcheck.readings import Reading

_COUNTS = ("N", "n", "K", "M", "m", "D", "T")


def other_notations(step: Step, claim: Claim, refuted: bool) -> Iterator[Reading]:
    for other, advice in _meanings(step, claim, refuted):
        with suppress(FormulaError):  # what has no meaning is no rival
            yield Reading(claim_of(other), advice)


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
