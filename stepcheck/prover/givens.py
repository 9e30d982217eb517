"""From the written givens to facts and choices."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from sympy import Expr

from stepcheck.formula import tree
from stepcheck.formula.traits import ANY, JUST_ZERO, NEGATIVE, NONNEGATIVE, POSITIVE, SIGNS
from stepcheck.formula.tree import Formula, Key
from stepcheck.lowering.draft import Given
from stepcheck.prover.context import Choice, Context, Fact
from stepcheck.prover.learning import general_index
from stepcheck.prover.shapes import plus, times
from stepcheck.prover.terms import Name, Stuck, Unknown, parts
from stepcheck.prover.translate import Scope

_HALF = tree.Quotient(tree.number(1), tree.number(2))


def with_givens(context: Context, givens: Sequence[Given]) -> Context:
    """Assume the givens, the plainest first, since they may show that the others are defined."""

    def is_plain(given: Given) -> bool:
        involved = tree.Binder | tree.Derivative | tree.Call | tree.Power
        return not any(isinstance(part, involved) for part in given.condition.walk())

    groups = [[given for given in givens if is_plain(given) == plain] for plain in (True, False)]
    for group in filter(None, groups):
        facts: list[Fact] = []
        choices: list[Choice] = []
        for given in group:
            # Leaving out a given that cannot be read only makes the proof harder.
            with suppress(Stuck):
                _read_given(context, given, facts, choices)
            context.ledger.used = 0  # each fact keeps its own rules, for when it is used
        context = context.assume(facts, choices)
    return context


def _read_given(context: Context, given: Given, facts: list[Fact], choices: list[Choice]) -> None:
    bound: dict[str, Expr] = {}
    for name in given.for_all:
        ranged = any(span.symbol.name == name for span in given.ranges)
        serial = f"{name} {len(context.ranges)}" if ranged else name
        bound[name] = general_index(context, serial, context.traits[Name(Key(tree.Symbol, name))])
    provided: tuple[Expr, ...] = ()
    for span in given.ranges:
        index, lower, upper = map(Scope(context, bound).term, span)
        provided += (index - lower, upper - index)
        context.ranges[index] = (*context.ranges.get(index, ()), *provided[-2:])
    names, implied = tuple(bound.values()), list[Fact]()
    options = _alternatives(Scope(context, bound, implied=implied), given.condition, True)
    if len(options) == 1:
        # A branch that holds False gives no option, and what it implies need not hold.
        found = options[0] if tree.find(tree.Truth, given.condition) else [*implied, *options[0]]
    else:
        choices.append(Choice(tuple(map(tuple, options)), names, provided))
        found = _span(options)
    for fact in found:
        held = tuple(name for name in names if name in parts(fact.term) or name in context.ranges)
        # A statement about every subscript is read as one about the entries, not about the integers.
        if not held or any(isinstance(part, Unknown) for part in parts(fact.term)):
            facts.append(replace(fact, for_all=held, provided=provided, used=context.ledger.used))


def _span(options: list[list[Fact]]) -> list[Fact]:
    """What is one of several numbers lies between the least and the greatest."""
    pairs = [
        option[0].term.as_coeff_Add()
        for option in options
        if len(option) == 1 and option[0].signs == JUST_ZERO
    ]
    if not options or len(pairs) != len(options) or len({rest for _, rest in pairs}) != 1:
        return []
    value, offsets = pairs[0][1], [offset for offset, _ in pairs]
    return [Fact(value + max(offsets), NONNEGATIVE), Fact(-value - min(offsets), NONNEGATIVE)]


def _alternatives(scope: Scope, condition: Formula, truth: bool) -> list[list[Fact]]:
    """The ways in which a condition can have this truth value."""
    match condition:
        case tree.Comparison():
            return [[_fact(scope, condition, truth)]]
        case tree.Not(operand):
            return _alternatives(scope, operand, not truth)
        case tree.Member():
            return _alternatives(scope, condition.alternatives, truth)
        case tree.Truth():
            return [[]] if truth else []
    each = [_alternatives(scope, part, truth) for part in condition.args]
    if isinstance(condition, tree.Or) == truth:
        return [option for options in each for option in options]
    found = []
    for options in product(*each):
        scope.context.spend(10)
        found.append([fact for option in options for fact in option])
    return found


def _fact(scope: Scope, condition: tree.Comparison, truth: bool) -> Fact:
    left, right = map(scope.term, condition.args)
    signs = SIGNS[condition.relation] if truth else ANY - SIGNS[condition.relation]
    subject = next((side for side in (left, right) if side.is_Symbol or isinstance(side, Unknown)), None)
    if subject is not None and scope.implied is not None:
        # A sum of squares or a sigmoid shows its sign as it is written, and hides it once it is expanded.
        value, gap = (right, signs) if subject == left else (left, times(signs, NEGATIVE))
        if value.args and (known := plus(scope.context.signs(value), gap)) not in (ANY, JUST_ZERO):
            scope.implied.append(Fact(subject, known))
    for root, other, way in (condition.left, right, POSITIVE), (condition.right, left, NEGATIVE):
        # A root is never negative. It compares with anything else that is not as their squares do.
        if not (isinstance(root, tree.Power) and root.exponent == _HALF and scope.implied is not None):
            continue
        if not signs & way or scope.context.signs(other) <= NONNEGATIVE:
            scope.implied.append(Fact(sum(way) * (scope.term(root.args[0]) - other**2), signs))
    return Fact(left - right, signs, subject=subject)
