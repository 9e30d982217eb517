"""A derived loss: its proofs, and its value on data."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from lossbook.losses.arrays import Array
from lossbook.losses.blocks import Reduction, each_block, reduce_losses
from lossbook.recipe.arguments import Arguments
from lossbook.recipe.evaluate import Accurate
from lossbook.recipe.model import Model
from lossbook.recipe.sides import Slope
from lossbook.recipe.templates import fused
from stepcheck.derivation import Derivation
from stepcheck.display import Block, Shown
from stepcheck.formula.tree import Formula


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

        self._arguments = Arguments(model)
        computed = fused(computation.lines[-1])
        self._loss = Accurate(computed)
        self._slopes = [Slope(computed, by, model) for by in model.predictions]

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
        inputs = self._arguments.read(data, others)

        def loss(*blocks: Array) -> Array:
            return self._loss(self._arguments.checked(blocks, inputs), blocks[0].shape)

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
        inputs = self._arguments.read(data, others)
        slopes = np.empty((len(self._slopes), len(inputs[0].values), inputs[0].width))
        for rows in each_block(inputs):
            blocks = tuple(each.block(rows) for each in inputs)
            values = self._arguments.checked(blocks, inputs)
            slopes[:, rows] = [slope(values, blocks[0].shape) for slope in self._slopes]
        return slopes.reshape((-1, *inputs[1].shape) if self._model.several else inputs[1].shape)
