"""The value of a formula at one point, with its sums unrolled."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from stepcheck.refuter import integrals, intervals
from stepcheck.refuter.duals import Dual, Number, at_depth, bounded, depth_of, function, plain, power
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
    whole,
)
from stepcheck.formula.tree import UNKNOWNS, Formula, Key, number

# The signs of lhs - rhs at which each relation holds.
SIGNS = {"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
Scope = dict[str, Any]  # the values of bound symbols


class Cell(NamedTuple):
    """One number of a point: a symbol, an entry, or a function's value or partial derivative somewhere."""

    op: str
    name: str
    args: tuple = ()
    partials: tuple = ()  # for each derivative: the argument's place, then its subscripts if it is an array

    @property
    def key(self) -> Key:
        return self.op, self.name, len(self.args)


class Nudge(NamedTuple):
    cell: Cell
    step: Dual
    spelling: Formula | None = None


@lru_cache(maxsize=1000)
def literal(text: str) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    if len(digits) > 1200 or len(exponent) > 5 or abs(int(exponent or 0)) > 1200:
        raise CannotTell
    return Fraction(int(text)) if text.isdigit() else Fraction(text)


def written(value: Fraction) -> Formula:
    top = number(abs(value.numerator))
    size = top if value.denominator == 1 else Formula("/", (top, number(value.denominator)))
    return size if value >= 0 else Formula("neg", (size,))


