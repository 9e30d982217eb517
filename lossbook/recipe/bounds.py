"""Running error analysis: a program that computes a formula, and beside each part a bound on its error.

The true value is `value*exp(x) + y`, with |x| <= `relative` and |y| <= `absolute`. Products add relative
errors, sums and logs turn them into absolute ones, and exp turns those back. In 1 - sigmoid(40), the sigmoid
is good to a relative 1e-15. So the difference is good to an absolute 1e-15, and its 0 is not trusted.
See Higham, Accuracy and Stability of Numerical Algorithms, section 3.3.
"""

from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from lossbook.recipe.functions import defined
from lossbook.recipe.program import Program, Slot
from lossbook.recipe.terms import filled
from stepcheck.formula.tree import (
    TRUE,
    Call,
    Comparison,
    Constant,
    Formula,
    Member,
    Minus,
    Named,
    Number,
    Piecewise,
    Plus,
    Power,
    Quotient,
    Symbol,
    Times,
    difference,
    number,
)

# The relative and the absolute error that a function passes on. Its argument u has the errors r and a,
# which come to e if both are taken as absolute, and to q if both are taken as relative.
_LEVELS_OFF = ("0", "2*e/(1 + Max(smallest(u) - e, 0)*Max(smallest(u) - e, 0))")
_ONE_TAIL = ("felt(e/Max(1, least(u) - e), u)", "0")
_PASSED_ON = {
    "exp": ("felt(e, u)", "0"),
    "expm1": ("0", "e*exp(e - least(-u))"),
    "log": ("0", "q"),
    "log1p": ("widened(expm1(r)*Max(1, 1/(1 + least(u))))", "widened(a/(1 + least(u)))"),
    "loghalferfc": ("e*(3 + 2*Max(e - least(u), 0))/Max(1, least(u) - e)", "0"),
    "loggamma": ("1.5*widened(q)", "1.5*widened(q)"),  # |u digamma(u)| < 2 + 2 |loggamma(u)|
    "digamma": ("0", "widened(q)*(1 + 1/smallest(u))"),
    **dict.fromkeys(["softplus", "sigmoid"], _ONE_TAIL),
    **dict.fromkeys(["erf", "tanh", "atan"], _LEVELS_OFF),
    **dict.fromkeys(["sin", "cos"], ("0", "e")),
}
# A function's own rounding, where that is not just a few units in the last place of its value f.
_ROUNDING = {
    **dict.fromkeys(["exp", "expm1", "softplus", "sigmoid"], ("4*eps", "overrun(f)")),
    **dict.fromkeys(["erf", "loghalferfc"], ("8*coarse", "tiny")),
    "digamma": ("4*coarse", "4*coarse"),
    "loggamma": (
        "4*eps",
        "4*coarse + 1500*(coarse - eps)",
    ),  # long double leaves up to loggamma(100) to SciPy
}
_FROM_SCIPY = ("erf", "loghalferfc", "digamma")  # they round their argument too


class Bounded(NamedTuple):
    value: Slot
    relative: Slot
    absolute: Slot


