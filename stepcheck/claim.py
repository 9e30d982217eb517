"""What a step claims: its two sides, what each unknown may be, and how each given is read."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from stepcheck.conventions import outermost_symbols, sizes_in, with_conventions
from stepcheck.formula import tree
from stepcheck.formula.arrays import is_plain
from stepcheck.formula.shapes import Shapes
from stepcheck.formula.syntax.misreadings import validate_subscripts
from stepcheck.formula.traits import INTEGER, REAL, Relation, Traits
from stepcheck.formula.tree import Entry, Formula, FormulaError, Key, Optimizer, Symbol, find, free_names
from stepcheck.lowering.draft import Chance, Change, Draft, Given, Range
from stepcheck.lowering.step import Step


class Wording(NamedTuple):
    """What a verdict needs to know of how a claim was written."""

    givens: tuple[Given, ...] = ()  # with those that the notation implies
    random: Collection[str] = ()
    layout: str = ""
    by_letter: tuple[str, ...] = ()
    ends: Collection[Formula] = ()


@dataclass(frozen=True)
class Claim:
    """A step between numbers, in primitive functions. Every unknown is real, and has its `traits` besides."""

    lhs: Formula
    rhs: Formula
    relation: Relation
    givens: tuple[Given, ...]
    traits: dict[Key, Traits]
    shapes: Shapes = field(default_factory=dict)
    entry: tuple[Symbol, ...] = ()  # where the written sides are arrays, the entry that is compared
    chance: Chance = field(default_factory=lambda: Chance({}, {}))
    wording: Wording = field(default_factory=Wording)

    @property
    def formulas(self) -> list[Formula]:
        return [self.lhs, self.rhs, *(given.condition for given in self.givens)]

    @property
    def counters(self) -> list[Formula]:
        return _counters(self.givens, self.shapes)

    @property
    def is_about_optimizers(self) -> bool:
        return isinstance(self.lhs, Optimizer) or isinstance(self.rhs, Optimizer)

    def changed(self, change: Change) -> "Claim":
        givens = tuple(given.changed(change) for given in self.givens)
        return replace(self, lhs=change(self.lhs), rhs=change(self.rhs), givens=givens)


def read_claim(
    lhs: Formula, rhs: Formula, givens: Sequence[Formula], relation: Relation, earlier: Sequence[Formula] = ()
) -> Claim:
    return claim_of(Step(lhs, rhs, givens, relation, earlier))


def claim_of(step: Step) -> Claim:
    draft, written = step.lowered(), step.conditions
    everything = [*draft.formulas, *_counters(draft.givens, draft.shapes)]
    validate_subscripts(everything)
    arrays = _whole_arrays(everything)
    _refuse_two_meanings(everything, arrays)
    own = [given.condition for given in draft.givens if given.written in written and not given.ranges]
    traits = with_conventions(draft.traits, everything, own)

    indices, general = _indices(step, draft, everything)
    general -= arrays
    givens = [each for given in draft.givens for each in _quantified(given, general)]
    whole = (indices & {name for given in givens for name in given.for_all}) - free_names(draft.lines, Symbol)
    for name in whole | {span.symbol.name for given in draft.givens for span in given.ranges}:
        traits[Key(Symbol, name)] = traits.get(Key(Symbol, name), REAL) | INTEGER
    for name in arrays:
        del traits[Key(Symbol, name)]

    def stated(condition: Formula) -> Given:
        names = general | {name for written, name in draft.general if written == condition}
        return Given(
            condition,
            tuple(sorted(names & free_names([condition], Symbol) - draft.random - draft.shapes.keys())),
            condition,
        )

    ranges = {bound for given in draft.givens for span in given.ranges for bound in span.bounds}
    bounds = [given.written for given in givens if given.written in ranges and is_plain(given.written)]
    lhs, rhs = draft.lines[-2:]
    claim = Claim(lhs, rhs, step.relation, tuple(givens), traits, draft.shapes, draft.entry, draft.chance)
    wording = Wording(
        tuple(map(stated, dict.fromkeys([*written, *draft.implied, *bounds]))),
        draft.random,
        draft.layout,
        draft.by_letter,
        draft.ends,
    )
    return replace(claim.changed(lambda formula: _plain(formula, arrays)), wording=wording)


def _indices(step: Step, draft: Draft, everything: list[Formula]) -> tuple[set[str], set[str]]:
    """The subscripts, and the symbols that stand for every value where a given has them.

    An index or a variable of integration does, unless the step or another given picks out one value of it.
    """
    particular = sizes_in(everything) | free_names(draft.lines[:1] if step.earlier else draft.lines, Symbol)
    about_symbols = [given.condition for given in draft.givens if not find(Entry, given.condition)]
    particular.update(*map(outermost_symbols, about_symbols))
    binders, entries = find(tree.Binder, *everything), find(Entry, *everything, *step.givens)
    indices = free_names((arg for node in entries for arg in node.args), Symbol)
    indices |= {node.index.name for node in binders if isinstance(node, tree.Counted)}
    laws = find(tree.Drawn, step.lhs, step.rhs, *step.givens, *step.earlier)
    variables = {node.index.name for node in binders} | {each.name for law in laws for each in law.variables}
    return indices, (indices | variables) - particular


def _counters(givens: Sequence[Given], shapes: Shapes) -> list[Formula]:
    """A sum for each range and each size of an array, so that their ends count as those of a sum do."""
    one = tree.number(1)
    ranges = [span for given in givens for span in given.ranges]
    ranges += [Range(Symbol("#index"), one, size) for shape in shapes.values() for size in shape[:2]]
    return [tree.Sum(one, *span) for span in dict.fromkeys(ranges)]


def _quantified(given: Given, general: set[str]) -> Iterator[Given]:
    """A subscript of a declared array stays within its size, whether or not it stands for every entry."""
    names = (general | {*given.for_all}) & free_names([given.condition], Symbol)
    names |= {span.symbol.name for span in given.ranges} & {*given.for_all}
    ranges = tuple(span for span in given.ranges if span.symbol.name in names)
    yield replace(given, for_all=tuple(sorted(names)), ranges=ranges)
    yield from (
        Given(bound, (), bound) for span in given.ranges if span not in ranges for bound in span.bounds
    )


def _refuse_two_meanings(formulas: Sequence[Formula], arrays: set[str]) -> None:
    """A bare y beside y[i] or y(x) may be meant for the same thing, or for another."""
    uses = [use for each in formulas for use in each.free() if use.args or use.name not in arrays]
    bare = {use.name: use for use in uses if isinstance(use, Symbol)}
    pairs: list[tuple[Formula, Formula]] = [(bare[u.name], u) for u in uses if u.args and u.name in bare]
    for node in find(tree.Derivative, *formulas):
        pairs += [(node.variable, u) for u in node.body.free() if u.name == node.variable.name and u.args]
    for first, second in pairs:
        if first.key != second.key:
            raise FormulaError(
                f"{first} stands beside {second}. If they are one thing, write it in one way, as {second}. "
                "If they are two, give one of them another name."
            )


def _whole_arrays(formulas: Sequence[Formula]) -> set[str]:
    """The names that stand for all their entries at once, as theta does in y(x, theta) + theta[1]."""
    subscripted, handed, numbers = set[str](), set[str](), set[str]()
    for node, bound in tree.Plus(*formulas).scopes():
        if isinstance(node, Entry):
            subscripted.add(node.name)
        for place, (arg, inside) in enumerate(node.scoped_args(bound)):
            if isinstance(arg, Symbol) and arg.name not in inside:
                whole = isinstance(node, tree.Apply) or (isinstance(node, Optimizer) and place > 0)
                (handed if whole else numbers).add(arg.name)
    for name in sorted(subscripted & handed & numbers):
        raise FormulaError(
            f"{name} is used both as a number and as an array, so it is not clear which one a function "
            f"receives. Write {name}[j] for one entry, or give the number another name."
        )
    return subscripted & handed


def _plain(formula: Formula, arrays: set[str], bound: tree.Bound = frozenset()) -> Formula:
    """A formula with its whole arrays marked, and with its traits left to the claim."""
    if isinstance(formula, Symbol):
        return (tree.Array if formula.name in arrays and formula.name not in bound else Symbol)(formula.name)
    args = [_plain(arg, arrays, inside) for arg, inside in formula.scoped_args(bound)]
    return type(formula)(formula.name, *args) if isinstance(formula, tree.Named) else formula.with_args(*args)
