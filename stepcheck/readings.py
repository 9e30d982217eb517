"""What else a step's writer may have meant by its givens. A verdict stands only if it holds either way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from stepcheck.claim import Claim, Given
from stepcheck.dependence import holds_any, varying
from stepcheck.formula.abbreviations import substitute
from stepcheck.formula.limits import checked_size
from stepcheck.formula.tree import UNKNOWNS, Formula, FormulaError, symbol
from stepcheck.formula.validation import meaning, validate


class Reading(NamedTuple):
    claim: Claim | None  # None if it cannot be written down, so that no verdict can be given
    advice: str


class _Definition(NamedTuple):
    head: Formula
    body: Formula
    written: Formula  # the body as it was typed

    def at(self, use: Formula) -> Formula | None:
        """What it says that this entry, value or symbol is, if it speaks of it."""
        if use.key != self.head.key:
            return None
        pairs = [(slot, arg) for slot, arg in zip(self.head.args, use.args, strict=True) if slot != arg]
        if any(slot.op != "symbol" for slot, _ in pairs):
            return None
        return substitute(self.body, {slot.name: arg for slot, arg in pairs})


def _remedy(definitions: Sequence[_Definition]) -> str:
    names = " and ".join(dict.fromkeys(each.head.name for each in definitions))
    for head, body, _ in definitions:
        if any(slot.op != "symbol" for slot in head.args) or holds_any(body, [head.name]):
            return f"To define {names}, write that out in the step."
    return f"To define {names}, write {', '.join(f'{each.head} := {each.written}' for each in definitions)}."


def other_readings(claim: Claim, refuted: bool) -> Iterator[Reading]:
    yield from _as_definitions(claim)
    if refuted:  # What is proved from a given at one point also follows from it at every point.
        yield from _at_every_argument(claim)


def _definitions(givens: Sequence[Given]) -> Iterator[_Definition]:
    for given in givens:
        if given.condition.op == "=":
            (left, right), written = given.condition.args, meaning(given.written).args
            if left.op in UNKNOWNS:
                yield _Definition(left, right, written[1])
            elif right.op in UNKNOWNS:
                yield _Definition(right, left, written[0])


def _as_definitions(claim: Claim) -> Iterator[Reading]:
    """With mu = exp(z), a derivative by z may be meant to hold mu fixed, or to see through it."""
    definitions = list(_definitions(claim.givens))
    for node in (node for formula in claim.formulas for node in formula.walk() if node.op == "Derivative"):
        body, variable = node.args
        leading = _through(variable, definitions)
        if used := [each.head for each in leading if holds_any(body, [each.head.name])]:
            advice = f"The derivative holds {used[0]} fixed, although a given ties it to {variable}."
            try:
                other = claim.changed(lambda formula: _seen_through(formula, definitions))
            except FormulaError:
                other = None
            yield Reading(other, f"{advice} {_remedy(leading)}")
            return
        # With mu = exp(z), the slope of z by mu would be 0. Nobody who writes that means it.
        if not holds_any(body, [variable.name]) and holds_any(body, varying(claim, [variable.name])):
            yield Reading(None, f"A derivative does not see the givens. Write {body} in terms of {variable}.")


def _through(variable: Formula, definitions: Sequence[_Definition]) -> list[_Definition]:
    """The definitions that lead to a variable, at once or by way of others."""
    names, found = {variable.name}, list[_Definition]()
    others = [each for each in definitions if each.head.name != variable.name]
    while new := [each for each in others if each not in found and _hides(each, names)]:
        found += new
        names |= {each.head.name for each in new}
    return found


def _hides(definition: _Definition, names: set[str]) -> bool:
    """In f(x) = x^2, the x is in plain sight, and the chain rule follows it."""
    shown = {slot.name for slot in definition.head.args}
    return holds_any(definition.body, names - shown)


def _seen_through(formula: Formula, definitions: Sequence[_Definition]) -> Formula:
    formula = formula.with_args(*(_seen_through(arg, definitions) for arg in formula.args))
    if formula.op != "Derivative":
        return formula
    body, variable = formula.args
    used = _through(variable, definitions)
    for _ in used:
        checked_size(body := _written_out(body, used))
    if holds_any(body, {each.head.name for each in used}):
        raise FormulaError("These equations cannot be written out.")
    validate(body)
    return formula.with_args(body, variable)


def _written_out(formula: Formula, definitions: Sequence[_Definition]) -> Formula:
    formula = formula.with_args(*(_written_out(arg, definitions) for arg in formula.args))
    formula = next(filter(None, (each.at(formula) for each in definitions)), formula)
    checked_size(formula)
    return formula


def _at_every_argument(claim: Claim) -> Iterator[Reading]:
    """The given p(x) > 0 speaks of one x, but may be meant for all."""
    nodes = [node for formula in claim.formulas for node in formula.walk()]
    values = [node for node in nodes if node.op == "apply"]
    sloped = {use.key for node in nodes if node.op == "Derivative" for use in node.args[0].free()}
    givens, traits, advice = [], dict(claim.traits), ""
    for given in claim.givens:
        # A strict bound at every point leaves the slopes as free as one at a single point does.
        rigid = sloped if given.condition.op not in ("<", ">", "!=") else set()
        free = {use.name for use in given.condition.free(frozenset(given.for_all)) if use.op == "symbol"}
        open_places = {
            arg: use
            for use in given.condition.free()
            for place, arg in enumerate(use.args if use.op == "apply" else ())
            if arg.op == "array" or (arg.op == "symbol" and arg.name in free)
            if use.key in rigid or any(each.key == use.key and each.args[place] != arg for each in values)
        }
        general = {arg: symbol(f"every {arg.name}") for arg in open_places}
        traits |= {each.key: frozenset() for each in general.values()}
        for_all = (*given.for_all, *(each.name for each in general.values()))
        givens.append(Given(given.condition.swapped(general), for_all, given.written))
        if open_places and not advice:
            arg, use = next(iter(open_places.items()))
            definition = next((each for each in _definitions([given]) if each.head == use), None)
            remedy = f"State it at each argument that the step gives to {use.name}."
            advice = f"The given {given.written} speaks of just one {arg}. "
            advice += _remedy([definition]) if definition else remedy
    if advice:
        yield Reading(replace(claim, givens=tuple(givens), traits=traits), advice)
