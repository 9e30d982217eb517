"""What is known at a point in a proof: the givens, the cases taken so far, and what was worked out from them.

The normal form needs signs, to drop an absolute value or to take a log. Signs need the normal form, to find
factors, and both need to assume a case. So each calls the others through the abstract methods here, and
only reasoner.py imports them all.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from sympy import Expr, Integer, S, Symbol

from stepcheck.formula.traits import REAL, Signs, Traits, signs_allowed
from stepcheck.lowering.draft import Chance
from stepcheck.prover.budget import DEEPEST, LARGEST_TERM, Exhausted, Ledger
from stepcheck.prover.terms import (
    Binder,
    Cases,
    Counted,
    Delta,
    Index,
    Integral,
    Parity,
    Point,
    Sign,
    Unknown,
    parts,
    size,
)


@dataclass(frozen=True)
class Fact:
    """The term has one of these signs, at every value of `for_all` that makes `provided` at least 0."""

    term: Expr
    signs: Signs
    for_all: tuple[Symbol, ...] = ()
    provided: tuple[Expr, ...] = ()
    subject: Expr | None = None  # the atom that an equation is solved for
    used: int = field(default=0, compare=False)  # the rules that it rests on


@dataclass(frozen=True)
class Choice:
    """One of the alternatives holds, at every value of `for_all` that makes `provided` at least 0."""

    alternatives: tuple[tuple[Fact, ...], ...]
    for_all: tuple[Symbol, ...] = ()
    provided: tuple[Expr, ...] = ()


class Context(ABC):
    def __init__(self, traits: dict[Symbol, Traits], ledger: Ledger) -> None:
        self.traits, self.ledger = traits, ledger
        self.spend, self.use, self.allows = ledger.spend, ledger.use, ledger.allows
        self.sizes: dict[Symbol, tuple[Expr, ...]] = {}  # of each vector and matrix
        self.symmetric: set[Symbol] = set()
        self.ranges: dict[Symbol, tuple[Expr, ...]] = {}  # what is at least 0 where a General is in its range
        self.chance = Chance({}, {})
        self.assumed: tuple[Fact, ...] = ()  # as they were stated
        self.facts: list[Fact] = []  # as polynomials in normal form
        self.solved: list[Fact] = []  # the equations subject = term
        self.choices: tuple[Choice, ...] = ()
        self.cuts: tuple[Expr, ...] = ()  # ranges are split just after these
        self.impossible = False
        self.memory: dict[Any, Any] = {}  # it holds only under these facts, so each context has its own

    @abstractmethod
    def normal(self, term: Expr) -> Expr: ...

    @abstractmethod
    def signs(self, term: Expr) -> Signs: ...

    @abstractmethod
    def rewritten(self, atom: Expr) -> Expr:
        """What the givens say that this atom equals, or else the atom."""

    @abstractmethod
    def assume(
        self, facts: Iterable[Fact], choices: Iterable[Choice] = (), cuts: Iterable[Expr] = ()
    ) -> Context:
        """A new context, in which these hold too."""

    def case(self, term: Expr, signs: Signs) -> Context:
        if (key := ("case", term, signs)) not in self.memory:
            self.memory[key] = self.assume([Fact(term, signs)])
        return self.memory[key]

    def recall(self, find: Callable[[Context, Expr], Any], term: Expr, meanwhile: Any = None) -> Any:
        """Work something out once. Until it is known, a question about it gets the answer `meanwhile`."""
        ledger = self.ledger
        if (known := self.memory.get(key := (find, term))) is None:
            if ledger.depth > DEEPEST or size(term) > LARGEST_TERM:
                raise Exhausted
            self.spend(2 + size(term) // 8)
            if meanwhile is not None:
                self.memory[key] = meanwhile, 0
            before, ledger.used, ledger.depth = ledger.used, 0, ledger.depth + 1
            try:
                known = self.memory[key] = find(self, term), ledger.used
            finally:
                ledger.used, ledger.depth = before, ledger.depth - 1
        ledger.used |= known[1]
        return known[0]

    def declared(self, atom: Expr) -> Traits:
        return self.traits.get(atom.args[0] if isinstance(atom, Unknown) else atom, REAL)

    def declared_signs(self, atom: Expr) -> Signs:
        return signs_allowed(self.declared(atom))

    def is_integer(self, term: Expr) -> bool:
        if term.is_Add or term.is_Mul or (term.is_Pow and term.exp > 0):
            return all(map(self.is_integer, term.args))
        if isinstance(term, Cases):
            return all(map(self.is_integer, term.branches().values()))
        if isinstance(term, Counted):
            return self.is_integer(term.at(self.index(term, *term.limits)))
        return isinstance(term, Integer | Index | Sign | Delta | Parity) or "integer" in self.declared(term)

    def index(self, around: Expr, lower: Expr, upper: Expr, kind: type = Index) -> Any:
        """A variable over this range, new to the term `around` and to all that is assumed."""
        terms = (around, lower, upper, *(fact.term for fact in self.assumed), *self.cuts)
        taken = [part.args[0] for term in terms for part in parts(term) if isinstance(part, Index | Point)]
        return kind(max(taken, default=S.Zero) + 1, lower, upper)

    def variable(self, binder: Binder, around: Expr) -> Any:
        """A new variable over a binder's range."""
        return self.index(around, *binder.limits, Point if isinstance(binder, Integral) else Index)
