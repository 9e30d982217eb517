"""The normal form of products, inverses and determinants of matrices, and their signs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations, permutations
from typing import NamedTuple

from sympy import Add, Expr, Mul, S, Tuple
from sympy.combinatorics import Permutation

from stepcheck.formula.traits import ANY, NONNEGATIVE, POSITIVE, Signs
from stepcheck.formula.tree import Entry, Key
from stepcheck.prover.algebra import raised
from stepcheck.prover.chains import (
    Path,
    as_sums,
    canonical,
    indices,
    is_symmetric,
    path_of,
    reverse,
    sides,
    spellings,
    spliced,
)
from stepcheck.prover.context import Context
from stepcheck.prover.terms import (
    LOOP,
    Chain,
    Delta,
    Determinant,
    Index,
    Inverse,
    Link,
    Name,
    Power,
    Product,
    Sum,
    Table,
    Unknown,
    collect,
    order,
    parts,
    substitute,
)

LARGEST_WRITTEN_OUT = 3


class Matrix(NamedTuple):
    """A square table in normal form, at a row and a column that are new."""

    body: Expr
    row: Index
    column: Index
    scale: Expr  # what its longest product is multiplied by, which is not 0
    longest: tuple[Link, ...]  # there may be none

    @property
    def size(self) -> Expr:
        return self.row.args[2]

    def entry(self, row: Expr, column: Expr) -> Expr:
        return Table.of(self.body, self.row, self.column).entry(row, column)


def _matrix(context: Context, table: Table, transposed: bool = False) -> Matrix:
    row, column = indices(context, table, context.normal(table.limits[1]))
    body = context.normal(table.entry(*(row, column)[:: -1 if transposed else 1]))
    products = [
        (scale, path.links)
        for product, scale in collect(body, [row, column]).items()
        for path in _as_entry(context, product, row, column)
        if 0 not in context.signs(scale)
    ]
    longest = max(products, key=lambda each: (len(each[1]), order(Tuple(*each[1]))), default=(S.One, ()))
    return Matrix(body, row, column, *longest)


def _as_entry(context: Context, term: Expr, row: Index, column: Index) -> Iterator[Path]:
    """The term as the entry (row, column) of one fixed product, which has just that size."""
    for path in spellings(context, found) if (found := path_of(context, term)) else ():
        ends = sides(context, path.links[0])[0], sides(context, path.links[-1])[1]
        fixed = {row, column}.isdisjoint(parts(Tuple(*path.links)))
        if (path.start, path.end) == (row, column) and fixed and ends == (row.args[2], column.args[2]):
            yield path


def _is_diagonal(context: Context, matrix: Matrix) -> bool:
    delta = context.normal(Delta(matrix.row - matrix.column))
    return all(each == 0 or delta in Mul.make_args(each) for each in Add.make_args(matrix.body))


def _square_factors(context: Context, matrix: Matrix) -> tuple[Expr, list[Table]] | None:
    """The c and the A, B, ... of a matrix c*A*B*... Alone, A counts only if it is an inverse."""
    groups = collect(matrix.body, [matrix.row, matrix.column])
    for path in _as_entry(context, next(iter(groups)), matrix.row, matrix.column) if len(groups) == 1 else ():
        square = all(sides(context, link) == (matrix.size,) * 2 for link in path.links)
        plain = len(path.links) == 1 and [*groups.values()] == [1] and not isinstance(path.term(), Inverse)
        if not plain and context.allows("square factors", square):
            entries = (Path(matrix.row, (link,), matrix.column).term() for link in path.links)
            return [*groups.values()][0], [Table.of(each, matrix.row, matrix.column) for each in entries]
    return None


def _inverted(table: Table, row: Expr, column: Expr) -> Expr | None:
    """An entry of M, if the table is that of the inverse of M."""
    entry = table.entry(row, column)
    return entry.args[0].entry(*entry.args[1:]) if isinstance(entry, Inverse) else None


def _scaled(context: Context, table: Table) -> tuple[Table, Expr, bool]:
    """One form for all multiples of a matrix and its transpose; the scale; and whether it is transposed."""
    forms = []
    for transposed in False, True:
        body, row, column, scale, _ = _matrix(context, table, transposed)
        forms.append((Table.of(context.normal(body / scale), row, column), scale, transposed))
    return min(forms, key=lambda form: order(form[0]))


def _written_out(matrix: Matrix, rows: list[int], columns: list[int]) -> Expr:
    """A minor, by Leibniz's formula."""
    return Add(
        *(
            Mul(Permutation(list(places)).signature() if places else 1)
            * Mul(*(matrix.entry(S(row), S(columns[place])) for row, place in zip(rows, places, strict=True)))
            for places in permutations(range(len(rows)))
        )
    )


def _few(matrix: Matrix) -> list[int]:
    small = matrix.size.is_Integer and matrix.size <= LARGEST_WRITTEN_OUT
    return list(range(1, matrix.size + 1)) if small else []


def normal_determinant(context: Context, table: Table) -> Expr:
    context.use("determinant")
    matrix = _matrix(context, table)
    if places := _few(matrix):
        return context.normal(_written_out(matrix, places, places))
    if _is_diagonal(context, matrix):
        return context.normal(Product.over(matrix.row, matrix.entry(matrix.row, matrix.row)))
    if not (found := _square_factors(context, matrix)):
        form, scale, _ = _scaled(context, table)
        value = context.rewritten(Determinant(form))
        return value if scale == 1 else context.normal(Power(scale, matrix.size) * Determinant(form))
    factors: list[Expr] = [Power(found[0], matrix.size)]
    for each in found[1]:
        inner = _inverted(each, matrix.row, matrix.column)
        factors.append(Determinant(each) if inner is None else 1 / Determinant(Table.of(inner, *matrix[1:3])))
    return context.normal(Mul(*factors))


