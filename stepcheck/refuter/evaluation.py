"""The value of a formula at one point, with its sums unrolled."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from stepcheck.formula import arrays, tree
from stepcheck.formula.traits import SIGNS, Relation
from stepcheck.formula.tree import Apply, Entry, Formula, Key, Symbol, Unknown, number
from stepcheck.refuter.duals import Dual, Value, at_depth, bounded, depth_of, plain
from stepcheck.refuter.functions import function, pi, power
from stepcheck.refuter.intervals import (
    ONE,
    ZERO,
    Arithmetic,
    CannotTell,
    Interval,
    Real,
    Undefined,
    near,
    possible_signs,
    sign,
    small_fraction,
    whole,
)

_CALLED, _COMBINED = (tree.Call, tree.Quotient, tree.Power), (tree.Plus, tree.Times, tree.Counted)
_OF_MATRICES = (arrays.Table, arrays.ProductEntry, arrays.InverseEntry, arrays.Determinant)
Bindings = dict[str, Any]  # the values of bound symbols


class Cell(NamedTuple):
    """One number of a point: a symbol, an entry, or a function's value or partial derivative somewhere."""

    kind: type[Unknown]
    name: str
    args: tuple = ()
    partials: tuple = ()  # for each derivative: the argument's place, then its subscripts if it is an array

    @property
    def key(self) -> Key:
        return tree.key_of(self.kind, self.name, len(self.args))


class Nudge(NamedTuple):
    cell: Cell
    step: Any
    spelling: Formula | None = None


@lru_cache(maxsize=1000)
def literal(text: str) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    if len(digits) > 1200 or len(exponent) > 5 or abs(int(exponent or 0)) > 1200:
        raise CannotTell
    return Fraction(int(text)) if text.isdigit() else Fraction(text)


def written(value: Fraction) -> Formula:
    top = number(abs(value.numerator))
    size = top if value.denominator == 1 else tree.Quotient(top, number(value.denominator))
    return size if value >= 0 else tree.Minus(size)


def is_endless(node: tree.Binder) -> bool:
    return isinstance(node, tree.Integral) or any(map(tree.infinite_sign, node.limits))


