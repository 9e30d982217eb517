"""SymPy proposes the derivative of a loss, and the checker proves it."""

from typing import Any

import sympy

from lossbook.recipe.model import Model
from lossbook.recipe.proofs import first_proved
from lossbook.recipe.terms import as_term, compared
from stepcheck.derivation import Derivation
from stepcheck.formula.definitions import unfold
from stepcheck.formula.tree import Comparison, Derivative, Formula, Power, Symbol, find, is_call, number


class _Sign(sympy.Function):
    """SymPy's own sign and Abs allow for complex values, and for the kink."""

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.S.Zero


class _Abs(sympy.Function):
    def fdiff(self, argindex: int = 1) -> Any:
        return _Sign(*self.args)


def prove_gradient(loss: Formula, prediction: Symbol, model: Model) -> Derivation:
    """The derivative, away from any kink. The derivation's givens say where those are."""
    smooth = loss.expr.replace(sympy.Abs, _Abs).replace(sympy.sign, _Sign)
    smooth = smooth.rewrite((sympy.Max, sympy.Min), sympy.Piecewise)
    slope = smooth.diff(prediction.expr)
    forms = [
        each.replace(_Abs, sympy.Abs).replace(_Sign, sympy.sign)
        for each in (_shortest(slope, model.target.expr), slope)
    ]
    start = Derivation(Derivative(loss, prediction), [*model.givens, *_off_kinks(loss, prediction, model)])
    return first_proved(start, forms, "Differentiate one sample's loss.")


def _off_kinks(loss: Formula, prediction: Symbol, model: Model) -> list[Formula]:
    conditions: list[Formula] = [Comparison("!=", *pair) for pair in compared([loss], prediction)]
    for power in find(Power, unfold(loss)):
        if prediction in power.free() and not power.exponent.expr.is_integer:
            # A power has no slope that the prover knows where a factor of its base is 0.
            factors = [each.args[0] if is_call(each, "Abs") else each for each in as_term(power.base).above]
            conditions += [
                Comparison("!=", each, number(0)) for each in factors if not model.knows(each, "!=")
            ]
    return list(dict.fromkeys(conditions))


def _shortest(slope: Any, target: Any) -> Any:
    """The derivative as SymPy gives it, or a shorter form."""
    large = any(power.exp.is_Rational and abs(power.exp.p) > 8 for power in slope.atoms(sympy.Pow))
    if large or slope.count_ops() > 60 or slope.has(sympy.Piecewise):
        return slope  # factoring might take long
    # Factoring would multiply out a square such as (t - y)**2, unless a name stands in for the bracket.
    squared = [power.base for power in slope.atoms(sympy.Pow) if power.base.is_Add and power.exp == 2]
    names = {base: sympy.Dummy() for base in sympy.ordered(squared)}
    factored = slope.xreplace(names).factor().xreplace({name: base for base, name in names.items()})
    forms = [slope, sympy.together(slope), factored]
    if not (rate := slope.diff(target)).has(target) and not slope.has(_Sign):
        forms.append(rate.factor() * target + slope.subs(target, 0).factor())
    return min(forms, key=lambda form: sum(1 for _ in sympy.preorder_traversal(form)))
