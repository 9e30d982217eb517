"""The strategies: each trades a goal for goals that imply it."""

from collections.abc import Iterator

from sympy import Add, Expr, Mul, S

from stepcheck.formula import tree
from stepcheck.formula.traits import ANY, INTEGER, JUST_ZERO, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE
from stepcheck.formula.tree import Key
from stepcheck.prover.algebra import factors, fraction, ratio
from stepcheck.prover.context import Context, Fact
from stepcheck.prover.definedness import is_defined
from stepcheck.prover.goals import Goal, Quickly, Ways
from stepcheck.prover.learning import general_index
from stepcheck.prover.lookup import applies, facts_about, instances
from stepcheck.prover.shapes import times, to_the
from stepcheck.prover.signs import same_sign
from stepcheck.prover.sums import LONGEST_UNROLLED, solution
from stepcheck.prover.terms import (
    NEVER,
    Binder,
    Cases,
    Counted,
    Delta,
    Exp,
    Log,
    Name,
    Sign,
    Sum,
    Table,
    Unknown,
    atoms,
    collect,
    is_open,
    linear,
    parts,
    powers,
    size,
)


def _in_force(term: Expr) -> Iterator[Expr]:
    """The parts of a term that are evaluated at every point, innermost first."""
    inner = (
        term.args[:1] if isinstance(term, Cases) else term.limits if isinstance(term, Binder) else term.args
    )
    for arg in inner:
        yield from _in_force(arg)
    yield term


def first_of_list(context: Context, term: Expr) -> Expr | None:
    """The first open test in a list of cases t = 0, t = 1, ... Over one denominator, such a list is huge."""
    for part in _in_force(term):
        tests = []
        while isinstance(part, Cases) and part.args[1] == part.args[3] != NEVER and not is_open(part):
            tests.append(part.args[0])
            part = part.args[1]
        for test in tests if len(tests) > 1 else ():
            if context.signs(test) == JUST_ZERO or Fact(test, JUST_ZERO) in context.assumed:
                break
            if 0 in context.signs(test) and Fact(test, NONZERO) not in context.assumed:
                return test
    return None


def splits(goal: Goal) -> Iterator[tuple[str, Iterator[Context]]]:
    context, term, _ = goal
    near = Add(term, *(fact for fact, _ in facts_about(context, fraction(context, term)[0])), evaluate=False)
    for choice in context.choices:
        for put in instances(context, choice.for_all, near):
            if not applies(context, choice, put):
                continue
            options = [
                [Fact(put(fact.term), fact.signs) for fact in option] for option in choice.alternatives
            ]
            tests = [fact.term for option in options for fact in option]
            if is_defined(context, *tests):
                undecided = all(
                    any(not context.signs(f.term) <= f.signs for f in option) for option in options
                )
                settled = any(all(fact in context.assumed for fact in option) for option in options)
                touched = any(atom in parts(near) for test in tests for atom in atoms(context.normal(test)))
                if undecided and touched and not settled:
                    yield "cases", map(context.assume, options)
    in_force = list(_in_force(near))
    for part in [*in_force, *parts(term)]:
        if isinstance(part, Sign | Delta | Cases) and not is_open(part):
            test, certain = part.args[0], part in in_force
            possible = frozenset(part.branches()) if certain and isinstance(part, Cases) else ANY
            groups = (JUST_ZERO, NONZERO) if isinstance(part, Delta) else (JUST_ZERO, POSITIVE, NEGATIVE)
            if (certain or is_defined(context, test)) and not any(
                Fact(test, g) in context.assumed for g in groups
            ):
                possible &= context.signs(test)
                yield "cases", (context.case(test, group) for group in groups if group & possible)


def few_values(goal: Goal) -> Ways:
    """An integer between close bounds takes one of a few values."""
    context, term, signs = goal
    for part in parts(term):
        is_value = isinstance(part, Unknown) or (isinstance(part, Name) and part.key.kind is tree.Symbol)
        if not is_value or is_open(part) or not context.is_integer(part) or not is_defined(context, part):
            continue
        small = context.signs(LONGEST_UNROLLED - part) <= NONNEGATIVE
        if small and context.allows("few values", context.signs(part + 1) <= NONNEGATIVE):
            values = [n for n in range(-1, LONGEST_UNROLLED + 1) if 0 in context.signs(part - n)]
            yield "few values", [Goal(context.case(part - n, JUST_ZERO), term, signs) for n in values]
            return


def by_scale(goal: Goal) -> Ways:
    """The inverse of I - c*P cancels against c*P only once c is known not to be 0."""
    context, term, signs = goal
    for table in (part for part in parts(term) if isinstance(part, Table)):
        for scale in (
            part for part in parts(table) if isinstance(part, Name) and part.key.kind is tree.Symbol
        ):
            if context.signs(scale) > JUST_ZERO:
                yield "cases", [Goal(context.case(scale, side), term, signs) for side in (JUST_ZERO, NONZERO)]
                return


def by_factor(goal: Goal) -> Ways:
    context, term, signs = goal
    if signs == NONZERO:
        yield from (("signs", [Goal(context, term, side)]) for side in (POSITIVE, NEGATIVE))
    number, found = factors(context, term)
    known = context.signs(number)
    unsure = []
    for base, exponent in found.items():
        if len((each := to_the(context.signs(base), exponent)) - JUST_ZERO) == 1 and (
            0 in signs or 0 not in each
        ):
            known = times(known, each - JUST_ZERO)
        else:
            unsure.append(base ** (2 - exponent % 2))
    if len(unsure) == 1 and len(found) > 1:
        yield "signs", [Goal(context, unsure[0], times(signs, known))]
    if len(unsure) == 2 and signs != JUST_ZERO:
        test = min(unsure, key=size)
        cases = [context.case(test, frozenset({sign})) for sign in sorted(context.signs(test))]
        yield "cases", [Goal(case, term, signs) for case in cases]


