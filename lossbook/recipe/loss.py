"""A derived loss: its proofs, and its value on data."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from lossbook.losses import rules
from lossbook.losses.arrays import Array
from lossbook.losses.blocks import Reduction, each_block, reduce_losses
from lossbook.losses.inputs import Input, read_pair, read_parameter
from lossbook.recipe.arithmetic import FLOAT64
from lossbook.recipe.evaluate import Accurate, Compiled, unguarded
from lossbook.recipe.functions import fused
from lossbook.recipe.model import Model
from lossbook.recipe.program import Values
from lossbook.recipe.sides import Slope
from stepcheck.derivation import Derivation
from stepcheck.display import Block, Shown
from stepcheck.formula.tokens import GREEK
from stepcheck.formula.traits import REAL, SIGN_TRAITS
from stepcheck.formula.tree import (
    Formula,
    relation_of,
)

_REMEDY = "The loss was derived under that assumption. Check the data, or derive the loss under another."


class DerivedLoss(Shown):
    """What :func:`~lossbook.derive_loss` returns. Call it on data, or show it in a notebook.

    It can be pickled. The pickle holds only text, and loading derives and proves the loss again.

    Attributes:
        derivation: The proved steps, from the likelihood of N samples to the argmin of the loss.
        expression: One sample's loss in SymPy, less the terms that hold no prediction.
        gradient: Its derivative by the prediction, away from any kink. A tuple, for a tuple.
        gradient_derivations: The proof of each derivative, with the kinks among its givens.
        computation: The proof that the formula which a call computes is the negative log density.
        normalization: The proof that the density sums or integrates to 1, or None if that is assumed.
    """

    def __init__(
        self,
        model: Model,
        derivation: Derivation,
        expression: Formula,
        gradients: list[Derivation],
        computation: Derivation,
        normalization: Derivation | None,
    ) -> None:
        self._model, self.derivation, self.computation = model, derivation, computation
        self.normalization = normalization
        self.expression = model.to_sympy(expression)
        self.gradient_derivations = tuple(gradients)
        slopes = tuple(model.to_sympy(gradient.lines[-1]) for gradient in gradients)
        self.gradient = slopes if model.several else slopes[0]

        self._names = [each.name for each in model.symbols]
        self._rules = [(_rule(each, whole=False), _rule(each, whole=True)) for each in model.symbols]
        self._givens = [_test(given) for given in model.givens]
        computed = fused(computation.lines[-1])
        self._loss, self._slopes = (
            Accurate(computed),
            [Slope(computed, by, model) for by in model.predictions],
        )

    def layout(self) -> Block:
        proofs = (self.normalization, self.derivation, *self.gradient_derivations)
        return Block("recipe", [each.layout() for each in proofs if each is not None])

    @overload
    def __call__(
        self,
        /,
        *data: ArrayLike,
        reduction: Literal["mean", "sum"] = "mean",
        sample_weight: ArrayLike | None = None,
        **others: ArrayLike,
    ) -> float: ...

    @overload
    def __call__(
        self,
        /,
        *data: ArrayLike,
        reduction: Literal["none"],
        sample_weight: ArrayLike | None = None,
        **others: ArrayLike,
    ) -> Array: ...

    def __call__(
        self,
        /,
        *data: ArrayLike,
        reduction: Reduction = "mean",
        sample_weight: ArrayLike | None = None,
        **others: ArrayLike,
    ) -> Any:
        """The negative log-likelihood, constants included: ``loss(t, z)`` or ``loss(t, mean, scale)``.

        The target and the predictions have one shape, as for :func:`~lossbook.mse`. Every other symbol
        comes by keyword, as one number or one for each sample. Values that break an assumption are refused.

        It works in log space, and bounds its own rounding error. Each sample's loss is good to a relative
        1e-10, or to 1e-300 if it is smaller than that allows. A sample that float64 cannot settle is redone
        in long double, and if need be in mpmath, which is far slower. One that 2,400 digits cannot settle
        raises ``ValueError``.
        """
        inputs = self._read(self._by_name(data, others))

        def loss(*blocks: Array) -> Array:
            return self._loss(self._checked(blocks, inputs), blocks[0].shape)

        return reduce_losses(loss, inputs, reduction, sample_weight)

    @np.errstate(all="ignore")
    def gradient_at(self, /, *data: ArrayLike, **others: ArrayLike) -> Array:
        """The ``gradient`` on data, which is passed as in a call.

        It holds each sample's own derivative, in the prediction's shape: divide by N for the gradient of the
        mean. For a tuple of predictions, these arrays are stacked along a new first axis.

        It applies the chain rule to the formula that a call computes, and keeps the same bound. At a kink it
        gives the slope on the right, or that on the left if the loss jumps or a given ends there. An infinite
        slope raises ``ValueError``. A prediction that lies exactly where two cases of a ``Piecewise`` meet
        takes about a millisecond.

        Example:
            >>> import lossbook as lb
            >>> coin = lb.derive_loss("Bern(t, sigmoid(z))", "t", "z", given="t in {0, 1}")
            >>> coin.gradient_at([1, 0], [0, 900])
            array([-0.5,  1. ])
        """
        inputs = self._read(self._by_name(data, others))
        slopes = np.empty((len(self._slopes), len(inputs[0].values), inputs[0].width))
        for rows in each_block(inputs):
            blocks = tuple(each.block(rows) for each in inputs)
            values = self._checked(blocks, inputs)
            slopes[:, rows] = [slope(values, blocks[0].shape) for slope in self._slopes]
        return slopes.reshape((-1, *inputs[1].shape) if self._model.several else inputs[1].shape)

    def _by_name(self, data: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        names, leading = self._names, 1 + len(self._model.predictions)
        if (
            self._model.several
            and len(data) == 2
            and isinstance(data[1], tuple)
            and len(data[1]) == leading - 1
        ):
            data = (data[0], *data[1])
        values = dict(zip(names[:leading], data, strict=False))
        for key, value in keywords.items():  # lambda_ and λ both stand for lambda
            values[key if key in names else GREEK.get(key, key.removesuffix("_"))] = value
        if values.keys() != set(names) or len(data) + len(keywords) != len(names):
            wanted = names[:leading] + [f"{name}{'_' * (name == 'lambda')}=..." for name in names[leading:]]
            got = ", ".join([f"{len(data)} by position", *keywords])
            raise TypeError(f"Call this loss as loss({', '.join(wanted)}). It was given: {got}.")
        return values

    def _read(self, values: dict[str, Any]) -> list[Input]:
        target, *predictions = self._names[: 1 + len(self._model.predictions)]
        for name in predictions:
            values[target], values[name] = read_pair(values[target], name, values[name], target)
        inputs: list[Input] = []
        for name, (rule, for_integers) in zip(self._names, self._rules, strict=True):
            if len(inputs) <= len(predictions):
                inputs.append(
                    Input(name, values[name], for_integers if values[name].dtype.kind in "iub" else rule)
                )
            else:
                inputs.append(read_parameter(name, values[name], len(inputs[0].values), rule))
        return inputs

    def _checked(self, blocks: tuple[Array, ...], inputs: list[Input]) -> Values:
        """A block of each input, by name. A lone number becomes a scalar, whose arithmetic is quicker."""
        values = {
            name: block if block.size > 1 else block[0, 0]
            for name, block in zip(self._names, blocks, strict=True)
        }
        for place, test in enumerate(self._givens):
            if np.count_nonzero(met := test(values)) < np.size(met):
                _refuse(self._model.givens[place], inputs)
        return values


def _test(given: Formula) -> Compiled:
    if relation_of(given) != "=":
        return unguarded(given)
    left, right = map(unguarded, given.args)
    return lambda values: np.isclose(left(values), right(values), 1e-12, 1e-12)  # 0.1 + 0.2 + 0.7 is 1


def _refuse(given: Formula, inputs: list[Input]) -> None:
    """Find the first sample that breaks a given, and blame an input that has an entry for each failure."""
    test, names = _test(given), {use.name for use in given.free()}
    used = [each for each in inputs if each.name in names]
    for rows in each_block(inputs):
        values = {each.name: each.block(rows) for each in used}
        if not (met := test(values)).all():
            culprit = next(each for each in used if values[each.name].shape == met.shape)
            culprit.refuse(rows, rules.Breach(~met, f"meet the given {given}", _REMEDY))


def _rule(symbol: Formula, whole: bool) -> rules.Rule:
    """An array of integers is `whole`, and finite, without being searched."""
    traits = symbol.traits or REAL
    signs = [(trait, FLOAT64[relation]) for trait, relation in SIGN_TRAITS.items() if trait in traits]

    def rule(block: Array) -> None:
        if not whole:
            rules.finite(block)
        if not whole and "integer" in traits:
            rules.require(block == np.floor(block), "hold whole numbers", _REMEDY)
        for trait, compare in signs:
            must = f"not be {trait.removeprefix('non')}" if trait.startswith("non") else f"be {trait}"
            rules.require(compare(block, 0), must, _REMEDY)

    return rule