class Evaluator:
    """Evaluates formulas where `look_up` gives each cell its value. It may raise Undefined or CannotTell."""

    def __init__(self, look_up: Callable[[Cell], Real], arithmetic: Arithmetic, tied_arrays: set[str]):
        self.look_up, self.arithmetic = look_up, arithmetic
        self.tied_arrays = tied_arrays  # arrays that the givens may make equal to each other
        self.reads: dict[Cell, Real] = {}
        self.uses: dict[Key, dict[tuple, tuple]] = defaultdict(dict)  # arguments met -> those of their cell
        self.calls: dict[Cell, tuple[Formula, Bindings]] = {}
        self.inexact: set[Key] = set()
        # A part that the point was built to make 0, and the cells that it reads.
        self.zero: tuple[Formula, Bindings, dict[Cell, Real]] | None = None
        self.nudges: list[Nudge] = []
        self.depth = self.ties = 0
        self.branched: set[int] = set()  # the depths whose h has decided a branch

    def value(self, node: Formula, scope: Bindings) -> Value:
        self.arithmetic.spend(3**self.depth)
        if isinstance(node, Unknown):
            if node.name in scope and not node.args:
                return scope[node.name]
            if isinstance(node, Apply):
                return self._apply(node, scope)
            cell = self.cell(node, scope)
            return self._read(cell) + self._nudge(cell) if self.nudges else self._read(cell)
        if isinstance(node, tree.Number):
            exact = literal(node.name)
            return exact if len(node.name) < 3 else bounded(exact, self.arithmetic)
        if self.zero and not self.depth and self.zero[:2] == (node, scope):
            self.reads |= self.zero[2]
            return ZERO
        if isinstance(node, tree.Minus):
            return -self.value(node.operand, scope)
        if isinstance(node, _CALLED):
            values = [self.value(arg, scope) for arg in node.args]
            return bounded(self.call(node.name or node.word, *values), self.arithmetic)
        if isinstance(node, _OF_MATRICES):
            return self.of_matrices(node, scope)
        if isinstance(node, tree.Binder) and is_endless(node):
            return self.enclose(node, scope)
        if isinstance(node, _COMBINED):
            return self.combine(type(node), [self.value(*part) for part in self.parts(node, scope)])
        match node:
            case tree.Derivative():
                return self._derivative(node, scope)
            case tree.Piecewise():
                for branch, condition in node.cases:
                    if self.holds(condition, scope):
                        return self.value(branch, scope)
                raise Undefined
            case tree.Constant("pi" | "E" as name):
                return pi(self.arithmetic) if name == "pi" else function("exp", ONE, self.arithmetic)
        raise CannotTell

    def enclose(self, node: tree.Binder, scope: Bindings) -> Real:
        """An integral or an infinite sum. integrals.py adds these."""
        raise CannotTell

    def of_matrices(self, node: Formula, scope: Bindings) -> Any:
        """A number that is made from matrices, or a table's numbers as a tuple. matrices.py adds these."""
        raise CannotTell

    def parts(self, node: Formula, scope: Bindings) -> list[tuple[Formula, Bindings]]:
        """The arguments of a formula, or the terms of a sum or product over a range."""
        if not isinstance(node, tree.Counted):
            return [(arg, scope) for arg in node.args]
        low, high = (whole(self.value(limit, scope)) for limit in node.limits)
        if high < low - 1:
            raise CannotTell
        self.arithmetic.spend(high - low + 1)
        body, index = node.body, node.index.name
        return [(body, scope | {index: small_fraction(i)}) for i in range(low, high + 1)]

    def combine(self, kind: type[Formula], values: list[Value]) -> Value:
        adds = kind is tree.Plus or kind is tree.Sum
        total: Any = values[0] if values else ZERO if adds else ONE
        for value in values[1:]:
            total = bounded(total + value if adds else total * value, self.arithmetic)
        return total

    def call(self, name: str, x: Any, *others: Any) -> Value:
        match name:
            case "/":
                inverse = power(others[0], -ONE, self.arithmetic)
                return ONE if x is others[0] else x * inverse
            case "**":
                return power(x, others[0], self.arithmetic)
            case "sign":
                return Fraction(self.sign(x))
            case "Abs" if isinstance(x, Dual):
                return x * Fraction(self.sign(x))
            case "KroneckerDelta":
                return ZERO if self.sign(x - others[0]) else ONE
            case "Max" | "Min":
                way = ONE if name == "Max" else -ONE
                for other in others:
                    lead = (other - x) * way
                    x = x + (lead + self.call("Abs", lead)) * (way / 2)
                return x
            case "factorial":
                return function("gamma", x + ONE, self.arithmetic)
            case "binomial":
                return self._binomial(x, others[0])
        return function(name, x, self.arithmetic)

    def _binomial(self, n: Any, k: Any) -> Value:
        if isinstance(k, Fraction) and k.denominator == 1:
            if k < 0 and -1 in possible_signs(plain(n)):
                raise CannotTell  # texts differ on what this is
            self.arithmetic.spend(5 * 3**self.depth * abs(k.numerator))
            factors = [(n - Fraction(i)) * Fraction(1, i + 1) for i in range(k.numerator)]
            return self.combine(tree.Times, factors) if k >= 0 else ZERO
        try:
            top, left, right = (self.call("factorial", x) for x in (n, k, n - k))
        except Undefined:
            raise CannotTell from None
        return self.call("/", top, self.combine(tree.Times, [left, right]))

    def sign(self, x: Value) -> int:
        """The sign of x. At a tie, the sign just beside the point."""
        if not isinstance(x, Dual):
            return sign(x)
        self.branched.update(range(x.depth + 1))
        if result := self.sign(x.value):
            return result
        self.ties += 1
        if result := self.sign(x.slope):
            return result
        raise CannotTell

    def holds(self, node: Formula, scope: Bindings) -> bool:
        if isinstance(node, tree.Comparison):
            left, right = map(tree.infinite_sign, node.args)
            if left or right:
                self.value(node.right if left else node.left, scope)
                return left - right in SIGNS[node.relation]
            return self.compare(node.relation, self.value(node.left, scope) - self.value(node.right, scope))
        if isinstance(node, tree.Member):
            x, *options = (self.value(arg, scope) for arg in node.args)
            return any(self.compare("=", x - option) for option in options)
        if isinstance(node, tree.Not):
            return not self.holds(node.operand, scope)
        try:
            truths = [self.holds(arg, scope) for arg in node.args]
        except Undefined:
            raise CannotTell from None
        return any(truths) if isinstance(node, tree.Or) else all(truths)

    def compare(self, relation: Relation, difference: Value) -> bool:
        signs = [self.sign(difference)] if isinstance(difference, Dual) else possible_signs(difference)
        outcomes = {sign in SIGNS[relation] for sign in signs}
        if len(outcomes) > 1:
            raise CannotTell
        return outcomes.pop()

    def touch(self, node: Formula, scope: Bindings) -> None:
        """Note in `uses` each entry and function value that a formula mentions."""
        self.arithmetic.spend(1)
        with suppress(Undefined, CannotTell):
            if isinstance(node, Entry | Apply):
                self.cell(node, scope)
            elif isinstance(node, _OF_MATRICES):
                self.of_matrices(node, scope)
            elif isinstance(node, tree.Binder) and is_endless(node):
                for arg in node.args:
                    self.touch(arg, scope | {node.index.name: ONE})
            else:
                for part in self.parts(node, scope):
                    self.touch(*part)

    def cell(self, node: Formula, scope: Bindings) -> Cell:
        if isinstance(node, Symbol):
            return Cell(Symbol, node.name)
        if isinstance(node, Apply):
            return self._function_cell(node, scope, self._arguments(node, scope))
        subscripts = tuple([whole(self.value(arg, scope)) for arg in node.args])
        self.uses[node.key][subscripts] = subscripts
        return Cell(Entry, node.name, subscripts)

    def spell(self, node: Formula, scope: Bindings) -> Formula:
        """A formula with a number for each subscript and bound symbol."""
        if isinstance(node, Symbol) and node.name in scope and isinstance(scope[node.name], Fraction):
            return written(scope[node.name])
        if isinstance(node, Entry):
            with suppress(CannotTell, Undefined):
                if all(use.args or scope.get(use.name, ONE) is not None for use in node.free()):
                    return node.with_args(*map(number, self.cell(node, scope).args))
        places = node.scoped_args(frozenset())
        return node.with_args(*(self.spell(arg, scope | dict.fromkeys(bound)) for arg, bound in places))

    def _read(self, cell: Cell) -> Real:
        self.reads[cell] = value = self.look_up(cell)
        return value

    # Undefined functions

    def _arguments(self, node: Formula, scope: Bindings) -> list[Any]:
        return [
            arg.name * (arg.name not in self.tied_arrays)
            if isinstance(arg, tree.Array)
            else self.value(arg, scope)
            for arg in node.args
        ]

    def _function_cell(self, node: Formula, scope: Bindings, arguments: list[Any]) -> Cell:
        """Arguments that may be equal share a cell. Some function does that, even if they differ."""
        args, uses = tuple(map(_plain_argument, arguments)), self.uses[node.key]
        if args not in uses:
            if any(isinstance(arg, Interval) for arg in args):
                self.inexact.add(node.key)
            shared = set()
            if node.key in self.inexact:
                self.arithmetic.spend(len(uses) * len(args))
                shared = {label for other, label in uses.items() if all(map(_may_be_equal, args, other))}
            if len(shared) > 1:
                raise CannotTell
            label = tuple(near(arg) if isinstance(arg, Interval) else arg for arg in args)
            uses[args] = shared.pop() if shared else label
        cell = Cell(Apply, node.name, uses[args])
        self.calls.setdefault(cell, (node, scope))
        return cell

    def _apply(self, node: Formula, scope: Bindings) -> Value:
        arguments = self._arguments(node, scope)
        cell = self._function_cell(node, scope, arguments)
        inputs: dict[tuple, Any] = {(place,): x for place, x in enumerate(arguments) if isinstance(x, Dual)}
        for place, table in enumerate(arguments):
            entries = enumerate(table if isinstance(table, tuple) else ())
            inputs |= {(place, n): x for n, x in entries if isinstance(x, Dual)}
        for target, _, spelling in self.nudges:
            if target == cell and spelling not in (None, self.spell(node, scope)):
                raise CannotTell  # one number here, but perhaps two variables to whoever wrote the step
            for place, arg in enumerate(node.args):
                if target.kind is Entry and arg == tree.Array(target.name):
                    inputs[place, *target.args] = self._nudge(target)
        return self._chain_rule(cell, inputs)

    def _chain_rule(self, cell: Cell, inputs: dict[tuple, Any]) -> Value:
        self.arithmetic.spend(3 + len(inputs))
        depth = max(map(depth_of, inputs.values()), default=0)
        if not depth:
            return self._read(cell) + self._nudge(cell)
        values = {place: at_depth(x, depth).value for place, x in inputs.items()}
        total = self._chain_rule(cell, values)
        for place, x in inputs.items():
            if depth_of(x) == depth:
                partial = self._chain_rule(
                    cell._replace(partials=tuple(sorted((*cell.partials, place)))), values
                )
                total = total + Dual(depth, ZERO, x.slope) * partial
        return total

    # Derivatives

    def _nudge(self, cell: Cell) -> Any:
        return sum((nudge.step for nudge in self.nudges if nudge.cell == cell), ZERO)

    @contextmanager
    def nudging(self, slopes: dict[Cell, Any], spelling: Formula | None = None) -> Iterator[int]:
        """Move each cell by its slope times a new small h, and yield the depth of that h."""
        self.depth += 1
        before = self.nudges
        steps = (Nudge(cell, Dual(self.depth, ZERO, slope, 1), spelling) for cell, slope in slopes.items())
        self.nudges = [*before, *steps]
        try:
            yield self.depth
        finally:
            self.nudges, self.depth = before, self.depth - 1

    def moved(self, node: Formula, scope: Bindings, steps: dict[Cell, Any]) -> Any:
        """The value once each cell has taken its whole step."""
        before, self.nudges = self.nudges, [Nudge(cell, step) for cell, step in steps.items()]
        try:
            return self.value(node, scope)
        finally:
            self.nudges = before

    def _beside(self, node: tree.Derivative, scope: Bindings, way: Fraction) -> Dual:
        body, variable = node.body, node.variable
        here = self.value(variable, scope)
        slopes = {} if isinstance(variable, Symbol) else {self.cell(variable, scope): way}
        try:
            spelling = self.spell(variable, scope) if isinstance(variable, Apply) else None
            with self.nudging(slopes, spelling) as depth:
                moved = {} if slopes else {variable.name: Dual(depth, here, way, 1)}
                return at_depth(self.value(body, scope | moved), depth)
        except Undefined:
            pass
        self.value(body, scope)  # the derivative is surely undefined only if the body is
        raise CannotTell

    def _derivative(self, node: tree.Derivative, scope: Bindings) -> Value:
        """The slope to the right. If a branch was decided at a tie, the slope to the left must agree."""
        ties = self.ties
        right = self._beside(node, scope, ONE)
        if self.ties > ties:
            left, centre = self._beside(node, scope, -ONE), self.value(node.body, scope)
            if any(map(self.sign, (right.slope + left.slope, right.value - centre, left.value - centre))):
                raise Undefined
        return right.slope


def _plain_argument(x: Any) -> Any:
    if not isinstance(x, tuple):
        return plain(x)
    if any(isinstance(plain(entry), Interval) for entry in x):
        raise CannotTell
    return tuple(map(plain, x))


def _may_be_equal(a: Any, b: Any) -> bool:
    return a == b if isinstance(a, str | tuple) or isinstance(b, str | tuple) else 0 in possible_signs(a - b)
