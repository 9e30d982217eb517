"""From a written formula to a term, with a proof that every part of it is defined and real."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from sympy import Add, Expr, Mul, Rational, S, Symbol, oo, pi

from stepcheck.prover.algebra import raised
from stepcheck.prover.context import LARGEST_TERM, Context, Exhausted, Fact
from stepcheck.prover.derivatives import Kink, derivative, steady, varies
from stepcheck.prover.integrals import integral, series
from stepcheck.prover.strategies import holds
from stepcheck.prover.sums import LONGEST_UNROLLED
from stepcheck.prover.terms import (
    ANY,
    INFINITIES,
    NEGATIVE,
    NEVER,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Cases,
    Exp,
    Index,
    Log,
    LogGamma,
    Point,
    Power,
    Product,
    Signs,
    Special,
    Stuck,
    Sum,
    Unknown,
    collect,
    size,
)
from stepcheck.formula.tree import Formula, Key, difference, number

RELATION_SIGNS = {
    "=": ZERO,
    "!=": NONZERO,
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    ">": POSITIVE,
    ">=": NONNEGATIVE,
}
Branch = Callable[["Scope"], Expr]


class Unmet(Stuck):
    """The side condition args[0] could not be proved."""


def name_of(key: Key) -> Symbol:
    return Symbol(" ".join(map(str, key)))


@dataclass(frozen=True)
class Scope:
    context: Context
    bound: dict[str, Expr]
    varying: tuple[Expr, ...] = ()  # inside a derivative, a term must be defined all around the point
    implied: list[Fact] | None = None  # a given is defined, so its logs and divisors are facts

    def require(self, rule: str, node: Formula, term: Expr, relation: str) -> None:
        signs = RELATION_SIGNS[relation]
        if self.implied is not None and rule in ("log domain", "division") and not term.is_Rational:
            self.implied.append(Fact(term, signs))
        elif not self.context.allows(rule, holds(self.context, term, signs)):
            raise Unmet(Formula(relation, (node, number(0))))

    def varies(self, *terms: Expr) -> bool:
        return any(varies(term, variable) for term in terms for variable in self.varying)

    def term(self, node: Formula) -> Expr:
        result = self._term(node)
        self.context.spend(1)
        if size(result) > LARGEST_TERM:
            raise Exhausted
        return result

    def _term(self, node: Formula) -> Expr:
        match node.op:
            case "number":
                return Rational(Fraction(node.name))
            case "constant" if node.name != "oo":
                return pi if node.name == "pi" else Exp(S.One)
            case "symbol":
                return self.bound.get(node.name, name_of(node.key))
            case "array":
                return Symbol(f"array {node.name}")
            case "entry":
                return Unknown(name_of(node.key), *map(self._whole, node.args))
            case "Sum" | "Product" | "Integral":
                return self._binder(node)
            case "Derivative":
                return self._derivative(*node.args)
            case "Piecewise":
                return self._piecewise(node.args)
        args = [self.term(arg) for arg in node.args]
        match node.op:
            case "apply":
                return Unknown(name_of(node.key), *args)
            case "+":
                return Add(*args)
            case "*":
                return Mul(*args)
            case "neg":
                return -args[0]
            case "/":
                self.require("division", node.args[1], args[1], "!=")
                return args[0] / args[1]
            case "**":
                return self._power(node, *args)
            case "call":
                return self._call(node, *args)
        raise Stuck(
            "infinity is not a real number" if node.op == "constant" else f"{node.op} is not a number"
        )

    def _whole(self, node: Formula) -> Expr:
        term = self.term(node)
        whole = self.context.is_integer(term) or self.context.is_integer(self.context.normal(term))
        if not self.context.allows("whole subscripts", whole and not self.varies(term)):
            raise Stuck(f"{node} may not be a fixed whole number")
        return term

    def _power(self, node: Formula, base: Expr, exponent: Expr) -> Expr:
        context = self.context
        if exponent.is_Integer:
            if exponent < 0:
                self.require("division", node.args[0], base, "!=")
            return raised(base, exponent)
        if context.signs(base) <= POSITIVE:
            return Exp(exponent * Log(base))
        if self.implied is not None and not self.varies(base, exponent):
            return Power(base, exponent)
        if context.is_integer(exponent) and not self.varies(exponent):
            if not holds(context, exponent, NONNEGATIVE):
                self.require("division", node.args[0], base, "!=")
            return Power(base, exponent)
        if not self.varies(base, exponent) and holds(context, exponent, NONNEGATIVE):
            self.require("power domain", node.args[0], base, ">=")
            return Power(base, exponent)
        self.require("power domain", node.args[0], base, ">")
        return Exp(exponent * Log(base))

    def _call(self, node: Formula, u: Expr, *rest: Expr) -> Expr:
        match node.name:
            case "exp":
                return Exp(u)
            case "log":
                self.require("log domain", node.args[0], u, ">")
                return Log(u)
            case "Abs":
                return Cases(u, -u, S.Zero, u)
            case "Max" | "Min":
                for other in rest:
                    low, high = (other, u) if node.name == "Max" else (u, other)
                    u = Cases(u - other, low, (u + other) / 2, high)
                    if size(u) > LARGEST_TERM:
                        raise Exhausted
                return u
            case "sign":
                return self._jump(node.args[0], Cases(u, S.NegativeOne, S.Zero, S.One))
            case "KroneckerDelta":
                return self._jump(_minus(*node.args), Cases(u - rest[0], S.Zero, S.One, S.Zero))
            case "gamma" | "loggamma" | "digamma":
                self.require("gamma domain", node.args[0], u, ">")
                if node.name == "digamma":
                    return Special(Symbol("polygamma"), u, S.Zero)
                return Exp(LogGamma(u)) if node.name == "gamma" else LogGamma(u)
            case "factorial":
                return Exp(self._log_factorial(node.args[0], u))
            case "binomial":
                (n, k), top = node.args, self._log_factorial(node.args[0], u)
                if all(map(self.context.is_integer, (u, *rest))) and not self.varies(u, *rest):
                    inside = Exp(top - LogGamma(rest[0] + 1) - LogGamma(u - rest[0] + 1))
                    below_n = Cases(u - rest[0], S.Zero, inside, inside)
                    return Cases(rest[0], S.Zero, below_n, below_n)
                return Exp(
                    top - self._log_factorial(k, rest[0]) - self._log_factorial(_minus(n, k), u - rest[0])
                )
        return Special(Symbol(node.name), u)

    def _log_factorial(self, node: Formula, term: Expr) -> Expr:
        if not holds(self.context, term + 1, POSITIVE):
            self.require("gamma domain", node, term, ">=")
        return LogGamma(term + 1)

    def _steady(self, test: Expr) -> bool:
        return all(steady(self.context, test, variable) for variable in self.varying)

    def _jump(self, node: Formula, term: Cases) -> Expr:
        """Inside a derivative every written part must be continuous."""
        test, below, at, above = term.args
        if not self._steady(test):
            at_zero = self.context.case(test, ZERO)
            joined = len(self.varying) == 1 and all(
                holds(at_zero, side - at, ZERO) for side in (below, above)
            )
            if not self.context.allows("continuity", joined):
                raise Unmet(Formula("!=", (node, number(0))))
        return term

    def _piecewise(self, args: tuple[Formula, ...]) -> Expr:
        if not args:
            raise Stuck("the cases of a Piecewise may not cover every point")
        value, condition, *_ = args
        inner = replace(self, implied=None)
        for relation in condition.walk():
            if relation.op in (*RELATION_SIGNS, "in"):
                for side in relation.args:
                    inner.term(side)
        return inner._choose(
            condition, lambda scope: scope.term(value), lambda scope: scope._piecewise(args[2:])
        )

    def _choose(self, condition: Formula, then: Branch, otherwise: Branch) -> Expr:
        if condition.op == "true":
            return then(self)
        first, *rest = condition.args
        match condition.op:
            case "not":
                return self._choose(first, otherwise, then)
            case "in":
                return self._choose(as_alternatives(condition), then, otherwise)
            case "and" | "or" if not rest:
                return self._choose(first, then, otherwise)
            case "and" | "or":

                def others(scope: Scope) -> Expr:
                    return scope._choose(condition.with_args(*rest), then, otherwise)

                return self._choose(
                    first, *((others, otherwise) if condition.op == "and" else (then, others))
                )
        test, signs = self.term(first) - self.term(rest[0]), RELATION_SIGNS[condition.op]
        taken, skipped = self._branch(test, signs, then), self._branch(test, ANY - signs, otherwise)
        return self._jump(
            _minus(first, rest[0]), Cases(test, *(taken if s in signs else skipped for s in (-1, 0, 1)))
        )

    def _branch(self, test: Expr, signs: Signs, branch: Branch) -> Expr:
        if not self._steady(test):
            return branch(self)
        case = self.context.case(test, signs)
        try:
            return NEVER if case.impossible else branch(replace(self, context=case))
        except Stuck:
            if self.context.allows("piecewise", holds(self.context, test, ANY - signs)):
                return NEVER
            raise

    def _limit(self, node: Formula, whole: bool) -> Expr:
        if node.name == "oo" and node.op == "constant":
            return oo
        if node.op == "neg" and node.args[0].key == ("constant", "oo", 0):
            return -oo
        return self._whole(node) if whole else self.term(node)

    def _binder(self, node: Formula) -> Expr:
        body, name, *limits = node.args
        context, real = self.context, node.op == "Integral"
        lower, upper = (self._limit(limit, whole=not real) for limit in limits)
        if (
            lower == oo
            or upper == -oo
            or (not real and lower == -oo)
            or (node.op == "Product" and upper == oo)
        ):
            raise Stuck("no rule covers this infinite range")
        if lower not in INFINITIES and upper not in INFINITIES:
            forwards = holds(context, upper - lower + int(not real), POSITIVE if real else NONNEGATIVE)
            if not context.allows("range", forwards):
                raise Unmet(Formula(">" if real else ">=", (limits[1], limits[0])))
        if not real and lower.is_Integer and upper.is_Integer and 0 <= upper - lower < LONGEST_UNROLLED:
            context.use("unroll")
            scopes = (
                replace(self, bound={**self.bound, name.name: lower + n}) for n in range(upper - lower + 1)
            )
            return (Add if node.op == "Sum" else Mul)(*(scope.term(body) for scope in scopes))
        around = Add(*self.bound.values(), *self.varying, evaluate=False)
        index = context.index(around, lower, upper, Point if real else Index)
        # What a given implies of its terms holds only within their range, so it is let go.
        implied: list[Fact] | None = None if self.implied is None or real or upper == oo else []
        inside = replace(self, bound={**self.bound, name.name: index}, implied=implied).term(body)
        if not real and upper != oo:
            return (Sum if node.op == "Sum" else Product).over(index, inside)
        # The value may be found with a given such as m = w. That holds at the point, but not around it.
        value = integral(context, inside, index) if real else _series(context, inside, index)
        if not context.allows("fixed integrand", not self.varies(inside, lower, upper, value)):
            raise Stuck("no rule differentiates an integral or an infinite sum")
        return value

    def _derivative(self, body: Formula, by: Formula) -> Expr:
        variable = self.term(by)
        if not (variable.is_Symbol or isinstance(variable, Unknown | Point)):
            raise Stuck("an index cannot vary")
        inside = replace(self, varying=(*self.varying, variable), implied=None).term(body)
        try:
            return derivative(self.context, inside, variable, may_join=not self.varying)
        except Kink as kink:
            for part in body.walk():
                if part.op == "call" and part.name in ("Abs", "Max", "Min") and len(part.args) <= 2:
                    raise Unmet(Formula("!=", (*part.args, number(0))[:2])) from kink
            raise Stuck("the derivative may not exist at a kink") from kink


def _series(context: Context, body: Expr, index: Index) -> Expr:
    totals = [(c, series(context, term, index)) for term, c in collect(context.normal(body), [index]).items()]
    if any(total is None for _, total in totals):
        raise Stuck("no rule gives this infinite sum, or it may not converge")
    return Add(*(constant * total for constant, total in totals))


def as_alternatives(membership: Formula) -> Formula:
    value, *options = membership.args
    return Formula("or", tuple(Formula("=", (value, option)) for option in options))


def _minus(first: Formula, second: Formula) -> Formula:
    return first if second == number(0) else difference(first, second)