def normal_inverse(context: Context, table: Table, row: Expr, column: Expr) -> Expr:
    context.use("inverse")
    matrix, row, column = _matrix(context, table), context.normal(row), context.normal(column)
    if places := _few(matrix):
        cofactors = (
            Delta(row - j) * Delta(column - i) * (-1) ** (i + j)
            * _written_out(matrix, [k for k in places if k != i], [k for k in places if k != j])
            for i in places
            for j in places
        )  # fmt: skip
        return context.normal(Add(*cofactors) / Determinant(table))
    if _is_diagonal(context, matrix):
        return context.normal(Delta(row - column) * raised(context.normal(matrix.entry(row, row)), S(-1)))
    if found := _square_factors(context, matrix):
        return context.normal(_inverse_of_product(context, found[1], row, column) * raised(found[0], S(-1)))
    form, scale, transposed = _scaled(context, table)
    if scale != 1:
        return context.normal(Inverse(form, *(row, column)[:: -1 if transposed else 1]) / scale)
    ends = (row, column)[:: -1 if transposed else 1]
    return context.rewritten(
        Inverse(form, *(sorted(ends, key=order) if is_symmetric(context, form) else ends))
    )


def _inverse_of_product(context: Context, tables: list[Table], row: Expr, column: Expr) -> Expr:
    *others, last = tables
    between = context.index(Tuple(row, column, *tables), *last.limits) if others else column
    entry = _inverted(last, row, between)
    entry = Inverse(last, row, between) if entry is None else entry
    return (
        Sum.over(between, entry * _inverse_of_product(context, others, between, column)) if others else entry
    )


def normal_path(context: Context, path: Path) -> Expr:
    """Cancel a matrix against its inverse, and rewrite any stretch that a given speaks of."""
    for each in spellings(context, path):
        for changed in _cancellations(context, each):
            return context.normal(changed)
    stated = any(isinstance(equation.subject, Chain) for equation in context.solved)
    for each in spellings(context, path) if stated else ():
        for first, last in combinations(range(len(each.links) + 1), 2):
            if 1 < last - first < len(each.links) + (each.start == LOOP):
                stretch = partial(_stretch, context, each.links[first:last])
                before = spliced(context, each, first, last, stretch)
                after = spliced(context, each, first, last, partial(stretch, rewrites=True))
                if after != before:
                    return context.normal(after)
    return context.rewritten(canonical(context, path))


def _stretch(
    context: Context, links: tuple[Link, ...], row: Expr, column: Expr, rewrites: bool = False
) -> Expr:
    entry = canonical(context, Path(row, links, column))
    return context.rewritten(entry) if rewrites else entry


def _cancellations(context: Context, path: Path) -> Iterator[Expr]:
    """With M = c*W + R, the product W*M⁻¹ is (I - R*M⁻¹)/c. W is the longest part of M, so this ends."""
    for place, link in enumerate(path.links):
        if isinstance(table := link.args[0], Table):
            matrix = _matrix(context, table, bool(link.args[1]))
            first = place - len(matrix.longest)
            if 0 <= first < place and path.links[first:place] == matrix.longest:
                yield spliced(context, path, first, place + 1, partial(_cancelled, context, matrix, link))


def _cancelled(context: Context, matrix: Matrix, inverse: Link, row: Expr, column: Expr) -> Expr:
    leading = matrix.scale * Path(matrix.row, matrix.longest, matrix.column).term()
    rest = matrix._replace(body=context.normal(matrix.body - leading))
    between = context.index(Tuple(row, column, inverse), S.One, matrix.size)
    others = Sum.over(between, rest.entry(row, between) * Path(between, (inverse,), column).term())
    return (Delta(row - column) - others) / matrix.scale


def definiteness(context: Context, table: Table) -> Signs:
    """The signs of det M that follow from those of zᵀMz for z ≠ 0."""
    size = context.normal(table.limits[1])
    name = Name(Key(Entry, f"#direction {hash(size)}", 1))
    context.sizes[name] = (size,)
    row, column = indices(context, table, size)
    z = Unknown(name, row)
    form = Sum.over(row, z * Sum.over(column, table.entry(row, column) * substitute(z, row, column)))
    if not context.allows("definite", context.signs(form := context.normal(form)) <= NONNEGATIVE):
        return ANY
    # A skew matrix has the form 0, and may be invertible. So only a strict sign carries over.
    return POSITIVE if context.case(Sum.over(row, z**2), POSITIVE).signs(form) == POSITIVE else NONNEGATIVE


def chain_signs(context: Context, chain: Expr) -> Signs:
    """uᵀMu has the sign of uᵀu if M is positive definite, as AᵀA is for an invertible A, and its inverse."""
    path = path_of(context, chain)
    assert path
    known = context.signs(as_sums(context, chain)) if isinstance(chain, Chain) else ANY
    for each in spellings(context, path):
        links, half = each.links, (len(each.links) - 1) // 2
        if each != reverse(context, each) or len(set(sides(context, links[half]))) > 1:
            continue
        row, column = indices(context, chain, sides(context, links[half])[0])
        middle = Table.of(Path(row, (links[half],), column).term(), row, column)
        if len(links) % 2 == 0:
            inner = NONNEGATIVE - ({0} - context.signs(Determinant(middle)))
        else:
            inverse = isinstance(source := links[half].args[0], Table)
            inner = definiteness(context, source) - {0} if inverse else ANY
        if inner <= NONNEGATIVE:
            shorter = each._replace(links=links[:half] + links[len(links) - half :])
            outer = context.signs(canonical(context, shorter)) if half else POSITIVE
            return known & (POSITIVE if inner | outer == POSITIVE else NONNEGATIVE)
    return known
