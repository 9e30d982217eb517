"""Assuming a fact: it is stored as a polynomial of known sign, or solved for one of its atoms."""

from copy import copy
from dataclasses import replace
from typing import Any

from sympy import Add, Expr, Mul, S, Symbol

from stepcheck.formula.traits import ANY, INTEGER, JUST_ZERO, NONNEGATIVE, NONZERO, Traits
from stepcheck.prover.algebra import factors
from stepcheck.prover.context import Choice, Context, Fact
from stepcheck.prover.definedness import is_defined
from stepcheck.prover.lookup import names_in
from stepcheck.prover.shapes import lemmas, times, to_the
from stepcheck.prover.signs import same_sign
from stepcheck.prover.terms import (
    Binder,
    Chain,
    Determinant,
    General,
    Index,
    Partial,
    Special,
    Sum,
    Unknown,
    atoms,
    linear,
    order,
    parts,
    substitute,
)


def with_facts(
    old: Context, added: tuple[Fact, ...], choices: tuple[Choice, ...], cuts: tuple[Expr, ...]
) -> Context:
    old.spend(10)
    context, used = copy(old), old.ledger.used
    context.facts, context.memory = list(old.facts), {}
    _rename_apart(context, {part for fact in added for part in _particular(fact)})
    context.assumed += added
    context.choices += choices
    context.cuts += cuts

    def learn(fact: Fact) -> None:
        context.ledger.used = fact.used
        _learn(context, fact)

    for fact in added:
        if fact.signs != JUST_ZERO:
            learn(fact)
    if cuts or any(fact.signs == JUST_ZERO for fact in added):
        # Normal forms change, so all is learned again.
        context.solved, equations = [], [fact for fact in context.assumed[::-1] if fact.signs == JUST_ZERO]
        for fact in sorted(equations, key=_solving_order):
            learn(fact)
        for fact in list(context.facts):
            if context.normal(fact.term) != fact.term and fact in context.facts:
                context.facts.remove(fact)
                context.memory = {}
                learn(fact)
    context.ledger.used = used | context.ledger.used * context.impossible
    return context


def general_index(context: Context, serial: int | str, traits: Traits = INTEGER) -> General:
    """A symbol to state a fact for, of which no case has been assumed."""
    name = General(f"?{serial}")
    if any(name in _particular(fact) for fact in context.assumed):
        return general_index(context, f"{serial}'", traits)
    context.traits[name] = traits
    return name


def _particular(fact: Fact) -> list[Expr]:
    return [part for part in parts(fact.term) if isinstance(part, General) and part not in fact.for_all]


def _rename_apart(context: Context, names: set[Expr]) -> None:
    """The case x[i] = 0 is about one i. It must not turn y[i] >= x[i], for all i, into y[i] >= 0."""

    def renamed(fact: Fact, old: Expr, new: Expr) -> Fact:
        if old not in fact.for_all:
            return fact
        term, *provided = (substitute(each, old, new) for each in (fact.term, *fact.provided))
        for_all = tuple(new if each == old else each for each in fact.for_all)
        subject = None if fact.subject is None else substitute(fact.subject, old, new)
        return Fact(term, fact.signs, for_all, tuple(provided), subject, fact.used)

    for old in sorted(names, key=order):
        new = general_index(context, f"{old.name}/{len(context.assumed)}", context.declared(old))
        context.assumed = tuple(renamed(fact, old, new) for fact in context.assumed)
        context.facts = [renamed(fact, old, new) for fact in context.facts]
        context.solved = [renamed(fact, old, new) for fact in context.solved]


def _learn(context: Context, fact: Fact, twin: bool = True) -> None:
    """Store a fact as a polynomial, less its factors of known sign, and solve it if it is an equation."""
    number, found = factors(context, context.normal(fact.term))
    signs, unsure = times(fact.signs, context.signs(number)), {}
    for base, exponent in found.items():
        known = to_the(context.signs(base), exponent)
        if len(known) == 1 and 0 not in known:
            signs = times(signs, known)
        else:
            unsure[base] = exponent
        if 0 in context.signs(base) and (exponent < 0 or 0 not in fact.signs):
            _store(context, replace(fact, term=base, signs=NONZERO))
    # Only the parity of a power bears on its sign.
    rest = Mul(*(base ** (2 - k % 2) for base, k in unsure.items() if k > 0 or signs != JUST_ZERO))
    term = context.normal(rest.base if rest.is_Pow and signs == JUST_ZERO else rest)
    if not (fact.signs if number == 0 else signs) & context.signs(S.Zero if number == 0 else term):
        context.impossible |= not fact.provided
    elif number != 0 and not term.is_Rational:
        fact = _less_idle_names(context, replace(fact, term=term, signs=signs))
        if not (signs == JUST_ZERO and _solve(context, fact)):
            _store(context, fact)
            if twin and (other := same_sign(context, term, simpler=True)) is not None:
                _learn(context, replace(fact, term=other), twin=False)
            if signs == JUST_ZERO and rest.is_Mul and not fact.provided:
                roots = tuple((Fact(base, JUST_ZERO),) for base, k in unsure.items() if k > 0)
                context.choices += (Choice(roots, fact.for_all),)


