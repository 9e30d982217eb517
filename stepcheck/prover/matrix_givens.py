"""What the prover makes of a claim's shapes, and of givens about whole matrices."""

from collections.abc import Iterator
from dataclasses import replace

from stepcheck.claim import Claim
from stepcheck.formula import tree
from stepcheck.formula.arrays import (
    COLUMN,
    ONE,
    ROW,
    Determinant,
    Grid,
    InverseEntry,
    ProductEntry,
    Table,
    grid_of,
    identity,
    named,
)
from stepcheck.formula.shapes import Shape
from stepcheck.formula.substitution import substitute
from stepcheck.formula.traits import INTEGER
from stepcheck.formula.tree import Comparison, Entry, Key, Symbol, number
from stepcheck.lowering.draft import Given, Range
from stepcheck.prover.context import Context
from stepcheck.prover.terms import Name
from stepcheck.prover.translate import Scope

MOST_MULTIPLIED = 8


def factored(claim: Claim) -> Claim:
    """A semidefinite matrix is RᵀR for some square R. Its symmetry and its signs all follow from that."""
    givens, shapes = [], dict(claim.shapes)
    for given in claim.givens:
        if not (isinstance(given.condition, tree.Semidefinite) and isinstance(given.condition.matrix, Table)):
            givens.append(given)
            continue
        matrix, name = given.condition.matrix.grid, f"#root {len(shapes)}"
        shapes[name] = Shape(*matrix.shape, len(given.for_all))
        root = named(Entry(name, *map(Symbol, given.for_all)), *matrix.shape)
        equation = Comparison("=", matrix.body, root.transposed.times(root).body)
        givens.append(given.over(equation, *(Range(place, ONE, matrix.rows) for place in matrix.places)))
        if isinstance(given.condition, tree.Definite):
            givens += [
                given.stating(Comparison("!=", Determinant(m.table), number(0))) for m in (root, matrix)
            ]
    for factors in filter(None, map(_inverse_pair, claim.givens)):
        unit = Comparison("=", tree.Times(*map(Determinant, factors)), ONE)
        givens.append(Given(unit, (), unit))
    if len(givens) == len(claim.givens) and shapes == claim.shapes:
        return claim
    traits = claim.traits | {ROW.key: INTEGER, COLUMN.key: INTEGER}
    traits |= {
        use.key: frozenset() for given in givens for use in given.condition.free() if use.key not in traits
    }
    return replace(claim, givens=tuple(givens), shapes=shapes, traits=traits)


def _inverse_pair(given: Given) -> list[Table]:
    """The A and B of a given A*B = I for square matrices. Their determinants show that both invert."""
    sides = given.condition.args if tree.relation_of(given.condition) == "=" else ()
    for product, other in zip(sides, sides[::-1], strict=True):
        if isinstance(product, ProductEntry) and other == identity(None).body:
            tables = [arg for arg in product.args if isinstance(arg, Table)]
            sizes = {size for table in tables for size in table.grid.shape}
            whole = {*given.ranges} == {Range(place, ONE, size) for place in (ROW, COLUMN) for size in sizes}
            if whole and len(sizes) == 1 and len(given.for_all) == 2 and product.args[2:] == (ROW, COLUMN):
                return tables
    return []


def learn_shapes(context: Context, claim: Claim) -> list[Given]:
    """Note each array's sizes, and which are symmetric. Return the other givens."""
    for name, shape in claim.shapes.items():
        sizes = Grid(ONE, *shape[:2]).sizes
        context.sizes[Name(Key(Entry, name, shape.own + len(sizes)))] = tuple(
            map(Scope(context, {}).term, sizes)
        )
    symmetries = [given for given in claim.givens if _is_symmetry(given, claim)]
    context.symmetric |= {Name(given.condition.args[0].key) for given in symmetries}
    return [given for given in claim.givens if given not in symmetries]


def _is_symmetry(given: Given, claim: Claim) -> bool:
    """Whether it says A = Aᵀ, of every A of a family."""
    match given.condition:
        case Comparison("=", Entry(name, (*own, row, column)), right) if right == Entry(
            name, *own, column, row
        ):
            every = sorted(each.name for each in (*own, row, column) if isinstance(each, Symbol))
            whole = {span.symbol for span in given.ranges} == {row, column} == {ROW, COLUMN}
            whole &= all(claim.traits.get(each.key) == INTEGER for each in own)
            return whole and every == sorted(given.for_all) and len(every) == len(own) + 2
    return False


def multiplied(claim: Claim) -> Iterator[Claim]:
    """M*(lhs - rhs) = 0 is the same claim where M is invertible, and may let inverses cancel."""
    if claim.relation != "=" or not claim.entry:
        return
    sizes = {
        given.condition.args[0].name: given.condition.args[1] for given in claim.givens if _ends(given, claim)
    }
    body = substitute(tree.difference(claim.lhs, claim.rhs), {"#row": ROW, "#column": COLUMN})
    gap = grid_of(body, sizes.get("#row", ONE), sizes.get("#column", ONE))
    places = ((node, bound) for node, bound in body.scopes() if isinstance(node, InverseEntry))
    tables = [
        table
        for node, bound in places
        if isinstance(table := node.args[0], Table) and not table.names & bound
    ]
    tables += [table for given in claim.givens for table in _inverse_pair(given)]
    matrices = [table.grid for table in dict.fromkeys(tables)]
    lefts = [m.times(gap) for m in matrices if m.columns == gap.rows]
    # An inverse may stand in a case that is not taken. Here each must be defined.
    zero = tree.Times(number(0), *(InverseEntry(m.table, ONE, ONE) for m in matrices))
    both = [each.times(m) for each in (gap, *lefts) for m in matrices if m.rows == gap.columns]
    for product in [*lefts, *both][:MOST_MULTIPLIED]:
        yield replace(claim, lhs=product.at(Symbol("#row"), Symbol("#column")), rhs=zero)


def _ends(given: Given, claim: Claim) -> bool:
    return isinstance(given.condition, Comparison) and given.condition.left in claim.entry
