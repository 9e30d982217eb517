"""The proof that a density sums or integrates to 1, where the prover has one."""

from collections.abc import Iterator
from dataclasses import replace

from stepcheck.claim import read_claim
from stepcheck.prover.context import BUDGET
from stepcheck.prover.prove import prove
from stepcheck.derivation import Derivation, StepError
from stepcheck.formula.abbreviations import substitute
from stepcheck.formula.calls import joined
from stepcheck.formula.tree import Formula
from lossbook.recipe.model import Model
from lossbook.recipe.terms import ONE, filled, holds

End = tuple[Formula, bool]  # of the target's range, and whether it is left out

_EFFORT = BUDGET // 8  # most densities with no proof would use up all that they were given


def prove_normalized(model: Model) -> Derivation | None:
    givens = [given for given in model.conditions if not holds(given, [model.target])]
    for area, reason in _areas(model):
        if prove(read_claim(area, ONE, givens, "="), BUDGET - _EFFORT).proved:
            try:
                return Derivation(area, givens).step(ONE, reason)
            except StepError:
                continue
    return None


def _areas(model: Model) -> Iterator[tuple[Formula, str]]:
    """The density's area over the range that the givens state, in each way that it can be read."""
    target, summed = model.target, "The probabilities sum to 1."
    lower, upper = list[End](), list[End]()
    for given in (given for given in model.conditions if holds(given, [target])):
        if given.op == "in" and given.args[0] == target:
            yield (
                joined("+", [substitute(model.density, {target.name: each}) for each in given.args[1:]]),
                summed,
            )
            return
        if given.op not in ("<", "<=", ">", ">=") or target not in given.args:
            return
        end = given.args[1 - given.args.index(target)]
        is_lower = (given.op[0] == ">") == (given.args[0] == target)
        (lower if is_lower else upper).append((end, "=" not in given.op))
    low, open_below = _tightest(lower, ">=", model) or (filled("-oo"), False)
    high, open_above = _tightest(upper, "<=", model) or (filled("oo"), False)
    index = replace(target, traits=None)
    body = substitute(model.density, {target.name: index})
    if "integer" not in (target.traits or ()):
        yield Formula("Integral", (body, index, low, high)), "The area under the density is 1."
    if not (model.varies(low) or model.varies(high)):  # the limits of a sum are whole, and no prediction is
        first, last = (
            filled("u + 1" if open_below else "u", low),
            filled("u - 1" if open_above else "u", high),
        )
        yield Formula("Sum", (body, index, first, last)), summed


def _tightest(ends: list[End], relation: str, model: Model) -> End | None:
    return next((end for end in ends if all(model.knows(end[0], relation, other) for other, _ in ends)), None)
