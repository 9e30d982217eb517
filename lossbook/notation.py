"""The book's symbols, for writing its formulas in SymPy.

In text the same names need no import. Only `N` and `K` carry a sign.

>>> from sympy import Sum
>>> Sum((t[i] - y(x[i], theta))**2, (i, 1, N))
Sum((-y(x[i], theta) + t[i])**2, (i, 1, N))
"""

from sympy import Function, IndexedBase, Symbol, symbols

__all__ = ["D", "J", "K", "N", "beta", "c", "epsilon", "i", "j", "k", "mu", "p", "t", "theta", "x", "y", "z"]

N, K = symbols("N K", integer=True, positive=True)  # the numbers of samples and of classes
i, j, k = symbols("i j k", integer=True)
beta = Symbol("beta", real=True)  # the precision of the noise
theta = Symbol("theta", real=True)  # the parameters
D = Symbol("D", real=True)  # the data

# Inputs, targets, predicted probabilities, logits, errors and true classes.
x, t, mu, z, epsilon, c = (IndexedBase(name, real=True) for name in ("x", "t", "mu", "z", "epsilon", "c"))

# The model, a density and the loss.
y, p, J = (Function(name, real=True) for name in "ypJ")
