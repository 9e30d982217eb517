"""A step between vectors or matrices is a step about any one entry. So is each given."""

from dataclasses import replace

from stepcheck.formula import tree
from stepcheck.formula.arrays import ONE, Grid
from stepcheck.formula.shapes import Shaper, matched
from stepcheck.formula.traits import COUNT, Relation
from stepcheck.formula.tree import Comparison, Formula, FormulaError, Key, Symbol, number
from stepcheck.lowering.draft import Draft, Given, Range

_ENTRY = Symbol("#row"), Symbol("#column")


def write_entries(draft: Draft, across: bool) -> None:
    shaper = Shaper(draft.shapes, across)
    grids = _compared(draft.lines, draft.relation, shaper)
    draft.givens = [_entrywise(given, shaper) for given in draft.givens]
    draft.lines = [grid.at(*_ENTRY) for grid in grids]
    for place, size in zip(_ENTRY, grids[-1].shape, strict=True):
        if size != ONE:
            draft.entry += (place,)
            draft.givens += [Given(bound, (), bound) for bound in Range(place, ONE, size).bounds]
            draft.traits[place.key] = COUNT
    for place, size in shaper.places:
        for bound in Range(place, ONE, size).bounds:
            draft.assume(bound)
    for name, shape in draft.shapes.items():
        array = Grid(ONE, shape.rows, shape.columns)
        draft.pass_traits(name, Key(tree.Entry, name, shape.own + array.rank))
        for size in array.sizes:
            if isinstance(size, Symbol):
                draft.traits[size.key] = COUNT
            elif not all(isinstance(use, Symbol) for use in size.free()):
                raise FormulaError(f"The size {size} must be the same for the whole family. Use one name.")
            elif size == number(0) or not isinstance(size, tree.Number):
                draft.assume(Comparison(">=", size, ONE))
    draft.layout = ("column" if across else "row") * bool(shaper.layouts)


def _compared(sides: list[Formula], relation: Relation, shaper: Shaper) -> list[Grid]:
    ordered = relation not in ("=", "!=")
    grids = matched(sides, [shaper.grid(side) for side in sides], spreads=ordered)
    if grids[0].rows is None:
        raise FormulaError(f"The size of {sides[0]} is not clear. Write eye(D), or I_D in LaTeX.")
    if ordered and grids[0].rank == 2:
        ways = "Compare A[i, j] with B[i, j] for the entries, or x^T*A*x with x^T*B*x for the forms."
        raise FormulaError(f"{relation} has two meanings between matrices. {ways}")
    return grids


def _entrywise(given: Given, shared: Shaper) -> Given:
    shaper = replace(shared, ranges={each.symbol.name: each[1:] for each in given.ranges}, places=[])
    ranges = []
    match condition := given.condition:
        case Comparison(relation):
            left, right = _compared(list(condition.args), relation, shaper)
            condition = condition.with_args(left.body, right.body)
            if relation == "!=" and left.rank:
                gap = left.holding(tree.Power(tree.difference(left.body, right.body), number(2)))
                condition = Comparison(">", gap.total(), number(0))
            else:
                ranges = [
                    Range(place, ONE, size) for place, size in zip(left.places, left.sizes, strict=True)
                ]
        case tree.Semidefinite():
            condition = condition.with_args(shaper.square(condition.matrix).table)
        case tree.Drawn():
            condition = shaper.drawn(condition)
        case tree.Condition() if not isinstance(condition, tree.Independent):
            condition = shaper.number(condition)
    given = given.stating(condition, *(each.symbol for each in ranges))
    ranges += [Range(place, ONE, size) for place, size in shaper.places]
    return replace(given, ranges=tuple(dict.fromkeys([*given.ranges, *ranges])))