def _less_idle_names(context: Context, fact: Fact) -> Fact:
    """E[x[i]] = m no longer holds i once it is normal. It is then a plain fact, if some i is in range."""
    for name in fact.for_all:
        gaps = [gap for gap in fact.provided if name in parts(gap)]
        width = Add(*gaps)
        idle = name not in parts(fact.term) and len(gaps) in (0, 2) and name not in parts(width)
        if idle and context.allows("instance", context.signs(width) <= NONNEGATIVE):
            for_all = tuple(each for each in fact.for_all if each != name)
            fact = replace(fact, for_all=for_all, provided=tuple(g for g in fact.provided if g not in gaps))
    return fact


def _store(context: Context, fact: Fact) -> None:
    if fact not in context.facts:
        context.facts.append(replace(fact, used=context.ledger.used))
        context.memory = {}


def _solve(context: Context, fact: Fact) -> bool:
    """Solve an equation for one of its atoms. What was known of that atom passes to its value."""

    def preference(atom: Expr) -> tuple[Any, ...]:
        kind = [isinstance(atom, each) for each in (Index, Partial, Unknown, Symbol, Binder)]
        place = (
            [not each for each in kind],
            _as_product(atom, fact.term),
            context.is_integer(atom),
            order(atom),
        )
        return atom != fact.subject, *place

    for atom in sorted(atoms(fact.term), key=preference):
        if not isinstance(atom, Symbol | Unknown | Partial | Index | Binder | Special | Chain | Determinant):
            continue
        if not (line := linear(fact.term, atom)) or atom in fact.for_all:
            continue
        slope, offset = line
        recursive = fact.for_all and any(_may_match(atom, part) for part in parts(slope + offset))
        general = all(name in parts(atom) for name in fact.for_all)
        if general and not recursive and context.allows("givens", 0 not in context.signs(slope)):
            known = [*context.recall(lemmas, atom, meanwhile=[]), (atom, context.signs(atom))]
            kept = [replace(fact, term=term, signs=signs) for term, signs in known if signs != ANY]
            equation = replace(fact, term=-offset / slope, subject=atom, used=context.ledger.used)
            kept += _shares(context, equation)
            context.solved = [*context.solved, equation]
            context.memory = {}
            for each in kept:
                if each.signs != JUST_ZERO:
                    _learn(context, each)
            return True
    return False


def _as_product(atom: Expr, equation: Expr) -> tuple[bool, int]:
    """Rewriting products ends if it takes an array away, as XᵀXw for Xᵀy does, or if it shortens them."""
    if not isinstance(atom, Chain):
        return False, 0
    elsewhere = {name for other in atoms(equation) if other != atom for name in names_in(other)}
    stays = names_in(atom) <= elsewhere
    return stays, len(atom.args) * (-1 if stays else 1)


def _shares(context: Context, equation: Fact) -> list[Fact]:
    """No term of a sum of terms that are at least 0 exceeds the total."""
    total = equation.subject
    if not isinstance(total, Sum):
        return []
    if not context.allows(
        "one term", context.signs(total.at(context.index(total, *total.limits))) <= NONNEGATIVE
    ):
        return []
    name, (lower, upper) = general_index(context, len(equation.for_all)), total.limits
    inside = (*equation.provided, name - lower, upper - name)
    term = total.at(name)
    # Outside the range the term may be undefined.
    safe = is_defined(context, term)
    return [Fact(equation.term - term, NONNEGATIVE, (*equation.for_all, name), inside)] * safe


def _may_match(pattern: Expr, term: Expr) -> bool:
    """Whether two entries may be the same one. t[i, 1] is never t[i, 2]."""
    if isinstance(pattern, Chain) and isinstance(term, Chain):
        return pattern.args[2:] == term.args[2:]
    if not (isinstance(pattern, Unknown) and isinstance(term, Unknown) and pattern.args[0] == term.args[0]):
        return False
    return not any(
        a != b and a.is_Rational and b.is_Rational for a, b in zip(pattern.args, term.args, strict=False)
    )


def _solving_order(fact: Fact) -> tuple[bool, bool, bool]:
    """Definitions before equations about sums; then symbols, whole arrays, and single entries."""
    about_sum = fact.subject is None and any(isinstance(part, Binder) for part in parts(fact.term))
    return about_sum, bool(names_in(fact.term)), not fact.for_all
