"""The recipe of the book, carried out for any density: bring a distribution, get its loss."""

import copyreg

from lossbook.recipe import old_pickles, pickles
from lossbook.recipe.derive import derive_loss
from lossbook.recipe.loss import DerivedLoss

__all__ = ["DerivedLoss", "derive_loss"]

copyreg.pickle(DerivedLoss, pickles.saved)
old_pickles.register()
