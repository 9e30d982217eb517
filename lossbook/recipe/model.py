"""Read what the caller says about one sample: its density, what plays which part, and the assumptions."""

from collections.abc import Mapping
from typing import Any

import sympy

from stepcheck.claim import read_claim
from stepcheck.formula import tree
from stepcheck.formula.reading import Reader, read_term, split_definitions
from stepcheck.formula.shapes import ON_ARRAYS
from stepcheck.formula.traits import SIGN_TRAITS, Relation
from stepcheck.formula.tree import Comparison, Entry, Formula, FormulaError, Symbol, find, free_names, number
from stepcheck.prover.prove import prove

_NOT_ONE_SAMPLE = Entry | tree.Apply | tree.Defined | tree.Derivative | tree.Binder | tree.Optimizer


class Model:
    """Every symbol in it carries its assumptions, whether it came as text or as SymPy."""

    def __init__(self, density: Any, target: Any, prediction: Any, given: Any, let: Mapping | None) -> None:
        if isinstance(prediction, str) and "," in prediction:
            prediction = prediction.strip("() ").strip(",").split(",")
        self.several = isinstance(prediction, tuple | list | sympy.Tuple)
        named = [target, *(prediction if self.several else [prediction])]
        given, let = split_definitions(given, let)
        roles = [read_term(each) for each in named]
        reader = Reader([*roles, density], given, let)
        typed = [*roles, reader.term(density), *reader.givens]
        reader.settle(typed)
        _refuse_arrays_and_averages(typed)
        plain = _plain_symbols(typed)
        formulas = [formula.swapped(plain) for formula in typed]
        roles, (written, *givens) = formulas[: len(named)], formulas[len(named) :]
        _refuse_what_is_not_one_sample(written, roles, givens)

        traits = read_claim(written, tree.Plus(*roles), givens, "=").traits
        declared: dict[Formula, Symbol] = {
            use: use.with_traits(traits[use.key]) for use in find(Symbol, *formulas)
        }
        givens = [part for given in givens for part in _without_types(given)]
        self.density, *self.givens = (formula.swapped(declared) for formula in (written, *givens))
        self.target, *self.predictions = (declared[role] for role in roles)
        uses = find(Symbol, self.density, *self.givens)
        self.symbols = list(dict.fromkeys([self.target, *self.predictions, *uses]))

        # Symbol("z") is read as real, and a real z is another symbol to SymPy. Results use the caller's.
        parts = [part for part in (density, *named) if isinstance(part, sympy.Basic)]
        found = sorted(sympy.Tuple(*parts).free_symbols, key=lambda each: each.is_Indexed)
        theirs = {each: read_term(each).swapped(plain) for each in found}  # z[i] comes after its base, z
        self.callers_symbols = {use.name: each for each, use in theirs.items() if use in declared}
        self._known: dict[Formula, bool] = {}

    def knows(self, left: Formula, relation: Relation, right: Formula | None = None) -> bool:
        """Whether the prover can show this. It only guides the rewriting, whose steps are proved again."""
        fact = Comparison(relation, left, right or number(0))
        if fact not in self._known:
            self._known[fact] = prove(read_claim(left, fact.right, self.givens, relation)).proved
        return self._known[fact]

    @property
    def conditions(self) -> list[Formula]:
        """The givens one by one, and the signs that the symbols declare."""
        stated = [
            part for each in self.givens for part in (each.args if isinstance(each, tree.And) else [each])
        ]
        return stated + [
            Comparison(relation, symbol, number(0))
            for symbol in self.symbols
            for trait, relation in SIGN_TRAITS.items()
            if trait in (symbol.traits or ())
        ]

    def listed(self, symbol: Formula) -> list[float]:
        """The numbers of a given such as `d in {0, 1}`."""
        lists = [
            each.options for each in self.conditions if isinstance(each, tree.Member) and each.value == symbol
        ]
        return [float(each.expr) for values in lists[:1] for each in values if not any(each.free())]

    def varies(self, formula: Formula) -> bool:
        return any(use in self.predictions for use in formula.free())

    def to_sympy(self, formula: Formula) -> Any:
        return formula.expr.xreplace(
            {each.expr: self.callers_symbols.get(each.name, each.expr) for each in self.symbols}
        )


def _plain_symbols(formulas: list[Formula]) -> dict[Formula, Formula]:
    """A symbol for each entry. The target comes first: if it is t_i, then mu_i is mu. And w_2 is w_2."""
    sample = [place for place in formulas[0].args if isinstance(place, Symbol)][:1]
    plain: dict[Formula, Formula] = {}
    for use in find(Entry, *formulas):
        if not any(place.args for place in use.args):
            name = "_".join(part.name for part in (use, *use.args) if part not in sample)
            plain[use] = Symbol(name, traits=use.traits)
    names = [each.name for each in plain.values()]
    names += free_names(formulas, Symbol)
    for entry, each in plain.items():
        if names.count(each.name) > 1:
            raise FormulaError(f"{entry} would be confused with {each}. Write it in one way throughout.")
    return plain


def _without_types(given: Formula) -> list[Formula]:
    """A given less "t is an integer" and the like, which its symbols now carry."""
    if isinstance(given, tree.And) and find(tree.Typed, given):
        return [part for arg in given.args for part in _without_types(arg)]
    return [] if isinstance(given, tree.Typed) else [given]


def _refuse_arrays_and_averages(formulas: list[Formula]) -> None:
    for node in (node for formula in formulas for node in formula.walk()):
        is_array = isinstance(node, tree.Transpose | tree.Element) or (
            isinstance(node, tree.Call) and node.name in ON_ARRAYS
        )
        is_number = isinstance(node, tree.Typed) and not node.sizes
        if is_array or (isinstance(node, tree.Average | tree.Declaration) and not is_number):
            raise FormulaError(
                f"derive_loss takes no vectors, matrices or expectations, so it cannot use {node}. "
                "Write the density of one number, in plain symbols such as t and z."
            )


def _refuse_what_is_not_one_sample(density: Formula, roles: list[Formula], givens: list[Formula]) -> None:
    for node in (node for formula in (density, *roles, *givens) for node in formula.walk()):
        if isinstance(node, _NOT_ONE_SAMPLE):
            raise FormulaError(
                f"derive_loss cannot compute {node}. Write the density of one sample in plain symbols, "
                "such as t and z, and known functions, with any sum or integral worked out."
            )
    names = list(dict.fromkeys(use.name for formula in (density, *givens) for use in formula.free()))
    for role in roles:
        if not isinstance(role, Symbol) or role.name not in names:
            raise FormulaError(
                f"The target and each prediction must be a symbol of the density, but {role} is not. "
                f"Its symbols are: {', '.join(names) or 'none'}."
            )
    if len(roles) < 2 or len({role.name for role in roles}) < len(roles):
        raise FormulaError("Name one target and at least one prediction, each with a symbol of its own.")
    for name in {"reduction", "sample_weight"}.intersection(names):
        raise FormulaError(f"{name} is a keyword of every loss. Give that symbol another name.")
