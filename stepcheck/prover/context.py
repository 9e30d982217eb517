"""What is known at a point in a proof: the givens, and the cases taken so far."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from sympy import Add, Expr, Integer, Mul, S, Symbol

from stepcheck.prover.algebra import factors, fraction
from stepcheck.prover.normal import normal_form
from stepcheck.prover.signs import lemmas, same_sign, signs_of, times, to_the
from stepcheck.prover.terms import (
    ANY,
    NEGATIVE,
    NEVER,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Binder,
    Cases,
    Delta,
    Index,
    Log,
    LogGamma,
    Parity,
    Partial,
    Point,
    Power,
    Sign,
    Signs,
    Special,
    Sum,
    Unknown,
    atoms,
    linear,
    order,
    parts,
    size,
    subscripts,
    substitute,
)

BUDGET = 50_000
DEEPEST = 70
LARGEST_TERM = 6000
TRAIT_SIGNS = {
    "positive": POSITIVE,
    "nonnegative": NONNEGATIVE,
    "negative": NEGATIVE,
    "nonpositive": NONPOSITIVE,
    "nonzero": NONZERO,
}
_FIRST_ENTRY = Unknown(Symbol("any"), S.One)


class Exhausted(Exception):
    """The budget is spent. It counts work, not time, so every machine stops at the same place."""


@dataclass
class Ledger:
    """What all the cases of one proof share."""

    traits: dict[Symbol, frozenset[str]]
    rules: dict[str, None] = field(default_factory=dict)
    work: int = 0
    depth: int = 0


@dataclass(frozen=True)
class Fact:
    """The term has one of these signs, at every value of `for_all` that makes `provided` at least 0."""

    term: Expr
    signs: Signs
    for_all: tuple[Symbol, ...] = ()
    provided: tuple[Expr, ...] = ()
    subject: Expr | None = None  # the atom that an equation is solved for


@dataclass(frozen=True)
class Choice:
    """One of the alternatives holds, at every value of `for_all`."""

    alternatives: tuple[tuple[Fact, ...], ...]
    for_all: tuple[Symbol, ...] = ()


class Context:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.assumed: tuple[Fact, ...] = ()  # as they were stated
        self.facts: list[Fact] = []  # as polynomials in normal form
        self.solved: list[Fact] = []  # the equations subject = term
        self.choices: tuple[Choice, ...] = ()
        self.cuts: tuple[Expr, ...] = ()  # ranges are split just after these
        self.impossible = False
        self.memory: dict[Any, Any] = {}

    def spend(self, work: int) -> None:
        self.ledger.work += work
        if self.ledger.work > BUDGET:
            raise Exhausted

    def use(self, rule: str) -> None:
        self.ledger.rules[rule] = None

    def allows(self, rule: str, side_condition: bool) -> bool:
        if side_condition:
            self.use(rule)
        return side_condition

    def _recall(self, find: Callable[[Context, Expr], Any], term: Expr, meanwhile: Any = None) -> Any:
        if (key := (find, term)) not in self.memory:
            if self.ledger.depth > DEEPEST or size(term) > LARGEST_TERM:
                raise Exhausted
            self.spend(2 + size(term) // 8)
            if meanwhile is not None:
                self.memory[key] = meanwhile
            self.ledger.depth += 1
            try:
                self.memory[key] = find(self, term)
            finally:
                self.ledger.depth -= 1
        return self.memory[key]

    def normal(self, term: Expr) -> Expr:
        return term if term.is_Rational else self._recall(normal_form, term)

    def signs(self, term: Expr) -> Signs:
        # While the signs of a term are being found, nothing is known of them.
        return signs_of(self, term) if term.is_Rational else self._recall(signs_of, term, ANY)

    def _traits(self, atom: Expr) -> frozenset[str]:
        return self.ledger.traits.get(atom.args[0] if isinstance(atom, Unknown) else atom, frozenset())

    def declared_signs(self, atom: Expr) -> Signs:
        return ANY.intersection(*(TRAIT_SIGNS.get(trait, ANY) for trait in self._traits(atom)))

    def is_integer(self, term: Expr) -> bool:
        if term.is_Add or term.is_Mul or (term.is_Pow and term.exp > 0):
            return all(map(self.is_integer, term.args))
        if isinstance(term, Cases):
            return all(map(self.is_integer, term.branches().values()))
        if isinstance(term, Binder):
            return self.is_integer(term.at(self.index(term, *term.limits)))
        return isinstance(term, Integer | Index | Sign | Delta | Parity) or "integer" in self._traits(term)

    def defines(self, term: Expr) -> bool:
        """Whether the term is defined everywhere in this context."""
        self.spend(1)
        inner = term.args
        if isinstance(term, Binder):
            lower, upper = term.limits
            inner = (lower, upper, term.at(self.index(term, lower, upper)))
        if isinstance(term, Index | Point):
            return True
        if term == NEVER or not all(map(self.defines, inner)):
            return False
        if isinstance(term, Binder):
            return self.signs(upper - lower + 1) <= NONNEGATIVE
        if isinstance(term, Log) or (term.is_Pow and term.exp < 0):
            return 0 not in self.signs(inner[0])
        if isinstance(term, Power) and self.is_integer(inner[1]) and self.signs(inner[1]) <= NONNEGATIVE:
            return True
        if isinstance(term, Power | LogGamma) or (isinstance(term, Special) and len(inner) == 3):
            return self.signs(inner[isinstance(term, Special)]) <= POSITIVE
        return not isinstance(term, Parity) or self.is_integer(inner[0])

    def index(self, around: Expr, lower: Expr, upper: Expr, kind: type = Index) -> Any:
        """A variable over this range, new to the term `around` and to all that is assumed."""
        terms = (around, lower, upper, *(fact.term for fact in self.assumed), *self.cuts)
        taken = [part.args[0] for term in terms for part in parts(term) if isinstance(part, Index | Point)]
        return kind(max(taken, default=S.Zero) + 1, lower, upper)

    def case(self, term: Expr, signs: Signs) -> Context:
        if (key := ("case", term, signs)) not in self.memory:
            self.memory[key] = self.assume([Fact(term, signs)])
        return self.memory[key]

    def assume(
        self, facts: Iterable[Fact], choices: Iterable[Choice] = (), cuts: Iterable[Expr] = ()
    ) -> Context:
        self.spend(10)
        new = copy(self)
        added = tuple(facts)
        new.assumed, new.choices, new.cuts = (
            self.assumed + added,
            (*self.choices, *choices),
            (*self.cuts, *cuts),
        )
        new.facts, new.memory = list(self.facts), {}
        for fact in added:
            if fact.signs != ZERO:
                new._learn(fact)
        if new.cuts != self.cuts or any(fact.signs == ZERO for fact in added):
            new.solved = []
            for fact in sorted((f for f in reversed(new.assumed) if f.signs == ZERO), key=_solving_order):
                new._learn(fact)
            for fact in list(new.facts):
                if new.normal(fact.term) != fact.term and fact in new.facts:
                    new.facts.remove(fact)
                    new.memory = {}
                    new._learn(fact)
        return new

    def _learn(self, fact: Fact, twin: bool = True) -> None:
        """Store a fact as a polynomial, less its factors of known sign, and solve it if it is an equation."""
        number, found = factors(self, self.normal(fact.term))
        signs, unsure = times(fact.signs, self.signs(number)), {}
        for base, exponent in found.items():
            known = to_the(self.signs(base), exponent)
            if len(known) == 1 and 0 not in known:
                signs = times(signs, known)
            else:
                unsure[base] = exponent
            if 0 in self.signs(base) and (exponent < 0 or 0 not in fact.signs):
                self._store(replace(fact, term=base, signs=NONZERO))
        # Only the parity of a power bears on its sign.
        rest = Mul(*(base ** (2 - k % 2) for base, k in unsure.items() if k > 0 or signs != ZERO))
        term = self.normal(rest.base if rest.is_Pow and signs == ZERO else rest)
        if not (fact.signs if number == 0 else signs) & self.signs(S.Zero if number == 0 else term):
            self.impossible |= not fact.provided
        elif number != 0 and not term.is_Rational:
            fact = replace(fact, term=term, signs=signs)
            if not (signs == ZERO and self._solve(fact)):
                self._store(fact)
                if twin and (other := same_sign(self, term, simpler=True)) is not None:
                    self._learn(replace(fact, term=other), twin=False)
                if signs == ZERO and rest.is_Mul and not fact.provided:
                    roots = tuple((Fact(base, ZERO),) for base, k in unsure.items() if k > 0)
                    self.choices += (Choice(roots, fact.for_all),)

    def _store(self, fact: Fact) -> None:
        if fact not in self.facts:
            self.facts.append(fact)
            self.memory = {}

    def _solve(self, fact: Fact) -> bool:
        def preference(atom: Expr) -> tuple[Any, ...]:
            kind = [isinstance(atom, each) for each in (Index, Partial, Unknown, Symbol, Binder)]
            return atom != fact.subject, [not each for each in kind], self.is_integer(atom), order(atom)

        for atom in sorted(atoms(fact.term), key=preference):
            if not isinstance(atom, Symbol | Unknown | Partial | Index | Binder | Special):
                continue
            if not (line := linear(fact.term, atom)) or atom in fact.for_all:
                continue
            slope, offset = line
            recursive = fact.for_all and any(_may_match(atom, part) for part in parts(slope + offset))
            general = all(name in parts(atom) for name in fact.for_all)
            if general and not recursive and self.allows("givens", 0 not in self.signs(slope)):
                known = [*self._lemmas(atom), (atom, self.signs(atom))]
                kept = [replace(fact, term=term, signs=signs) for term, signs in known if signs != ANY]
                kept += self._shares(replace(fact, term=-offset / slope, subject=atom))
                self.solved = [*self.solved, replace(fact, term=-offset / slope, subject=atom)]
                self.memory = {}
                for each in kept:
                    if each.signs != ZERO:
                        self._learn(each)
                return True
        return False

    def _shares(self, equation: Fact) -> list[Fact]:
        """No term of a sum of terms that are at least 0 exceeds the total."""
        total = equation.subject
        if not isinstance(total, Sum):
            return []
        if not self.allows("one term", self.signs(total.at(self.index(total, *total.limits))) <= NONNEGATIVE):
            return []
        name, (lower, upper) = self.general_index(len(equation.for_all)), total.limits
        inside = (*equation.provided, name - lower, upper - name)
        term = total.at(name)
        # Outside the range the term may be undefined.
        safe = self.defines(term)
        return [Fact(equation.term - term, NONNEGATIVE, (*equation.for_all, name), inside)] * safe

    def general_index(self, serial: int) -> Symbol:
        name = Symbol(f"?{serial}")
        self.ledger.traits[name] = frozenset({"integer"})
        return name

    def _lemmas(self, atom: Expr) -> list[tuple[Expr, Signs]]:
        return self._recall(_listed_lemmas, atom, [])

    def instances(self, names: tuple[Symbol, ...], about: Expr) -> Iterator[Callable[[Expr], Expr]]:
        """Each way to put subscripts of a term for the names in a statement about every entry."""
        places = subscripts(about) if names else []
        options = [[place for place in places if self._may_stand_for(name, place)] for name in names]
        for values in product(*options):
            self.spend(1 + 2 * len(names))
            # Through spare names, because a value may itself be one of the names.
            spare = [Symbol(f"!{place}") for place in range(len(names))]
            pairs = [*zip(names, spare, strict=True), *zip(spare, values, strict=True)]

            def put(term: Expr, pairs: list[tuple[Expr, Expr]] = pairs) -> Expr:
                for old, new in pairs:
                    term = substitute(term, old, new)
                return term

            yield put

    def _may_stand_for(self, name: Symbol, place: Expr) -> bool:
        signs = self.declared_signs(name)
        whole = self.is_integer(place) or not self.is_integer(name)
        return whole and (signs == ANY or self.allows("instance", self.signs(place) <= signs))

    def _applies(self, fact: Fact, put: Callable[[Expr], Expr]) -> bool:
        return all(self.allows("instance", self.signs(put(gap)) <= NONNEGATIVE) for gap in fact.provided)

    def rewritten(self, atom: Expr) -> Expr:
        """What the givens say that this atom equals, or else the atom."""
        for equation in self.solved:
            if type(equation.subject) is type(atom) and _names(equation.subject) <= _names(atom):
                for put in self.instances(equation.for_all, atom):
                    if put(equation.subject) == atom and self._applies(equation, put):
                        return self.normal(put(equation.term))
        return atom

    def facts_about(self, polynomial: Expr) -> list[tuple[Expr, Signs]]:
        """Polynomials of known sign that share an atom with this one, or with such a polynomial."""
        found: dict[tuple[Expr, Signs], None] = {}
        queue = atoms(polynomial)
        for atom in queue:
            self.spend(len(self.facts) // 4)
            stated = list(self._lemmas(atom))
            for fact in self.facts:
                if not fact.for_all:
                    stated += [(fact.term, fact.signs)] * (atom in atoms(fact.term))
                elif not _names(fact.term).isdisjoint(_names(atom)) or _is_bound(atom, fact):
                    about = Add(atom, polynomial, evaluate=False)
                    for put in self.instances(fact.for_all, about if subscripts(about) else _FIRST_ENTRY):
                        if atom in atoms(put(fact.term)) and self._applies(fact, put):
                            stated.append((put(fact.term), fact.signs))
            for term, signs in stated:
                self.spend(len(term.args) // 8)
                term, below = fraction(self, self.normal(term)) if signs != ANY else (S.Zero, {})
                if below or term.is_Rational or len(queue) > 16:
                    continue
                if 0 not in signs and len(signs) == 1 and self.is_integer(term):
                    found[term - sum(signs), signs | ZERO] = None
                found[term, signs] = None
                queue += [each for each in atoms(term) if each not in queue]
        return list(found)


def _listed_lemmas(context: Context, atom: Expr) -> list[tuple[Expr, Signs]]:
    return list(lemmas(context, atom))


def _names(term: Expr) -> set[Expr]:
    return {part.args[0] for part in parts(term) if isinstance(part, Unknown)}


def _is_bound(atom: Expr, fact: Fact) -> bool:
    """That t[i] <= n for all i says something of n alone, and any one entry shows it."""
    return fact.signs != ZERO and any(term.as_coeff_Mul()[1] == atom for term in Add.make_args(fact.term))


def _may_match(pattern: Expr, term: Expr) -> bool:
    """Whether two entries may be the same one. t[i, 1] is never t[i, 2]."""
    if not (isinstance(pattern, Unknown) and isinstance(term, Unknown) and pattern.args[0] == term.args[0]):
        return False
    return not any(
        a != b and a.is_Rational and b.is_Rational for a, b in zip(pattern.args, term.args, strict=True)
    )


def _solving_order(fact: Fact) -> tuple[bool, bool, bool]:
    """Definitions before equations about sums; then symbols, whole arrays, and single entries."""
    about_sum = fact.subject is None and any(isinstance(part, Binder) for part in parts(fact.term))
    return about_sum, bool(_names(fact.term)), not fact.for_all
