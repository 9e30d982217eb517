"""What a step claims: its two sides, what each unknown may be, and how each given is read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from stepcheck.sizes import outermost, presumed_traits
from stepcheck.formula.definitions import unfold
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, UNKNOWNS, Formula, FormulaError, Key
from stepcheck.formula.validation import validate_subscripts
from stepcheck.formula.functions import COUNTS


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
    relation: str
    givens: tuple[Given, ...]
    traits: dict[Key, frozenset[str]]

    @property
    def formulas(self) -> list[Formula]:
        return [self.lhs, self.rhs, *(given.condition for given in self.givens)]

    def changed(self, change: Callable[[Formula], Formula]) -> "Claim":
        givens = tuple(replace(given, condition=change(given.condition)) for given in self.givens)
        return replace(self, lhs=change(self.lhs), rhs=change(self.rhs), givens=givens)


def read_claim(
    lhs: Formula, rhs: Formula, givens: Sequence[Formula], relation: str, earlier: Sequence[Formula] = ()
) -> Claim:
    """Read a step. In a derivation, `earlier` holds the lines above it, and the first fixes the reading."""
    written = [part for given in givens for part in _conjuncts(given)]
    sides, conditions = [unfold(lhs), unfold(rhs)], [unfold(given) for given in written]
    lines = [*map(unfold, earlier), *sides]
    everything = [*lines, *conditions]

    validate_subscripts(everything)

    sizes = {use.name for formula in everything for use in _sizes(formula)}
    particular = sizes | _free_symbols(lines[:1] if earlier else sides)
    for condition in conditions:
        if not any(node.op == "entry" for node in condition.walk()):
            particular |= {use.name for use in outermost(condition) if use.op == "symbol"}
    nodes = [node for formula in everything for node in formula.walk()]
    counters = {node.args[1].name for node in nodes if node.op in ("Sum", "Product")}
    subscripts = _free_symbols(arg for node in nodes if node.op == "entry" for arg in node.args)
    general = (subscripts | {node.args[1].name for node in nodes if node.op in BINDERS}) - particular

    arrays = _whole_arrays(everything)
    _refuse_two_meanings(everything, arrays)
    declared = _declared_traits(everything)
    traits = {use.key: declared.get(use.key, frozenset()) for each in everything for use in each.free()}
    for name in general & _free_symbols(conditions) - _free_symbols(lines):
        traits["symbol", name, 0] |= {"integer"} if name in counters | subscripts else set()
    for name in sizes | {name for name in COUNTS if ("symbol", name, 0) in traits.keys() - declared.keys()}:
        if traits["symbol", name, 0] <= {"integer"}:
            traits["symbol", name, 0] |= presumed_traits(name, conditions)
    for formula in everything:
        for use in _whole_numbers(formula):
            traits[use.key] |= {"integer"}
    for name in sizes:
        traits["symbol", name, 0] |= {"integer"}
    for name in arrays:
        del traits["symbol", name, 0]

    read = [
        Given(_plain(condition, arrays), tuple(sorted(general & _free_symbols([condition]))), text)
        for condition, text in zip(conditions, written, strict=True)
    ]
    return Claim(_plain(sides[0], arrays), _plain(sides[1], arrays), relation, tuple(read), traits)


def _conjuncts(given: Formula) -> list[Formula]:
    return [part for arg in given.args for part in _conjuncts(arg)] if given.op == "and" else [given]


def _free_symbols(formulas: Iterable[Formula]) -> set[str]:
    return {use.name for formula in formulas for use in formula.free() if use.op == "symbol"}


def _scopes(
    formula: Formula, bound: frozenset[str] = frozenset()
) -> Iterator[tuple[Formula, frozenset[str]]]:
    """Each part of a formula, with the names that are bound there."""
    yield formula, bound
    for place, arg in enumerate(formula.args):
        binds = formula.op in BINDERS and place < 2
        yield from _scopes(arg, bound | {formula.args[1].name} if binds else bound)


def _sizes(formula: Formula) -> Iterator[Formula]:
    for node, bound in _scopes(formula):
        if node.op in ("Sum", "Product"):
            yield from (
                use for use in outermost(node.args[3]) if use.op == "symbol" and use.name not in bound
            )


def _whole_numbers(formula: Formula) -> Iterator[Formula]:
    """The unknowns that are used as an index or as a limit of one."""
    for node, bound in _scopes(formula):
        if node.op == "entry" or node.key == ("call", "KroneckerDelta", 2):
            places = node.args
        else:
            places = node.args[2:] if node.op in ("Sum", "Product") else ()
        for place in places:
            yield from (use for use in _index_terms(place) if use.op != "symbol" or use.name not in bound)


def _index_terms(place: Formula) -> Iterator[Formula]:
    # The x of a[sign(x)] is no index, so this looks through arithmetic only.
    if place.op in UNKNOWNS:
        yield place
    elif place.op in ("+", "*", "neg"):
        for arg in place.args:
            yield from _index_terms(arg)


def _declared_traits(formulas: Sequence[Formula]) -> dict[Key, frozenset[str]]:
    declared: dict[Key, frozenset[str]] = {}
    for use in (use for formula in formulas for use in formula.free()):
        if use.traits is not None and declared.setdefault(use.key, use.traits) != use.traits:
            raise FormulaError(
                f"Two different SymPy objects are both named {use.name}: their assumptions differ. "
                "Use one of them throughout, or rename the other."
            )
    return declared


def _refuse_two_meanings(formulas: Sequence[Formula], arrays: set[str]) -> None:
    """A bare y beside y[i] or y(x) may be meant for the same thing, or for another."""
    uses = [use for formula in formulas for use in formula.free()]
    bare = {use.name: use for use in uses if use.op == "symbol" and use.name not in arrays}
    pairs = [(bare[use.name], use) for use in uses if use.op != "symbol" and use.name in bare]
    for node in (node for formula in formulas for node in formula.walk() if node.op == "Derivative"):
        body, variable = node.args
        namesakes = (use for use in body.free() if use.name == variable.name and use.key != variable.key)
        pairs += [(variable, use) for use in namesakes if use.name not in arrays or use.op != "symbol"]
    for first, second in pairs:
        raise FormulaError(
            f"{first} stands beside {second}. If they are one thing, write it in one way, as {second}. "
            "If they are two, give one of them another name."
        )


def _whole_arrays(formulas: Sequence[Formula]) -> set[str]:
    """The names that stand for all their entries at once, as theta does in y(x, theta) + theta[1]."""
    subscripted, handed, numbers = set[str](), set[str](), set[str]()
    for formula in formulas:
        for node, bound in _scopes(Formula("neg", (formula,))):
            if node.op == "entry":
                subscripted.add(node.name)
            for place, arg in enumerate(node.args):
                if arg.op == "symbol" and arg.name not in bound and not (node.op in BINDERS and place < 2):
                    whole = node.op == "apply" or (node.op in OPTIMIZERS and place > 0)
                    (handed if whole else numbers).add(arg.name)
    for name in sorted(subscripted & handed & numbers):
        raise FormulaError(
            f"{name} is used both as a number and as an array, so it is not clear which one a function "
            f"receives. Write {name}[j] for one entry, or give the number another name."
        )
    return subscripted & handed


def _plain(formula: Formula, arrays: set[str]) -> Formula:
    if formula.op == "symbol" and formula.name in arrays:
        return Formula("array", name=formula.name)
    if formula.op in BINDERS:
        body, index, *limits = formula.args
        inside = [_plain(part, arrays - {index.name}) for part in (body, index)]
        return Formula(formula.op, (*inside, *(_plain(limit, arrays) for limit in limits)))
    return Formula(formula.op, tuple(_plain(arg, arrays) for arg in formula.args), formula.name)