def at_cuts(goal: Goal) -> Ways:
    """Split ranges where another range ends, or where a case inside a sum changes."""
    context, term, signs = goal
    everything = Add(term, *(equation.subject for equation in context.solved), evaluate=False)
    ends = []
    for part in parts(everything):
        if isinstance(part, Counted):
            ends += [part.limits[0] - 1, part.limits[1]]
            for test in (each.args[0] for each in parts(part.args[0]) if isinstance(each, Sign | Cases)):
                if (root := solution(context, test, part.args[1])) is not None:
                    ends += [root - 1, root]
    cuts = [
        end
        for end in dict.fromkeys(ends)
        if not is_open(end) and end not in context.cuts and is_defined(context, end)
    ]
    if len(set(ends)) > 2 and cuts and (split := context.assume([], cuts=cuts)).normal(term) != term:
        yield "split", [Goal(split, term, signs)]


def tangent_gap(scale: Expr, u: Expr) -> Expr:
    """At least 0, since exp lies above its tangent. With u = log v, this is log v <= v - 1."""
    return scale * (Exp(u) - 1 - u)


def tangents(context: Context, term: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The scale and the u of each gap that would cancel a log or an exp in the term."""
    slopes = {atom: line[0] for atom in atoms(term) if isinstance(atom, Log) and (line := linear(term, atom))}
    options = []
    for atom, slope in slopes.items():
        alike = Add(*(scale * other for other, each in slopes.items() if (scale := ratio(each, slope))))
        options += [(side * slope, -side * logs) for logs in (alike, atom) for side in (1, -1)]
    growths = [
        Add(*(b.args[0] * k for b, k in powers(each) if isinstance(b, Exp))) for each in Add.make_args(term)
    ]
    for summand, growth in zip(Add.make_args(term), growths, strict=True):
        bases = dict.fromkeys([S.Zero, *growths]) if growth != 0 else ()
        options += [(summand * Exp(base - growth), growth - base) for base in bases if base != growth]
    for scale, u in dict.fromkeys(options):
        if context.allows("tangent", context.signs(scale) <= NONNEGATIVE):
            yield scale, u


def by_monotone_map(goal: Goal) -> Ways:
    context, term, signs = goal
    slopes = [line[0] for atom in atoms(term) if isinstance(atom, Log) and (line := linear(term, atom))]
    if slopes and not slopes[0].is_Rational and len(side := context.signs(slopes[0])) == 1 and 0 not in side:
        term = context.normal(term / (sum(side) * slopes[0]))
        term = (
            term
            if fraction(context, term)[1].keys().isdisjoint(parts(slopes[0]))
            else _cancelled(context, term)
        )
    if (twin := same_sign(context, term)) is not None:
        yield "monotone", [Goal(context, twin, signs)]


def _cancelled(context: Context, term: Expr) -> Expr:
    total = []
    for logs, slope in collect(term, [atom for atom in atoms(term) if isinstance(atom, Log)]).items():
        number, found = factors(context, slope)
        total.append(context.normal(Mul(number, logs, *(base**k for base, k in found.items()))))
    return Add(*total)


def by_tangent(goal: Goal) -> Ways:
    context, term, signs = goal
    if signs not in (NONNEGATIVE, POSITIVE):
        return
    term = _cancelled(context, term) if any(isinstance(atom, Log) for atom in atoms(term)) else term
    for scale, u in tangents(context, term):
        strict = context.allows("strict tangent", 0 not in context.signs(scale * u))
        yield "tangent", [Goal(context, term - tangent_gap(scale, u), NONNEGATIVE if strict else signs)]


def by_squaring(goal: Goal) -> Ways:
    """a ≥ b follows from a ≥ 0 and a² ≥ b², which is simpler if they hold square roots."""
    context, term, signs = goal
    roots = any(
        isinstance(base, Exp) and k.q == 2 for each in Add.make_args(term) for base, k in powers(each)
    )
    if roots and term.is_Add and signs in (NONNEGATIVE, POSITIVE):
        above = Add(
            *(each for each in term.args if context.allows("squares", context.signs(each) <= NONNEGATIVE))
        )
        yield "squares", [Goal(context, above**2 - (term - above) ** 2, signs)]


def by_one_hot(goal: Goal, quickly: Quickly) -> Ways:
    """Entries that are 0 or 1 and sum to 1 are 1 at a single place."""
    context, term, signs = goal
    for equation in context.solved:
        total, names = equation.subject, equation.for_all
        if isinstance(total, Sum) and equation.term == 1 and isinstance(total.args[0], Unknown):
            entry = total.at(context.index(total, *total.limits))
            if entry.args[0] not in parts(term) or equation.provided:
                continue
            if context.allows("one-hot", quickly(Goal(context, entry * (entry - 1), JUST_ZERO))):
                hot = Unknown(Name(Key(tree.Unknown, f"hot {len(context.traits)}")), *names)
                context.traits[hot.args[0]] = INTEGER
                k, (lower, upper) = general_index(context, len(names)), total.limits
                picks = Fact(
                    total.at(k) - Delta(k - hot), JUST_ZERO, (*names, k), (k - lower, upper - k), total.at(k)
                )
                inside = [Fact(gap, NONNEGATIVE, names) for gap in (hot - lower, upper - hot)]
                yield "one-hot", [Goal(context.assume([*inside, picks]), term, signs)]