class ErrorAnalysis:
    def __init__(self, program: Program) -> None:
        self.program, self.write, self.zero = program, program.write, program.zero
        self._found: dict[Formula, Bounded] = {}

    def of(self, node: Formula) -> Bounded:
        if node not in self._found:
            self._found[node] = self._bounded(node)
        return self._found[node]

    def _bounded(self, node: Formula) -> Bounded:
        match node:
            case Symbol(name) | Number(name) | Constant(name):
                exact = isinstance(node, Symbol) or (
                    isinstance(node, Number) and Decimal(name) == float(name)
                )
                value = self.program.step(type(node), name)
                return Bounded(value, self.write("0" if exact else "eps"), self.zero)
            case Minus(operand) | Call("Abs", (operand,)):
                u = self.of(operand)
                return u._replace(value=self.program.call(node.name or Minus, u.value))
            case Plus():
                return self._sum([self.of(arg) for arg in node.args])
            case Times():
                return reduce(self._product, map(self.of, node.args))
            case Quotient(top, bottom):
                return self._quotient(self.of(top), self.of(bottom))
            case Power() | Call("sqrt"):
                return self._power(*node.args)
            case Piecewise():
                return self._piecewise(*node.args)
            case Named("logfactorial"):  # exact at 0, so that a tiny loss for a count of 0 keeps its digits
                u, f = self.of(node.args[0]), self.of(filled("loggamma(u + 1)", *node.args))
                text = "choose(0, largest(u) + a == 0, b)"
                return f._replace(absolute=self.write(text, u=u.value, a=u.absolute, b=f.absolute))
            case Named(name, (argument,)) if name in _PASSED_ON:
                return self._function(name, self.of(argument))
        return self.of(defined(node))

    def _as_absolute(self, u: Bounded) -> Slot:
        return self.write("expm1(r)*largest(u) + a", u=u.value, r=u.relative, a=u.absolute)

    def _as_relative(self, u: Bounded) -> Slot:
        return self.write("r + widened(a*exp(r)/smallest(u))", u=u.value, r=u.relative, a=u.absolute)

    def _sum(self, terms: list[Bounded]) -> Bounded:
        """A sum of two exact numbers, such as t - y, is rounded only once, and so keeps its digits."""
        f = absolute = self.zero
        for term in terms:
            rounded = self.write(f"r + {len(terms) - 2}*eps", r=term.relative)
            f = self.program.call(Plus, f, term.value)
            absolute = self.program.call(Plus, absolute, self._as_absolute(term._replace(relative=rounded)))
        return Bounded(f, self.write("eps"), self.write("a + overrun(f, 0)", a=absolute, f=f))

    def _product(self, u: Bounded, v: Bounded) -> Bounded:
        f = self.program.call(Times, u.value, v.value)
        most_u, most_v = (self.write("largest(u) + e", u=w.value, e=self._as_absolute(w)) for w in (u, v))
        absolute = self.write(
            "a*V + b*U + overrun(f, U, V)", a=u.absolute, b=v.absolute, U=most_u, V=most_v, f=f
        )
        return Bounded(f, self.write("r + s + eps", r=u.relative, s=v.relative), absolute)

    def _quotient(self, u: Bounded, v: Bounded) -> Bounded:
        f, q = self.program.call(Quotient, u.value, v.value), self._as_relative(v)
        text = "a*exp(q)/smallest(v) + overrun(f, Abs(u) + a)"
        absolute = self.write(text, u=u.value, v=v.value, a=u.absolute, q=q, f=f)
        return Bounded(f, self.write("r + q + eps", r=u.relative, q=q), absolute)

    def _power(self, base: Formula, exponent: Formula | None = None) -> Bounded:
        u, v = self.of(base), self.of(exponent or filled("0.5"))
        if isinstance(exponent, Number) and exponent.name in ("1", "2", "3", "4"):
            return reduce(self._product, [u] * int(exponent.name))
        f, q = self.write("u**v" if exponent else "sqrt(u)", u=u.value, v=v.value), self._as_relative(u)
        text = "2*eps + q*largest(v) + e*(q + largest(log(Abs(u))))"
        relative = self.write(text, u=u.value, v=v.value, q=q, e=self._as_absolute(v))
        at_zero = Bounded(self.write("0**v", v=v.value), self.zero, self.zero)  # it has no relative error
        elsewhere = Bounded(f, relative, self.write("overrun(f)", f=f))
        return self._choice(at_zero, Comparison("=", base, number(0)), elsewhere)

    def _function(self, name: str, u: Bounded) -> Bounded:
        if name in _FROM_SCIPY:
            u = u._replace(relative=self.write("r + 2*coarse", r=u.relative))
        f, e, q = self.program.call(name, u.value), self._as_absolute(u), self._as_relative(u)
        passed_on = ("0", "0") if e == self.zero else _PASSED_ON[name]
        errors = zip(passed_on, _ROUNDING.get(name, ("2*eps", "0")), strict=True)
        names = {"u": u.value, "r": u.relative, "a": u.absolute, "f": f, "e": e, "q": q}
        return Bounded(f, *(self.write(" + ".join(parts), **names) for parts in errors))

    def _piecewise(self, value: Formula, condition: Formula, *rest: Formula) -> Bounded:
        if condition == TRUE:
            return self.of(value)
        otherwise = self._piecewise(*rest) if rest else Bounded(*[self.write("oo")] * 3)
        return self._choice(self.of(value), condition, otherwise)

    def _choice(self, u: Bounded, condition: Formula, v: Bounded) -> Bounded:
        """Where rounding may have picked the wrong case, the error is as large as the cases differ."""
        gaps: list[Slot] = []
        met = self.condition(condition, gaps)
        f, r, a = (self.program.call("choose", x, met, y) for x, y in zip(u, v, strict=True))
        text = "Abs(u - v) + d + e"
        apart = self.write(text, u=u.value, v=v.value, d=self._as_absolute(u), e=self._as_absolute(v))
        for gap in gaps:
            a = self.write("choose(a, gap == gap, apart)", a=a, gap=gap, apart=apart)
        return Bounded(f, r, a)

    def condition(self, node: Formula, gaps: list[Slot]) -> Slot:
        """`gaps` gains the difference of each two rounded values that are compared. It is NaN if in doubt."""
        if isinstance(node, Member):
            node = node.alternatives
        if not isinstance(node, Comparison):
            parts = [self.condition(arg, gaps) for arg in node.args]
            return self.program.call(type(node), *parts) if parts else self.write(node)
        if all(isinstance(side, Symbol) or not any(side.free()) for side in node.args):
            return self.program.call(node.relation, *(self.of(_as_data(side)).value for side in node.args))
        gap = self.of(node.left if node.right == number(0) else difference(*node.args))
        # A relative error changes no sign, unless it has no bound. Then r - r is NaN.
        if (error := self.write("a + (r - r)", a=gap.absolute, r=gap.relative)) == self.zero:
            return self.program.call(node.relation, gap.value, self.zero)
        gaps.append(self.program.call("settled", gap.value, error))
        return self.program.call(node.relation, gaps[-1], self.zero)


def _as_data(side: Formula) -> Formula:
    """Data cannot hold 1/10. So t == 1/10 means the float that is nearest to it."""
    if isinstance(side, Symbol) or not (nearest := Decimal(float(side.expr))).is_finite():
        return side
    return filled("-u" if nearest < 0 else "u", Number(str(nearest.copy_abs())))
