"""Read what the caller says about one sample: its density, what plays which part, and the assumptions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy

from stepcheck.claim import read_claim
from stepcheck.prover.prove import prove
from stepcheck.formula.reading import read_givens, read_term
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, Formula, FormulaError
from lossbook.recipe.terms import ZERO, holds

_NOT_ONE_SAMPLE = ("entry", "apply", "defined", "Derivative", *BINDERS, *OPTIMIZERS)
_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}


class Model:
    """Every symbol in it carries its assumptions, whether it came as text or as SymPy."""

    def __init__(self, density: Any, target: Any, prediction: Any, given: Any, let: Mapping | None) -> None:
        if isinstance(prediction, str) and "," in prediction:
            prediction = prediction.strip("() ").strip(",").split(",")
        self.several = isinstance(prediction, tuple | list | sympy.Tuple)
        named = [target, *(prediction if self.several else [prediction])]
        typed = [*map(read_term, named), read_term(density, let), *read_givens(given, let)]
        plain = _plain_symbols(typed)
        formulas = [_swapped(formula, plain) for formula in typed]
        roles, (written, *givens) = formulas[: len(named)], formulas[len(named) :]
        _refuse_what_is_not_one_sample(written, roles, givens)

        traits = read_claim(written, Formula("+", tuple(roles)), givens, "=").traits
        declared = {use: replace(use, traits=traits[use.key]) for each in formulas for use in each.free()}
        self.density, *self.givens = (_swapped(formula, declared) for formula in (written, *givens))
        self.target, *self.predictions = (declared[role] for role in roles)
        uses = [use for formula in (self.density, *self.givens) for use in formula.free()]
        self.symbols = list(dict.fromkeys([self.target, *self.predictions, *uses]))

        # Symbol("z") is read as real, and a real z is another symbol to SymPy. Results use the caller's.
        parts = [part for part in (density, *named) if isinstance(part, sympy.Basic)]
        found = sorted(sympy.Tuple(*parts).free_symbols, key=lambda each: each.is_Indexed)
        theirs = {each: _swapped(read_term(each), plain) for each in found}  # z[i] comes after its base, z
        self._theirs = {declared[use].expr: each for each, use in theirs.items() if use in declared}
        self._known: dict[Formula, bool] = {}

    def knows(self, left: Formula, relation: str, right: Formula = ZERO) -> bool:
        """Whether the prover can show this. It only guides the rewriting, whose steps are proved again."""
        fact = Formula(relation, (left, right))
        if fact not in self._known:
            self._known[fact] = prove(read_claim(left, right, self.givens, relation)).proved
        return self._known[fact]

    @property
    def conditions(self) -> list[Formula]:
        """The givens one by one, and the signs that the symbols declare."""
        signs = [(each, _SIGNS.get(trait)) for each in self.symbols for trait in sorted(each.traits or ())]
        declared = [Formula(relation, (each, ZERO)) for each, relation in signs if relation]
        return [
            part for given in self.givens for part in (given.args if given.op == "and" else [given])
        ] + declared

    def listed(self, symbol: Formula) -> list[float]:
        """The numbers of a given such as `d in {0, 1}`."""
        lists = [given.args[1:] for given in self.conditions if given.op == "in" and given.args[0] == symbol]
        return [float(each.expr) for values in lists[:1] for each in values if not any(each.free())]

    def varies(self, formula: Formula) -> bool:
        return holds(formula, self.predictions)

    def to_sympy(self, formula: Formula) -> Any:
        return formula.expr.xreplace(self._theirs)


def _swapped(formula: Formula, swaps: Mapping[Formula, Formula]) -> Formula:
    return swaps.get(formula) or formula.with_args(*(_swapped(arg, swaps) for arg in formula.args))


def _plain_symbols(formulas: list[Formula]) -> dict[Formula, Formula]:
    """A symbol for each entry. The target comes first: if it is t_i, then mu_i is mu. And w_2 is w_2."""
    sample = [place for place in formulas[0].args if place.op == "symbol"][:1]
    plain = {}
    for use in (use for formula in formulas for use in formula.walk()):
        if use.op == "entry" and not any(place.args for place in use.args):
            name = "_".join(part.name for part in (use, *use.args) if part not in sample)
            plain[use] = Formula("symbol", name=name, traits=use.traits)
    names = [each.name for each in plain.values()]
    names += {use.name for formula in formulas for use in formula.free() if use.op == "symbol"}
    for entry, each in plain.items():
        if names.count(each.name) > 1:
            raise FormulaError(f"{entry} would be confused with {each}. Write it in one way throughout.")
    return plain


def _refuse_what_is_not_one_sample(density: Formula, roles: list[Formula], givens: list[Formula]) -> None:
    for node in (node for formula in (density, *roles, *givens) for node in formula.walk()):
        if node.op in _NOT_ONE_SAMPLE:
            raise FormulaError(
                f"derive_loss cannot compute {node}. Write the density of one sample in plain symbols, "
                "such as t and z, and known functions, with any sum or integral worked out."
            )
    names = list(dict.fromkeys(use.name for formula in (density, *givens) for use in formula.free()))
    for role in roles:
        if role.op != "symbol" or role.name not in names:
            raise FormulaError(
                f"The target and each prediction must be a symbol of the density, but {role} is not. "
                f"Its symbols are: {', '.join(names) or 'none'}."
            )
    if len(roles) < 2 or len({role.name for role in roles}) < len(roles):
        raise FormulaError("Name one target and at least one prediction, each with a symbol of its own.")
    for name in {"reduction", "sample_weight"}.intersection(names):
        raise FormulaError(f"{name} is a keyword of every loss. Give that symbol another name.")