class Evaluator:
    """Evaluates formulas where `look_up` gives each cell its value. It may raise Undefined or CannotTell."""

    def __init__(self, look_up: Callable[[Cell], Real], arithmetic: Arithmetic, tied_arrays: set[str]):
        self.look_up, self.arithmetic = look_up, arithmetic
        self.tied_arrays = tied_arrays  # arrays that the givens may make equal to each other
        self.reads: dict[Cell, Real] = {}
        self.uses: dict[Key, dict[tuple, tuple]] = defaultdict(dict)  # arguments met -> those of their cell
        self.calls: dict[Cell, tuple[Formula, Scope]] = {}
        self.inexact: set[Key] = set()
        # A part that the point was built to make 0, and the cells that it reads.
        self.zero: tuple[Formula, Scope, dict[Cell, Real]] | None = None
        self.nudges: list[Nudge] = []
        self.depth = self.ties = 0
        self.branched: set[int] = set()  # the depths whose h has decided a branch

    def value(self, node: Formula, scope: Scope) -> Number:
        self.arithmetic.spend(3**self.depth)
        op, args = node.op, node.args
        if op == "symbol" and node.name in scope:
            return scope[node.name]
        if op == "number":
            return bounded(literal(node.name), self.arithmetic)
        if op == "apply":
            return self._apply(node, scope)
        if op in UNKNOWNS:
            cell = self.cell(node, scope)
            return self._read(cell) + self._nudge(cell) if self.nudges else self._read(cell)
        if self.zero and not self.depth and self.zero[:2] == (node, scope):
            self.reads |= self.zero[2]
            return ZERO
        if op == "neg":
            return -self.value(args[0], scope)
        if op == "Integral" or op in ("Sum", "Product") and any(map(integrals.infinity, args[2:])):
            return integrals.enclose(node, scope, self)
        if op in ("+", "Sum", "*", "Product"):
            return self.combine(op, [self.value(*part) for part in self.parts(node, scope)])
        if op == "Derivative":
            return self._derivative(node, scope)
        if op == "Piecewise":
            for branch, condition in zip(args[::2], args[1::2], strict=True):
                if self.holds(condition, scope):
                    return self.value(branch, scope)
            raise Undefined
        if op == "constant" and node.name != "oo":
            return (
                intervals.pi(self.arithmetic) if node.name == "pi" else function("exp", ONE, self.arithmetic)
            )
        if op not in ("/", "**", "call"):
            raise CannotTell
        values = [self.value(arg, scope) for arg in args]
        return bounded(self.call(node.name or op, *values), self.arithmetic)

    def parts(self, node: Formula, scope: Scope) -> list[tuple[Formula, Scope]]:
        """The arguments of a formula, or the terms of a sum or product over a range."""
        if node.op not in ("Sum", "Product"):
            return [(arg, scope) for arg in node.args]
        body, index, *limits = node.args
        low, high = (whole(self.value(limit, scope)) for limit in limits)
        if high < low - 1:
            raise CannotTell
        self.arithmetic.spend(high - low + 1)
        return [(body, scope | {index.name: Fraction(i)}) for i in range(low, high + 1)]

    def combine(self, op: str, values: list[Number]) -> Number:
        adds = op in ("+", "Sum")
        total: Any = values[0] if values else ZERO if adds else ONE
        for value in values[1:]:
            total = bounded(total + value if adds else total * value, self.arithmetic)
        return total

    def call(self, name: str, x: Any, *others: Any) -> Number:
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

    def _binomial(self, n: Any, k: Any) -> Number:
        if isinstance(k, Fraction) and k.denominator == 1:
            self.arithmetic.spend(5 * 3**self.depth * abs(k.numerator))
            factors = [(n - Fraction(i)) * Fraction(1, i + 1) for i in range(k.numerator)]
            return self.combine("*", factors) if k >= 0 else ZERO
        try:
            top, left, right = (self.call("factorial", x) for x in (n, k, n - k))
        except Undefined:
            raise CannotTell from None
        return self.call("/", top, self.combine("*", [left, right]))

    def sign(self, x: Number) -> int:
        """The sign of x. At a tie, the sign just beside the point."""
        if not isinstance(x, Dual):
            return intervals.sign(x)
        self.branched.update(range(x.depth + 1))
        if result := self.sign(x.value):
            return result
        self.ties += 1
        if result := self.sign(x.slope):
            return result
        raise CannotTell

    def holds(self, node: Formula, scope: Scope) -> bool:
        if node.op == "true":
            return True
        if node.op == "not":
            return not self.holds(node.args[0], scope)
        if node.op in ("and", "or"):
            try:
                truths = [self.holds(arg, scope) for arg in node.args]
            except Undefined:
                raise CannotTell from None
            return all(truths) if node.op == "and" else any(truths)
        if node.op == "in":
            x, *options = (self.value(arg, scope) for arg in node.args)
            return any(self.compare("=", x - option) for option in options)
        left, right = map(integrals.infinity, node.args)
        if left or right:
            self.value(node.args[1 if left else 0], scope)
            return left - right in SIGNS[node.op]
        return self.compare(node.op, self.value(node.args[0], scope) - self.value(node.args[1], scope))

    def compare(self, relation: str, difference: Number) -> bool:
        signs = [self.sign(difference)] if isinstance(difference, Dual) else possible_signs(difference)
        outcomes = {sign in SIGNS[relation] for sign in signs}
        if len(outcomes) > 1:
            raise CannotTell
        return outcomes.pop()

    def touch(self, node: Formula, scope: Scope) -> None:
        """Note in `uses` each entry and function value that a formula mentions."""
        self.arithmetic.spend(1)
        with suppress(Undefined, CannotTell):
            if node.op in ("entry", "apply"):
                self.cell(node, scope)
            elif node.op == "Integral" or node.op == "Sum" and any(map(integrals.infinity, node.args[2:])):
                for arg in node.args:
                    self.touch(arg, scope | {node.args[1].name: ONE})
            else:
                for part in self.parts(node, scope):
                    self.touch(*part)

    def cell(self, node: Formula, scope: Scope) -> Cell:
        if node.op == "symbol":
            return Cell("symbol", node.name)
        if node.op == "apply":
            return self._function_cell(node, scope, self._arguments(node, scope))
        subscripts = tuple([whole(self.value(arg, scope)) for arg in node.args])
        self.uses[node.key][subscripts] = subscripts
        return Cell("entry", node.name, subscripts)

    def spell(self, node: Formula, scope: Scope) -> Formula:
        """A formula with a number for each subscript and bound symbol."""
        if node.op == "symbol" and node.name in scope and isinstance(scope[node.name], Fraction):
            return written(scope[node.name])
        if node.op == "entry":
            with suppress(CannotTell, Undefined):
                if all(use.op != "symbol" or scope.get(use.name, ONE) is not None for use in node.free()):
                    return node.with_args(*map(number, self.cell(node, scope).args))
        if node.op in ("Sum", "Product", "Integral"):
            scope = scope | {node.args[1].name: None}
        return node.with_args(*(self.spell(arg, scope) for arg in node.args))

    def _read(self, cell: Cell) -> Real:
        self.reads[cell] = value = self.look_up(cell)
        return value

    # Undefined functions

    def _arguments(self, node: Formula, scope: Scope) -> list[Any]:
        return [
            self.value(arg, scope) if arg.op != "array" else "" if arg.name in self.tied_arrays else arg.name
            for arg in node.args
        ]

    def _function_cell(self, node: Formula, scope: Scope, arguments: list[Any]) -> Cell:
        """Arguments that may be equal share a cell. Some function does that, even if they differ."""
        args, uses = tuple(map(plain, arguments)), self.uses[node.key]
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
        cell = Cell("apply", node.name, uses[args])
        self.calls.setdefault(cell, (node, scope))
        return cell

    def _apply(self, node: Formula, scope: Scope) -> Number:
        arguments = self._arguments(node, scope)
        cell = self._function_cell(node, scope, arguments)
        inputs: dict[tuple, Any] = {(place,): x for place, x in enumerate(arguments) if isinstance(x, Dual)}
        for target, _, spelling in self.nudges:
            if target == cell and spelling not in (None, self.spell(node, scope)):
                raise CannotTell  # one number here, but perhaps two variables to whoever wrote the step
            for place, arg in enumerate(node.args):
                if (arg.op, target.op, arg.name) == ("array", "entry", target.name):
                    inputs[place, *target.args] = self._nudge(target)
        return self._chain_rule(cell, inputs)

    def _chain_rule(self, cell: Cell, inputs: dict[tuple, Any]) -> Number:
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
        steps = (Nudge(cell, Dual(self.depth, ZERO, slope, True), spelling) for cell, slope in slopes.items())
        self.nudges = [*before, *steps]
        try:
            yield self.depth
        finally:
            self.nudges, self.depth = before, self.depth - 1

    def _beside(self, node: Formula, scope: Scope, way: Fraction) -> Dual:
        body, variable = node.args
        here = self.value(variable, scope)
        slopes = {} if variable.op == "symbol" else {self.cell(variable, scope): way}
        try:
            with self.nudging(
                slopes, self.spell(variable, scope) if variable.op == "apply" else None
            ) as depth:
                moved = {} if slopes else {variable.name: Dual(depth, here, way, True)}
                return at_depth(self.value(body, scope | moved), depth)
        except Undefined:
            pass
        self.value(body, scope)  # the derivative is surely undefined only if the body is
        raise CannotTell

    def _derivative(self, node: Formula, scope: Scope) -> Number:
        ties = self.ties
        right = self._beside(node, scope, ONE)
        if self.ties > ties:
            left, centre = self._beside(node, scope, -ONE), self.value(node.args[0], scope)
            if any(map(self.sign, (right.slope + left.slope, right.value - centre, left.value - centre))):
                raise Undefined
        return right.slope


def _may_be_equal(a: Any, b: Any) -> bool:
    return a == b if isinstance(a, str) or isinstance(b, str) else 0 in possible_signs(a - b)
