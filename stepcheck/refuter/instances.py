"""Which instances of the givens a point must meet, so that it extends to every entry.

Where a for-all symbol is only ever a whole subscript or argument, it is enough to check every combination
of the subscripts in use: each other entry can copy one of those. Where it is used in any other way, the
given must fix or bound an array that no remaining given mentions, so that it can be continued at will.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from stepcheck.claim import Claim, Given
from stepcheck.refuter.evaluation import Evaluator, Scope
from stepcheck.refuter.intervals import ONE, Undefined, whole
from stepcheck.formula.tree import BINDERS, RELATIONS, Formula, Key

FAR = Fraction(997)  # stands for every index that equals no particular one


class Rule:
    """A given, with the places where its for-all symbols are used."""

    def __init__(self, condition: Formula, for_all: tuple[str, ...] = ()):
        self.condition, self.for_all = condition, for_all
        self.keys = {use.key for use in condition.free() if use.op != "symbol"}
        self.places: dict[str, list[tuple[Key, int, int]]] = {name: [] for name in for_all}
        self.rivals: dict[str, list[Formula]] = {name: [] for name in for_all}  # what each is compared with
        self.uniform = True
        self._scan(condition, set(for_all))

    def _scan(self, node: Formula, names: set[str]) -> None:
        for place, arg in enumerate(node.args):
            visible = names - {node.args[1].name} if node.op in BINDERS and place < 2 else names
            name, shift = _shifted(arg)
            if name not in visible:
                self._scan(arg, visible)
            elif node.op in ("entry", "apply"):
                self.places[name].append((node.key, place, shift))
                self.uniform &= not shift
            elif (node.op in ("=", "!=") or node.name == "KroneckerDelta") and arg.op == "symbol":
                self.rivals[name].append(node.args[1 - place])
                self.uniform &= not any(use.name in names for use in node.args[1 - place].free())
            else:
                self.uniform = False
        if node.op == "Derivative":
            for use in node.args[1].free():
                if use.name in names and use.op == "symbol":
                    self.rivals[use.name].append(Formula("number", name="1"))

    def heads(self) -> Iterator[Key]:
        """The arrays and functions that stand alone on one side, and on the other side only shifted."""
        sides = self.condition.args if self.condition.op in RELATIONS else ()
        for head, other in zip(sides, reversed(sides), strict=True):
            subscripts = [_shifted(arg) for arg in head.args]
            names = [name for name, _ in subscripts]
            again = [[_shifted(arg) for arg in use.args] for use in other.free() if use.key == head.key]
            shifts = all(use != subscripts and [name for name, _ in use] == names for use in again)
            if head.op in ("entry", "apply") and set(self.for_all) <= set(names) and shifts:
                yield head.key


class Instance(NamedTuple):
    rule: Rule
    values: tuple = ()

    @property
    def scope(self) -> Scope:
        return dict(zip(self.rule.for_all, self.values, strict=True))


def _shifted(node: Formula) -> tuple[str, int]:
    """The symbol and the shift in i, i + 1 or i - 1. Any other formula has the name ""."""
    if node.op == "+" and len(node.args) == 2:
        for symbol, step in (node.args, node.args[::-1]):
            digits, way = (step.args[0], -1) if step.op == "neg" else (step, 1)
            if (
                symbol.op == "symbol"
                and digits.op == "number"
                and digits.name.isdigit()
                and len(digits.name) < 4
            ):
                return symbol.name, way * int(digits.name)
    return node.name if node.op == "symbol" else "", 0


class Rules:
    def __init__(self, claim: Claim):
        rules = [Rule(given.condition, given.for_all) for given in claim.givens]
        rules.sort(key=lambda rule: rule.condition.op == "=")
        self.on_symbols = [Instance(rule) for rule in rules if not rule.keys and not rule.for_all]
        self.on_entries = [Instance(rule) for rule in rules if rule.keys and not rule.for_all]
        self.general = [rule for rule in rules if rule.for_all]
        self.tied_arrays = {key[1] for rule in self.general for key in rule.keys}
        # A function that is bounded at every real number cannot take just any slope where it meets the bound.
        self.rigid = {
            use.key for given in claim.givens if _rigid(given, claim) for use in given.condition.free()
        }
        self.continued: list[Rule] = []
        left = list(self.general)
        while free := [rule for rule in left if any(_only_in(rule, head, left) for head in rule.heads())]:
            self.continued += [rule for rule in free if not rule.uniform]
            left = [rule for rule in left if rule not in free]
        self.can_extend = all(rule.uniform for rule in left)

    def instances(self, evaluator: Evaluator) -> list[Instance]:
        """The instances of the for-all givens for the entries in use, and for those that they bring in."""
        found: dict[Instance, None] = {}

        def add(rule: Rule) -> bool:
            count = len(found)
            for values in product(*(_subscripts(rule, name, evaluator) for name in rule.for_all)):
                evaluator.arithmetic.spend(1)
                if (instance := Instance(rule, values)) not in found:
                    found[instance] = None
                    evaluator.touch(rule.condition, instance.scope)
            return len(found) > count

        for continued in (None, *self.continued):
            if continued:
                add(continued)
            while sum(add(rule) for rule in self.general if rule.uniform):
                pass
        return list(found)


def _only_in(rule: Rule, key: Key, rules: list[Rule]) -> bool:
    return all(other is rule or key not in other.keys for other in rules)


def _rigid(given: Given, claim: Claim) -> bool:
    real = any("integer" not in claim.traits["symbol", name, 0] for name in given.for_all)
    return real and given.condition.op not in ("<", ">")


def _subscripts(rule: Rule, name: str, evaluator: Evaluator) -> list[Any]:
    values: dict[Any, None] = {}
    for key, place, shift in rule.places[name]:
        evaluator.arithmetic.spend(len(evaluator.uses[key]))
        values |= {
            args[place] - Fraction(shift): None
            for args in evaluator.uses[key]
            if not isinstance(args[place], str)
        }
    if rule.uniform and rule.rivals[name]:
        values[FAR] = None
        for rival in rule.rivals[name]:
            with suppress(Undefined):
                values[evaluator.value(rival, {})] = None
    if values and any(shift for _, _, shift in rule.places[name]):
        # A recurrence links the entries in use through those between them. An end's outer link is free.
        low, high = min(map(whole, values)), max(map(whole, values))
        evaluator.arithmetic.spend(high - low)
        return [Fraction(i) for i in range(low, high + 1)]
    return list(values) or [ONE]
