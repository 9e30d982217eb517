"""A sum as a list of terms, so that a rewritten line has no stray 1s or double minus signs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations

import sympy

from stepcheck.formula.abbreviations import substitute
from stepcheck.formula.calls import joined
from stepcheck.formula.definitions import unfold
from stepcheck.formula.grammar import Parser
from stepcheck.formula.reading import read_term
from stepcheck.formula.tree import RELATIONS, Formula, number

ZERO, ONE, TWO = number(0), number(1), number(2)


def call(name: str, *args: Formula) -> Formula:
    return Formula("call", args, name)


@cache
def template(text: str) -> Formula:
    return Parser(text).formulas()[0]


def filled(text: str, *args: Formula) -> Formula:
    """A formula of our own, with these in place of u and v."""
    return substitute(template(text), dict(zip("uv", args, strict=False)))


def is_call(formula: Formula, name: str) -> bool:
    return formula.key == ("call", name, 1)


def holds(formula: Formula, symbols: Iterable[Formula]) -> bool:
    return not set(symbols).isdisjoint(formula.walk())


def compared(
    formulas: Iterable[Formula], symbols: list[Formula], kinks: bool = True
) -> list[tuple[Formula, Formula]]:
    """The pairs of values that meet at a change of case or a kink, as these symbols vary."""
    pairs: list[tuple[Formula, Formula]] = []
    for node in (node for formula in formulas for node in unfold(formula).walk()):
        name = node.name if node.op == "call" else node.op
        if name in ("sign", *["Abs"] * kinks):
            pairs.append((node.args[0], ZERO))
        elif name in (*RELATIONS, "KroneckerDelta", *["Max", "Min"] * kinks):
            pairs += combinations(node.args, 2)
        elif name == "in":
            pairs += [(node.args[0], each) for each in node.args[1:]]
    return [pair for pair in dict.fromkeys(pairs) if any(holds(side, symbols) for side in pair)]


@dataclass(frozen=True)
class Term:
    """A number, times the factors above a fraction bar, over those below it."""

    scale: Fraction = Fraction(1)
    above: tuple[Formula, ...] = ()
    below: tuple[Formula, ...] = ()

    def __mul__(self, other: Term) -> Term:
        return Term(self.scale * other.scale, self.above + other.above, self.below + other.below)

    def __neg__(self) -> Term:
        return Term(-self.scale, self.above, self.below)

    def only(self, keep: Callable[[Formula], bool]) -> Term:
        """Just these factors, and no number."""
        return Term(above=tuple(filter(keep, self.above)), below=tuple(filter(keep, self.below)))

    def without(self, part: Term) -> Term:
        rest = self.only(lambda factor: factor not in part.above + part.below)
        return Term(self.scale, rest.above, rest.below)

    @property
    def formula(self) -> Formula:
        """A closing logarithm stands beside the fraction, as in (1/2) log(u)."""
        beside = self.above[-1:] if self.above and is_call(self.above[-1], "log") else ()
        top, bottom = number(abs(self.scale.numerator)), number(self.scale.denominator)
        above = [top] * (top != ONE) + list(self.above[: len(self.above) - len(beside)])
        below = [bottom] * (bottom != ONE) + list(self.below)
        if below:
            above = [Formula("/", (joined("*", above or [ONE]), joined("*", below)))]
        product = joined("*", [*above, *beside] or [ONE])
        return Formula("neg", (product,)) if self.scale < 0 else product


def as_term(formula: Formula) -> Term:
    match formula.op:
        case "number" if formula.name.isdigit() and formula != ZERO:
            return Term(Fraction(formula.name))
        case "neg":
            return -as_term(formula.args[0])
        case "*":
            product = Term()
            for factor in formula.args:
                product *= as_term(factor)
            return product
        case "/":
            top, bottom = map(as_term, formula.args)
            return top * Term(1 / bottom.scale, bottom.below, bottom.above)
        case "+" if all(arg.op == "neg" for arg in formula.args):
            return Term(Fraction(-1), (formula.with_args(*(arg.args[0] for arg in formula.args)),))
    return Term(above=(formula,))


def as_terms(formula: Formula, times: Term | None = None) -> list[Term]:
    """The terms of `times * formula`. A bracket opens only if no more than a sign stands before it."""
    term = (times or Term()) * as_term(formula)
    if abs(term.scale) == 1 and not term.below and [factor.op for factor in term.above] == ["+"]:
        return [part for arg in term.above[0].args for part in as_terms(arg, Term(term.scale))]
    return [] if ZERO in term.above else [term]


def total(terms: Sequence[Term]) -> Formula:
    return joined("+", [term.formula for term in terms] or [ZERO])


def negated(terms: Sequence[Term]) -> list[Term]:
    """A minus sign before a choice of cases goes into each case."""
    line = []
    for term in terms:
        if (cases := term.formula).op == "Piecewise":
            parts = list(cases.args)
            parts[::2] = [total(negated(as_terms(value))) for value in parts[::2]]
            line.append(Term(above=(cases.with_args(*parts),)))
        else:
            line.append(-term)
    return line


def collected(terms: Sequence[Term], counts: Callable[[Formula], bool]) -> list[Term]:
    """Terms that share a closing logarithm that counts, or else every factor that counts, become one."""
    groups: dict[Term | int, list[Term]] = {}
    for place, term in enumerate(terms):
        shared = term.only(counts)
        if shared.above and is_call(shared.above[-1], "log"):
            shared = Term(above=shared.above[-1:])
        groups.setdefault(place if shared == Term() else shared, []).append(term)
    line = []
    for key, group in groups.items():
        if isinstance(key, Term) and len(group) > 1:
            times = read_term(sympy.factor_terms(total([term.without(key) for term in group]).expr))
            group = as_terms(key.formula, as_term(times))
        line += group
    return line


def multiplied_out(terms: Sequence[Term], varies: Callable[[Formula], bool]) -> list[Term]:
    """Open each bracket that hides a constant term, as (z + 1) log(t) does."""
    line = []
    for term in terms:
        bracket = term.only(varies)
        parts = as_terms(bracket.formula)
        opened = multiplied_out([part * term.without(bracket) for part in parts], varies) if parts[1:] else []
        line += [term] if all(varies(part.formula) for part in opened) else opened
    return line


def varying(terms: Sequence[Term], varies: Callable[[Formula], bool]) -> list[Term]:
    """The terms that vary. If others go, the rest are set with those that are added first."""
    kept = [term for term in terms if varies(term.formula)]
    return sorted(kept, key=lambda term: term.scale < 0) if len(kept) < len(terms) else kept
