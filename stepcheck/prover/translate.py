"""From a written formula to a term, with a proof that every part of it is defined and real."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from sympy import Add, Expr, Mul, Rational, S, Tuple, oo, pi

from stepcheck.formula import arrays, tree
from stepcheck.formula.traits import ANY, JUST_ZERO, NONNEGATIVE, POSITIVE, SIGNS, Relation, Signs
from stepcheck.formula.tree import Comparison, Formula, number
from stepcheck.prover.algebra import raised
from stepcheck.prover.averages import holds_unknown
from stepcheck.prover.budget import LARGEST_TERM, Exhausted
from stepcheck.prover.context import Context, Fact
from stepcheck.prover.derivatives import Kink, derivative, is_rough, nearby, steady, varies
from stepcheck.prover.integrals import integral, series
from stepcheck.prover.search import is_shown
from stepcheck.prover.specials import SPECIALS, special
from stepcheck.prover.sums import LONGEST_UNROLLED
from stepcheck.prover.terms import (
    INFINITIES,
    NEVER,
    Cases,
    Determinant,
    Exp,
    Index,
    Integral,
    Inverse,
    Log,
    LogGamma,
    Name,
    Point,
    Power,
    Product,
    Stuck,
    Sum,
    Table,
    Unknown,
    collect,
    parts,
    size,
)

Branch = Callable[["Scope"], Expr]


class Unmet(Stuck):
    """The side condition args[0] could not be proved."""


@dataclass(frozen=True)
class Scope:
    context: Context
    bound: dict[str, Expr]
    varying: tuple[Expr, ...] = ()  # inside a derivative, a term must be defined all around the point
    moving: frozenset[str] = frozenset()  # the names of what is `varying`
    implied: list[Fact] | None = None  # a given is defined, so its logs and divisors are facts

    def require(self, rule: str, node: Formula, term: Expr, relation: Relation) -> None:
        signs = SIGNS[relation]
        if (
            self.implied is not None
            and rule in ("log domain", "division", "invertible")
            and not term.is_Rational
        ):
            self.implied.append(Fact(term, signs))
        elif not self.context.allows(rule, is_shown(self.context, term, signs)):
            raise Unmet(Comparison(relation, node, number(0)))

    def varies(self, *terms: Expr) -> bool:
        return any(varies(term, variable) for term in terms for variable in self.varying)

    def term(self, node: Formula) -> Expr:
        result = self._term(node)
        self.context.spend(1)
        if size(result) > LARGEST_TERM:
            raise Exhausted
        return result

    def _term(self, node: Formula) -> Expr:
        match node:
            case tree.Number(digits):
                return Rational(Fraction(digits))
            case tree.Constant("pi" | "E" as name):
                return pi if name == "pi" else Exp(S.One)
            case tree.Symbol(name) if name in self.bound:
                return self.bound[name]
            case tree.Symbol() | tree.Array():
                return Name(node.key)
            case tree.Entry():
                return Unknown(Name(node.key), *map(self._whole, node.args))
            case arrays.Table():
                index = self._index(S.One, self._whole(node.upper))
                return Table.over(index, self._inside(node, index))
            case tree.Binder():
                return self._binder(node)
            case tree.Derivative(body, variable):
                return self._derivative(body, variable)
            case tree.Piecewise():
                return self._piecewise(node.cases)
        args = [self.term(arg) for arg in node.args]
        match node:
            case tree.Apply():
                return Unknown(Name(node.key), *args)
            case arrays.ProductEntry():
                left, right, row, column = args
                index = self.context.variable(right, Tuple(*args, *self.bound.values(), *self.varying))
                return Sum.over(index, left.entry(row, index) * right.entry(index, column))
            case arrays.InverseEntry():
                self.require("invertible", arrays.Determinant(node.args[0]), Determinant(args[0]), "!=")
                return Inverse(*args)
            case arrays.Determinant():
                return Determinant(*args)
            case tree.Plus():
                return Add(*args)
            case tree.Times():
                return Mul(*args)
            case tree.Minus():
                return -args[0]
            case tree.Quotient(_, bottom):
                self.require("division", bottom, args[1], "!=")
                return args[0] / args[1]
            case tree.Power(base):
                return self._power(base, *args)
            case tree.Call():
                return self._call(node, *args)
        raise Stuck(f"{'infinity' if node == tree.INFINITY else node} is not a real number")

    def _whole(self, node: Formula) -> Expr:
        term = self.term(node)
        whole = self.context.is_integer(term) or self.context.is_integer(self.context.normal(term))
        if not self.context.allows("whole subscripts", whole and not self.varies(term)):
            raise Stuck(f"{node} may not be a fixed whole number")
        return term

    def _power(self, written_base: Formula, base: Expr, exponent: Expr) -> Expr:
        context = self.context
        if exponent.is_Integer:
            if exponent < 0:
                self.require("division", written_base, base, "!=")
            return raised(base, exponent)
        if context.signs(base) <= POSITIVE:
            return Exp(exponent * Log(base))
        if self.implied is not None and not self.varies(base, exponent):
            return Power(base, exponent)
        if context.is_integer(exponent) and not self.varies(exponent):
            if not is_shown(context, exponent, NONNEGATIVE):
                self.require("division", written_base, base, "!=")
            return Power(base, exponent)
        if not self.varies(base, exponent) and is_shown(context, exponent, NONNEGATIVE):
            self.require("power domain", written_base, base, ">=")
            return Power(base, exponent)
        self.require("power domain", written_base, base, ">")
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
            case "gamma" | "loggamma":
                self.require("gamma domain", node.args[0], u, ">")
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
        if SPECIALS[node.name].needs_positive:
            self.require("gamma domain", node.args[0], u, ">")
        return special(node.name, u)

    def _log_factorial(self, node: Formula, term: Expr) -> Expr:
        if not is_shown(self.context, term + 1, POSITIVE):
            self.require("gamma domain", node, term, ">=")
        return LogGamma(term + 1)

    def _steady(self, test: Expr) -> bool:
        return all(steady(self.context, test, variable) for variable in self.varying)

    def _jump(self, node: Formula, term: Cases) -> Expr:
        """Inside a derivative every written part must be continuous."""
        test, below, at, above = term.args
        if not self._steady(test):
            at_zero = self.context.case(test, JUST_ZERO)
            joined = len(self.varying) == 1 and all(
                is_shown(at_zero, side - at, JUST_ZERO) for side in (below, above)
            )
            if not self.context.allows("continuity", joined):
                raise Unmet(Comparison("!=", node, number(0)))
        return term

    def _piecewise(self, cases: list[tuple[Formula, Formula]]) -> Expr:
        if not cases:
            raise Stuck("the cases of a Piecewise may not cover every point")
        (value, condition), *others = cases
        inner = replace(self, implied=None)
        for relation in condition.walk():
            for side in relation.args if isinstance(relation, Comparison | tree.Member) else ():
                inner.term(side)
        return inner._choose(
            condition, lambda scope: scope.term(value), lambda scope: scope._piecewise(others)
        )

    def _choose(self, condition: Formula, then: Branch, otherwise: Branch) -> Expr:
        match condition:
            case Comparison():
                return self._compare(condition, then, otherwise)
            case tree.Not(operand):
                return self._choose(operand, otherwise, then)
            case tree.Member():
                return self._choose(condition.alternatives, then, otherwise)
            case tree.And(args=(first, *rest)) | tree.Or(args=(first, *rest)):

                def others(scope: Scope) -> Expr:
                    return scope._choose(condition.with_args(*rest), then, otherwise)

                branches = (others, otherwise) if isinstance(condition, tree.And) else (then, others)
                return self._choose(first, *(branches if rest else (then, otherwise)))
        return then(self)

    def _compare(self, condition: Comparison, then: Branch, otherwise: Branch) -> Expr:
        test, signs = self.term(condition.left) - self.term(condition.right), SIGNS[condition.relation]
        taken, skipped = self._branch(test, signs, then), self._branch(test, ANY - signs, otherwise)
        cases = Cases(test, *(taken if sign in signs else skipped for sign in (-1, 0, 1)))
        return self._jump(_minus(condition.left, condition.right), cases)

    def _branch(self, test: Expr, signs: Signs, branch: Branch) -> Expr:
        if not self._steady(test):
            return branch(self)
        case = self.context.case(test, signs)
        try:
            return NEVER if case.impossible else branch(replace(self, context=case))
        except Stuck:
            if self.context.allows("piecewise", is_shown(self.context, test, ANY - signs)):
                return NEVER
            raise

    def _limit(self, node: Formula, whole: bool) -> Expr:
        if way := tree.infinite_sign(node):
            return way * oo
        return self._whole(node) if whole else self.term(node)

    def _binder(self, node: tree.Binder) -> Expr:
        body, name, context = node.body, node.index, self.context
        real, adds = isinstance(node, tree.Integral), isinstance(node, tree.Sum)
        lower, upper = (self._limit(limit, whole=not real) for limit in node.limits)
        if lower == oo or upper == -oo or (not real and (lower == -oo or (not adds and upper == oo))):
            raise Stuck("no rule covers this infinite range")
        if lower not in INFINITIES and upper not in INFINITIES:
            forwards = is_shown(context, upper - lower + int(not real), POSITIVE if real else NONNEGATIVE)
            if not context.allows("range", forwards):
                raise Unmet(Comparison(">" if real else ">=", node.upper, node.lower))
        if not real and lower.is_Integer and upper.is_Integer and 0 <= upper - lower < LONGEST_UNROLLED:
            context.use("unroll")
            scopes = (
                replace(self, bound={**self.bound, name.name: lower + n}) for n in range(upper - lower + 1)
            )
            return (Add if adds else Mul)(*(scope.term(body) for scope in scopes))
        index = self._index(lower, upper, Point if real else Index)
        if not real and upper != oo:
            return (Sum if adds else Product).over(index, self._inside(node, index))
        # Written names count too, since SymPy may have cancelled them from the term.
        if tree.names_held(node) & self.moving or self.varies(
            *(self.bound[name] for name in tree.names_held(node) & self.bound.keys())
        ):
            return self._all_around(node)
        inside = replace(self, implied=None)._inside(node, index)
        if real and holds_unknown(inside, index):
            context.normal(value := Integral.over(index, inside))  # any part with no unknown must converge
            return value
        # A given such as m = w holds at the point, and not around it. So it may not bring in the variable.
        value = integral(context, inside, index) if real else _series(context, inside, index)
        return self._all_around(node) if self.varies(value) else value

    def _index(self, lower: Expr, upper: Expr, kind: type = Index) -> Index:
        return self.context.index(
            Add(*self.bound.values(), *self.varying, evaluate=False), lower, upper, kind
        )

    def _inside(self, node: tree.Binder, index: Index) -> Expr:
        # What a given implies of its terms holds only within their range, so it is let go.
        implied: list[Fact] | None = None if self.implied is None else []
        return replace(self, bound={**self.bound, node.index.name: index}, implied=implied).term(node.body)

    def _all_around(self, node: tree.Binder) -> Expr:
        """Inside a derivative, an integral or a series is worked out from what holds near the point."""
        outcomes = tree.free_names([node], tree.Symbol)
        for use in (use for use in node.free() if use.name in self.context.chance.draws):
            if use.args[0].name in outcomes and use.mentions(self.moving):
                raise Stuck("no rule holds a sample fixed inside an integral, while its law moves")
        near = nearby(self.context, self.varying)
        value = near.normal(Scope(near, self.bound).term(node))
        if any(is_rough(part) and self.varies(part) for part in parts(value)):
            raise Stuck("no rule differentiates this integral or infinite sum")
        return value

    def _derivative(self, body: Formula, by: Formula) -> Expr:
        variable = self.term(by)
        if not (variable.is_Symbol or isinstance(variable, Unknown | Point)):
            raise Stuck("an index cannot vary")
        around = replace(
            self, varying=(*self.varying, variable), moving=self.moving | {by.name}, implied=None
        )
        inside = around.term(body)
        try:
            return derivative(self.context, inside, variable, may_join=not self.varying)
        except Kink as kink:
            for part in tree.find(tree.Call, body):
                if part.name in ("Abs", "Max", "Min") and len(part.args) <= 2:
                    raise Unmet(Comparison("!=", *(*part.args, number(0))[:2])) from kink
            raise Stuck("the derivative may not exist at a kink") from kink


def _series(context: Context, body: Expr, index: Index) -> Expr:
    totals = [(c, series(context, term, index)) for term, c in collect(context.normal(body), [index]).items()]
    if any(total is None for _, total in totals):
        raise Stuck("no rule gives this infinite sum, or it may not converge")
    return Add(*(constant * total for constant, total in totals))


def _minus(first: Formula, second: Formula) -> Formula:
    return first if second == number(0) else tree.difference(first, second)
