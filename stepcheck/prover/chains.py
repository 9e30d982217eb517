"""Products of matrices. A sum whose index joins two arrays, and stands nowhere else, is kept as one atom.

Sum(X[i, k]*Sum(X[i, j]*w[j], j), i) is the Chain (XᵀXw)[k], in whatever order the sums were written. So equal
products are equal terms, and an equation between matrices can rewrite a stretch of a longer product.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sympy import Add, Expr, Mul, S, Tuple

from stepcheck.prover.context import Context
from stepcheck.prover.terms import (
    LOOP,
    NO_END,
    Chain,
    Index,
    Inverse,
    Link,
    Sum,
    Table,
    Unknown,
    order,
    parts,
    powers,
)


class Path(NamedTuple):
    """The entry (start, end) of a product. A vector leaves NO_END, and a trace has LOOP at both ends."""

    start: Expr
    links: tuple[Link, ...]
    end: Expr

    def term(self) -> Expr:
        if self.links[1:] or self.start == LOOP:
            return Chain(self.start, self.end, *self.links)
        source, flipped = self.links[0].args
        ends = [end for end in (self.start, self.end)[:: -1 if flipped else 1] if end != NO_END]
        return Inverse(source, *ends) if isinstance(source, Table) else Unknown(*source.args, *ends)


def path_of(context: Context, atom: Expr) -> Path | None:
    if isinstance(atom, Chain):
        return Path(atom.args[0], atom.args[2:], atom.args[1])
    if isinstance(atom, Inverse):
        return Path(atom.args[1], (Link(atom.args[0], S.Zero),), atom.args[2])
    if isinstance(atom, Unknown) and (sizes := context.sizes.get(atom.args[0])):
        link = Link(Unknown(*atom.args[: -len(sizes)]), S.Zero)
        return Path(atom.args[-len(sizes)], (link,), atom.args[-1] if sizes[1:] else NO_END)
    return None


def sides(context: Context, link: Link) -> tuple[Expr, Expr]:
    """The numbers of rows and of columns."""
    source, flipped = link.args
    sizes = [source.limits[1]] * 2 if isinstance(source, Table) else context.sizes[source.args[0]]
    rows, columns, *_ = (*map(context.normal, sizes), NO_END)
    return (columns, rows) if flipped else (rows, columns)


def is_symmetric(context: Context, source: Expr) -> bool:
    known = context.recall(_is_own_transpose, source) if isinstance(source, Table) else None
    return context.allows("symmetric", source.args[0] in context.symmetric if known is None else known)


def _is_own_transpose(context: Context, table: Table) -> bool:
    a, b = indices(context, table, table.limits[1])
    return context.normal(table.entry(a, b) - table.entry(b, a)) == 0


def reverse(context: Context, path: Path) -> Path:
    """The same entry, as one of the transposed product."""
    links = [
        link if len(set(sides(context, link))) == 1 and is_symmetric(context, link.args[0]) else link.flipped
        for link in path.links[::-1]
    ]
    return Path(path.end, tuple(links), path.start)


def indices(context: Context, around: Expr, *sizes: Expr) -> tuple[Index, Index]:
    """A new row and a new column."""
    row = context.index(around, S.One, sizes[0])
    return row, context.index(Tuple(around, row), S.One, sizes[-1])


def spellings(context: Context, path: Path) -> Iterator[Path]:
    """Each way to write a path: transposed, and for a trace also turned round."""
    for each in path, reverse(context, path):
        for turn in range(len(path.links) if path.start == LOOP else 1):
            yield each._replace(links=each.links[turn:] + each.links[:turn])


def canonical(context: Context, path: Path) -> Expr:
    context.spend(2 * len(path.links))
    best = min(spellings(context, path), key=lambda each: order(Tuple(*each.links, each.start, each.end)))
    return best.term()


def joined(context: Context, product: Expr, index: Index) -> Path | None:
    """The path that a sum of this product over the index is, if it is one."""
    found = powers(product)
    if sum(abs(exponent) for _, exponent in found) > 2 or not context.sizes:
        return None
    pieces = []
    for base, exponent in found:
        path = path_of(context, base)
        if not path or exponent not in (1, 2) or index in parts(Tuple(*path.links)):
            return None
        path = path if path.end == index else reverse(context, path)
        pieces += [path] * exponent
    whole = all((S.One, sides(context, each.links[-1])[1]) == index.args[1:] for each in pieces)
    if not pieces or any(each.end != index for each in pieces) or not context.allows("matrix product", whole):
        return None
    left, right = pieces[0], reverse(context, pieces[-1])
    if len(pieces) == 1:
        square = left.start == index and sides(context, left.links[0])[0] == index.args[2]
        return Path(LOOP, left.links, LOOP) if square else None
    if index in parts(Tuple(left.start, right.end)):
        return None
    return Path(left.start, left.links + right.links, right.end)


def spliced(context: Context, path: Path, first: int, last: int, new: Callable[[Expr, Expr], Expr]) -> Expr:
    """The path as sums, with the entries of its links from `first` to before `last` replaced."""
    around, links = path.term(), path.links
    row, column = indices(
        context, around, sides(context, links[first])[0], sides(context, links[last - 1])[1]
    )
    if path.start == LOOP:
        if not (rest := links[last:] + links[:first]):
            return Sum.over(row, new(row, row))
        return Sum.over(row, Sum.over(column, new(row, column) * Path(column, rest, row).term()))
    term = new(row if first else path.start, column if links[last:] else path.end)
    if first:
        term = Sum.over(row, Path(path.start, links[:first], row).term() * term)
    return Sum.over(column, term * Path(column, links[last:], path.end).term()) if links[last:] else term


def opened(context: Context, path: Path, cut: int) -> Expr:
    """The path as a sum over the index that follows its first `cut` links."""
    return spliced(context, path, 0, cut, lambda row, column: Path(row, path.links[:cut], column).term())


def as_sums(context: Context, term: Expr) -> Expr:
    """Open each chain once. A square xᵀAᵀAx opens in its middle, and xᵀAᵀb then opens to match it."""
    paths = {
        base: path
        for summand in Add.make_args(term)
        for base, _ in powers(summand)
        if isinstance(base, Chain) and (path := path_of(context, base))
    }
    ways = [each for path in paths.values() for each in spellings(context, path)]
    halves = {
        each.links[: len(each.links) // 2] for each in ways if each.links == reverse(context, each).links
    }

    def best(path: Path) -> Expr:
        def merit(way: tuple[Path, int]) -> tuple[int, int]:
            each, cut = way
            both = each.links[:cut], reverse(context, each).links[: len(each.links) - cut]
            return sum(half in halves for half in both), -abs(2 * cut - len(each.links))

        cuts = range(1, max(len(path.links), 2))
        return opened(
            context, *max(((each, cut) for each in spellings(context, path) for cut in cuts), key=merit)
        )

    sums = {chain: best(path) for chain, path in paths.items()}
    summands = ((each.as_coeff_Mul()[0], powers(each)) for each in Add.make_args(term)) if sums else None
    return (
        Add(*(Mul(c, *(sums.get(b, b) ** k for b, k in rest)) for c, rest in summands)) if summands else term
    )
