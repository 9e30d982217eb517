"""What a step claims: its two sides, what each unknown may be, and how each given is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stepcheck.conventions import outermost_symbols, sizes_in, with_conventions
from stepcheck.formula import tree
from stepcheck.formula.definitions import unfold
from stepcheck.formula.misreadings import validate_subscripts
from stepcheck.formula.traits import INTEGER, Relation, Traits
from stepcheck.formula.tree import Entry, Formula, FormulaError, Key, Optimizer, Symbol, find, free_names


@dataclass(frozen=True)
class Given:
    condition: Formula
    for_all: tuple[str, ...]  # it holds at every value of these symbols
    written: Formula


@dataclass(frozen=True)
class Claim:
    """A step in primitive functions only. Every unknown is real, and has its `traits` besides."""

    lhs: Formula
    rhs: Formula
    relation: Relation
    givens: tuple[Given, ...]
    traits: dict[Key, Traits]

    @property
    def formulas(self) -> list[Formula]:
        return [self.lhs, self.rhs, *(given.condition for given in self.givens)]

    @property
    def is_about_optimizers(self) -> bool:
        return isinstance(self.lhs, Optimizer) or isinstance(self.rhs, Optimizer)

    def changed(self, change: Callable[[Formula], Formula]) -> "Claim":
        givens = tuple(replace(given, condition=change(given.condition)) for given in self.givens)
        return replace(self, lhs=change(self.lhs), rhs=change(self.rhs), givens=givens)


def read_claim(
    lhs: Formula, rhs: Formula, givens: Sequence[Formula], relation: Relation, earlier: Sequence[Formula] = ()
) -> Claim:
    """Read a step. In a derivation, `earlier` holds the lines above it, and the first fixes the reading."""
    written = [part for given in givens for part in _conjuncts(given)]
    sides, conditions = [unfold(lhs), unfold(rhs)], [unfold(given) for given in written]
    lines = [*map(unfold, earlier), *sides]
    everything = [*lines, *conditions]
    validate_subscripts(everything)
    arrays = _whole_arrays(everything)
    _refuse_two_meanings(everything, arrays)
    traits = with_conventions(_declared_traits(everything), everything, conditions)

    # An index in a given stands for every entry, unless the step or another given picks out one value of it.
    particular = sizes_in(everything) | free_names(lines[:1] if earlier else sides, Symbol)
    particular.update(*(outermost_symbols(each) for each in conditions if not find(Entry, each)))
    binders = find(tree.Binder, *everything)
    indices = free_names((arg for node in find(Entry, *everything) for arg in node.args), Symbol)
    indices |= {node.index.name for node in binders if isinstance(node, tree.Counted)}
    general = (indices | {node.index.name for node in binders}) - particular
    for_all = [general & free_names([condition], Symbol) for condition in conditions]
    for name in (indices & set().union(*for_all)) - free_names(lines, Symbol):
        traits[Key(Symbol, name)] |= INTEGER
    for name in arrays:
        del traits[Key(Symbol, name)]

    parts = zip(conditions, for_all, written, strict=True)
    read = tuple(Given(_plain(each, arrays), tuple(sorted(names)), text) for each, names, text in parts)
    return Claim(_plain(sides[0], arrays), _plain(sides[1], arrays), relation, read, traits)


def _conjuncts(given: Formula) -> list[Formula]:
    return (
        [part for arg in given.args for part in _conjuncts(arg)] if isinstance(given, tree.And) else [given]
    )


def _declared_traits(formulas: Sequence[Formula]) -> dict[Key, Traits]:
    declared: dict[Key, Traits] = {}
    for use in (use for formula in formulas for use in formula.free()):
        if use.traits is not None and declared.setdefault(use.key, use.traits) != use.traits:
            raise FormulaError(
                f"Two different SymPy objects are both named {use.name}: their assumptions differ. "
                "Use one of them throughout, or rename the other."
            )
    return declared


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
