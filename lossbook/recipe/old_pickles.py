"""Load a loss that lossbook 1.0.0 pickled.

Such a pickle calls `lossbook.recipe.derive.derive` on a `lossbook.recipe.model.Model`, so those two must keep
their names. The model's fields hold nodes of `lossbook.formula.tree`, for which this module stands in.
"""

import sys
from typing import Any

from lossbook.recipe.model import Model
from stepcheck.formula import tree
from stepcheck.formula.traits import SIGNS

_NAMED = {"number": tree.Number, "constant": tree.Constant, "symbol": tree.Symbol, "call": tree.Call}
_OTHERS = {"+": tree.Plus, "*": tree.Times, "neg": tree.Minus, "/": tree.Quotient, "**": tree.Power}
_OTHERS |= {"in": tree.Member, "and": tree.And, "or": tree.Or, "not": tree.Not, "true": tree.Truth}
_OTHERS |= {"Piecewise": tree.Piecewise}


class Formula:
    """A node of 1.0.0. Pickle fills in its op, args, name and traits."""


def _typed(old: Any) -> tree.Formula:
    """A symbol keeps its traits, and with them the `beta > 0` that 1.0.0 took for granted."""
    args = map(_typed, old.args)
    if old.op in _NAMED:
        return _NAMED[old.op](old.name, *args, traits=old.traits)
    return tree.Comparison(old.op, *args) if old.op in SIGNS else _OTHERS[old.op](*args)


def _restore(model: Model, old: dict[str, Any]) -> None:
    predictions = [_typed(each) for each in old["predictions"]]
    prediction = predictions if old["several"] else predictions[0]
    Model.__init__(
        model, _typed(old["density"]), _typed(old["target"]), prediction, map(_typed, old["givens"]), None
    )
    model.callers_symbols = {ours.name: theirs for ours, theirs in old["_theirs"].items()}


def register() -> None:
    sys.modules["lossbook.formula.tree"] = sys.modules[__name__]
    Model.__setstate__ = _restore  # type: ignore[attr-defined]
