"""Formulas: the tree, its readers and its printers."""

from stepcheck.formula import to_sympy, tree
from stepcheck.formula.printing import latex, text

# The printers import the tree, so the tree gets them from here, and no import runs in a circle.
tree.PRINTERS.update(text=text.to_text, latex=latex.to_latex, sympy=to_sympy.to_sympy)
